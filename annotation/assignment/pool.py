"""Putting a design's work into the pool, from which people draw it, and what becomes of a task that is left alone."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.lifecycle import changing
from annotation.models import PoolEntry, Study, Task, TaskQuerySet
from annotation.models.events import log
from annotation.planning.annotating import AnnotationDesign, annotators_wanted
from annotation.planning.checking import CoverageDesign, summaries_to_check
from annotation.planning.designs import Design, annotation_design, comparison_designs, coverage_design, save_design
from annotation.planning.entries import open_entries
from annotation.planning.loading import (
    assignable,
    check_assignable,
    check_has_events,
    checkable,
    load_rules,
    load_summaries,
    unopened_books,
)
from annotation.planning.reviewing import ComparisonDesign, pairs_to_compare
from annotation.planning.rules import SummaryInfo
from annotation.planning.shortfall import Shortfall
from summarization.common.access import Person

UNTOUCHED_MINUTES = 5

_OPENED = {
    "annotate": gettext_noop("the tasks to annotate"),
    "validate": gettext_noop("the tasks to validate"),
    "compare": gettext_noop("the tasks to compare"),
    "coverage": gettext_noop("the coverage checks"),
}
_CLOSED = {
    "annotate": gettext_noop("of tasks to annotate"),
    "validate": gettext_noop("of tasks to validate"),
    "compare": gettext_noop("of tasks to compare"),
    "coverage": gettext_noop("of coverage checks"),
}


def tasks_needed(study: Study, design: Design) -> int:
    """What the pool would hold now. Nothing is stored."""
    check_assignable(study)
    if isinstance(design, CoverageDesign):
        check_has_events(study)
    return Shortfall(study, design).tasks(design.kind) + shared_out_again(study, design).covered().count()


def shared_out_again(study: Study, design: Design) -> TaskQuerySet:
    """The unopened tasks that the design sends to the pool. Those that were drawn go back by themselves."""
    if isinstance(design, AnnotationDesign) and design.rebalance:
        return unopened_books(study).exclude(assigned_by=Task.AssignedBy.POOL)
    return Task.objects.none()


def open_pool(study: Study, design: Design, minutes: int, actor: Person | None) -> int:
    """Doing it again takes in new summaries. Returns how many tasks were taken back, to be shared out again."""
    with changing(study, actor) as changes:
        save_design(study, design, pooled=True)
        taken_back = changes.withdraw(shared_out_again(study, design))
        _fill(study, design)
        study.pool_minutes = minutes
        study.save(update_fields=["pool_minutes"])
        log(study, actor, gettext_noop("pooled"), _(_OPENED[design.kind]))
    return taken_back


def refill_pool(study: Study, kinds: Iterable[str] = Task.Kind.values) -> None:
    """For when what may be assigned has changed. Lock the study first."""
    pooled_kinds = study.pooled_kinds.intersection(kinds)
    designs: list[Design | None] = [annotation_design(study), coverage_design(study), *comparison_designs(study)]
    one_of_each_kind = {design.kind: design for design in designs if design}
    for kind in pooled_kinds & one_of_each_kind.keys():
        _fill(study, one_of_each_kind[kind])


def close_pool(study: Study, kind: str, actor: Person | None) -> None:
    with study.locked():
        if study.designs.filter(kind=kind, is_pooled=True).update(is_pooled=False):
            study.pool_entries.filter(kind=kind).delete()
            log(study, actor, gettext_noop("closed the pool"), _(_CLOSED[kind]))


def tasks_waiting(study: Study, kind: str, unassigned: int) -> int:
    """How many of the tasks that nobody holds can be drawn."""
    if kind not in study.pooled_kinds:
        return 0
    if kind == Task.Kind.VALIDATE:
        return unassigned
    in_reach = set(assignable(study).values_list("pk", flat=True))
    return min(unassigned, sum(entry.lacking for entry in open_entries(study, kind) if entry.summary in in_reach))


def release_idle(study: Study) -> None:
    """Drawn tasks go back once their holder has done nothing in the study for its set time.

    They go back within minutes if nothing was done on their book, so that nobody can sit on a pool.
    """
    if study.status != Study.Status.OPEN:
        return
    pooled_kinds = study.designs.filter(is_pooled=True).values("kind")
    drawn = study.tasks.unfinished().filter(assigned_by=Task.AssignedBy.POOL, kind__in=pooled_kinds)
    lately = timezone.now() - timedelta(minutes=min(study.pool_minutes, UNTOUCHED_MINUTES))
    resting = set(drawn.values_list("pk", flat=True).difference(drawn.active_since(lately).values_list("pk")))
    if not resting:  # as is usual, and asking after each holder is slow
        return
    begun = Task.objects.worked_on().filter(rater=OuterRef("rater"), summary__book=OuterRef("summary__book"))
    is_untouched = _is_idle_for(study, UNTOUCHED_MINUTES) & ~Exists(begun)
    idle = drawn.filter(_is_idle_for(study, study.pool_minutes) | is_untouched, pk__in=resting)
    if idle.exists():
        with changing(study) as changes:
            changes.lapse(idle)


def _is_idle_for(study: Study, minutes: int) -> Q:
    """Matches the tasks whose holder has done nothing in the study for that long."""
    since = timezone.now() - timedelta(minutes=minutes)
    if study.opened_at and study.opened_at > since:  # nobody could work while it was closed
        return Q(pk__in=[])
    recent = Task.objects.active_since(since).filter(rater=OuterRef("rater"))
    return Q(~Exists(recent))


def _fill(study: Study, design: Design) -> None:
    study.pool_entries.filter(kind=design.kind).delete()
    PoolEntry.objects.bulk_create(_entries(study, design), batch_size=2000)


def _entries(study: Study, design: Design) -> Iterator[PoolEntry]:
    """Validation has none: what it lacks changes with every submission."""
    rules = load_rules(study)
    summaries = list(load_summaries(assignable(study)).values())

    def entry(wanted: int, summary: SummaryInfo, other_id: int | None = None) -> PoolEntry:
        # A book's entries stand together, so that a study that stops early has whole books.
        position = rules.position_for("pool", summary.book)
        work = {"kind": design.kind, "summary_id": summary.id, "other_summary_id": other_id}
        return PoolEntry(study=study, wanted=wanted, position=position, **work)

    if isinstance(design, AnnotationDesign):
        for book in annotators_wanted(rules, summaries, design).values():
            for summary, wanted in book.items():
                yield entry(wanted, summary)
    elif isinstance(design, CoverageDesign):
        for summary in summaries_to_check(rules, checkable(study, assignable(study)), design):
            yield entry(design.raters, summary)
    elif isinstance(design, ComparisonDesign):
        for in_force in comparison_designs(study):
            for first, second in pairs_to_compare(rules, summaries, in_force):
                yield entry(in_force.raters, first, second.id)
