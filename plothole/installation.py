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
from django.db import OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from summarization.common.disk import is_disk_full
from summarization.common.large_writes.leftovers import clear_up_after_kill, delete_ownerless_rows
from summarization.errors import Refused

PRIVATE = 0o600
_SQLITE_FILES = ("", "-wal", "-shm", "-journal")
_MIGRATION_LOCK = 7_568_465


def migrate_if_needed(*, only_to_read: bool = False) -> None:
    private = list(settings.HOME.glob("before-migration-*"))
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        _create_if_needed(database)
        if only_to_read:
            _read_without_disk_space(database)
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
    try:
        clear_up_after_kill()
    except (OperationalError, OSError) as error:
        if not (only_to_read and is_disk_full(error)):  # what is left is out of sight, so it can wait
            raise


def _create_if_needed(database: Path) -> None:
    if database.exists() and database.stat().st_size:
        return
    with _migration_lock():  # switching a new file to WAL does not wait for another process doing the same
        with suppress(FileExistsError):
            database.touch(mode=PRIVATE, exist_ok=False)  # SQLite gives its journals the same mode
        connection.ensure_connection()


def _read_without_disk_space(database: Path) -> None:
    """SQLite shares the index of its log in a file. If there is no room to make it, one process can still read."""
    options = connection.settings_dict["OPTIONS"]
    options["init_command"] += "; PRAGMA temp_store=MEMORY"  # for sorting
    try:
        with closing(sqlite3.connect(database, timeout=options["timeout"])) as trial:  # Django's would stay open
            trial.execute("PRAGMA schema_version")
    except sqlite3.Error as error:  # any other is met again, and reported then
        if is_disk_full(error):
            options["init_command"] = f"PRAGMA locking_mode=EXCLUSIVE; {options['init_command']}"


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
        raise Refused("The database was written by a newer version of Plothole. Upgrade Plothole to use it.")
    return bool(executor.migration_plan(loader.graph.leaf_nodes()))


def _copy_aside() -> None:
    if connection.vendor != "sqlite" or not connection.introspection.table_names():
        return
    copy = settings.HOME / f"before-migration-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    copy.touch(mode=PRIVATE)
    try:
        with closing(sqlite3.connect(copy)) as target:
            connection.connection.backup(target)
    except sqlite3.OperationalError as error:
        copy.unlink()  # or it could be taken for a whole one
        raise Refused(f"The database was not upgraded, as it could not be copied to {copy} first: {error}.") from None
    print(f"Upgrading the database. A copy from before the upgrade is in {copy}", file=sys.stderr)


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
