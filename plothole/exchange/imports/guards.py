"""Taking the formula guard off the cells of our own exports, and off nobody else's."""

import re
from collections.abc import Collection
from typing import Any

from plothole.exchange.exports.table import TABLES
from summarization.text.cells import unguard

_ONLY_OURS = {"anchoring", "counted", "start_2", "quote_2", "repeated_trigrams", "novel_trigrams", "source_shown"}
_QUOTATION = re.compile(r"'(?!').*?\S['’](?!\w)")


def is_our_export(columns: Collection[str]) -> bool:
    """A spreadsheet keeps nothing of a CSV but its cells, so only the columns can tell."""
    if "summary" in columns:  # we call it text
        return False
    present = set(columns)
    return bool(present & _ONLY_OURS) or any(table.columns.keys() <= present for table in TABLES.values())


def _may_be_our_export(columns: Collection[str]) -> bool:
    """With most of its columns removed, an export has the header that anyone would write."""
    if "summary" in columns:
        return False
    return "annotation" in columns or {"book", "text"} <= set(columns) or {"book", "system"} <= set(columns)


class GuardRemover:
    def __init__(self, columns: Collection[str]) -> None:
        self._is_ours = is_our_export(columns)
        self._may_be_ours = _may_be_our_export(columns)
        self.doubtful = 0  # cells that lost an apostrophe in a file that may be someone else's

    def cells_of(self, row: list[Any]) -> list[Any]:
        if not (self._is_ours or self._may_be_ours):
            return row
        return [self._cell(cell) if isinstance(cell, str) else cell for cell in row]

    def _cell(self, cell: str) -> str:
        bare = unguard(cell)
        if self._is_ours or bare == cell:
            return bare
        if _QUOTATION.match(cell):
            return cell
        self.doubtful += 1
        return bare
