"""Results are kept under a digest of the rows that they are made of, so they cannot go stale."""

import hashlib
import marshal
from collections.abc import Callable
from typing import Any, TypeVar

from django.core.cache import cache
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import get_language

from annotation.models import CoverageCheck, EventAnswer, Label, Preference, Study, Validation
from annotation.studies.labels import labels_in
from scoring.analysis.old_splits import summaries_that_count_labels
from scoring.models import FailedSentence, Grader, Grading
from summarization.common.database import snapshot

KEPT_SECONDS = 24 * 3600
T = TypeVar("T")


def remembered(study: Study, what: object, work: Callable[[], T]) -> T:
    """`what` names the work and its arguments."""
    with snapshot():
        settings = study.pk, study.slug, study.seed, study.split, study.own_protocol, study.language
        digest = hashlib.sha256(ascii((what, get_language(), settings)).encode())
        for rows in _inputs(study):
            digest.update(_contents(rows))
        return cache.get_or_set(digest.hexdigest(), work, KEPT_SECONDS)  # type: ignore[return-value]


def count_old_splits(study: Study) -> int:
    """It rests on the summaries alone, so a submission does not throw it away."""
    with snapshot():
        key = hashlib.sha256(b"old splits" + _contents(_splits(study))).hexdigest()
        return cache.get_or_set(key, lambda: len(summaries_that_count_labels(study)), KEPT_SECONDS) or 0


def _splits(study: Study) -> QuerySet[Any, Any]:
    return study.all_summaries.values_list("pk", "language", Cast("sentences", TextField()))


def _inputs(study: Study) -> list[QuerySet[Any, Any]]:
    """Whatever a results page reads must be here. A summary's text never changes."""
    counted = study.tasks.in_results()
    spans = ("start", "end", "start_2", "end_2")
    return [
        study.raters.values_list("pk", "name", "source", "is_hidden", "user"),
        Grader.objects.filter(rater__study=study).values_list("pk", "source", Cast("calibration", TextField())),
        Grader.objects.filter(rater__study=study).values_list("pk", Cast("fitted_to", TextField())),
        study.sample_draws.values_list("pk", "seed"),
        study.tasks.references().values_list("summary"),
        labels_in(study.summaries).values_list("summary", "name", "value"),
        study.error_types.values_list("pk", "name"),
        study.systems.values_list("pk", "name", "method"),
        study.summaries.values_list("pk", "book__key", "language", "words", "measure__tokens", "measure__had_book"),
        _splits(study),
        counted.values_list("pk", "rater", "summary", "kind", "active_seconds", "source_shown"),
        study.annotations.values_list("pk", "task", "standing", "anchoring", "severity", *spans),
        Label.objects.filter(error_type__study=study).values_list("annotation", "error_type"),
        Validation.objects.filter(task__in=counted).values_list("annotation", "verdict", Cast("reasons", TextField())),
        Preference.objects.filter(task__in=counted).values_list("task", "criterion", "choice"),
        study.event_lists.values_list("pk", "is_current", "origin"),
        CoverageCheck.objects.filter(event_list__study=study).values_list("pk", "summary", "task", "model"),
        EventAnswer.objects.filter(event__event_list__study=study).values_list("pk", "sentence", "event__position"),
        FailedSentence.objects.filter(task__in=counted).values_list("task", "sentence"),
        Grading.objects.filter(task__in=counted).values_list("task", Cast("probabilities", TextField())),
    ]


def _contents(rows: QuerySet[Any, Any]) -> bytes:
    """In whatever order they come: another order only costs a miss."""
    with connection.cursor() as cursor:
        cursor.execute(*rows.order_by().query.sql_with_params())
        return marshal.dumps(cursor.fetchall(), 2)  # the last version that is the same for equal values
