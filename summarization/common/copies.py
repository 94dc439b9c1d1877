"""A private copy of an SQLite database, in which one can write without holding up its only writer."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection

from summarization.common.database import using

SPARE_BYTES = 20_000_000  # which a copy leaves free, for others' saves


def room_for_a_copy() -> int:
    """The bytes that must be free."""
    with connection.cursor() as cursor:
        (size,) = cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    return size + SPARE_BYTES


@contextmanager
def on_a_copy(path: Path) -> Iterator[None]:
    """For this thread alone. The file stays."""
    connection.ensure_connection()
    with connection.wrap_database_errors, closing(sqlite3.connect(path)) as target:
        target.execute("PRAGMA synchronous=OFF")
        connection.connection.backup(target)
    copy = connection.copy()
    copy.settings_dict["NAME"] = str(path)
    # It need not outlast a crash.
    copy.settings_dict["OPTIONS"]["init_command"] += "; PRAGMA journal_mode=MEMORY; PRAGMA synchronous=OFF"
    with closing(copy), using(copy):
        yield
