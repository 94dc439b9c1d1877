"""Writing rows as CSV, JSON Lines or XLSX, a batch at a time."""

import codecs
import csv
import io
import json
import traceback
from collections.abc import Iterable, Sequence
from typing import IO, Any

from django.utils.translation import gettext as _

from plothole.exchange.exports.scratch import scratch_folder
from plothole.exchange.exports.table import Row
from summarization.common.database import in_batches
from summarization.errors import Refused
from summarization.text.cells import guard

XLSX_AUTHOR = "Plothole"
XLSX_CELL, XLSX_ROWS = 32_767, 1_048_575
# Python's and JavaScript's line readers split at these, which JSON leaves as they are.
_LINE_SEPARATORS = {"\u0085": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_as_json_in_lines = json.JSONEncoder(ensure_ascii=False, separators=("\n", ": ")).encode


def write_csv(out: IO[bytes], columns: Sequence[str], rows: Iterable[Row]) -> None:
    out.write(csv_heading(columns))
    for batch in in_batches(rows):
        out.write(as_csv(batch))


def write_jsonl(out: IO[bytes], columns: Sequence[str], rows: Iterable[Row], at_once: int = 900) -> None:
    for batch in in_batches(rows, at_once):
        out.write(as_jsonl(columns, batch))


def csv_heading(columns: Sequence[str]) -> bytes:
    """Without the byte order mark, Excel reads UTF-8 as the local code page."""
    return codecs.BOM_UTF8 + _csv_lines([columns])


def as_csv(rows: Sequence[Row]) -> bytes:
    by_column = map(_csv_cells, zip(*rows, strict=True))
    return _csv_lines(zip(*by_column, strict=True))


def _csv_lines(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _csv_cells(values: Sequence[Any]) -> Iterable[Any]:
    """Of one column."""
    kinds = set(map(type, values))
    if kinds.isdisjoint(_CSV_CELLS):
        return values
    if kinds == {str}:  # most of which repeat
        guarded = {text: guard(text) for text in set(values)}
        return map(guarded.get, values)
    return [_CSV_CELLS.get(type(value), _same)(value) for value in values]


def as_jsonl(columns: Sequence[str], rows: Sequence[Row]) -> bytes:
    keys = [_as_json(column).replace("%", "%%") for column in columns]
    line = "{" + ", ".join(f"{key}: %s" for key in keys) + "}\n"
    by_column = map(_json_cells, zip(*rows, strict=True))
    text = "".join(line % cells for cells in zip(*by_column, strict=True))
    for character, escape in _LINE_SEPARATORS.items():
        text = text.replace(character, escape)
    return text.encode()


def _json_cells(values: Sequence[Any]) -> list[str]:
    """Of one column. One call for them all takes half the time, unless it splits a list among them too."""
    cells = _as_json_in_lines(values)[1:-1].split("\n")
    return cells if len(cells) == len(values) else list(map(_as_json, values))


def write_xlsx(out: IO[bytes], columns: Sequence[str], rows: Iterable[Row]) -> None:
    from xlsxwriter.exceptions import FileCreateError

    # When XlsxWriter fails, it leaves its files behind and its zip open. That zip must have somewhere to close into.
    zipped = io.BytesIO()
    try:
        with scratch_folder() as folder:
            _write_workbook(zipped, columns, rows, folder)
    except FileCreateError as wrapped:
        (error,) = wrapped.args
        traceback.clear_frames(error.__traceback__)
        raise OSError(error.errno, error.strerror) from None
    out.write(zipped.getbuffer())


def _write_workbook(out: IO[bytes], columns: Sequence[str], rows: Iterable[Row], folder: str) -> None:
    from xlsxwriter import Workbook

    with Workbook(out, {"constant_memory": True, "use_zip64": True, "tmpdir": folder}) as workbook:
        workbook.set_properties({"author": XLSX_AUTHOR})
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, columns, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns) - 1, 18)
        for number, row in enumerate(rows, start=1):
            for column, value in enumerate(row):
                value = _joined(value) if isinstance(value, list) else value
                if number > XLSX_ROWS or (isinstance(value, str) and len(value) > XLSX_CELL):
                    problem = _(
                        "Row {number:,} does not fit XLSX, which allows {rows:,} rows and {characters:,} characters "
                        "per cell. Use CSV or JSON Lines."
                    )
                    raise Refused(problem.format(number=number, rows=XLSX_ROWS, characters=XLSX_CELL))
                if not isinstance(value, str):
                    sheet.write(number, column, value)
                elif value.startswith("<r>") and value.endswith("</r>"):
                    # XlsxWriter would take this for its own rich text markup, and write it unescaped.
                    sheet.write_rich_string(number, column, value[:1], value[1:2], value[2:])
                elif value:
                    sheet.write_string(number, column, value)  # never as a formula or a link


def _same(value: Any) -> Any:
    return value


def _joined(items: list[Any]) -> str:
    return "; ".join(map(str, items))


_CSV_CELLS: dict[type, Any] = {str: guard, list: lambda items: guard(_joined(items)), bool: lambda b: str(b).upper()}
WRITERS = {"csv": write_csv, "jsonl": write_jsonl, "xlsx": write_xlsx}
