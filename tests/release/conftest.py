import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.processes import Installation
from tests.release import material

RELEASES = sorted(path.parent.name for path in Path(__file__).parent.glob("*/recorded.zip"))


class Release:
    """What `record.py` kept of one release."""

    def __init__(self, folder):
        self.folder = folder
        self.state = self.read("state")

    def read(self, name):
        with zipfile.ZipFile(self.folder / "recorded.zip") as archive:
            return json.loads(archive.read(f"{name}.json"))

    def unpack_home(self, parent):
        with zipfile.ZipFile(self.folder / "recorded.zip") as archive:
            archive.extractall(parent)
        material.write_files(parent / "home")
        return parent / "home"


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return Release(Path(__file__).parent / request.param)


@pytest.fixture(scope="module")
def upgraded_home(release, tmp_path_factory):
    with Installation(release.unpack_home(tmp_path_factory.mktemp("upgraded"))) as installation:
        assert "Upgrading the database" in installation.run("export", "books").stderr
    return installation.home


@pytest.fixture
def old_site(release, upgraded_home, model, tmp_path):
    """The release's data folder under today's code. Only the model's port is changed."""
    home = shutil.copytree(upgraded_home, tmp_path / "home")
    addresses = {"old": release.state["model"], "new": model.url}
    with closing(sqlite3.connect(home / "plothole.sqlite3")) as database, database:
        database.execute(
            "UPDATE summarization_run SET endpoint = replace(endpoint, :old, :new), address = :new",
            addresses,
        )
        database.execute("UPDATE summarization_provider SET base_url = replace(base_url, :old, :new)", addresses)
        database.execute("UPDATE summarization_batch SET endpoint = replace(endpoint, :old, :new)", addresses)
    with Installation(home) as installation:
        yield installation
