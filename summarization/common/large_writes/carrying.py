"""Noting what changes in a copy of an SQLite database, and carrying it over to the real one.

Most of a large change is annotations and the like, which nobody sees until their task exists. They are written ahead,
in short steps. One brief transaction then writes the rest, and so makes all of it appear.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model

from summarization.common.large_writes.leftovers import in_steps, owner_key

ID_GAP = 100_000  # the copy's new ids start this far on, which leaves room for the rows that others add meanwhile
CACHE_KILOBYTES = 200_000  # so that the last transaction reads each page of an index once


class Conflict(Exception):
    """Someone has changed what the work rests on."""


class Table:
    """A model's table, and two beside it in the copy: the ids of its changed rows, and those rows as they were."""

    def __init__(self, model: type[Model]) -> None:
        self.model = model
        self.name = model._meta.db_table
        self.pk = model._meta.pk.column
        self.changes = f"changes_of_{self.name}"
        self.earlier = f"earlier_{self.name}"

    def columns(self, alias: str) -> str:
        return ", ".join(f'{alias}."{field.column}"' for field in self.model._meta.concrete_fields)


class Reference(NamedTuple):
    """A foreign key."""

    child: Table
    column: str
    parent: Table


def _tables() -> list[Table]:
    return [Table(model) for model in apps.get_models(include_auto_created=True)]


def _run(sql: str, *parameters: str | int) -> list[Any]:
    """Returns the first column."""
    with connection.cursor() as cursor:
        return [row[0] for row in cursor.execute(sql, parameters).fetchall()]


def _last_id(schema: str, table: Table) -> int:
    return max(_run(f"SELECT seq FROM {schema}.sqlite_sequence WHERE name = %s", table.name), default=0)


def _set_last_id(table: Table, last_id: int) -> None:
    _run("DELETE FROM main.sqlite_sequence WHERE name = %s", table.name)
    _run("INSERT INTO main.sqlite_sequence VALUES (%s, %s)", table.name, last_id)


@contextmanager
def record_changes() -> Iterator[None]:
    """In the copy."""
    for table in _tables():
        _watch(table)
        if table.model._meta.auto_field:
            _set_last_id(table, _last_id("main", table) + ID_GAP)
    yield
    for table in _tables():
        _note_removals(table)
    for table in _tables():  # annotations come before their labels
        _set_apart(table)


def _watch(table: Table) -> None:
    id_type = table.model._meta.pk.db_type(connection)
    _run(f"CREATE TABLE {table.changes} (id {id_type} PRIMARY KEY, kind, is_apart DEFAULT 0)")
    _run(f"CREATE TABLE {table.earlier} AS SELECT * FROM {table.name} WHERE 0")
    _run(f"""
        CREATE TEMP TRIGGER insert_into_{table.name} AFTER INSERT ON {table.name}
        WHEN NEW.{table.pk} NOT IN (SELECT id FROM {table.changes}) BEGIN
            INSERT INTO {table.changes} (id, kind) VALUES (NEW.{table.pk}, 'added');
        END""")
    for event in ("UPDATE", "DELETE"):
        _run(f"""
            CREATE TEMP TRIGGER {event}_in_{table.name} BEFORE {event} ON {table.name}
            WHEN OLD.{table.pk} NOT IN (SELECT id FROM {table.changes}) BEGIN
                INSERT INTO {table.changes} (id, kind) VALUES (OLD.{table.pk}, 'changed');
                INSERT INTO {table.earlier} SELECT * FROM {table.name} WHERE {table.pk} = OLD.{table.pk};
            END""")


def _note_removals(table: Table) -> None:
    is_gone = f"id NOT IN (SELECT {table.pk} FROM {table.name})"
    _run(f"DELETE FROM {table.changes} WHERE kind = 'added' AND {is_gone}")
    _run(f"UPDATE {table.changes} SET kind = 'removed' WHERE {is_gone}")


def _set_apart(table: Table) -> None:
    """A row that comes or goes with its owner is apart from the last transaction: written before, or deleted after."""
    key = owner_key(table.model)
    if key is None:
        return
    owner = Table(key.related_model)
    is_unseen_meanwhile = "is_apart" if owner_key(owner.model) else "1"
    for kind, rows in (("added", table.name), ("removed", table.earlier)):
        owners = f"SELECT id FROM {owner.changes} WHERE kind = '{kind}' AND {is_unseen_meanwhile}"
        theirs = f"SELECT {table.pk} FROM {rows} WHERE {key.column} IN ({owners})"
        _run(f"UPDATE {table.changes} SET is_apart = 1 WHERE kind = '{kind}' AND id IN ({theirs})")
    # One that goes with its owner goes however it is by then, so it needs no comparing.
    _run(f"DELETE FROM {table.earlier} WHERE {table.pk} IN (SELECT id FROM {table.changes} WHERE is_apart)")


