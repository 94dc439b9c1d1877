"""Tables as people save them: CSV with any separator, XLSX, and JSON records."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, pairwise, zip_longest
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from plothole.exchange.exports.formats import XLSX_AUTHOR
from plothole.exchange.imports import quoting
from plothole.exchange.imports.guards import GuardRemover, is_our_export
from summarization.errors import Refused
from summarization.text.archives import Archive
from summarization.text.decoding import MAX_FILE_BYTES, parse_json

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN = 50
_SEPARATORS = ",;\t|"
Record = dict[str, Any]
IsHeader = Callable[[set[str]], bool]
Remark = Callable[[str], None]  # takes a sentence on how the file was read

csv.field_size_limit(MAX_FILE_BYTES)
warnings.filterwarnings("ignore", module="openpyxl")  # it warns of styles and extensions, which we never read


class Row(Record):
    """A record that knows how its columns were spelled."""

    titles: Mapping[str, str] = {}

    def title_of(self, column: str) -> str:
        return " ".join(self.titles.get(column, column).replace("\ufeff", "").split())

    def header(self) -> list[str]:
        return [self.title_of(column) for column in self if column]


Records = Iterator[tuple[str, Row | Refused]]  # with where each is, as in "row 7"


def check_rows(count: int) -> None:
    if count > MAX_ROWS + HEADER_WITHIN:
        raise Refused(_("The table has more than {limit:,} rows, which is the limit.").format(limit=MAX_ROWS))


def column_name(cell: Any) -> str:
    return "_".join(str(cell).replace("\ufeff", "").lower().split()) if cell is not None else ""


def csv_records(text: str, is_header: IsHeader, remark: Remark) -> Records | None:
    """None if no separator gives a header."""
    for separator in _SEPARATORS:
        try:
            header = _find_header(_csv_rows(text[:100_000], separator, strict=False), is_header)
        except Refused:
            continue
        if header:
            _count_before_reading(text, separator)
            quoted = _is_quoted(text, separator, header, remark)
            return _records(_csv_rows(text, separator, strict=True, quoted=quoted), is_header, remark)
    return None


def likely_header(text: str) -> list[str]:
    """The first line that has several cells, for a refusal to name."""
    for line in text[:100_000].splitlines()[:HEADER_WITHIN]:
        splits = [next(csv.reader([line], delimiter=separator), []) for separator in _SEPARATORS]
        titles = [cell.strip() for cell in max(splits, key=len) if cell.strip()]
        if len(titles) > 1:
            return titles
    return []


def headless_records(text: str, header: Sequence[str], remark: Remark) -> Records:
    """Of cells that are joined by tabs."""
    _count_before_reading(text, "\t")
    rows = _csv_rows(text, "\t", strict=True, quoted=_is_quoted(text, "\t", header, remark))
    return _records_below(header, enumerate(rows, start=1), remark, may_have_guards=False)


def xlsx_records(data: bytes, is_header: IsHeader, remark: Remark) -> Records | None:
    from openpyxl import load_workbook

    archive = Archive(data)
    try:
        for name in archive.names:
            if name.startswith("xl/worksheets/sheet"):
                check_rows(archive.count(name, b"</row>"))
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        found = [sheet for sheet in workbook.worksheets if _find_header(_sheet_rows(sheet), is_header)]
        rows = list(islice(_sheet_rows(found[0]), MAX_ROWS + HEADER_WITHIN + 1)) if found else []
    except Refused:
        raise
    except Exception as error:  # openpyxl lets many kinds escape from a damaged file
        raise Refused(_("The file is broken: it cannot be read as XLSX.")) from error
    if len(found) > 1:
        conjunction = pgettext("between names", "and")
        titles = f" {conjunction} ".join(sheet.title for sheet in found)
        message = _("The sheets {titles} each contain a table. Keep only one table in each file.")
        raise Refused(message.format(titles=titles))
    may_have_guards = workbook.properties.creator != XLSX_AUTHOR  # it may have begun as our CSV
    return _records(iter(rows), is_header, remark, may_have_guards=may_have_guards) if found else None


def frame_records(content: dict[str, Any], is_header: IsHeader) -> list[Any] | None:
    """The records of a table in one of the shapes that pandas' `to_json` writes, or of a single record."""
    values, data = list(content.values()), content.get("data")
    if is_header(set(map(column_name, content))):
        if all(isinstance(column, list) and len(column) == len(values[0]) for column in values):
            return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
        if all(isinstance(column, dict) and column.keys() == values[0].keys() for column in values):
            return [{name: column[row] for name, column in content.items()} for row in values[0]]
        return [content]
    if isinstance(data, list) and isinstance(columns := content.get("columns"), list):
        return [dict(zip(map(str, columns), row, strict=False)) if isinstance(row, list) else row for row in data]
    if isinstance(data, list) and isinstance(content.get("schema"), dict):
        return data
    by_row = values and isinstance(values[0], dict) and is_header(set(map(column_name, values[0])))
    return values if by_row and all(key.isdecimal() for key in content) else None


def json_records(items: Iterable[tuple[str, Any]]) -> Records:
    for where, item in items:
        if not isinstance(item, dict):
            yield where, Refused(_("Each record must be an object."))
        elif len(titles := {column_name(key): key for key in item}) < len(item):
            yield where, Refused(_("Two of its keys differ only in case or spaces."))
        else:
            yield where, _row(titles, item.values(), titles)


def json_lines(text: str) -> Records:
    if text.count("\n") > MAX_ROWS:
        raise Refused(_("The file has more than {limit:,} lines, which is the limit.").format(limit=MAX_ROWS))
    place = _("line {number}")
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), start=1):
        if line.strip():
            where = place.format(number=number)
            try:
                yield from json_records([(where, parse_json(line.removeprefix("\ufeff")))])
            except Refused as refusal:
                yield where, refusal


