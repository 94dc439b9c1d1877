"""Judges that are made of another's probabilities. They cost no call, and follow it as it reads more."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from annotation.large_changes import change_study
from annotation.models import Rater, Task
from scoring.judge.managing import clear_verdicts
from scoring.judge.names import check_name, free_name
from scoring.judge.verdicts import follow
from scoring.models import FailedSentence, Grader
from summarization.common.database import in_batches
from summarization.errors import Refused


def origin_of(judge: Rater) -> Grader:
    """Whose probabilities the judge has: its own, or those of the judge of which it is only another threshold."""
    grader = Grader.objects.filter(rater=judge).first()
    if grader is None:
        message = _("“{judge}” has no probabilities. Run a graded judge, or import verdicts that have them.")
        raise Refused(message.format(judge=judge))
    if grader.source and not grader.calibration:
        return grader.source.grader
    return grader


def check_still_there(judge: Rater) -> None:
    if not Rater.objects.filter(pk=judge.pk).exists():
        raise Refused(_("“{judge}” has just been deleted.").format(judge=judge))


def at_threshold(judge: Rater, threshold: float, name: str = "") -> Rater:
    """The judge that flags from this probability up, made if there is none."""
    return change_study(judge.study, lambda: _find_or_add(judge, threshold, name), catch_up=catch_up)


def _find_or_add(judge: Rater, threshold: float, name: str) -> Rater:
    with judge.study.locked():
        check_still_there(judge)
        origin = origin_of(judge)
        for grader in [origin, *origin.rater.followers.order_by("pk")]:
            if grader.threshold == threshold and name in ("", grader.rater.name):
                return grader.rater
        if name:
            check_name(judge.study, name)
        name = name or free_name(judge.study, f"{origin.rater.name[:170]}-at-{threshold:g}")
        return add_follower(origin.rater, name, threshold=threshold)


def add_follower(source: Rater, name: str, **rule: Any) -> Rater:
    rater = Rater.objects.create(study=source.study, source=Rater.Source.JUDGE, name=name)
    follow(Grader.objects.create(rater=rater, source=source, **rule), source.tasks.all())
    return rater


def catch_up(judge: Rater, new_tasks: list[int]) -> None:
    """Its source may have read on while the judge was being made, or made anew."""
    grader = Grader.objects.get(rater=judge)
    if grader.source is None:
        return
    for tasks in in_batches(new_tasks):  # these followed an earlier fit
        clear_verdicts(judge.tasks.filter(pk__in=tasks))
    unread = grader.source.tasks.exclude(summary__in=judge.tasks.values("summary"))
    follow(grader, unread | _mended_since(grader.source, judge))


def _mended_since(source: Rater, follower: Rater) -> QuerySet[Task]:
    """The source's tasks with a verdict on a sentence that the follower still has as failed."""
    still_failed = FailedSentence.objects.filter(
        task__rater=source, task__summary=OuterRef("task__summary"), sentence=OuterRef("sentence")
    )
    mended = FailedSentence.objects.filter(task__rater=follower).exclude(Exists(still_failed))
    return source.tasks.filter(summary__in=mended.values("task__summary"))
