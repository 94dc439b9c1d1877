"""Inviting people, and changing what they may do."""

import logging
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.core.mail import send_mail
from django.db.models import Q, QuerySet
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.models import Study, StudyRole
from annotation.models.events import log
from annotation.models.studies import studies_of
from annotation.studies.members import add_members, follow_accounts, give_roles
from plothole.accounts.links import LIFETIME, issue_link, recall_link
from plothole.accounts.models import ROLE_LABELS, ROLES, SignInLink, User
from summarization.common.access import MANAGE, Person
from summarization.common.database import exclusively
from summarization.errors import Refused

logger = logging.getLogger(__name__)


@dataclass
class Invitation:
    user: User
    link: str = ""  # empty for someone who already has a password
    mail: str = ""
    note: str = ""


def role_gains(people: Iterable[User], roles: Collection[str], study: Study | None, actor: Person | None) -> list[str]:
    """A sentence for each existing account that an invitation would give a new role."""
    gains = []
    for user in User.objects.filter(username__in=[person.username for person in people]):
        _check_may_invite(user, roles, actor)
        if new := [_name_of(role, study) for role in roles if not _has_role(user, role, study, actor)]:
            gain = _("“{name}” already has an account. It would get these new roles: {roles}.")
            gains.append(gain.format(name=user.username, roles=", ".join(new)))
    return gains


def _name_of(role: str, study: Study | None) -> str:
    return _("{role} of {study}").format(role=ROLE_LABELS[role], study=study) if study else str(ROLE_LABELS[role])


def _has_role(user: User, role: str, study: Study | None, actor: Person | None) -> bool:
    if study is None:
        return role in user.roles
    if role in StudyRole.Role.values:
        return study.roles.filter(user=user, role=role).exists()
    # An admin of one study cannot see the list of accounts, and may mean someone else by this name.
    return user.is_annotator and (_manages_accounts(actor) or study.raters.filter(user=user).exists())


def invite(
    people: Collection[User], roles: Collection[str], study: Study | None, actor: Person | None, *, seed: str = ""
) -> list[Invitation]:
    """The roles apply in the study or, with none, in the whole installation. Nobody's password or session ends."""
    study_roles = [role for role in roles if study and role in StudyRole.Role.values]
    with exclusively("people"):
        names = [person.username for person in people]
        had_an_account = set(User.objects.filter(username__in=names))
        users = [_account_for(person, set(roles) - set(study_roles), actor) for person in people]
        log(study, actor, gettext_noop("invited"), ", ".join(user.username for user in users))
        follow_accounts(users)
        if study:
            give_roles(study, users, study_roles, actor)
        if study and "annotator" in roles:
            add_members(study, users, actor)
        for user in users:
            _check_has_a_role(user, _("Give {name} at least one role.").format(name=user))
        invitations = []
        for user in users:
            if user.has_usable_password():
                invitations.append(Invitation(user))
            elif user not in had_an_account or _may_replace_link(user, study, actor):
                invitations.append(_with_a_link(user, study, seed))
            else:
                note = _("Only an admin of the installation can make a new link, as this account is used elsewhere.")
                invitations.append(Invitation(user, note=note))
    return invitations


def find_account(person: User) -> User:
    """The stored one of that name, if there is one."""
    user = User.objects.filter(username=person.username).first() or person
    _check_is_usable(user)
    return user


def _check_is_usable(user: User) -> None:
    if user.is_worker:
        problem = _("{name} is a crowd worker, who belongs to one study. Use another name.")
        raise Refused(problem.format(name=user.username))
    if not user.is_active:
        problem = _("{name} is deactivated. An admin of the installation can reactivate them under Accounts.")
        raise Refused(problem.format(name=user.username))


def _account_for(person: User, roles: Collection[str], actor: Person | None) -> User:
    user = find_account(person)
    if user.pk:
        _check_may_invite(user, roles, actor)
    user.password = user.password or make_password(None)
    for role in roles:
        setattr(user, ROLES[role], True)
    user.save()
    return user


def _check_may_invite(user: User, roles: Collection[str], actor: Person | None) -> None:
    """For an account that exists."""
    _check_is_known_to(actor, user)
    _check_is_usable(user)
    is_new_role = "annotator" in roles and not user.is_annotator
    if is_new_role and _studies_beyond(user, actor).filter(raters__user=user, raters__is_member=True):
        problem = _("{name} may no longer annotate. An admin of the installation can change that under Accounts.")
        raise Refused(problem.format(name=user.username))


def _check_is_known_to(actor: Person | None, user: User) -> None:
    """Another study's admin may hold this account's link, and would see every study that the account joins."""
    if actor is None or _manages_accounts(actor):
        return
    if not _studies_with(user).filter(pk__in=studies_of(actor, MANAGE)).exists():
        problem = _(
            "The name “{name}” is taken. Use another name. If you mean the person who has it, "
            "ask an admin of the installation to add them to your study."
        )
        raise Refused(problem.format(name=user.username))


