import logging
import re
import time
from http import HTTPStatus

from django.db import InterfaceError, OperationalError

REPEAT_AFTER_SECONDS = 10


class HideSignInLinks(logging.Filter):
    """A link's address is as good as a password, and Django logs the address of a request that fails."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = re.sub(r"/(join|enter)/[\w-]+", r"/\1/…", record.getMessage()), None
        return True


class ShortenOutages(logging.Filter):
    """While the database is away every request fails alike, so a line now and then stands for all the tracebacks."""

    def __init__(self) -> None:
        super().__init__()
        self.logged: set[str] = set()
        self.forget_at = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        error = record.exc_info[1] if record.exc_info else None
        reason = why_database_failed(error)
        if not reason:
            # Django also logs each 503 page, whose reason is in the log already.
            return getattr(record, "status_code", None) != HTTPStatus.SERVICE_UNAVAILABLE
        now = time.monotonic()
        if now >= self.forget_at:
            self.logged.clear()
            self.forget_at = now + REPEAT_AFTER_SECONDS
        if reason in self.logged:
            return False
        self.logged.add(reason)
        record.msg, record.args = "The database failed: %s", (reason,)
        record.exc_info = record.exc_text = None
        return True


def why_database_failed(error: BaseException | None) -> str:
    """In one line, or empty if it did not. Code that cleans up after such a failure may raise an error of its own."""
    while error is not None:
        if isinstance(error, OperationalError | InterfaceError):
            return str(error).partition("\n")[0] or type(error).__name__
        error = error.__context__
    return ""
