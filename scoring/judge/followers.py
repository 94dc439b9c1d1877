"""Judges that are made of another's probabilities. They cost no call, and follow it as it reads more."""

from typing import Any

from django.utils.translation import gettext as _

from annotation.models import Rater
from scoring.judge.names import check_name, free_name
from scoring.judge.verdicts import follow
from scoring.models import Grader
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


def at_threshold(judge: Rater, threshold: float, name: str = "") -> Rater:
    """The judge that flags from this probability up, made if there is none."""
    with judge.study.locked():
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
