"""How each of a study's people is doing."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, F, Max, Min, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Annotation, Label, Rater, Study, Task, Validation, Worker
from annotation.models.labels import count_upheld
from annotation.models.tasks import task_counts, task_is_done

FASTEST_WORDS_PER_SECOND = 10  # about twice an attentive reader's pace
FASTEST_WORDS_PER_MINUTE = 60 * FASTEST_WORDS_PER_SECOND
QUIET_DAYS = 2
READING_WORDS = Coalesce("summary__reading_words", "summary__words")
IS_FAST = GreaterThan(READING_WORDS, F("active_seconds") * FASTEST_WORDS_PER_SECOND)
TOO_FAST = task_is_done() & Q(IS_FAST, rater__user__isnull=False)


@dataclass
class AnnotatorProgress:
    """One person's figures. Practice counts towards their hours and nothing else."""

    rater: Rater
    can_work: bool
    done: int = 0
    left: int = 0
    returned: int = 0
    too_fast: int = 0
    summaries: int = 0
    seconds: int = 0
    last_active: datetime | None = None
    annotations: int = 0
    type_mix: list[tuple[str, int]] = field(default_factory=list)  # the commonest first
    validated: int = 0  # verdicts by others on this person's annotations
    upheld: int = 0
    decoys: int = 0
    decoys_passed: int = 0
    waiting_since: datetime | None = None  # when the oldest of their unfinished tasks came
    left_out: int = 0
    counted_too_fast: int = 0
    counted_decoys_failed: int = 0

    @property
    def hours(self) -> float:
        return self.seconds / 3600

    @property
    def per_summary(self) -> float | None:
        return self.annotations / self.summaries if self.summaries else None

    @property
    def precision(self) -> float | None:
        return 100 * self.upheld / self.validated if self.validated else None

    @property
    def is_suspect(self) -> bool:
        """They rush or fail decoys, and that work still counts."""
        return bool(self.counted_too_fast or self.counted_decoys_failed)

    @property
    def stuck(self) -> str:
        user = self.rater.user
        if not self.left or user is None or user.is_worker:  # a worker's task goes back by itself
            return ""
        if not self.can_work:
            return _("has no access")
        now = timezone.now()
        moments = [self.last_active, self.waiting_since, self.rater.study.opened_at]
        if any(moment and now - moment <= timedelta(days=QUIET_DAYS) for moment in moments):
            return ""
        if not self.last_active:
            return _("has not started")
        days = (now - self.last_active).days
        return ngettext("inactive for {count} day", "inactive for {count} days", days).format(count=days)


def progress_of(study: Study, raters: Iterable[Rater]) -> list[AnnotatorProgress]:
    members = set(study.members.values_list("pk", flat=True))
    found = {rater.pk: AnnotatorProgress(rater, rater.pk in members) for rater in raters}
    is_work = Q(purpose=Task.Purpose.WORK)
    is_done = is_work & task_is_done()
    is_left = is_work & Q(status__in=Task.UNFINISHED)
    figures = {
        "done": Count("pk", filter=is_done),
        "left": Count("pk", filter=is_left),
        "returned": Count("pk", filter=Q(status=Task.Status.RETURNED)),
        "too_fast": Count("pk", filter=is_work & TOO_FAST),
        "counted_too_fast": Count("pk", filter=task_counts() & TOO_FAST),
        "left_out": Count("pk", filter=is_done & ~task_counts()),
        "summaries": Count("pk", filter=task_counts() & Q(kind=Task.Kind.ANNOTATE)),
        "seconds": Sum("active_seconds"),
        "last_active": Max("touched_at"),
        "waiting_since": Min("assigned_at", filter=is_left),
    }
    for pk, *values in Task.objects.filter(rater__in=found).values_list("rater").annotate(**figures):
        found[pk] = replace(found[pk], **dict(zip(figures, values, strict=True)))

    for worker in Worker.objects.filter(rater__in=found):
        person = found[worker.rater_id]
        person.seconds = worker.believable_seconds(person.seconds, person.last_active)

    annotations = Annotation.objects.in_results().filter(task__rater__in=found)
    validations = Validation.objects.filter(task__study=study)
    counts = dict(annotations.values_list("task__rater").annotate(Count("pk")))
    types = _tally(Label.objects.filter(annotation__in=annotations), "annotation__task__rater", "error_type__name")
    verdicts = _tally(validations.in_results(), "annotation__task__rater", "verdict")
    decoys = validations.submitted().filter(annotation__standing=Annotation.Standing.DECOY)
    decoy_verdicts = _tally(decoys, "task__rater", "verdict")
    failed = decoys.filter(task__exclusion="").exclude(verdict=Validation.Verdict.DISAGREE)
    decoys_failed = dict(failed.values_list("task__rater").annotate(Count("pk")))
    for pk, person in found.items():
        person.counted_decoys_failed = decoys_failed.get(pk, 0)
        person.annotations = counts.get(pk, 0)
        person.type_mix = types[pk].most_common()
        person.validated, person.upheld = verdicts[pk].total(), count_upheld(verdicts[pk])
        person.decoys = decoy_verdicts[pk].total()
        person.decoys_passed = decoy_verdicts[pk][Validation.Verdict.DISAGREE]
    return list(found.values())


def _tally(rows: QuerySet[Any], rater: str, value: str) -> dict[int, Counter[str]]:
    tallies: dict[int, Counter[str]] = defaultdict(Counter)
    for pk, name, count in rows.values_list(rater, value).annotate(Count("pk")).order_by(value):
        tallies[pk][name] = count
    return tallies
