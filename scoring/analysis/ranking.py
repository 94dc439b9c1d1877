"""The systems in order, on one basis, and which of them cannot be told apart."""

from dataclasses import dataclass, replace
from itertools import combinations
from statistics import median
from typing import NamedTuple

from scoring.analysis.differences import Difference
from scoring.analysis.evaluation import Evaluation
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, scores_by_book
from scoring.stats.cautions import Caution
from scoring.stats.estimate import DIGITS, Estimate
from scoring.stats.intervals import mean_of, prediction_powered
from scoring.stats.significance import letters

_RULE_OUT_AN_ORDER = {Caution.OTHER_BOOKS, Caution.READERS_CONFOUNDED, Caution.TUNED_TO_JUDGE, Caution.NO_FIT}
_OF_A_PAIR = {Caution.OTHER_BOOKS, Caution.READERS_CONFOUNDED}

Pair = tuple[str, str]


class Standing(NamedTuple):
    system: str
    rank: int | None  # within its group
    score: Estimate
    readings: int
    words: float  # the median
    tier: str
    cautions: list[Caution]


@dataclass(frozen=True)
class Ranking:
    evaluation: Evaluation
    basis: RaterKey
    standings: list[Standing]  # group by group, and then those that have no rank
    groups: list[list[str]]  # of systems that can be put in order, the best first. Usually there is one
    differences: dict[Pair, Difference]  # under both orders of the pair
    cautions: dict[Pair, list[Caution]]  # of every two systems that the basis read
    by_people: "Ranking | None" = None  # of the systems that they compared, where the basis is another


class Extrapolated(NamedTuple):
    read_by_both: int
    read_by_the_judge_alone: int
    peoples_part: Estimate
    whole: Estimate


def rank_systems(evaluation: Evaluation) -> Ranking:
    basis = _choose_basis(evaluation)
    ranking = _rank_by(evaluation, basis, evaluation.systems)
    people = evaluation.scores.get(PEOPLE)
    if basis == PEOPLE or people is None or len(people.systems) < 2:
        return ranking
    return replace(ranking, by_people=_rank_by(evaluation, PEOPLE, people.systems))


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


def _choose_basis(evaluation: Evaluation) -> RaterKey:
    """Whoever can speak for the most systems: people, else a calibrated judge, else the judge that read most."""
    background = evaluation.background

    def merit(rater: RaterKey) -> tuple[int, ...]:
        scores = evaluation.scores[rater]
        untuned = [system for system in scores.systems if (system, rater.name) not in background.tuned]
        with_enough = sum(map(scores.has_enough_books, untuned))
        standing = rater == PEOPLE, rater.is_judge, rater.name in background.calibrated
        return with_enough, len(untuned), *standing, len(evaluation.readings_by(rater))

    return max(evaluation.scores, key=merit)


def _rank_by(evaluation: Evaluation, basis: RaterKey, systems: list[str]) -> Ranking:
    scores = evaluation.scores[basis]
    values = {system: round(scores.score(system).value or 0, DIGITS) for system in scores.systems}
    read = sorted(scores.systems, key=lambda system: -values[system])
    own_cautions = {system: evaluation.cautions_on(basis, system) for system in systems}
    cautions = {pair: evaluation.cautions_between(basis, *pair) for pair in combinations(read, 2)}
    differences = {}
    for difference in evaluation.differences(basis):
        for turned in map(difference.starting_with, difference.systems):
            differences[turned.systems] = turned

    candidates = [system for system in read if Caution.SAYS_LESS not in own_cautions[system]]
    groups = _groups(candidates, [pair for pair, own in cautions.items() if not _RULE_OUT_AN_ORDER.intersection(own)])
    ranks = {}
    for members in groups:
        for system in members:
            ranks[system] = 1 + sum(values[other] > values[system] for other in members)
    tested = [system for system in ranks if scores.has_enough_books(system)]
    distinct = [pair for pair in combinations(tested, 2) if pair in differences and differences[pair].is_significant]
    tiers = letters(tested, distinct)

    order = list(dict.fromkeys([*ranks, *read, *systems]))
    standings = []
    for system in sorted(order, key=lambda system: Caution.SAYS_LESS in own_cautions[system]):
        found = {*own_cautions[system], *_from_its_pairs(system, cautions, own_cautions)}
        standing = Standing(
            system=system,
            rank=ranks.get(system),
            score=evaluation.score(basis, system) if system in values else Estimate(),
            readings=len(evaluation.groups.get((system, basis), [])),
            words=median(evaluation.lengths[system].values()),
            tier=tiers.get(system, ""),
            cautions=[caution for caution in Caution if caution in found],
        )
        standings.append(standing)
    return Ranking(evaluation, basis, standings, groups, differences, cautions)


def _groups(systems: list[str], comparable: list[Pair]) -> list[list[str]]:
    """The largest first. A system that can be compared with none of the others is in no group."""
    linked = {system: frozenset([system]) for system in systems}
    for first, second in comparable:
        if first in linked and second in linked:
            joined = linked[first] | linked[second]
            linked |= dict.fromkeys(joined, joined)
    groups = [[system for system in systems if system in members] for members in dict.fromkeys(linked.values())]
    return sorted((members for members in groups if len(members) >= min(2, len(systems))), key=len, reverse=True)


def _from_its_pairs(system: str, cautions: dict[Pair, list[Caution]], own: dict[str, list[Caution]]) -> set[Caution]:
    """A system that has hardly been read casts no doubt on one that has."""
    found = set()
    for pair, between in cautions.items():
        if system in pair and (Caution.FEW_BOOKS in own[system] or Caution.FEW_BOOKS not in between):
            found |= _OF_A_PAIR.intersection(between)
    return found
