"""Running one measurement on the release's code and on today's, each in a process and a database of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from benchmarks.common import prepare_site, report, rounded
from tests.postgres import Cluster
from tests.prepare import REAL_DATA

RELEASE_COMMIT = "3d6e479"
IS_RELEASE = os.environ.get("BENCHMARK_CODE") == RELEASE_COMMIT
SQLITE, POSTGRESQL = "SQLite", "PostgreSQL"
CHECKOUT = Path(__file__).parents[1]

Figures = dict[str, float]  # by what was measured
Measure = Callable[[], Figures]


def beside_release(measure: Measure, databases: Sequence[str] = (SQLITE,)) -> None:
    """`measure` is a function of a module, and may use only what both versions have.

    Its figures are seconds, unless the label ends in a unit in brackets. One that the release lacks stands alone.
    """
    for database in databases:
        today = figures_of(measure, database)
        released = figures_of(measure, database, on_release=True)
        for label, value in today.items():
            name, _, unit = label.removesuffix("]").partition(" [")
            if label in released:
                report(f"{name}, {database}", value, unit or "s", RELEASE_COMMIT, released[label])
            else:
                print(f"| {name}, {database} | {rounded(value)} {unit or 's'} | | |", flush=True)


def figures_of(measure: Measure, database: str = SQLITE, *, on_release: bool = False) -> Figures:
    with tempfile.TemporaryDirectory(prefix="plothole-bench-") as name, _database_url(database) as url:
        folder = Path(name)
        code = _unpack_release(folder / "code") if on_release else CHECKOUT
        environment = {
            "BENCHMARK_CODE": RELEASE_COMMIT if on_release else "",
            "DATABASE_URL": url,
            "PLOTHOLE_HOME": str(folder / "home"),
            "PYTHONPATH": str(code),
            "REAL_DATA_DIR": str(REAL_DATA),
        }
        result = folder / "figures.json"
        command = [sys.executable, "-m", __name__, measure.__module__, measure.__name__, str(result)]
        subprocess.run(command, cwd=code, env=os.environ | environment, check=True)
        return json.loads(result.read_text())


@contextmanager
def _database_url(database: str) -> Iterator[str]:
    if database == SQLITE:
        yield ""
        return
    with Cluster(as_installed=True) as cluster:
        yield cluster.url


def _unpack_release(folder: Path) -> Path:
    """With today's benchmarks in place of its own."""
    archive = folder.with_suffix(".tar")
    subprocess.run(["git", "archive", "--output", archive, RELEASE_COMMIT], cwd=CHECKOUT, check=True)
    shutil.unpack_archive(archive, folder)
    shutil.copytree(CHECKOUT / "benchmarks", folder / "benchmarks", dirs_exist_ok=True)
    return folder


if __name__ == "__main__":
    module, function, result_path = sys.argv[1:]
    prepare_site()
    figures = getattr(import_module(module), function)()
    Path(result_path).write_text(json.dumps(figures))
