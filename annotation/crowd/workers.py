"""A worker's way from their first task to their code."""

from decimal import Decimal

from django.db.models import Count

from annotation.assignment.drawing import draw
from annotation.desk.queue import next_task
from annotation.models import Rater, Study, Task, Worker

PROLIFIC_EXIT = "https://app.prolific.com/submissions/complete?cc="
MOST_HANDED_BACK = 3  # books. Without a limit, one could empty the pool for oneself and so finish early


def tasks_done(worker: Worker) -> int:
    return worker.rater.tasks.work().done().count()


def next_task_for(worker: Worker) -> Task | None:
    """Their next task, drawn if need be. With none, they have their outcome, or have to wait."""
    rater, study = worker.rater, worker.rater.study
    assert rater.user
    with study.locked():
        worker.refresh_from_db(fields=["outcome"])
        if task := next_task(rater.user):
            return task
        if worker.outcome == Worker.Outcome.FINISHED:
            return None
        update_outcome(worker)
        if worker.outcome == Worker.Outcome.SCREENED_OUT:
            return None
        done = tasks_done(worker)
        left = worker.tasks_wanted - done
        if left > 0 and _has_to_wait(rater):
            return None
        if left > 0 and (task := _lapsed_task(rater)):
            return task
        # A book's tasks may have to go together, and a first book is given even if they are too many.
        if left > 0 and draw(rater, most=left if done else None):
            _end(worker, "")
            return next_task(rater.user)
        if done:
            _end(worker, Worker.Outcome.FINISHED)
    return None


def give_up(worker: Worker) -> None:
    """For someone who has to wait, and will not."""
    with worker.rater.study.locked():
        if not next_task_for(worker) and not worker.outcome:
            _end(worker, Worker.Outcome.LEFT)


def update_outcome(worker: Worker) -> None:
    """To what an admin has decided, either way. Whoever has done all their tasks has earned the completion code."""
    if worker.outcome == Worker.Outcome.FINISHED:
        return
    is_out = _is_screened_out(worker.rater) and tasks_done(worker) < worker.tasks_wanted
    if is_out != (worker.outcome == Worker.Outcome.SCREENED_OUT):
        _end(worker, Worker.Outcome.SCREENED_OUT if is_out else "")


def _is_screened_out(rater: Rater) -> bool:
    handed_back = rater.tasks.exclude(return_reason="").aggregate(books=Count("summary__book", distinct=True))
    can_work = rater.study.members.filter(pk=rater.pk).exists()
    return not can_work or handed_back["books"] > MOST_HANDED_BACK


def code_of(worker: Worker) -> str:
    """Empty until it is earned."""
    if worker.outcome == Worker.Outcome.FINISHED:
        return worker.crowd.finished_code
    return worker.crowd.screened_out_code if worker.outcome else ""


def exit_link(code: str, *, is_from_prolific: bool) -> str:
    return PROLIFIC_EXIT + code if code and is_from_prolific else ""


def _has_to_wait(rater: Rater) -> bool:
    is_pending = rater.study.raters.filter(pk=rater.pk, qualification=Rater.Qualification.PENDING).exists()
    return is_pending or rater.study.status != Study.Status.OPEN


def _lapsed_task(rater: Rater) -> Task | None:
    """One that they have written in, so that their work is not wasted."""
    return rater.tasks.filter(status=Task.Status.LAPSED, revision__gt=0).first()


def _end(worker: Worker, outcome: str) -> None:
    worker.outcome = outcome
    worker.reward = worker.crowd.reward if outcome == Worker.Outcome.FINISHED else Decimal(0)
    worker.save(update_fields=["outcome", "reward"])
