"""Text files that come without a system's name. Beside a table of summaries, they are the texts of its books."""

from pathlib import PurePath

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from plothole.exchange.imports.batch import Batch, first_few
from summarization.errors import Refused
from summarization.library import text_of_file
from summarization.text.books import read_books
from summarization.text.cleaning import normalize

TextFiles = list[tuple[str, bytes]]


def read_as_sources(batch: Batch, files: TextFiles) -> None:
    """Call it once all tables are read."""
    if batch.problems:  # then the books of a refused table are not known
        return
    books = {record.summary.book for record in batch.summaries}
    taken = []
    for name, data in files:
        with batch.at(name):
            key = _book_of(PurePath(name), books)
            (parsed,) = read_books(name, data, encoding=batch.options.encoding)
            batch.sources.setdefault(key, {}).setdefault(text_of_file(parsed), name)
            taken.append(name)
    if taken:
        note = ngettext(
            "{count:,} text file has the name of a book in the table, so it is read as that book’s text: {files}",
            "{count:,} text files have the names of books in the table, so they are read as those books’ texts: "
            "{files}",
            len(taken),
        )
        batch.notes.append(note.format(count=len(taken), files=first_few(taken, 3)))


def _book_of(path: PurePath, books: set[str]) -> str:
    if not books:
        raise Refused(_("A text file is read as one summary, and its file name as the book. Give the system's name."))
    for key in map(normalize, (path.stem, path.name)):
        if key in books:
            return key
    problem = _(
        "The table has no book called “{book}”. If this file is a book’s text, give it the name of its book, "
        "such as “{example}”. If it is a summary, give the system’s name."
    )
    raise Refused(problem.format(book=path.stem, example=f"{min(books)}{path.suffix}"))
