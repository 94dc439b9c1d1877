"""What an export has to write besides its output. None of it needs room on the database's disk."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from typing import IO

from django.conf import settings
from django.db import OperationalError, connection
from django.db.models import QuerySet

from scoring.analysis.measures import measure
from scoring.models import TextMeasure
from summarization.common.disk import is_disk_full, roomier
from summarization.models import Summary

MOST_IN_MEMORY = 1_000_000  # bytes


def scratch_file() -> IO[bytes]:
    return SpooledTemporaryFile(MOST_IN_MEMORY, dir=str(roomier(settings.HOME)))


def scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(dir=roomier(settings.HOME), prefix="export-", ignore_cleanup_errors=True)


@contextmanager
def measured(summaries: QuerySet[Summary]) -> Iterator[None]:
    """It writes, so it goes before a snapshot. On a full disk, the measures last only as long as the block."""
    with ExitStack() as stack:
        try:
            measure(summaries)
        except OperationalError as error:
            if connection.vendor != "sqlite" or not is_disk_full(error):
                raise
            stack.enter_context(_measures_in_memory())
            measure(summaries)
        yield


@contextmanager
def _measures_in_memory() -> Iterator[None]:
    """A temporary table hides the stored one of the same name, from this connection alone."""
    table = TextMeasure._meta.db_table
    cursor = connection.cursor()
    cursor.execute("PRAGMA temp_store=MEMORY")
    cursor.execute(f"CREATE TEMP TABLE {table} AS SELECT * FROM main.{table}")
    try:
        cursor.execute(f"CREATE UNIQUE INDEX temp.one_for_each ON {table} (summary_id)")
        yield
    finally:
        cursor.execute(f"DROP TABLE temp.{table}")
