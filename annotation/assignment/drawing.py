"""Drawing one person's next work from the pool. A query finds books that lack people; the plans' rules choose."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from django.db.models import Case, Count, Exists, OuterRef, Q, Sum, Value, When

from annotation.assignment.pool import release_idle
from annotation.lifecycle import changing
from annotation.models import AppliedDesign, PoolEntry, Rater, Study, Task, Validation
from annotation.models.studies import can_work
from annotation.models.tasks import ready_for_work, task_is_covered
from annotation.planning.annotating import fill_together, may_take
from annotation.planning.checking import may_check
from annotation.planning.designs import validation_designs
from annotation.planning.loading import (
    assignable,
    in_sample,
    load_annotations,
    load_rules,
    load_summaries,
    open_entries,
    to_validate,
)
from annotation.planning.reviewing import ValidationDesign, is_sampled, may_compare, plan_validation, with_sides
from annotation.planning.rules import Assignment, AssignmentRules, SummaryInfo
from summarization.common.database import count_of

BOOKS_AT_ONCE = 10

Offer = tuple[AssignmentRules, list[Assignment]]


def draw(rater: Rater, *, most: int | None = None) -> list[Task]:
    """One task, or a book's tasks where those go together. Someone who holds unfinished work gets nothing more."""
    study = rater.study
    with changing(study) as changes:
        study.refresh_from_db()
        if not study.raters.filter(may_draw(), pk=rater.pk).exists():
            return []
        release_idle(study)
        for rules, assignments in _offers(study, rater):
            if most is None or len(assignments) <= most:
                return changes.give(rules, assignments, Task.AssignedBy.POOL)
    return []


def may_draw() -> Q:
    """For raters."""
    has_a_pool = Exists(AppliedDesign.objects.filter(study=OuterRef("study"), is_pooled=True))
    holds_work = Exists(Task.objects.work().unfinished().filter(rater=OuterRef("pk")))
    return can_work() & ready_for_work() & Q(has_a_pool, ~holds_work, study__status=Study.Status.OPEN)


def has_work(study: Study) -> bool:
    """Whether a newcomer would find any."""
    release_idle(study)
    return any(_offers(study, Rater(pk=0, study=study)))


def _offers(study: Study, rater: Rater) -> Iterator[Offer]:
    pooled_kinds = study.pooled_kinds
    for kind, offers in _OFFERS.items():
        if kind in pooled_kinds:
            yield from offers(study, rater)


def _to_annotate(study: Study, rater: Rater) -> Iterator[Offer]:
    for rules, infos, entries in _open_books(study, rater, Task.Kind.ANNOTATE):
        books: dict[str, dict[SummaryInfo, int]] = defaultdict(dict)
        for entry in entries:
            summary = infos[entry.summary_id]
            books[summary.book][summary] = entry.wanted
        if rules.apart:
            yield from _of_the_rarest_system(rules, rater, [summary for own in books.values() for summary in own])
        else:
            for wanted in books.values():
                if assignments := fill_together(rules, [rater.pk], wanted):
                    yield rules, assignments


def _of_the_rarest_system(rules: AssignmentRules, rater: Rater, summaries: list[SummaryInfo]) -> Iterator[Offer]:
    """So that no system is read by stricter people than another."""
    held = rater.tasks.work().covered().filter(kind=Task.Kind.ANNOTATE)
    words = Counter(dict(held.values_list("summary__system__name").annotate(Sum("summary__words"))))
    allowed = [summary for summary in summaries if may_take(rules, rater.pk, summary)]
    places = {book: place for place, book in enumerate(dict.fromkeys(summary.book for summary in allowed))}

    def rank(summary: SummaryInfo) -> tuple[int, int, float]:
        return words[summary.system], places[summary.book], rules.random_for("system", rater.name, summary.system)

    if allowed:
        yield rules, [Assignment(Task.Kind.ANNOTATE, rater.pk, min(allowed, key=rank))]


def _to_compare(study: Study, rater: Rater) -> Iterator[Offer]:
    for rules, infos, entries in _open_books(study, rater, Task.Kind.COMPARE):
        for entry in entries:
            first, second = infos[entry.summary_id], infos.get(entry.other_summary_id or 0)
            if second and may_compare(rules, rater.pk, first, second):
                rules.sides = _sides(study, rater)
                yield rules, with_sides(rules, {rater.pk: [(first, second)]})


