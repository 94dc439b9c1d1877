"""An admin's comments on a task."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.desk.reopening import reopen_tasks
from annotation.models import Task
from annotation.models.events import log
from summarization.common.access import Person
from summarization.errors import Refused


def give_feedback(task: Task, text: str, actor: Person | None, *, sends_back: bool = False) -> None:
    """A task that is sent back is reopened, and so stops counting until it comes in again."""
    study = task.study
    if task.rater.user_id is None:
        raise Refused(_("This work was imported, so there is nobody here to read a message."))
    if sends_back and not study.members.filter(pk=task.rater_id).exists():
        problem = _("{person} can no longer work in this study, so they could not submit it again.")
        raise Refused(problem.format(person=task.rater.real_name))
    if sends_back and task.purpose != Task.Purpose.WORK:
        raise Refused(_("Practice cannot be sent back, because the annotator has seen the reference."))
    with study.locked():
        if sends_back and not reopen_tasks(study, study.tasks.done().filter(pk=task.pk), actor):
            raise Refused(_("Only a submitted task that counts can be sent back."))
        task.feedback.create(text=text, sends_back=sends_back)
        detail = _("to {person} on {summary}: {text}").format(
            person=task.rater.real_name, summary=task.summary, text=text
        )
        log(study, actor, gettext_noop("commented"), detail)


def can_be_read(task: Task) -> bool:
    """Whether its holder can open it, and so see a comment."""
    holder = task.rater.user
    return holder is not None and Task.objects.open_to(holder).filter(pk=task.pk).exists()
