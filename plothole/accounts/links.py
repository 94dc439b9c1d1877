"""One-time links: the only way to a first password, and to a new one."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from plothole.accounts.models import SignInLink, User
from summarization.errors import Refused

LIFETIME = timedelta(days=7)


def digest_of(token: str) -> str:
    """A plain hash is enough, as a token is too random to guess."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def issue_link(user: User, *, needs_password: bool = True) -> str:
    """The link's path. Any earlier link of this person stops working."""
    token = secrets.token_urlsafe(32)
    details = {"digest": digest_of(token), "expires_at": timezone.now() + LIFETIME, "needs_password": needs_password}
    SignInLink.objects.update_or_create(user=user, defaults=details)
    return reverse("join", args=[token])


def find_link(token: str) -> SignInLink | None:
    live = SignInLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    return live.filter(digest=digest_of(token)).select_related("user").first()


def use_link(link: SignInLink, password: str) -> User:
    if password:
        link.user.set_password(password)  # slow, so it stays outside the transaction
    with transaction.atomic():
        if not SignInLink.objects.filter(digest=link.digest).delete()[0]:
            raise Refused("This link has just been used.")
        link.user.save(update_fields=["password"])
    return link.user
