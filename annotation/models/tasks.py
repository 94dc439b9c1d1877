"""Tasks, and what is asked of them everywhere: which are done, which count, and who may open one."""

import uuid
from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, Value, When
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from annotation.models.studies import Rater, Study, can_work, is_barred, studies_of
from summarization.common.access import ANNOTATE, MANAGE, Person
from summarization.models import Summary

GLANCE_SECONDS = 120  # a tab that is opened and left alone counts 90 active seconds


def task_is_done(path: str = "") -> Q:
    """It is submitted now. `submitted_at` says only that it once was. `path` leads to the task."""
    return Q(**{f"{path}status": Task.Status.SUBMITTED})


def task_counts(path: str = "") -> Q:
    """It enters results: it is done, is no practice, and is not left out."""
    return task_is_done(path) & Q(**{f"{path}purpose__in": Task.FOR_REAL, f"{path}exclusion": ""})


def task_is_covered(path: str = "") -> Q:
    """Its work needs nobody else: it counts, or is in the hands of someone who can do it."""
    able = Rater.objects.filter(can_work())
    is_in_hand = Q(**{f"{path}status__in": Task.UNFINISHED, f"{path}rater__in": able})
    return task_counts(path) | is_in_hand


def ready_for_work(path: str = "") -> Q:
    """No required practice stands between the rater at `path` and real work."""
    practice = Task.objects.filter(purpose=Task.Purpose.PRACTICE, status__in=Task.UNFINISHED)
    is_through = ~Exists(practice.filter(rater=OuterRef(f"{path}pk")))
    is_pending = Q(**{f"{path}qualification": Rater.Qualification.PENDING})
    return Q(**{f"{path}study__require_practice": False}) | (is_through & ~is_pending)


def kinds_of_task() -> list[tuple[str, str]]:
    """A function, so that a new kind needs no migration. The released migrations name it."""
    return [(kind.value, str(kind.label)) for kind in Task.Kind]


class TaskQuerySet(models.QuerySet["Task"]):
    def work(self) -> Self:
        """What people are paid for: no practice, reference or agreed reading."""
        return self.filter(purpose=Task.Purpose.WORK)

    def by_people(self) -> Self:
        return self.filter(rater__source=Rater.Source.HUMAN)

    def unfinished(self) -> Self:
        return self.filter(status__in=Task.UNFINISHED)

    def done(self) -> Self:
        return self.filter(task_is_done())

    def in_results(self) -> Self:
        return self.filter(task_counts())

    def covered(self) -> Self:
        return self.filter(task_is_covered())

    def excluded(self) -> Self:
        """Done, but left out by an admin."""
        return self.done().filter(exclusion__in=Task.BY_AN_ADMIN)

    def late_and_extra(self) -> Self:
        """Done, but after someone else had taken its place."""
        return self.done().filter(exclusion=Task.Exclusion.EXTRA)

    def reopened(self) -> Self:
        """Not done, but with an earlier submission that can be put back."""
        return self.filter(submitted_at__isnull=False).exclude(task_is_done())

    def readings(self) -> Self:
        """The passes over a summary that scores are made of."""
        return self.in_results().filter(kind=Task.Kind.ANNOTATE)

    def with_outcome(self) -> Self:
        """Those that were ever submitted, each with `outcome`: "counted", or why it is not."""
        outcome = Case(
            When(task_counts(), then=Value("counted")),
            When(task_is_done() & Q(exclusion=Task.Exclusion.EXTRA), then=Value("extra")),
            When(task_is_done() & Q(exclusion__in=Task.BY_AN_ADMIN), then=Value("excluded")),
            When(task_is_done() & Q(exclusion=Task.Exclusion.OUTDATED), then=Value("outdated")),
            When(~Q(purpose__in=Task.FOR_REAL), then=Value("practice")),
            default=Value("reopened"),
        )
        return (self.done() | self.reopened()).annotate(outcome=outcome)

    def worked_on(self) -> Self:
        """More than opened: written in, read for a while, or submitted."""
        return self.filter(Q(revision__gt=0) | Q(active_seconds__gt=GLANCE_SECONDS) | Q(submitted_at__isnull=False))

    def active_since(self, moment: datetime) -> Self:
        return self.filter(Q(touched_at__gt=moment) | Q(assigned_at__gt=moment))

    def submitted_references(self) -> Self:
        """One that is reopened serves with its last submission, whose rows stay until the next."""
        return self.references().filter(task_is_done() | Q(submitted_at__isnull=False))

    def references(self) -> Self:
        return self.filter(Q(purpose=Task.Purpose.REFERENCE) | Q(purpose=Task.Purpose.AGREED, is_reference=True))

    def stranded(self) -> Self:
        """Unfinished work whose holder can no longer work."""
        return self.work().unfinished().exclude(can_work("rater__"))

    def vacant(self) -> Self:
        """Work that waits for someone else to take it over."""
        return self.filter(status=Task.Status.RETURNED) | self.stranded()

    def lock(self) -> list["Task"]:
        """Lock their study first: the other order could deadlock."""
        tasks = self.select_related("rater__user", "summary__book").order_by("pk")
        return list(tasks.select_for_update(of=["self"]))

    def open_to(self, person: Person) -> Self:
        """An admin writes references and agreed readings. All else needs an annotator who is a member, and no draft."""
        is_own = Q(rater__user=person.pk)
        is_reference = Q(purpose=Task.Purpose.REFERENCE)
        allowed = (is_own & is_reference) | Q(purpose=Task.Purpose.AGREED)
        if not person.has_perm(MANAGE):
            allowed &= Q(study__in=studies_of(person, MANAGE))
        if person.has_perm(ANNOTATE):
            is_member = Q(rater__is_member=True) & ~Q(study__status=Study.Status.DRAFT)
            may_see = ~is_barred("rater__") | task_is_done()
            allowed |= is_own & ~is_reference & is_member & may_see
        return self.filter(allowed)


