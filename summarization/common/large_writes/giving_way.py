"""On PostgreSQL, a large write locks the stored rows that it changes. It gives up as soon as someone waits for one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection

from summarization.common.large_writes.carrying import Conflict

SECONDS_BETWEEN_LOOKS = 0.1
_WAITING_FOR_US = """
    SELECT 1 FROM pg_locks
    WHERE NOT granted AND locktype = 'transactionid' AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"""


@contextmanager
def giving_way() -> Iterator[None]:
    """It looks between queries, and at the end. Whoever waits may hold a lock that many others want."""
    next_look = time.monotonic()

    def look_afterwards(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        nonlocal next_look
        result = execute(sql, *arguments)
        if time.monotonic() >= next_look and "SAVEPOINT" not in sql[:30]:  # those may be part of a rollback
            next_look = time.monotonic() + SECONDS_BETWEEN_LOOKS
            _look()
        return result

    with connection.execute_wrapper(look_afterwards):
        yield
    _look()


def _look() -> None:
    with connection.wrap_database_errors:
        if connection.connection.execute(_WAITING_FOR_US).fetchone():
            raise Conflict("a row that it had locked")
