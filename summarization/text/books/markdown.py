"""Markdown: the prose, without front matter, footnotes or markup."""

import re

from lxml.html import defs
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from summarization.text.books.cut_words import mark_cut_words
from summarization.text.books.markup import extract_prose, parse_fragment
from summarization.text.books.parsed import ParsedBook
from summarization.text.books.plain import strip_gutenberg
from summarization.text.cleaning import normalize
from summarization.text.decoding import decode

_FIELD = re.compile(r"^(\w[\w-]*):(.*)", re.M)
_ANGLED = re.compile(r"</?([A-Za-z]\w*+)([^<>]*+)>")
_YEAR_FIRST = re.compile(r"^\d{3,9}(?=[.)] )", re.M)
# Korean draws a syllable out with tildes, as in 아~~주. Two such words would strike out all between them.
_TILDES = re.compile(r"(?<=[가-힣])(?P<drawn_out>~{2,})|~~[^~]++~~")


def read_markdown(key: str, data: bytes, encoding: str = "") -> list[ParsedBook]:
    book = ParsedBook(key)
    text = _protect_prose(mark_cut_words(normalize(decode(data, encoding))))
    parser = MarkdownIt().enable(["table", "strikethrough"])
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.add_render_rule("footnote_ref", lambda *_: "")
    # A story may open with a rule, and the plugin would take all up to the next one for front matter.
    if _FIELD.match(text, text.find("\n") + 1):
        parser.use(front_matter_plugin)
    tokens = parser.parse(text)
    if tokens and tokens[0].type == "front_matter":
        _take_details(book, tokens[0].content)
    root = parse_fragment(parser.renderer.render(_without_footnotes(book, tokens), parser.options, {}))
    book.title = book.title or str(root.xpath("normalize-space(//h1)"))
    book.text = strip_gutenberg(book, extract_prose(book, root))
    return [book]


def _protect_prose(text: str) -> str:
    """Escape what only looks like markup."""
    text = _YEAR_FIRST.sub(r"\g<0>\\", text)  # or "1984. It was cold" would be a list item, and lose its number
    text = _ANGLED.sub(lambda match: match[0] if _is_tag(*match.groups()) else "&lt;" + match[0][1:], text)
    text = _TILDES.sub(_escape_drawn_out, text)
    before, closing, after = text.rpartition("-->")
    return before + closing + after.replace("<!--", "&lt;!--")


def _escape_drawn_out(tildes: re.Match[str]) -> str:
    return tildes[0].replace("~", r"\~") if tildes["drawn_out"] else tildes[0]


def _is_tag(name: str, rest: str) -> bool:
    """In Markdown, <I can hear you> is speech."""
    return name.lower() in defs.tags - {"title", "html", "body"} and ("=" in rest or not rest.strip(" /"))


def _take_details(book: ParsedBook, front_matter: str) -> None:
    details = {name.lower(): value.replace("&lt;", "<").strip(" \"'") for name, value in _FIELD.findall(front_matter)}
    book.title = details.get("title", "")
    book.author = details.get("author", "")
    book.language = details.get("lang") or details.get("language", "")


def _without_footnotes(book: ParsedBook, tokens: list[Token]) -> list[Token]:
    kept, footnotes = [], []
    depth = 0
    for token in tokens:
        if token.type.startswith("footnote_reference"):
            depth += token.nesting
        elif depth:
            footnotes.append(token.content)
        else:
            kept.append(token)
    book.leave_out("footnotes", " ".join(footnotes))
    return kept
