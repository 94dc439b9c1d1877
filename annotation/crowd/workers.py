"""A worker's way from their first task to their code.

Whoever does all their tasks gets the completion code, for good. Whoever cannot go on before they have done real work is
screened out. Whoever stops after real work gets no code: they return the study, and are paid for their part by a bonus.
"""

from datetime import timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.assignment.drawing import draw, has_work
from annotation.desk.queue import next_task
from annotation.lifecycle import changing
from annotation.models import Crowd, Rater, Study, Task, Worker

PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="
MOST_HANDED_BACK = 3  # books. Without a limit, one could empty the pool for oneself and so finish early

Outcome = Worker.Outcome


def tasks_done(worker: Worker) -> int:
    return worker.rater.tasks.work().done().count()


def tasks_in_all(worker: Worker) -> int:
    """More than they were told, if their first book has more summaries."""
    return max(worker.tasks_wanted, worker.rater.tasks.work().filter(status__in=Task.LIVE).count())


def has_done_real_work(worker: Worker) -> bool:
    """Handing a task back is none."""
    worked_on = worker.rater.tasks.work().worked_on()
    return worked_on.filter(Q(return_reason="") | Q(submitted_at__isnull=False)).exists()


def at_work(study: Study) -> QuerySet[Worker]:
    """Those who have no outcome, and have done something within the time that the pool gives a task."""
    if study.status != Study.Status.OPEN:
        return Worker.objects.none()
    since = timezone.now() - timedelta(minutes=study.pool_minutes)
    tasks = Task.objects.filter(rater=OuterRef("rater"))
    is_active = Exists(tasks.filter(Q(touched_at__gt=since) | Q(assigned_at__gt=since)))
    has_just_come = Q(~Exists(tasks), consented_at__gt=since)
    return Worker.objects.filter(is_active | has_just_come, rater__in=study.members, outcome="")


def tasks_yet_to_draw(crowd: Crowd) -> int:
    """By those who are at work."""
    is_held = Q(rater__tasks__purpose=Task.Purpose.WORK, rater__tasks__status__in=Task.LIVE)
    rows = at_work(crowd.study).annotate(held=Count("rater__tasks", filter=is_held))
    return sum(max(0, worker.tasks_wanted - worker.held) for worker in rows)


def next_task_for(worker: Worker) -> Task | None:
    """Their next task, drawn if need be. With none, they have their outcome, or have to wait."""
    rater, study = worker.rater, worker.rater.study
    assert rater.user
    with study.locked():
        update_outcome(worker)
        if task := next_task(rater.user):
            return task
        if worker.has_finished or _is_out(worker):
            return None

        done = tasks_done(worker)
        left = worker.tasks_wanted - done
        if left <= 0:
            _end(worker, Outcome.FINISHED)
            return None
        if _has_to_wait(rater):
            return None
        if task := _lapsed_task(rater):
            _end(worker, "")
            return task
        # A book's tasks may have to go together, and a first book is given even if they are too many.
        if draw(rater, most=left if done else None):
            _end(worker, "")
            return next_task(rater.user)
        if done and (worker.if_short == Crowd.IfShort.FULL or has_work(study, rater)):
            _end(worker, Outcome.FINISHED)
    return None


def leave(worker: Worker) -> None:
    """Before real work, only someone who has to wait may: the code that they get is worth money."""
    with worker.rater.study.locked():
        update_outcome(worker)
        if worker.outcome:
            return
        stops_halfway = has_done_real_work(worker) and tasks_done(worker) < worker.tasks_wanted
        if stops_halfway or not (next_task_for(worker) or worker.outcome):
            _end(worker, Outcome.LEFT)


def update_outcome(worker: Worker) -> None:
    """To what an admin has decided, either way. It locks the study only if there is something to change."""
    if _outcome_due(worker) != worker.outcome:
        with worker.rater.study.locked():
            if (outcome := _outcome_due(worker)) != worker.outcome:
                _end(worker, outcome)


def may_go_on(worker: Worker) -> bool:
    """For someone who has left."""
    return not _is_out(worker)


def exit_link(code: str, *, is_from_prolific: bool) -> str:
    return PROLIFIC_EXIT + code if code and is_from_prolific else ""


def _outcome_due(worker: Worker) -> str:
    worker.refresh_from_db(fields=["outcome", "code"])
    if worker.outcome in (Outcome.FINISHED, Outcome.LEFT):
        return worker.outcome
    if not _is_out(worker):
        return ""
    return worker.outcome or (Outcome.LEFT if has_done_real_work(worker) else Outcome.SCREENED_OUT)


def _is_out(worker: Worker) -> bool:
    """Whoever has done all their tasks has earned the completion code, unless they were paid in its place."""
    rater = worker.rater
    if rater.payments.filter(replaces_reward=True).exists():
        return True
    handed_back = rater.tasks.exclude(return_reason="").aggregate(books=Count("summary__book", distinct=True))
    can_work = rater.study.members.filter(pk=rater.pk).exists()
    is_stopped = not can_work or handed_back["books"] > MOST_HANDED_BACK
    return is_stopped and tasks_done(worker) < worker.tasks_wanted


def _has_to_wait(rater: Rater) -> bool:
    is_pending = rater.study.raters.filter(pk=rater.pk, qualification=Rater.Qualification.PENDING).exists()
    return is_pending or rater.study.status != Study.Status.OPEN


def _lapsed_task(rater: Rater) -> Task | None:
    """One that they have written in, so that their work is not wasted."""
    return rater.tasks.filter(status=Task.Status.LAPSED, revision__gt=0).first()


def _end(worker: Worker, outcome: str) -> None:
    """An empty outcome puts them back to work."""
    if outcome == Outcome.FINISHED:
        worker.code = worker.crowd.finished_code
    elif outcome and not has_done_real_work(worker):
        worker.code = worker.crowd.screened_out_code
    else:
        worker.code = ""
    worker.outcome = outcome
    worker.save(update_fields=["outcome", "code"])
    if outcome == Outcome.LEFT:
        with changing(worker.rater.study) as changes:
            changes.lapse(worker.rater.tasks.work().covered())
