"""Rows that a large write puts into SQLite ahead of their owners, and clearing them away if it never finishes.

A model takes part by naming a foreign key in `WRITTEN_AHEAD_OF`. A row whose owner is missing must be invisible, so
every query of such a model has to go through its owner.
"""

import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.models import ForeignKey, Model, QuerySet

from summarization.common.database import in_batches

ROWS_PER_STEP = 5000
PAUSE_SECONDS = 0.11  # a writer that waits for SQLite's lock asks again every 0.1 s
REHEARSAL_PREFIX = "plothole-rehearsal-"  # of the folder in which a preview has its copy
LONGEST_REHEARSAL_SECONDS = 3600


def owner_key(model: type[Model]) -> "ForeignKey[Any, Any] | None":
    name = getattr(model, "WRITTEN_AHEAD_OF", None)
    return getattr(model, name).field if name else None


def published_rows(model: type[Model]) -> QuerySet[Any]:
    """All its rows, but for those that are written ahead."""
    rows = model._base_manager.all()
    if key := owner_key(model):
        return rows.filter(**{f"{key.name}__in": published_rows(key.related_model)})
    return rows


def in_steps(ids: Iterable[int]) -> Iterator[str]:
    """Each batch is a list for SQL. Write it in a transaction of its own: others get their turn in between."""
    for number, batch in enumerate(in_batches(ids, ROWS_PER_STEP)):
        if number:
            time.sleep(PAUSE_SECONDS)
        yield ", ".join(map(str, batch))


@contextmanager
def take_turn(*, timeout: float = -1) -> Iterator[None]:
    """The system frees the lock of a process that is killed. Its folder stays, and tells that it did not finish."""
    from filelock import FileLock  # slow to import, and seldom needed

    with FileLock(f"{_folder()}.lock", timeout=timeout):
        _clear_up()
        yield


@contextmanager
def working_file() -> Iterator[Path]:
    """Where the copy goes. Take the turn first."""
    _folder().mkdir(mode=0o700)
    try:
        yield _folder() / "copy.sqlite3"
    finally:
        _clear_up()


def clear_up_after_kill() -> None:
    """It leaves a write that is under way alone, and costs nothing if there was none."""
    if connection.vendor != "sqlite":
        return
    _delete_abandoned_rehearsals()
    if _folder().exists():
        with suppress(TimeoutError), take_turn(timeout=0):
            pass


def delete_ownerless_rows() -> None:
    """By plain SQL, as the database may be that of an earlier release."""
    if connection.vendor != "sqlite":
        return
    stored = connection.introspection.table_names()
    tables = [model._meta.db_table for model in apps.get_models() if owner_key(model)]
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        for table in tables:  # annotations come before their labels
            if table not in stored:
                continue
            found = cursor.execute("SELECT DISTINCT rowid FROM pragma_foreign_key_check(%s)", [table]).fetchall()
            for ids in in_steps(rowid for (rowid,) in found):
                with transaction.atomic():
                    cursor.execute(f"DELETE FROM {table} WHERE rowid IN ({ids})")


def _delete_abandoned_rehearsals() -> None:
    for folder in settings.HOME.glob(f"{REHEARSAL_PREFIX}*"):
        with suppress(OSError):  # its preview may just have ended
            if time.time() - folder.stat().st_mtime > LONGEST_REHEARSAL_SECONDS:
                shutil.rmtree(folder)


def _clear_up() -> None:
    if not _folder().exists():
        return
    for file in _folder().iterdir():  # first, in case the disk is full
        file.unlink()
    delete_ownerless_rows()
    _folder().rmdir()


def _folder() -> Path:
    """Beside the database, so that every process that uses it agrees."""
    return Path(connection.settings_dict["NAME"]).resolve().with_suffix(".large-write")
