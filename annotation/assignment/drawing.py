"""Drawing one person's next work from the pool. It is found with no lock, then checked again and given under it."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q

from annotation.assignment.offers import Shortlist, choose, shortlists
from annotation.assignment.pool import release_idle
from annotation.lifecycle import changing
from annotation.models import AppliedDesign, Rater, Study, Task
from annotation.models.studies import can_work
from annotation.models.tasks import ready_for_work


def draw(rater: Rater) -> list[Task]:
    """One task, or a book's tasks where those go together. Someone who holds unfinished work gets nothing more."""
    for shortlist in look_for_work(rater):
        if tasks := take(rater, shortlist):
            return tasks
    return []


def look_for_work(rater: Rater, *, most: int | None = None) -> Iterator[Shortlist]:
    """It ends as soon as they may not draw, as after a second click."""
    if not _refresh_if_may_draw(rater):
        return
    release_idle(rater.study)
    for shortlist in shortlists(rater, most):
        yield shortlist
        if not _refresh_if_may_draw(rater):
            return


def take(rater: Rater, shortlist: Shortlist) -> list[Task]:
    """Nothing, if others have taken it all meanwhile."""
    with changing(rater.study) as changes:
        offer = choose(rater, shortlist) if _refresh_if_may_draw(rater) else None
        return changes.give(offer.rules, offer.assignments, Task.AssignedBy.POOL) if offer else []


def may_draw() -> Q:
    """For raters."""
    has_a_pool = Exists(AppliedDesign.objects.filter(study=OuterRef("study"), is_pooled=True))
    holds_work = Exists(Task.objects.work().unfinished().filter(rater=OuterRef("pk")))
    return can_work() & ready_for_work() & Q(has_a_pool, ~holds_work, study__status=Study.Status.OPEN)


def has_work(study: Study) -> bool:
    """Whether a newcomer would find any."""
    release_idle(study)
    return any(shortlists(Rater(pk=0, study=study)))


def _refresh_if_may_draw(rater: Rater) -> bool:
    """Their study's settings may have changed since it was read."""
    if not Rater.objects.filter(may_draw(), pk=rater.pk).exists():
        return False
    rater.study.refresh_from_db()
    return True
