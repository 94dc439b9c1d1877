"""One book from a folder or a zip of chapter files."""

import unicodedata
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from summarization.errors import Refused
from summarization.text.books.files import read_file
from summarization.text.books.order import is_numbered, place_in_book
from summarization.text.books.parsed import ParsedBook
from summarization.text.cleaning import count_words, storable
from summarization.text.decoding import check_prose_size, check_size
from summarization.text.translation import gettext as _

Folder = Sequence[tuple[str, Callable[[], bytes]]]  # each file's path inside it, and how to read the file

NOVEL_WORDS = 30_000
_CHAPTERS = ("", ".txt", ".text", ".md", ".markdown", ".html", ".htm", ".xhtml", ".docx", ".pdf")
# These cannot be read, but to skip one could lose a chapter.
_OTHER_DOCUMENTS = (".doc", ".docm", ".odt", ".rtf", ".hwp", ".hwpx", ".pages", ".gdoc", ".wps", ".mht", ".tex")
_WHOLE_BOOKS = (".epub", ".mobi", ".azw", ".azw3", ".fb2", ".zip")
_NOT_CHAPTERS = ("cover", "readme", "license", "licence", "toc", "표지", "목차")
_LEFT_BY_PROGRAMS = (".", "~$", "__MACOSX")
_FRONTS_OF_BOOKS = ("Project Gutenberg header", "Project Gutenberg boilerplate", "tags, summary and opening notes")


def read_chapters(key: str, folder: Folder, encoding: str) -> ParsedBook:
    book = ParsedBook(key)
    files = _choose_chapters(book, folder)
    chapters: dict[str, ParsedBook] = {}
    file_size = text_size = 0
    for path, read in files:
        try:
            data = read()
            (chapter,) = read_file(path, data, encoding=encoding)
        except Refused as refusal:
            message = _("“{file}” cannot be read, so the book was not added. {problem}")
            raise Refused(message.format(file=path, problem=refusal)) from None
        file_size += len(data)
        text_size += len(chapter.text)
        check_size(file_size)
        check_prose_size(text_size)
        if chapter.text:
            chapters[path] = chapter
        else:
            book.skipped.append(path)
    if not chapters:
        raise Refused(_("It contains no chapters. Chapters can be text, Markdown, HTML, DOCX or PDF files."))
    _check_for_whole_books(chapters)
    _check_for_copies(chapters)
    _join(book, chapters)
    return book


def _choose_chapters(book: ParsedBook, folder: Folder) -> Folder:
    """In reading order. The other files are noted as skipped."""
    files = []
    by_name: dict[PurePosixPath, str] = {}
    entries = [(_path_of(name), read) for name, read in folder]
    # A browser saves a page's frames and pictures in a folder beside it.
    parts_of_pages = {f"{path.stem}_files" for path, _read in entries if path.suffix in (".html", ".htm")}
    for path, read in entries:
        suffix = path.suffix.lower()
        if litter := _left_by_a_program(path, parts_of_pages):
            book.skipped.append(litter)
        elif suffix in _WHOLE_BOOKS:
            raise Refused(_several_books(str(path)))
        elif path.match("META-INF/container.xml"):
            raise Refused(_("This is an EPUB that was unpacked or renamed. Add it as one .epub file."))
        elif suffix not in _CHAPTERS + _OTHER_DOCUMENTS or path.stem.lower() in _NOT_CHAPTERS or not path.name:
            book.skipped.append(str(path))
        elif twin := by_name.get(path.with_suffix("")):
            raise Refused(_same_chapter(twin, str(path)))
        else:
            by_name[path.with_suffix("")] = str(path)
            files.append((str(path), read))
    return sorted(files, key=lambda file: place_in_book(file[0]))


def _path_of(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", storable(name)).replace("\\", "/"))


def _left_by_a_program(path: PurePosixPath, parts_of_pages: set[str]) -> str:
    """The hidden file, or the program's folder that it is in."""
    for depth, part in enumerate(path.parts, start=1):
        if part.startswith(_LEFT_BY_PROGRAMS) or part in parts_of_pages:
            return str(PurePosixPath(*path.parts[:depth]))
    return ""


def _check_for_copies(chapters: dict[str, ParsedBook]) -> None:
    by_text: dict[str, str] = {}
    for path, chapter in chapters.items():
        if twin := by_text.get(chapter.text):
            raise Refused(_same_chapter(twin, path))
        by_text[chapter.text] = path


def _same_chapter(path: str, other: str) -> str:
    return _("“{file}” and “{other}” seem to be the same chapter. Remove one of them.").format(file=path, other=other)


def _check_for_whole_books(chapters: dict[str, ParsedBook]) -> None:
    with_own_front, novels = [], []
    for path, chapter in chapters.items():
        if any(part["what"] in _FRONTS_OF_BOOKS for part in chapter.left_out):
            with_own_front.append(path)
        if count_words(chapter.text) >= NOVEL_WORDS:
            novels.append(path)
    if len(with_own_front) > 1:
        raise Refused(_several_books(with_own_front[0]))
    unnumbered = [path for path in novels if not is_numbered(PurePosixPath(path).name)]
    if len(novels) > 1 and unnumbered:
        advice = _("If the files are volumes of one book, put numbers in their names.")
        raise Refused(f"{_several_books(unnumbered[0])} {advice}")


def _several_books(path: str) -> str:
    message = _(
        "“{file}” seems to be a whole book, not a chapter. A folder or a zip is read as one book, "
        "so add whole books as separate files."
    )
    return message.format(file=path)


def _join(book: ParsedBook, chapters: dict[str, ParsedBook]) -> None:
    book.chapters = list(chapters)
    book.text = "\n\n".join(chapter.text for chapter in chapters.values())
    book.title = _shared({chapter.title for chapter in chapters.values()})
    book.author = _shared({chapter.author for chapter in chapters.values()})
    book.language = _shared({chapter.language for chapter in chapters.values()})
    book.encoding = ", ".join(sorted({chapter.encoding for chapter in chapters.values()} - {""}))
    for path, chapter in chapters.items():
        for part in chapter.left_out:
            book.left_out.append(part | {"what": f"{part['what']} ({path})"})
    book.skipped = sorted(set(book.skipped))
    if book.skipped:
        book.left_out.append({"what": "skipped files", "words": 0, "excerpt": ", ".join(book.skipped)})


def _shared(values: set[str]) -> str:
    """What only some chapters say may be true only of them."""
    return values.pop() if len(values) == 1 else ""
