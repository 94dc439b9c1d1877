"""Words that a line end cut in two: at a soft hyphen or, in Korean, after any syllable."""

import re
import unicodedata
from itertools import pairwise

from summarization.text.scripts import HANGUL

SOFT_HYPHEN = "\xad"
_SOFT_HYPHENS = re.compile(r"\xad(?:[ \t]*+\n[ \t]*+(?=\S))?")
_GAP_IN_A_WORD = re.compile(r"(?<=\w\xad)[ \t]*+\n\s*+(?=(\w))")
# No Korean word is just one of these, so a line that begins with one goes on with a word.
_ENDING = re.compile(r"(?:[를을는에]|에서|에게|으로|[었았였했졌렸]다|습?니다)\b|다\.")
_PAUSE = re.compile(r"[.,!?…][\"'”’」』]?$")
_GOES_ON = re.compile(r"[.!?…”’)」』\d]")
_DECOMPOSED = re.compile("[\u1100-\u11ff]+")  # Korean letters, as macOS may write them
_NARROWEST_WRAP = 12  # shorter lines are verse


def without_soft_hyphens(text: str) -> str:
    """One at a line end takes the line end with it."""
    return _SOFT_HYPHENS.sub("", text)


def mark_cut_words(text: str) -> str:
    """Every line that stops inside a word ends in a soft hyphen, and the rest of the word is on the next."""
    if SOFT_HYPHEN in text:
        text = _GAP_IN_A_WORD.sub(_close_gap, text)
    text = _DECOMPOSED.sub(lambda letters: unicodedata.normalize("NFC", letters[0]), text)
    if not HANGUL.search(text):
        return text
    lines = text.split("\n")
    wraps = _full_lines(lines)
    if not _kept_its_spaces([(lines[index], lines[index + 1]) for index in wraps]):
        return text
    for index in wraps:
        line, following = lines[index], lines[index + 1]
        is_pause = _PAUSE.search(line[-2:]) and not _GOES_ON.match(following)  # which may end a paragraph
        if not is_pause and not _has_space(line, following) and not line.endswith((SOFT_HYPHEN, "|")):
            lines[index] += SOFT_HYPHEN
    return "\n".join(lines)


def _close_gap(gap: re.Match[str]) -> str:
    """A page can end inside a word. A capital after the gap begins a new paragraph."""
    return gap[0] if gap[1].isupper() else "\n"


def _full_lines(lines: list[str]) -> list[int]:
    """Where the lines are that reach the margin and have another below."""
    lengths = {}
    for index, (line, following) in enumerate(pairwise(lines)):
        if len(line.strip()) >= _NARROWEST_WRAP and following.strip():
            lengths[index] = len(line.strip())
    if not lengths:
        return []
    width = sorted(lengths.values())[(len(lengths) - 1) * 9 // 10]
    return [index for index, length in lengths.items() if length >= width * 0.8]


def _kept_its_spaces(wraps: list[tuple[str, str]]) -> bool:
    """Whether a line end with no space beside it is inside a word. Other wraps drop the space between words."""
    spaced, unspaced = [], []
    for line, following in wraps:
        if _has_space(line, following):
            spaced.append(line.rstrip())
        elif HANGUL.match(line[-1]) and HANGUL.match(following):
            unspaced.append(following)
    if not unspaced or len(spaced) * 6 < len(unspaced):
        return False
    if endings := sum(bool(_ENDING.match(line)) for line in unspaced):
        return endings * 50 >= len(unspaced)
    # A few lines may show no ending by chance. Then they must be even, which lines that end between words seldom are.
    # People leave stray spaces after a sentence, but seldom inside one.
    widths = [len(line) for line, _following in wraps]
    is_even = max(widths) - min(widths) <= 1
    return len(unspaced) < 20 and is_even and any(HANGUL.match(line[-1]) for line in spaced)


def _has_space(line: str, following: str) -> bool:
    return line[-1].isspace() or following[0].isspace()
