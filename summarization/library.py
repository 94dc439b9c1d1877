"""Adding books and summaries."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.models import NAME_LENGTH, Book, BookText, Summary
from summarization.text.books import read_books
from summarization.text.books.chapters import Folder
from summarization.text.books.parsed import ParsedBook
from summarization.text.cleaning import count_words, normalize, storable
from summarization.text.languages import language_tag
from summarization.text.measuring import Measures, measure, measuring_texts
from summarization.text.summaries import clean_summary
from summarization.text.tokens import Tokenizer, load_tokenizer

_NO_NAME = {
    "book": gettext_noop("The book has no name."),
    "system": gettext_noop("The system has no name."),
    "rater": gettext_noop("The rater has no name."),
    "validator": gettext_noop("The validator has no name."),
    "judge": gettext_noop("The judge has no name."),
    "judge run": gettext_noop("The judge run has no name."),
}
_LONG_NAME = {
    "book": gettext_noop("The book's name “{name}…” is longer than {limit} characters."),
    "system": gettext_noop("The system's name “{name}…” is longer than {limit} characters."),
    "rater": gettext_noop("The rater's name “{name}…” is longer than {limit} characters."),
    "validator": gettext_noop("The validator's name “{name}…” is longer than {limit} characters."),
    "judge": gettext_noop("The judge's name “{name}…” is longer than {limit} characters."),
    "judge run": gettext_noop("The judge run's name “{name}…” is longer than {limit} characters."),
}


@dataclass
class AddedBooks:
    books: list[Book] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    encodings: dict[str, str] = field(default_factory=dict)  # by file


def get_tokenizer(*, try_again: bool = False) -> Tokenizer:
    return load_tokenizer(settings.HOME, settings.TOKENIZER_DIR, try_again=try_again)


def clean_name(name: str, what: str) -> str:
    """A book's key or a system's or rater's name. macOS decomposes the accents in file names, so compose them."""
    name = unicodedata.normalize("NFC", " ".join(storable(name).split()))
    if not name:
        raise Refused(_(_NO_NAME[what]))
    if len(name) > NAME_LENGTH:
        raise Refused(_(_LONG_NAME[what]).format(name=name[:40], limit=NAME_LENGTH))
    return name


class Shelf(Protocol):
    """Where books are added: the library, or one study."""

    def has(self, key: str) -> bool: ...

    def add(self, parsed: ParsedBook, notes: list[str]) -> Book | None:
        """None if it is already there."""


class Library:
    def has(self, key: str) -> bool:
        return Book.objects.filter(key=key).exists()

    def add(self, parsed: ParsedBook, notes: list[str]) -> Book | None:
        key = clean_name(parsed.key, "book")
        had_no_text = list(Book.objects.filter(key=key, content=None).exclude(study_slug=""))
        book = add_book(parsed)
        for namesake in had_no_text:
            if BookText.objects.filter(book=namesake).exists():
                note = _("“{key}” is now the source of the summaries that were imported under that key into {study}.")
            else:
                note = _(
                    "The study {study} also has a book “{key}”. "
                    "It may be a different book, so it is left without a text. "
                    "To give it this text, add the file under Set up → Contents in that study, or with --study."
                )
            notes.append(note.format(key=key, study=namesake.study_slug))
        return book


def add_books(
    files: Iterable[tuple[str, Callable[[], bytes | Folder]]],
    *,
    allow_pickle: bool = False,
    encoding: str = "",
    shelf: Shelf | None = None,
) -> AddedBooks:
    """Add each (name, read) file or folder. One that cannot be added does not hold up the rest."""
    shelf = shelf or Library()
    result = AddedBooks()
    for name, read in files:
        try:
            parsed_books = read_books(name, read(), allow_pickle=allow_pickle, encoding=encoding)
        except Refused as refusal:
            result.problems.append(f"{name}: {refusal}")
            continue
        # The authors' release keys books by their whole file names, and a text belongs with its summaries.
        if len(parsed_books) == 1 and shelf.has(storable(name)):
            parsed_books[0].key = name
        for parsed in parsed_books:
            try:
                if book := shelf.add(parsed, result.notes):
                    result.books.append(book)
                    result.notes += _notes_on_chapters(name, parsed)
                    if parsed.encoding:
                        result.encodings[name] = parsed.encoding
                else:
                    note = _("{file}: “{key}” is already here, with the same text.")
                    result.notes.append(note.format(file=name, key=parsed.key))
            except Refused as refusal:
                result.problems.append(f"{name}: {refusal}")
    return result


