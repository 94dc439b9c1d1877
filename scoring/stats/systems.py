"""What one judge, or all people together, make of some systems: their scores, and the differences between them.

Several readers differ in strictness, so their figures come from the mixed model. A single reader's need no such
allowance: they are paired book by book, which does not assume that all systems vary alike.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from statistics import fmean, variance
from typing import Any

from scoring.stats.cautions import Caution
from scoring.stats.estimate import FEWEST_BOOKS, Estimate
from scoring.stats.intervals import mean_of
from scoring.stats.mixed_model import Contrast, MixedModel, Observation
from scoring.stats.reml import NotConverged
from scoring.stats.significance import excess_variances, paired_p

# With fewer readers than either of these, strictness cannot be trusted to even out between systems.
MANY_READERS = 20
MANY_READERS_EACH = 5
MOST_INFLATION = 4  # of a difference's variance, if it were taken within readers alone


class SystemScores:
    def __init__(self, observations: Iterable[Observation]) -> None:
        self._observations = sorted(observations)
        self.readings: dict[str, Counter[str]] = defaultdict(Counter)  # by system and reader
        scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for system, book, reader, score in self._observations:
            scores[system][book].append(score)
            self.readings[system][reader] += 1
        self.by_book = {system: {book: fmean(own) for book, own in books.items()} for system, books in scores.items()}
        self.systems = list(self.by_book)
        self.books = {observation.book for observation in self._observations}
        self.readers = sorted({observation.reader for observation in self._observations})

    def score(self, system: str) -> Estimate:
        """On an average book, by an average reader. It can lie a little outside the scale."""
        own = list(self.by_book[system].values())
        if len(self.readers) == 1 and self.by_book[system].keys() == self._usual_books:
            return mean_of(own)
        if self._model is None:
            return Estimate(fmean(own), n=len(own))
        if len(self.readers) == 1:
            shift = self._shift_to_usual_books(self._model, system)
            return mean_of([score + shift for score in own])
        return _as_estimate(self._model.mean(system), len(own), has_interval=self.has_enough_books(system))

    def has_enough_books(self, system: str) -> bool:
        return len(self.by_book.get(system, ())) >= FEWEST_BOOKS

    def leads(self, first: str, second: str) -> list[float]:
        """The first's plain score less the second's, on each book that both have."""
        others = self.by_book[second]
        return [score - others[book] for book, score in self.by_book[first].items() if book in others]

    def difference(self, first: str, second: str) -> Estimate:
        """The two must have a book in common."""
        leads = self.leads(first, second)
        if len(self.readers) == 1:
            return mean_of(leads)
        if self._model is None:
            return Estimate(fmean(leads), n=len(leads))
        contrast = self._contrast(self._model, first, second)
        return _as_estimate(contrast, len(leads), has_interval=not self.obstacles(first, second))

    def p(self, first: str, second: str) -> float | None:
        if self.obstacles(first, second):
            return None
        leads = self.leads(first, second)
        if len(self.readers) == 1 or self._model is None:
            return paired_p(leads)
        contrast = self._contrast(self._model, first, second)
        return contrast.p if contrast.error else paired_p([contrast.value] * len(leads))

    def variance_by_book(self, first: str, second: str) -> float:
        """Of their difference on one book, without what is due to readers' strictness."""
        leads = self.leads(first, second)
        if len(self.readers) == 1 or self._model is None:
            return variance(leads)
        return self._contrast(self._model, first, second).error ** 2 * len(leads)

    def obstacles(self, first: str, second: str) -> list[Caution]:
        """Why the difference between the two cannot be tested, if it cannot."""
        books, others = self.by_book[first].keys(), self.by_book[second].keys()
        fewest = min(len(books), len(others))
        conditions = {
            Caution.FEW_BOOKS: fewest < FEWEST_BOOKS,
            Caution.OTHER_BOOKS: len(books & others) < min(fewest, FEWEST_BOOKS),
            Caution.READERS_CONFOUNDED: self._is_confounded(first, second),
            Caution.NO_FIT: self.has_no_fit,
        }
        return [caution for caution, holds in conditions.items() if holds]

    @property
    def has_no_fit(self) -> bool:
        return len(self.readers) > 1 and self._model is None

    @property
    def strictness(self) -> dict[str, float]:
        """How far below the average reader each one scores the same summaries. Empty where that cannot be told."""
        if len(self.readers) < 2 or self._model is None:
            return {}
        return {reader: -effect for reader, effect in self._model.reader_effects.items()}

    @cached_property
    def _model(self) -> MixedModel | None:
        try:
            return MixedModel(self._observations)
        except NotConverged:
            return None

    @cached_property
    def _usual_books(self) -> frozenset[str]:
        """The selection on which most systems were read, or else the largest."""
        selections = Counter(frozenset(books) for books in self.by_book.values())
        return max(selections, key=lambda books: (selections[books], len(books)))

    def _shift_to_usual_books(self, model: MixedModel, system: str) -> float:
        """What a single reader's plain mean of the system would gain there."""
        if self._usual_books.isdisjoint(self.by_book[system]):
            return 0.0
        usual = next(other for other, books in self.by_book.items() if books.keys() == self._usual_books)
        plain_gap = fmean(self.by_book[system].values()) - fmean(self.by_book[usual].values())
        return model.mean(system).value - model.mean(usual).value - plain_gap

    def _contrast(self, model: MixedModel, first: str, second: str) -> Contrast:
        """The model takes all systems to vary alike. A pair that clearly varies more gets its own, wider error."""
        contrast = model.difference(first, second)
        excess, df = self._excess_variances.get(frozenset((first, second)), (1, contrast.df))
        return Contrast(contrast.value, contrast.error * math.sqrt(excess), min(df, contrast.df))

    @cached_property
    def _excess_variances(self) -> dict[frozenset[str], tuple[float, int]]:
        strictness = self.strictness
        as_one_reader = SystemScores(
            Observation(system, book, "", score + strictness.get(reader, 0))
            for system, book, reader, score in self._observations
        )
        return excess_variances({frozenset(pair): as_one_reader.leads(*pair) for pair in combinations(self.systems, 2)})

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
        """Of the systems' means, were each reader compared only with themselves. Vast where no reader links two."""
        import numpy as np

        counts = np.array([[self.readings[system][reader] for reader in self.readers] for system in self.systems])
        information = np.diag(counts.sum(1)) - (counts / counts.sum(0)) @ counts.T
        return np.linalg.inv(information + 1e-6 * np.eye(len(counts)))


def _as_estimate(contrast: Contrast, books: int, *, has_interval: bool) -> Estimate:
    if not (has_interval and contrast.error):
        return Estimate(contrast.value, n=books)
    return Estimate(contrast.value, contrast.value - contrast.margin, contrast.value + contrast.margin, books)
