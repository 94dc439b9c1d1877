"""Where a summary's Markdown is, by offset, so that the stored text can stay as it is.

Lines are read one at a time. A full parser would take a sentence above `---` for a heading, and "1984." for a list.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from summarization.text.cleaning import KANA_AND_HAN, with_plain_spaces
from summarization.text.list_labels import is_label
from summarization.text.tables import Row, Span, tables_in

HIDDEN = "markup"
_LINE = re.compile(r"[^\n]+")
_RULE = re.compile(r" {0,3}([-*_=])(?:[ \t]*\1){2,}[ \t]*")
_UNDERLINE = re.compile(r"\n {0,3}={3,}[ \t]*(?![^\n])")
_HASHES = re.compile(r" {0,3}#{1,6}(?:[ \t]+|$)")
_CLOSING_HASHES = re.compile(r"[ \t]#+[ \t]*$")
_BOLD_LINE = re.compile(r" {0,3}(\*{2,3}|__)[^*_\s][^*_]{0,120}(?<![.。\s])\1(?: ?[:：])?[ \t]*")
_OPENING = re.compile(r"[ \t]*(?:(?P<bullet>[-*+])[ \t]+|>[ \t]+)")
_INLINE = re.compile(r"[*_`\\]|~~")
_ANY = re.compile(r"[*_`\\#|]|~~|===|^[ \t]*[-+>]", re.M)
_CJK = rf"[\u1100-\u11ff{KANA_AND_HAN}\uac00-\ud7af]"
_PUNCTUATION = r"[^\w\s*~`\\]"
_BEFORE_CLOSING = re.compile(rf"{_PUNCTUATION}(?=[*~]{{1,3}}{_CJK})|(?<={_CJK}){_PUNCTUATION}(?=[*~]{{1,3}}\w)")
_AFTER_OPENING = re.compile(rf"({_CJK}[*~]{{1,3}}){_PUNCTUATION}")
_LONGEST_LINE = 20_000  # the inline parser slows down on floods of markup


class Run(NamedTuple):
    start: int
    end: int
    looks: tuple[str, ...] = ()  # of heading, rule, bullet, divider, strong, em, s and code, and `HIDDEN` last


@lru_cache(maxsize=32)
def runs_of(text: str) -> tuple[Run, ...]:
    """They cover the text, in order."""
    runs, position = [], 0
    for run in _styled_runs(text) if _ANY.search(text) else ():
        if run.looks and run.start < run.end:
            runs += [Run(position, run.start), run]
            position = run.end
    runs.append(Run(position, len(text)))
    return tuple(run for run in runs if run.start < run.end)


def runs_between(text: str, start: int, end: int) -> Iterator[Run]:
    runs = runs_of(text)
    first = bisect_right(runs, start, key=attrgetter("end"))
    last = bisect_left(runs, end, key=attrgetter("start"))
    for run in runs[first:last]:
        yield Run(max(run.start, start), min(run.end, end), run.looks)


def as_seen(text: str, start: int, end: int) -> str:
    """A span as it reads on the page. It takes the whole text, as a span may hold just one end of a bold phrase."""
    shown = [run for run in runs_between(text, start, end) if HIDDEN not in run.looks]
    return "".join(text[run.start : run.end] for run in shown)


def quote_as_seen(text: str, start: int | None, end: int | None, quote: str) -> str:
    """A quote that has no place in the text stays as it was given."""
    if start is None or end is None:
        return quote
    return as_seen(text, start, end)


def without_markup(text: str) -> str:
    return as_seen(text, 0, len(text))


def span_with_markup(text: str, start: int, end: int) -> Span:
    """Where a span of `without_markup(text)` is in the text."""
    offsets: list[int] = []
    for run in runs_of(text):
        if HIDDEN not in run.looks:
            offsets += range(run.start, run.end)
    return offsets[start], offsets[end - 1] + 1


def has_styles(text: str) -> bool:
    """Whether any of it is shown otherwise than as plain prose."""
    return any(set(run.looks) - {HIDDEN} for run in runs_of(text))


def unscored_lines(text: str) -> list[Span]:
    """Headings, rules, the labels of lists and the headers of tables, in order."""
    text = with_plain_spaces(text)
    lines = (line.span() for line in _LINE.finditer(text))
    unscored = {line for line in lines if _is_unscored(text, *line)}
    for table in tables_in(text):
        unscored -= {(row.start, row.end) for row in table.body}
        unscored |= {(table.header.start, table.header.end), table.underline}
    return sorted(unscored)


def _is_unscored(text: str, start: int, end: int) -> bool:
    is_plain_prose = text[start].isalpha() and text[end - 1] == "."  # as most lines are
    if is_plain_prose:
        return False
    return bool(_RULE.fullmatch(text, start, end)) or _is_heading(text, start, end) or is_label(text, start, end)


def _is_heading(text: str, start: int, end: int) -> bool:
    is_underlined = _UNDERLINE.match(text, end) and end - start < 120 and text[end - 1] != "."
    return bool(is_underlined or _HASHES.match(text, start, end) or _BOLD_LINE.fullmatch(text, start, end))


def _styled_runs(text: str) -> Iterator[Run]:
    position = 0
    for table in tables_in(text):
        yield from _prose_runs(text, position, table.header.start)
        yield from _row_runs(text, table.header, ["strong"])
        yield Run(table.header.end, table.underline[1], (HIDDEN,))
        for row in table.body:
            yield from _row_runs(text, row, [])
        position = table.end
    yield from _prose_runs(text, position, len(text))


def _prose_runs(text: str, start: int, end: int) -> Iterator[Run]:
    for line in _LINE.finditer(text, start, end):
        yield from _line_runs(text, *line.span())


def _row_runs(text: str, row: Row, looks: list[str]) -> Iterator[Run]:
    """The pipes between cells are not hidden, so that a quote keeps the cells apart."""
    position, gap = row.start, HIDDEN
    for start, end in row.cells:
        yield Run(position, start, (gap,))
        yield from _inline_runs(text, start, end, looks)
        position, gap = end, "divider"
    yield Run(position, row.end, (HIDDEN,))


def _line_runs(text: str, start: int, end: int) -> Iterator[Run]:
    if _RULE.fullmatch(text, start, end):
        yield Run(start, end, (HIDDEN,) if "=" in text[start:end] else ("rule", HIDDEN))
    elif hashes := _HASHES.match(text, start, end):
        closing = _CLOSING_HASHES.search(text, hashes.end(), end)
        last = closing.start() if closing else end
        yield Run(start, hashes.end(), (HIDDEN,))
        yield from _inline_runs(text, hashes.end(), last, ["heading"])
        yield Run(last, end, (HIDDEN,))
    elif opening := _OPENING.match(text, start, end):
        marker = opening.end() - len(opening[0].lstrip())
        yield Run(marker, opening.end(), ("bullet", HIDDEN) if opening["bullet"] else (HIDDEN,))
        yield from _inline_runs(text, opening.end(), end, [])
    else:
        yield from _inline_runs(text, start, end, ["heading"] if _is_heading(text, start, end) else [])


def _inline_runs(text: str, start: int, end: int, looks: list[str]) -> Iterator[Run]:
    """The parser gives no offsets, but with just these rules its tokens add up to the line."""
    if end - start > _LONGEST_LINE or not _INLINE.search(text, start, end):
        yield Run(start, end, tuple(looks))
        return
    line = _for_the_parser(text[start:end])
    line_start = start
    for token in _parser().parseInline(line)[0].children:
        pieces = [(len(token.content), tuple(looks))]
        if token.nesting:
            pieces = [(len(token.markup), (HIDDEN,))]
            looks = [*looks, token.tag] if token.nesting > 0 else looks[:-1]
        elif token.type == "text_special":  # as in \*
            pieces.insert(0, (len(token.markup) - len(token.content), (HIDDEN,)))
        elif token.type == "code_inline":
            inner = start - line_start + len(token.markup)
            padding = 0 if line.startswith(token.content + token.markup, inner) else 2
            ticks = (len(token.markup), (HIDDEN,))
            pieces = [ticks, (len(token.content) + padding, (*looks, "code")), ticks]
        for length, own in pieces:
            yield Run(start, start + length, own)
            start += length


def _for_the_parser(line: str) -> str:
    """CommonMark ends no emphasis between punctuation and a letter, which is where a Korean particle puts the end.

    So such punctuation becomes a letter. Only the lengths of the parser's tokens are used.
    """
    line = _BEFORE_CLOSING.sub("x", line)
    return _AFTER_OPENING.sub(r"\1x", line)


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["emphasis", "strikethrough", "backticks", "escape"]).disable("text_join")
