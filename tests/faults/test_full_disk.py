"""Commands on a full disk. A limit on the size of a process's files is what such a disk looks like to it."""

import errno
import json
import os
import sqlite3
import stat
import subprocess
import sys
import zipfile
from contextlib import closing
from functools import partial
from subprocess import PIPE

import pytest
from django.db import connection

from scoring.models import TextMeasure
from summarization.common import copies, disk, rehearsal
from summarization.common.large_writes.leftovers import REHEARSAL_PREFIX
from summarization.errors import Refused
from summarization.models import Book
from summarization.text.tokens import CACHE_VARIABLE
from summarization.text.whole_files import writing_whole
from tests.prepare import TOKENIZER_DIR

resource = pytest.importorskip("resource", reason="This system cannot limit the size of files.")
once = pytest.mark.once

GOOD = "the good one"
ROOM_FOR_THE_INDEX = 32_768  # of SQLite's log


def with_room(size):
    return {"preexec_fn": partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))}


@pytest.fixture
def installed(fresh, tmp_path):
    texts = {f"book{number}": f"Zed comes {os.urandom(2000).hex()}. It rains." for number in range(30)}
    (tmp_path / "old.json").write_text(json.dumps(texts))
    fresh.environment[CACHE_VARIABLE] = str(TOKENIZER_DIR)  # or it would have to be copied
    fresh.run("add_summaries", tmp_path / "old.json")
    return fresh


@once
def test_a_file_that_does_not_fit_leaves_the_good_one_and_is_named(installed, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    export = ("export", "summaries", "--output")
    for name, command in (("a.csv", export), ("a.xlsx", export), ("a.zip", ("backup",))):
        path = folder / name
        path.write_text(GOOD)
        result = installed.run(*command, path, succeeds=False, **with_room(ROOM_FOR_THE_INDEX))
        assert result.stderr == f"{path}: File too large.\n"
        assert path.read_text() == GOOD
    assert len(list(folder.iterdir())) == 3


@once
def test_prompts_are_whole_or_not_there(fresh, tmp_path):
    folder = tmp_path / "prompts"
    result = fresh.run("export", "prompts", "--output", folder, succeeds=False, **with_room(100))
    assert result.stderr.endswith(".txt: File too large.\n")
    assert not list(folder.iterdir())


@once
def test_the_zip_is_whole_when_no_file_can_grow(installed, tmp_path):
    """Its output is a pipe, which stands for another disk."""
    process = installed.start("export", "all", "--output", "/dev/stdout", stdout=PIPE, stderr=PIPE, **with_room(0))
    content, remarks = process.communicate()
    assert (process.returncode, b"not in the study's log" in remarks) == (0, True), remarks
    (tmp_path / "all.zip").write_bytes(content)
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        exported = list(map(json.loads, archive.open("jsonl/summaries.jsonl")))
    with closing(sqlite3.connect(installed.home / "plothole.sqlite3")) as stored:
        assert not stored.execute(f"SELECT * FROM {TextMeasure._meta.db_table}").fetchall()
    assert [row["repeated_trigrams"] for row in exported] == [0] * 30


@once
def test_a_dry_run_and_a_change_each_say_that_the_disk_is_full(installed, tmp_path):
    add = ("add_summaries", tmp_path / "old.json", "--system", "new")
    for arguments, message in (((*add, "--dry-run"), "too full for a preview"), (add, "disk is full or failing")):
        (line,) = installed.run(*arguments, succeeds=False, **with_room(0)).stderr.splitlines()
        assert message in line
    assert not list(installed.home.glob("*rehearsal-*"))


@once
def test_score_cannot_tell_when_it_cannot_keep_a_reply(never_run, model, tmp_path):
    (tmp_path / "new.json").write_text(json.dumps({"tale": "Zed comes. It rains."}))
    score = ("score", tmp_path / "new.json", "--provider", "openai", "--model", "test-model", "--base-url", model.url)
    never_run.environment |= {CACHE_VARIABLE: str(TOKENIZER_DIR), "PLOTHOLE_SECRET_KEY": "k" * 50}
    result = never_run.run(*score, "--json", "--cache", tmp_path / "cache", succeeds=False, **with_room(0))
    assert (result.returncode, result.stderr.endswith(".json: File too large.\n")) == (2, True)
    assert "File too large" in json.dumps(json.loads(result.stdout))
    assert not list((tmp_path / "cache").iterdir())


@once
def test_an_upgrade_that_cannot_copy_the_database_leaves_no_half_copy(fresh):
    fresh.run("migrate", "exchange", "zero")
    result = fresh.run("export", "books", succeeds=False, **with_room(ROOM_FOR_THE_INDEX))
    assert result.stderr.startswith("The database was not upgraded")
    assert not list(fresh.home.glob("before-migration-*"))


@once
def test_a_preview_goes_where_there_is_room_and_takes_none_that_saves_need(transactional_db, settings, monkeypatch):
    room = {settings.HOME: 0}
    for module in (rehearsal, disk):
        monkeypatch.setattr(module, "free_bytes", lambda folder: room.get(folder, elsewhere))
    elsewhere = 10**12
    with rehearsal.rehearsal():
        Book.objects.create(key="tale")
        assert not connection.settings_dict["NAME"].startswith(str(settings.HOME / REHEARSAL_PREFIX))
    elsewhere = copies.SPARE_BYTES
    with pytest.raises(Refused, match="too full for a preview"), rehearsal.rehearsal():
        pass
    assert not Book.objects.exists()


def test_a_replaced_file_keeps_its_link_and_permissions(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.write_text(GOOD)
    real.chmod(0o640)
    link.symlink_to(real)
    with pytest.raises(OSError, match=link.name), writing_whole(link):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert real.read_text() == GOOD
    with writing_whole(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o640)
    with writing_whole(link, private=True):
        pass
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_file_in_a_read_only_folder_is_written_over_once_the_content_is_whole(tmp_path, monkeypatch):
    path = tmp_path / "scores.csv"
    path.write_text(GOOD)
    inode = path.stat().st_ino
    monkeypatch.setattr(os, "access", lambda place, mode: place != tmp_path)  # root could write there anyway
    with pytest.raises(OSError, match=path.name), writing_whole(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == GOOD
    with writing_whole(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_ino) == ("new", inode)
    with writing_whole(path, private=True) as file:
        file.write(b"longer than it was")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("longer than it was", 0o600)


# Only the target's disk is full, so the limit is set once the content is in its temporary file.
WRITE_OVER_WITHOUT_ROOM = """
import os, resource, sys
from pathlib import Path
from summarization.text.whole_files import writing_whole

path = Path(sys.argv[1])
os.access = lambda place, mode: place != path.parent
with writing_whole(path) as file:
    file.write(bytes(1000))
    file.flush()
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""


@once
def test_a_file_that_cannot_be_replaced_stays_if_the_new_content_does_not_fit(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text(GOOD)
    result = subprocess.run([sys.executable, "-c", WRITE_OVER_WITHOUT_ROOM, path], stderr=PIPE, text=True)
    assert f"File too large: '{path}'" in result.stderr
    assert path.read_text() == GOOD
