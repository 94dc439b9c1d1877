"""Adding books and summaries."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.models import NAME_LENGTH, Book, BookText, Summary
from summarization.text.books import read_books
from summarization.text.books.parsed import ParsedBook
from summarization.text.cleaning import count_words, normalize, storable
from summarization.text.languages import language_tag
from summarization.text.scripts import reading_length
from summarization.text.sentences import split_sentences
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
    already_there: list[str] = field(default_factory=list)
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


def add_books(
    files: Iterable[tuple[str, Callable[[], bytes]]], *, allow_pickle: bool = False, encoding: str = ""
) -> AddedBooks:
    """Add each (name, read) file. One that cannot be added does not hold up the rest."""
    result = AddedBooks()
    for name, read in files:
        try:
            parsed_books = read_books(name, read(), allow_pickle=allow_pickle, encoding=encoding)
        except Refused as refusal:
            result.problems.append(f"{name}: {refusal}")
            continue
        # The authors' release keys books by their whole file names, and a text belongs with its summaries.
        if len(parsed_books) == 1 and Book.objects.filter(key=storable(name)).exists():
            parsed_books[0].key = name
        for parsed in parsed_books:
            try:
                if book := add_book(parsed):
                    result.books.append(book)
                    if parsed.encoding:
                        result.encodings[name] = parsed.encoding
                else:
                    note = _("{file}: “{key}” is already here, with the same text.")
                    result.already_there.append(note.format(file=name, key=parsed.key))
            except Refused as refusal:
                result.problems.append(f"{name}: {refusal}")
    return result


def add_book(parsed: ParsedBook) -> Book | None:
    """The book, or None if it is already here."""
    key, text = clean_name(parsed.key, "book"), normalize(parsed.text)
    if not text:
        raise Refused(_("“{key}” is empty: it holds no prose.").format(key=key))
    digest = hashlib.sha256(text.encode()).hexdigest()
    details = {
        "title": " ".join(storable(parsed.title).split())[:500],
        "author": " ".join(storable(parsed.author).split())[:500],
        "language": storable(parsed.language).strip()[:35],
        "words": count_words(text),
    }
    with exclusively("library"):
        if twin := Book.objects.filter(content__digest=digest).first():
            if twin.key == key:
                return None
            raise Refused(_("“{key}” is a duplicate: “{twin}” has the same text.").format(key=key, twin=twin.key))
        if BookText.objects.filter(book__key=key).exists():
            raise Refused(_("There is already a book “{key}”, with another text. Rename the file.").format(key=key))
        book, _created = Book.objects.update_or_create(key=key, defaults=details)
        BookText.objects.create(book=book, text=text, digest=digest, left_out=parsed.left_out)
    return book


def add_source(book: Book, text: str) -> bool:
    """Give its text to a book that is known by its summaries. Returns whether that was news."""
    if stored := BookText.text_of(book):
        if stored != text:
            raise Refused(_("“{key}” already has another text, which is never overwritten.").format(key=book.key))
        return False
    digest = hashlib.sha256(text.encode()).hexdigest()
    if BookText.objects.filter(digest=digest).exists():  # as one passage may be, to be put into two languages
        digest = hashlib.sha256(f"{book.key} {digest}".encode()).hexdigest()
    BookText.objects.create(book=book, text=text, digest=digest)
    Book.objects.filter(pk=book.pk).update(words=count_words(text))
    return True


def remove_book(book: Book) -> None:
    with exclusively("library"):
        if book.summaries.exists() or book.calls.exists():
            raise Refused(_("This book has summaries or paid calls, so it stays."))
        book.delete()


def build_summary(raw: str, language: str = "") -> Summary:
    """An unsaved summary, still without its book and system."""
    text, language = clean_summary(raw), language_tag(language)
    lengths = {"words": count_words(text), "reading_words": reading_length(text)}
    return Summary(text=text, language=language, sentences=split_sentences(text, language), **lengths)
