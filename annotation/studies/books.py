"""A study's books. A key names one book in a study, and may name another in the next study."""

from collections.abc import Mapping

from django.apps import apps
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import EventList, Study
from annotation.models.events import log
from summarization.common.access import Person
from summarization.common.database import exclusively, in_batches
from summarization.errors import Refused
from summarization.library import clean_name, digest_of_text, store_file, store_text, text_of_file
from summarization.models import Book, BookText, Run, Summary
from summarization.summarizing import books_of
from summarization.text.books.parsed import ParsedBook

# What else a study has on a book, with the way from there to the study.
_ON_A_BOOK = {
    "annotation.EventList": "study",
    "annotation.Study_books_left_out": "study",
    "annotation.SampleDraw_books": "sampledraw__study",
    "annotation.SampleDraw_practice_books": "sampledraw__study",
    "scoring.Judge_example_books": "judge__rater__study",
}


def books_in(study: Study) -> QuerySet[Book]:
    """Those of all its own systems, whether or not it holds them now."""
    return books_of(study.own_systems)


def books_by_key(study: Study) -> dict[str, Book]:
    books = {book.key: book for book in books_in(study)}
    return books | {book.key: book for book in books_of(study.systems.all())}


def library_books(keys: list[str], texts: Mapping[str, str]) -> dict[str, Book]:
    """By key. One whose text is not the one given in `texts` is another book."""
    found = {}
    for some in in_batches(keys):
        for book in Book.objects.filter(study_slug="", key__in=some):
            if book.key not in texts or _digest(book) == digest_of_text(texts[book.key]):
                found[book.key] = book
    return found


def book_to_take(study: Study, book: Book, text: str, *, may_replace: bool = False) -> Book | None:
    """The book in which this text can be stored as the source, or None if it has that text already.

    Where the library or another study has the book too, this study's summaries move to a book of its own.
    """
    stored = _digest(book)
    if stored == digest_of_text(text):
        return None
    own = _own_summaries(study, book)
    is_alone = bool(book.study_slug) and not book.summaries.exclude(pk__in=own).exists()
    can_move = _can_move(study, own)
    if not stored and not can_move and book.study_slug != study.slug:
        raise Refused(_("“{key}” belongs to another study or the library. Add its text there.").format(key=book.key))
    if stored and (not can_move or _has_used_its_text(study, book)):
        raise Refused(
            _("“{key}” already has another text. It cannot be replaced, because work depends on it.").format(
                key=book.key
            )
        )
    if stored and is_alone and not may_replace:
        problem = _("“{key}” already has another text. To replace it, add the book’s file under Contents.")
        raise Refused(problem.format(key=book.key))
    if not stored and (is_alone or not can_move):
        return book
    details = {} if stored else {"title": book.title, "author": book.author, "language": book.language}
    copy = Book.objects.create(key=book.key, study_slug=study.slug, **details)
    _move(study, book, copy)
    return copy


def give_source(study: Study, book: Book, text: str) -> bool:
    """Returns whether that was news."""
    taker = book_to_take(study, book, text)
    if taker:
        store_text(taker, text)
    return taker is not None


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
    return _("The study has another book with the key “{key}”, so it cannot have both.").format(key=book.key)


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
            had_a_text = bool(_digest(book))
            if taker := book_to_take(self.study, book, text, may_replace=True):
                store_file(taker, parsed, text)
                log(self.study, self.actor, gettext_noop("added a text"), key)
            if taker and had_a_text:
                notes.append(_("The earlier text of “{key}” is replaced.").format(key=key))
        return taker


def _digest(book: Book) -> str:
    return BookText.objects.filter(book=book).values_list("digest", flat=True).first() or ""


def _own_summaries(study: Study, book: Book) -> QuerySet[Summary]:
    return book.summaries.filter(system__in=study.own_systems)


def _can_move(study: Study, summaries: QuerySet[Summary]) -> bool:
    """Those that Plothole wrote stay with their book, unless they came in a zip and no other study has them."""
    written = summaries.exclude(system__settings={})
    has_text = Q(book__content__isnull=False)
    was_run_here = Q(system__runs__job__in=Run.WRITING_JOBS) | Q(system__study_slug="")
    others = Study.objects.exclude(pk=study.pk)
    is_borrowed = Q(system__study_slug__in=others.values("slug"))
    is_lent = Q(system__studies__in=others)
    return not written.filter((has_text & was_run_here) | is_borrowed | is_lent).exists()


def _has_used_its_text(study: Study, book: Book) -> bool:
    was_shown = Q(source_seen_at__isnull=False) | Q(source_shown__gt="")
    return (
        study.tasks.filter(was_shown, summary__book=book).exists()
        or study.annotations.filter(task__summary__book=book).exclude(evidence=[]).exists()
        or study.event_lists.filter(book=book, origin=EventList.Origin.BOOK).exists()
    )


def _move(study: Study, old: Book, new: Book) -> None:
    """All that the study has on the one book goes to the other."""
    its_runs = Run.objects.filter(Q(system__in=study.own_systems) | Q(arguments__study=study.pk))
    if run := its_runs.exclude(job="summarize").filter(Q(status__in=Run.ACTIVE) | Q(batches__isnull=False)).first():
        raise Refused(_("“{run}” is still running. Try again when it has ended.").format(run=run))
    summaries = _own_summaries(study, old)
    apps.get_model("scoring", "TextMeasure").objects.filter(summary__in=summaries).delete()  # made anew when needed
    Summary.objects.filter(pk__in=summaries).update(book=new)
    for table, way_to_study in _ON_A_BOOK.items():
        apps.get_model(table).objects.filter(book=old, **{way_to_study: study}).update(book=new)
    if old.study_slug and not old.summaries.exists():
        old.calls.update(book=new)
        old.delete()
