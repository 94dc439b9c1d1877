"""What one judge, or all people together, make of some systems: their scores, and the differences between them."""

import math
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from statistics import fmean, variance
from typing import Any

from scoring.stats.cautions import Caution
from scoring.stats.estimate import FEWEST_BOOKS, Estimate
from scoring.stats.intervals import mean_of
from scoring.stats.mixed_model import Contrast, MixedModel, Observation
from scoring.stats.reml import NotConverged
from scoring.stats.significance import excess_variances, paired_p, vary_alike

# With fewer readers than either of these, strictness cannot be trusted to even out between systems.
MANY_READERS = 20
MANY_READERS_EACH = 5
MOST_INFLATION = 4  # of a difference's variance, if it were taken within readers alone


def score_systems(observations: Iterable[Observation]) -> "SystemScores":
    rows = sorted(observations)
    has_several_readers = len({row.reader for row in rows}) > 1
    return AdjustedScores(rows) if has_several_readers else PairedScores(rows)


def linked_groups(systems: Sequence[str], links: Iterable[tuple[str, str]]) -> list[list[str]]:
    """The systems that links join, directly or through others. Their order is kept."""
    linked = {system: frozenset([system]) for system in systems}
    for first, second in links:
        joined = linked[first] | linked[second]
        linked |= dict.fromkeys(joined, joined)
    return [[system for system in systems if system in members] for members in dict.fromkeys(linked.values())]


class SystemScores(ABC):
    def __init__(self, observations: list[Observation]) -> None:
        self._observations = observations
        self.readings: dict[str, Counter[str]] = defaultdict(Counter)  # by system and reader
        scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for system, book, reader, score in observations:
            scores[system][book].append(score)
            self.readings[system][reader] += 1
        self.by_book = {system: {book: fmean(own) for book, own in books.items()} for system, books in scores.items()}
        self.systems = list(self.by_book)
        self.books = {observation.book for observation in observations}
        self.readers = sorted({observation.reader for observation in observations})

    @abstractmethod
    def score(self, system: str) -> Estimate:
        """It can lie a little outside the scale."""

    @abstractmethod
    def difference(self, first: str, second: str) -> Estimate:
        """The two must have a book in common."""

    @abstractmethod
    def p(self, first: str, second: str) -> float | None:
        """None where there is an obstacle."""

    @abstractmethod
    def variance_by_book(self, first: str, second: str) -> float:
        """Of their difference on one book, without what is due to readers' strictness. They must have no obstacle."""

    @property
    def has_no_fit(self) -> bool:
        return False

    @property
    def strictness(self) -> dict[str, float]:
        """How far below the average reader each one scores the same summaries. Empty where that cannot be told."""
        return {}

    def has_enough_books(self, system: str) -> bool:
        return len(self.by_book.get(system, ())) >= FEWEST_BOOKS

    def leads(self, first: str, second: str) -> list[float]:
        return list(self.leads_by_book(first, second).values())

    def leads_by_book(self, first: str, second: str) -> dict[str, float]:
        """The first's plain score less the second's, on each book that both have."""
        others = self.by_book[second]
        return {book: score - others[book] for book, score in self.by_book[first].items() if book in others}

    def obstacles(self, first: str, second: str) -> list[Caution]:
        """Why the difference between the two cannot be tested, if it cannot."""
        books, others = self.by_book[first].keys(), self.by_book[second].keys()
        fewest = min(len(books), len(others))
        found = []
        if fewest < FEWEST_BOOKS:
            found.append(Caution.FEW_BOOKS)
        if len(books & others) < min(fewest, FEWEST_BOOKS):
            found.append(Caution.OTHER_BOOKS)
        return found


class PairedScores(SystemScores):
    """Of a single reader, book by book. That does not assume that all systems vary alike."""

    def score(self, system: str) -> Estimate:
        return mean_of([score + self._shifts.get(system, 0) for score in self.by_book[system].values()])

    def difference(self, first: str, second: str) -> Estimate:
        return mean_of(self.leads(first, second))

    def p(self, first: str, second: str) -> float | None:
        return paired_p(self.leads(first, second))

    def variance_by_book(self, first: str, second: str) -> float:
        return variance(self.leads(first, second))

    def residuals(self) -> list[list[float]]:
        """For each system, its scores less their books' means, on the books that it shares."""
        by_book = defaultdict(list)
        for scores in self.by_book.values():
            for book, score in scores.items():
                by_book[book].append(score)
        means = {book: fmean(scores) for book, scores in by_book.items() if len(scores) > 1}
        return [[own[book] - means[book] for book in own if book in means] for own in self.by_book.values()]

    @cached_property
    def _shifts(self) -> dict[str, float]:
        """What a system that was read on other books than most would gain on theirs."""
        pairs = combinations(self.systems, 2)
        comparable = [pair for pair in pairs if Caution.OTHER_BOOKS not in self.obstacles(*pair)]
        shifts: dict[str, float] = {}
        for systems in linked_groups(self.systems, comparable):
            selections = Counter(frozenset(self.by_book[system]) for system in systems)
            usual_books = max(selections, key=lambda books: (selections[books], len(books)))
            usual = [system for system in systems if self.by_book[system].keys() == usual_books]
            effects = self._effects_within_books(systems)
            offsets = {system: effects[system] - fmean(self.by_book[system].values()) for system in systems}
            shifts |= {system: offsets[system] - offsets[usual[0]] for system in systems if system not in usual}
        return shifts

    def _effects_within_books(self, systems: list[str]) -> dict[str, float]:
        """By least squares. For two systems, they differ by the paired difference."""
        import numpy as np

        books = sorted(set[str]().union(*(self.by_book[system] for system in systems)))
        scores = np.array([[self.by_book[system].get(book, np.nan) for book in books] for system in systems])
        above_the_book = np.nansum(scores - np.nanmean(scores, axis=0), axis=1)
        effects = np.linalg.lstsq(_information_within(np.isfinite(scores)), above_the_book, rcond=1e-10)[0]
        return dict(zip(systems, effects.tolist(), strict=True))


