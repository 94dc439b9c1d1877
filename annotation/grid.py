"""The book-by-annotator grid."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from annotation.assigning import assign_books, unassign_books
from annotation.events import Person
from annotation.models import Rater, Study, Task
from summarization.models import Book

Pair = tuple[int, int]  # rater and book


class Cell(NamedTuple):
    rater: Rater
    done: int
    total: int
    validates: bool


def grid_rows(study: Study, books: Sequence[Book], raters: Sequence[Rater]) -> list[tuple[Book, list[Cell]]]:
    statuses: dict[Pair, list[str]] = defaultdict(list)
    reviews = set()
    tasks = study.tasks.filter(summary__book__in=books, rater__in=raters, status__in=Task.LIVE)
    for rater_id, book_id, kind, status in tasks.values_list("rater", "summary__book", "kind", "status"):
        if kind == Task.Kind.ANNOTATE:
            statuses[rater_id, book_id].append(status)
        else:
            reviews.add((rater_id, book_id))

    def cell(rater: Rater, book: Book) -> Cell:
        held = statuses[rater.pk, book.pk]
        return Cell(rater, held.count(Task.Status.SUBMITTED), len(held), (rater.pk, book.pk) in reviews)

    return [(book, [cell(rater, book) for rater in raters]) for book in books]


@transaction.atomic
def change_grid(study: Study, give: set[Pair], take: set[Pair], actor: Person) -> tuple[int, int]:
    """All or nothing. Returns how many tasks were given and taken back."""
    given = taken = 0
    for rater in study.raters.filter(pk__in={rater for rater, _ in give | take}).select_related("user"):
        if books := [book for pk, book in take if pk == rater.pk]:
            taken += unassign_books(study, rater, books, actor)
        if books := [book for pk, book in give if pk == rater.pk]:
            given += assign_books(study, rater, books, actor)
    return given, taken
