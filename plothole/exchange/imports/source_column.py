"""The column `source` of a table of summaries, which holds either the books' texts or where the summaries are from."""

import re
from collections import defaultdict
from typing import NamedTuple

from django.utils.translation import gettext as _

from plothole.exchange.imports import cells
from plothole.exchange.imports.batch import Batch, ImportOptions, SummaryKey
from plothole.exchange.imports.guards import is_our_export
from plothole.exchange.imports.sheets import Record
from plothole.exchange.imports.summary_cells import ends_a_sentence
from plothole.exchange.imports.summary_labels import ExtraColumns
from summarization.models import NAME_LENGTH
from summarization.text.cleaning import count_words
from summarization.text.controls import control

TEXT, LABEL = "text", "label"
LONGEST_NAME = 5  # words
SHORTEST_PROSE = 12  # words, if it does not end as a sentence does
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|[\w/-]+(?:\.[\w/-]+)+", re.ASCII)  # or a file's name
_WORD = re.compile(r"[\w-]+", re.ASCII)


class _Cell(NamedTuple):
    where: str
    summary: SummaryKey
    value: str


def is_prose(value: str) -> bool:
    words = count_words(value[:2000])
    return words >= SHORTEST_PROSE or len(value) > NAME_LENGTH or (words > 1 and ends_a_sentence(value))


class SourceColumn:
    """Collects one file's cells, as only the whole column shows what it is."""

    def __init__(self) -> None:
        self._cells: list[_Cell] = []
        self._has_book_text = False
        self._first_columns: list[str] = []
        self.is_beside_translations = False

    def add(self, where: str, summary: SummaryKey, row: Record) -> None:
        self._has_book_text = self._has_book_text or bool(cells.text(row, "book_text").strip())
        if value := cells.text(row, "source").strip():
            self._cells.append(_Cell(where, summary, value))
            self._first_columns = self._first_columns or list(row)

    def hand_over(self, batch: Batch, name: str, options: ImportOptions, labels: ExtraColumns) -> str:
        """Returns how the column is read, if it is."""
        if not self._cells:
            return ""
        batch.questions.about_source = True
        meaning = options.source_column or self._meaning()
        if not meaning and self.is_beside_translations and any(is_prose(cell.value) for cell in self._cells):
            meaning = TEXT  # headings and other short lines are translated too
        choice = control(_("“The column ‘source’ holds”"), "--source-column")
        if meaning == TEXT:
            for where, summary, value in self._cells:
                batch.sources.setdefault(summary.book, {}).setdefault(value, where)
            note = _(
                "{file}: “source” is read as the book’s text. If it is a label instead, change this with {control}."
            )
            batch.notes.append(note.format(file=name, control=choice))
        elif meaning == LABEL:
            for cell in self._cells:
                labels.add_value(cell.summary, "source", cell.value)
            is_an_exported_label = is_our_export(self._first_columns) and not any(
                is_prose(cell.value) for cell in self._cells
            )
            if not is_an_exported_label:
                note = _(
                    "{file}: “source” is not read as the book’s text. "
                    "If it is the book’s text, change this with {control}."
                )
                batch.notes.append(note.format(file=name, control=choice))
        else:
            problem = _(
                "{file}: “source” has values such as “{value}”, which may be a book’s text or a label. "
                "Use {control} to say which."
            )
            shortest = min((cell.value for cell in self._cells), key=len)
            batch.problems.append(problem.format(file=name, value=shortest[:60], control=choice))
        return meaning

    def _meaning(self) -> str:
        """Empty if it cannot be told."""
        books: dict[str, set[str]] = defaultdict(set)
        for cell in self._cells:
            books[cell.value].add(cell.summary.book)
        # A text belongs to one book, so a value that several books share is no text.
        is_shared = len(books) <= len(set().union(*books.values())) / 2
        names = [value for value in books if _ADDRESS.fullmatch(value) or _WORD.fullmatch(value)]
        # Another word for each book may be a list of terms that were translated.
        if len(names) == len(books) and (is_shared or len(names) <= 2 or any(map(_ADDRESS.fullmatch, names))):
            return LABEL
        fits_a_label = all(len(value) <= NAME_LENGTH for value in books)
        if fits_a_label and (self._has_book_text or is_our_export(self._first_columns)):
            return LABEL
        prose = sum(map(is_prose, books))
        if prose > len(books) / 2 and not names and not (is_shared and fits_a_label):
            return TEXT
        is_short = all(count_words(value) <= LONGEST_NAME for value in books)
        return LABEL if is_shared and is_short and not prose else ""
