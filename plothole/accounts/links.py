"""One-time links: the only way to a first password, and to a new one."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import Study
from plothole.accounts.models import SignInLink, User
from summarization.errors import Refused

LIFETIME = timedelta(days=7)
DOUBLE_CLICK = timedelta(minutes=1)


def digest_of(token: str) -> str:
    """A plain hash is enough, as a token is too random to guess."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def issue_link(user: User, *, needs_password: bool = True, seed: str = "", study: Study | None = None) -> str:
    """The link's path. Any earlier link of this person stops working. The same `seed` gives the same link."""
    token = _token(user, seed or secrets.token_hex(32))
    details = {"digest": digest_of(token), "expires_at": timezone.now() + LIFETIME, "needs_password": needs_password}
    SignInLink.objects.update_or_create(user=user, defaults=details | {"used_by": "", "study": study})
    return reverse("join", args=[token])


def recall_link(user: User, seed: str) -> str:
    """The path that was issued with this seed, while it still works."""
    token = _token(user, seed)
    return reverse("join", args=[token]) if find_link(token) else ""


def find_link(token: str, submission: str = "") -> SignInLink | None:
    """One that is unused, or that this very form submission has just used."""
    live = SignInLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True, used_by__in=["", submission])
    return live.filter(digest=digest_of(token)).select_related("user").first()


def use_link(link: SignInLink, password: str, submission: str) -> User:
    if password:
        link.user.set_password(password)  # slow, so it stays outside the transaction
    same = SignInLink.objects.filter(digest=link.digest)
    with transaction.atomic():
        if same.filter(used_by="").update(used_by=submission, expires_at=timezone.now() + DOUBLE_CLICK):
            link.user.save(update_fields=["password"])
        elif not same.filter(used_by=submission).exists():
            raise Refused(_("This link has just been used."))
    return User.objects.get(pk=link.user_id)


def _token(user: User, seed: str) -> str:
    return digest_of(f"{seed} {user.pk}")[:43]


class EndLinkOnNewPassword:
    """Listed among the password validators, because Django tells those of every change of password."""

    def validate(self, password: str, user: User | None = None) -> None:
        return None

    def get_help_text(self) -> str:
        return _("A new password ends any sign-in link that you were sent.")

    def password_changed(self, password: str, user: User) -> None:
        SignInLink.objects.filter(user=user, used_by="").delete()
