"""Whether the quotation marks of a CSV or TSV enclose its cells, or belong to their text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_DOUBLED = r'(?:^|{0})"(?:[^"\n]*""|"")(?!$|{0})'
_THOUSANDS = re.compile(r"(?<=[ $£€])\d{1,3}(?:,\d{3})+\b")
_INSIDE_A_BARE_CELL = re.compile(r'(?:^|\t)[^"\t\n ][^"\t\n]*"', re.MULTILINE)


class LongCells(NamedTuple):
    """The cells that hold several lines."""

    like_rows: list[int]  # the numbers of the rows where those lines look like rows of the table
    others: int


def find_long_cells(rows: Iterable[list[str]], separator: str, width: int, *, is_spaced: bool) -> LongCells:
    """Two stray quotation marks make one valid cell of all the rows between them."""
    between_cells = re.escape(separator)
    if not is_spaced and separator != "\t":
        between_cells += "(?! )"  # in prose, a space follows
    separators = re.compile(between_cells)
    like_rows, others = [], 0
    for number, row in enumerate(rows, start=1):
        for column, cell in enumerate(row):
            if "\n" not in cell and "\r" not in cell:
                continue
            if _holds_rows(cell, column, width, separators):
                like_rows.append(number)
            else:
                others += 1
    return LongCells(like_rows, others)


def _holds_rows(cell: str, column: int, width: int, separators: re.Pattern[str]) -> bool:
    lines = re.split(r"[\r\n]+", cell)
    row_starts = lines[1:] if column else lines[:-1]
    needed = column or width - 1
    for line in row_starts:
        is_indented = line.startswith("\t")
        if is_indented and not line.strip():
            continue  # an empty row
        if is_indented or len(separators.findall(_THOUSANDS.sub("", line))) < needed:
            return False
    return any(line.strip() for line in row_starts)


def doubles_its_quotes(text: str, separator: str) -> bool:
    """As only a program does that encloses cells."""
    between_cells = re.escape(separator)
    return '""' in text and bool(re.search(_DOUBLED.format(f"[{between_cells}\r]"), text, re.MULTILINE))


def leaves_quotes_bare(text: str) -> bool:
    """Of a TSV. A program that encloses cells would have enclosed this one."""
    return bool(_INSIDE_A_BARE_CELL.search(text))
