"""The <v> tags with which an MQM table marks words."""

import re
from typing import NamedTuple

from plothole.exchange.imports.batch import Quote
from summarization.text.cleaning import normalize

_TAG = re.compile(r"(</?v>)")


class Tagged(NamedTuple):
    """Rows of one segment differ in their white space, so a mark's place counts only the other characters."""

    text: str
    marks: list[tuple[int, int]]

    def is_like(self, text: str) -> bool:
        return text == self.text or _without_spaces(text) == _without_spaces(self.text)

    def quotes_in(self, text: str) -> list[Quote]:
        """`text` is this text, whatever its white space."""
        if not self.marks:
            return []
        places = [place for place, character in enumerate(text) if not character.isspace()]
        quotes = []
        for first, after in self.marks:
            start, end = _span(places, first, after)
            quotes.append(Quote(text[start:end], start, end))
        return quotes


def read_tags(cell: str) -> Tagged:
    """A tag that lacks its partner marks all up to that end of the text."""
    marks = []
    count, start, is_open = 0, 0, False
    for part in _TAG.split(cell):
        if part == "<v>":
            start, is_open = count, True
        elif part == "</v>":
            marks.append((start, count))
            start, is_open = count, False
        else:
            count += len(_without_spaces(part))
    if is_open:
        marks.append((start, count))
    return Tagged(normalize(_TAG.sub("", cell)), marks if count else [])


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _span(places: list[int], first: int, after: int) -> tuple[int, int]:
    if first < after:
        return places[first], places[after - 1] + 1
    # A mark on a space, or on nothing, takes the character on each side.
    return places[max(first - 1, 0)], places[min(first, len(places) - 1)] + 1
