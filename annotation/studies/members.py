"""Who is in a study."""

from collections.abc import Iterable

from django.utils.translation import gettext_noop

from annotation.lifecycle import changing
from annotation.models import Rater, Study
from annotation.studies.practice import hand_out_practice
from summarization.common.access import Person


def add_members(study: Study, users: Iterable[Person], actor: Person | None) -> None:
    with changing(study, actor) as changes:
        raters = [study.rater_for(user) for user in users]
        Rater.objects.filter(pk__in=[rater.pk for rater in raters]).update(is_member=True)
        hand_out_practice(study)
        changes.note_team_change()
        if raters:
            changes.log(gettext_noop("added"), ", ".join(rater.real_name for rater in raters))


def remove_member(rater: Rater, actor: Person | None) -> None:
    """Their work stays. Their unfinished tasks wait for a move or a plan."""
    with changing(rater.study, actor) as changes:
        if Rater.objects.filter(pk=rater.pk, is_member=True).update(is_member=False):
            changes.log(gettext_noop("removed"), rater.real_name)
        changes.note_team_change()


def follow_accounts(users: Iterable[Person]) -> None:
    """These accounts have gained or lost the right to annotate, in all of their studies."""
    for study in Study.objects.filter(raters__user__in=[user.pk for user in users]).distinct():
        with changing(study) as changes:
            hand_out_practice(study)
            changes.note_team_change()
