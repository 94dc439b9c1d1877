"""The rows that results are made of. Whatever a results page reads must be here."""

import hashlib
import json
from typing import NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.assignment.annotators import TOO_FAST
from annotation.models import Annotation, CoverageCheck, EventAnswer, Preference, Study, Task, Validation
from annotation.studies.labels import labels_in
from scoring.analysis.kept_readings import MARK_FIELDS
from scoring.analysis.packing import packed
from scoring.models import FailedSentence, Grader, Grading
from scoring.results.sample import is_sample


class Inputs(NamedTuple):
    digest: str  # of all of them
    shown: list[str]  # a few tables of what results may show, packed

    def still_show(self, earlier: "Inputs") -> bool:
        """Nothing that the earlier results could show has since been hidden, renamed, excluded or deleted."""
        tables = zip(earlier.shown, self.shown, strict=True)
        return all(before == now or _rows_in(before) <= _rows_in(now) for before, now in tables)


def inputs_of(study: Study) -> Inputs:
    """Call it in a snapshot. Rows that come in another order change the digest, which only costs work."""
    shown = _what_may_be_shown(study)
    return Inputs(digest_of(*shown, *_all_else(study)), shown)


def digest_of(*texts: str) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(text.encode())
    return digest.hexdigest()


def splits_of(study: Study) -> str:
    return packed(study.all_summaries, "pk", "language", _as_text("sentences"))


def _what_may_be_shown(study: Study) -> list[str]:
    """In a live study these rows are only added to."""
    settings = ("slug", "seed", "language", _as_text("split"), _as_text("own_protocol"))
    submitted = study.tasks.done() | study.tasks.reopened()
    latest_draw = study.sample_draws.order_by("-pk")[:1]
    return [
        packed(Study.objects.filter(pk=study.pk), *settings),
        json.dumps([[is_sample(study)]]),
        packed(study.raters.filter(is_hidden=False), "pk", "name", "source"),
        packed(study.systems.all(), "pk", "name", "method"),
        packed(study.error_types.all(), "pk", "name"),
        packed(study.summaries, "pk", "book__key", "language"),
        packed(labels_in(study.summaries), "summary", "name", "value"),
        json.dumps(list(latest_draw.values_list("pk", "seed"))),
        packed(submitted.filter(purpose__in=Task.FOR_REAL, exclusion=""), "pk"),
    ]


def _all_else(study: Study) -> list[str]:
    """A summary's text never changes."""
    counted = study.tasks.in_results()
    graders = Grader.objects.filter(rater__study=study)
    annotations = Annotation.objects.filter(task__study=study)
    return [
        packed(study.raters.all(), "pk", "name", "user", "had_account"),
        packed(graders, "pk", "source", _as_text("calibration"), _as_text("fitted_to")),
        packed(study.tasks.references(), "summary"),
        packed(study.summaries, "pk", "words", "book__content", "measure__tokens", "measure__had_book"),
        splits_of(study),
        packed(counted, "pk", "rater", "summary", "kind", "source_shown"),
        packed(counted.by_people().filter(TOO_FAST), "pk"),
        packed(annotations, *MARK_FIELDS, "task", "standing", "anchoring", "labels__error_type"),
        packed(Validation.objects.filter(task__in=counted), "annotation", "verdict", _as_text("reasons")),
        packed(Preference.objects.filter(task__in=counted), "task", "criterion", "choice"),
        packed(study.event_lists.all(), "pk", "is_current", "origin"),
        packed(CoverageCheck.objects.filter(event_list__study=study), "pk", "summary", "task", "model"),
        packed(EventAnswer.objects.filter(event__event_list__study=study), "pk", "sentence", "event__position"),
        packed(FailedSentence.objects.filter(task__in=counted), "task", "sentence"),
        packed(Grading.objects.filter(task__in=counted), "task", _as_text("probabilities")),
    ]


def _as_text(field: str) -> Cast:
    return Cast(field, TextField())


def _rows_in(table: str) -> set[tuple[object, ...]]:
    return set(map(tuple, json.loads(table)))
