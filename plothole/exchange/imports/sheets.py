"""Tables as people save them: CSV with any separator, XLSX, and JSON records."""

import csv
import io
import re
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from plothole.exchange.exports.formats import XLSX_AUTHOR
from summarization.errors import Refused
from summarization.text.archives import Archive
from summarization.text.cells import unguard
from summarization.text.decoding import MAX_FILE_BYTES

MAX_ROWS = 1_000_000
MAX_COLUMNS = 1000
HEADER_WITHIN = 50
Record = dict[str, Any]
Records = Iterator[tuple[str, Record | Refused]]  # with where each is, as in "row 7"
IsHeader = Callable[[set[str]], bool]

csv.field_size_limit(MAX_FILE_BYTES)
warnings.filterwarnings("ignore", module="openpyxl")  # it warns of styles and extensions, which we never read


def check_rows(count: int) -> None:
    if count > MAX_ROWS + HEADER_WITHIN:
        raise Refused(_("The table has more than {limit:,} rows, which is the limit.").format(limit=MAX_ROWS))


def column_name(cell: Any) -> str:
    return "_".join(str(cell).replace("\ufeff", "").lower().split()) if cell is not None else ""


def csv_records(text: str, is_header: IsHeader) -> Records | None:
    """None if no separator gives a header."""
    for separator in ",;\t|":
        try:
            has_header = _has_header(_csv_rows(text[:100_000], separator, strict=False), is_header)
        except Refused:
            continue
        if has_header:
            _count_before_reading(text, separator)
            # Many programs just join cells with tabs, and there a quotation mark is text.
            quoted = separator != "\t" or _is_well_quoted(text, separator)
            return _records(_csv_rows(text, separator, strict=True, quoted=quoted), is_header)
    return None


def xlsx_records(data: bytes, is_header: IsHeader) -> Records | None:
    from openpyxl import load_workbook

    archive = Archive(data)
    try:
        for name in archive.names:
            if name.startswith("xl/worksheets/sheet"):
                check_rows(archive.count(name, b"</row>"))
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        found = [sheet for sheet in workbook.worksheets if _has_header(_sheet_rows(sheet), is_header)]
        rows = list(islice(_sheet_rows(found[0]), MAX_ROWS + HEADER_WITHIN + 1)) if found else []
    except Refused:
        raise
    except Exception as error:  # openpyxl lets many kinds escape from a damaged file
        raise Refused(_("The file is broken: it cannot be read as XLSX.")) from error
    if len(found) > 1:
        conjunction = pgettext("between names", "and")
        titles = f" {conjunction} ".join(sheet.title for sheet in found)
        raise Refused(_("The sheets {titles} each hold a table. Keep one in a file.").format(titles=titles))
    if workbook.properties.creator != XLSX_AUTHOR:  # it may have begun as our CSV, whose cells are guarded
        rows = [[unguard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return _records(iter(rows), is_header) if found else None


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
        elif len(record := {column_name(key): value for key, value in item.items()}) < len(item):
            yield where, Refused(_("Two of its keys differ only in case or spaces."))
        else:
            yield where, record


def _count_before_reading(text: str, separator: str) -> None:
    if text.count("\n") > MAX_ROWS:  # some may be inside cells
        lines = (line[0] for line in re.finditer(r"[^\n]*\n|.+", text))
        with suppress(csv.Error):
            check_rows(sum(1 for _row in islice(csv.reader(lines, delimiter=separator), 2 * MAX_ROWS)))


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        deque(_csv_rows(text, separator, strict=True), maxlen=0)
    except Refused:
        return False
    return True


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
            yield ["" if from_r and cell == "NA" else unguard(cell) for cell in row]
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


def _has_header(rows: Iterable[list[Any]], is_header: IsHeader) -> bool:
    top = list(islice(rows, HEADER_WITHIN))
    return any(is_header(set(map(column_name, row[:MAX_COLUMNS]))) for row in top)


def _records(rows: Iterator[list[Any]], is_header: IsHeader) -> Records:
    header: list[str] = []
    place = _("row {number}")
    for number, row in enumerate(rows, start=1):
        check_rows(number)
        where = place.format(number=number)
        if not header:
            if _has_header([row], is_header):
                header = [column_name(cell) for cell in row[:MAX_COLUMNS]]
                if twice := [name for name in header if name and header.count(name) > 1]:
                    problem = _("Row {number} has the column “{column}” twice. Remove one.")
                    raise Refused(problem.format(number=number, column=twice[0]))
        elif all(map(_is_blank, row)) or (column_name(row[0]) == header[0] and list(map(column_name, row)) == header):
            continue  # also the header of a second table that was pasted below
        elif not all(map(_is_blank, row[len(header) :])):
            yield where, Refused(_("It has more cells than the header. Put text with separators in quotation marks."))
        else:
            yield where, dict(zip_longest(header, row[: len(header)]))


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (not cell or cell.isspace()))