class Changes:
    """Those of a copy that is attached to the real database. SQLite's own check of foreign keys is off meanwhile."""

    def __init__(self) -> None:
        self._tables = [table for table in _tables() if _run(f"SELECT 1 FROM copy.{table.changes} LIMIT 1")]
        self._needed = self._parents_needed()
        self._to_removed = [reference for reference in _references() if _has_removed_rows(reference.parent)]

    @classmethod
    @contextmanager
    def attached(cls, path: Path) -> Iterator[Self]:
        (cache_size,) = _run("PRAGMA cache_size")
        _run("ATTACH %s AS copy", str(path))
        _run(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")
        try:
            with connection.constraint_checks_disabled():
                yield cls()
        finally:
            _run(f"PRAGMA cache_size = {cache_size}")
            _run("DETACH copy")

    def write_ahead(self) -> None:
        with transaction.atomic():
            for table in self._tables:
                _reserve_ids(table)
        for table in self._tables:
            for ids in in_steps(_run(f"SELECT id FROM copy.{table.changes} WHERE kind = 'added' AND is_apart")):
                with transaction.atomic():
                    _copy_rows(table, ids)

    def publish(self) -> None:
        """Call it in a transaction. Removed rows that are apart lose their owners here, and are cleared up later."""
        self._check()
        for table in self._tables:
            earlier = f"SELECT id FROM copy.{table.changes} WHERE kind != 'added' AND NOT is_apart"
            _run(f"DELETE FROM main.{table.name} WHERE {table.pk} IN ({earlier})")
            _copy_rows(table, f"SELECT id FROM copy.{table.changes} WHERE NOT is_apart")

    def _check(self) -> None:
        for table in self._tables:
            if _was_changed_by_others(table):
                raise Conflict(table.name)
        for parent, ids in self._needed:
            lost = f"SELECT 1 FROM json_each(%s) WHERE value NOT IN (SELECT {parent.pk} FROM main.{parent.name})"
            if _run(lost, ids):
                raise Conflict(parent.name)
        for reference in self._to_removed:
            if _has_gained_children(reference):
                raise Conflict(reference.child.name)

    def _parents_needed(self) -> list[tuple[Table, str]]:
        """The stored rows that new and changed ones refer to, with their ids as JSON."""
        changed = {table.name for table in self._tables}
        needed = []
        for child, column, parent in _references():
            if child.name in changed:
                ids = _run(f"""
                    SELECT DISTINCT {column} FROM copy.{child.name}
                    WHERE {child.pk} IN (SELECT id FROM copy.{child.changes})
                    AND {column} IS NOT NULL AND {column} NOT IN (SELECT id FROM copy.{parent.changes})""")
                needed.append((parent, json.dumps(ids)))
        return needed


def _references() -> Iterator[Reference]:
    for table in _tables():
        for field in table.model._meta.concrete_fields:
            if field.related_model:
                yield Reference(table, str(field.column), Table(field.related_model))


def _has_removed_rows(table: Table) -> bool:
    return bool(_run(f"SELECT 1 FROM copy.{table.changes} WHERE kind = 'removed' LIMIT 1"))


def _reserve_ids(table: Table) -> None:
    """Or someone else's task could get an id that rows written ahead refer to."""
    first_ids = _run(f"SELECT id FROM copy.{table.changes} WHERE kind = 'added' ORDER BY id LIMIT 1")
    if not (table.model._meta.auto_field and first_ids):
        return
    if _last_id("main", table) >= first_ids[0]:
        raise Conflict(table.name)
    _set_last_id(table, _last_id("copy", table))


def _copy_rows(table: Table, ids: str) -> None:
    _run(f"INSERT INTO main.{table.name} SELECT * FROM copy.{table.name} WHERE {table.pk} IN ({ids})")


def _was_changed_by_others(table: Table) -> bool:
    """Any row that the copy has changed or removed."""
    found = _run(f"""
        SELECT 1 FROM copy.{table.earlier} AS earlier LEFT JOIN main.{table.name} AS stored USING ({table.pk})
        WHERE ({table.columns("stored")}) IS NOT ({table.columns("earlier")}) LIMIT 1""")
    return bool(found)


def _has_gained_children(reference: Reference) -> bool:
    """Any parent that the copy has removed."""
    child, column, parent = reference
    found = _run(f"""
        SELECT 1 FROM main.{child.name}
        WHERE {column} IN (SELECT id FROM copy.{parent.changes} WHERE kind = 'removed')
        AND {child.pk} NOT IN (SELECT id FROM copy.{child.changes}) LIMIT 1""")
    return bool(found)
