"""The work in a pool that lacks people, a page at a time. Queries only narrow it down: the plans' rules choose."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet

from annotation.models import Rater, Study, Task, Validation
from annotation.models.tasks import task_is_covered
from annotation.planning.loading import assignable, is_ready_to_validate, open_entries, to_validate, validations_given
from annotation.planning.reviewing import ValidationDesign
from annotation.planning.rules import SummaryInfo
from summarization.common.database import count_of

FIRST_PAGE = 100  # rows. Most draws need no more
LONGEST_PAGE = 5000


class Opening(NamedTuple):
    """A summary, or a pair, and how many people it needs in all."""

    position: int  # in the pool's order
    book: int
    summary: SummaryInfo
    other: SummaryInfo | None
    wanted: int


def turn_off_jit() -> None:
    """PostgreSQL expects these queries to be slow, and so would spend seconds on compiling one that takes 10 ms."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET jit = off")


def pages_of_entries(study: Study, kind: str, within: Q) -> Iterator[list[Opening]]:
    """In the pool's order, which keeps a book's entries together."""
    summaries = assignable(study)
    entries = open_entries(study, kind).filter(within, Exists(summaries.filter(pk=OuterRef("summary"))))
    columns = ["summary__book", "wanted", *_summary_columns("summary")]
    if kind == Task.Kind.COMPARE:
        entries = entries.filter(Exists(summaries.filter(pk=OuterRef("other_summary"))))
        columns += _summary_columns("other_summary")
    for rows in _pages(entries, "position", columns):
        openings = []
        for position, book, wanted, *both in rows:
            other = SummaryInfo(*both[4:]) if both[4:] else None
            openings.append(Opening(position, book, SummaryInfo(*both[:4]), other, wanted))
        yield openings


def could_come_to(most: int, rater: Rater) -> Q:
    """For entries to annotate. Little is left of their book, or the person has had a part of it."""
    study = rater.study
    entries = open_entries(study, Task.Kind.ANNOTATE).filter(summary__in=assignable(study))
    short = entries.values("summary__book").annotate(left=Count("pk"), place=Min("position")).filter(left__lte=most)
    begun = study.pool_entries.filter(kind=Task.Kind.ANNOTATE, summary__in=rater.tasks.values("summary"))
    return Q(position__in=short.values("place").union(begun.values("position")))


def pages_to_validate(rater: Rater, design: ValidationDesign) -> Iterator[list[Opening]]:
    """Summaries with an annotation that lacks a validator, and is new to the person."""
    study = rater.study
    validating = study.tasks.filter(kind=Task.Kind.VALIDATE)
    served = validating.covered().values("summary").alias(tasks=Count("pk")).filter(tasks__gte=design.validators)
    is_served = Q(task__summary__in=served)
    held = Validation.objects.filter(annotation=OuterRef("pk")).exclude(task__in=validating.exclude(task_is_covered()))
    had = validations_given().filter(annotation=OuterRef("pk"), task__rater=rater.pk)
    lacking = to_validate(study, design).alias(held=count_of(held)).filter(held__lt=design.validators)
    lacking = lacking.filter(~Q(task__rater=rater.pk), ~Exists(had))
    summaries = assignable(study)

    is_assignable = Exists(summaries.filter(pk=OuterRef("task__summary")))
    unserved = lacking.filter(~is_served, is_ready_to_validate(study, "task__summary"), is_assignable)
    pages = _pages(unserved.distinct(), "task__summary_id", ["task__summary__book", *_summary_columns("task__summary")])
    yield from (_to_validate(rows, design) for rows in pages)

    # A task takes all that its summary has, so these seldom lack any. Telling means counting for each annotation.
    added_to = summaries.filter(is_ready_to_validate(study, "pk"), pk__in=lacking.filter(is_served).values("task__summary"))
    pages = _pages(added_to, "pk", ["book", "id", "book__key", "system__name", "words"])
    yield from (_to_validate(rows, design) for rows in pages)


def _to_validate(rows: list[tuple[Any, ...]], design: ValidationDesign) -> list[Opening]:
    return [Opening(position, book, SummaryInfo(*summary), None, design.validators) for position, book, *summary in rows]


def books_of(openings: Collection[Opening]) -> set[int]:
    return {opening.book for opening in openings}


def _summary_columns(path: str) -> list[str]:
    """Those of a `SummaryInfo`."""
    return [path, f"{path}__book__key", f"{path}__system__name", f"{path}__words"]


def _pages(rows: QuerySet[Any], order: str, columns: list[str]) -> Iterator[list[tuple[Any, ...]]]:
    """A row starts with its place in the order. Those of one place stay on one page."""
    rest = rows = rows.order_by(order).values_list(order, *columns)
    size = FIRST_PAGE
    while page := list(rest[:size]):
        if len(page) < size:
            yield page
            return
        first, last = page[0][0], page[-1][0]
        yield [row for row in page if row[0] != last]
        rest = rows.filter(**{f"{order}__gte": last})
        size = 2 * size if first == last else min(8 * size, LONGEST_PAGE)
