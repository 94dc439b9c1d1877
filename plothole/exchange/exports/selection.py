"""Which rows of a table go out, and under which names."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import IO, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import EVERYONE, CoverageCheck, Rater, Study
from annotation.models.labels import STATUS_LABELS
from annotation.studies.labels import with_labels
from annotation.studies.parts import BookChoice
from plothole.exchange.exports import (  # noqa: F401 (they register their tables)
    coverage,
    labels,
    library,
    ranking,
    statistics,
    studies,
)
from plothole.exchange.exports.formats import WRITERS, write_jsonl
from plothole.exchange.exports.scratch import measured
from plothole.exchange.exports.table import CREDIT, TABLES, Chosen, Row, Table
from scoring.analysis.loading import among, in_books
from scoring.report.analysis import Analysis
from summarization.common.database import snapshot
from summarization.errors import Refused
from summarization.models import System

# Each filter, and the columns in which it may match.
FILTERS = {
    "system": ("system", "system_a", "system_b"),
    "rater": ("rater", "rater_a", "rater_b", "validator"),
    "source": ("source",),
    "type": ("type", "types"),
    "status": ("status",),
}
_PRIVATE = {"tasks": "reason"}  # by table
_NO_FILTER = {
    "system": gettext_noop("The {table} table cannot be filtered by system."),
    "rater": gettext_noop("The {table} table cannot be filtered by rater."),
    "source": gettext_noop("The {table} table cannot be filtered by source."),
    "type": gettext_noop("The {table} table cannot be filtered by type."),
    "status": gettext_noop("The {table} table cannot be filtered by status."),
}


@dataclass(frozen=True)
class Selection:
    study: Study | None
    filters: dict[str, str] = field(default_factory=dict)
    names: bool = False
    book_text: bool = False
    books: BookChoice = field(default_factory=BookChoice)
    labels: Sequence[str] = ()  # each as name=value
    is_public: bool = False  # so it lacks what only the study's team should read

    @property
    def is_narrowed(self) -> bool:
        return bool(self.books or self.labels)

    def summaries(self) -> Chosen:
        if self.study is None or not self.is_narrowed:
            return None
        return with_labels(self.study, self.labels).filter(**in_books(self.books.of(self.study), ""))

    def new_analysis(self) -> Analysis:
        assert self.study is not None
        return Analysis(self.study, among(self.summaries()))


def columns_of(table: Table) -> dict[str, str]:
    """The credit comes last, unless the table names it: columns added after a release go behind it."""
    return table.columns | (CREDIT if table.holds_labels else {})


def filter_options(study: Study | None) -> dict[str, list[str]]:
    return {
        "system": list((study.systems if study else System.objects).values_list("name", flat=True)),
        "rater": [EVERYONE, *study.raters.values_list("name", flat=True), *_coverage_models(study)] if study else [],
        "source": Rater.Source.values,
        "type": list(study.error_types.values_list("name", flat=True)) if study else [],
        "status": list(STATUS_LABELS),
    }


def _coverage_models(study: Study) -> list[str]:
    checks = CoverageCheck.objects.filter(event_list__study=study, task=None)
    return sorted(set(checks.values_list("model", flat=True)) - set(study.raters.values_list("name", flat=True)))


def check_filters(selection: Selection) -> None:
    options = filter_options(selection.study) if selection.filters else {}
    for name, value in selection.filters.items():
        if value not in options[name]:
            known = ", ".join(options[name][:30]) or _("none")
            problem = _("There is no {filter} “{value}”. There are: {known}.")
            raise Refused(problem.format(filter=name, value=value, known=known))


def write_table(out: IO[bytes], name: str, kind: str, selection: Selection) -> None:
    table = TABLES[name]
    columns = list(columns_of(table))
    for wanted in _on_rows(table, selection):
        if not _places(columns, wanted):
            raise Refused(_(_NO_FILTER[wanted]).format(table=name))
    if selection.is_narrowed and not (table.takes_analysis or "book" in columns):
        raise Refused(_("The {table} table cannot be filtered by book.").format(table=name))
    check_filters(selection)
    measuring = measured(library.summaries_in(selection.study)) if name == "summaries" else nullcontext()
    with measuring, snapshot(), open_table(name, selection) as (columns, rows):
        if name == "books" and kind == "jsonl" and selection.book_text:
            columns, rows = library.with_text_column(selection.study, columns, rows)
            write_jsonl(out, columns, rows, at_once=1)  # each is a whole book
        else:
            WRITERS[kind](out, columns, rows)


def records_in(name: str, selection: Selection) -> Iterator[dict[str, Any]]:
    """The rows of an export, each by its columns."""
    with open_table(name, selection) as (columns, rows):
        for row in rows:
            yield dict(zip(columns, row, strict=True))


@contextmanager
def open_table(
    name: str, selection: Selection, shared: Analysis | None = None
) -> Iterator[tuple[list[str], Iterable[Row]]]:
    """Its columns and rows. A query that is still being read ends with the block."""
    table = TABLES[name]
    columns = list(columns_of(table))
    with closing(_all_rows(table, selection, shared)) as everything:
        rows = _selected(everything, table, columns, selection)
        if name == "summaries":
            columns, rows = library.with_label_columns(selection.study, columns, rows)
        yield columns, rows


def _all_rows(table: Table, selection: Selection, shared: Analysis | None) -> Generator[Row, None, None]:
    if not table.takes_analysis:
        yield from table.rows(selection.study)
        return
    analysis = shared or selection.new_analysis()
    if table.takes_rater:
        yield from table.rows(analysis, selection.filters.get("rater", ""))
    else:
        yield from table.rows(analysis)


def _selected(rows: Iterable[Row], table: Table, columns: list[str], selection: Selection) -> Iterable[Row]:
    study = selection.study
    chosen = selection.summaries()
    if table.holds_labels and study:
        at = columns.index("credit")
        rows = ((*row[:at], study.credit, *row[at:]) for row in rows)
    if chosen is not None and not table.takes_analysis:
        rows = _about(rows, columns, set(chosen.values_list("book__key", "system__name")))
    for name, value in _on_rows(table, selection).items():
        wanted = {value}
        if (name, value) == ("rater", EVERYONE) and study and not table.pools_people:
            wanted = set(study.raters.filter(source=Rater.Source.HUMAN).values_list("name", flat=True))
        rows = _matching(rows, _places(columns, name), wanted)
    if selection.names and study:
        names = real_names(study)
        places = _places(columns, "rater")
        rows = (tuple(names.get(v, v) if i in places else v for i, v in enumerate(row)) for row in rows)
    if selection.is_public and table.name in _PRIVATE:
        rows = _emptied(rows, columns.index(_PRIVATE[table.name]))
    return rows


def real_names(study: Study) -> dict[str, str]:
    """By pseudonym. Workers have none. One that another rater goes by would merge the two, so it gets both."""
    taken = {EVERYONE, *study.raters.values_list("name", flat=True)}
    names = {}
    for pseudonym, username in study.raters.filter(user__is_worker=False).values_list("name", "user__username"):
        is_anothers = username in taken and username != pseudonym
        names[pseudonym] = f"{username} ({pseudonym})" if is_anothers else username
    return names


def _emptied(rows: Iterable[Row], place: int) -> Iterator[Row]:
    for row in rows:
        yield *row[:place], "", *row[place + 1 :]


def _on_rows(table: Table, selection: Selection) -> dict[str, str]:
    """The filters that the table does not apply itself."""
    return {name: value for name, value in selection.filters.items() if not (name == "rater" and table.takes_rater)}


def _about(rows: Iterable[Row], columns: list[str], summaries: set[tuple[str, str]]) -> Iterator[Row]:
    """The rows whose summaries are all among these books and systems."""
    books = {book for book, _system in summaries}
    book_at, system_places = columns.index("book"), _places(columns, "system")
    for row in rows:
        book = row[book_at]
        if book in books and all((book, row[place]) in summaries for place in system_places if row[place]):
            yield row


def _places(columns: list[str], name: str) -> list[int]:
    return [index for index, column in enumerate(columns) if column in FILTERS[name]]


def _matching(rows: Iterable[Row], places: list[int], wanted: set[str]) -> Iterator[Row]:
    for row in rows:
        if any(wanted.intersection(row[i] if isinstance(row[i], list) else [row[i]]) for i in places):
            yield row
