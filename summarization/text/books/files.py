"""Which reader a file goes to."""

from dataclasses import replace
from importlib import import_module
from pathlib import PurePath

from summarization.errors import Refused
from summarization.text.books.parsed import ParsedBook
from summarization.text.decoding import check_prose_size, check_size, detect_encoding
from summarization.text.translation import gettext as _

# Readers are imported when needed: lxml, mammoth and pypdf would slow every start.
READERS = {
    ".txt": "plain.read_text",
    ".text": "plain.read_text",
    "": "plain.read_text",
    ".md": "markdown.read_markdown",
    ".markdown": "markdown.read_markdown",
    ".html": "markup.read_html",
    ".htm": "markup.read_html",
    ".xhtml": "markup.read_html",
    ".docx": "docx.read_docx",
    ".epub": "epub.read_epub",
    ".pdf": "pdf.read_pdf",
    ".json": "keyed.read_json",
    ".pkl": "keyed.read_pickle",
    ".pickle": "keyed.read_pickle",
}
_NOT_TEXT = ("docx.read_docx", "epub.read_epub", "pdf.read_pdf", "keyed.read_pickle")


def read_file(filename: str, data: bytes, *, allow_pickle: bool = False, encoding: str = "") -> list[ParsedBook]:
    path = PurePath(filename)
    reader = READERS.get(path.suffix.lower())
    if path.suffix.lower() == ".doc":
        raise Refused(_("This is Word’s old format (.doc). Open it in Word or LibreOffice, and save it as DOCX."))
    if reader is None:
        message = _("“{suffix}” files cannot be read. Use text, Markdown, HTML, DOCX, EPUB, PDF or JSON.")
        raise Refused(message.format(suffix=path.suffix))
    if reader == "keyed.read_pickle" and not allow_pickle:
        raise Refused(_("A pickle can be added only from the command line, with “plothole add_books”."))
    check_size(len(data))
    if not data:
        raise Refused(_("The file is empty."))
    module, function = reader.split(".")
    read = getattr(import_module(f"{__package__}.{module}"), function)
    if reader in _NOT_TEXT:
        return read(path.stem, data)
    if module != "keyed":  # which holds many books
        check_prose_size(len(data))
    encoding = encoding or detect_encoding(data)
    return [replace(book, encoding=encoding) for book in read(path.stem, data, encoding)]
