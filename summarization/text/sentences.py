"""Sentence offsets. Scores divide by their number, so a summary keeps the ones it was saved with."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter

import sentencex

Span = tuple[int, int]

_BREAK = re.compile(
    r"""\n[ \t]*+(?:
        \n                                                 # a blank line
        | ( (?:\#{1,6}|[-*+•]|\d{1,3}[.)])[ \t][^\n]*      # a Markdown heading or list item
          | \*\*[^\n]*\*\*:?(?![^\n])                      # a line in bold
          | [A-Z][^\n.!?,;]{0,40}+(?=\n[A-Z"“]) )          # a plain heading
    )""",
    re.VERBOSE,
)
# sentencex takes these for abbreviations (Ill., No., Me.). In lower case and before a capital, they end a sentence.
_NOT_ABBREVIATED = re.compile(r"\. (?:(?<= (?:me|no)\. )|(?<= (?:ill|art|may|ore|ark|arc|con|fig)\. ))(?=[A-Z])")
_WIDE_SPACE = re.compile("[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_START, _END = itemgetter(0), itemgetter(1)
_LETTER = re.compile(r"[^\W\d_]")


def split_sentences(text: str, language: str = "") -> list[Span]:
    """Half-open code point offsets of each sentence, without the white space around it."""
    code = language.split("-")[0].lower() or "en"
    if not text.isascii():
        text = _WIDE_SPACE.sub(" ", text)  # sentencex crashes on one between a capital and a full stop
    return [span for start, end in _blocks(text) for span in _split_block(text, start, end, code)]


def sentences_touched(sentences: Sequence[Sequence[int]], start: int, end: int) -> range:
    """Indexes of the sentences that share a character with the span."""
    return range(bisect_right(sentences, start, key=_END), bisect_left(sentences, end, key=_START))


def _blocks(text: str) -> Iterator[Span]:
    start = 0
    # The added line end lets the first line match; it also shifts every offset by one.
    padded = "\n" + text
    match = _BREAK.search(padded)
    while match:
        cut = match.start()
        yield start, cut
        start = cut
        if match.group(1):
            start = match.end() - 1
            yield cut, start
        match = _BREAK.search(padded, match.end() - 1)
    yield start, len(text)


def _split_block(text: str, start: int, end: int, language: str) -> list[Span]:
    block = text[start:end]
    pieces = sentencex.segment(language, block)
    if sum(map(len, pieces)) != len(block):
        pieces = _with_all_white_space(block, pieces)
    if _NOT_ABBREVIATED.search(block):
        pieces = [part for piece in pieces for part in _split_further(piece)]
    spans: list[Span] = []
    sentence = ""
    for piece in pieces:
        sentence += piece
        # A piece without letters, such as a list's "1.", belongs to the sentence after it.
        if piece[:1].isalpha() or _LETTER.search(piece):
            last = start + len(sentence.rstrip())
            spans.append((last - len(sentence.strip()), last))
            start += len(sentence)
            sentence = ""
    if rest := sentence.strip():
        last = start + len(sentence.rstrip())
        spans.append((spans.pop()[0] if spans else last - len(rest), last))
    return spans


def _with_all_white_space(block: str, pieces: list[str]) -> list[str]:
    """Pieces that join to the block. In one of over 10 kB, sentencex drops white space around blank lines."""
    ends = [0]
    for piece in filter(None, map(str.strip, pieces)):
        if (found := block.find(piece, ends[-1])) >= 0:
            ends.append(found + len(piece))
    return [block[start:end] for start, end in pairwise([*ends, len(block)])]


def _split_further(piece: str) -> list[str]:
    # Inside a quotation, sentencex leaves the sentences together on purpose.
    if '"' in piece or "“" in piece:
        return [piece]
    cuts = [0, *(match.end() for match in _NOT_ABBREVIATED.finditer(piece)), len(piece)]
    return [piece[start:end] for start, end in pairwise(cuts)]
