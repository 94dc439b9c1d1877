"""Drawing one person's next work from the pool. It is found with no lock, then checked again and given under it."""

from collections.abc import Collection, Iterator

from django.db.models import Exists, OuterRef, Q

from annotation.assignment.offers import KINDS_IN_ORDER, Shortlist, choose, shortlists
from annotation.assignment.pool import release_idle
from annotation.lifecycle import Changes, changing
from annotation.models import AppliedDesign, Rater, Study, Task
from annotation.models.studies import can_work
from annotation.models.tasks import ready_for_work

MOST_SEARCHES = 5  # while others take all that one search found, more may come back to the pool


def draw(rater: Rater) -> list[Task]:
    """One task, or a book's tasks where those go together. Someone who holds unfinished work gets nothing more."""
    for shortlist in look_for_work(rater):
        with changing(rater.study) as changes:
            if tasks := take(changes, rater, shortlist):
                return tasks
    return []


def look_for_work(rater: Rater, *, most: int | None = None) -> Iterator[Shortlist]:
    """It ends as soon as they may not draw, as after a second click. `most` is how many tasks they have room for."""
    if not _check_afresh(rater, may_draw()):
        return
    release_idle(rater.study)
    for _search in range(MOST_SEARCHES):
        has_found_any = False
        for shortlist in shortlists(rater, most):
            has_found_any = True
            yield shortlist
            if not _check_afresh(rater, may_draw()):
                return
        if not has_found_any:
            return


def take(changes: Changes, rater: Rater, shortlist: Shortlist) -> list[Task]:
    """Nothing, if others have taken it all meanwhile."""
    if not _check_afresh(rater, may_draw([shortlist.kind])):
        return []
    offer = choose(rater, shortlist)
    return changes.give(offer.rules, offer.assignments, Task.AssignedBy.POOL) if offer else []


def may_draw(kinds: Collection[str] = KINDS_IN_ORDER) -> Q:
    """For raters."""
    has_a_pool = Exists(AppliedDesign.objects.filter(study=OuterRef("study"), is_pooled=True, kind__in=kinds))
    holds_work = Exists(Task.objects.work().unfinished().filter(rater=OuterRef("pk")))
    return can_work() & ready_for_work() & Q(has_a_pool, ~holds_work, study__status=Study.Status.OPEN)


def has_work(study: Study) -> bool:
    """Whether a newcomer would find any."""
    release_idle(study)
    return any(shortlists(Rater(pk=0, study=study)))


def _check_afresh(rater: Rater, condition: Q) -> bool:
    """If it holds for them, their study's settings are brought up to date too."""
    holds = Exists(Rater.objects.filter(condition, pk=rater.pk))
    try:
        rater.study.refresh_from_db(from_queryset=Study.objects.filter(holds))
    except Study.DoesNotExist:
        return False
    return True
