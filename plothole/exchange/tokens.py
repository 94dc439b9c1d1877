"""Read-only tokens, so that a notebook can read a live export."""

import secrets

from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from annotation.models import Study
from annotation.models.events import log
from plothole.accounts.links import digest_of
from plothole.exchange.models import ExportToken
from summarization.common.access import MANAGE, RESEARCH, Person


def make_token(study: Study, owner: Person, secret: str = "") -> str:
    secret = secret or secrets.token_urlsafe(32)
    token = ExportToken.objects.create(study=study, owner_id=owner.pk, digest=digest_of(secret), hint=secret[-4:])
    log(study, owner, gettext_noop("made a token"), str(token))
    return secret


def revoke_token(token: ExportToken, actor: Person | None) -> None:
    log(token.study, actor, gettext_noop("revoked a token"), str(token))
    token.delete()


def find_token(secret: str, slug: str) -> ExportToken | None:
    tokens = ExportToken.objects.select_related("study", "owner")
    token = tokens.filter(study__slug=slug, digest=digest_of(secret)).first()
    return token if token and token.owner.has_perm(RESEARCH, token.study) else None


def tokens_of(study: Study, person: Person) -> QuerySet[ExportToken]:
    """Those that the person may see and revoke, which for an admin is anyone's."""
    if person.has_perm(MANAGE, study):
        return study.export_tokens.all()
    return study.export_tokens.filter(owner=person.pk)
