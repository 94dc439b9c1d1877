"""Making the database, keeping it private, and bringing it up to date after an upgrade."""

import os
import sqlite3
import stat
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from summarization.common.large_writes.leftovers import clear_up_after_kill, delete_ownerless_rows
from summarization.errors import Refused

PRIVATE = 0o600
_SQLITE_FILES = ("", "-wal", "-shm", "-journal")
_MIGRATION_LOCK = 7_568_465


def migrate_if_needed() -> None:
    private = list(settings.HOME.glob("before-migration-*"))
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        _create_if_needed(database)
        private += [Path(f"{database.resolve()}{suffix}") for suffix in _SQLITE_FILES]
    else:  # it may have been moved to PostgreSQL
        private += settings.HOME.glob("plothole.sqlite3*")
    for path in private:
        _make_private(path)
    if _is_behind():
        with _migration_lock():
            if _is_behind():
                _copy_aside()
                _migrate_at_once()
    clear_up_after_kill()


def _create_if_needed(database: Path) -> None:
    if database.exists() and database.stat().st_size:
        return
    with _migration_lock():  # switching a new file to WAL does not wait for another process doing the same
        with suppress(FileExistsError):
            database.touch(mode=PRIVATE, exist_ok=False)  # SQLite gives its journals the same mode
        connection.ensure_connection()


def _make_private(path: Path) -> None:
    """The files, and not their folder, which may be there for other things too."""
    try:
        if os.name == "posix" and path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
            path.chmod(PRIVATE)
    except FileNotFoundError:
        pass
    except PermissionError:
        print(f"Other users can read {path}, and only its owner can change that.", file=sys.stderr)


def _migrate_at_once() -> None:
    """Left to itself, Django records some migrations only after committing them, and a kill can fall between."""
    delete_ownerless_rows()  # on which a migration's check of foreign keys would fail
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":  # which alters no table that has checks put off
            connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _is_behind() -> bool:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if any(
        app in loader.migrated_apps and (app, name) not in loader.graph.nodes for app, name in loader.applied_migrations
    ):
        raise Refused("The database was written by a newer Plothole. Upgrade this one.")
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _copy_aside() -> None:
    if connection.vendor != "sqlite" or not connection.introspection.table_names():
        return
    copy = settings.HOME / f"before-migration-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    copy.touch(mode=PRIVATE)
    with closing(sqlite3.connect(copy)) as target:
        connection.connection.backup(target)
    print(f"Upgrading the database. A copy of it as it was is in {copy}", file=sys.stderr)


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        from filelock import FileLock  # slow to import, and seldom needed

        with FileLock(settings.HOME / "migration.lock"):
            yield
    else:
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
