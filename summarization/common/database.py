"""Transactions that the ORM does not offer, for both SQLite and PostgreSQL."""

import logging
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from itertools import islice
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_delay, wait_fixed

OUTAGE_SECONDS = 120
T = TypeVar("T")

_SESSION_SETTINGS = {
    "idle_in_transaction_session_timeout": "120s",  # a frozen process must not hold its locks for ever
    "jit": "off",  # compiling a query with many subqueries takes far longer than running it
}
_sqlite_turn = threading.Lock()
_lock_put_off = ContextVar("lock_put_off", default="")
logger = logging.getLogger(__name__)


def configure_session(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """PgBouncer would refuse these as start-up options. What `DATABASE_URL` sets is left alone."""
    if connection.vendor != "postgresql":
        return
    own_options = connection.settings_dict["OPTIONS"].get("options", "")
    for name, value in _SESSION_SETTINGS.items():
        if name not in own_options:
            connection.connection.execute(f"SET {name} = '{value}'")


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """A transaction that waits for any other of the same name. On SQLite, every transaction does."""
    with transaction.atomic():
        if connection.vendor == "postgresql" and name != _lock_put_off.get():
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])
        yield


@contextmanager
def without_lock(name: str) -> Iterator[None]:
    """`exclusively` does not take this lock. The caller must take it later, and check what was done without it."""
    token = _lock_put_off.set(name)
    try:
        yield
    finally:
        _lock_put_off.reset(token)


@contextmanager
def in_turn() -> Iterator[None]:
    """A short transaction that many threads want at once. Left to SQLite, they would sleep and poll for its lock."""
    with _sqlite_turn if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads that all see one moment, and hold up no writer."""
    connection.ensure_connection()
    if connection.in_atomic_block or getattr(connection.connection, "in_transaction", False):
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        # `atomic` would take the write lock.
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.cursor().execute("ROLLBACK")


@contextmanager
def using(other: BaseDatabaseWrapper) -> Iterator[None]:
    """This thread's queries go to another connection."""
    original = connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = other
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = original


def patiently(action: Callable[[], T]) -> T:
    """Wait out a database restart. The action must be safe to repeat."""
    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        wait=wait_fixed(1),
        stop=stop_after_delay(OUTAGE_SECONDS),
        before_sleep=_drop_connection,
        reraise=True,
    )
    return retrying(action)


async def in_database(action: Callable[[], T]) -> T:
    """`patiently`, from an event loop."""
    return await sync_to_async(patiently)(action)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, OperationalError | InterfaceError) and not connection.in_atomic_block


def _drop_connection(attempt: RetryCallState) -> None:
    error = attempt.outcome and attempt.outcome.exception()
    logger.warning("Waiting for the database: %s", str(error).partition("\n")[0])
    connection.close()


def in_batches(items: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists short enough for an IN clause on any database."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