def _notes_on_chapters(name: str, parsed: ParsedBook) -> list[str]:
    notes = []
    if parsed.chapters:
        note = _("{file} was read as one book, in this order: {chapters}.")
        notes.append(note.format(file=name, chapters=", ".join(parsed.chapters)))
    if parsed.skipped:
        note = _("{file}: these are not chapters, and were skipped: {skipped}.")
        notes.append(note.format(file=name, skipped=", ".join(parsed.skipped)))
    return notes


def add_book(parsed: ParsedBook) -> Book | None:
    """To the library. Returns None if it is already here."""
    key, text = clean_name(parsed.key, "book"), text_of_file(parsed)
    digest = digest_of_text(text)
    library = Book.objects.filter(study_slug="")
    with exclusively("library"):
        if library.filter(key=key, content__digest=digest).exists():
            return None
        if twin := library.filter(content__digest=digest).first():
            raise Refused(_("“{key}” is a duplicate: “{twin}” has the same text.").format(key=key, twin=twin.key))
        if library.filter(key=key, content__isnull=False).exists():
            problem = _(
                "There is already a book “{key}” with a different text, and it is not replaced. "
                "If this is the same file, an earlier version of Plothole read it differently. "
                "Rename the file to add it as another book."
            )
            raise Refused(problem.format(key=key))
        if imported := Book.objects.filter(key=key, content__digest=digest).first():
            Book.objects.filter(pk=imported.pk).update(study_slug="")
            return None
        book, *others = _waiting_for_a_text(key) or [Book(key=key)]
        book.study_slug = ""
        for one in (book, *others):
            store_file(one, parsed, text)
    return book


def _waiting_for_a_text(key: str) -> list[Book]:
    """The books that were imported under this key, unless studies may mean different books by it."""
    books = list(Book.objects.filter(key=key).order_by("study_slug", "pk"))
    if not books or BookText.objects.filter(book__in=books).exists():
        return []
    first, *others = books
    texts = first.summaries.values("text")
    are_one_book = all(other.summaries.filter(text__in=texts).exists() for other in others)
    return books if are_one_book else []


def text_of_file(parsed: ParsedBook) -> str:
    text = normalize(parsed.text)
    if not text:
        raise Refused(_("“{key}” is empty: no prose was found in it.").format(key=parsed.key))
    return text


def digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def store_file(book: Book, parsed: ParsedBook, text: str) -> None:
    """Give a book that has no text yet the file's text and details."""
    book.title = " ".join(storable(parsed.title).split())[:500]
    book.author = " ".join(storable(parsed.author).split())[:500]
    book.language = storable(parsed.language).strip()[:35]
    store_text(book, text, parsed.left_out)


def store_text(book: Book, text: str, left_out: Sequence[Any] = ()) -> None:
    book.words = count_words(text)
    book.save()
    BookText.objects.create(book=book, text=text, digest=digest_of_text(text), left_out=list(left_out))


def remove_book(book: Book) -> None:
    with exclusively("library"):
        if book.summaries.exists() or book.calls.exists():
            raise Refused(_("This book cannot be removed, because it has summaries or paid calls."))
        book.delete()


def build_summary(raw: str, language: str = "") -> Summary:
    """An unsaved summary, still without its book and system."""
    summary = unmeasured_summary(raw, language)
    _take_measures(summary, measure((summary.text, summary.language)))
    return summary


def unmeasured_summary(raw: str, language: str = "") -> Summary:
    return Summary(text=clean_summary(raw), language=language_tag(language))


WaitFor = Callable[[Summary], None]


@contextmanager
def measuring_summaries(summaries: list[Summary]) -> Iterator[WaitFor]:
    """Many are measured while the block runs. It gets a function that waits for one summary and all before it."""
    with measuring_texts([(summary.text, summary.language) for summary in summaries]) as measures:
        waiting = zip(summaries, measures, strict=True)

        def wait_for(summary: Summary) -> None:
            while summary.words is None:
                _take_measures(*next(waiting))

        yield wait_for


def _take_measures(summary: Summary, measures: Measures) -> None:
    sentences, summary.words, summary.reading_words = measures
    summary.sentences = summary.sentences or sentences  # a zip brings its own
