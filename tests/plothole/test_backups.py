import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from django.apps import apps

from plothole.exchange.backups import APPS, restore_backup, write_backup
from summarization.errors import Refused
from tests.builders import make_study
from tests.postgres import Cluster, find_programs
from tests.processes import Installation


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name: list(map(json.loads, archive.open(name))) for name in archive.namelist() if name.endswith(".jsonl")
        }


def test_every_app_of_ours_is_backed_up():
    ours = {app.label for app in apps.get_app_configs() if not app.name.startswith("django") and list(app.get_models())}
    assert ours == set(APPS)


def test_a_backup_made_while_the_server_runs_restores_whole_elsewhere(site, full_study, fresh, tmp_path):
    site.serve("--no-worker")
    site.run("backup", tmp_path / "first.zip")
    fresh.kill(fresh.serve("--no-worker"))  # started once, and never used
    fresh.run("restore", tmp_path / "first.zip")
    fresh.run("backup", tmp_path / "second.zip")
    assert contents(tmp_path / "second.zip") == contents(tmp_path / "first.zip")
    assert "already holds data" in fresh.run("restore", tmp_path / "first.zip", succeeds=False).stderr


@pytest.mark.once
def test_the_release_and_awkward_text_move_from_sqlite_to_postgresql(fresh, shared, tmp_path):
    if not find_programs():
        pytest.skip("PostgreSQL is not installed.")
    awkward = "".join(map(chr, [*range(0x250), 0x2028, 0xD800, 0xFFFF, 0x1F98A, 0x10FFFF]))
    (tmp_path / "awkward.json").write_text(json.dumps({awkward[n::9]: awkward[n:] for n in range(9)}))
    fresh.run("import_booookscore", shared / "booookscore")
    fresh.run("add_summaries", tmp_path / "awkward.json")
    fresh.run("backup", tmp_path / "first.zip")
    with Cluster() as cluster, Installation(tmp_path / "pg", cluster.url) as moved:
        moved.run("restore", tmp_path / "first.zip")
        moved.run("backup", tmp_path / "second.zip")
        assert contents(tmp_path / "second.zip") == contents(tmp_path / "first.zip")
        for table in ("annotations", "scores"):
            assert moved.export(table) == fresh.export(table)
        assert "9 summaries" in moved.run("add_summaries", tmp_path / "awkward.json", "--system", "new").stdout


@pytest.mark.once
def test_a_damaged_or_newer_backup_restores_nothing(transactional_db, fresh, tmp_path):
    make_study()
    write_backup(tmp_path / "good.zip")
    good = zipfile.ZipFile(tmp_path / "good.zip")
    newer = json.dumps(json.loads(good.read("manifest.json")) | {"format": 99})
    for changed, content, message in (
        ("manifest.json", newer, "newer version of Plothole"),
        ("annotation.errortype.jsonl", "", "damaged"),
    ):
        with zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
            for name in good.namelist():
                bad.writestr(name, content if name == changed else good.read(name))
        assert message in fresh.run("restore", tmp_path / "bad.zip", succeeds=False).stderr
    assert "Restored" in fresh.run("restore", tmp_path / "good.zip").stdout
    with pytest.raises(Refused, match="already holds data"):
        restore_backup(tmp_path / "good.zip")


@pytest.mark.once
def test_sqlite_is_copied_aside_before_a_migration(fresh, tmp_path):
    (tmp_path / "a.txt").write_text("Once.")
    fresh.run("add_books", tmp_path / "a.txt")
    assert not list(fresh.home.glob("before-migration-*"))
    fresh.run("migrate", "exchange", "zero")
    assert "A copy from before" in fresh.run("export", "books").stderr
    (copy,) = fresh.home.glob("before-migration-*.sqlite3")
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute("SELECT key FROM summarization_book").fetchall() == [("a",)]
        assert not old.execute("SELECT name FROM sqlite_master WHERE name LIKE 'exchange%'").fetchall()


@pytest.mark.once
@pytest.mark.parametrize(
    "backup", sorted((Path(__file__).parent / "released").glob("*.zip")), ids=lambda path: path.name
)
def test_a_backup_in_a_released_format_restores_whole(site, backup):
    site.run("restore", backup)
    assert (len(site.export("annotations")), len(site.export("validations"))) == (25, 25)
    assert [row["verdicts"] for row in site.export("precision", "--rater", "humans")] == [16]
