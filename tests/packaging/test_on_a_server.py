"""What a server that runs for months, beside other users and behind a pooler, needs."""

import os
import shutil
import stat
import subprocess
from datetime import timedelta

import pytest
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from summarization.tasks import execute_run
from tests.postgres import Cluster, find_programs
from tests.processes import Installation, Visitor, free_port, is_listening, wait_until

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
SHOW_THE_LIMIT = """
from django.db import connection
print(connection.cursor().execute("SHOW idle_in_transaction_session_timeout").fetchone()[0])
"""


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.glob("*sqlite3*")}


@pytest.mark.once
def test_the_database_is_private_in_a_folder_that_others_can_read(never_run):
    home = never_run.home
    home.chmod(0o755)
    never_run.serve("--no-worker")
    assert Visitor(never_run.port, "").request("/health/")[0] == 200
    assert modes(home) == {f"plothole.sqlite3{suffix}": 0o600 for suffix in ("", "-wal", "-shm")}

    (home / "before-migration-1.sqlite3").touch()
    for name in modes(home):  # as earlier releases left them
        (home / name).chmod(0o644)
    never_run.run("backup", "backup.sqlite3.zip")
    assert list(modes(home).values()) == [0o600] * 5


def test_a_worker_deletes_tasks_that_ended_long_ago(site):
    for status, age in (("SUCCESSFUL", 2), ("FAILED", 2), ("RUNNING", 2), ("SUCCESSFUL", 0)):
        then = timezone.now() - timedelta(days=age)
        DBTaskResult.objects.filter(id=execute_run.enqueue(0).id).update(
            status=status, started_at=then, finished_at=then
        )
    site.start("worker")
    wait_until(lambda: DBTaskResult.objects.count() == 1)
    assert DBTaskResult.objects.get().finished_at > timezone.now() - timedelta(hours=1)


@pytest.mark.once
@pytest.mark.skipif(not (PGBOUNCER and find_programs()), reason="PgBouncer or PostgreSQL is not installed.")
def test_commands_work_through_pgbouncer(tmp_path):
    port = free_port()
    with Cluster() as cluster, Installation(tmp_path, f"postgresql://plothole@127.0.0.1:{port}/pooled") as site:
        config = cluster.folder / "pgbouncer.ini"
        config.write_text(
            f"[databases]\npooled = host=127.0.0.1 port={cluster.port} dbname=postgres user=plothole\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        )
        with subprocess.Popen([PGBOUNCER, "--quiet", config], user=cluster.user) as pooler:
            try:
                wait_until(lambda: is_listening(port))
                assert "Created the study" in site.run("create_study", "pooled").stdout
                assert site.run("shell", "--verbosity=0", "--command", SHOW_THE_LIMIT).stdout == "2min\n"
            finally:
                pooler.terminate()
