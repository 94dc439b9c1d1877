"""Transactions and queries that the ORM does not offer, for both SQLite and PostgreSQL."""

import json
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
from django.db.models import JSONField, Model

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


def select(models: tuple[type[Model], ...], source: str, *parameters: Any) -> list[Any]:
    """An instance of each model from the first row of `source`, which is SQL from FROM on. Empty if there is no row.

    This is `select_related`, less the building of the query, which it repeats on each call.
    """
    database = connections[DEFAULT_DB_ALIAS]  # `connection` would look this up at every use
    names, conversions = _columns(models, threading.get_ident())
    with database.cursor() as cursor:
        cursor.execute(f"SELECT {names} {source}", parameters)
        rows = cursor.fetchall()
    if not rows:
        return []
    row = list(rows[0])
    for index, column, convert in conversions:
        row[index] = convert(row[index], column, database)
    values = iter(row)
    return [m.from_db(DEFAULT_DB_ALIAS, [], list(islice(values, len(m._meta.concrete_fields)))) for m in models]


@lru_cache(maxsize=1024)
def _columns(models: tuple[Any, ...], _thread: int) -> tuple[str, list[tuple[int, Any, Any]]]:
    """For each thread, since converters belong to its connection."""
    columns = [field.get_col(model._meta.db_table) for model in models for field in model._meta.concrete_fields]
    conversions = [
        (index, column, convert)
        for index, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    return ", ".join(f'{column.alias}."{column.target.column}"' for column in columns), conversions


def insert(model: Any, rows: Iterable[dict[str, Any]]) -> None:
    """`bulk_create` in half the time, for rows of text, numbers and JSON. It gives no ids back."""
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = [(f.attname, f.get_default(), isinstance(f, JSONField)) for f in fields]
    values = (
        [
            json.dumps(row.get(name, default)) if is_json else row.get(name, default)
            for name, default, is_json in columns
        ]
        for row in rows
    )
    names, slots = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        for batch in in_batches(values):
            cursor.executemany(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({slots})", batch)


def in_batches(items: Iterable[T], size: int = 900) -> Iterator[list[T]]:
    """Lists short enough for an IN clause on any database."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
