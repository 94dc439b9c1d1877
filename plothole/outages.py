"""The 503 page, for a database that fails anywhere in a request: in the view, in middleware or in an error page."""

import logging
import sys
from collections.abc import Callable
from typing import Any

from django.contrib.auth import middleware as auth
from django.contrib.sessions import middleware as sessions
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core.signals import got_request_exception
from django.db import OperationalError
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers

from plothole.logs import why_database_failed
from summarization.common.disk import is_disk_full

# The forms that draw a task. Sending one twice does no harm, as someone who holds a task gets no other.
_SAFE_TO_SEND_AGAIN = ("task-draw", "worker")

logger = logging.getLogger(__name__)


@receiver(got_request_exception)
def _note_error(request: Any, **_: Any) -> None:
    """Django turns an error into a 500 where it is raised, so outer middleware would never see it."""
    request.last_error = sys.exception()


class OutageMiddleware:
    """It must come before any middleware that uses the database."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        error = getattr(request, "last_error", None)
        reason = why_database_failed(error)
        if not reason:
            return response
        logger.error("The database failed", exc_info=error)  # Django logs no error that an error page raises
        return _unavailable(request, reason)


def _unavailable(request: HttpRequest, reason: str) -> HttpResponse:
    disk_is_full = is_disk_full(reason)
    url_name = request.resolver_match.url_name if request.resolver_match else ""
    is_draw_form = url_name in _SAFE_TO_SEND_AGAIN and "csrfmiddlewaretoken" in request.POST
    is_a_draw = is_draw_form and "give-up" not in request.POST  # a worker's other button
    context = {
        "disk_is_full": disk_is_full,
        "tries_again": not disk_is_full and (request.method == "GET" or is_a_draw),
        "fields": list(request.POST.items()) if is_a_draw else [],
    }
    # Without the request, whose user and messages are in the database.
    response = HttpResponse(render_to_string("503.html", context), status=503)
    add_never_cache_headers(response)  # or Back would show it, and it would draw again
    return response


class SessionMiddleware(sessions.SessionMiddleware):
    """Django takes any failure to save a session for a sign-out in another tab, and answers 400."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        try:
            return super().process_response(request, response)
        except SessionInterrupted as error:
            if reason := why_database_failed(error):
                raise OperationalError(reason) from error
            raise


class LoginRequiredMiddleware(auth.LoginRequiredMiddleware):
    """Django reads the session even where none is needed, so the 503 page could not load its script catalogue."""

    def process_view(self, request: HttpRequest, view_func: Any, *arguments: Any) -> HttpResponseBase | None:
        if not getattr(view_func, "login_required", True):
            return None
        return super().process_view(request, view_func, *arguments)
