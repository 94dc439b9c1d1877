"""What the pool offers one person, for each kind of task.

`shortlists` may read the whole pool, so it runs with no lock. `choose` looks afresh at one shortlist, under the lock.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.db.models import Case, Count, Sum, Value, When

from annotation.assignment.openings import (
    Opening,
    books_of,
    of_short_books,
    openings_of,
    pages_of_entries,
    pages_to_validate,
)
from annotation.models import Rater, Study, Task
from annotation.planning.annotating import fill_together, may_take
from annotation.planning.checking import may_check
from annotation.planning.designs import validation_designs
from annotation.planning.entries import open_entries
from annotation.planning.loading import assignable, load_annotations, load_own_rules
from annotation.planning.reviewing import may_compare, plan_validation, with_sides
from annotation.planning.rules import Assignment, AssignmentRules, SummaryInfo
from summarization.common.database import in_batches

SHORTLIST = 32  # books, or summaries to validate, so that some are left after others who draw at that moment
CHOICE = 10  # openings among which a person's own order counts, before the pool's

KINDS_IN_ORDER = (Task.Kind.ANNOTATE, Task.Kind.VALIDATE, Task.Kind.COMPARE, Task.Kind.COVERAGE)


class Shortlist(NamedTuple):
    """Work that a person could have had a moment ago."""

    kind: str
    openings: list[Opening]
    most: int | None  # tasks that they may be given at once


class Offer(NamedTuple):
    rules: AssignmentRules
    assignments: list[Assignment]


def shortlists(rater: Rater, most: int | None = None) -> Iterator[Shortlist]:
    """The best comes first. If there is none, the pool has nothing for them."""
    pooled_kinds = rater.study.pooled_kinds
    for kind in KINDS_IN_ORDER:
        if kind not in pooled_kinds:
            continue
        found = _to_validate(rater) if kind == Task.Kind.VALIDATE else _from_entries(rater, kind, most)
        for openings in found:
            yield Shortlist(kind, openings, most)


def choose(rater: Rater, shortlist: Shortlist) -> Offer | None:
    books = books_of(shortlist.openings)
    rules = load_own_rules(rater, books)
    if shortlist.kind == Task.Kind.VALIDATE:
        assignments = _validation(rules, rater, shortlist.openings)
        return Offer(rules, assignments) if assignments else None
    still_open = openings_of(rater.study, shortlist.kind, books)
    choice: list[Opening] = []
    for book in _allowed_by_book(rules, rater, shortlist.kind, still_open, shortlist.most):
        choice += book
        if len(choice) >= CHOICE:
            break
    return Offer(rules, _CHOOSERS[shortlist.kind](rules, rater, choice)) if choice else None


def _from_entries(rater: Rater, kind: str, most: int | None) -> Iterator[list[Opening]]:
    entries = open_entries(rater.study, kind)
    if entries and most is not None and _goes_by_book(rater.study, kind):
        entries = of_short_books(entries, rater, most)
    for page in pages_of_entries(rater.study, entries):
        rules = load_own_rules(rater, books_of(page))
        for books in in_batches(_allowed_by_book(rules, rater, kind, page, most), SHORTLIST):
            yield [opening for book in books for opening in book]


def _goes_by_book(study: Study, kind: str) -> bool:
    return kind == Task.Kind.ANNOTATE and study.grouping == Study.Grouping.TOGETHER


def _allowed_by_book(
    rules: AssignmentRules, rater: Rater, kind: str, openings: list[Opening], most: int | None
) -> Iterator[list[Opening]]:
    books: dict[int, list[Opening]] = defaultdict(list)
    for opening in openings:
        books[opening.book].append(opening)
    for own in books.values():
        if _goes_by_book(rater.study, kind):
            wanted = {opening.summary: opening.wanted for opening in own}
            takes = {assignment.summary for assignment in fill_together(rules, [rater.pk], wanted)}
            fits = most is None or len(takes) <= most
            allowed = [opening for opening in own if fits and opening.summary in takes]
        else:
            allowed = [opening for opening in own if _is_allowed(rules, rater, kind, opening)]
        if allowed:
            yield allowed


def _is_allowed(rules: AssignmentRules, rater: Rater, kind: str, opening: Opening) -> bool:
    if opening.other:
        return may_compare(rules, rater.pk, opening.summary, opening.other)
    may = may_check if kind == Task.Kind.COVERAGE else may_take
    return may(rules, rater.pk, opening.summary)


def _annotation(rules: AssignmentRules, rater: Rater, choice: list[Opening]) -> list[Assignment]:
    summaries = [opening.summary for opening in choice]
    if rules.apart:
        chosen = [_of_the_rarest_system(rules, rater, summaries)]
    else:
        chosen = [summary for summary in summaries if summary.book == summaries[0].book]
    return [Assignment(Task.Kind.ANNOTATE, rater.pk, summary) for summary in chosen]


def _of_the_rarest_system(rules: AssignmentRules, rater: Rater, summaries: list[SummaryInfo]) -> SummaryInfo:
    """So that no system is read by stricter people than another."""
    held = rater.tasks.work().covered().filter(kind=Task.Kind.ANNOTATE)
    words = Counter(dict(held.values_list("summary__system__name").annotate(Sum("summary__words"))))
    books = list(dict.fromkeys(summary.book for summary in summaries))

    def rank(summary: SummaryInfo) -> tuple[int, int, float]:
        return words[summary.system], books.index(summary.book), rules.random_for("system", rater.name, summary.system)

    return min(summaries, key=rank)


def _comparison(rules: AssignmentRules, rater: Rater, choice: list[Opening]) -> list[Assignment]:
    first, second = choice[0].summary, choice[0].other
    assert second
    rules.sides = _sides(rater)
    return with_sides(rules, {rater.pk: [(first, second)]})


def _sides(rater: Rater) -> Counter[tuple[int, str, str]]:
    """Over all books, with everyone else as one."""
    study = rater.study
    held = study.tasks.covered().filter(kind=Task.Kind.COMPARE)
    holder = Case(When(rater=rater.pk, then=Value(rater.pk)), default=Value(-1))
    rows = held.values_list(holder, "summary__system", "other_summary__system").annotate(Count("pk"))
    names = dict(study.systems.values_list("pk", "name"))
    return Counter({(who, names[left], names[right]): count for who, left, right, count in rows})


def _check(rules: AssignmentRules, rater: Rater, choice: list[Opening]) -> list[Assignment]:
    """A book that they have begun comes first, and its systems come in an order of their own."""

    def rank(summary: SummaryInfo) -> tuple[bool, float]:
        is_new = not rules.has_seen_events(rater.pk, summary.book)
        return is_new, rules.random_for("check", rater.name, summary.book, summary.system)

    summary = min((opening.summary for opening in choice), key=rank)
    return [Assignment(Task.Kind.COVERAGE, rater.pk, summary)]


def _to_validate(rater: Rater) -> Iterator[list[Opening]]:
    for design in validation_designs(rater.study):
        for page in filter(None, pages_to_validate(rater, design)):
            rules = load_own_rules(rater, books_of(page))
            allowed = (opening for opening in page if not rules.why_not_review(rater.pk, opening.summary.book))
            yield from in_batches(allowed, SHORTLIST)


def _validation(rules: AssignmentRules, rater: Rater, openings: list[Opening]) -> list[Assignment]:
    """One task takes what every design wants of a summary."""
    study = rater.study
    summaries = assignable(study).filter(pk__in=[opening.summary.id for opening in openings])
    by_summary: dict[int, list[int]] = defaultdict(list)
    for design in validation_designs(study):
        for planned in plan_validation(rules, load_annotations(study, design, summaries), design, partial=True):
            by_summary[planned.summary.id] += planned.annotations
    for opening in openings:
        if annotations := by_summary[opening.summary.id]:
            return [Assignment(Task.Kind.VALIDATE, rater.pk, opening.summary, annotations=tuple(annotations))]
    return []


_CHOOSERS: dict[str, Callable[[AssignmentRules, Rater, list[Opening]], list[Assignment]]] = {
    Task.Kind.ANNOTATE: _annotation,
    Task.Kind.COMPARE: _comparison,
    Task.Kind.COVERAGE: _check,
}
