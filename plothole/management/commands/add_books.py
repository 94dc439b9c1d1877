from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from annotation.studies.books import StudyShelf
from annotation.studies.finding import find_study
from plothole.management import base
from summarization.errors import Refused
from summarization.library import add_books


class Command(base.Command):
    help = "Add books from text, Markdown, HTML, EPUB, PDF, JSON or pickle files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--study", metavar="SLUG", help="give the texts to this study's books, not to the library")
        base.add_encoding_argument(parser)

    def handle(self, *, files: list[Path], **options: Any) -> None:
        readers = ((path.name, partial(base.read_file, path)) for path in files)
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
