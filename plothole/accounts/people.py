"""Inviting people, and changing what they may do."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.core.exceptions import ValidationError
from django.core.mail import send_mail
from django.core.validators import validate_email
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.models import Study
from annotation.models.events import log
from annotation.studies.members import add_members, follow_accounts
from plothole.accounts.links import LIFETIME, issue_link, recall_link
from plothole.accounts.models import ROLE_LABELS, ROLES, SignInLink, User
from summarization.common.access import Person
from summarization.common.database import exclusively
from summarization.errors import Refused

MAX_INVITATIONS = 1000
_ADDRESS = re.compile(r"[^\s<>,;\"]+@[^\s<>,;\"]+")

logger = logging.getLogger(__name__)


@dataclass
class Invitation:
    user: User
    link: str = ""  # empty for someone who already has a password
    mail: str = ""


def parse_people(text: str) -> list[User]:
    """Unsaved users. A line holds a user name, mail addresses, or a name and an address in any usual form."""
    people: dict[str, User] = {}
    problems = []
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), start=1) if line.strip()]
    for number, line in lines:
        addresses = _ADDRESS.findall(line) if len(line) < 2000 else []
        name = " ".join(re.sub(r'[<>,;"]', " ", _ADDRESS.sub("", line[:2000])).split()) if len(addresses) < 2 else ""
        for address in addresses or [""]:
            username = User.normalize_username(address or name.replace(" ", ".")).lower()
            try:
                if "@" in line:
                    validate_email(address)
                if not 0 < len(username) <= 254 or len(name) > 150:
                    raise ValidationError("")
                if not address and (problem := _why_ambiguous(number, line, is_repeated=username in people)):
                    problems.append(problem)
                people.setdefault(username, User(username=username, name=name, email=address))
            except ValidationError:
                problem = _("Line {number}: “{line}” is not a usable name or mail address.")
                problems.append(problem.format(number=number, line=line[:80]))
    if len(people) > MAX_INVITATIONS:
        problem = _("That is {count:,} people; the limit is {limit:,} at once.")
        problems.append(problem.format(count=len(people), limit=MAX_INVITATIONS))
    if problems:
        raise Refused(*problems)
    return list(people.values())


def _why_ambiguous(number: int, line: str, *, is_repeated: bool) -> str:
    if re.search(r"[,;\t]", line.strip(",;")):
        problem = _("Line {number}: “{line}” may be several people. Put one on each line, with no commas.")
    elif is_repeated:
        problem = _("Line {number}: “{line}” is in the list twice. If they are two people, tell them apart.")
    else:
        return ""
    return problem.format(number=number, line=line[:80])


def repeated_addresses(text: str) -> list[str]:
    counts = Counter(address.lower() for address in _ADDRESS.findall(text))
    return [address for address, count in counts.items() if count > 1]


def role_gains(people: Iterable[User], roles: Collection[str]) -> list[str]:
    """A sentence for each existing account that an invitation would give a new role."""
    gains = []
    for user in User.objects.filter(username__in=[person.username for person in people]):
        if new := [str(ROLE_LABELS[role]) for role in roles if role not in user.roles]:
            gain = _("“{name}” has an account already, and would also be: {roles}.")
            gains.append(gain.format(name=user.username, roles=", ".join(new)))
    return gains


def invite(
    people: Iterable[User], roles: Iterable[str], study: Study | None, actor: Person | None, *, seed: str = ""
) -> list[Invitation]:
    """Someone who is already here keeps their password, and gains the roles."""
    invitations = []
    with exclusively("people"):
        for person in people:
            user = User.objects.filter(username=person.username).first() or person
            if user.is_worker:
                problem = _("{name} is a crowd worker, who belongs to one study. Use another name.")
                raise Refused(problem.format(name=user.username))
            if not user.is_active:
                raise Refused(_("{name} is deactivated. Reactivate them on their own page first.").format(name=user))
            user.password = user.password or make_password(None)
            for role in roles:
                setattr(user, ROLES[role], True)
            if not user.roles:
                raise Refused(_("Give {name} at least one role.").format(name=user))
            user.save()
            link = "" if user.has_usable_password() else issue_link(user, seed=seed)
            invitations.append(Invitation(user, link))
        users = [invitation.user for invitation in invitations]
        log(None, actor, gettext_noop("invited"), ", ".join(user.username for user in users))
        follow_accounts(users)
        if study:
            add_members(study, [user for user in users if user.is_annotator], actor)
    return invitations


def reset_password(user: User, actor: Person | None, *, seed: str = "") -> Invitation:
    """The old password and every session end now, and not when the link is used."""
    with exclusively("people"):
        user.set_unusable_password()
        user.save(update_fields=["password"])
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
    if user.is_active and not user.roles:
        raise Refused(_("Give them at least one role, or deactivate them."))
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
