"""Which summaries stand on which page. A book's stay together, and short books share a page."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models.functions import Length

from annotation.models import Study
from scoring.analysis.readings import group_by

FULL_PAGE = 12_000  # characters of summaries
MOST_PAGES = 2_000  # far below the number of files that an import takes


class _Row(NamedTuple):
    pk: int
    book: str
    title: str
    system: str
    characters: int


class BookHeading(NamedTuple):
    key: str
    title: str
    anchor: str

    def __str__(self) -> str:
        return self.title or self.key


class Entry(NamedTuple):
    """A summary's place in the site."""

    summary: int
    book: BookHeading
    system: str
    page_address: str
    anchor: str

    @property
    def address(self) -> str:
        return f"{self.page_address}#{self.anchor}"


@dataclass
class Page:
    number: int
    books: list[BookHeading] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    characters: int = 0

    @property
    def address(self) -> str:
        return f"summaries/{self.number}.html"


def plan_pages(study: Study, systems: list[str]) -> list[Page]:
    """Books go by their keys, and a book's summaries in the order of `systems`."""
    columns = study.summaries.values_list("pk", "book__key", "book__title", "system__name", Length("text"))
    rows = [_Row(*row) for row in columns]
    full_page = max(FULL_PAGE, sum(row.characters for row in rows) / MOST_PAGES)
    places = {name: place for place, name in enumerate(systems, start=1)}
    by_book = group_by(rows, lambda row: row.book)

    pages: list[Page] = []
    for number, key in enumerate(sorted(by_book), start=1):
        if not pages or pages[-1].characters >= full_page:
            pages.append(Page(len(pages) + 1))
        page = pages[-1]
        book = BookHeading(key, by_book[key][0].title, f"b{number}")
        page.books.append(book)
        for row in sorted(by_book[key], key=lambda row: places[row.system]):
            anchor = f"{book.anchor}-{places[row.system]}"
            page.entries.append(Entry(row.pk, book, row.system, page.address, anchor))
            page.characters += row.characters
    return pages
