"""What others did to a study while a large change was worked out, and whether it would have made a difference.

Most of what they do makes none: they open tasks, submit them, and draw other work.
"""

from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotation.models import Annotation, AppliedDesign, Preference, Rater, Study, Task, Validation
from summarization.common.large_writes import Conflict

Row = tuple[Any, ...]  # its first value is the id


class TaskRow(NamedTuple):
    pk: int
    rater: int
    summary: int
    kind: str
    status: str
    exclusion: str


class StudyState(NamedTuple):
    """What a change may rest on. It is read under the lock too, so its rows are plain tuples."""

    settings: list[list[Row]]
    splits: set[Row]
    raters: set[Row]
    tasks: set[Row]
    read_elsewhere: set[Row]  # the team's tasks in other studies, each with its holder here and its book's key

    @classmethod
    def read(cls, study: Study) -> Self:
        rater_fields = [field.attname for field in Rater._meta.concrete_fields]
        their_raters = Rater.objects.filter(user__in=study.team.values("user")).exclude(study=study)
        elsewhere = Task.objects.filter(rater__in=their_raters, rater__user__raters__study=study)
        return cls(
            settings=[list(rows.order_by("pk")) for rows in _settings(study)],
            splits=set(study.all_summaries.values_list("pk", Cast("sentences", TextField()))),
            raters=set(study.raters.values_list(*rater_fields)),
            tasks=set(study.tasks.values_list(*TaskRow._fields)),
            read_elsewhere=set(elsewhere.values_list("pk", "rater__user__raters", "summary__book__key")),
        )


class Footprint(NamedTuple):
    """What a change did to the study's tasks. On PostgreSQL it also has what others did during it."""

    added: list[TaskRow]
    relabelled: list[TaskRow]  # tasks that were submitted already
    books: dict[int, str]  # each summary's key

    @classmethod
    def of(cls, study: Study, before: StudyState, earlier_labels: set[Row]) -> Self:
        known = {row[0]: TaskRow(*row) for row in before.tasks}
        added = [TaskRow(*row) for row in study.tasks.values_list(*TaskRow._fields) if row[0] not in known]
        submitted = [task for task in known.values() if task.status == Task.Status.SUBMITTED]
        with_other_labels = {row[0] for row in earlier_labels ^ labels_of(study)}
        relabelled = [task for task in submitted if task.pk in with_other_labels]
        return cls(added, relabelled, dict(study.all_summaries.values_list("pk", "book__key")))


def labels_of(study: Study) -> set[Row]:
    """What the study's tasks say. Each row begins with its task."""
    annotations = Annotation.objects.filter(task__study=study)
    return {
        *annotations.values_list("task", "pk", "standing", "severity", "labels__error_type"),
        *Validation.objects.filter(task__study=study).values_list("task", "pk"),
        *Preference.objects.filter(task__study=study).values_list("task", "criterion"),
    }


def _settings(study: Study) -> list[QuerySet[Any, Any]]:
    return [
        Study.objects.filter(pk=study.pk).values_list(),
        study.error_types.values_list(),
        study.designs.values_list(),
        AppliedDesign.judges.through.objects.filter(applieddesign__study=study).values_list(),
        study.systems.values_list("pk", "name"),
        study.books_left_out.values_list("pk"),
        study.sample_draws.values_list("pk"),
        study.event_lists.values_list("pk", "is_current"),
        study.tasks.references().values_list("pk"),
        study.team.values_list("pk"),
        study.judges.values_list("pk"),
    ]


class Meanwhile:
    def __init__(self, study: Study, before: StudyState, began: datetime) -> None:
        self._before = before
        self._now = StudyState.read(study)
        self._judges = set(study.judges.values_list("pk", flat=True))
        reopened = study.tasks.done().filter(assigned_at__gte=began).values_list(*TaskRow._fields)
        redone = before.tasks.intersection(reopened)  # and submitted again, so they look as they did
        # The tasks that others added, changed or deleted, as they were and as they are.
        self._earlier = {row[0]: TaskRow(*row) for row in (before.tasks - self._now.tasks) | redone}
        self._later = {row[0]: TaskRow(*row) for row in (self._now.tasks - before.tasks) | redone}

    @property
    def new_tasks(self) -> list[int]:
        return sorted(self._later.keys() - self._earlier.keys())

    @property
    def summaries_read(self) -> set[int]:
        """Those whose readings have changed."""
        tasks = (self._earlier | self._later).values()
        return {task.summary for task in tasks if task.kind == Task.Kind.ANNOTATE}

    def check(self, footprint: Footprint) -> None:
        if self._now.settings != self._before.settings or self._before.splits - self._now.splits:
            raise Conflict("the study")
        if any(task.pk in self._earlier for task in footprint.relabelled):
            raise Conflict("submitted work")
        ours = [task for task in footprint.added if task.pk not in self._later]
        self._check_raters(ours)
        assigned = [task for task in ours if task.status in Task.UNFINISHED]
        self._check_books(assigned, footprint.books)
        finished = [task for task in ours if task.status not in Task.UNFINISHED]
        self._check_not_done_twice(finished + footprint.relabelled)

    def _check_raters(self, ours: list[TaskRow]) -> None:
        changed = {row[0] for row in self._before.raters - self._now.raters}
        if any(task.rater in changed for task in ours):
            raise Conflict("a rater")

    def _check_not_done_twice(self, ours: list[TaskRow]) -> None:
        """A judge's tasks and imported ones are bound by no rule of assignment, only by this."""
        theirs = {(task.rater, task.summary, task.kind) for task in self._later.values()}
        if any((task.rater, task.summary, task.kind) in theirs for task in ours):
            raise Conflict("a rater's work on a summary")

    def _check_books(self, ours: list[TaskRow], books: dict[int, str]) -> None:
        theirs = self._changed_tasks_by_book(books)
        taken_elsewhere = {row[1:] for row in self._now.read_elsewhere - self._before.read_elsewhere}
        for task in ours:
            book = books[task.summary]
            is_affected = any(_bears_on(task, other) for other in theirs.get(book, ()))
            if is_affected or (task.rater, book) in taken_elsewhere:
                raise Conflict(f"the work on {book!r}")

    def _changed_tasks_by_book(self, books: dict[int, str]) -> dict[str | None, list[TaskRow]]:
        by_book = defaultdict(list)
        for pk, task in (self._later | self._earlier).items():
            is_a_new_verdict = task.rater in self._judges and pk not in self._earlier  # as if it had come just after
            if not (is_a_new_verdict or _has_only_moved_on(self._earlier.get(pk), self._later.get(pk))):
                by_book[books.get(task.summary)].append(task)
        return by_book


def _has_only_moved_on(earlier: TaskRow | None, later: TaskRow | None) -> bool:
    """Its holder has opened or submitted it."""
    if earlier is None or later is None:
        return False
    is_onwards = earlier.status in Task.UNFINISHED and later.status in Task.LIVE
    return is_onwards and later == earlier._replace(status=later.status)


def _bears_on(ours: TaskRow, theirs: TaskRow) -> bool:
    """Both are on one book, as no rule of assignment looks further."""
    if ours.kind != Task.Kind.VALIDATE:
        return ours.kind == theirs.kind or ours.rater == theirs.rater
    return ours.summary == theirs.summary or (ours.rater == theirs.rater and ours.kind != theirs.kind)
