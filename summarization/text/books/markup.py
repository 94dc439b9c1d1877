"""HTML: the prose, without the markup around it."""

import re
from html import escape
from typing import Any

from lxml import etree, html

from summarization.errors import Refused
from summarization.text.books.cut_words import mark_cut_words, without_soft_hyphens
from summarization.text.books.fan_archive import is_from_the_archive, keep_the_story
from summarization.text.books.parsed import ParsedBook
from summarization.text.books.plain import strip_gutenberg
from summarization.text.cleaning import normalize
from summarization.text.decoding import decode
from summarization.text.translation import gettext as _

# Words of epub:type, of ARIA's doc- roles and of an EPUB 2 guide that mark a part as not the story.
NOT_THE_STORY = frozenset(
    "frontmatter backmatter cover titlepage title-page halftitlepage copyright-page toc landmarks loi lot index "
    "colophon imprint dedication acknowledgments acknowledgements bibliography glossary footnote footnotes "
    "endnote endnotes rearnotes notes other-credits contributors navigation banner contentinfo".split()
)
_PAGE_FURNITURE = frozenset({"pagebreak", "noteref", "pagenum", "pageno"})
_NOT_PROSE = frozenset("title script style template noscript svg iframe object button select textarea rt rp".split())
# Without its line, crossed-out text would read as part of the sentence that replaces it.
_CROSSED_OUT = {"del": "deleted text", "s": "struck-out text", "strike": "struck-out text"}
_CROSSING_TAG = re.compile(r"(</?(?:del|s|strike)(?:\s[^<>]*+)?>)", re.I)
_BLOCKS = frozenset(
    "p div section article main aside header footer h1 h2 h3 h4 h5 h6 blockquote pre li ul ol dl dt dd table tr "
    "hr figure figcaption caption address center".split()
)
_SPACES = {"br": "\n", "td": " ", "th": " "}
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|del|s|strike|a|span|div|p)(\s[^<>]*?)?/>", re.I)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.S)
_BLANK_LINE = re.compile(r"(?:<br\s*+/?>\s*+){2,}", re.I)
_NOTE_NUMBER = re.compile(r"[\[(]?(?:\d{1,4}|[*†‡]+)[\])]?")
_STORY = frozenset({"prologue", "epilogue"})
_MATTER = frozenset({"frontmatter", "backmatter"})
_DROP_CAP = re.compile(r"[“‘\"']?[^\W\d_]")
_PARAGRAPH = "\0"  # `normalize` leaves none in the text


def read_html(key: str, data: bytes, encoding: str = "") -> list[ParsedBook]:
    book = ParsedBook(key)
    root = parse_html(data, encoding)
    book.title = " ".join((root.findtext("head/title") or "").split())
    book.author = str(root.xpath("string(//meta[translate(@name, 'AUTHOR', 'author')='author']/@content)"))
    book.language = root.get("lang") or root.get("xml:lang") or ""
    if is_from_the_archive(root):
        keep_the_story(book, root)
    book.text = strip_gutenberg(book, extract_prose(book, root))
    return [book]


def parse_html(data: bytes, encoding: str = "") -> Any:
    text = normalize(decode(data, encoding))
    text = _CDATA.sub(lambda match: escape(match[1]), text)  # which an HTML parser takes for a comment
    text = _BLANK_LINE.sub("<hr>", text)
    # To an HTML parser, XHTML's <title/> opens a title that swallows the rest of the page.
    text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    # The parser drops whatever follows the end, and chapters do get pasted one after another.
    return parse_fragment(re.sub(r"</(?:body|html)\s*>", "", text, flags=re.I))


def extract_prose(book: ParsedBook, root: Any) -> str:
    parts: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            parts.append(_PARAGRAPH)
        if event == "end":
            parts.append(element.tail or "")
        elif _is_left_out(book, element):
            walk.skip_subtree()
        else:
            text = element.text or ""
            if element.tag == "img" and _DROP_CAP.fullmatch(element.get("alt", "")):
                text = element.get("alt")
            if element.tag == "pre":
                text = mark_cut_words(text).replace("\n\n", _PARAGRAPH)
            parts.append(_SPACES.get(element.tag, ""))
            parts.append(text)
    prose = re.sub(r"\n\s+", "\n", "".join(parts))  # a <br> and the line end after it are one break
    paragraphs = (" ".join(part.split()) for part in without_soft_hyphens(prose).split(_PARAGRAPH))
    return "\n\n".join(filter(None, paragraphs))


def parse_fragment(text: str) -> Any:
    text = _without_unclosed_crossings(text)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(text.encode(), parser) if text.strip() else None
    if any("depth" in error.message for error in parser.error_log):
        raise Refused(_("The markup is nested too deeply to be read whole."))
    return html.Element("html") if root is None else root


def parse_xml(name: str, content: bytes) -> Any:
    try:
        return etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError:
        raise Refused(_("The file is broken: “{name}” is not valid XML.").format(name=name)) from None


def holds_story(element: Any) -> bool:
    """A prologue or an epilogue is story, though publishers file it under front or back matter."""
    return any(_marks_of(inner) & _STORY for inner in element.iter() if inner.tag != "a")


def _without_unclosed_crossings(text: str) -> str:
    """A tag that is never closed would cross out the rest of its paragraph, or of the book."""
    pieces = _CROSSING_TAG.split(text)
    unclosed = []
    for index in range(1, len(pieces), 2):
        if not pieces[index].startswith("</"):
            unclosed.append(index)
        elif unclosed:
            unclosed.pop()
    for index in unclosed:
        pieces[index] = ""
    return "".join(pieces)


def _mark_all_but_story(matter: Any) -> None:
    if not _marks_of(matter) & _STORY:
        kind = min(_marks_of(matter) & _MATTER)
        for child in matter:
            child.set("role", f"{child.get('role', '')} {kind}")


def _marks_of(element: Any) -> set[str]:
    return {word.removeprefix("doc-") for word in f"{element.get('epub:type', '')} {element.get('role', '')}".split()}


def _is_note_number(element: Any) -> bool:
    """A raised link, as against the 2 of a square."""
    is_raised_link = element.tag == "sup" and (element.find("a") is not None or element.getparent().tag == "a")
    return is_raised_link and bool(_NOTE_NUMBER.fullmatch("".join(element.itertext()).strip()))


def _is_left_out(book: ParsedBook, element: Any) -> bool:
    if element.tag in _NOT_PROSE:
        return True
    if element.tag in _CROSSED_OUT:
        book.leave_out_more(_CROSSED_OUT[element.tag], " ".join(element.itertext()))
        return True
    marks = _marks_of(element)
    if marks & _MATTER and holds_story(element):
        marks -= _MATTER
        _mark_all_but_story(element)
    classes = set(element.get("class", "").split())
    if (marks | classes) & _PAGE_FURNITURE or _is_note_number(element):
        return True
    if element.tag == "nav" or "toc" in classes:
        marks.add("navigation")
    reason = "Project Gutenberg boilerplate" if "pg-boilerplate" in classes else min(marks & NOT_THE_STORY, default="")
    if element.get("hidden") is not None:
        reason = reason or "hidden"
    if reason:
        book.leave_out(reason, " ".join(element.itertext()))
    return bool(reason)
