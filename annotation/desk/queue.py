"""A person's own tasks, and the order in which they come."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, When

from annotation.assignment.drawing import may_draw
from annotation.models import Feedback, Rater, Study, Task, TaskQuerySet
from annotation.models.studies import is_barred
from annotation.models.tasks import ready_for_work
from summarization.common.access import Person

_ORDER = ("purpose", "-status", "kind", "position")


@dataclass(frozen=True)
class Pile:
    study: str
    slug: str
    kind: str
    left: int
    done: int
    waits_for_practice: bool
    is_closed: bool

    @property
    def label(self) -> str:
        """`kind` holds the purpose where that is not real work."""
        labels = dict([*Task.Kind.choices, *Task.Purpose.choices])
        return str(labels.get(self.kind, self.kind.capitalize()))


def waits_for_practice(task: Task) -> bool:
    is_affected = task.study.require_practice and task.purpose == Task.Purpose.WORK and task.is_unfinished
    return is_affected and not Rater.objects.filter(ready_for_work(), pk=task.rater_id).exists()


def next_task(user: Person, study: str = "", kind: str = "") -> Task | None:
    """Practice first, then what was begun. Tasks of the given study and kind come first, the sample's last."""
    order: list[Any] = ["study__is_sample", *_ORDER]
    if study:
        is_wanted = Q(Q(kind=kind) | Q(purpose=kind), study__slug=study)
        order.insert(0, Case(When(is_wanted, then=0), default=1))
    return _ready(user).only("key", "study").order_by(*order).first()


def next_task_after(user: Person, task: Task) -> Task | None:
    """Only in the same study, since another has other guidelines."""
    same_kind_first = Case(When(kind=task.kind, then=0), default=1)
    return _ready(user).filter(study=task.study_id).only("key").order_by(same_kind_first, *_ORDER).first()


def piles_of(user: Person) -> Iterator[Pile]:
    rows = (
        own_tasks(user)
        .filter(status__in=Task.LIVE)
        .exclude(study__status=Study.Status.DRAFT)
        .values("study__name", "study__slug", "study__status", "kind", "purpose", "rater")
        .annotate(left=Count("pk", filter=Q(status__in=Task.UNFINISHED)), total=Count("pk"))
        .order_by("study__name", "purpose", "kind")
    )
    ready = set(Rater.objects.filter(ready_for_work(), user=user.pk).values_list("pk", flat=True))
    for row in rows:
        is_work = row["purpose"] == Task.Purpose.WORK
        waits = is_work and row["rater"] not in ready
        yield Pile(
            row["study__name"],
            row["study__slug"],
            row["kind" if is_work else "purpose"],
            row["left"],
            row["total"] - row["left"],
            waits,
            row["study__status"] == Study.Status.CLOSED,
        )


def pools_of(user: Person) -> QuerySet[Rater]:
    """The person in each study that they could draw a task from now."""
    return Rater.objects.filter(may_draw(), user=user.pk).select_related("study")


def with_unread_feedback(tasks: TaskQuerySet) -> TaskQuerySet:
    return tasks.filter(Exists(Feedback.objects.filter(task=OuterRef("pk"), is_read=False)))


def held_up(user: Person) -> QuerySet[Rater]:
    """The person in each open study where an admin has yet to pass them, or has stopped their work."""
    raters = Rater.objects.filter(user=user.pk, is_member=True, study__status=Study.Status.OPEN)
    is_pending = Q(qualification=Rater.Qualification.PENDING)
    return raters.filter(is_pending | is_barred()).select_related("study")


def own_tasks(user: Person) -> TaskQuerySet:
    """Agreed readings are any admin's, and in nobody's queue."""
    return Task.objects.open_to(user).filter(rater__user=user.pk)


def _ready(user: Person) -> TaskQuerySet:
    unfinished = own_tasks(user).unfinished().filter(study__status=Study.Status.OPEN)
    return unfinished.filter(~Q(purpose=Task.Purpose.WORK) | ready_for_work("rater__"))
