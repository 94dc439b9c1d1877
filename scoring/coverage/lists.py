"""Storing, editing and discarding a book's key events."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.assignment.pool import refill_pool
from annotation.lifecycle import Changes, changing
from annotation.models import EventList, KeyEvent, Study, Task
from annotation.models.coverage import MOST_EVENTS
from scoring.coverage.ledger import forget_listing
from scoring.coverage.listing import Event, evenly_spread
from summarization.common.access import Person
from summarization.errors import Refused
from summarization.models import Book, BookText
from summarization.text.passages import find_words


class Edited(NamedTuple):
    text: str
    quote: str = ""


def current_list(study: Study, book: Book) -> EventList | None:
    return EventList.objects.current().filter(study=study, book=book).first()


def events_in(event_list: EventList) -> list[Event]:
    return [Event(event.text, event.position, event.quote) for event in event_list.events.all()]


def made_elsewhere(study: Study, book: Book, model: str) -> EventList | None:
    """What the same model made of the book for another study, unless this one has discarded a list of it."""
    if study.event_lists.filter(book=book).exists():
        return None
    lists = EventList.objects.current().filter(book=book, model=model, study__language=study.language)
    return lists.filter(origin=EventList.Origin.BOOK, is_edited=False).order_by("pk").first()


def store_list(study: Study, book: Book, events: Sequence[Event], **details: Any) -> EventList:
    """If the book has got a list meanwhile, that one stays and is returned."""
    with study.locked():
        if existing := current_list(study, book):
            return existing
        event_list = EventList.objects.create(study=study, book=book, **details)
        KeyEvent.objects.bulk_create(
            KeyEvent(event_list=event_list, number=number, **event._asdict())
            for number, event in enumerate(events, start=1)
        )
        _refill_pool(study)
    return event_list


def edit_list(event_list: EventList, rows: Sequence[Edited], actor: Person | None) -> bool:
    """Returns whether anything changed. Rows are in the story's order, which matters only where there are no quotes."""
    events = _placed(event_list, rows)
    before = [(event.text, event.quote) for event in events_in(event_list)]
    after = [(event.text, event.quote) for event in events]
    if after == before:
        return False
    with changing(event_list.study, actor) as changes:
        _retire(event_list, changes)
        details = {"origin": event_list.origin, "model": event_list.model, "is_edited": True}
        store_list(event_list.study, event_list.book, events, **details)
        changes.log(gettext_noop("edited key events"), event_list.book.key)
    return True


def discard_list(event_list: EventList, actor: Person | None) -> None:
    """The next run makes a new one."""
    study = event_list.study
    with changing(study, actor) as changes:
        _retire(event_list, changes)
        checks = study.tasks.filter(kind=Task.Kind.COVERAGE, summary__book=event_list.book)
        if checks.filter(status=Task.Status.STARTED).exists():
            raise Refused(
                _(
                    "Someone has begun a check with this list, and would lose that work. "
                    "Edit the list instead, or wait until the task is submitted or taken back."
                )
            )
        changes.withdraw_as_outdated(checks)
        forget_listing(study, event_list.book)
        _refill_pool(study)
        changes.log(gettext_noop("discarded key events"), event_list.book.key)


def _retire(event_list: EventList, changes: Changes) -> None:
    if not EventList.objects.current().filter(pk=event_list.pk).update(is_current=False):
        raise Refused(
            _(
                "Someone else changed this list while you were editing. Open it again in a new tab, and redo your "
                "edits there."
            )
        )
    changes.note_other_events()


def _refill_pool(study: Study) -> None:
    if Task.Kind.COVERAGE in study.pooled_kinds:
        refill_pool(study, [Task.Kind.COVERAGE])


def _placed(event_list: EventList, rows: Sequence[Edited]) -> list[Event]:
    texts = [row.text for row in rows]
    if not 0 < len(rows) <= MOST_EVENTS:
        raise Refused(_("A list must have from 1 to {limit} events.").format(limit=MOST_EVENTS))
    if repeated := [text for text in texts if texts.count(text) > 1]:
        raise Refused(_("“{event}” is in the list twice.").format(event=repeated[0]))
    if event_list.origin == EventList.Origin.SUMMARIES:
        return evenly_spread(texts)

    book = BookText.text_of(event_list.book) or ""
    known = {" ".join(event.quote.split()): event for event in events_in(event_list)}
    events, problems = [], []
    for text, quote in rows:
        if quote in known:
            events.append(known[quote]._replace(text=text))
        elif span := find_words(quote, book):
            events.append(Event(text, span[0] / len(book), book[span[0] : span[1]]))
        else:
            problem = _("“{event}” needs a quote of two or more words that is in the book.")
            problems.append(problem.format(event=text))
    if problems:
        raise Refused(*problems)
    return sorted(events, key=lambda event: event.position)
