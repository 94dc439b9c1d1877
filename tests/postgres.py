"""A throwaway PostgreSQL cluster. `python -m tests.postgres COMMAND...` runs a command with DATABASE_URL set to one."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.processes import free_port


def find_programs():
    on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
    return next(
        (path.parent for path in [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))[-1:], *on_path]), None
    )


class Cluster:
    def __init__(self, as_installed=False):
        """`as_installed` keeps PostgreSQL's own settings, for a benchmark."""
        self.as_installed = as_installed

    def __enter__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="plothole-pg-")), free_port()
        self.url = f"postgresql://plothole@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._call("initdb", "--username=plothole", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop")
        shutil.rmtree(self.folder)

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        if not self.as_installed:
            options += " -c fsync=off"  # only processes are killed
            # A vacuum cannot see a test's uncommitted rows. Queries planned for empty tables then run for many minutes.
            options += " -c autovacuum=off"
        self._call("pg_ctl", action, "--wait", "--mode=immediate", "-o", options, "-l", self.folder / "log")

    def _call(self, program, *arguments):
        command = [find_programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    if not find_programs():
        sys.exit("PostgreSQL's server programs (initdb) are not installed.")
    with Cluster() as cluster:
        status = subprocess.run(sys.argv[1:], env=os.environ | {"DATABASE_URL": cluster.url}).returncode
    sys.exit(status)
