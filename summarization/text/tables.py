"""Where a summary's Markdown tables are, by offset."""

import re
from typing import NamedTuple

Span = tuple[int, int]

_ROW = r"[^\n|]*+\|[^\n]*+"
_DASHES = r"[ \t]*+:?-++:?[ \t]*+"
_TABLE = re.compile(
    rf"""^(?P<header>{_ROW})\n
    (?P<underline>(?=[^\n|]*+\|)[ \t]*+\|?{_DASHES}(?:\|{_DASHES})*+\|?[ \t]*+)$
    (?:\n{_ROW})*+""",
    re.MULTILINE | re.VERBOSE,
)
_LINE = re.compile(r"[^\n]+")
_PIPE = re.compile(r"(?<!\\)\|")


class Row(NamedTuple):
    start: int
    end: int
    cells: list[Span]  # without the pipes and spaces around them


class Table(NamedTuple):
    header: Row
    underline: Span
    body: list[Row]

    @property
    def rows(self) -> list[Row]:
        return [self.header, *self.body]

    @property
    def end(self) -> int:
        return self.body[-1].end if self.body else self.underline[1]


def tables_in(text: str) -> list[Table]:
    if "|" not in text:
        return []
    tables = []
    for found in _TABLE.finditer(text):
        header = _row(text, *found.span("header"))
        lines = _LINE.finditer(text, found.end("underline"), found.end())
        body = [_row(text, *line.span()) for line in lines]
        tables.append(Table(header, found.span("underline"), body))
    return tables


def _row(text: str, start: int, end: int) -> Row:
    cells = []
    position = start
    for pipe in _PIPE.finditer(text, start, end):
        cells.append(trimmed(text, position, pipe.start()))
        position = pipe.end()
    cells.append(trimmed(text, position, end))
    # The pipes at the two ends of a row are optional, and open no cell.
    for side in (0, -1):
        first, last = cells[side]
        if first == last and len(cells) > 1:
            del cells[side]
    return Row(start, end, cells)


def trimmed(text: str, start: int, end: int) -> Span:
    cell = text[start:end]
    first = end - len(cell.lstrip())
    return first, first + len(cell.strip())
