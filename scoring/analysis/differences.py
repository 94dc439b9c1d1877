"""Differences between two systems, and between a judge and people."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from scoring.analysis.preferences import Choice
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, group_by, scores_by_book
from scoring.stats.cautions import Caution
from scoring.stats.estimate import ALPHA, Estimate
from scoring.stats.intervals import mean_of
from scoring.stats.significance import holm, paired_p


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


def preference_differences(choices: Iterable[Choice]) -> dict[str, list[Difference]]:
    """By criterion: the percent of choices for one system less that for the other."""
    found = {}
    for criterion, own in sorted(group_by(choices, lambda choice: choice.criterion).items()):
        leads = {}
        for systems, contest in sorted(group_by(own, lambda choice: choice.systems).items()):
            books = group_by(contest, lambda choice: choice.book).values()
            leads[systems] = [fmean(100 * choice.lean for choice in book) for book in books]
        p_values = list(map(paired_p, leads.values()))
        rows = zip(leads, map(mean_of, leads.values()), p_values, holm(p_values), strict=True)
        found[criterion] = [Difference(*row) for row in rows]
    return found


def _subtract(first: dict[str, float], second: dict[str, float]) -> list[float]:
    """On the books that both have."""
    return [score - second[book] for book, score in first.items() if book in second]
