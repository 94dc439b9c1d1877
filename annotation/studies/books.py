"""A study's books. A key names one book in a study, and may name another in the next study."""

from collections.abc import Mapping

from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext as _

from annotation.models import Study
from summarization.common.access import Person, may_use_library
from summarization.common.database import exclusively, in_batches
from summarization.errors import Refused
from summarization.library import clean_name, digest_of_text, store_file, store_text, text_of_file
from summarization.models import Book, BookText, Run, Summary, System
from summarization.summarizing import books_of
from summarization.text.books.parsed import ParsedBook

# For a table that points to books: the way to its study, by the field that it begins with.
_WAYS_TO_THE_STUDY = {"study": "study", "sampledraw": "sampledraw__study", "judge": "judge__rater__study"}


def books_in(study: Study, systems: QuerySet[System] | None = None) -> QuerySet[Book]:
    """By default those of all its own systems, whether or not it holds them now."""
    systems = study.own_systems if systems is None else systems
    own = Summary.objects.filter(system__in=systems).exclude(pk__in=study.imported_elsewhere.all())
    return Book.objects.filter(Q(pk__in=own.values("book")) | Q(pk__in=books_of(systems.exclude(settings={}))))


def books_by_key(study: Study) -> dict[str, Book]:
    books = {book.key: book for book in books_in(study)}
    return books | {book.key: book for book in books_in(study, study.systems.all())}


def library_books(keys: list[str], texts: Mapping[str, str]) -> dict[str, Book]:
    """By key. One whose text is not the one given in `texts` is another book."""
    found = {}
    for some in in_batches(keys):
        for book in Book.objects.filter(study_slug="", key__in=some):
            if book.key not in texts or _digest(book) == digest_of_text(texts[book.key]):
                found[book.key] = book
    return found


def book_to_take(study: Study, book: Book, text: str, actor: Person | None) -> Book | None:
    """The book in which this text can be stored as the source, or None if it has that text already.

    Where the library or another study has the book too, this study's summaries move to a book of its own.
    """
    stored = _digest(book)
    if stored == digest_of_text(text):
        return None
    own = _own_summaries(study, book)
    can_move = _can_move(study, own)
    is_alone = bool(book.study_slug) and can_move and not book.summaries.exclude(pk__in=own).exists()
    if stored and (is_alone or not can_move or study.tasks.filter(summary__book=book).exists()):
        raise Refused(_("“{key}” already has another text, which is never overwritten.").format(key=book.key))
    if not can_move and not may_use_library(actor):
        problem = _("Another study has the same summaries of “{key}”. Ask a researcher of all studies to add its text.")
        raise Refused(problem.format(key=book.key))
    if is_alone or not can_move:
        return book
    copy = Book.objects.create(key=book.key, study_slug=study.slug)
    _move(study, book, copy)
    return copy


def give_source(study: Study, book: Book, text: str, actor: Person | None) -> Book | None:
    """Returns the book that took it, or None if it was no news."""
    taker = book_to_take(study, book, text, actor)
    if taker:
        store_text(taker, text)
    return taker


def make_room_for(study: Study, books: QuerySet[Book]) -> None:
    """These books are about to join. Each takes the place of the study's book with its key, if that is the same."""
    held = books_by_key(study)
    for book in books:
        own = held.setdefault(book.key, book)
        if own == book:
            continue
        summaries = _own_summaries(study, own)
        if _digest(own) not in ("", _digest(book)) or not summaries.exists() or not _can_move(study, summaries):
            raise Refused(another_book(book))
        _move(study, own, book)


def another_book(book: Book) -> str:
    return _("The study has another book with the key “{key}”, so it cannot hold both.").format(key=book.key)


class StudyShelf:
    """Takes the files of the books that a study knows by their summaries."""

    def __init__(self, study: Study, actor: Person | None) -> None:
        self.study = study
        self.actor = actor

    def has(self, key: str) -> bool:
        return books_in(self.study).filter(key=key).exists()

    def add(self, parsed: ParsedBook, notes: list[str]) -> Book | None:
        key, text = clean_name(parsed.key, "book"), text_of_file(parsed)
        with exclusively("library"), self.study.locked():
            book = books_by_key(self.study).get(key)
            if book is None:
                raise Refused(_("The study has no summary of a book with the key “{key}”.").format(key=key))
            if taker := book_to_take(self.study, book, text, self.actor):
                store_file(taker, parsed, text)
        return taker


def _digest(book: Book) -> str:
    return BookText.objects.filter(book=book).values_list("digest", flat=True).first() or ""


def _own_summaries(study: Study, book: Book) -> QuerySet[Summary]:
    return book.summaries.filter(system__in=study.own_systems).exclude(pk__in=study.imported_elsewhere.all())


def _can_move(study: Study, summaries: QuerySet[Summary]) -> bool:
    """They were imported, and no other study has them."""
    if summaries.exclude(system__settings={}).exists():
        return False
    others = Study.objects.filter(systems__summaries__in=summaries).exclude(pk=study.pk).distinct()
    return not any(other.all_summaries.filter(pk__in=summaries).exists() for other in others)


def _move(study: Study, old: Book, new: Book) -> None:
    """All that the study has on the one book goes to the other."""
    its_runs = Run.objects.filter(Q(system__in=study.own_systems) | Q(arguments__study=study.pk))
    if run := its_runs.exclude(job="summarize").filter(Q(status__in=Run.ACTIVE) | Q(batches__isnull=False)).first():
        raise Refused(_("“{run}” is under way. Try again when it has ended.").format(run=run))
    Summary.objects.filter(pk__in=_own_summaries(study, old)).update(book=new)
    for relation in Book._meta.get_fields(include_hidden=True):
        if relation.one_to_many and isinstance(relation.related_model, type):
            _move_rows(relation.related_model, study, old, new)
    if old.study_slug and not old.summaries.exists():
        old.calls.update(book=new)
        old.delete()


def _move_rows(table: type[Model], study: Study, old: Book, new: Book) -> None:
    for field in table._meta.fields:
        if way := _WAYS_TO_THE_STUDY.get(field.name):
            table._base_manager.filter(book=old, **{way: study}).update(book=new)
