"""Read-only tokens, so that a notebook can read a live export."""

import secrets

from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from annotation.models import Study
from annotation.models.events import log
from plothole.accounts.links import digest_of
from plothole.exchange.models import ExportToken
from summarization.common.access import MANAGE, Person


def make_token(study: Study, owner: Person, secret: str = "") -> str:
    secret = secret or secrets.token_urlsafe(32)
    token = ExportToken.objects.create(study=study, owner_id=owner.pk, digest=digest_of(secret), hint=secret[-4:])
    log(study, owner, gettext_noop("made a token"), str(token))
    return secret


def revoke_token(token: ExportToken, actor: Person | None) -> None:
    log(token.study, actor, gettext_noop("revoked a token"), str(token))
    token.delete()


def find_token(secret: str, slug: str) -> ExportToken | None:
    valid = ExportToken.objects.filter(study__slug=slug, owner__is_active=True, owner__is_researcher=True)
    return valid.filter(digest=digest_of(secret)).select_related("study", "owner").first()


def tokens_of(study: Study, person: Person) -> QuerySet[ExportToken]:
    """Those that the person may see and revoke, which for an admin is anyone's."""
    if person.has_perm(MANAGE):
        return study.export_tokens.all()
    return study.export_tokens.filter(owner=person.pk)
