"""Taking a live study's pool through every state in which a draw could be slow. It runs on the release's code too."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotation import models
from annotation.assignment.pool import close_pool, open_pool
from annotation.models import Annotation, Rater, Study, Task, Validation, Worker
from benchmarks.live_study import SYSTEMS
from benchmarks.moved import AnnotationDesign, ComparisonDesign, ValidationDesign, add_members
from benchmarks.release import IS_RELEASE
from tests.builders import enter, make_user

MINUTES = 60


class State(NamedTuple):
    name: str
    person: Rater  # who draws
    finds_work: bool


def states_of(study: Study) -> Iterator[State]:
    """The study is in each until the next is asked for. It has an entry link, and its tasks are submitted."""
    add_members(study, [make_user("newcomer"), make_user("reviewer")], None)
    newcomer = study.raters.get(user__username="newcomer")
    reviewer = study.raters.get(user__username="reviewer")
    yield from _of_annotation(study, newcomer)
    yield from _of_a_reader_of_everything(study, reviewer)
    yield from _of_validation(study, newcomer, reviewer)
    for kind in (Task.Kind.ANNOTATE, Task.Kind.VALIDATE):
        close_pool(study, kind, None)
    open_pool(study, ComparisonDesign("system0", "system1"), MINUTES, None)
    yield from _of_review(study, Task.Kind.COMPARE, newcomer, reviewer)
    if not IS_RELEASE:
        yield from _of_coverage(study, newcomer, reviewer)


def _of_annotation(study: Study, newcomer: Rater) -> Iterator[State]:
    for grouping in (Study.Grouping.APART, Study.Grouping.TOGETHER):
        study.grouping = grouping
        study.save(update_fields=["grouping"])
        open_pool(study, AnnotationDesign(3), MINUTES, None)
        yield State(f"annotate, {grouping}, full", newcomer, True)
        if grouping == Study.Grouping.TOGETHER:
            yield from _of_a_last_draw(study)

        open_pool(study, AnnotationDesign(2), MINUTES, None)
        yield State(f"annotate, {grouping}, empty", newcomer, False)
        last_entry = study.pool_entries.order_by("position").last()
        reading = study.tasks.filter(summary=last_entry.summary, kind=Task.Kind.ANNOTATE).earliest("pk")
        study.tasks.filter(pk=reading.pk).update(exclusion=Task.Exclusion.TASK)
        yield State(f"annotate, {grouping}, one left", newcomer, True)
        yield State(f"annotate, {grouping}, barred from what is left", reading.rater, False)
        study.tasks.filter(pk=reading.pk).update(exclusion="")


def _of_a_last_draw(study: Study) -> Iterator[State]:
    """The worker has done a book, and has room for less than another."""
    enter(study.crowd, "worker")
    worker = Worker.objects.get(crowd__study=study)
    Worker.objects.filter(pk=worker.pk).update(tasks_wanted=SYSTEMS + 2)
    book = study.summaries.filter(book=study.summaries.first().book)
    Task.objects.bulk_create(_submitted(worker.rater, Task.Kind.ANNOTATE, summary.pk) for summary in book)
    yield State("annotate, a worker's last draw", worker.rater, False)
    worker.rater.tasks.all().delete()


def _of_a_reader_of_everything(study: Study, reader: Rater) -> Iterator[State]:
    Task.objects.bulk_create(_submitted(reader, Task.Kind.ANNOTATE, summary.pk) for summary in study.summaries)
    open_pool(study, AnnotationDesign(4), MINUTES, None)
    yield State("annotate, full, but they have read it all", reader, False)
    reader.tasks.all().delete()
    open_pool(study, AnnotationDesign(2), MINUTES, None)


def _of_validation(study: Study, newcomer: Rater, reviewer: Rater) -> Iterator[State]:
    """The pool of annotation stays open and empty, as it does in a crowd."""
    open_pool(study, ValidationDesign(), MINUTES, None)
    yield State("validate, full", newcomer, True)
    Study.objects.filter(pk=study.pk).update(decoys=True)
    yield State("validate, full, with decoys", newcomer, True)
    Study.objects.filter(pk=study.pk).update(decoys=False)

    readings = study.tasks.filter(kind=Task.Kind.ANNOTATE, rater__source=Rater.Source.HUMAN)
    second = readings.filter(Exists(readings.filter(summary=OuterRef("summary"), pk__lt=OuterRef("pk"))))
    second.update(status=Task.Status.STARTED)
    yield State("validate, second readers yet to submit", newcomer, False)
    readings.update(status=Task.Status.SUBMITTED)

    marks = Annotation.objects.filter(task__in=readings, validations=None)
    rows = list(marks.order_by("pk").values_list("pk", "task__summary"))
    tasks = {summary: _submitted(reviewer, Task.Kind.VALIDATE, summary) for _mark, summary in rows}
    Task.objects.bulk_create(tasks.values())
    items = (Validation(task=tasks[summary], annotation_id=mark, verdict="agree") for mark, summary in rows)
    Validation.objects.bulk_create(items, batch_size=2000)
    open_pool(study, ValidationDesign(validators=2), MINUTES, None)
    yield State("validate, second validators", newcomer, True)
    open_pool(study, ValidationDesign(), MINUTES, None)
    yield from _of_the_end(study, Task.Kind.VALIDATE, newcomer, tasks[max(tasks)])


def _of_coverage(study: Study, newcomer: Rater, reviewer: Rater) -> Iterator[State]:
    from annotation.planning.checking import CoverageDesign  # which the release lacks

    close_pool(study, Task.Kind.COMPARE, None)
    books = set(study.summaries.values_list("book", flat=True))
    models.EventList.objects.bulk_create(models.EventList(study=study, book_id=book, origin="book") for book in books)
    open_pool(study, CoverageDesign(), MINUTES, None)
    yield from _of_review(study, Task.Kind.COVERAGE, newcomer, reviewer)


def _of_review(study: Study, kind: str, newcomer: Rater, reviewer: Rater) -> Iterator[State]:
    yield State(f"{kind}, full", newcomer, True)
    entries = study.pool_entries.filter(kind=kind).order_by("position")
    tasks = [_submitted(reviewer, kind, entry.summary_id, entry.other_summary_id) for entry in entries]
    Task.objects.bulk_create(tasks)
    yield from _of_the_end(study, kind, newcomer, tasks[-1])


def _of_the_end(study: Study, kind: str, newcomer: Rater, last: Task) -> Iterator[State]:
    yield State(f"{kind}, empty", newcomer, False)
    study.tasks.filter(pk=last.pk).update(exclusion=Task.Exclusion.TASK)
    yield State(f"{kind}, one left", newcomer, True)
    reading = study.tasks.filter(summary=last.summary_id, kind=Task.Kind.ANNOTATE).earliest("pk")
    yield State(f"{kind}, barred from what is left", reading.rater, False)


def _submitted(rater: Rater, kind: str, summary: int, other: int | None = None) -> Task:
    work = {"kind": kind, "summary_id": summary, "other_summary_id": other}
    return Task(study_id=rater.study_id, rater=rater, status=Task.Status.SUBMITTED, submitted_at=timezone.now(), **work)