class Task(models.Model):
    """One rater's pass over a summary, so that "read and found clean" differs from "not read"."""

    class Kind(models.TextChoices):
        ANNOTATE = "annotate", pgettext_lazy("kind of task", "Annotate")
        VALIDATE = "validate", pgettext_lazy("kind of task", "Validate")
        COMPARE = "compare", pgettext_lazy("kind of task", "Compare")
        COVERAGE = "coverage", pgettext_lazy("kind of task", "Check coverage")

    class Purpose(models.TextChoices):
        WORK = "work", pgettext_lazy("purpose of a task", "Work")
        PRACTICE = "practice", pgettext_lazy("purpose of a task", "Practice")
        # The answer that a practice task shows.
        REFERENCE = "reference", pgettext_lazy("purpose of a task", "Reference")
        AGREED = "agreed", _("Agreed reading")

    class Status(models.TextChoices):
        """Only `annotation.lifecycle` changes it, or the exclusion."""

        ASSIGNED = "assigned", _("Not started")
        STARTED = "started", pgettext_lazy("task status", "Started")
        SUBMITTED = "submitted", pgettext_lazy("task status", "Submitted")
        RETURNED = "returned", _("Handed back")
        WITHDRAWN = "withdrawn", pgettext_lazy("task status", "Withdrawn")  # its draft and hours are kept
        LAPSED = "lapsed", _("Went back to the pool")  # its holder may still finish it

    class Exclusion(models.TextChoices):
        TASK = "task", pgettext_lazy("exclusion", "Task")
        PERSON = "person", pgettext_lazy("exclusion", "Person")  # with all of its rater's work
        EXTRA = "extra", pgettext_lazy("exclusion", "Extra")  # it lapsed, and someone else has taken its place
        OUTDATED = "outdated", pgettext_lazy("exclusion", "Out of date")  # see annotation.lifecycle

    class AssignedBy(models.TextChoices):
        PLAN = "plan"
        POOL = "pool"
        HAND = "hand"  # an admin gave or moved it

    class SourceShown(models.TextChoices):
        """To a judge."""

        WHOLE = "whole", pgettext_lazy("source shown", "Whole")
        PASSAGES = "passages", pgettext_lazy("source shown", "Passages")

    FOR_REAL = (Purpose.WORK, Purpose.AGREED)
    UNFINISHED = (Status.ASSIGNED, Status.STARTED)
    LIVE = (*UNFINISHED, Status.SUBMITTED)
    BY_AN_ADMIN = (Exclusion.TASK, Exclusion.PERSON)

    key = models.UUIDField(default=uuid.uuid4, unique=True)  # random, so that an address tells nothing of the system
    study = models.ForeignKey(Study, models.PROTECT, related_name="tasks")
    rater = models.ForeignKey(Rater, models.PROTECT, related_name="tasks", db_index=False)
    summary = models.ForeignKey(Summary, models.PROTECT, related_name="tasks")
    # In a comparison, `summary` is shown on the left and this one on the right.
    other_summary = models.ForeignKey(Summary, models.PROTECT, null=True, blank=True, related_name="+")
    kind = models.CharField(max_length=10, choices=kinds_of_task, default=Kind.ANNOTATE)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.WORK)
    status = models.CharField(max_length=10, choices=Status, default=Status.ASSIGNED)
    position = models.IntegerField(default=0)

    draft = models.JSONField(default=dict, blank=True)  # see annotation.desk.drafts
    revision = models.PositiveIntegerField(default=0)
    seconds_by_tab = models.JSONField(default=dict, blank=True)
    active_seconds = models.PositiveIntegerField(default=0)
    comment = models.TextField(blank=True)  # from its holder, as the draft has it
    return_reason = models.TextField(blank=True)
    remarks = models.JSONField(default=dict, blank=True)  # a comparison's contradictions and omissions
    set_aside = models.JSONField(default=dict, blank=True)  # see annotation.desk.reopening
    exclusion = models.CharField(max_length=10, choices=Exclusion, blank=True)
    exclusion_reason = models.TextField(blank=True)
    origins = models.JSONField(default=dict, blank=True)  # see annotation.review.adjudication
    is_reference = models.BooleanField(default=False)  # an agreed reading that serves for practice
    assigned_by = models.CharField(max_length=10, choices=AssignedBy, blank=True)  # empty if unknown
    version = models.PositiveIntegerField(null=True, blank=True)  # of the guidelines that its page last showed
    # Set when the study's rate changes, to the rate at which it was begun. Until then it has the study's.
    pay_rate = models.DecimalField(max_digits=9, decimal_places=2, null=True, blank=True)
    pay_unit = models.CharField(max_length=10, blank=True)
    source_shown = models.CharField(max_length=10, choices=SourceShown, blank=True)
    source_seen_at = models.DateTimeField(null=True, blank=True)  # by a person, for the first time
    assigned_at = models.DateTimeField(default=timezone.now)
    touched_at = models.DateTimeField(null=True, blank=True)
    submitted_at = models.DateTimeField(null=True, blank=True)

    objects = TaskQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["rater", "status", "position"], name="queue_of_rater"),
            models.Index(fields=["study", "status"], name="tasks_by_status"),
            models.Index(fields=["study"], condition=~Q(purpose="work"), name="tasks_besides_work"),
            # All that a draw from the pool asks of a task, so that it never reads the rows with their drafts.
            models.Index(
                fields=[
                    "study",
                    "summary",
                    "kind",
                    "purpose",
                    "status",
                    "exclusion",
                    "rater",
                    "other_summary",
                    "is_reference",
                ],
                name="tasks_on_summary",
            ),
        ]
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
        return gettext("{kind} task {number}").format(kind=self.get_kind_display(), number=self.pk)

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.key])

    @property
    def is_done(self) -> bool:
        return self.status == self.Status.SUBMITTED

    @property
    def is_unfinished(self) -> bool:
        return self.status in self.UNFINISHED

    @property
    def is_drawn(self) -> bool:
        return self.assigned_by == self.AssignedBy.POOL

    @property
    def is_an_admins(self) -> bool:
        """So it can be worked on whether or not the study is open."""
        return self.purpose in (self.Purpose.REFERENCE, self.Purpose.AGREED)


class Feedback(models.Model):
    """An admin's comment on a task, for its holder."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="feedback")
    text = models.TextField()
    sends_back = models.BooleanField(default=False)
    is_read = models.BooleanField(default=False)
    sent_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text