def _may_replace_link(user: User, study: Study | None, actor: Person | None) -> bool:
    """Whoever makes a link can use it, so it must open nothing that they cannot open themselves."""
    if _manages_accounts(actor):
        return True
    reaches_further = user.is_admin or user.is_researcher or _studies_beyond(user, actor).exists()
    return not reaches_further and SignInLink.objects.filter(user=user, study=study).exists()


def _with_a_link(user: User, study: Study | None, seed: str) -> Invitation:
    had_a_link = SignInLink.objects.filter(user=user, used_by="").exists()
    note = _("Their earlier link no longer works.") if had_a_link else ""
    return Invitation(user, issue_link(user, seed=seed, study=study), note=note)


def _manages_accounts(actor: Person | None) -> bool:
    return actor is None or actor.has_perm(MANAGE)


def _studies_beyond(user: User, actor: Person | None) -> QuerySet[Study]:
    """The user's studies that the actor does not manage."""
    if actor is None:
        return Study.objects.none()
    return _studies_with(user).exclude(pk__in=studies_of(actor, MANAGE))


def _studies_with(user: User) -> QuerySet[Study]:
    return Study.objects.filter(Q(pk__in=user.raters.values("study")) | Q(pk__in=user.study_roles.values("study")))


def _check_has_a_role(user: User, problem: str) -> None:
    if not user.roles and not user.study_roles.exists():
        raise Refused(problem)


def reset_password(user: User, actor: Person | None, *, seed: str = "") -> Invitation:
    """The old password, every session and every export token end now, and not when the link is used."""
    with exclusively("people"):
        user.set_unusable_password()
        user.save(update_fields=["password"])
        user.export_tokens.all().delete()
        log(None, actor, gettext_noop("reset a password"), user.username)
        return Invitation(user, issue_link(user, seed=seed))


def recall(users: Iterable[User], seed: str, site: str) -> list[Invitation]:
    """What an earlier request with this seed showed, as far as it still holds."""
    paths = {user: recall_link(user, seed) for user in users}
    return [Invitation(user, site + path if path else "") for user, path in paths.items()]


def deliver(invitations: Iterable[Invitation], site: str, study: Study | None = None) -> None:
    """Make the links whole, and mail them if there is a mail server."""
    subject, opening = _mail_texts(study)
    failure = ""
    for invitation in (invitation for invitation in invitations if invitation.link):
        invitation.link = site + invitation.link
        if settings.MAIL_URL and invitation.user.email:
            try:
                if not failure:
                    send_mail(subject, f"{opening}\n\n{invitation.link}", None, [invitation.user.email])
            except (SMTPRecipientsRefused, SMTPDataError):
                invitation.mail = _("The mail server refused this one: pass the link on yourself.")
                continue
            except OSError as error:
                logger.warning("Mail failed: %s", error)
                failure = _("The mail failed: pass the link on yourself.")
            invitation.mail = failure or _("Sent by mail.")


def _mail_texts(study: Study | None) -> tuple[str, str]:
    """The subject and what precedes the link: in the study's language if the site has it, else in the inviter's."""
    try:
        language = translation.get_supported_language_variant(study.language if study else "")
    except LookupError:
        language = translation.get_language() or settings.LANGUAGE_CODE
    with translation.override(language):
        opening = ngettext(
            "Choose your password here. The link works once, for {days} day:",
            "Choose your password here. The link works once, for {days} days:",
            LIFETIME.days,
        )
        return _("Your link to Plothole"), opening.format(days=LIFETIME.days)


def update_person(user: User, changed: list[str], actor: Person | None) -> None:
    if user == actor and not (user.is_active and user.is_admin):
        raise Refused(_("You cannot end your own access as an admin. Ask another admin to."))
    if user.is_active:
        _check_has_a_role(user, _("Give them at least one role, or deactivate them."))
    if "is_active" in changed:
        user.sessions_ended += 1  # or reactivating would revive them
        action = gettext_noop("reactivated") if user.is_active else gettext_noop("deactivated")
        log(None, actor, action, user.username)
    user.save()
    if not user.is_active:
        SignInLink.objects.filter(user=user).delete()
        user.export_tokens.all().delete()
    follow_accounts([user])
    if details := [_describe_change(user, field) for field in changed if field != "is_active"]:
        log(None, actor, gettext_noop("changed"), f"{user.username}: {', '.join(details)}")


def _describe_change(user: User, field: str) -> str:
    changes = {
        "name": _("name"),
        "email": _("email"),
        "is_admin": _("now admin") if user.is_admin else _("no longer admin"),
        "is_researcher": _("now researcher") if user.is_researcher else _("no longer researcher"),
        "is_annotator": _("now annotator") if user.is_annotator else _("no longer annotator"),
    }
    return changes[field]


def admin_without_a_way_in() -> User | None:
    """The first admin, created if need be, for as long as no admin has a password."""
    with exclusively("people"):
        admins = User.objects.filter(is_admin=True, is_active=True)
        if admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
            return None
        details = {"is_active": True, "password": make_password(None)} | dict.fromkeys(ROLES.values(), True)
        return admins.order_by("pk").first() or User.objects.update_or_create(username="admin", defaults=details)[0]
