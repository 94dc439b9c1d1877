"""A plan, import or calibration that takes seconds, while people go on working in the study.

It is worked out without the study's lock, and again if what others did meanwhile would have made a difference.
"""

import logging
from collections.abc import Callable
from typing import Generic, TypeVar

from django.db import connection
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.lifecycle import changing
from annotation.models import Study
from annotation.planning.meanwhile import Footprint, Meanwhile, StudyState, labels_of
from summarization.common.database import in_batches
from summarization.common.large_writes import Conflict, has_room, one_at_a_time, write_optimistically
from summarization.errors import Refused
from summarization.models import Summary

LARGE_ROWS = 1000  # fewer take less time under the lock than anyone would notice
ATTEMPTS = 3  # after which the study is locked for as long as it takes
T = TypeVar("T")

CatchUp = Callable[[T, list[int]], None]  # is given the result, and the tasks that others added meanwhile

logger = logging.getLogger(__name__)


def is_large(study: Study, new_rows: int = 0) -> bool:
    """A change reads much of the study, however little it adds."""
    stored = (study.summaries, study.tasks.all(), study.annotations.all()) if study.pk else ()
    return new_rows + sum(rows[:LARGE_ROWS].count() for rows in stored) >= LARGE_ROWS


def change_study(study: Study, work: Callable[[], T], *, new_rows: int = 0, catch_up: CatchUp[T] | None = None) -> T:
    """`work` takes its locks as if it ran alone, and must be fit to run again.

    The study may be unsaved. Otherwise it is read afresh.
    """
    if connection.in_atomic_block:  # it is part of another change
        return work()
    with one_at_a_time():
        attempts = ATTEMPTS if is_large(study, new_rows) and has_room() else 0
        for _attempt in range(attempts):
            unchanged = dict(vars(study))
            try:
                return _Attempt(study, work, catch_up).run()
            except Conflict as conflict:
                logger.info("Starting a large change again, as someone changed %s meanwhile.", conflict)
                study.__dict__ = unchanged
        _refresh(study)
        return work()


def _refresh(study: Study) -> None:
    """Its settings may have changed during an earlier attempt, or while this change waited for another."""
    try:
        if study.pk:
            study.refresh_from_db()
    except Study.DoesNotExist:
        raise Refused(_("The study was deleted meanwhile.")) from None


class _Attempt(Generic[T]):
    def __init__(self, study: Study, work: Callable[[], T], catch_up: CatchUp[T] | None) -> None:
        self.study = study
        self.work = work
        self.catch_up = catch_up
        self.began = timezone.now()

    def run(self) -> T:
        if self.study.pk is None:  # so nobody is working in it
            return write_optimistically("new study", self.work, lambda: None, lambda _result: None)
        return write_optimistically(self.study.lock_name, self._work, self._check, self._finish)

    def _work(self) -> T:
        self.before = StudyState.read(self.study)
        labels = labels_of(self.study)
        _refresh(self.study)
        result = self.work()
        self.footprint = Footprint.of(self.study, self.before, labels)
        return result

    def _check(self) -> None:
        self.meanwhile = Meanwhile(self.study, self.before, self.began)
        self.meanwhile.check(self.footprint)

    def _finish(self, result: T) -> None:
        if self.catch_up:
            self.catch_up(result, self.meanwhile.new_tasks)
        with changing(self.study) as changes:  # an ongoing plan has seen our work and theirs, but not both together
            for summaries in in_batches(self.meanwhile.summaries_read):
                changes.note_annotations(Summary.objects.filter(pk__in=summaries).values_list("book", flat=True))
