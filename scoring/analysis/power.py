"""The difference between two systems that people can detect on a sample."""

import math
from collections import Counter, defaultdict
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from annotation.assignment.sample import Books
from annotation.models import Rater, Study
from annotation.studies.labels import languages_of
from scoring.analysis.evaluation import by_language, scores_of
from scoring.analysis.loading import load_readings
from scoring.stats.estimate import FEWEST_BOOKS
from scoring.stats.significance import detectable_difference

RELEASE_SPREAD = 13.0  # of people's per-book differences between the release's two annotated systems, in points
FEWEST_FOR_A_SPREAD = 10  # books


class Spread(NamedTuple):
    """The standard deviation of the difference between two systems' scores on one book."""

    value: float
    is_own: bool
    is_known: bool = True  # if not, it is 1, and differences come out in standard deviations


class Power(NamedTuple):
    detectable: float | None  # between the two systems with the fewest books in common, of those that can be tested
    untestable: int  # pairs of systems in one language


def spread_of(study: Study) -> Spread:
    variances = []
    for own in by_language(load_readings(study, with_types=False, rater__source=Rater.Source.HUMAN)).values():
        scores = scores_of(reading for reading in own if reading.judged)
        for pair in combinations(scores.systems, 2):
            if len(scores.leads(*pair)) >= FEWEST_FOR_A_SPREAD and not scores.obstacles(*pair):
                variances.append(scores.variance_by_book(*pair))
    spread = math.sqrt(fmean(variances)) if variances else 0
    if spread > 0.01:
        return Spread(spread, is_own=True)
    if study.protocol.weights:  # the release has no severities
        return Spread(1, is_own=False, is_known=False)
    return Spread(RELEASE_SPREAD, is_own=False)


def power_of(study: Study, books: Books, spread: Spread) -> Power:
    languages = languages_of(study, study.summaries)
    rows = study.summaries.values_list("book__key", "system__name", "pk")
    systems = defaultdict(list)
    for book, system, pk in sorted(rows):
        if system in books.get(book, ()):
            systems[languages[pk], book].append(system)
    shared: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)  # books, by language and pair
    for (language, _book), own in systems.items():
        shared[language].update(combinations(own, 2))

    differences, untestable = [], 0
    for pairs in shared.values():
        testable = [count for count in pairs.values() if count >= FEWEST_BOOKS]
        untestable += len(pairs) - len(testable)
        if testable:
            differences.append(detectable_difference(min(testable), spread.value, tests=len(testable)))
    return Power(max(differences, default=None), untestable)
