"""A table of summaries that has other names for the columns book, system and summary."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.utils.translation import gettext as _

from plothole.exchange.imports import mqm, tables
from plothole.exchange.imports.batch import Batch, ImportOptions
from plothole.exchange.imports.sheets import Records, Row, column_name, is_blank
from plothole.exchange.imports.source_column import is_prose
from summarization.errors import Refused
from summarization.models import NAME_LENGTH
from summarization.text.cleaning import normalize

Renames = dict[str, str]  # from the file's name for a column to ours

_FOR_BOOK = {
    *("book_id", "story_id", "doc_id", "document_id", "article_id"),
    *("story", "doc", "document", "article", "title", "id"),
}
_FOR_SYSTEM = {"model", "model_name", "system_name"}
_FOR_SUMMARY = {"translation", "output", "prediction", "hypothesis", "generated_summary"}
_MAY_BE_SUMMARY = {"summary", "text", *_FOR_SUMMARY}
_OF_OTHER_TABLES = {"rater", "quote", "annotation", "system_a", "verdict", "event", "sentence"}


def is_header(columns: set[str]) -> bool:
    has_book = "book" in columns or bool(columns & _FOR_BOOK)
    has_summary = bool(columns & _MAY_BE_SUMMARY)
    return has_book and has_summary


def with_our_names(
    batch: Batch, name: str, first: Row, records: Records, options: ImportOptions
) -> tuple[Row, Records]:
    """The first row and all rows. A table that can be imported under its own names keeps them."""
    is_wide = not first.keys().isdisjoint(map(column_name, options.system_columns))
    renames: Renames = {}
    if _needs_other_names(set(first)):
        rows, records = _read_ahead(records)
        renames = _book_and_summary(first, rows, is_wide=is_wide)
    columns = set(_renamed(first, renames))
    if not is_wide and "system" not in columns and tables.holds_summaries(columns):
        rows, records = _read_ahead(records)
        rows = [_renamed(row, renames) for row in rows]
        renames |= _system(rows, options, has_other_names=bool(renames))
    if not renames:
        return first, records
    for theirs, ours in renames.items():
        note = _("{file}: the column “{column}” is read as “{name}”.")
        batch.notes.append(note.format(file=name, column=first.title_of(theirs), name=ours))
    renamed = ((place, _renamed(row, renames) if isinstance(row, Row) else row) for place, row in records)
    return _renamed(first, renames), renamed


def _needs_other_names(columns: set[str]) -> bool:
    return not (tables.kind_of(columns) or mqm.is_header(columns) or columns & _OF_OTHER_TABLES)


def _read_ahead(records: Records) -> tuple[list[Row], Records]:
    """The readable rows, and the records to read once more."""
    listed = list(records)
    rows = [row for _place, row in listed if isinstance(row, Row)]
    return rows, iter(listed)


def _book_and_summary(first: Row, rows: Sequence[Row], *, is_wide: bool) -> Renames:
    """Empty if there is no column to take. Refuses a table in which the wrong one might be taken."""
    summaries = [column for column in first if column in _MAY_BE_SUMMARY]
    if "book" in first:  # several such columns may be one for each system
        return {summaries[0]: "summary"} if len(summaries) == 1 and not is_wide else {}
    books = [column for column in first if column in _FOR_BOOK]
    if not books or not (summaries or is_wide):
        return {}
    if any("book" in row for row in rows):  # in JSON, only the first row may be without it
        return {}
    renames = {}
    # The summary is checked first: a table with `book` and `summary` is imported without these checks.
    if not is_wide and (summary := _summary_column(first, summaries)) != "summary":
        renames[summary] = "summary"
    return {_book_column(first, books, rows): "book"} | renames


def _summary_column(first: Row, candidates: Sequence[str]) -> str:
    """In published data sets, `summary` is often the reference, and `text` the source."""
    if len(candidates) > 1:
        problem = _(
            "Plothole cannot tell which of these columns has the summaries: {columns}. "
            "Call the right one summary, and rename or remove the others."
        )
        raise Refused(problem.format(columns=_titles(first, candidates)))
    if candidates[0] == "text":
        problem = _(
            "The column “{column}” may have the summaries or the books’ texts. If it has the summaries, rename it to "
            "summary. Otherwise rename it to book_text, and rename the column that has the summaries to summary."
        )
        raise Refused(problem.format(column=first.title_of("text")))
    return candidates[0]


def _book_column(first: Row, candidates: Sequence[str], rows: Sequence[Row]) -> str:
    if len(candidates) > 1:
        problem = _("Plothole cannot tell which of these columns names the books: {columns}. Rename that one to book.")
        raise Refused(problem.format(columns=_titles(first, candidates)))
    column = candidates[0]
    if any(is_prose(_cell(row, column)) for row in rows):
        problem = _(
            "The column “{column}” seems to have texts, and not the names of books. "
            "Rename the column that names the books to book, or add such a column."
        )
        raise Refused(problem.format(column=first.title_of(column)))
    return column


def _titles(first: Row, columns: Sequence[str]) -> str:
    return ", ".join(f"“{first.title_of(column)}”" for column in columns)


def _system(rows: Sequence[Row], options: ImportOptions, *, has_other_names: bool) -> Renames:
    """Refuses a table that needs a column of systems, if it is not clear which that is."""
    if any("system" in row for row in rows):
        return {}
    usual = [column for column in rows[0] if column in _FOR_SYSTEM]
    # Beside our own names, `model` is a label in every file, however many summaries a book has.
    may_take_it = has_other_names and len(usual) == 1 and options.system_is_guessed
    book = _book_with_several_summaries(rows)
    if not book:
        return {usual[0]: "system"} if may_take_it else {}
    likely = _likely_systems(rows, usual)
    if may_take_it and likely in ("", usual[0]):
        return {usual[0]: "system"}
    problem = _("“{book}” has several different summaries, but the table has no column called system.")
    if likely:
        advice = _("If the column “{column}” names the systems, rename it to system.")
        advice = advice.format(column=rows[0].title_of(likely))
    else:
        advice = _("Add that column. If the summaries all come from one system, keep only one for each book.")
    raise Refused(f"{problem.format(book=book[:NAME_LENGTH])} {advice}")


def _book_with_several_summaries(rows: Sequence[Row], within: str | None = None) -> str:
    """With `within`, only rows that have the same value in that column are compared."""
    texts: dict[tuple[str, str], set[str]] = defaultdict(set)
    for row in rows:
        book, text = _cell(row, "book"), _cell(row, "summary") or _cell(row, "text")
        if book and text:
            group = texts[book, "" if within is None else _cell(row, within)]
            group.add(text)
            if len(group) > 1:
                return book
    return ""


def _likely_systems(rows: Sequence[Row], usual: Collection[str]) -> str:
    """A column that separates each book's summaries: one with a usual name, or else with the fewest values."""
    counts = {}
    for column in rows[0]:
        if column in ("", "book", "summary", "text") or not _fits_a_name(rows[0][column]):
            continue
        if not _book_with_several_summaries(rows, within=column):
            counts[column] = len({_cell(row, column) for row in rows})
    return min(counts, key=lambda column: (column not in usual, counts[column]), default="")


def _cell(row: Row, column: str) -> str:
    value = row.get(column)
    return "" if is_blank(value) else normalize(str(value))


def _fits_a_name(value: object) -> bool:
    return len(str(value)) <= NAME_LENGTH


def _renamed(row: Row, renames: Renames) -> Row:
    if not renames:
        return row
    renamed = Row((renames.get(column, column), value) for column, value in row.items())
    renamed.titles = {renames.get(column, column): title for column, title in row.titles.items()}
    return renamed
