"""Tables of key events, and of which summaries tell them."""

from collections.abc import Iterator

from django.utils.translation import gettext_noop

from annotation.models import CoverageCheck, EventAnswer, KeyEvent, Study
from annotation.raters import HUMAN, JUDGE
from plothole.exchange.exports.table import BOOK, SYSTEM, Row, table

_EVENT = {"event": "The event's number in the book's list, from 1."}
_ORIGIN = {
    "origin": (
        "Where the key events come from: `book`, or `summaries` if they were collected from the book's summaries."
    )
}


def _has_events(study: Study) -> bool:
    return study.event_lists.exists()


@table(
    "key_events",
    gettext_noop("One row per book and key event, as the lists are now."),
    BOOK
    | _EVENT
    | {
        "text": "The event.",
        "position": (
            "Where the event's quote is in the book, from 0 to 1. For an event collected from summaries, its position "
            "in the list."
        ),
    }
    | _ORIGIN
    | {
        "quote": "A quote from the book that shows the event; empty if the event was collected from summaries.",
        "model": "The model that made the list.",
        "edited": "Whether a researcher has changed the list.",
    },
    holds_labels=False,
    is_used=_has_events,
)
def key_events(study: Study) -> Iterator[Row]:
    lists = study.event_lists.current().filter(book__in=study.summaries.values("book"))
    names = ("event_list__book__key", "number", "text", "position", "event_list__origin", "quote")
    events = KeyEvent.objects.filter(event_list__in=lists)
    yield from sorted(events.values_list(*names, "event_list__model", "event_list__is_edited"))


@table(
    "coverage",
    gettext_noop("One row per rater, summary and key event. Answers that are out of date or excluded are not in it."),
    BOOK
    | SYSTEM
    | {"source": "`human`, or `judge` for a model.", "rater": "An annotator's pseudonym, or the model's name."}
    | _EVENT
    | {
        "told": "Whether the summary covers the event.",
        "sentence": "The number of the sentence that covers the event, from 1; empty if none does.",
        "quote": "The quote that a model gave as evidence. If `told` is false, the quote was not found in the summary.",
    }
    | _ORIGIN,
    is_used=_has_events,
)
def coverage(study: Study) -> Iterator[Row]:
    checks = CoverageCheck.objects.in_results().of(study)
    names = ("summary__book__key", "summary__system__name", "task__rater__name", "model", "event_list__origin")
    of_the_check = [f"coverage_check__{name}" for name in names]
    answers = EventAnswer.objects.filter(coverage_check__in=checks)
    rows = []
    for book, system, person, model, origin, event, sentence, quote in answers.values_list(
        *of_the_check, "event__number", "sentence", "quote"
    ):
        rater = (HUMAN, person) if person else (JUDGE, model)
        is_told = sentence is not None
        rows.append((book, system, *rater, event, is_told, sentence + 1 if is_told else None, quote, origin))
    yield from sorted(rows, key=lambda row: row[:5])
