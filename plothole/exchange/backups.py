"""The whole database as one zip of JSON Lines, which either database can load."""

import datetime
import json
import zipfile
import zlib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from summarization.common.database import in_batches, snapshot
from summarization.common.large_writes.leftovers import published_rows
from summarization.errors import Refused
from summarization.text.whole_files import writing_whole

FORMAT = 1
APPS = ("accounts", "summarization", "annotation", "scoring", "exchange")
# Not worth keeping, like sessions and the task queue.
_PASSING = {"accounts.signinattempt", "accounts.formreceipt", "exchange.upload"}
_NOT_DATA = {"accounts.signinlink", "annotation.event"}


def write_backup(path: Path) -> int:
    """Returns the number of rows. The file appears only once it is whole."""
    if path.is_dir():
        raise Refused(f"{path} is a folder. Give the name of a file.")
    graph = MigrationExecutor(connection).loader.graph
    counts = {}
    with (
        writing_whole(path, private=True) as file,  # it holds books and password hashes
        snapshot(),
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        for label, model in _models(apps).items():
            counts[label] = 0
            with archive.open(f"{label}.jsonl", "w", force_zip64=True) as member:
                for row in published_rows(model).order_by("pk").values().iterator(100):
                    member.write(json.dumps(row, default=_plain).encode() + b"\n")
                    counts[label] += 1
        manifest = {"format": FORMAT, "plothole": version("plothole"), "made_at": timezone.now().isoformat()}
        manifest |= {"migrations": [graph.leaf_nodes(app)[0] for app in APPS], "rows": counts}
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
    return sum(counts.values())


def restore_backup(path: Path) -> int:
    _check_empty()
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            executor = MigrationExecutor(connection)
            nodes = [(app, name) for app, name in manifest["migrations"]]
            if manifest["format"] > FORMAT or not all(node in executor.loader.graph.nodes for node in nodes):
                raise Refused(
                    f"The backup was made by a newer version of Plothole ({manifest['plothole']}). "
                    "Upgrade Plothole to restore it."
                )
            # An older backup goes into the schema of its day, and the migrations then bring it up to date.
            executor.migrate(nodes)
            try:
                _load(archive, _models(executor.loader.project_state(nodes).apps), manifest["rows"])
            finally:
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, IntegrityError):
        raise Refused(f"{path} is damaged, or is not a Plothole backup. Nothing was restored.") from None
    return sum(manifest["rows"].values())


def _check_empty() -> None:
    """A server that was only started has made an admin who never signed in. That is still empty."""
    for label, model in _models(apps).items():
        rows = model._base_manager.exclude(last_login=None) if label == "accounts.user" else model._base_manager
        if label not in _NOT_DATA and rows.exists():
            raise Refused("This installation already holds data. Restore into a new PLOTHOLE_HOME or database.")


@transaction.atomic
def _load(archive: zipfile.ZipFile, models: dict[str, Any], counts: dict[str, int]) -> None:
    for label in (*_NOT_DATA, "accounts.user"):
        models[label]._base_manager.all().delete()
    # Foreign keys are checked at the commit, so the order of tables does not matter.
    for label, model in models.items():
        for rows in in_batches(_rows(archive, label), 100):
            model._base_manager.bulk_create(model(**row) for row in rows)
        if model._base_manager.count() != counts[label]:
            raise ValueError(label)
    # The original may have finished these since. Going on by themselves, they would pay again.
    active = models["summarization.run"]._base_manager.filter(status__in=["queued", "running", "waiting"])
    active.update(status="cancelled", lease="", slots=0)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _rows(archive: zipfile.ZipFile, label: str) -> Iterator[dict[str, Any]]:
    with archive.open(f"{label}.jsonl") as member:
        yield from map(json.loads, member)


def _models(registry: Any) -> dict[str, Any]:
    models = {model._meta.label_lower: model for model in registry.get_models(include_auto_created=True)}
    return {label: model for label, model in models.items() if model._meta.app_label in APPS and label not in _PASSING}


def _plain(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime.datetime) else str(value)
