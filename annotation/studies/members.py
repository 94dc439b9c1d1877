"""Who is in a study."""

from collections.abc import Collection, Iterable
from itertools import product

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.lifecycle import changing
from annotation.models import Rater, Study, StudyRole
from annotation.models.events import log
from annotation.studies.practice import hand_out_practice
from summarization.common.access import MANAGE, Person
from summarization.errors import Refused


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


def give_roles(study: Study, users: Iterable[Person], roles: Collection[str], actor: Person | None) -> None:
    for user, role in product(users, roles):
        held, is_new = study.roles.get_or_create(user_id=user.pk, role=role)
        if is_new:
            log(study, actor, gettext_noop("gave a role"), f"{held.user.username}: {held.get_role_display()}")


def end_role(held: StudyRole, actor: Person) -> None:
    is_own = held.user_id == actor.pk and held.role == StudyRole.Role.ADMIN
    if is_own and not actor.has_perm(MANAGE):
        raise Refused(_("You cannot remove your own admin role. Ask another admin to do it."))
    with held.study.locked():
        held.delete()
        if held.role == StudyRole.Role.RESEARCHER and not held.user.is_researcher:
            held.user.export_tokens.filter(study=held.study).delete()
        log(held.study, actor, gettext_noop("ended a role"), f"{held.user.username}: {held.get_role_display()}")


def follow_accounts(users: Iterable[Person]) -> None:
    """These accounts have gained or lost the right to annotate, in all of their studies."""
    for study in Study.objects.filter(raters__user__in=[user.pk for user in users]).distinct():
        with changing(study) as changes:
            hand_out_practice(study)
            changes.note_team_change()
