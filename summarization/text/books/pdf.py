"""PDF with a text layer, without its page numbers and running heads."""

import io
import re
from collections import defaultdict

from pypdf import PdfReader

from summarization.errors import Refused
from summarization.text.books.parsed import ParsedBook
from summarization.text.books.plain import FINISHED, mend_wraps, strip_gutenberg
from summarization.text.cleaning import storable
from summarization.text.translation import gettext as _

MAX_PAGES = 10_000
_PAGE_NUMBER = re.compile(r"[-–—\[( ]*(?:[Pp]age )?(?:\d{1,5}|[ivx]{1,6})(?: ?(?:of|/) ?\d{1,5})?[-–—\]) ]*")
_NUMBER = re.compile(r"\b\d{1,5}\b")
_HEADING = re.compile(r"(?:chapter|part|book|section) \d+", re.IGNORECASE)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})


def read_pdf(key: str, data: bytes) -> list[ParsedBook]:
    book = ParsedBook(key)
    texts = _extract_pages(book, data)
    if sum(len(text.strip()) for text in texts) < 10 * max(1, len(texts)):
        raise Refused(_("The PDF has no text, so it is probably scanned. Run it through OCR first."))
    pages = [_lines_of(text) for text in texts]
    _drop_page_furniture(book, pages)
    text = "\n".join(line for page in pages for line in page).translate(_LIGATURES)
    book.text = mend_wraps(strip_gutenberg(book, text), typeset=True)
    return [book]


def _extract_pages(book: ParsedBook, data: bytes) -> list[str]:
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise Refused(_("The PDF is locked with a password or DRM. Use a copy without it."))
        if len(reader.pages) > MAX_PAGES:
            raise Refused(_("The PDF has more than {limit:,} pages, which is the limit.").format(limit=MAX_PAGES))
        if details := reader.metadata:
            book.title, book.author = str(details.title or ""), str(details.author or "")
        book.language = str(reader.root_object.get("/Lang", ""))
        return [page.extract_text() for page in reader.pages]
    except Refused:
        raise
    except Exception as error:  # pypdf lets nearly every built-in error escape from a damaged file
        if b"/Encrypt" in data:
            raise Refused(_("The PDF is locked with a password or DRM. Use a copy without it.")) from error
        raise Refused(_("The file is broken: it cannot be read as a PDF.")) from error


def _lines_of(page: str) -> list[str]:
    """With the spaces at their ends, which in Korean tell a break between words from one inside a word."""
    return [line for line in re.split("[\r\n]", storable(page)) if line.strip()]


def _drop_page_furniture(book: ParsedBook, pages: list[list[str]]) -> None:
    found_on = defaultdict(set)
    for index, page in enumerate(pages):
        for line in page[:2] + page[-2:]:
            for shape in _shapes(line.strip(), index):
                found_on[shape].add(index)

    def is_running(line: str, index: int) -> bool:
        """On many pages or, like a chapter's title, on several in a row."""
        is_prose = _is_sentence(line)
        for where in (found_on[shape] for shape in _shapes(line, index)):
            in_a_row = len(where.intersection(range(index - 4, index + 5))) >= 3 and not is_prose
            if in_a_row or len(where) >= max(3, len(pages) * 0.4):
                return True
        return False

    dropped = []
    for index, page in enumerate(pages):
        for edge in (0, -1, 0, -1):
            line = page[edge].strip() if page else ""
            if line and (_PAGE_NUMBER.fullmatch(line) or is_running(line, index)):
                dropped.append(page.pop(edge))
    book.leave_out("page numbers and running heads", " ".join(dropped))


def _is_sentence(line: str) -> bool:
    """A title can end like one too, but stands after its page's number or in capitals."""
    is_title = line[0].isdigit() or (line.isupper() and line[0].isalpha())
    return line.endswith(FINISHED) and not is_title


def _shapes(line: str, index: int) -> list[tuple[str, int, str]]:
    """What stays the same from page to page: the whole line, or all but a number that is in step with the pages."""
    is_prose = _is_sentence(line) or _HEADING.fullmatch(line)
    numbers = [] if is_prose else _NUMBER.finditer(line[:200])
    return [(line, 0, ""), *((line[: n.start()], int(n[0]) - index, line[n.end() :]) for n in numbers)]
