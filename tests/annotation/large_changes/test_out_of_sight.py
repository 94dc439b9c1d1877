"""A large change holds nobody up, and appears all at once or not at all."""

import json
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.urls import reverse

from annotation import large_changes
from annotation.assignment.drawing import has_work
from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import open_pool
from annotation.desk.reopening import reopen_tasks, why_not_take_back
from annotation.models import Annotation, Study, Task, Validation
from annotation.planning.meanwhile import Footprint
from annotation.planning.reviewing import ValidationDesign
from plothole.exchange.backups import write_backup
from plothole.exchange.imports.batch import ImportOptions
from plothole.exchange.imports.files import read_files
from plothole.exchange.imports.loading import load
from summarization.common.large_writes.carrying import Changes
from summarization.common.large_writes.leftovers import REHEARSAL_PREFIX, clear_up_after_kill
from tests.annotation.large_changes.helpers import ROWS, as_someone_else, assert_no_row_lacks_its_owner, change_settings
from tests.builders import (
    Desk,
    annotate,
    assign,
    import_files,
    make_study,
    note,
    rows_of,
    signed_in,
)
from tests.plothole.round_trip import assert_same_after_moving
from tests.processes import wait_until
from tests.scoring.judged import add_judge, like_people, read_by_people

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_whole_study_arrives_from_its_zip(tmp_path):
    def judged_study():
        study = read_by_people(books=2)
        add_judge(study, "judge", like_people, books=range(2))
        return study

    assert_same_after_moving(judged_study, tmp_path, repeats=False)
    assert_no_row_lacks_its_owner()


def test_people_save_and_submit_during_an_import_which_is_unseen_until_it_ends(study, first, meanwhile):
    saved, submitted = assign(study, first, "one")

    def work():
        assert not Desk(saved).save("note:1", note(saved, "Zed"))["problems"]
        annotate(submitted, note(submitted, "Ana"))
        assert [row["quote"] for row in rows_of(study, "annotations")] == ["Ana"]

    attempts = meanwhile(work)
    assert str(import_files(study, {"rows.json": ROWS})) == "2 annotations, 2 readings"
    assert len(attempts) == 1
    assert sorted(row["quote"] for row in rows_of(study, "annotations")) == ["Ana", "Zed", "Zed"]
    assert "note:1" in Task.objects.get(pk=saved.pk).draft
    assert_no_row_lacks_its_owner()


def test_an_import_gives_way_to_whoever_needs_a_row_that_it_has_changed(study, monkeypatch):
    """Here it is the study's own row. On PostgreSQL the admin would wait for it, and hold the study's lock."""
    real, edits = Footprint.of, []

    def work_on_until_the_edit_is_saved(*arguments):
        if not edits:
            edits.append(ThreadPoolExecutor(1).submit(as_someone_else, lambda: change_settings(study, credit="Ours.")))
        wait_until(lambda: Study.objects.exists() and edits[0].done(), 20)
        return real(*arguments)

    monkeypatch.setattr(Footprint, "of", work_on_until_the_edit_is_saved)
    import_files(study, {"rows.json": [row | {"credit": "Theirs."} for row in ROWS]})
    assert Study.objects.get().credit == "Ours. Theirs."


@pytest.mark.once
def test_without_room_for_a_copy_an_import_takes_the_lock(study, meanwhile, monkeypatch):
    monkeypatch.setattr("summarization.common.large_writes.free_bytes", lambda path: 0)
    attempts = meanwhile()
    assert (str(import_files(study, {"rows.json": ROWS})), attempts) == ("2 annotations, 2 readings", [])


