"""Transactions and queries that the ORM does not offer, for both SQLite and PostgreSQL."""

import logging
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connection, connections, transaction
from django.db.models import Model

OUTAGE_SECONDS = 120
T = TypeVar("T")
M = TypeVar("M", bound=Model)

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


def select(model: type[M], sql: str, *parameters: Any) -> M | None:
    """The first row of a query for all of a model's columns: `raw()`, less the set-up that it repeats on each call."""
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look this up at every use
    with database.cursor() as cursor:
        cursor.execute(sql, parameters)
        names, rows = [column[0] for column in cursor.description], cursor.fetchall()
    if not rows:
        return None
    row, values = dict(zip(names, rows[0], strict=True)), []
    for name, column, converters in _columns(model, threading.get_ident()):
        values.append(row.pop(name))
        for convert in converters:
            values[-1] = convert(values[-1], column, database)
    found = model.from_db(DEFAULT_DB_ALIAS, [], values)
    vars(found).update(row)
    return found


@lru_cache(maxsize=1024)
def _columns(model: Any, _thread: int) -> list[tuple[str, Any, list[Any]]]:
    """For each thread, since converters belong to its connection."""
    columns = {field.column: field.get_col(model._meta.db_table) for field in model._meta.concrete_fields}
    return [(n, c, connection.ops.get_db_converters(c) + c.get_db_converters(connection)) for n, c in columns.items()]


def in_batches(items: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists short enough for an IN clause on any database."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
