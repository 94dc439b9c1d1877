"""Tables of books, summaries and model calls. Without a study, they cover the whole installation."""

from collections.abc import Iterable, Iterator

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_noop

from annotation.models import Study
from annotation.studies.labels import labels_in
from plothole.exchange.exports.table import BOOK, SYSTEM, Row, iso, table
from scoring.analysis.readings import group_by
from scoring.runs import scoring_runs
from summarization.models import Book, BookText, Call, Run, Summary


def summaries_in(study: Study | None) -> QuerySet[Summary]:
    return study.summaries if study else Summary.objects.all()


@table(
    "books",
    gettext_noop("One row per book. A JSON Lines export from the command line also has the column `text`."),
    BOOK
    | {
        "title": "The title given in the book's file; may be empty.",
        "author": "The author given in the book's file; may be empty.",
        "language": "The language given in the book's file; may be empty.",
        "words": "The number of words; empty if the book's text was not added.",
    },
    needs_study=False,
    holds_labels=False,
)
def books(study: Study | None) -> Iterator[Row]:
    for book in _books_in(study):
        yield book.key, book.title, book.author, book.language, book.words or None


def _books_in(study: Study | None) -> list[Book]:
    found = Book.objects.filter(pk__in=study.summaries.values("book")) if study else Book.objects.all()
    return sorted(found, key=lambda book: (book.key, book.pk))


def with_text_column(study: Study | None, columns: list[str], rows: Iterable[Row]) -> tuple[list[str], Iterable[Row]]:
    """For rows of `books`, in their order. Without a study, several may have the same key."""
    by_key = group_by(_books_in(study), lambda book: book.key)
    return [*columns, "text"], ((*row, BookText.text_of(by_key[row[0]].pop(0))) for row in rows)


@table(
    "summaries",
    gettext_noop("One row per summary. Each label that the summaries have is an extra column."),
    BOOK
    | SYSTEM
    | {
        "text": "The summary's text. All start and end positions refer to this text.",
        "sentences": "The number of sentences.",
        "words": "The number of words; two Chinese or Japanese characters count as one.",
        "tokens": "Its length in `cl100k_base` tokens; empty without the tokenizer file.",
        "repeated_trigrams": "The percentage of its trigrams (sequences of three words) that repeat an earlier one.",
        "novel_trigrams": "The percentage of its trigrams that are not in the book; empty without the book's text.",
        "method": "`hierarchical`, `incremental`, `single`, `revise`, or empty if unknown.",
        "flaw": "`over_limit`, `cut_off`, `flawed_step`, or empty.",
        "language": "The code of the language that it is written in, if one was given.",
    },
    needs_study=False,
    holds_labels=False,
)
def summaries(study: Study | None) -> Iterator[Row]:
    measures = ("measure__tokens", "measure__repeated_trigrams", "measure__novel_trigrams")
    rows = summaries_in(study).values_list(
        "book__key", "system__name", "text", "sentences", "words", *measures, "system__method", "flaw", "language"
    )
    for book, system, text, sentences, *rest in rows.order_by("pk").iterator(200):
        yield book, system, text, len(sentences), *rest


def with_label_columns(study: Study | None, columns: list[str], rows: Iterable[Row]) -> tuple[list[str], Iterable[Row]]:
    """For rows of `summaries`, in their order. Without a study, several may have the same book and system."""
    labels = labels_in(summaries_in(study)).values_list("summary", "name", "value")
    values = {(summary, name): value for summary, name, value in labels}
    names = sorted({name for _summary, name in values})
    ids = summaries_in(study).order_by("pk").values_list("book__key", "system__name", "pk")
    by_key = group_by(ids, lambda row: row[:2])

    def with_labels(row: Row) -> Row:
        book, system, *_rest = row
        *_key, summary = by_key[book, system].pop(0)
        return *row, *(values.get((summary, name)) for name in names)

    return [*columns, *names], map(with_labels, rows)


@table(
    "calls",
    gettext_noop("One row per call to a model, failed ones included."),
    {"call": "The call's id."}
    | BOOK
    | SYSTEM
    | {
        "job": "`summarize`, `revise`, `judge` or `coverage` (which has no system); empty for a test or a trial.",
        "model": "The model that was asked.",
        "step": "Such as `chunk 3`, `merge 1.2`, `update 7` or `sentence 12`.",
        "attempt": (
            "The attempt's number, from 1. It increases after an unusable reply, but not after a failed connection."
        ),
        "input_tokens": "As the server reported them, cached ones included.",
        "cached_tokens": "Input tokens that were read from the provider's prompt cache.",
        "output_tokens": "As the server reported them, reasoning included.",
        "cost": "In US dollars; empty without prices. For a call with no answer, the most that it may be billed.",
        "outcome": "`ok`, `cut_off`, `refused`, `error`, or `pending` while waiting for the reply.",
        "made_at": "When it ended, in UTC.",
        "cache_write_tokens": "Input tokens that were written to the provider's prompt cache.",
        "temperature": "The temperature that was sent. Empty if none was sent, and for calls made before version 0.2.",
    },
    needs_study=False,
    holds_labels=False,
)
def calls(study: Study | None) -> Iterator[Row]:
    found = Call.objects.all()
    if study:
        writing = Q(run__job__in=Run.WRITING_JOBS, run__system__studies=study)
        found = found.filter(writing | Q(run__in=scoring_runs(study)))
        found = Call.objects.filter(pk__in=found.values("pk"))
    what = ("pk", "book__key", "run__system__name", "run__job", "model", "step", "attempt")
    spending = ("input_tokens", "cached_tokens", "output_tokens", "cost")
    rows = found.order_by("pk").values_list(*what, *spending, "outcome", "made_at", "cache_write_tokens", "temperature")
    for *row, made_at, written, temperature in rows.iterator():
        yield *row, iso(made_at), written, temperature
