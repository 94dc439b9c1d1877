"""The work in a pool that lacks people, a page at a time. Queries only narrow it down: the plans' rules choose."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, groupby
from typing import NamedTuple, TypeVar

from django.db.models import Count, Exists, OuterRef, Q

from annotation.models import Annotation, Rater, Study, Task, Validation
from annotation.models.tasks import task_is_covered
from annotation.planning.entries import OpenEntry, awaiting_readers, being_read, open_entries
from annotation.planning.loading import assignable, to_validate, validations_given
from annotation.planning.reviewing import ValidationDesign, is_sampled
from annotation.planning.rules import AssignmentRules, SummaryInfo

FIRST_PAGE = 80  # summaries or pairs. Most draws need no more
LONGEST_PAGE = 5000
MOST_NAMED = 900  # ids in a query. For more, reading the whole study is quicker
T = TypeVar("T")


class Opening(NamedTuple):
    """A summary, or a pair, and how many people it needs in all."""

    book: int
    summary: SummaryInfo
    other: SummaryInfo | None
    wanted: int


Shelf = dict[int, tuple[int, SummaryInfo]]  # summaries that can be assigned, by id, each with its book's


def pages_of_entries(study: Study, entries: list[OpenEntry]) -> Iterator[list[Opening]]:
    """A book's entries stay on one page."""
    books = [list(own) for _position, own in groupby(entries, key=lambda entry: entry.position)]
    for page in _pages(books):
        ids = {pk for entry in page for pk in (entry.summary, entry.other) if pk}
        yield _openings(page, _load_shelf(study, _among("pk", ids)))


def openings_of(study: Study, kind: str, books: Collection[int]) -> list[Opening]:
    shelf = _load_shelf(study, Q(book__in=books))
    return _openings(open_entries(study, kind, Q(summary__in=list(shelf))), shelf)


def of_short_books(entries: list[OpenEntry], rater: Rater, most: int) -> list[OpenEntry]:
    """Those that could come to so few tasks: little is left of their book, or the person has had a part of it."""
    in_reach = assignable(rater.study).filter(_among("pk", [entry.summary for entry in entries]))
    book_of = dict(in_reach.values_list("pk", "book"))
    entries = [entry for entry in entries if entry.summary in book_of]
    left = Counter(book_of[entry.summary] for entry in entries)
    books = {book for book, count in left.items() if count <= most}
    books.update(rater.tasks.values_list("summary__book", flat=True))
    return [entry for entry in entries if book_of[entry.summary] in books]


def pages_to_validate(rater: Rater, design: ValidationDesign) -> Iterator[list[Opening]]:
    """Summaries with an annotation that lacks a validator, and is new to the person."""
    study = rater.study
    by_summary = study.tasks.covered().values_list("summary").order_by("summary")
    tasks = dict(by_summary.annotate(validators=Count("pk", filter=Q(kind=Task.Kind.VALIDATE))))
    for summary in being_read(study):
        tasks.pop(summary, None)
    served = [pk for pk, count in tasks.items() if count >= design.validators]
    unserved = {pk: count for pk, count in tasks.items() if count < design.validators}
    searches = [_pages_of_unserved(rater, design, unserved), _pages_of_served(rater, design, served)]
    if study.small_team:  # where a validator may have written some of the marks, and so leaves those to the next
        searches.reverse()
    return chain(*searches)


def _pages_of_unserved(rater: Rater, design: ValidationDesign, validators: dict[int, int]) -> Iterator[list[Opening]]:
    """Begun ones first, then in a random order, so that a pool that is stopped early is a fair sample."""
    study = rater.study
    dice = AssignmentRules(study.seed, {})
    in_order = sorted(validators, key=lambda pk: (-validators[pk], dice.random_for("pool", pk)))
    for page in _pages([[pk] for pk in in_order]):
        openings = _in_the_design(study, design, _ready(study, page))
        lacking = _lacking(rater, design, [opening.summary.id for opening in openings])
        yield [opening for opening in openings if opening.summary.id in lacking]


def _pages_of_served(rater: Rater, design: ValidationDesign, summaries: list[int]) -> Iterator[list[Opening]]:
    """A task takes all that its summary has, so these seldom lack any. To tell, each annotation has to be counted."""
    lacking = _lacking(rater, design, summaries)
    for page in _pages([[pk] for pk in summaries if pk in lacking]):
        yield _in_the_design(rater.study, design, _ready(rater.study, page))


def books_of(openings: Collection[Opening]) -> set[int]:
    return {opening.book for opening in openings}


def _ready(study: Study, summaries: list[int]) -> list[int]:
    waiting = awaiting_readers(study, _among("summary", summaries))
    return [pk for pk in summaries if pk not in waiting]


def _in_the_design(study: Study, design: ValidationDesign, summaries: list[int]) -> list[Opening]:
    shelf = _load_shelf(study, _among("pk", summaries))
    dice = AssignmentRules(study.seed, {})
    openings = [Opening(*shelf[pk], None, design.validators) for pk in summaries if pk in shelf]
    return [opening for opening in openings if is_sampled(dice, opening.summary, design)]


def _lacking(rater: Rater, design: ValidationDesign, summaries: list[int]) -> set[int]:
    """It may name further summaries."""
    if not summaries:
        return set()
    study = rater.study
    marks = to_validate(study, design).filter(_among("task__summary", summaries)).exclude(task__rater=rater.pk)
    validating = study.tasks.filter(_among("summary", summaries), kind=Task.Kind.VALIDATE)
    # The join leaves out those that a plan has written ahead. Naming the study in it would mislead SQLite's planner.
    given = Validation.objects.filter(_among("task__summary", summaries), task__status__isnull=False)
    held = given.exclude(task__in=validating.exclude(task_is_covered()))
    had = validations_given().filter(task__rater=rater.pk)
    if design.validators == 1:  # as is usual, and it takes half as long as counting
        marks = marks.filter(~Exists(held.filter(annotation=OuterRef("pk"))))
    else:
        counted = held.filter(task__in=validating).values("annotation").alias(validators=Count("*"))
        enough = counted.filter(validators__gte=design.validators)
        marks = Annotation.objects.filter(pk__in=marks.values("pk").difference(enough))
    new_to_them = marks.exclude(pk__in=had.values("annotation"))
    return set(new_to_them.values_list("task__summary", flat=True).distinct())


def _load_shelf(study: Study, within: Q) -> Shelf:
    rows = assignable(study).filter(within).values_list("book", "pk", "book__key", "system__name", "words")
    return {pk: (book, SummaryInfo(pk, key, system, words)) for book, pk, key, system, words in rows}


def _openings(entries: list[OpenEntry], shelf: Shelf) -> list[Opening]:
    openings = []
    for entry in entries:
        if entry.summary in shelf and (entry.other is None or entry.other in shelf):
            other = shelf[entry.other][1] if entry.other else None
            openings.append(Opening(*shelf[entry.summary], other, entry.wanted))
    return openings


def _among(field: str, ids: Collection[int]) -> Q:
    """It keeps at least those rows."""
    return Q(**{f"{field}__in": ids}) if len(ids) <= MOST_NAMED else Q()


def _pages(groups: list[list[T]]) -> Iterator[list[T]]:
    """Each is longer than the last. No group is split."""
    page: list[T] = []
    size = FIRST_PAGE
    for group in groups:
        page += group
        if len(page) >= size:
            yield page
            page, size = [], min(10 * size, LONGEST_PAGE)
    if page:
        yield page
