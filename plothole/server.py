"""The web server, and the worker process that it keeps alive."""

import logging
import subprocess
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server

from summarization.errors import Refused
from summarization.text.decoding import MAX_FILE_BYTES, MEGABYTE

LOOPBACK = ("127.0.0.1", "localhost", "::1")

logger = logging.getLogger(__name__)


def listen(host: str, port: int) -> tuple[Any, str]:
    """The server, not yet running, and the address at which people reach it."""
    public = settings.PUBLIC_URL
    if host not in LOOPBACK and not public:
        settings.ALLOWED_HOSTS = ["*"]
        logger.warning("Listening on %s over plain HTTP. For a team, use an HTTPS proxy and set PLOTHOLE_URL.", host)
    # WhiteNoise serves from the finders, so there is no STATIC_ROOT to miss.
    warnings.filterwarnings("ignore", "No directory at")
    proxy = {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": "x-forwarded-for"}
    try:
        server = create_server(
            get_wsgi_application(),
            host="127.0.0.1" if host == "localhost" else host,
            port=port,
            threads=settings.THREADS,
            url_scheme=public.scheme if public else "http",
            max_request_body_size=MAX_FILE_BYTES + MEGABYTE,
            connection_limit=500,
            asyncore_use_poll=True,
            ident=None,
            **(proxy if settings.TRUSTED_PROXY else {}),
        )
    except (OSError, ValueError, OverflowError) as error:
        raise Refused(f"Cannot listen on {host}:{port} ({error}). Try another --port or --host.") from None
    shown = f"[{host}]" if ":" in host else host.replace("0.0.0.0", "127.0.0.1")
    port = getattr(server, "effective_port", port)
    return server, f"{public.scheme}://{public.netloc}" if public else f"http://{shown}:{port}"


@contextmanager
def background_worker() -> Iterator[None]:
    """A process of its own, so that a run never slows a save. It ends when its input closes, even if we are killed."""
    stopping = threading.Event()

    def keep_alive() -> None:
        while not stopping.wait(1):
            command = [sys.executable, "-m", "plothole", "worker", "--until-input-closes"]
            with subprocess.Popen(command, stdin=subprocess.PIPE) as worker:
                while worker.poll() is None and not stopping.wait(0.5):
                    pass
            if not stopping.wait(1):
                logger.error("The worker ended with status %s. Starting another.", worker.returncode)

    keeper = threading.Thread(target=keep_alive, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
