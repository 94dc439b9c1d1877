"""Whether a cell says what an export says, however a person or a spreadsheet wrote it."""

import math
import unicodedata
from itertools import zip_longest
from typing import Any

from plothole.exchange.imports import cells
from plothole.exchange.imports.batch import folded
from plothole.exchange.imports.sheets import Record, Records, csv_records, is_blank
from summarization.errors import Refused
from summarization.text.decoding import decode
from summarization.text.languages import known_tag

# Their values come from fixed lists, which are read in any letter case.
_CHOICES = {"source", "source_shown", "status", "kind", "anchoring", "severity", "verdict", "criterion", "origin"}
_TRUTHS = {True: ("true", "yes", "1"), False: ("false", "no", "0")}
_ROUNDING = 1e-7  # a spreadsheet saves as few as ten digits


def is_the_same(row: Record, column: str, exported: Any) -> bool:
    if row[column] == exported:
        return True
    try:
        return _means(row, column, exported)
    except Refused:  # it is not even a value of that kind
        return False


def is_the_same_table(csv_file: bytes, exported: Records) -> bool:
    try:
        rows = csv_records(decode(csv_file, "utf-8-sig"), lambda columns: "book" in columns, lambda remark: None)
        for (_place, row), (_line, other) in zip_longest(rows or (), exported, fillvalue=("", None)):
            if not (isinstance(row, dict) and isinstance(other, dict) and row.keys() == other.keys()):
                return False
            if not all(is_the_same(row, column, value) for column, value in other.items()):
                return False
    except Refused:
        return False
    return True


def plain(row: Record, column: str) -> str:
    """A spreadsheet turns 007 into 7, and true into TRUE."""
    text = unicodedata.normalize("NFC", " ".join(cells.text(row, column).split()))
    if column in _CHOICES or text.lower() in ("true", "false"):
        return folded(text)
    return _as_a_whole_number(text)


def _means(row: Record, column: str, exported: Any) -> bool:
    if isinstance(exported, list):
        return _items(row, column) == _items({column: exported}, column)
    if is_blank(exported):
        return cells.text(row, column).strip() in ("", "NA")  # as R writes an empty cell
    if isinstance(exported, bool):
        return folded(cells.text(row, column)) in _TRUTHS[exported]
    if isinstance(exported, int):
        return cells.number(row, column) == exported
    if isinstance(exported, float):
        return _is_close(row, column, exported)
    if column.endswith("_at"):
        return cells.moment(row, column) == cells.moment({column: exported}, column)
    if column == "language" and (tag := known_tag(exported)):
        return known_tag(cells.text(row, column)) == tag
    return plain(row, column) == plain({column: exported}, column)


def _items(row: Record, column: str) -> set[str]:
    names = set()
    for item in cells.items(row, column):
        if item != "NA":
            names.add(folded(_as_a_whole_number(item)).replace("_", " "))
    return names


def _as_a_whole_number(text: str) -> str:
    digits = text.removesuffix(".0").removesuffix(".")
    return (digits.lstrip("0") or "0") if digits.isdecimal() else text


def _is_close(row: Record, column: str, exported: float) -> bool:
    text = cells.text(row, column).strip().replace(",", ".")
    try:
        given = float(text.removesuffix("%"))
    except ValueError:
        return False
    if text.endswith("%"):
        given /= 100
    return math.isclose(given, exported, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
