"""Hiding and deleting a judge."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Annotation, Rater, Task, Validation
from annotation.models.events import log
from summarization.common.access import Person
from summarization.errors import Refused
from summarization.models import Run
from summarization.runs.leases import being_worked_on


def runs_of(judge: Rater) -> QuerySet[Run]:
    return Run.objects.filter(job="judge", scope=str(judge.pk))


def hide_judge(judge: Rater, actor: Person | None, *, hidden: bool) -> None:
    if Rater.objects.filter(pk=judge.pk).exclude(is_hidden=hidden).update(is_hidden=hidden):
        action = gettext_noop("hid judge") if hidden else gettext_noop("showed judge")
        log(judge.study, actor, action, judge.name)


def why_kept(judge: Rater) -> str:
    """Why its verdicts may be neither deleted nor changed, if so."""
    if Validation.objects.filter(annotation__task__rater=judge).exists():
        return _("its annotations were sent for validation")
    if followers := list(judge.followers.select_related("rater")):
        return _("other judges are based on it: {judges}").format(judges=", ".join(map(str, followers)))
    runs = runs_of(judge)
    if any(run.is_active for run in runs) or (runs & being_worked_on()).exists():
        return _("it has a run in progress")
    return ""


def delete_judge(judge: Rater, actor: Person | None) -> None:
    """Its runs and calls stay, as the record of what was paid."""
    study = judge.study
    with study.locked():
        if reason := why_kept(judge):
            message = _("“{judge}” cannot be deleted: {reason}. You can hide it.")
            raise Refused(message.format(judge=judge, reason=reason))
        for run in runs_of(judge):
            run.title = _("{title} (deleted)").format(title=run.title[:480])
            run.scope = f"deleted {run.pk}"  # after a restore, a new judge can get this one's id
            run.arguments = {"deleted_from": study.pk}
            run.save(update_fields=["title", "scope", "arguments"])
        clear_verdicts(judge.tasks.all())
        log(study, actor, gettext_noop("deleted judge"), judge.name)
        judge.delete()


def clear_verdicts(tasks: QuerySet[Task]) -> None:
    Annotation.objects.filter(task__in=tasks).delete()
    tasks.delete()
