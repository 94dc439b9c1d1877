"""The systems in order, on one basis, and which of them cannot be told apart."""

from dataclasses import dataclass, replace
from functools import partial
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
from scoring.stats.systems import SystemScores, linked_groups

_RULE_OUT_AN_ORDER = {Caution.OTHER_BOOKS, Caution.READERS_CONFOUNDED, Caution.TUNED_TO_JUDGE, Caution.NO_FIT}
_OF_A_PAIR = {Caution.OTHER_BOOKS, Caution.READERS_CONFOUNDED}

Pair = tuple[str, str]


class Standing(NamedTuple):
    system: str
    group: int | None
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
    differences: dict[Pair, Difference]  # of each pair in the order of their scores
    pair_cautions: dict[Pair, list[Caution]]  # of every two systems that the basis read
    by_people: "Ranking | None" = None  # of the systems that they compared, where the basis is another


class Extrapolated(NamedTuple):
    read_by_both: int
    read_by_the_judge_alone: int
    peoples_part: Estimate
    whole: Estimate


class _Merit(NamedTuple):
    """Of a rater as the basis, the weightiest first."""

    can_test: bool
    systems: int  # that it can test, or else that it read at all
    systems_on_enough_books: int
    is_people: bool
    is_judge: bool
    is_up_to_date: bool
    is_calibrated: bool
    readings: int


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
    return max(evaluation.scores, key=partial(_merit_of, evaluation))


def _merit_of(evaluation: Evaluation, rater: RaterKey) -> _Merit:
    scores = evaluation.scores[rater]
    untuned = [system for system in scores.systems if (system, rater.name) not in evaluation.background.tuned]
    well_read = sum(map(scores.has_enough_books, untuned))
    return _Merit(
        can_test=well_read > 1,
        systems=well_read if well_read > 1 else len(untuned),
        systems_on_enough_books=well_read,
        is_people=rater == PEOPLE,
        is_judge=rater.is_judge,
        is_up_to_date=rater.name not in evaluation.background.out_of_date,
        is_calibrated=rater.name in evaluation.background.calibrated,
        readings=len(evaluation.readings_by(rater)),
    )


def _rank_by(evaluation: Evaluation, basis: RaterKey, systems: list[str]) -> Ranking:
    scores = evaluation.scores[basis]
    values = {system: round(scores.score(system).value or 0, DIGITS) for system in scores.systems}
    best_first = sorted(scores.systems, key=lambda system: -values[system])
    pair_cautions = {pair: evaluation.cautions_between(basis, *pair) for pair in combinations(best_first, 2)}
    differences = {}
    for difference in evaluation.differences(basis):
        difference = difference.starting_with(min(difference.systems, key=best_first.index))
        # A pair's own books can say the opposite of all books. Then neither settles it.
        is_against_the_order = round(difference.estimate.value or 0, DIGITS) < 0
        if not is_against_the_order or (difference.p is not None and not difference.is_significant):
            differences[difference.systems] = difference
        elif difference.is_significant:
            pair_cautions[difference.systems].append(Caution.OTHER_BOOKS)

    say_less = [system for system in systems if Caution.SAYS_LESS in evaluation.cautions_on(basis, system)]
    groups = _groups(scores, [system for system in best_first if system not in say_less], pair_cautions)
    places = _places(groups, values)
    tiers = _tiers([system for system in places if scores.has_enough_books(system)], differences)
    unranked = [system for system in dict.fromkeys(best_first + systems) if system not in places]
    unranked.sort(key=lambda system: system in say_less)
    standings = []
    for system in [*places, *unranked]:
        group, rank = places.get(system, (None, None))
        cautions = {*evaluation.cautions_on(basis, system), *_from_its_pairs(scores, system, pair_cautions)}
        standing = Standing(
            system=system,
            group=group,
            rank=rank,
            score=evaluation.score(basis, system) if system in values else Estimate(),
            readings=len(evaluation.groups.get((system, basis), [])),
            words=median(evaluation.lengths[system].values()),
            tier=tiers.get(system, ""),
            cautions=[caution for caution in Caution if caution in cautions],
        )
        standings.append(standing)
    return Ranking(evaluation, basis, standings, groups, differences, pair_cautions)


def _groups(scores: SystemScores, systems: list[str], pair_cautions: dict[Pair, list[Caution]]) -> list[list[str]]:
    """The largest first. A system that can be compared with none of the others is in no group.

    One that has hardly been read joins a group, but links no two others.
    """
    comparable = {frozenset(pair) for pair, found in pair_cautions.items() if _RULE_OUT_AN_ORDER.isdisjoint(found)}
    core = list(filter(scores.has_enough_books, systems)) or systems
    links = [pair for pair in combinations(core, 2) if frozenset(pair) in comparable]
    groups = [members for members in linked_groups(core, links) if len(members) >= min(2, len(core))]
    groups.sort(key=len, reverse=True)
    for system in systems:
        fitting = [members for members in groups if any({system, other} in comparable for other in members)]
        if fitting and system not in core:
            fitting[0].append(system)
    return [sorted(members, key=systems.index) for members in groups]


def _places(groups: list[list[str]], values: dict[str, float]) -> dict[str, tuple[int, int]]:
    """Each system's group, and its rank there. Equal scores share a rank."""
    places = {}
    for number, members in enumerate(groups, start=1):
        for system in members:
            places[system] = number, 1 + sum(values[other] > values[system] for other in members)
    return places


def _tiers(systems: list[str], differences: dict[Pair, Difference]) -> dict[str, str]:
    """None unless every pair was tested, since letters cannot say "not compared"."""
    pairs = list(combinations(systems, 2))
    if not all(pair in differences and differences[pair].p is not None for pair in pairs):
        return {}
    return letters(systems, [pair for pair in pairs if differences[pair].is_significant])


def _from_its_pairs(scores: SystemScores, system: str, pair_cautions: dict[Pair, list[Caution]]) -> set[Caution]:
    """A system that has hardly been read casts no doubt on one that has."""
    found = set()
    for pair, cautions in pair_cautions.items():
        is_due_to_the_other = Caution.FEW_BOOKS in cautions and scores.has_enough_books(system)
        if system in pair and not is_due_to_the_other:
            found |= _OF_A_PAIR.intersection(cautions)
    return found
