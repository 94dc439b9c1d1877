"""A table with a row for each book and a column for each system."""

from collections import defaultdict
from collections.abc import Collection

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from plothole.exchange.imports import tables
from plothole.exchange.imports.batch import Batch, ImportOptions, first_few
from plothole.exchange.imports.sheets import MAX_COLUMNS, Records, Row, column_name, is_blank
from plothole.exchange.imports.source_column import is_prose
from plothole.exchange.imports.summary_cells import ends_a_sentence
from plothole.exchange.imports.summary_labels import ROW_NUMBERS
from summarization.errors import Refused
from summarization.text.cleaning import storable
from summarization.text.controls import control

_OF_OTHER_TABLES = {"system", "rater", "quote", "annotation", "system_a"}
_NO_SYSTEMS = {"book", "book_text", "language"}
_SUMMARY_COLUMNS = ("summary", "text")


def is_header(columns: Collection[str]) -> bool:
    return "book" in columns and _OF_OTHER_TABLES.isdisjoint(columns) and bool(_candidates(columns))


def is_wide(first: Row, options: ImportOptions) -> bool:
    """A table with a column `summary` or `text` is wide only if the user says so."""
    if not is_header(first):
        return False
    return tables.kind_of(set(first)) is None or not _chosen(options).isdisjoint(first)


def offer_if_it_may_be_wide(batch: Batch, name: str, first: Row) -> None:
    """Prose beside the summary may be other systems' summaries."""
    if not is_header(first) or first.keys().isdisjoint(_SUMMARY_COLUMNS):
        return
    others = [column for column in _candidates(first) if column not in (*_SUMMARY_COLUMNS, "source", "title")]
    texts = [first[column].strip() for column in others if isinstance(first[column], str)]
    if any(is_prose(text) and ends_a_sentence(text) for text in texts):
        _offer(batch, first)
        note = _("{file}: if the table has a column for each system, choose those columns with {control}.")
        batch.notes.append(note.format(file=name, control=_control()))


def read(batch: Batch, name: str, first: Row, records: Records, options: ImportOptions) -> None:
    _offer(batch, first)
    chosen = _chosen(options) & set(_candidates(first))
    if not chosen:
        problem = _(
            "The table has no column called summary (or text). "
            "If it has a column for each system, choose those columns with {control}. Its columns are: {columns}."
        )
        titles = ", ".join(first.title_of(column) for column in _candidates(first))
        raise Refused(problem.format(control=_control(), columns=titles[:500]))
    empty: dict[str, list[str]] = defaultdict(list)
    tables.read_records(batch, name, _one_for_each_summary(batch, records, _chosen(options), empty), options)
    if left := [column for column in _SUMMARY_COLUMNS if column in first and column not in chosen]:
        note = _("{file}: these columns are not imported: {columns}.")
        batch.notes.append(note.format(file=name, columns=", ".join(left)))
    for system, places in empty.items():
        note = ngettext(
            "{file}: {system} has {count:,} empty cell, which is skipped: {places}.",
            "{file}: {system} has {count:,} empty cells, which are skipped: {places}.",
            len(places),
        )
        shown = first_few(places)
        batch.notes.append(note.format(file=name, system=system, count=len(places), places=shown))


def refuse_unknown_columns(batch: Batch) -> None:
    """Once all files are read, as each may have only some of the systems."""
    offered = set(map(column_name, batch.questions.columns))
    if batch.options.system_columns and not offered:
        note = _("No table has a column for each system, so {control} is not used.")
        batch.notes.append(note.format(control=_control()))
    for title in batch.options.system_columns:
        if offered and column_name(title) not in offered:
            problem = _("There is no column “{column}” that could be a system. The possible columns are: {columns}.")
            batch.problems.append(problem.format(column=title[:60], columns=", ".join(batch.questions.columns)[:500]))


def _one_for_each_summary(batch: Batch, records: Records, chosen: set[str], empty: dict[str, list[str]]) -> Records:
    seen: set[str] = set()
    for place, record in records:
        if isinstance(record, Refused):
            yield place, record
            continue
        if len(seen) < MAX_COLUMNS and not record.keys() <= seen:  # in JSON, the first row may lack a system
            seen.update(record)
            _offer(batch, record)
        shared = {column: record[column] for column in record if column not in (*chosen, *_SUMMARY_COLUMNS)}
        for column in filter(chosen.__contains__, record):
            system = storable(record.title_of(column))
            if is_blank(record[column]):
                empty[system].append(place)
            else:
                where = _("{place}, column “{column}”").format(place=place, column=system)
                yield where, Row(shared | {"system": system, "summary": record[column]})


def _candidates(columns: Collection[str]) -> list[str]:
    return [column for column in columns if column not in _NO_SYSTEMS and not ROW_NUMBERS.fullmatch(column)]


def _chosen(options: ImportOptions) -> set[str]:
    return set(map(column_name, options.system_columns))


def _offer(batch: Batch, first: Row) -> None:
    for column in _candidates(first):
        if (title := storable(first.title_of(column))) not in batch.questions.columns:
            batch.questions.columns.append(title)


def _control() -> str:
    return control(_("“Columns that are systems”"), "--system-columns")