def _count_before_reading(text: str, separator: str) -> None:
    if text.count("\n") > MAX_ROWS:  # some may be inside cells
        lines = (line[0] for line in re.finditer(r"[^\n]*\n|.+", text))
        with suppress(csv.Error):
            check_rows(sum(1 for _row in islice(csv.reader(lines, delimiter=separator), 2 * MAX_ROWS)))


def _is_quoted(text: str, separator: str, header: Sequence[str], remark: Remark) -> bool:
    """Many programs just join cells with tabs, and there a quotation mark is text."""
    is_tsv = separator == "\t"
    if '"' not in text:
        return True
    top = text[:100_000]
    is_spaced = any(f"{name}{separator} {following}" in top for name, following in pairwise(header) if name)
    has_quoted_header = any(f'"{name}"{separator}"{following}"' in top for name, following in pairwise(header))
    try:
        rows = _csv_rows(text, separator, strict=True)
        long_cells = quoting.find_long_cells(rows, separator, len(header), is_spaced=is_spaced)
    except Refused:
        return has_quoted_header or not is_tsv  # reading it then names the row
    is_ours = is_our_export(set(map(column_name, header)))
    encloses_cells = is_ours or has_quoted_header or long_cells.others > 0
    encloses_cells = encloses_cells or quoting.doubles_its_quotes(text, separator)
    if not long_cells.like_rows:
        return encloses_cells or not (is_tsv and quoting.leaves_quotes_bare(text))
    finding = _(
        "Row {number} opens a quotation mark, and the quoted text continues over lines that look like other rows."
    )
    finding = finding.format(number=long_cells.like_rows[0])
    if encloses_cells:
        remark(finding + " " + _("These lines are read as one cell, because the file puts cells in quotation marks."))
    elif is_tsv:
        remark(finding + " " + _("These lines are read as rows, and quotation marks are read as ordinary text."))
    else:
        advice = _(
            "If these lines are rows, close the quotation mark in the row that opens it. "
            "If they are one text, use XLSX or JSON."
        )
        raise Refused(finding + " " + advice)
    return encloses_cells


def _csv_rows(text: str, separator: str, *, strict: bool, quoted: bool = True) -> Iterator[list[Any]]:
    # People type a space after each separator. Our own exports do not, and there a quote may begin with one.
    spaced = f"{separator}quote{separator}" not in text[:2000]
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=spaced,
        strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    # R writes NA for an empty cell. People type it too, but not in two cells running.
    from_r = f"{separator}NA{separator}NA{separator}" in text
    number = 1
    try:
        for row in reader:
            yield ["" if cell == "NA" else cell for cell in row] if from_r else row
            number += 1
    except csv.Error:
        problem = _("Row {number} has a quotation mark that is not closed, or not doubled inside its cell.")
        raise Refused(problem.format(number=number)) from None


def _sheet_rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some programs write wrong ones
    for row in sheet.iter_rows(values_only=True):
        yield [_unescape(cell) if isinstance(cell, str) else cell for cell in row[:MAX_COLUMNS]]


def _unescape(cell: str) -> str:
    """XLSX writes a control character as _x000D_, and openpyxl leaves it so."""
    return re.sub(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", lambda match: chr(int(match[1], 16)), cell)


def _find_header(rows: Iterable[list[Any]], is_header: IsHeader) -> list[Any] | None:
    for row in list(islice(rows, HEADER_WITHIN)):
        if is_header(set(map(column_name, row[:MAX_COLUMNS]))):
            return row[:MAX_COLUMNS]
    return None


def _records(
    rows: Iterator[list[Any]], is_header: IsHeader, remark: Remark, *, may_have_guards: bool = True
) -> Records:
    numbered = enumerate(rows, start=1)
    for number, row in numbered:
        if header := _find_header([row], is_header):
            names = list(map(column_name, header))
            if twice := [name for name in names if name and names.count(name) > 1]:
                problem = _("Row {number} has the column “{column}” twice. Remove one.")
                raise Refused(problem.format(number=number, column=twice[0]))
            yield from _records_below(header, numbered, remark, may_have_guards=may_have_guards)
            return
    raise Refused(
        _("The header is in quotation marks, but other rows have quotation marks that are not closed, or not doubled.")
    )


def _records_below(
    header: Sequence[Any], rows: Iterator[tuple[int, list[Any]]], remark: Remark, *, may_have_guards: bool
) -> Records:
    names = list(map(column_name, header))
    titles = dict(zip(names, map(str, header), strict=True))
    guards = GuardRemover(names if may_have_guards else ())
    place = _("row {number}")
    for number, row in rows:
        check_rows(number)
        where = place.format(number=number)
        if all(map(is_blank, row)) or (column_name(row[0]) == names[0] and list(map(column_name, row)) == names):
            continue  # also the header of a second table that was pasted below
        if all(map(is_blank, row[len(names) :])):
            yield where, _row(names, guards.cells_of(row[: len(names)]), titles)
        else:
            problem = _("This row has more cells than the header. Put text with separators in quotation marks.")
            yield where, Refused(problem)
    if guards.doubtful:
        note = ngettext(
            "{count:,} cell loses its first apostrophe, which Plothole’s exports put before =, +, - and @. "
            "To keep it, use JSON.",
            "{count:,} cells lose their first apostrophe, which Plothole’s exports put before =, +, - and @. "
            "To keep it, use JSON.",
            guards.doubtful,
        )
        remark(note.format(count=guards.doubtful))


def _row(columns: Iterable[str], cells: Iterable[Any], titles: Mapping[str, str]) -> Row:
    row = Row(zip_longest(columns, cells))
    row.titles = titles
    return row


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))