def _to_check(study: Study, rater: Rater) -> Iterator[Offer]:
    for rules, infos, entries in _open_books(study, rater, Task.Kind.COVERAGE):
        summaries = [infos[entry.summary_id] for entry in entries]
        # A book that they have begun comes first, and its systems come in an order of their own.
        summaries.sort(key=partial(_order_of_checks, rules, rater))
        for summary in summaries:
            if may_check(rules, rater.pk, summary):
                yield rules, [Assignment(Task.Kind.COVERAGE, rater.pk, summary)]


def _order_of_checks(rules: AssignmentRules, rater: Rater, summary: SummaryInfo) -> tuple[bool, float]:
    is_new = not rules.has_seen_events(rater.pk, summary.book)
    return is_new, rules.random_for("check", rater.name, summary.book, summary.system)


def _sides(study: Study, rater: Rater) -> Counter[tuple[int, str, str]]:
    """Over all books, with everyone else as one."""
    held = study.tasks.covered().filter(kind=Task.Kind.COMPARE)
    holder = Case(When(rater=rater.pk, then=Value(rater.pk)), default=Value(-1))
    rows = held.values_list(holder, "summary__system", "other_summary__system").annotate(Count("pk"))
    names = dict(study.systems.values_list("pk", "name"))
    return Counter({(who, names[left], names[right]): count for who, left, right, count in rows})


def _to_validate(study: Study, rater: Rater) -> Iterator[Offer]:
    designs = validation_designs(study)
    for book in _books_to_validate(study, designs):
        rules = _rules_for(study, rater, [book])
        summaries = assignable(study).filter(book=book)
        by_summary: dict[SummaryInfo, list[int]] = defaultdict(list)
        for design in designs:
            for planned in plan_validation(rules, load_annotations(study, design, summaries), design, partial=True):
                by_summary[planned.summary] += planned.annotations
        for summary, annotations in by_summary.items():
            yield rules, [Assignment(Task.Kind.VALIDATE, rater.pk, summary, annotations=tuple(annotations))]


def _books_to_validate(study: Study, designs: list[ValidationDesign]) -> Iterator[int]:
    rules = load_rules(study, [])
    held = Validation.objects.filter(task_is_covered("task__"), annotation=OuterRef("pk"))
    seen = set()
    for design in designs:
        in_reach = to_validate(study, design).filter(in_sample(study, "task__summary__"))
        lacking = in_reach.alias(held=count_of(held)).filter(held__lt=design.validators)
        names = ("task__summary__book", "task__summary__book__key", "task__summary__system__name")
        for book, key, system in lacking.values_list(*names).iterator(1):
            if book not in seen and is_sampled(rules, SummaryInfo(0, key, system, 0), design):
                seen.add(book)
                yield book


def _open_books(
    study: Study, rater: Rater, kind: str
) -> Iterator[tuple[AssignmentRules, dict[int, SummaryInfo], list[PoolEntry]]]:
    """A few at a time, in the pool's order."""
    entries = open_entries(study, kind).order_by("position")
    after = -1
    while positions := list(entries.filter(position__gt=after).values_list("position", flat=True)[:BOOKS_AT_ONCE]):
        batch = list(entries.filter(position__range=(positions[0], positions[-1])).select_related("summary"))
        books = {entry.summary.book_id for entry in batch}
        infos = load_summaries(assignable(study).filter(book__in=books))
        yield _rules_for(study, rater, list(books)), infos, [entry for entry in batch if entry.summary_id in infos]
        after = positions[-1]


def _rules_for(study: Study, rater: Rater, books: list[int]) -> AssignmentRules:
    rules = load_rules(study, books)
    rules.people = {rater.pk: rater.name}
    return rules


_OFFERS: dict[str, Callable[[Study, Rater], Iterator[Offer]]] = {
    Task.Kind.ANNOTATE: _to_annotate,
    Task.Kind.VALIDATE: _to_validate,
    Task.Kind.COMPARE: _to_compare,
    Task.Kind.COVERAGE: _to_check,
}