@pytest.mark.once
def test_rows_that_are_written_ahead_are_in_no_count_export_backup_or_preview(study, admin, monkeypatch, tmp_path):
    real = Changes.write_ahead

    def look():
        assert Annotation._base_manager.count() == 2
        assert (rows_of(study, "annotations"), study.annotations.count()) == ([], 0)
        types = signed_in(admin).get(reverse("study-settings", args=[study.slug])).context["types"]
        assert {error_type.uses for error_type in types} == {0}
        write_backup(tmp_path / "backup.zip")
        counts = json.loads(zipfile.ZipFile(tmp_path / "backup.zip").read("manifest.json"))["rows"]
        assert (counts["annotation.annotation"], counts["annotation.label"]) == (0, 0)
        batch = read_files([("rows.json", json.dumps(ROWS).encode())], ImportOptions())
        assert load(batch, study, "rows.json", None, preview=True).added["annotations"] == 2

    def write_ahead_and_look(changes):
        real(changes)
        as_someone_else(look)

    monkeypatch.setattr(Changes, "write_ahead", write_ahead_and_look)
    import_files(study, {"rows.json": ROWS})
    assert (tmp_path / "backup.zip").exists()
    assert len(rows_of(study, "annotations")) == 2


@pytest.mark.once
def test_validations_that_are_written_ahead_hold_up_neither_the_pool_nor_an_author(study, task, monkeypatch):
    annotate(task, note(task, "Zed"))
    open_pool(study, ValidationDesign(), 60, None)
    real, looks = Changes.write_ahead, []

    def change_the_mark():
        looks.append((Validation.objects.count(), has_work(study), why_not_take_back(Task.objects.get(pk=task.pk))))
        reopen_tasks(study, study.tasks.filter(pk=task.pk), None)
        annotate(task, note(task, "Ana"))

    def write_ahead_and_act(changes):
        monkeypatch.setattr(Changes, "write_ahead", real)
        real(changes)
        as_someone_else(change_the_mark)

    monkeypatch.setattr(Changes, "write_ahead", write_ahead_and_act)
    apply_plan(study, ValidationDesign(), None)
    assert looks == [(1, True, "")]
    assert Validation.objects.get().annotation.quote == "Ana"
    assert_no_row_lacks_its_owner()


def test_a_few_long_summaries_are_a_large_import(study, meanwhile, monkeypatch):
    monkeypatch.setattr(large_changes, "LARGE_ROWS", 50)
    attempts = meanwhile()
    for system, text in (("short", "She left."), ("long", "She left. " * 19_000)):
        import_files(study, {f"{system}.json": dict.fromkeys(("one", "two", "three"), text)})
    assert len(attempts) == 1


KILLED_AT_THE_LAST_STEP = """
import os, sys, django
os.environ["DJANGO_SETTINGS_MODULE"] = "plothole.settings"
django.setup()
from annotation import large_changes
from plothole.cli import main

large_changes.LARGE_ROWS = 0
large_changes._Attempt._finish = lambda self, result: os._exit(9)
sys.argv[0] = "plothole"
main()
"""


def test_a_killed_import_leaves_nothing_and_can_be_run_again(site, tmp_path):
    study = make_study()
    file = tmp_path / "rows.json"
    file.write_text(json.dumps(ROWS))
    command = ["import_annotations", str(file), "--study", study.slug]
    assert (
        subprocess.run([sys.executable, "-c", KILLED_AT_THE_LAST_STEP, *command], env=site.environment).returncode == 9
    )
    assert (study.annotations.count(), study.tasks.count(), study.raters.count()) == (0, 0, 0)

    assert site.export("annotations") == []  # any command clears up
    assert_no_row_lacks_its_owner()
    site.run(*command)
    assert study.annotations.count() == 2


@pytest.mark.once
def test_the_copy_of_a_killed_preview_goes_and_that_of_a_running_one_stays(settings, tmp_path):
    settings.HOME = tmp_path
    killed, running = (tmp_path / f"{REHEARSAL_PREFIX}{name}" for name in ("killed", "running"))
    for folder in (killed, running):
        folder.mkdir()
        (folder / "copy.sqlite3").touch()
    os.utime(killed, (0, 0))
    clear_up_after_kill()
    assert list(tmp_path.iterdir()) == [running]
