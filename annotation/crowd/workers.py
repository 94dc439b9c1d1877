"""A worker's way from their first task to their code.

Whoever does all their tasks gets the completion code, for good. Whoever cannot go on before they have done real work is
screened out. Whoever stops after real work gets no code: they return the study, and are paid for their part by a bonus.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.assignment.drawing import look_for_work, take
from annotation.desk.queue import next_task
from annotation.lifecycle import Changes, changing
from annotation.models import Crowd, Rater, Study, Task, Worker

PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="
MOST_HANDED_BACK = 3  # books. Without a limit, one could empty the pool for oneself and so finish early

Outcome = Worker.Outcome


class _Standing(NamedTuple):
    """A worker's outcome, and how many of their tasks are in each state."""

    outcome: str
    done: int
    in_hand: int
    lapsed: int


class _Overtaken(Exception):
    """A second click, or an admin, has changed a worker's standing while their next step was worked out."""


def tasks_done(worker: Worker) -> int:
    return worker.rater.tasks.work().done().count()


def tasks_in_all(worker: Worker) -> int:
    """More than they were told, if their first book has more summaries."""
    return max(worker.tasks_wanted, worker.rater.tasks.work().filter(status__in=Task.LIVE).count())


def has_done_real_work(worker: Worker) -> bool:
    """They have submitted a task or, if they are paid by the hour, have worked on one."""
    study, tasks = worker.rater.study, worker.rater.tasks.work()
    is_by_the_hour = Q(pay_unit=Study.PayUnit.HOUR)
    if study.pay_rate and study.pay_unit == Study.PayUnit.HOUR:
        is_by_the_hour |= Q(pay_rate=None)
    if tasks.worked_on().filter(is_by_the_hour, return_reason="").exists():
        return True
    return tasks.exclude(submitted_at=None).exists()


def at_work(study: Study) -> QuerySet[Worker]:
    """Those who have no outcome, and have done something within the time that the pool gives a task."""
    if study.status != Study.Status.OPEN:
        return Worker.objects.none()
    since = timezone.now() - timedelta(minutes=study.pool_minutes)
    tasks = Task.objects.filter(rater=OuterRef("rater"))
    is_active = Exists(tasks.active_since(since))
    has_just_come = Q(~Exists(tasks), consented_at__gt=since)
    return Worker.objects.filter(is_active | has_just_come, rater__in=study.members, outcome="")


def next_task_for(worker: Worker) -> Task | None:
    """Their next task, drawn if need be. With none, they have their outcome, or have to wait."""
    while True:
        with suppress(_Overtaken):
            return _next_task_for(worker)


def leave(worker: Worker) -> None:
    """Before real work, only someone who has to wait may: the code that they get is worth money."""
    update_outcome(worker)
    if not _stops_halfway(worker) and next_task_for(worker):
        return
    with worker.rater.study.locked():
        update_outcome(worker)
        assert worker.rater.user
        if not worker.outcome and (_stops_halfway(worker) or not next_task(worker.rater.user)):
            _end(worker, Outcome.LEFT)


def update_outcome(worker: Worker) -> None:
    """To what an admin has decided, either way. It locks the study only if there is something to change."""
    worker.refresh_from_db(fields=["outcome", "code"])
    if _outcome_due(worker) == worker.outcome:
        return
    with worker.rater.study.locked():
        worker.refresh_from_db(fields=["outcome", "code"])
        if (outcome := _outcome_due(worker)) != worker.outcome:
            _end(worker, outcome)


def may_go_on(worker: Worker) -> bool:
    """Someone who has left may come back, unless they are out."""
    return worker.outcome == Outcome.LEFT and not _is_out(worker)


def exit_link(code: str, *, is_from_prolific: bool) -> str:
    return PROLIFIC_EXIT + code if code and is_from_prolific else ""


def _next_task_for(worker: Worker) -> Task | None:
    """It decides with no lock, and takes one only to write."""
    rater = worker.rater
    assert rater.user
    update_outcome(worker)
    standing = _standing_of(worker)
    if standing.outcome != worker.outcome:
        raise _Overtaken
    if task := next_task(rater.user):
        return task
    if worker.outcome and not may_go_on(worker):
        return None

    left = worker.tasks_wanted - standing.done
    if left <= 0:
        with _locked(worker, standing):
            _end(worker, Outcome.FINISHED)
        return None
    if _has_to_wait(rater):
        return None
    if standing.lapsed:
        with _locked(worker, standing):
            if task := _lapsed_task(rater):
                _end(worker, "")
                return task
    # A book's tasks may have to go together. A first whole book is given even if they are too many.
    has_no_room = left < _tasks_in_a_book(rater)
    if _draw_for(worker, standing, most=left if has_no_room else None):
        return next_task(rater.user)
    if has_no_room or (standing.done and worker.if_short == Crowd.IfShort.FULL):
        with _locked(worker, standing):
            was_stopped = _has_to_wait(rater) or _outcome_due(worker) != worker.outcome
            if was_stopped:  # and that may be why they found nothing
                raise _Overtaken
            _end(worker, Outcome.FINISHED)
    elif _standing_of(worker) != standing:
        raise _Overtaken
    return None