class AdjustedScores(SystemScores):
    """Of several readers, by the mixed model. If that does not converge, plain means with no interval."""

    def score(self, system: str) -> Estimate:
        own = self.by_book[system].values()
        if self._model is None:
            return Estimate(fmean(own), n=len(own))
        return _as_estimate(self._model.mean(system), len(own), has_interval=self.has_enough_books(system))

    def difference(self, first: str, second: str) -> Estimate:
        leads = self.leads(first, second)
        if self._model is None:
            return Estimate(fmean(leads), n=len(leads))
        return _as_estimate(self._contrast(first, second), len(leads), has_interval=not self.obstacles(first, second))

    def p(self, first: str, second: str) -> float | None:
        if self.obstacles(first, second):
            return None
        contrast = self._contrast(first, second)
        return contrast.p if contrast.error else paired_p([contrast.value] * len(self.leads(first, second)))

    def variance_by_book(self, first: str, second: str) -> float:
        return self._contrast(first, second).error ** 2 * len(self.leads(first, second))

    def obstacles(self, first: str, second: str) -> list[Caution]:
        found = super().obstacles(first, second)
        if self._is_confounded(first, second):
            found.append(Caution.READERS_CONFOUNDED)
        if self.has_no_fit:
            found.append(Caution.NO_FIT)
        return found

    @property
    def has_no_fit(self) -> bool:
        return self._model is None

    @property
    def strictness(self) -> dict[str, float]:
        effects = self._model.reader_effects if self._model else {}
        return {reader: -effect for reader, effect in effects.items()}

    @property
    def has_scaled_errors(self) -> bool:
        return bool(self._excess_variances)

    @cached_property
    def _model(self) -> MixedModel | None:
        try:
            return MixedModel(self._observations)
        except NotConverged:
            return None

    def _contrast(self, first: str, second: str) -> Contrast:
        """The model takes all systems to vary alike. If they clearly do not, a noisy pair gets a wider error."""
        assert self._model is not None
        contrast = self._model.difference(first, second)
        excess, df = self._excess_variances.get(frozenset((first, second)), (1, contrast.df))
        return Contrast(contrast.value, contrast.error * math.sqrt(excess), min(df, contrast.df))

    @cached_property
    def _excess_variances(self) -> dict[frozenset[str], tuple[float, int]]:
        strictness = self.strictness
        evened_out = [row._replace(score=row.score + strictness.get(row.reader, 0)) for row in self._observations]
        paired = PairedScores(evened_out)
        if vary_alike(paired.residuals()):
            return {}
        return excess_variances({frozenset(pair): paired.leads(*pair) for pair in combinations(self.systems, 2)})

    def _is_confounded(self, first: str, second: str) -> bool:
        readers, others = self.readings[first], self.readings[second]
        if len(self.readers) >= MANY_READERS and min(len(readers), len(others)) >= MANY_READERS_EACH:
            return False
        i, j = self.systems.index(first), self.systems.index(second)
        covariance = self._covariance_within_readers
        within_readers = covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]
        return within_readers > MOST_INFLATION * (1 / readers.total() + 1 / others.total())

    @cached_property
    def _covariance_within_readers(self) -> Any:
        """Vast where no reader links two systems."""
        import numpy as np

        counts = [[self.readings[system][name] for name in self.readers] for system in self.systems]
        return np.linalg.inv(_information_within(counts) + 1e-6 * np.eye(len(counts)))


def _information_within(readings: Any) -> Any:
    """The information matrix of systems that are compared only within blocks, such as books or readers.

    `readings` has a row of counts for each system, and a column for each block.
    """
    import numpy as np

    counts = np.array(readings, dtype=float)
    return np.diag(counts.sum(1)) - (counts / counts.sum(0)) @ counts.T


def _as_estimate(contrast: Contrast, books: int, *, has_interval: bool) -> Estimate:
    if not (has_interval and contrast.error):
        return Estimate(contrast.value, n=books)
    return Estimate(contrast.value, contrast.value - contrast.margin, contrast.value + contrast.margin, books)
