"""Sentence offsets. Scores divide by their number, so a summary keeps the ones it was saved with."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any

import sentencex

from summarization.text.cleaning import KANA_AND_HAN, with_plain_spaces, with_spaces_for
from summarization.text.languages import known_tag
from summarization.text.markup import unscored_lines
from summarization.text.tables import Span, tables_in, trimmed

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
_LABEL = re.compile(r"\n(?=[ \t]*\*\*[^*\n]{1,60}(?::\*\*|\*\*:))")  # a line like "**Hero:** Mara"
_WRAPPING = '"“”„«»「」『』*`'
# A pattern for each is far quicker than one for all. The underscore is last, as it is part of a word to the others.
_WRAPPING_OUTSIDE_WORDS = [re.compile(rf"{mark}(?!(?<=\w.)\w)") for mark in "'‘’_"]
_CLOSING = re.compile(r"""(?:["“”«»'‘’*_`]++(?![A-Za-z])|["”’*_`」』]| [»”](?=\s))*+""")
# With no space after a full stop, other marks open the next sentence.
_CLOSING_UNSPACED = re.compile(r"""(?:["'”’」』]|[*_`]++(?!\S))*+""")
_END_OF_QUOTATION = r"""[*_]*(?:["“”«»'’」』]|[ ]»)+[*_]*"""
# After a quotation, lower case or a particle goes on with its sentence.
_GOES_ON = re.compile(
    rf"""{_END_OF_QUOTATION}(?:
        \s*(?:[a-zß-ÿа-яё,;:—–)、，]|(?:이?라고|하고|라며|하며|라는|하는|고)\b|と(?!ころ|うとう|にかく|ても)|って|を)
        | [가-힣]
    )""",
    re.VERBOSE,
)
# Where case does not tell, a speech tag is a short clause. Chinese and Japanese have one after a full stop too.
_SHORT_CLAUSE = re.compile(
    rf"""(?<=[!?…]){_END_OF_QUOTATION}[ ]+(?:[A-Z][a-z]{{0,2}}\.[ ])?(?:\w[\w'’-]*[ ]){{1,3}}\w+(?:,|\.(?!\w))
    | (?<=[！？。]){_END_OF_QUOTATION}[{KANA_AND_HAN}]{{2,10}}[。，：]""",
    re.VERBOSE,
)
_OPENING_MARKS = {'"': '"', "'": "'", "”": "“", "’": "‘", "“": "„", "»": "«", "«": "»", "」": "「", "』": "『"}
_BOLD_PHRASE = re.compile(r"\*\*[^*\n]{1,60}\*\*")
_LONGEST_QUOTATION = 2000
_START, _END = itemgetter(0), itemgetter(1)
_LETTER = re.compile(r"[^\W\d_]")


def split_sentences(text: str, language: str = "") -> list[Span]:
    """Half-open code point offsets of a summary's sentences, without the white space around them.

    Headings, labels and rules are no sentences, unless there is nothing else.
    """
    text, code = with_plain_spaces(text), _code_of(language)
    rows = _table_rows(text)
    prose = _blanked(text, sorted(unscored_lines(text) + rows))
    if not (rows or prose.strip()):
        return rough_sentences(text, language)
    bare = _without_wrapping(prose)
    spans = []
    for start, end in _blocks_and_labelled_lines(prose):
        spans += _split_through_quotations(prose, bare, start, end, code)
    return sorted(spans + rows) if rows else spans


def rough_sentences(text: str, language: str = "") -> list[Span]:
    """With headings, and quotations kept whole. Chunks end at these, so a change would make resumed runs pay again."""
    text, code = with_plain_spaces(text), _code_of(language)
    return [span for start, end in _blocks(text) for span in _split_block(text, start, end, code)]


def sentences_touched(sentences: Sequence[Sequence[int]], start: int, end: int) -> range:
    """Indexes of the sentences that share a character with the span."""
    return range(bisect_right(sentences, start, key=_END), bisect_left(sentences, end, key=_START))


def sentences_marked(sentences: Sequence[Sequence[int]], start: int, end: int) -> range:
    """Those that a mark counts against. One on a heading counts against the next sentence, or else the last."""
    touched = sentences_touched(sentences, start, end)
    following = touched.start
    if touched or not sentences:
        return touched
    if following == len(sentences):
        return range(following - 1, following)
    only_line_ends = following > 0 and sentences[following][0] - sentences[following - 1][1] <= len("\n\n")
    return touched if only_line_ends else range(following, following + 1)


def sentences_under(sentences: Sequence[Sequence[int]], spans: Iterable[Span]) -> set[int]:
    """The same for a mark of any number of spans."""
    return {index for span in spans for index in sentences_marked(sentences, *span)}


def span_fields(text: str, spans: Sequence[Span]) -> dict[str, Any]:
    """A mark's one or two spans, as an annotation's fields and the exports' columns have them."""
    fields: dict[str, Any] = {"start": None, "end": None, "quote": "", "start_2": None, "end_2": None, "quote_2": ""}
    for suffix, (start, end) in zip(("", "_2"), spans, strict=False):
        fields |= {f"start{suffix}": start, f"end{suffix}": end, f"quote{suffix}": text[start:end]}
    return fields


def numbered(sentences: Sequence[str]) -> str:
    flat = [" ".join(sentence.split()) for sentence in sentences]
    return "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(flat, start=1))


def counts_labels(text: str, sentences: Sequence[Sequence[int]], language: str) -> bool:
    """Whether stored sentences include lines that today's split leaves out."""
    if not any(sentences_touched(sentences, *line) for line in unscored_lines(text)):
        return False
    return list(map(tuple, sentences)) != split_sentences(text, language)


def _code_of(language: str) -> str:
    """sentencex wants two letters."""
    return known_tag(language).split("-")[0] or "en"


def _table_rows(text: str) -> list[Span]:
    """Each is one sentence, or a cell with just a name would count as a clean one."""
    rows = []
    for table in tables_in(text):
        rows += [trimmed(text, row.start, row.end) for row in table.body]
    return rows


def _blanked(text: str, lines: list[Span]) -> str:
    parts, position = [], 0
    for start, end in lines:
        parts += [text[position:start], "\n" * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def _without_wrapping(text: str) -> str:
    """Spaces stand for quotation marks and emphasis. An apostrophe inside a word stays."""
    for mark in _WRAPPING_OUTSIDE_WORDS:
        text = mark.sub(" ", text)
    return with_spaces_for(text, _WRAPPING)


def _split_through_quotations(text: str, bare: str, start: int, end: int, language: str) -> list[Span]:
    """sentencex keeps all between two quotation marks together, however stray they are, so it is shown `bare`."""
    block, bare_block = text[start:end], bare[start:end]
    if block == bare_block:
        return _split_block(text, start, end, language)
    cuts = [0]
    for _, last in _split_block(bare_block, 0, len(bare_block), language)[:-1]:
        is_unspaced = block[last - 1] in "。！？"
        closing = (_CLOSING_UNSPACED if is_unspaced else _CLOSING).match(block, last)
        if closing and not _has_speech_tag(block, last, cuts):
            cuts.append(closing.end())
    spans = []
    for first, last in pairwise([*cuts, len(block)]):
        if sentence := block[first:last].strip():
            first += start + block[first:last].index(sentence)
            spans.append((first, first + len(sentence)))
    return spans


def _has_speech_tag(block: str, position: int, cuts: list[int]) -> bool:
    """Whether a quotation closes here, and its sentence goes on. `cuts` are where the earlier sentences start."""
    if _GOES_ON.match(block, position):
        return True
    if not _SHORT_CLAUSE.match(block, position):
        return False
    closing = block[position : position + 10].lstrip("*_ ")[:1]
    opening_mark = re.escape(_OPENING_MARKS.get(closing, closing))
    mark = re.compile(f"(?<![A-Za-z]){opening_mark}")  # after a letter, it is an apostrophe
    openings = list(mark.finditer(block, max(0, position - _LONGEST_QUOTATION), position))
    if not openings:
        return True
    # Words before the quotation have said who speaks, so the clause after it is a new sentence.
    opening = openings[-1].start()
    sentence_start = cuts[bisect_right(cuts, opening) - 1]
    introduction = _BOLD_PHRASE.sub("", block[sentence_start:opening])
    return not _LETTER.search(introduction)


def _blocks_and_labelled_lines(text: str) -> Iterator[Span]:
    has_bold = "**" in text
    for start, end in _blocks(text):
        while has_bold and (label := _LABEL.search(text, start, end)):
            yield start, label.end()
            start = label.end()
        yield start, end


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
    """The text must have plain spaces: sentencex crashes on a wide one between a capital and a full stop."""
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
