"""Paired tests between systems. All pairs of one rater, or of one criterion, are corrected together."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean, variance

from scoring.analysis.preferences import Choice
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, group_by, raters_in, scores_by_book
from scoring.stats.estimate import ALPHA, Estimate
from scoring.stats.intervals import mean_of
from scoring.stats.significance import books_needed, holm, paired_p

FEWEST_FOR_A_SPREAD = 10  # books

ByPair = dict[tuple[str, str], list[float]]  # the first system less the second, for each book


@dataclass(frozen=True)
class Difference:
    systems: tuple[str, str]
    by_book: list[float]
    p: float | None
    p_adjusted: float | None

    @cached_property
    def estimate(self) -> Estimate:
        return mean_of(self.by_book)

    @property
    def is_significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA

    def starting_with(self, system: str) -> "Difference":
        if system == self.systems[0]:
            return self
        return replace(self, systems=(system, self.systems[0]), by_book=[-value for value in self.by_book])


def subtract(first: dict[str, float], second: dict[str, float]) -> list[float]:
    """On the books that both have."""
    return [score - second[book] for book, score in first.items() if book in second]


def paired_difference(first: dict[str, float], second: dict[str, float]) -> Estimate:
    return mean_of(subtract(first, second))


def judge_less_people(groups: Groups, system: str, judge: RaterKey, peoples_rule: str) -> Estimate:
    by_people = scores_by_book(groups[system, PEOPLE], peoples_rule)
    return paired_difference(scores_by_book(groups[system, judge]), by_people)


def score_differences(groups: Groups) -> dict[RaterKey, list[Difference]]:
    found = {}
    for rater in raters_in(groups):
        scores = {system: scores_by_book(readings) for (system, reader), readings in groups.items() if reader == rater}
        found[rater] = _tested({(a, b): subtract(scores[a], scores[b]) for a, b in combinations(scores, 2)})
    return found


def preference_differences(choices: Iterable[Choice]) -> dict[str, list[Difference]]:
    """By criterion: the percent of choices for one system less that for the other."""
    found = {}
    for criterion, own in sorted(group_by(choices, lambda choice: choice.criterion).items()):
        pairs: ByPair = {}
        for systems, contest in sorted(group_by(own, lambda choice: choice.systems).items()):
            books = group_by(contest, lambda choice: choice.book).values()
            pairs[systems] = [fmean(100 * choice.lean for choice in book) for book in books]
        found[criterion] = _tested(pairs)
    return found


def peoples_spread(groups: Groups) -> float | None:
    """The standard deviation of their per-book differences between systems, once there are enough."""
    differences = score_differences(groups).get(PEOPLE, [])
    variances = [variance(pair.by_book) for pair in differences if len(pair.by_book) >= FEWEST_FOR_A_SPREAD]
    spread = math.sqrt(fmean(variances)) if variances else 0
    return spread if spread > 0.01 else None


def books_to_detect(points: float, spread: float, systems: int) -> int:
    return books_needed(points, spread, tests=math.comb(systems, 2))


def _tested(pairs: ByPair) -> list[Difference]:
    shared = {systems: values for systems, values in pairs.items() if values}
    p_values = [paired_p(values) for values in shared.values()]
    return [Difference(*row) for row in zip(shared, shared.values(), p_values, holm(p_values), strict=True)]
