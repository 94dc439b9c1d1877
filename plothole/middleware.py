import logging
import time
from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django_htmx.http import HttpResponseClientRefresh

POLICY = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
SLOW_SECONDS = 2

logger = logging.getLogger(__name__)


class GZipStaticMiddleware(GZipMiddleware):
    """Scripts and styles are most of a task page's weight, and there is no build step to compress them in."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_whole_file = request.method == "GET" and response.status_code == 200
        if not (is_whole_file and request.path.startswith(settings.STATIC_URL)):
            return response
        del response["ETag"]  # WhiteNoise would not know it once gzip has weakened it, so browsers ask by date
        return super().process_response(request, response)


class SiteMiddleware:
    """What holds for every page: the content security policy, and a line in the log."""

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
