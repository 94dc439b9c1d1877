import logging
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django_htmx.http import HttpResponseClientRefresh

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
SLOW_SECONDS = 2

logger = logging.getLogger(__name__)


class SiteMiddleware:
    """What holds for every page: the content security policy, a line in the log, and a plain word on outages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        began = time.monotonic()
        response = self.get_response(request)
        if response.status_code == 302 and "HX-Request" in request.headers:
            response = HttpResponseClientRefresh()  # or htmx would put the sign-in page inside a progress bar
        response["Content-Security-Policy"] = POLICY
        seconds = time.monotonic() - began
        level = logging.INFO if seconds > SLOW_SECONDS else logging.DEBUG
        logger.log(level, "%s %r %s in %.0f ms", request.method, request.path, response.status_code, seconds * 1000)
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, OperationalError | InterfaceError):
            return None
        logger.error("The database failed: %s", exception)
        full = any(sign in str(exception).lower() for sign in ("full", "no space", "disk i/o"))
        return HttpResponse(render_to_string("503.html", {"disk_is_full": full}), status=503)
