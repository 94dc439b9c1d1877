"""The few things that SQLite and PostgreSQL do differently."""

import logging
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from django.db import InterfaceError, OperationalError, connection, transaction

OUTAGE_SECONDS = 120
T = TypeVar("T")

logger = logging.getLogger(__name__)


@contextmanager
def exclusively(name: str) -> Iterator[None]:
    """A transaction that waits for any other of the same name. On SQLite, every transaction does."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(name.encode())])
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


def patiently(action: Callable[[], T]) -> T:
    """Wait out a database restart. The action must be safe to repeat."""
    deadline = time.monotonic() + OUTAGE_SECONDS
    while True:
        try:
            return action()
        except (OperationalError, InterfaceError) as error:
            if time.monotonic() > deadline or connection.in_atomic_block:
                raise
            logger.warning("Waiting for the database: %s", str(error).partition("\n")[0])
            connection.close()
            time.sleep(1)


def in_batches(items: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists short enough for an IN clause on any database."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
