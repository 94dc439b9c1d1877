"""Reminding the team of its unfinished work. Crowd workers have no address here."""

import logging

from django.core.mail import send_mail
from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Rater, Study
from annotation.models.events import log
from summarization.common.access import Person

logger = logging.getLogger(__name__)


def people_to_remind(study: Study) -> QuerySet[Rater]:
    team = study.team.select_related("user")
    if study.pooled_kinds:
        return team
    return team.filter(pk__in=study.tasks.unfinished().values("rater"))


def usual_reminder(study: Study, link: str) -> str:
    lines = [_("Tasks are waiting for you in “{study}”.").format(study=study.name)]
    if study.due_date:
        lines.append(_("They are due on {date}.").format(date=date_format(study.due_date)))
    return "\n".join([*lines, link])


def send_reminder(study: Study, text: str, actor: Person | None) -> tuple[list[Rater], list[Rater]]:
    """One mail each, so that nobody sees who else takes part. Returns those it reached, and the others."""
    reached: list[Rater] = []
    missed: list[Rater] = []
    subject = " ".join(_("Reminder: {study}").format(study=study.name).split())
    for rater in people_to_remind(study):
        address = rater.user.email if rater.user else ""
        try:
            is_sent = address and send_mail(subject, text, None, [address])
        except OSError as error:
            logger.warning("Mail failed: %s", error)
            is_sent = False
        (reached if is_sent else missed).append(rater)
    if reached:
        log(study, actor, gettext_noop("reminded"), ", ".join(rater.real_name for rater in reached))
    return reached, missed
