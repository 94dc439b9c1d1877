"""The raters and tasks that imported labels hang on."""

from collections import Counter, defaultdict
from collections.abc import Container
from datetime import datetime

from django.utils.translation import gettext as _

from annotation import lifecycle
from annotation.models import EVERYONE, Rater, Study, Task
from plothole.exchange.imports.batch import Batch, SummaryKey
from scoring.analysis.readings import RaterKey
from summarization.errors import Refused
from summarization.models import Summary

EXCLUSIONS = {"excluded": Task.Exclusion.TASK, "extra": Task.Exclusion.EXTRA}  # by the status in a table
_Place = tuple[str, int, int, int | None]  # the kind, rater and summaries


class Tasks:
    def __init__(self, batch: Batch, study: Study, summaries: dict[SummaryKey, Summary]) -> None:
        self.batch, self.study, self.summaries = batch, study, summaries
        self.unplaced: Counter[str] = Counter()  # by system
        self.submitted: list[Task] = []  # by this import
        self._raters = {rater.name: rater for rater in study.raters.all()}
        self._left_out = set(study.books_left_out.values_list("pk", flat=True))
        self._unsaved: list[Task] = []
        # A person can have several tasks to validate one summary, or to check its coverage.
        self._tasks: dict[_Place, list[Task]] = defaultdict(list)
        for task in study.tasks.defer("draft", "seconds_by_tab").order_by("pk"):
            self._tasks[place_of(task)].append(task)

    def summary(self, key: SummaryKey) -> Summary | None:
        summary = self.summaries.get(key)
        if summary is None and not self.batch.may_be_partial:
            problem = _(
                "The study has no summary of “{book}” by {system}. "
                "Import the summaries first, or together with this file."
            )
            raise Refused(problem.format(book=key.book, system=key.system))
        if summary is None:
            self.unplaced[key.system] += 1
        elif summary.book_id in self._left_out:
            message = _("“{book}” is left out of the study. First include it under Set up → Contents.")
            raise Refused(message.format(book=key.book))
        return summary

    def rater(self, key: RaterKey) -> Rater:
        if key.name == EVERYONE:
            problem = _("The name “{name}” is reserved for all annotators together. Give the rater another name.")
            raise Refused(problem.format(name=EVERYONE))
        if key.name not in self._raters:
            self._raters[key.name] = Rater.objects.create(study=self.study, source=key.source, name=key.name)
        if self._raters[key.name].source != key.source:
            problem = _("“{name}” is a {stored} in this study, not a {source}.")
            raise Refused(problem.format(name=key.name, stored=self._raters[key.name].source, source=key.source))
        return self._raters[key.name]

    def works_here(self, key: RaterKey) -> bool:
        """A person with an account, or a judge that was run here."""
        rater = self._raters.get(key.name)
        return rater is not None and (rater.user_id is not None or hasattr(rater, "judge"))

    def unread_by(self, rater_key: RaterKey, systems: Container[str]) -> list[SummaryKey]:
        """The summaries of these systems on which the rater has no work, counted or not."""
        rater = self._raters.get(rater_key.name)
        unread = []
        for key, summary in self.summaries.items():
            if key.system in systems and summary.book_id not in self._left_out:
                task = self._find((Task.Kind.ANNOTATE, rater.pk, summary.pk, None)) if rater else None
                if task is None or task.status == Task.Status.WITHDRAWN:
                    unread.append(key)
        return unread

    def get(
        self,
        kind: str,
        rater_key: RaterKey,
        summary_id: int,
        other_id: int | None = None,
        *,
        is_done: bool = True,
        purpose: str = Task.Purpose.WORK,
        submitted_at: datetime | None = None,
        exclusion: str = "",
    ) -> tuple[Task, bool]:
        """The task, and whether this is the first word of it. New ones have no id until `flush`."""
        rater = self.rater(rater_key)
        task = self._find((kind, rater.pk, summary_id, other_id), exclusion, submitted_at)
        if task is not None and exclusion and task.exclusion:  # it may have been reopened too
            return task, False
        only_held_labels = task is not None and rater.user_id is None and task.status == Task.Status.WITHDRAWN
        is_news = task is None or (only_held_labels and is_done)
        if task is None:
            task = Task(study=self.study, kind=kind, rater=rater, summary_id=summary_id, other_summary_id=other_id)
            self.add(task)
        if is_news:
            task.rater = rater
            task.purpose = Task.Purpose.AGREED if rater.source == Rater.Source.AGREED else purpose
            lifecycle.take_in(task, submitted_at, is_done=is_done, exclusion=exclusion)
            if task.pk:
                task.save(update_fields=["status", "purpose", "submitted_at", "exclusion", "exclusion_reason"])
            if is_done and not task.exclusion:
                self.submitted.append(task)
        elif exclusion and not task.exclusion:
            note = _("An import cannot exclude work that counts. Exclude it under Annotators and tasks → Tasks.")
            self.batch.notes.append(note)
        elif is_done and not task.is_done:
            problem = _("{rater} already has this task in the study, and has not submitted it. Use another rater name.")
            raise Refused(problem.format(rater=rater.name))
        return task, is_news

    def for_verdict(self, rater_key: RaterKey, summary_id: int, submitted_at: datetime | None, exclusion: str) -> Task:
        """A verdict from another round gets its own task if only one of the two rounds is excluded."""
        rater = self.rater(rater_key)
        known = self._find((Task.Kind.VALIDATE, rater.pk, summary_id, None), exclusion, submitted_at)
        if known and _is_another_round(known, submitted_at) and bool(known.exclusion) != bool(exclusion):
            task = Task(study=self.study, kind=Task.Kind.VALIDATE, rater=rater, summary_id=summary_id)
            self.add(lifecycle.take_in(task, submitted_at, exclusion=exclusion))
            return task
        task, _is_news = self.get(
            Task.Kind.VALIDATE, rater_key, summary_id, submitted_at=submitted_at, exclusion=exclusion
        )
        return task

    def add(self, task: Task) -> None:
        others = self._tasks[place_of(task)]
        if others and task.kind in (Task.Kind.ANNOTATE, Task.Kind.COMPARE):
            raise Refused(_("{rater} has this task twice.").format(rater=task.rater.name))
        others.append(task)
        self._unsaved.append(task)

    def _find(self, place: _Place, exclusion: str = "", submitted_at: datetime | None = None) -> Task | None:
        """Of several, the first that is most like what a row says of its task."""

        def likeness(task: Task) -> tuple[bool, bool, bool]:
            has_that_time = submitted_at is not None and task.submitted_at == submitted_at
            return has_that_time, task.is_done, bool(task.exclusion) == bool(exclusion)

        return max(self._tasks.get(place, []), key=likeness, default=None)

    def flush(self) -> None:
        Task.objects.bulk_create(self._unsaved, batch_size=500)
        self._unsaved = []


def _is_another_round(task: Task, submitted_at: datetime | None) -> bool:
    if not (task.is_done and task.submitted_at and submitted_at):
        return False
    return task.submitted_at.replace(microsecond=0) != submitted_at.replace(microsecond=0)


def place_of(task: Task) -> _Place:
    return task.kind, task.rater_id, task.summary_id, task.other_summary_id
