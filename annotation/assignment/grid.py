"""The book-by-annotator grid."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet

from annotation.assignment.by_hand import give_books
from annotation.lifecycle import changing
from annotation.models import Rater, Study, Task
from annotation.models.studies import can_work
from summarization.common.access import Person
from summarization.models import Book

Pair = tuple[int, int]  # rater and book


class Cell(NamedTuple):
    rater: Rater
    done: int
    total: int
    validates: bool
    book: int

    @property
    def pair(self) -> Pair:
        return self.rater.pk, self.book


def grid_people(study: Study) -> QuerySet[Rater]:
    """The members, and then those who have left with a book to their name."""
    holding = study.tasks.work().filter(kind=Task.Kind.ANNOTATE, status__in=Task.LIVE)
    people = study.raters.filter(can_work() | Q(pk__in=holding.values("rater")), user__is_worker=False)
    return people.annotate(has_left=~can_work()).select_related("user").order_by("has_left", "pk")


def grid_rows(study: Study, books: Sequence[Book], raters: Sequence[Rater]) -> list[tuple[Book, list[Cell]]]:
    statuses: dict[Pair, list[str]] = defaultdict(list)
    reviews = set()
    tasks = study.tasks.filter(summary__book__in=books, rater__in=raters, status__in=Task.LIVE, exclusion="")
    for rater_id, book_id, kind, status in tasks.values_list("rater", "summary__book", "kind", "status"):
        if kind == Task.Kind.ANNOTATE:
            statuses[rater_id, book_id].append(status)
        else:
            reviews.add((rater_id, book_id))

    def cell(rater: Rater, book: Book) -> Cell:
        held = statuses[rater.pk, book.pk]
        return Cell(rater, held.count(Task.Status.SUBMITTED), len(held), (rater.pk, book.pk) in reviews, book.pk)

    return [(book, [cell(rater, book) for rater in raters]) for book in books]


def change_grid(study: Study, give: set[Pair], take: set[Pair], actor: Person | None) -> tuple[int, int]:
    """All or nothing. Returns how many tasks were given and taken back."""
    given = taken = 0
    with changing(study, actor) as changes:
        # Taking comes first, so that a swap hands over the very summary that it freed.
        for rater, books in _by_rater(study, take):
            taken += changes.withdraw(rater.tasks.filter(kind=Task.Kind.ANNOTATE, summary__book__in=books))
        for rater, books in _by_rater(study, give):
            given += give_books(changes, rater, books)
    return given, taken


def _by_rater(study: Study, pairs: set[Pair]) -> Iterator[tuple[Rater, list[int]]]:
    for rater in study.raters.filter(pk__in={pk for pk, _book in pairs}).select_related("user"):
        yield rater, [book for pk, book in pairs if pk == rater.pk]
