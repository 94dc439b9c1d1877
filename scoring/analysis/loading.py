"""Reading a study's tasks into `Reading`s, and its checks of coverage into `Check`s."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotation.models import Annotation, CoverageCheck, EventAnswer, EventList, Study
from annotation.raters import HUMAN, JUDGE
from annotation.studies.labels import languages_of
from scoring.analysis.coverage import Check
from scoring.analysis.kept_readings import MARK_FIELDS, SummaryRow, TaskRows, reading_of
from scoring.analysis.packing import packed_by_task
from scoring.analysis.readings import RaterKey, Reading
from scoring.models import FailedSentence, Grading
from summarization.common.database import snapshot
from summarization.models import Summary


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
    summaries = _load_summaries(study, study.summaries.filter(pk__in=tasks.values("summary")))
    weights = tuple(study.protocol.weights.items())
    type_names = tuple(study.error_types.values_list("pk", "name")) if with_types else ()
    annotations = Annotation.objects.in_results().filter(task__in=tasks)
    type_field = ["labels__error_type"] if with_types else []
    marks = packed_by_task(annotations, *MARK_FIELDS, *type_field)
    failed = packed_by_task(FailedSentence.objects.filter(task__in=tasks), "sentence")
    gradings = Grading.objects.filter(task__in=tasks)
    probabilities = dict(gradings.values_list("task", Cast("probabilities", TextField())))
    readings = []
    for pk, rater, summary, source_shown in tasks.values_list("pk", "rater", "summary", "source_shown"):
        rows = TaskRows(source_shown, marks.get(pk, "[]"), failed.get(pk, "[]"), probabilities.get(pk, "null"))
        readings.append(reading_of(raters[rater], summaries[summary], rows, type_names, weights))
    return sorted(readings, key=attrgetter("system", "book", "rater"))


def _load_summaries(study: Study, summaries: QuerySet[Summary]) -> dict[int, SummaryRow]:
    languages = languages_of(study, summaries)
    fields = ("pk", "book__key", "system__name", "system__method", "words", Cast("sentences", TextField()))
    return {row[0]: SummaryRow._make((*row, languages[row[0]])) for row in summaries.values_list(*fields)}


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
