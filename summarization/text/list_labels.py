"""Lines such as `1. **Opening**` or `Characters:`, which name what follows them and say nothing themselves."""

import re
from typing import NamedTuple

from summarization.text.cleaning import KANA_AND_HAN

_LINE = re.compile(r"(?P<indent>[ \t]*+)(?:(?:(?P<bullet>[-*+•])|(?P<number>\d{1,3}[.)]))[ \t]++)?(?P<words>[^\n]*)")
_GAP = re.compile(r"\n(?:[ \t]*+\n)*+")
_COLON = r" ?[:：]"
_BOLD = rf"(\*{{2,3}}|__)[^*_\s][^*_]{{0,120}}(?<![.!?。！？\s])(?<![.!?。！？][\"'”’」])\1(?:{_COLON})?"
_BOLD_LABEL = re.compile(rf"(?:{_BOLD} ?){{1,2}}(?:\([^(),]{{1,40}}\)(?:{_COLON})?)?")
# Chinese and Japanese have no spaces, so a few of their characters are a word.
_UNSPACED_WORD = rf"[{KANA_AND_HAN}]{{1,6}}"
_SPACED_WORD = rf"(?:(?![{KANA_AND_HAN}])[\w&'’/-]){{1,20}}"
_WORD = f"(?:{_UNSPACED_WORD}|{_SPACED_WORD})"
_ONE_WORD = re.compile(_WORD)
_FEW_WORDS_AND_A_COLON = re.compile(rf"{_WORD}(?: {_WORD}){{0,2}}{_COLON}")


class _Line(NamedTuple):
    indent: int
    marker: str  # "bullet", "number", or empty if it is no list item
    words: str


def is_label(text: str, start: int, end: int) -> bool:
    line = _line_at(text, start)
    is_bold = _BOLD_LABEL.fullmatch(line.words)
    if is_bold and line.words.rstrip("*_").endswith((":", "：")):
        return True
    gap = _GAP.match(text, end)
    below = _line_at(text, gap.end()) if gap else None
    if below is None or not _is_under(line, below):
        return False
    if is_bold:
        return True
    is_short = _FEW_WORDS_AND_A_COLON.fullmatch(line.words) or (line.marker and _ONE_WORD.fullmatch(line.words))
    return bool(is_short and below.marker)


def _line_at(text: str, start: int) -> _Line:
    found = _LINE.match(text, start)
    assert found
    marker = ""
    if found["bullet"]:
        marker = "bullet"
    elif found["number"]:
        marker = "number"
    return _Line(len(found["indent"]), marker, found["words"].rstrip())


def _is_under(line: _Line, below: _Line) -> bool:
    """Not if it is the next item of the same list, or the list has ended."""
    if not below.words or below.indent < line.indent:
        return False
    if below.indent > line.indent or not line.marker:
        return True
    return line.marker == "number" and below.marker != "number"