def _draw_for(worker: Worker, standing: _Standing, most: int | None) -> bool:
    for shortlist in look_for_work(worker.rater, most=most):
        with _locked(worker, standing) as changes:
            if take(changes, worker.rater, shortlist):
                if worker.outcome:
                    _end(worker, "")
                return True
    return False


def _standing_of(worker: Worker) -> _Standing:
    own = Worker.objects.filter(pk=worker.pk)
    rows = list(own.values_list("outcome", "rater__tasks__purpose", "rater__tasks__status"))
    statuses = Counter(status for _outcome, purpose, status in rows if purpose == Task.Purpose.WORK)
    in_hand = sum(statuses[status] for status in Task.UNFINISHED)
    return _Standing(rows[0][0], statuses[Task.Status.SUBMITTED], in_hand, statuses[Task.Status.LAPSED])


@contextmanager
def _locked(worker: Worker, standing: _Standing) -> Iterator[Changes]:
    """For writing what was decided on that standing."""
    with changing(worker.rater.study) as changes:
        if _standing_of(worker) != standing:
            raise _Overtaken
        yield changes


def _stops_halfway(worker: Worker) -> bool:
    return has_done_real_work(worker) and tasks_done(worker) < worker.tasks_wanted


def _outcome_due(worker: Worker) -> str:
    has_stopped_halfway = worker.outcome == Outcome.LEFT and tasks_done(worker) < worker.tasks_wanted
    if worker.has_finished or has_stopped_halfway:
        return worker.outcome
    if not _is_out(worker):
        return ""
    return worker.outcome or (Outcome.LEFT if _is_paid_by_bonus(worker) else Outcome.SCREENED_OUT)


def _is_out(worker: Worker) -> bool:
    """Whoever has done all their tasks has earned the completion code, unless they were paid in its place."""
    rater = worker.rater
    has_left_with_a_code = worker.outcome == Outcome.LEFT and worker.code
    if has_left_with_a_code or _was_paid_instead(worker):
        return True
    handed_back = rater.tasks.exclude(return_reason="").aggregate(books=Count("summary__book", distinct=True))
    can_work = rater.study.members.filter(pk=rater.pk).exists()
    is_stopped = not can_work or handed_back["books"] > MOST_HANDED_BACK
    return is_stopped and tasks_done(worker) < worker.tasks_wanted


def _was_paid_instead(worker: Worker) -> bool:
    return bool(worker.reward) and worker.rater.payments.filter(replaces_reward=True).exists()


def _is_paid_by_bonus(worker: Worker) -> bool:
    return _was_paid_instead(worker) or has_done_real_work(worker)


def _tasks_in_a_book(rater: Rater) -> int:
    """The most summaries of one book that they have annotated."""
    books = rater.tasks.work().done().filter(kind=Task.Kind.ANNOTATE).values_list("summary__book")
    return max(Counter(books).values(), default=0)


def _has_to_wait(rater: Rater) -> bool:
    is_pending = Q(qualification=Rater.Qualification.PENDING)
    return Rater.objects.filter(is_pending | ~Q(study__status=Study.Status.OPEN), pk=rater.pk).exists()


def _lapsed_task(rater: Rater) -> Task | None:
    """One that they have written in, so that their work is not wasted, or else one whose place is still free."""
    lapsed = rater.tasks.filter(status=Task.Status.LAPSED)
    if written_in := lapsed.filter(revision__gt=0).first():
        return written_in
    for task in lapsed.exclude(exclusion=Task.Exclusion.OUTDATED).lock():
        with changing(rater.study) as changes:
            changes.reclaim(task)
        if task.is_unfinished:
            return task
    return None


def _end(worker: Worker, outcome: str) -> None:
    """An empty outcome puts them back to work."""
    if outcome == Outcome.FINISHED:
        worker.code = worker.crowd.finished_code
    elif outcome and not _is_paid_by_bonus(worker):
        worker.code = worker.crowd.screened_out_code
    else:
        worker.code = ""
    worker.outcome = outcome
    worker.save(update_fields=["outcome", "code"])
    if outcome == Outcome.LEFT:
        with changing(worker.rater.study) as changes:
            changes.lapse(worker.rater.tasks.work().covered())
