"""DOCX, as it reads with every tracked change accepted."""

import io
import zipfile
from typing import Any

import mammoth
from lxml import etree

from summarization.errors import Refused
from summarization.text.archives import Archive
from summarization.text.books.markup import extract_prose, parse_html, parse_xml
from summarization.text.books.parsed import ParsedBook
from summarization.text.books.plain import strip_gutenberg
from summarization.text.decoding import check_prose_size
from summarization.text.translation import gettext as _

MAX_TAGS = 2_000_000
MAX_PIECES = 300_000  # elements that are left for mammoth, which takes a kilobyte of memory for each
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"  # which is also the wrapper of a file with a password
# Parts of the file, by their outermost element.
_BESIDE_THE_STORY = {
    "footnotes": "footnotes",
    "endnotes": "footnotes",
    "comments": "comments",
    "hdr": "page numbers and running heads",
    "ftr": "page numbers and running heads",
}
_FOR_MAMMOTH = ("document", "styles", "Relationships", "Types")
_STYLE_MAP = """
p[style-name^='toc '] => nav > p:fresh
br[type='page'] => br
br[type='column'] => br
"""


def read_docx(key: str, data: bytes) -> list[ParsedBook]:
    if data.startswith(_OLD_OFFICE_FILE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Refused(_("The document is locked with a password. Save a copy without it."))
        raise Refused(_("This is Word’s old format (.doc). Open it in Word or LibreOffice, and save it as DOCX."))
    book = ParsedBook(key)
    story = _take_story(book, Archive(data))
    try:
        converted = mammoth.convert_to_html(
            story,
            style_map=_STYLE_MAP,
            include_embedded_style_map=False,
            external_file_access=False,
            convert_image=mammoth.images.img_element(lambda _image: {}),
        )
    except Exception as error:  # mammoth lets built-in errors escape from a damaged file
        raise Refused(_("The file is broken: it cannot be read as a DOCX.")) from error
    root = parse_html(converted.value.encode(), "utf-8")
    book.text = strip_gutenberg(book, extract_prose(book, root))
    return [book]


def _take_story(book: ParsedBook, archive: Archive) -> io.BytesIO:
    """A DOCX of the story alone. mammoth does not say what it drops, so that is listed here."""
    story = io.BytesIO()
    pieces = 0
    with zipfile.ZipFile(story, "w") as copy:
        for name, content in _read_parts(archive).items():
            root = parse_xml(name, content)
            kind = etree.QName(root).localname
            if kind == "coreProperties":
                book.title = root.findtext("{*}title") or ""
                book.author = root.findtext("{*}creator") or ""
            if kind in _BESIDE_THE_STORY:
                book.leave_out_more(_BESIDE_THE_STORY[kind], _text_of(root))
            if kind == "document":
                _drop_effects_that_are_off(root)
                _leave_out_asides(book, root)
                _simplify(root)
                _drop_formatting(root)
            if kind in _FOR_MAMMOTH:
                pieces += int(root.xpath("count(//*)"))
                if pieces > MAX_PIECES:
                    message = _("The document has more than {limit:,} paragraphs and other parts, which is the limit.")
                    raise Refused(message.format(limit=MAX_PIECES))
                copy.writestr(name, etree.tostring(root, encoding="utf-8"))
    return story


def _read_parts(archive: Archive) -> dict[str, bytes]:
    names = []
    for name in archive.names:
        if name.endswith((".xml", ".rels")) and not name.startswith("customXml/"):
            names.append(name)
    check_prose_size(sum(map(archive.size, names)))
    parts = {name: archive.read(name) for name in names}
    if sum(content.count(b"<") for content in parts.values()) > MAX_TAGS:
        message = _("The document holds more than {limit:,} XML tags, which is the limit. Save it as plain text.")
        raise Refused(message.format(limit=MAX_TAGS))
    return parts


def _drop_effects_that_are_off(document: Any) -> None:
    """Some programs write on every run of text that it is not struck out."""
    for effect in list(document.iter("{*}strike", "{*}dstrike", "{*}vanish")):
        if {"0", "false", "off"}.intersection(effect.values()):
            effect.getparent().remove(effect)


def _leave_out_asides(book: ParsedBook, document: Any) -> None:
    if document.find(".//{*}altChunk") is not None:
        raise Refused(_("Part of the text is in an embedded file. Open the document in Word, and save it again."))
    for deletion in document.iter("{*}del"):
        book.leave_out_more("deleted text", _text_of(deletion))
    for equation in document.iter("{*}oMath"):
        book.leave_out_more("equations", _text_of(equation))
    for run in document.findall(".//{*}r"):
        if run.find("{*}rPr/{*}vanish") is not None:
            book.leave_out_more("hidden", _text_of(run))
            run.clear()
    etree.strip_elements(document, "{*}footnoteReference", "{*}endnoteReference", "{*}commentReference")


def _simplify(document: Any) -> None:
    """mammoth drops the text inside elements that it does not know, and takes a drop cap for a paragraph."""
    etree.strip_elements(document, "{*}rt", "{*}rubyPr")
    etree.strip_tags(document, "{*}fldSimple", "{*}ruby", "{*}rubyBase", "{*}dir", "{*}bdo")
    for unknown, known in (("cr", "br"), ("dstrike", "strike")):
        for element in document.findall(f".//{{*}}{unknown}"):
            element.tag = etree.QName(etree.QName(element).namespace, known)
    for drop_cap in document.xpath("//*[@*[local-name()='dropCap'] != 'none']/../.."):
        rest = next(drop_cap.itersiblings("{*}p"), None)
        if rest is not None:
            rest[:0] = drop_cap.findall("{*}r")
    # It moves the text of a paragraph whose end was deleted into the next, so the last needs one after it.
    for body in document.findall("{*}body"):
        etree.SubElement(body, etree.QName(etree.QName(body).namespace, "p"))


def _drop_formatting(document: Any) -> None:
    """Most of a long document is fonts and spacing, and mammoth's time goes by the element."""
    unused = "proofErr bookmarkStart bookmarkEnd lastRenderedPageBreak spacing ind jc tabs rFonts sz szCs lang color"
    etree.strip_elements(document, *(f"{{*}}{name}" for name in unused.split()))
    plain = None
    for run in document.findall(".//{*}r"):
        if run.find("{*}rPr/{*}strike") is not None:
            continue
        for formatting in run.findall("{*}rPr"):
            run.remove(formatting)
        if plain is not None and run.getprevious() is plain:
            plain.extend(list(run))
            run.getparent().remove(run)
        else:
            plain = run


def _text_of(element: Any) -> str:
    pieces = []
    for inner in element.iter("{*}p", "{*}br", "{*}tab", "{*}t", "{*}delText"):
        pieces.append(inner.text or " ")
    return "".join(pieces)
