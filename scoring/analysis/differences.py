"""Differences between two systems, and between a judge and people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from scoring.analysis.readings import PEOPLE, Groups, RaterKey, scores_by_book
from scoring.stats.cautions import Caution
from scoring.stats.estimate import ALPHA, Estimate
from scoring.stats.intervals import mean_of


@dataclass(frozen=True)
class Difference:
    """The first system less the second. All pairs of one rater, or of one criterion, are corrected together."""

    systems: tuple[str, str]
    estimate: Estimate
    p: float | None
    p_adjusted: float | None
    cautions: Sequence[Caution] = ()

    @property
    def books(self) -> int:
        return self.estimate.n

    @property
    def is_significant(self) -> bool:
        return self.p_adjusted is not None and self.p_adjusted < ALPHA

    def starting_with(self, system: str) -> "Difference":
        if system == self.systems[0]:
            return self
        return replace(self, systems=(system, self.systems[0]), estimate=self.estimate.negated())


def raw_difference(groups: Groups, rater: RaterKey, first: str, second: str) -> float:
    """Of the plain scores, whoever read them and whatever their severity."""
    return fmean(_subtract(scores_by_book(groups[first, rater]), scores_by_book(groups[second, rater])))


def judge_less_people(groups: Groups, system: str, judge: RaterKey, peoples_rule: str) -> Estimate:
    by_people = scores_by_book(groups[system, PEOPLE], peoples_rule)
    return mean_of(_subtract(scores_by_book(groups[system, judge]), by_people))


def _subtract(first: dict[str, float], second: dict[str, float]) -> list[float]:
    """On the books that both have."""
    return [score - second[book] for book, score in first.items() if book in second]
