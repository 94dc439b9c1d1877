"""The systems in order, and which of them cannot be told apart."""

from collections.abc import Iterable
from typing import NamedTuple

from scoring.analysis.differences import score_differences
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, raters_in, scores_by_book, system_score
from scoring.stats.estimate import Estimate
from scoring.stats.intervals import mean_of, prediction_powered
from scoring.stats.significance import letters


class Ranking(NamedTuple):
    systems: list[str]  # in the order that the leader gave
    leader: RaterKey  # the rater who read the most systems
    scores: dict[RaterKey, dict[str, Estimate]]
    tiers: dict[RaterKey, dict[str, str]]  # of the raters who read several systems


class Extrapolated(NamedTuple):
    read_by_both: int
    read_by_the_judge_alone: int
    peoples_part: Estimate
    whole: Estimate


def rank_systems(groups: Groups) -> Ranking:
    scores: dict[RaterKey, dict[str, Estimate]] = {rater: {} for rater in raters_in(groups)}
    for (system, rater), readings in groups.items():
        scores[rater][system] = system_score(readings)

    tiers = {}
    for rater, differences in score_differences(groups).items():
        if len(scores[rater]) > 1:
            distinct = [difference.systems for difference in differences if difference.is_significant]
            tiers[rater] = letters(_in_order(scores[rater], [scores[rater]]), distinct)

    by_reach = sorted(scores, key=lambda rater: -len(scores[rater]))
    systems = dict.fromkeys(system for system, _rater in groups)
    ranked = _in_order(systems, [scores[rater] for rater in by_reach])
    return Ranking(ranked, by_reach[0] if by_reach else PEOPLE, scores, tiers)


def extrapolate(groups: Groups, system: str, judge: RaterKey) -> Extrapolated | None:
    """People's score for all books, where the judge has read some that they have not."""
    by_people, by_judge = scores_by_book(groups[system, PEOPLE]), scores_by_book(groups[system, judge])
    shared = [book for book in by_judge if book in by_people]
    rest = [score for book, score in by_judge.items() if book not in by_people]
    if not rest:
        return None
    human = [by_people[book] for book in shared]
    whole = prediction_powered(human, [by_judge[book] for book in shared], rest)
    return Extrapolated(len(shared), len(rest), mean_of(human), whole)


def _in_order(systems: Iterable[str], scores: list[dict[str, Estimate]]) -> list[str]:
    """The highest first, by the first rater and then by the next. One that a rater did not read comes last."""

    def place(system: str) -> list[float]:
        return [-(own[system].value or 0) if system in own else 1 for own in scores]

    return sorted(systems, key=place)
