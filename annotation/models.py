import secrets
import uuid

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from summarization.models import NAME_LENGTH, Book, Summary, System

EVERYONE = "humans"  # the name under which all people count as one rater


def new_seed() -> int:
    return secrets.randbelow(1_000_000)


def new_id() -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "a" + secrets.token_hex(8)


class Study(models.Model):
    """It holds every summary of its systems, but for the books that it leaves out."""

    class Status(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    class Grouping(models.TextChoices):
        TOGETHER = "together", "All of a book’s summaries go to the same person"
        APART = "apart", "A person gets at most one summary of a book"

    name = models.CharField(max_length=NAME_LENGTH)
    slug = models.SlugField(unique=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.DRAFT)
    guidelines = models.TextField(blank=True, max_length=50_000, help_text="Markdown. Annotators see it on every task.")
    credit = models.TextField(blank=True, help_text="Whose labels these are. Shown with results and exports.")
    seed = models.PositiveIntegerField(default=new_seed, help_text="The same seed gives the same plans.")
    systems = models.ManyToManyField(System, blank=True, related_name="studies")
    books_left_out = models.ManyToManyField(Book, blank=True, related_name="+")
    grouping = models.CharField(max_length=10, choices=Grouping, default=Grouping.TOGETHER)
    small_team = models.BooleanField(
        "Small team: people may validate and compare a book that they annotate, once they have submitted it",
        default=False,
    )
    widen_spans = models.BooleanField(
        "Show validators whole sentences, so that people’s spans look like the judge’s", default=False
    )
    require_practice = models.BooleanField("Require the practice tasks before real work", default=False)
    decoys = models.BooleanField("Mix decoys into validation", default=False)
    annotation_design = models.JSONField(default=dict, blank=True)  # the last one applied, for top-ups
    standing_validation = models.JSONField(null=True, blank=True)  # the design to apply as submissions arrive
    is_sample = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.slug])

    @property
    def summaries(self) -> models.QuerySet[Summary]:
        return Summary.objects.filter(system__studies=self).exclude(book__in=self.books_left_out.all())

    @property
    def members(self) -> "models.QuerySet[Rater]":
        """The people who can be given work."""
        return self.raters.filter(is_member=True, user__is_active=True, user__is_annotator=True)


class ErrorType(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="error_types")
    name = models.CharField(max_length=60)
    definition = models.TextField(max_length=1000)
    example = models.TextField(max_length=1000, blank=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_type_per_name")]

    def __str__(self) -> str:
        return self.name


class Rater(models.Model):
    """A person or a judge run in one study. A person's `name` is a pseudonym; imported people have no user."""

    class Source(models.TextChoices):
        HUMAN = "human"
        JUDGE = "judge"

    study = models.ForeignKey(Study, models.PROTECT, related_name="raters")
    source = models.CharField(max_length=10, choices=Source, default=Source.HUMAN)
    name = models.CharField(max_length=NAME_LENGTH)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="raters")
    is_member = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_rater_per_person"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def real_name(self) -> str:
        return str(self.user or self.name)


class Task(models.Model):
    """One rater's pass over a summary, so that "read and found clean" differs from "not read"."""

    class Kind(models.TextChoices):
        ANNOTATE = "annotate"
        VALIDATE = "validate"
        COMPARE = "compare"

    class Purpose(models.TextChoices):
        WORK = "work"
        PRACTICE = "practice"
        REFERENCE = "reference"  # the answer that a practice task shows

    class Status(models.TextChoices):
        ASSIGNED = "assigned", "Not started"
        STARTED = "started"
        SUBMITTED = "submitted"
        RETURNED = "returned", "Handed back"
        WITHDRAWN = "withdrawn"  # given to someone else after it was opened; its draft and hours are kept

    UNFINISHED = (Status.ASSIGNED, Status.STARTED)
    LIVE = (*UNFINISHED, Status.SUBMITTED)

    key = models.UUIDField(default=uuid.uuid4, unique=True)  # random, so that an address tells nothing of the system
    study = models.ForeignKey(Study, models.PROTECT, related_name="tasks")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="tasks", db_index=False)
    summary = models.ForeignKey(Summary, models.PROTECT, related_name="tasks")
    # In a comparison, `summary` is shown on the left and this one on the right.
    other_summary = models.ForeignKey(Summary, models.PROTECT, null=True, blank=True, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.ANNOTATE)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.WORK)
    status = models.CharField(max_length=10, choices=Status, default=Status.ASSIGNED)
    position = models.IntegerField(default=0)

    draft = models.JSONField(default=dict, blank=True)  # see annotation.desk.drafts
    revision = models.PositiveIntegerField(default=0)
    seconds_by_tab = models.JSONField(default=dict, blank=True)
    active_seconds = models.PositiveIntegerField(default=0)
    comment = models.TextField(blank=True)
    return_reason = models.TextField(blank=True)
    remarks = models.JSONField(default=dict, blank=True)  # a comparison's contradictions and omissions
    touched_at = models.DateTimeField(null=True, blank=True)
    submitted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["rater", "status", "position"], name="queue_of_rater")]
        constraints = [
            models.UniqueConstraint(fields=["rater", "summary"], condition=Q(kind="annotate"), name="one_pass_each"),
            models.UniqueConstraint(
                fields=["rater", "summary", "other_summary"], condition=Q(kind="compare"), name="one_comparison_each"
            ),
            models.CheckConstraint(
                condition=Q(kind="compare", other_summary__isnull=False)
                | (~Q(kind="compare") & Q(other_summary__isnull=True)),
                name="only_comparisons_have_two_summaries",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} task {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.key])

    @property
    def is_unfinished(self) -> bool:
        return self.status in self.UNFINISHED


