"""Reading a study's tasks into `Reading`s, and its checks of coverage into `Check`s."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.models import Annotation, CoverageCheck, EventAnswer, EventList, Label, Study
from annotation.raters import HUMAN, JUDGE
from annotation.studies.labels import languages_of
from scoring.analysis.coverage import Check
from scoring.analysis.readings import Mark, RaterKey, Reading
from scoring.models import FailedSentence, Grading
from summarization.common.database import snapshot
from summarization.models import Summary
from summarization.text.sentences import sentences_under


def in_books(keys: Sequence[str] | None, path: str = "summary__") -> dict[str, Any]:
    """The filter for these books, or for all if `keys` is None. `path` leads to the summary."""
    return {} if keys is None else {f"{path}book__key__in": keys}


def among(summaries: QuerySet[Summary] | None, path: str = "summary__") -> dict[str, Any]:
    """The same, for any choice of summaries."""
    return {} if summaries is None else {f"{path}pk__in": summaries}


@snapshot()
def load_readings(study: Study, *, with_types: bool = True, **filters: object) -> list[Reading]:
    """In order of system, book and rater. `filters` narrow the tasks."""
    tasks = study.tasks.readings().filter(**filters)
    raters = {pk: RaterKey(source, name) for pk, source, name in study.raters.values_list("pk", "source", "name")}
    summaries = study.summaries.filter(pk__in=tasks.values("summary"))
    rows = summaries.values_list("pk", "book__key", "system__name", "system__method", "sentences", "words")
    about = {row[0]: row for row in rows}
    languages = languages_of(study, summaries)
    weights = study.protocol.weights or None
    readings = {}
    for pk, rater, summary, source_shown in tasks.values_list("pk", "rater", "summary", "source_shown"):
        _pk, book, system, method, sentences, words = about[summary]
        readings[pk] = Reading(
            raters[rater],
            summary,
            book,
            system,
            method,
            sentences,
            source_shown,
            words=words,
            language=languages[summary],
            weights=weights,
        )

    annotations = Annotation.objects.in_results().filter(task__in=tasks)
    names = dict(study.error_types.values_list("pk", "name"))
    types = defaultdict(list)
    labels = Label.objects.filter(annotation__task__in=tasks) if with_types else Label.objects.none()
    for annotation, error_type in labels.values_list("annotation", "error_type"):
        types[annotation].append(names[error_type])
    for pk, task, start, end, start_2, end_2, severity in annotations.values_list(
        "pk", "task", "start", "end", "start_2", "end_2", "severity"
    ):
        reading = readings[task]
        spans = [(a, b) for a, b in ((start, end), (start_2, end_2)) if a is not None and b is not None]
        touched = sentences_under(reading.sentences, spans)
        reading.marks.append(Mark(spans, touched, types[pk], severity))
        reading.flagged |= touched
    for task, sentence in FailedSentence.objects.filter(task__in=tasks).values_list("task", "sentence"):
        readings[task].failed.add(sentence)
        readings[task].flagged.discard(sentence)
    for task, probabilities in Grading.objects.filter(task__in=tasks).values_list("task", "probabilities"):
        readings[task].probabilities = probabilities
    return sorted(readings.values(), key=lambda reading: (reading.system, reading.book, reading.rater))


@snapshot()
def load_checks(study: Study, **filters: object) -> list[Check]:
    """Those that count, in order of system, book and rater. `filters` narrow them."""
    checks = CoverageCheck.objects.in_results().of(study).filter(**filters)
    names = ("task__rater__name", "model", "summary__system__name", "summary__book__key", "event_list__origin")
    rows = list(checks.values_list("pk", "summary", *names))
    if not rows:
        return []
    languages = languages_of(study, study.summaries.filter(pk__in=checks.values("summary")))
    found = {}
    for pk, summary, person, model, system, book, origin in rows:
        rater = RaterKey(HUMAN, person) if person else RaterKey(JUDGE, model)
        is_pooled = origin == EventList.Origin.SUMMARIES
        found[pk] = Check(rater, system, book, languages[summary], is_pooled, [], [])
    answers = EventAnswer.objects.filter(coverage_check__in=checks).order_by("event__number")
    for pk, position, sentence in answers.values_list("coverage_check", "event__position", "sentence"):
        found[pk].positions.append(position)
        found[pk].told.append(sentence is not None)
    return sorted(found.values(), key=lambda check: (check.system, check.book, check.rater))
