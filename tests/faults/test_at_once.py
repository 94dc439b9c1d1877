"""Commands that start together, or die at the worst moment."""

import subprocess
import sys
import zipfile

import pytest

pytestmark = pytest.mark.once

KILLED_BEFORE_ITS_RECORD = """
import os, sys
from django.db.migrations.recorder import MigrationRecorder
from plothole.cli import main

real = MigrationRecorder.record_applied
MigrationRecorder.record_applied = lambda self, app, name: os._exit(9) if app == "annotation" else real(self, app, name)
sys.argv = ["plothole", "export", "books"]
main()
"""


def test_a_kill_between_a_first_migration_and_its_record_leaves_a_usable_folder(never_run):
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_ITS_RECORD], env=never_run.environment)
    assert (killed.returncode, never_run.export("books")) == (9, [])


def test_first_commands_and_backups_at_once(never_run, tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.csv").write_text("book,summary\nb,Zed comes.")
    imports = [never_run.start("add_summaries", tmp_path / f"{name}.csv") for name in ("one", "two")]
    assert [process.wait(60) for process in imports] == [0, 0]
    backups = [never_run.start("backup", tmp_path / "backup.zip") for _ in range(2)]
    assert [process.wait(60) for process in backups] == [0, 0]
    assert zipfile.ZipFile(tmp_path / "backup.zip").testzip() is None
    assert len(never_run.export("summaries")) == 2


KILLED_WHILE_ITS_POOL_WORKS = """
import os, time
from summarization.processes import process_pool

pool = process_pool(1)
print(pool.submit(os.getpid).result(), flush=True)
pool.submit(time.sleep, 60)
os._exit(9)
"""


def test_a_process_that_works_for_another_ends_when_that_is_killed():
    """Its output stays open for as long as it lives."""
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_ITS_POOL_WORKS], capture_output=True, timeout=30)
    assert (killed.returncode, killed.stdout.strip().isdigit()) == (9, True)
