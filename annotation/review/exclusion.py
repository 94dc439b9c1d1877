"""Leaving submitted work out of the results, and counting it again. Nothing is deleted."""

from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.lifecycle import Changes, changing
from annotation.models import Rater, Study, Task, TaskQuerySet
from annotation.planning.shortfall import Shortfall
from annotation.studies.practice import hand_out_practice
from summarization.common.access import Person
from summarization.errors import Refused


class Restored(NamedTuple):
    tasks: int
    redone: int  # of those, how many were given to someone else meanwhile


def exclude_tasks(study: Study, tasks: TaskQuerySet, reason: str, actor: Person | None) -> int:
    _check(reason)
    with changing(study, actor) as changes:
        chosen = tasks.work().by_people().done().exclude(exclusion=Task.Exclusion.TASK)
        count = changes.exclude(chosen, Task.Exclusion.TASK, reason)
        if count:
            changes.log(gettext_noop("excluded"), f"{_count_tasks(count)}: {reason}")
    return count


def exclude_person(rater: Rater, reason: str, actor: Person | None) -> None:
    """They can do no more work. A task that was left out on its own keeps its own reason."""
    _check(reason)
    with changing(rater.study, actor) as changes:
        Rater.objects.filter(pk=rater.pk).update(exclusion_reason=reason)
        changes.note_team_change()
        theirs = rater.tasks.work().filter(exclusion__in=["", Task.Exclusion.PERSON])
        changes.exclude(theirs, Task.Exclusion.PERSON, reason)
        changes.log(gettext_noop("excluded"), f"{rater.real_name}: {reason}")


def restore_tasks(study: Study, tasks: TaskQuerySet, actor: Person | None) -> Restored:
    """Late work that is extra can be counted this way too."""
    with changing(study, actor) as changes:
        left_out = tasks.done().exclude(exclusion__in=["", Task.Exclusion.OUTDATED])
        if task := left_out.exclude(rater__exclusion_reason="").first():
            problem = _("All work of {person} is excluded. Undo that under Annotators first.")
            raise Refused(problem.format(person=task.rater.real_name))
        restored = _restore(changes, left_out)
        if restored.tasks:
            changes.log(gettext_noop("counted again"), _count_tasks(restored.tasks))
    return restored


def restore_person(rater: Rater, actor: Person | None) -> Restored:
    with changing(rater.study, actor) as changes:
        if Rater.objects.filter(pk=rater.pk).exclude(exclusion_reason="").update(exclusion_reason=""):
            changes.log(gettext_noop("counted again"), rater.real_name)
        changes.note_team_change()
        hand_out_practice(rater.study)
        return _restore(changes, rater.tasks.filter(exclusion=Task.Exclusion.PERSON))


def _restore(changes: Changes, tasks: TaskQuerySet) -> Restored:
    done = list(tasks.done().defer("draft"))
    shortfall = Shortfall(changes.study)
    redone = sum(not shortfall.has_room_for(task) for task in done)
    changes.count_again(tasks)
    return Restored(len(done), redone)


def _check(reason: str) -> None:
    if not reason.strip():
        raise Refused(_("Give a reason. It appears in the exports, but the annotator does not see it."))


def _count_tasks(count: int) -> str:
    return ngettext("{count:,} task", "{count:,} tasks", count).format(count=count)
