import os
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from annotation.studies.books import StudyShelf
from annotation.studies.finding import find_study
from plothole.management import base
from summarization.errors import Refused
from summarization.library import add_books
from summarization.text.archives import MAX_MEMBERS
from summarization.text.books.chapters import Folder


class Command(base.Command):
    help = "Add books from text, Markdown, HTML, DOCX, EPUB, PDF, JSON or pickle files, or from folders of chapters."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="+", type=Path, metavar="FILE", help="book files; a folder or a zip is read as one book"
        )
        parser.add_argument("--study", metavar="SLUG", help="give the texts to this study's books, not to the library")
        base.add_encoding_argument(parser)

    def handle(self, *, files: list[Path], **options: Any) -> None:
        readers = ((_name_of(path), partial(_read, path)) for path in files)
        shelf = StudyShelf(find_study(options["study"]), None) if options["study"] else None
        result = add_books(readers, allow_pickle=True, encoding=options["encoding"], shelf=shelf)
        for name, encoding in result.encodings.items():
            self.tell(f"Read {name} as {encoding}.")
        for book in result.books:
            self.stdout.write(f"Added {book.key}: {book.words:,} words.")
            for part in book.content.left_out:
                self.tell(f"  Left out of {book.key}: {part['what']}, {part['words']:,} words.")
        for note in result.notes:
            self.tell(note)
        if result.problems:
            raise Refused(*result.problems)


def _name_of(path: Path) -> str:
    return path.resolve().name if path.name in ("", "..") else path.name


def _read(path: Path) -> bytes | Folder:
    if not path.is_dir():
        return base.read_file(path)
    files = []
    for folder, _folders, names in os.walk(path, onerror=_refuse, followlinks=True):
        for name in names:
            file = Path(folder, name)
            files.append((file.relative_to(path).as_posix(), partial(base.read_file, file)))
        if len(files) > MAX_MEMBERS:
            raise Refused(f"The folder holds more than {MAX_MEMBERS:,} files, which is the limit.")
    return files


def _refuse(error: OSError) -> NoReturn:
    raise Refused(f"{error.filename}: {error.strerror}.")
