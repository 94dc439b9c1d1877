"""For views that show a secret, and must show the same one if their form is sent twice."""

import secrets

from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac


def is_repeat(request: HttpRequest) -> bool:
    """True where a page that was passed through `showing_a_secret` is asked for again."""
    return getattr(request, "is_repeat", False)


def showing_a_secret(response: HttpResponse) -> HttpResponse:
    response.shows_a_secret = True  # type: ignore[attr-defined]
    return response


def secret_of(request: HttpRequest, purpose: str) -> str:
    """The same for a repeat, so that a link or token can be shown again though only its hash is stored."""
    if "csrfmiddlewaretoken" not in request.POST:
        return secrets.token_hex(32)
    files = [(file.name, file.size) for _, own in request.FILES.lists() for file in own]
    submission = ascii((request.get_full_path(), sorted(request.POST.lists()), files))
    return salted_hmac(f"plothole.{purpose}", submission, algorithm="sha256").hexdigest()
