"""What raters say: annotations, validations and preferences."""

import secrets
import uuid
from collections import Counter
from typing import Any, Self

from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from annotation.models.studies import ErrorType, Study
from annotation.models.tasks import Task, task_counts, task_is_done
from annotation.protocols import in_readers_language
from summarization.text.markup import quote_as_seen

STATUS_LABELS = {  # an annotation counts, or one of the others says why not
    "counted": pgettext_lazy("annotation status", "counted"),
    "reopened": pgettext_lazy("annotation status", "reopened"),
    "replaced": pgettext_lazy("annotation status", "replaced"),
    "unmatched": pgettext_lazy("annotation status", "unmatched"),
    "practice": pgettext_lazy("annotation status", "practice"),
    "decoy": pgettext_lazy("annotation status", "decoy"),
    "excluded": pgettext_lazy("annotation status", "excluded"),
    "extra": pgettext_lazy("annotation status", "extra"),
}


def _annotation_counts(path: str = "") -> Q:
    return Q(**{f"{path}standing": Annotation.Standing.CURRENT}) & task_counts(f"{path}task__")


def _validation_counts() -> Q:
    is_unmatched = Q(annotation__standing=Annotation.Standing.UNMATCHED, annotation__task__exclusion="")
    return Q(task__exclusion="") & (_annotation_counts("annotation__") | is_unmatched)


def _status(counts: Q, path: str = "") -> Case:
    """One of `STATUS_LABELS`: "counted", or why the annotation at `path` is not."""
    never_counting = [Annotation.Standing.REPLACED, Annotation.Standing.DECOY]
    return Case(
        When(counts, then=Value("counted")),
        When(Q(**{f"{path}standing__in": never_counting}), then=f"{path}standing"),
        When(_excluded(path, *Task.BY_AN_ADMIN), then=Value("excluded")),
        When(_excluded(path, Task.Exclusion.EXTRA), then=Value("extra")),
        When(~Q(**{f"{path}standing": Annotation.Standing.CURRENT}), then=f"{path}standing"),
        When(~Q(**{f"{path}task__purpose__in": Task.FOR_REAL}), then=Value("practice")),
        default=Value("reopened"),
    )


def _excluded(path: str, *ways: str) -> Q:
    """A verdict is left out with its own task, or with that of its annotation."""
    return Q(task__exclusion__in=ways) | Q(**{f"{path}task__exclusion__in": ways})


def count_upheld(verdicts: Counter[str], *, strict: bool = False) -> int:
    """Precision is their share of the verdicts. A partial agreement upholds, as in the paper, unless `strict`."""
    partial = 0 if strict else verdicts[Validation.Verdict.PARTIAL]
    return verdicts[Validation.Verdict.AGREE] + partial


class AnnotationQuerySet(models.QuerySet["Annotation"]):
    def in_results(self) -> Self:
        """Those that enter scores."""
        return self.filter(_annotation_counts())

    def with_status(self) -> Self:
        return self.annotate(status=_status(_annotation_counts()))


class AnnotationManager(models.Manager["Annotation"]):
    def get_queryset(self) -> models.QuerySet["Annotation"]:
        """Every task has a status. The join hides the annotations that are written ahead of their tasks."""
        return super().get_queryset().filter(task__status__isnull=False)


class ValidationQuerySet(models.QuerySet["Validation"]):
    def needed(self) -> Self:
        """The items whose marks are real, unchanged and not left out."""
        return self.filter(annotation__standing=Annotation.Standing.CURRENT, annotation__task__exclusion="")

    def submitted(self) -> Self:
        return self.filter(task_is_done("task__"), task__purpose=Task.Purpose.WORK).exclude(verdict="")

    def in_results(self) -> Self:
        """Those that enter precision."""
        return self.submitted().filter(_validation_counts())

    def with_status(self) -> Self:
        return self.submitted().annotate(status=_status(_validation_counts(), "annotation__"))


class PreferenceQuerySet(models.QuerySet["Preference"]):
    def in_results(self) -> Self:
        return self.filter(task_counts("task__"))


def new_id() -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "a" + secrets.token_hex(8)


def _span_is_whole(start: str, end: str) -> Q:
    absent = Q(**{f"{start}__isnull": True, f"{end}__isnull": True})
    return absent | Q(**{f"{start}__isnull": False, f"{end}__isnull": False, f"{end}__gt": F(start)})


