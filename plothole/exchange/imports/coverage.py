"""Reading and storing the tables `key_events` and `coverage`."""

from collections import Counter

from django.utils.translation import gettext as _

from annotation import lifecycle
from annotation.models import CoverageCheck, EventAnswer, EventList, Rater, Study, Task
from annotation.models.coverage import LONGEST_EVENT, MOST_EVENTS
from plothole.exchange.imports import batch as b
from plothole.exchange.imports import cells
from plothole.exchange.imports.sheets import Record
from plothole.exchange.imports.tasks import Tasks
from scoring.analysis.readings import RaterKey, group_by
from scoring.coverage.listing import Event
from scoring.coverage.lists import current_list, store_list
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.models import NAME_LENGTH, Book, Summary
from summarization.text.cleaning import normalize

_TRUE, _FALSE = ("true", "yes", "1"), ("false", "no", "0")


def read_key_event(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    number, position = cells.number(row, "event"), cells.probability(row, "position")
    text = " ".join(normalize(cells.text(row, "text")).split())
    if number is None or position is None or not 0 < len(text) <= LONGEST_EVENT:
        problem = _("A key event needs its number, its position and a text of up to {limit} characters.")
        raise Refused(problem.format(limit=LONGEST_EVENT))
    record = b.KeyEventRecord(
        where,
        clean_name(cells.text(row, "book"), "book"),
        number,
        text,
        position,
        quote=normalize(cells.text(row, "quote")),
        origin=cells.choice(row, "origin", EventList.Origin.values),
        model=normalize(cells.text(row, "model"))[:NAME_LENGTH],
        is_edited=cells.choice(row, "edited", _TRUE + _FALSE, "false") in _TRUE,
    )
    batch.key_events.append(record)


def read_event_answer(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    event, sentence = cells.number(row, "event"), cells.number(row, "sentence")
    is_told = cells.choice(row, "told", _TRUE + _FALSE) in _TRUE
    if event is None or is_told != (sentence is not None):
        raise Refused(
            _("An answer needs its event’s number. A told event needs a sentence, and others must have none.")
        )
    source = cells.choice(row, "source", [Rater.Source.HUMAN, Rater.Source.JUDGE])
    rater = RaterKey(source, clean_name(cells.text(row, "rater"), "rater"))
    index = None if sentence is None else sentence - 1
    summary, quote = cells.summary_key(row, options.system), normalize(cells.text(row, "quote"))
    batch.event_answers.append(b.EventAnswerRecord(where, summary, rater, event, index, quote))


def store_coverage(batch: b.Batch, tasks: Tasks, added: Counter[str]) -> None:
    for records in group_by(batch.key_events, lambda record: record.book).values():
        with batch.at(records[0].where):
            added["key events"] += _store_events(tasks.study, records)
    for answers in group_by(batch.event_answers, lambda record: (record.summary, record.rater)).values():
        with batch.at(answers[0].where):
            added["coverage checks"] += _store_check(tasks, answers)


def _store_events(study: Study, records: list[b.KeyEventRecord]) -> int:
    """Returns how many are new. A list that is there is never replaced, as that would cost its answers."""
    records = sorted(records, key=lambda record: record.number)
    first = records[0]
    book = Book.objects.filter(key=first.book, pk__in=study.summaries.values("book")).first()
    if book is None:
        raise Refused(_("The study has no summary of “{book}”. Import the summaries first.").format(book=first.book))
    texts = [record.text for record in records]
    is_numbered = [record.number for record in records] == list(range(1, len(records) + 1))
    if not is_numbered or len(set(texts)) < len(texts) or len(texts) > MOST_EVENTS:
        problem = _("The key events of “{book}” must all differ, and be numbered from 1 to at most {limit}.")
        raise Refused(problem.format(book=book.key, limit=MOST_EVENTS))
    if existing := current_list(study, book):
        if [event.text for event in existing.events.all()] != texts:
            problem = _(
                "“{book}” already has different key events in this study. Edit or discard them under Judge → Coverage."
            )
            raise Refused(problem.format(book=book.key))
        return 0
    events = [Event(record.text, record.position, record.quote) for record in records]
    store_list(study, book, events, origin=first.origin, model=first.model, is_edited=first.is_edited)
    return len(events)


def _store_check(tasks: Tasks, answers: list[b.EventAnswerRecord]) -> bool:
    """Returns whether it is new."""
    answers = sorted(answers, key=lambda answer: answer.event)
    summary, rater = tasks.summary(answers[0].summary), answers[0].rater
    if summary is None:
        return False
    event_list = current_list(tasks.study, summary.book)
    events = list(event_list.events.all()) if event_list else []
    if event_list is None or [answer.event for answer in answers] != [event.number for event in events]:
        problem = _(
            "A coverage check needs one answer for each key event of “{book}”. "
            "Import the key_events table first, or together with this file."
        )
        raise Refused(problem.format(book=summary.book.key))
    if any(answer.sentence not in (None, *range(len(summary.sentences))) for answer in answers):
        raise Refused(_("An answer names a sentence that the summary does not have."))

    checks = event_list.checks.in_results().filter(summary=summary)
    stored = (
        checks.filter(task=None, model=rater.name) if rater.is_judge else checks.filter(task__rater__name=rater.name)
    )
    if check := stored.first():
        sentences = check.answers.order_by("event__number").values_list("sentence", flat=True)
        if list(sentences) != [answer.sentence for answer in answers]:
            message = _("{rater} already has different answers in this study, and an import never overwrites them.")
            raise Refused(message.format(rater=rater.name))
        return False
    check = CoverageCheck(event_list=event_list, summary=summary)
    if rater.is_judge:
        check.model = rater.name
    else:
        check.task = _task_for(tasks, rater, summary)
    check.save()
    EventAnswer.objects.bulk_create(
        EventAnswer(coverage_check=check, event=event, sentence=answer.sentence, quote=answer.quote)
        for event, answer in zip(events, answers, strict=True)
    )
    return True


def _task_for(tasks: Tasks, rater: RaterKey, summary: Summary) -> Task:
    """A zip's tasks are there before their answers. One that an edit put out of date may stand beside it."""
    unanswered = tasks.rater(rater).tasks.in_results().filter(kind=Task.Kind.COVERAGE, coverage_check=None)
    if waiting := unanswered.filter(summary=summary).first():
        return waiting
    task = Task(study=tasks.study, kind=Task.Kind.COVERAGE, rater=tasks.rater(rater), summary=summary)
    if task.rater.exclusion_reason or task.rater.tasks.covered().filter(kind=task.kind, summary=summary).exists():
        problem = _("{rater} is excluded, or is still working on this coverage check. Use another rater name.")
        raise Refused(problem.format(rater=rater.name))
    lifecycle.take_in(task, None).save()
    return task
