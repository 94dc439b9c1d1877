"""How much of the story each system tells, and where."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from scoring.analysis.readings import PEOPLE, RaterKey, group_by, percent_true
from scoring.stats.agreement import Overlap, kappa
from scoring.stats.estimate import DIGITS, FEWEST_BOOKS, Estimate
from scoring.stats.intervals import mean_of

PARTS = 4  # of a book
LEAST = 1 / 2  # of another system's coverage


class Check(NamedTuple):
    """One rater's answers about one summary."""

    rater: RaterKey
    system: str
    book: str
    language: str
    is_pooled: bool
    positions: list[float]
    told: list[bool]

    @property
    def group(self) -> RaterKey:
        return PEOPLE if self.rater.is_person else self.rater


class ModelAgreement(NamedTuple):
    summaries: int
    same_answer: Estimate  # percent
    kappa: Estimate
    told_by_people: float  # percent
    told_by_model: float


class _Merit(NamedTuple):
    """Of a rater as the basis, the weightiest first."""

    systems_on_enough_books: int
    systems: int
    is_enough_people: bool
    summaries: int


class Coverage:
    """Of one language, on one basis: people, once they have checked every system on enough books, or else a model."""

    def __init__(self, checks: list[Check]) -> None:
        self._by_group = group_by(checks, lambda check: check.group)
        self.basis = max(sorted(self._by_group), key=self._merit_of)
        self._checks = self._by_group[self.basis]
        self._by_system = group_by(self._checks, lambda check: check.system)
        self.systems = sorted(self._by_system)
        self.checked_by_others = sorted({check.system for check in checks} - set(self.systems))
        self.pooled_books = len({check.book for check in self._checks if check.is_pooled})

    def of(self, system: str) -> Estimate:
        """The percentage of a book's events that are told, averaged over books."""
        return mean_of(list(self._shares(system).values()))

    def along_the_book(self, system: str) -> list[Estimate]:
        """For each part, over the books that have an event there."""
        return [mean_of(list(self._shares(system, part).values())) for part in range(PARTS)]

    def tells_little(self, system: str, fewest_books: int) -> bool:
        """Under half as much as some other system, on enough common books. Their mean would let weak ones excuse it."""
        own = self._shares_by_system.get(system, {})
        for rival in self._shares_by_system.values():
            books = own.keys() & rival.keys()
            ours, theirs = sum(own[book] for book in books), sum(rival[book] for book in books)
            if len(books) >= fewest_books and round(ours - LEAST * theirs, DIGITS) < 0:
                return True
        return False

    @cached_property
    def _shares_by_system(self) -> dict[str, dict[str, float]]:
        return {system: self._shares(system) for system in self.systems}

    def _shares(self, system: str, part: int | None = None) -> dict[str, float]:
        """By book. Where several people checked a summary, it is their mean."""
        told = defaultdict(list)
        for check in self._by_system.get(system, []):
            for position, is_told in zip(check.positions, check.told, strict=True):
                if part is None or part == min(PARTS - 1, int(position * PARTS)):
                    told[check.book].append(is_told)
        return {book: 100 * fmean(own) for book, own in sorted(told.items())}

    def _merit_of(self, rater: RaterKey) -> _Merit:
        checks = self._by_group[rater]
        systems = group_by({(check.system, check.book) for check in checks}, lambda summary: summary[0])
        well_checked = sum(len(books) >= FEWEST_BOOKS for books in systems.values())
        are_people_enough = rater == PEOPLE and well_checked == len(systems)
        return _Merit(well_checked, len(systems), are_people_enough, sum(map(len, systems.values())))


def coverage_by_language(checks: Iterable[Check]) -> dict[str, Coverage]:
    by_language = group_by(checks, lambda check: check.language)
    return {language: Coverage(own) for language, own in sorted(by_language.items())}


def agreement_with_people(checks: list[Check]) -> dict[RaterKey, ModelAgreement]:
    """For each model, event by event, on the summaries that people checked too."""
    people = group_by((check for check in checks if check.rater.is_person), lambda check: (check.system, check.book))
    pairs = defaultdict(list)
    for check in checks:
        if not check.rater.is_person:
            for theirs in people.get((check.system, check.book), []):
                pairs[check.rater].append((theirs, check))
    return {rater: _agreement(own) for rater, own in sorted(pairs.items())}


def _agreement(pairs: list[tuple[Check, Check]]) -> ModelAgreement:
    by_book = defaultdict(list)
    alike = []
    for person, model in sorted(pairs, key=lambda pair: pair[0].book):
        by_book[person.book].append(Overlap.of(_told_in(person), _told_in(model), len(person.told)))
        alike += [(person.book, first == second) for first, second in zip(person.told, model.told, strict=True)]
    counts = [Overlap.pooled(own) for own in by_book.values()]
    total = Overlap.pooled(counts)
    return ModelAgreement(
        summaries=len({(person.system, person.book) for person, _model in pairs}),
        same_answer=percent_true(alike),
        kappa=kappa(counts),
        told_by_people=100 * (total.both + total.only_first) / total.total,
        told_by_model=100 * (total.both + total.only_second) / total.total,
    )


def _told_in(check: Check) -> set[int]:
    return {index for index, is_told in enumerate(check.told) if is_told}
