"""Naming the edits to an exported table that an import does not take.

One rule serves every column. A cell is an edit if it differs from what the study exports before the import, and it is
not taken if it still differs afterwards. So a cell that is worked out from an edited one is never named.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.utils.translation import ngettext

from annotation.models import Study
from plothole.exchange.exports.selection import Selection, records_in
from plothole.exchange.imports.batch import TableFile, first_few
from plothole.exchange.imports.same_cells import is_the_same, plain
from plothole.exchange.imports.sheets import Record, is_blank
from scoring.analysis.measures import measure
from summarization.common.database import snapshot
from summarization.errors import Refused
from summarization.text.cleaning import storable

SHOWN_ROWS = 5
_PAIR = ("book", "rater", "system_a", "system_b")
# The columns by which a row is known. Several rows may have the same.
KEYS = {
    "books": ("book",),
    "summaries": ("book", "system"),
    "readings": ("book", "system", "rater"),
    "annotations": ("annotation",),
    "evidence": ("annotation", "source_quote"),
    "validations": ("annotation", "validator"),
    "preferences": (*_PAIR, "criterion"),
    "comparisons": _PAIR,
    "tasks": (*_PAIR, "kind"),
    "marks": ("book", "system", "rater", "start"),
    "sentences": ("book", "system", "rater", "sentence"),
    "key_events": ("book", "event"),
    "coverage": ("book", "system", "rater", "event"),
}
# Where these are empty, the quote is looked up.
_LOOKED_UP = {"annotations": {"start", "end", "start_2", "end_2"}}

Key = tuple[str, ...]


class _Doubt(NamedTuple):
    """A row with cells that the study did not hold before the import."""

    place: str
    row: Record
    key: Key
    columns: set[str]
    rows_needed: int = 0  # if it is to be added: how many rows with its key the study then has


class Edits:
    """Make it before the import, and ask for its notes after. Both read whole tables, so hold no lock meanwhile."""

    def __init__(self, files: Iterable[TableFile], study: Study) -> None:
        self._study = study
        self._doubts = [(file, self._doubts_in(file)) for file in files]

    def notes(self) -> list[str]:
        notes = []
        for file, doubts in self._doubts:
            if doubts:
                notes += self._notes_on(file, doubts)
        return list(map(storable, notes))

    def _doubts_in(self, file: TableFile) -> list[_Doubt]:
        if self._study.pk and file.table == "summaries" and file.is_an_export:
            systems = {plain(row, "system") for _place, row in file.rows}
            measure(self._study.summaries.filter(system__name__in=systems))
        stored = self._exported(file.table) if self._study.pk else {}
        if not (stored or file.is_an_export):
            return []
        doubts = []
        seen = Counter[Key]()
        for place, row in file.rows:
            key = _key(file.table, row, file.defaults)
            seen[key] += 1
            if key in stored and seen[key] > len(stored[key]) and file.is_an_export:
                doubts.append(_Doubt(place, row, key, set(), rows_needed=seen[key]))
            elif key in stored:
                columns = row.keys() - file.named_already
                if edited := _differing(file.table, row, columns, stored[key]):
                    doubts.append(_Doubt(place, row, key, edited))
            elif file.is_an_export:
                # What is worked out may rightly differ in another study, which adds the credit to its own.
                given = {column for column in file.read & row.keys() if not is_blank(row[column])}
                doubts.append(_Doubt(place, row, key, given - {"credit"}, rows_needed=1))
        return doubts

    def _notes_on(self, file: TableFile, doubts: list[_Doubt]) -> list[str]:
        stored = self._exported(file.table)
        places: dict[str, list[str]] = defaultdict(list)
        lost = []
        for doubt in doubts:
            if len(stored.get(doubt.key, ())) < doubt.rows_needed:
                lost.append(doubt.place)
            elif doubt.key in stored:
                for column in _differing(file.table, doubt.row, doubt.columns, stored[doubt.key]):
                    places[column].append(doubt.place)
        notes = [_column_note(file, column, places[column]) for column in sorted(places)]
        return [*notes, _rows_note(file, lost)] if lost else notes

    def _exported(self, table: str) -> dict[Key, list[Record]]:
        rows = defaultdict(list)
        with snapshot():
            for row in _rows_of(table, Selection(self._study)):
                rows[_key(table, row, {})].append(row)
        return rows


def _rows_of(table: str, selection: Selection) -> Iterator[Record]:
    if table != "preferences":
        yield from records_in(table, selection)
        return
    # To an import these are one table, in which a row's status may have been edited.
    for row in records_in("preferences", selection):
        yield row | {"status": "counted"}
    yield from records_in("excluded_preferences", selection)


def _key(table: str, row: Record, defaults: dict[str, str]) -> Key:
    try:
        return tuple(plain(row, column) or plain(defaults, column) for column in KEYS[table])
    except Refused:  # a list, where a name should be
        return ()


def _differing(table: str, row: Record, columns: set[str], exported: list[Record]) -> set[str]:
    """From the exported row that is most like it."""
    looked_up = {column for column in _LOOKED_UP.get(table, ()) if is_blank(row.get(column))}
    compared = (columns & exported[0].keys()) - looked_up
    differences = []
    for other in exported:
        differences.append({column for column in compared if not is_the_same(row, column, other[column])})
        if not differences[-1]:
            break
    return min(differences, key=len)


def _column_note(file: TableFile, column: str, places: list[str]) -> str:
    note = ngettext(
        "{file}: “{column}” differs from the study in {count:,} row, and this change is not imported: {places}.",
        "{file}: “{column}” differs from the study in {count:,} rows, and these changes are not imported: {places}.",
        len(places),
    )
    return note.format(file=file.name, column=column, count=len(places), places=first_few(places, SHOWN_ROWS))


def _rows_note(file: TableFile, places: list[str]) -> str:
    note = ngettext(
        "{file}: {count:,} row is not added: {places}. "
        "Rows are matched by {columns}, and this row repeats another or is not in the study.",
        "{file}: {count:,} rows are not added: {places}. "
        "Rows are matched by {columns}, and these rows repeat others or are not in the study.",
        len(places),
    )
    columns = ", ".join(f"“{column}”" for column in KEYS[file.table])
    return note.format(file=file.name, columns=columns, count=len(places), places=first_few(places, SHOWN_ROWS))
