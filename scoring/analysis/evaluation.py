"""What each rater makes of a study's systems, a language at a time, with all that weakens it."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from statistics import fmean, median

from scoring.analysis.coverage import Coverage
from scoring.analysis.differences import Difference
from scoring.analysis.readings import RaterKey, Reading, group, group_by, raters_in
from scoring.stats.cautions import Caution
from scoring.stats.estimate import CLEARLY, FEWEST_BOOKS, Estimate
from scoring.stats.mixed_model import Observation
from scoring.stats.significance import holm, unpaired_p
from scoring.stats.systems import SystemScores, score_systems

SHORTEST = 1 / 3  # of the other systems' length
FAR_SHORTER = 1 / 10  # than any one of them, so that several short systems cannot excuse each other


@dataclass(frozen=True)
class Background:
    """What the readings do not say."""

    calibrated: set[str] = field(default_factory=set)  # judges
    out_of_date: set[str] = field(default_factory=set)  # judges whose calibration is
    tuned: set[tuple[str, str]] = field(default_factory=set)  # systems and judges
    random_books: set[str] = field(default_factory=set)
    has_several_languages: bool = False
    coverage: dict[str, Coverage] = field(default_factory=dict)  # by language


class Evaluation:
    """`unshown` are the readings of judges that are left out. They still tell whether the books read are typical."""

    def __init__(self, language: str, readings: list[Reading], unshown: list[Reading], background: Background) -> None:
        self.language = language
        self.background = background
        self.coverage = background.coverage.get(language)
        self.groups = group(readings)
        self.systems = sorted({system for system, _rater in self.groups})
        self.is_weighted = readings[0].weights is not None
        self._readings = readings
        self._unshown = unshown
        self._differences: dict[RaterKey, list[Difference]] = {}
        self.scores = {rater: scores_of(self.readings_by(rater)) for rater in raters_in(self.groups)}

    @property
    def language_to_name(self) -> str:
        """Empty where there is no other to tell it from."""
        return self.language if self.background.has_several_languages else ""

    def readings_by(self, rater: RaterKey) -> list[Reading]:
        return [reading for system in self.systems for reading in self.groups.get((system, rater), [])]

    def score(self, rater: RaterKey, system: str) -> Estimate:
        """Kept within the scale."""
        least, most = (-float("inf"), 0.0) if self.is_weighted else (0.0, 100.0)
        return self.scores[rater].score(system).within(least, most)

    def differences(self, rater: RaterKey) -> list[Difference]:
        """Of every two systems that have a book in common."""
        if rater not in self._differences:
            self._differences[rater] = self._test_pairs(rater)
        return self._differences[rater]

    def _test_pairs(self, rater: RaterKey) -> list[Difference]:
        scores = self.scores[rater]
        pairs = [pair for pair in combinations(scores.systems, 2) if scores.leads(*pair)]
        cautions = [self.cautions_between(rater, *pair) for pair in pairs]
        p_values = []
        for pair, own in zip(pairs, cautions, strict=True):
            p_values.append(None if Caution.TUNED_TO_JUDGE in own else scores.p(*pair))
        found = []
        for pair, own, p, p_adjusted in zip(pairs, cautions, p_values, holm(p_values), strict=True):
            estimate = scores.difference(*pair)
            if p is None:
                estimate = Estimate(estimate.value, n=estimate.n)
            found.append(Difference(pair, estimate, p, p_adjusted, own))
        return found

    def cautions_between(self, rater: RaterKey, first: str, second: str) -> list[Caution]:
        found = {*self.scores[rater].obstacles(first, second)}
        found.update(self.cautions_on(rater, first), self.cautions_on(rater, second))
        return [caution for caution in Caution if caution in found]

    def cautions_on(self, rater: RaterKey, system: str) -> list[Caution]:
        """Those that hold whatever it is compared with."""
        conditions = {
            Caution.JUDGE_ONLY: rater.is_judge,
            Caution.NOT_RANDOM: system in self._read_on_untypical_books[rater],
            Caution.SAYS_LESS: system in self.too_short | self.telling_little,
            Caution.FEW_BOOKS: not self.scores[rater].has_enough_books(system),
            Caution.TUNED_TO_JUDGE: (system, rater.name) in self.background.tuned,
            Caution.NO_FIT: self.scores[rater].has_no_fit,
            Caution.OUT_OF_DATE: rater.name in self.background.out_of_date,
        }
        return [caution for caution, holds in conditions.items() if holds]

    @cached_property
    def lengths(self) -> dict[str, dict[str, int]]:
        """In words, by system and book."""
        found: dict[str, dict[str, int]] = defaultdict(dict)
        for reading in self._readings:
            found[reading.system][reading.book] = reading.words
        return dict(found)

    @cached_property
    def telling_little(self) -> set[str]:
        if self.coverage is None:
            return set()
        return {system for system in self.lengths if self.coverage.tells_little(system, self._books_to_share(system))}

    @cached_property
    def too_short(self) -> set[str]:
        found = set()
        for system, own in self.lengths.items():
            rivals = [lengths for other, lengths in self.lengths.items() if other != system]
            comparable = [rival for rival in rivals if len(rival.keys() & own) >= self._books_to_share(system)]
            is_short = _is_under(SHORTEST, own, rivals)
            if is_short or any(_is_under(FAR_SHORTER, own, [rival]) for rival in comparable):
                found.add(system)
        return found

    def _books_to_share(self, system: str) -> int:
        """With a single rival. A trial on a book or two must not cost a rank that rests on many."""
        return min(FEWEST_BOOKS, math.ceil(len(self.lengths[system]) / 2))

    @cached_property
    def _read_on_untypical_books(self) -> dict[RaterKey, set[str]]:
        """The systems, by rater."""
        everything = self._readings + self._unshown
        by_judges = [reading for reading in everything if reading.rater.is_judge and reading.judged]
        judges = [scores_of(own) for own in group_by(by_judges, lambda reading: reading.rater).values()]
        drawn = defaultdict(set)
        for reading in everything:
            if reading.book in self.background.random_books:
                drawn[reading.system].add(reading.book)
        found = {}
        for rater, scores in self.scores.items():
            selections = {
                system: frozenset(own) for system, own in scores.by_book.items() if own.keys() != drawn[system]
            }
            untypical = _untypical(set(selections.values()), _yardsticks(judges, scores.systems))
            found[rater] = {system for system, books in selections.items() if books in untypical}
        return found


def by_language(readings: Iterable[Reading]) -> dict[str, list[Reading]]:
    return dict(sorted(group_by(readings, lambda reading: reading.language).items()))


def scores_of(readings: Iterable[Reading]) -> SystemScores:
    """Of one judge, or of people."""
    return score_systems(observation_of(reading, reading.ranking_score) for reading in readings)


def observation_of(reading: Reading, score: float) -> Observation:
    return Observation(reading.system, reading.book, reading.rater.name, score)


def strictness(readings: list[Reading]) -> dict[str, float]:
    """Of each person for whom it can be told. Across languages it is the mean, weighted by their readings."""
    by_reading = defaultdict(list)
    for own in by_language(reading for reading in readings if reading.rater.is_person and reading.judged).values():
        found = scores_of(own).strictness
        for reading in own:
            name = reading.rater.name
            if name in found:
                by_reading[name].append(found[name])
    return {name: fmean(values) for name, values in by_reading.items()}


def _is_under(share: float, own: dict[str, int], rivals: list[dict[str, int]]) -> bool:
    """By median length, on the same books."""
    theirs = [lengths[book] for lengths in rivals for book in own if book in lengths]
    ours = [words for book, words in own.items() if any(book in lengths for lengths in rivals)]
    return bool(ours) and median(ours) < share * median(theirs)


def _yardsticks(judges: list[SystemScores], systems: list[str]) -> list[dict[str, float]]:
    """What books could have been picked by: each judge's scores for each of the systems, and over all of them."""
    found = []
    for judge in judges:
        by_system = [judge.by_book[system] for system in systems if system in judge.by_book]
        overall = defaultdict(list)
        for scores in by_system:
            mean = fmean(scores.values())
            for book, score in scores.items():
                overall[book].append(score - mean)
        found += [*by_system, {book: fmean(own) for book, own in overall.items()}]
    return found


def _untypical(selections: set[frozenset[str]], yardsticks: list[dict[str, float]]) -> set[frozenset[str]]:
    """The selections of books that score clearly unlike the rest."""
    tests = list(product(selections, yardsticks))
    p_values = []
    for books, scores in tests:
        chosen = [score for book, score in scores.items() if book in books]
        rest = [score for book, score in scores.items() if book not in books]
        p_values.append(unpaired_p(chosen, rest))
    return {books for (books, _), p in zip(tests, holm(p_values), strict=True) if p is not None and p < CLEARLY}