def _span_is_whole(start: str, end: str) -> Q:
    absent = Q(**{f"{start}__isnull": True, f"{end}__isnull": True})
    return absent | Q(**{f"{start}__isnull": False, f"{end}__isnull": False, f"{end}__gt": F(start)})


class Annotation(models.Model):
    """One confusion, by a person or a judge. Offsets are half-open code points into the summary."""

    class Anchoring(models.TextChoices):
        EXACT = "exact"
        AMBIGUOUS = "ambiguous"  # an imported quote that stands more than once; placed at the first
        UNLOCATED = "unlocated"  # an imported quote that is not in the text

    class Standing(models.TextChoices):
        CURRENT = "current"
        REPLACED = "replaced"  # changed or deleted after it went out for validation
        UNMATCHED = "unmatched"  # known only from an imported validation: counts in precision, not in scores
        DECOY = "decoy"  # belongs to the validation task that it was mixed into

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
    anchoring = models.CharField(max_length=10, choices=Anchoring, default=Anchoring.EXACT)
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.CURRENT)

    class Meta:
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
    def spans(self) -> list[tuple[int, int]]:
        """Those that have a place in the text."""
        pairs = ((self.start, self.end), (self.start_2, self.end_2))
        return [(start, end) for start, end in pairs if start is not None and end is not None]


class Label(models.Model):
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="labels", db_index=False)
    error_type = models.ForeignKey(ErrorType, models.PROTECT, related_name="labels")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["annotation", "error_type"], name="one_label_per_type")]

    def __str__(self) -> str:
        return str(self.error_type)


class Validation(models.Model):
    """One annotation in one validator's task. The verdict is empty until the task is submitted."""

    class Verdict(models.TextChoices):
        AGREE = "agree", "Agree"
        PARTIAL = "partial", "Partially agree"
        DISAGREE = "disagree", "Disagree"

    class Reason(models.TextChoices):
        OFF_SPAN = "not_about_span", "The question is not about the span"
        ANSWERED = "answered", "The summary answers it"
        MINOR = "unimportant", "It does not matter enough"
        OTHER = "other", "Other"

    key = models.UUIDField(default=uuid.uuid4)  # all that the browser knows it by
    task = models.ForeignKey(Task, models.PROTECT, related_name="validations", db_index=False)
    annotation = models.ForeignKey(Annotation, models.PROTECT, related_name="validations")
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    reasons = models.JSONField(default=list, blank=True)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "annotation"], name="one_verdict_each")]

    def __str__(self) -> str:
        return self.get_verdict_display() or "No verdict yet"

    @property
    def reason_labels(self) -> list[str]:
        return [str(self.Reason(reason).label) for reason in self.reasons]


class Preference(models.Model):
    class Criterion(models.TextChoices):
        DETAIL = "detail", "Detail"
        STRUCTURE = "structure", "Structure and pacing"
        LOGIC = "logic", "Logic"
        OVERALL = "overall", "Overall"

    class Choice(models.TextChoices):
        LEFT = "a", "Summary A"
        TIE = "tie", "Tie"
        RIGHT = "b", "Summary B"

    task = models.ForeignKey(Task, models.PROTECT, related_name="preferences", db_index=False)
    criterion = models.CharField(max_length=10, choices=Criterion)
    choice = models.CharField(max_length=3, choices=Choice)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "criterion"], name="one_choice_per_criterion")]

    def __str__(self) -> str:
        return f"{self.criterion}: {self.choice}"


class Event(models.Model):
    """The log of who did what. The actor is empty for the command line and for standing plans."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="events")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=20)
    detail = models.TextField()
    happened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.action} {self.detail}"
