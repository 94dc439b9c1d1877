"""Where a summary's Markdown is, by offset, so that the stored text can stay as it is.

Lines are read one at a time. A full parser would take a sentence above `---` for a heading, and "1984." for a list.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from summarization.text.cleaning import with_plain_spaces

HIDDEN = "markup"
_LINE = re.compile(r"[^\n]+")
_RULE = re.compile(r" {0,3}([-*_=])(?:[ \t]*\1){2,}[ \t]*")
_UNDERLINE = re.compile(r"\n {0,3}={3,}[ \t]*(?![^\n])")
_HASHES = re.compile(r" {0,3}#{1,6}(?:[ \t]+|$)")
_CLOSING_HASHES = re.compile(r"[ \t]#+[ \t]*$")
_BOLD_LINE = re.compile(r" {0,3}(\*{2,3}|__)[^*_\s][^*_]{0,120}(?<![.。\s])\1:?[ \t]*")
_OPENING = re.compile(r"[ \t]*(?:(?P<bullet>[-*+])[ \t]+|>[ \t]+)")
_INLINE = re.compile(r"[*_`\\]|~~")
_ANY = re.compile(r"[*_`\\#]|~~|===|^[ \t]*[-+>]", re.M)
_LONGEST_LINE = 20_000  # the inline parser slows down on floods of markup


class Run(NamedTuple):
    start: int
    end: int
    looks: tuple[str, ...] = ()  # of heading, rule, bullet, strong, em, s and code, and `HIDDEN` last


@lru_cache(maxsize=32)
def runs_of(text: str) -> tuple[Run, ...]:
    """They cover the text, in order."""
    runs, position = [], 0
    for line in _LINE.finditer(text) if _ANY.search(text) else ():
        for run in _line_runs(text, *line.span()):
            if run.looks and run.start < run.end:
                runs += [Run(position, run.start), run]
                position = run.end
    runs.append(Run(position, len(text)))
    return tuple(run for run in runs if run.start < run.end)


def without_markup(text: str) -> str:
    return "".join(text[start:end] for start, end, looks in runs_of(text) if HIDDEN not in looks)


def has_styles(text: str) -> bool:
    """Whether any of it is shown otherwise than as plain prose."""
    return any(set(run.looks) - {HIDDEN} for run in runs_of(text))


def unscored_lines(text: str) -> list[tuple[int, int]]:
    """Headings and rules."""
    text = with_plain_spaces(text)
    lines = (line.span() for line in _LINE.finditer(text))
    return [line for line in lines if _RULE.fullmatch(text, *line) or _is_heading(text, *line)]


def _is_heading(text: str, start: int, end: int) -> bool:
    is_underlined = _UNDERLINE.match(text, end) and end - start < 120 and text[end - 1] != "."
    return bool(is_underlined or _HASHES.match(text, start, end) or _BOLD_LINE.fullmatch(text, start, end))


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
    for token in _parser().parseInline(text[start:end])[0].children:
        pieces = [(len(token.content), tuple(looks))]
        if token.nesting:
            pieces = [(len(token.markup), (HIDDEN,))]
            looks = [*looks, token.tag] if token.nesting > 0 else looks[:-1]
        elif token.type == "text_special":  # as in \*
            pieces.insert(0, (len(token.markup) - len(token.content), (HIDDEN,)))
        elif token.type == "code_inline":
            inner = start + len(token.markup)
            padding = 0 if text.startswith(token.content + token.markup, inner) else 2
            ticks = (len(token.markup), (HIDDEN,))
            pieces = [ticks, (len(token.content) + padding, (*looks, "code")), ticks]
        for length, own in pieces:
            yield Run(start, start + length, own)
            start += length


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["emphasis", "strikethrough", "backticks", "escape"]).disable("text_join")