class Annotation(models.Model):
    """One marked problem, by a person or a judge. Offsets are half-open code points into the summary."""

    class Anchoring(models.TextChoices):
        EXACT = "exact", pgettext_lazy("anchoring", "Exact")
        # An imported quote that stands more than once; placed at the first.
        AMBIGUOUS = "ambiguous", pgettext_lazy("anchoring", "Ambiguous")
        UNLOCATED = "unlocated", pgettext_lazy("anchoring", "Unlocated")  # an imported quote that is not in the text

    class Standing(models.TextChoices):
        CURRENT = "current", pgettext_lazy("standing", "Current")
        # Changed or deleted after it went out for validation.
        REPLACED = "replaced", pgettext_lazy("standing", "Replaced")
        # Known only from an imported validation: counts in precision, not in scores.
        UNMATCHED = "unmatched", pgettext_lazy("standing", "Unmatched")
        DECOY = "decoy", pgettext_lazy("standing", "Decoy")  # belongs to the validation task that it was mixed into

    study = models.ForeignKey(Study, models.PROTECT, related_name="annotations", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="annotations")
    public_id = models.CharField(max_length=64, default=new_id)
    note = models.CharField(max_length=40, blank=True)  # its key in the task's draft
    start = models.PositiveIntegerField(null=True, blank=True)
    end = models.PositiveIntegerField(null=True, blank=True)
    quote = models.TextField()
    start_2 = models.PositiveIntegerField(null=True, blank=True)
    end_2 = models.PositiveIntegerField(null=True, blank=True)
    quote_2 = models.TextField(blank=True)
    question = models.TextField(blank=True)
    types: "models.ManyToManyField[ErrorType, Label]" = models.ManyToManyField(ErrorType, through="Label")
    severity = models.CharField(max_length=30, blank=True)  # one of its protocol's, if that has any
    # Passages of the source, each with start, end and quote. A judge's quote that is not there has no offsets.
    evidence = models.JSONField(default=list, blank=True)
    anchoring = models.CharField(max_length=10, choices=Anchoring, default=Anchoring.EXACT)
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.CURRENT)

    objects = AnnotationManager.from_queryset(AnnotationQuerySet)()
    WRITTEN_AHEAD_OF = "task"  # see summarization.common.large_writes

    class Meta:
        indexes = [
            # All that a draw from the pool asks of an annotation, so that it never reads the rows with their texts.
            models.Index(fields=["task", "standing", "anchoring"], name="annotations_of_task"),
            models.Index(fields=["study", "standing"], name="annotations_by_standing"),  # for decoys
        ]
        constraints = [
            models.UniqueConstraint(fields=["study", "public_id"], name="one_annotation_per_id"),
            models.CheckConstraint(condition=_span_is_whole("start", "end"), name="first_span_is_whole"),
            models.CheckConstraint(condition=_span_is_whole("start_2", "end_2"), name="second_span_is_whole"),
            models.CheckConstraint(
                condition=Q(start__isnull=False) | Q(anchoring="unlocated"), name="located_has_offsets"
            ),
        ]

    def __str__(self) -> str:
        return self.question or self.quote

    @property
    def quote_as_seen(self) -> str:
        """Without the Markdown that the page hid."""
        return quote_as_seen(self.task.summary.text, self.start, self.end, self.quote)

    @property
    def quote_2_as_seen(self) -> str:
        return quote_as_seen(self.task.summary.text, self.start_2, self.end_2, self.quote_2)

    @property
    def found_evidence(self) -> list[dict[str, Any]]:
        return [passage for passage in self.evidence if passage["start"] is not None]

    @property
    def spans(self) -> list[tuple[int, int]]:
        """Those that have a place in the text."""
        pairs = ((self.start, self.end), (self.start_2, self.end_2))
        return [(start, end) for start, end in pairs if start is not None and end is not None]


class Label(models.Model):
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="labels", db_index=False)
    error_type = models.ForeignKey(ErrorType, models.PROTECT, related_name="labels")

    WRITTEN_AHEAD_OF = "annotation"

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotation", "error_type"], name="one_label_per_type")]

    def __str__(self) -> str:
        return str(self.error_type)


class Validation(models.Model):
    """One annotation in one validator's task. The verdict is empty until the task is submitted."""

    class Verdict(models.TextChoices):
        AGREE = "agree", _("Agree")
        PARTIAL = "partial", _("Partially agree")
        DISAGREE = "disagree", _("Disagree")

    class Reason(models.TextChoices):
        OFF_SPAN = "not_about_span", _("The question is not about the span")
        ANSWERED = "answered", _("The summary answers it")
        MINOR = "unimportant", _("It does not matter enough")
        OTHER = "other", _("Other")

    key = models.UUIDField(default=uuid.uuid4)  # all that the browser knows it by
    task = models.ForeignKey(Task, models.PROTECT, related_name="validations", db_index=False)
    annotation = models.ForeignKey(Annotation, models.PROTECT, related_name="validations")
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    reasons = models.JSONField(default=list, blank=True)
    comment = models.TextField(blank=True)

    objects = ValidationQuerySet.as_manager()
    WRITTEN_AHEAD_OF = "task"  # meanwhile it already keeps its annotation from being deleted

    class Meta:
        indexes = [models.Index(fields=["annotation", "task"], name="validators_of_annotation")]
        constraints = [models.UniqueConstraint(fields=["task", "annotation"], name="one_verdict_each")]

    def __str__(self) -> str:
        return self.get_verdict_display() or gettext("No verdict yet")

    @property
    def reason_labels(self) -> list[str]:
        labels = self.reasons_in(self.task.study) if self.reasons else {}
        return [labels[reason] for reason in self.reasons]

    @classmethod
    def reasons_in(cls, study: Study) -> dict[str, str]:
        """The same keys in every protocol."""
        words = study.protocol.words
        labels = {key: str(label) for key, label in cls.Reason.choices}
        return labels | {
            cls.Reason.OFF_SPAN.value: in_readers_language(words.not_about_span),
            cls.Reason.ANSWERED.value: in_readers_language(words.answered),
        }


class Preference(models.Model):
    class Choice(models.TextChoices):
        LEFT = "a", _("Summary A")
        TIE = "tie", _("Tie")
        RIGHT = "b", _("Summary B")

    task = models.ForeignKey(Task, models.PROTECT, related_name="preferences", db_index=False)
    criterion = models.CharField(max_length=30)  # a key of its protocol's criteria
    choice = models.CharField(max_length=3, choices=Choice)
    reason = models.TextField(blank=True)

    objects = PreferenceQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "criterion"], name="one_choice_per_criterion")]

    def __str__(self) -> str:
        return f"{self.criterion}: {self.choice}"

    def get_criterion_display(self) -> str:
        return in_readers_language(self.task.study.protocol.criteria[self.criterion])
