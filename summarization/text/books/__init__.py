"""Book files of every format in, prose in reading order out."""

from functools import partial
from pathlib import PurePath

from summarization.text.archives import Archive
from summarization.text.books.chapters import Folder, read_chapters
from summarization.text.books.files import read_file
from summarization.text.books.parsed import ParsedBook
from summarization.text.decoding import check_size


def read_books(name: str, data: bytes | Folder, *, allow_pickle: bool = False, encoding: str = "") -> list[ParsedBook]:
    if not isinstance(data, bytes):
        return [read_chapters(name, data, encoding)]
    path = PurePath(name)
    if path.suffix.lower() != ".zip":
        return read_file(name, data, allow_pickle=allow_pickle, encoding=encoding)
    check_size(len(data))
    archive = Archive(data)
    folder = [(archive.as_typed(member), partial(archive.read, member)) for member in archive.names]
    return [read_chapters(path.stem, folder, encoding)]
