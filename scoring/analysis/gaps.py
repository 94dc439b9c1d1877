"""The differences between systems that people find, and what a judge makes of them."""

from collections.abc import Mapping
from enum import StrEnum
from itertools import combinations
from typing import NamedTuple

from scoring.analysis.agreement import Comparison
from scoring.analysis.evaluation import observation_of, scores_of
from scoring.analysis.readings import group_by
from scoring.stats.estimate import DIGITS, Estimate
from scoring.stats.shares import adjusted_to, share_of
from scoring.stats.systems import score_systems


class Finding(StrEnum):
    """What a judge makes of a difference between two systems."""

    FOUND = "found"
    SHRUNK = "shrunk"
    REVERSED = "reversed"
    EXAGGERATED = "exaggerated"
    INVENTED = "invented"
    UNCLEAR = "unclear"


class Gap(NamedTuple):
    """The score of the system that people put ahead, less that of the other."""

    ahead: str
    behind: str
    people: Estimate
    judge: Estimate
    error: Estimate  # the judge's less people's
    language: str  # empty where there is only one
    people_by_book: Mapping[str, float]  # this and the next are plain, whoever read the book
    judge_by_book: Mapping[str, float]
    is_constant: bool = False  # people's lead is the same on every book, so the ranking tests it with no interval

    @property
    def finding(self) -> Finding:
        people, judge = self.people.value or 0, self.judge.value or 0
        if not self.people.is_clear_of_zero:
            is_invented = self.judge.is_clear_of_zero and self.error.is_clear_of_zero
            return Finding.INVENTED if is_invented else Finding.UNCLEAR
        if judge < 0:
            return Finding.REVERSED
        if judge < people / 2:
            return Finding.SHRUNK
        if judge > people * 2 and self.error.is_clear_of_zero:
            return Finding.EXAGGERATED
        return Finding.FOUND


def gaps_in(comparison: Comparison) -> list[Gap]:
    gaps = []
    languages = group_by(comparison.pairs, lambda pair: pair[0].language)
    for language, pairs in sorted(languages.items()):
        by_people = scores_of(person for person, _judge in pairs)
        by_judge = scores_of({judge.summary: judge for _person, judge in pairs}.values())
        errors = score_systems(
            observation_of(person, judge.ranking_score - person.ranking_score) for person, judge in pairs
        )
        for ahead, behind in combinations(by_people.systems, 2):
            if not by_people.leads(ahead, behind):
                continue
            differences = [scores.difference(ahead, behind) for scores in (by_people, by_judge, errors)]
            if (differences[0].value or 0) < 0:
                ahead, behind = behind, ahead
                differences = [difference.negated() for difference in differences]
            people, judge, error = differences
            has_only_a_lead = people.low is None and round(people.value or 0, DIGITS) > 0
            gap = Gap(
                ahead,
                behind,
                people,
                judge,
                error,
                language=language if len(languages) > 1 else "",
                people_by_book=by_people.leads_by_book(ahead, behind),
                judge_by_book=by_judge.leads_by_book(ahead, behind),
                is_constant=has_only_a_lead and by_people.p(ahead, behind) is not None,
            )
            gaps.append(gap)
    return gaps


def clear_gaps(gaps: list[Gap]) -> list[Gap]:
    return [gap for gap in gaps if gap.people.is_clear_of_zero]


def share_found(gaps: list[Gap]) -> Estimate:
    """The judge's differences as a percentage of people's, over the pairs that people clearly tell apart."""
    clear = clear_gaps(gaps)
    by_judge = [gap.judge_by_book for gap in clear]
    by_people = [adjusted_to(gap.people, gap.people_by_book) for gap in clear]
    return share_of(by_judge, by_people)
