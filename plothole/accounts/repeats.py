"""A form that is sent twice, by a double click or a reload, acts once.

Django masks the CSRF token afresh for each page, so the token and the fields together name one submission.
"""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import timezone

from plothole.accounts.models import FormReceipt
from summarization.common.database import patiently
from summarization.common.repeats import secret_of

REDIRECT_LIFETIME = timedelta(minutes=2)
SECRET_LIFETIME = timedelta(days=30)


class RepeatMiddleware:
    """Sends a repeat to where the first one led. A form that was refused, or only previewed, runs again."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        receipt = getattr(request, "receipt", None)
        if receipt is None:
            return response
        try:
            _record_outcome(receipt, response)
        except (OperationalError, InterfaceError):
            # The form may have acted, so its answer stands. Left open, the receipt would hold up a repeat.
            threading.Thread(target=_record_outcome_later, args=(receipt, response), daemon=True).start()
        return response

    def process_view(self, request: Any, view: Any, *_: Any) -> HttpResponse | None:
        is_form = request.method == "POST" and "csrfmiddlewaretoken" in request.POST
        if not is_form or not getattr(view, "login_required", True):
            return None
        digest = secret_of(request, "receipt")
        # Open, close, open is three acts, even from one page.
        FormReceipt.objects.filter(user=request.user).exclude(location="").exclude(digest=digest).delete()
        while True:
            FormReceipt.objects.filter(expires_at__lt=timezone.now()).delete()
            details = {"user": request.user, "expires_at": timezone.now() + REDIRECT_LIFETIME}
            receipt, is_first = FormReceipt.objects.get_or_create(digest=digest, defaults=details)
            if is_first:
                request.receipt = receipt
                return None
            if receipt.is_finished:
                request.is_repeat = True
                return HttpResponseRedirect(receipt.location) if receipt.location else None
            time.sleep(0.2)


def _record_outcome(receipt: FormReceipt, response: HttpResponse) -> None:
    own = FormReceipt.objects.filter(pk=receipt.pk)
    if response.status_code == 302:
        own.update(is_finished=True, location=response["Location"], expires_at=timezone.now() + REDIRECT_LIFETIME)
    elif getattr(response, "shows_a_secret", False):
        own.update(is_finished=True, expires_at=timezone.now() + SECRET_LIFETIME)
    else:
        own.delete()


def _record_outcome_later(receipt: FormReceipt, response: HttpResponse) -> None:
    """Once the database is back. After a long outage the receipt has expired anyway."""
    with closing(connection), suppress(OperationalError, InterfaceError):
        patiently(lambda: _record_outcome(receipt, response))
