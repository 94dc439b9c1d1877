"""Plain text: Project Gutenberg's wrapping paper, and hard line wraps."""

import re
import unicodedata
from itertools import pairwise

from summarization.text.books.cut_words import SOFT_HYPHEN, mark_cut_words, without_soft_hyphens
from summarization.text.books.parsed import ParsedBook
from summarization.text.cleaning import normalize
from summarization.text.decoding import check_prose_size, decode
from summarization.text.languages import tag_for_name

_START = re.compile(r"^[ \t]*\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,300}\*{3}", re.I | re.M)
_END = re.compile(r"^[ \t]*(?:\*{3} ?END OF TH(?:E|IS)|End of(?: the| this)?) Project Gutenberg", re.I | re.M)
_SMALL_PRINT_END = re.compile(r"^\*+ ?END ?\*? ?THE SMALL PRINT.*", re.I | re.M)  # which closes the oldest headers
_AOZORA_MARK = re.compile(r"［＃[^］\n]{0,200}］|｜(?=[^｜《\n]{1,50}《)|《[ぁ-ゟァ-ヿ]{1,50}》")
_CREDIT = re.compile(r"\s*(?:Produced|E-?text prepared) by .{0,400}?\n\n", re.S)
_WORD = re.compile(r"\w+(?:-\w+)*")
FINISHED = tuple(".!?…:\"'”’»)。！？」』")


def read_text(key: str, data: bytes, encoding: str = "") -> list[ParsedBook]:
    return [from_plain_text(key, decode(data, encoding))]


def from_plain_text(key: str, text: str) -> ParsedBook:
    check_prose_size(len(text))
    book = ParsedBook(key)
    text = strip_gutenberg(book, normalize(text).replace("\xa0", " "))
    book.text = mend_wraps(_without_aozora_marks(book, text))
    return book


def strip_gutenberg(book: ParsedBook, text: str) -> str:
    """The text between Project Gutenberg's header and footer. The header fills gaps in the book's details."""
    if start := _START.search(text) or _SMALL_PRINT_END.search(text, 0, 50_000):
        credit = _CREDIT.match(text, start.end())
        header, text = text[: (credit or start).end()], text[(credit or start).end() :]
        book.title = _header_field(header, "Title") or book.title
        book.author = book.author or _header_field(header, "Author")
        language = _header_field(header, "Language")
        book.language = book.language or tag_for_name(language)
        book.leave_out("Project Gutenberg header", header)
    if end := _END.search(text):
        book.leave_out("Project Gutenberg footer", text[end.start() :])
        text = text[: end.start()]
    return text.strip()


def mend_wraps(text: str, *, typeset: bool = False) -> str:
    """One line a paragraph, with a blank line between paragraphs."""
    text = mark_cut_words(text.replace("\f", "\n"))
    lines = [line.strip() for line in text.split("\n")]
    width = _wrap_width(lines)
    if not width:
        paragraphs = map(str.strip, without_soft_hyphens(text).split("\n"))
        return "\n\n".join(filter(None, paragraphs))
    # Without blank lines between paragraphs, only a short line shows where one ends.
    spaced = lines.count("") * 40 >= len(lines)
    vocabulary = set(_WORD.findall(without_soft_hyphens(text).lower()))
    parts = []
    for line, following in pairwise([*lines, ""]):
        if line:
            ends = not following or (not spaced and len(line) < width * 0.8 and _may_end(line, following, width))
            parts.append(line + "\n\n" if ends else _continued(line, following, vocabulary, typeset))
    return "".join(parts).replace(SOFT_HYPHEN, "").strip()


def _without_aozora_marks(book: ParsedBook, text: str) -> str:
    """Aozora Bunko's typesetting notes, and its readings in kana."""
    book.leave_out("readings and typesetting notes", " ".join(_AOZORA_MARK.findall(text)))
    return _AOZORA_MARK.sub("", text)


def _may_end(line: str, following: str, width: int) -> bool:
    if line.endswith(SOFT_HYPHEN):
        return False
    return not following[0].islower() and (line.endswith(FINISHED) or len(line) < width / 2)


def _wrap_width(lines: list[str]) -> int:
    """The column at which the text was wrapped, or 0 if its lines are whole paragraphs."""
    continued = [line for line, following in pairwise(lines) if line and following]
    if not continued:
        return 0
    width = sorted(map(len, continued))[len(continued) * 9 // 10]
    unfinished = sum(not line.endswith(FINISHED) and len(line) > width * 0.6 for line in continued)
    return width if width <= 200 and unfinished * 3 >= len(continued) else 0


def _continued(line: str, following: str, vocabulary: set[str], typeset: bool) -> str:
    """The line, ready to have the next one appended."""
    if line[-1] == SOFT_HYPHEN:
        return line
    if line[-1] in "-\u2010" and line[-2:-1].isalpha():
        # The rest of the book shows whether the hyphen belongs to the word.
        head, tail = _WORD.findall(line.lower())[-1], "".join(_WORD.findall(following.lower())[:1])
        broken = f"{head}-{tail}" not in vocabulary and (typeset or head + tail in vocabulary)
        return line[:-1] if broken and following[0].islower() else line
    # Chinese and Japanese put no space between words.
    unspaced = all(unicodedata.east_asian_width(c) in "WF" and not "가" <= c <= "힣" for c in (line[-1], following[0]))
    return line if unspaced else line + " "


def _header_field(header: str, name: str) -> str:
    match = re.search(rf"^{name}: *(.+)", header, re.M)
    return match[1].strip() if match else ""
