"""What a release stored opens whole."""

import json
import re
import zipfile
from html import unescape

import pytest

from annotation.assignment.progress import totals_by_kind
from annotation.models import Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.designs import annotation_design, comparison_designs, ongoing_validation, validation_designs
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from tests.batch_api import Batch
from tests.builders import signed_in
from tests.processes import Visitor, wait_until
from tests.release import material

once = pytest.mark.once
# The first release had no crowds, batches, comments or Python functions.
with_crowds = pytest.mark.parametrize("release", ["3d6e479"], indirect=True)


def assert_same_rows(rows, released, what):
    """Columns may be added, and the last digits of a float may follow NumPy's version."""
    assert len(rows) == len(released), what
    for row, expected in zip(rows, released, strict=True):
        for column, value in expected.items():
            wanted = pytest.approx(value) if isinstance(value, float) else value
            assert row[column] == wanted, (what, column)


def tables_in(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith("jsonl/")]
        return {
            name.removeprefix("jsonl/").removesuffix(".jsonl"): list(map(json.loads, archive.open(name)))
            for name in names
        }


def assert_same_exports(site, release):
    exports = release.read("exports")
    authors = exports.pop("authors")
    for slug, released_tables in exports.items():
        for row in released_tables.get("pay", []):  # in which a reopened task was still done
            theirs = [task["status"] for task in released_tables["tasks"] if task["rater"] == row["rater"]]
            row["tasks"] -= theirs.count("reopened")
            row["owed"] = max(0, row["earned"] - row["paid"])  # it held back the reward of a worker who might finish
        site.run("export", "all", "--study", slug, "--output", "all.zip")
        tables = tables_in(site.home / "all.zip")
        del tables["books"]  # the zip lacks their text
        del tables["tasks"]  # and the reasons for exclusions
        for table, released in released_tables.items():
            if table not in tables and released:
                tables[table] = site.export(table, "--study", slug)
            rows = tables.get(table, [])
            if table == "differences":
                rows = [row | {"difference": row["raw_difference"]} for row in rows]
            if table == "people":  # which now lists imported readers too
                rows = [row for row in rows if row["rater"] in {person["rater"] for person in released}]
            assert_same_rows(rows, released, f"{table} of {slug}")
    for key, released in authors.items():
        shape, rater = key.split()
        printed = site.run("export", shape, "--study", "main", "--system", "alpha", "--rater", rater).stdout
        assert json.loads(printed) == released


@once
def test_a_data_folder_gives_the_same_exports(old_site, release):
    assert_same_exports(old_site, release)


def test_a_backup_gives_the_same_exports(site, release):
    site.run("restore", release.folder / "backup.zip")
    assert_same_exports(site, release)


@once
def test_a_studys_zip_imports_whole(fresh, release):
    for path in sorted(release.folder.glob("*.zip")):
        if path.stem in ("backup", "recorded"):
            continue
        fresh.run("import_annotations", path, "--study", path.stem)
        fresh.run("export", "all", "--study", path.stem, "--output", "again.zip")
        released, again = tables_in(path), tables_in(fresh.home / "again.zip")
        for table in ("readings", "validations", "scores", "preferences"):
            assert_same_rows(again[table], released[table], f"{table} of {path.name}")


@once
def test_an_annotator_stays_signed_in_and_finishes_their_draft(old_site, release):
    old_site.serve("--no-worker")
    visitor, task = Visitor(old_site.port, release.state["sessions"]["annotator"]), release.state["draft"]
    status, page = visitor.request(task)
    assert status == 200
    data = json.loads(unescape(re.search(r'id="task-data"[^>]*>(.*?)</script>', page.decode())[1]))
    entry = data["entries"]["note:9"]
    assert entry["value"]["question"] == "Half a thou"

    finished = entry["value"] | {"question": "Half a thought?", "types": [data["types"][0]["id"]]}
    change = {"value": finished, "clock": entry["clock"] | {"another": 1}}
    _, reply = visitor.request(f"{task}save/", {"changes": {"note:9": change}})
    assert visitor.request(f"{task}submit/", {"revision": json.loads(reply)["revision"]})[0] == 200
    counted = old_site.export("annotations", "--study", "main", "--status", "counted")
    assert "Half a thought?" in [row["question"] for row in counted]


@once
def test_saved_addresses_still_answer(old_site, release):
    old_site.serve("--no-worker")
    lead = Visitor(old_site.port, release.state["sessions"]["lead"])
    addresses = [*release.state["figures"], f"/live/main/scores.csv?token={release.state['token']}"]
    addresses = [address for address in addresses if "/planning/" not in address]  # see the changelog
    assert len(addresses) > 20
    assert [address for address in addresses if lead.request(address)[0] != 200] == []
    _, page = lead.request("/studies/main/tasks/?show=handed+back")
    assert b"Change the search or the filters" in page


@once
def test_a_queued_run_is_taken_up(old_site, model):
    old_site.start("worker")
    wait_until(lambda: model.seen)
    wait_until(lambda: "queued" in [row["system"] for row in old_site.export("summaries")])
    assert "Traceback" not in old_site.output


@once
def test_a_finished_command_pays_for_nothing_again(old_site, release, model):
    for command in release.state["finished"]:
        old_site.run(*command, *material.with_model(model))
    assert model.seen == []
    readings = old_site.export("readings", "--study", "main")
    assert_same_rows(readings, release.read("exports")["main"]["readings"], "readings")


@once
def test_a_half_finished_command_resumes(old_site, release, model):
    commands = release.state["half_finished"]
    answered = [call for call in old_site.export("calls") if call["outcome"] == "ok"]
    for command in commands:
        assert old_site.run(*command, *material.with_model(model)).stdout.startswith("Done")
    later = [call for call in old_site.export("calls") if call["outcome"] == "ok" and call not in answered]
    assert len(later) == len(model.seen)

    for command in commands:
        system = command[command.index("--system") + 1]
        before = steps_of(answered, system)[-material.CALLS_BEFORE_THE_STOP :]
        after = steps_of(later, system)
        assert len(set(before)) == material.CALLS_BEFORE_THE_STOP
        assert after
        assert not set(before) & set(after)


def steps_of(calls, system):
    return [(call["book"], call["step"]) for call in calls if call["system"] == system]


@once
@with_crowds
def test_a_batch_that_was_out_is_collected_and_not_sent_again(old_site, release, model):
    model.batches.all.append(Batch(**release.state["batch"]))
    assert old_site.run(*material.WITH_A_BATCH_OUT, *material.with_model(model)).stdout.startswith("Done")
    prompts = [seen.prompt for seen in model.seen]
    on_chunks = [prompt for prompt in prompts if "<passage>" in prompt]
    assert len(on_chunks) == len(release.state["batch"]["requests"]) < len(prompts)


@once
@with_crowds
def test_a_folder_of_replies_still_answers_from_python(release, model, tmp_path):
    with pytest.warns(UserWarning, match="earlier graded prompt"):
        results = material.use_python(model, release.unpack_home(tmp_path) / "replies")
    assert model.seen == []
    assert results["summary"] == release.state["python"]["summary"]
    assert_same_rows(results["sentences"], release.state["python"]["sentences"], "sentences")


@once
def test_the_same_files_again_add_nothing(old_site):
    for command in material.IMPORTS:
        assert "nothing new" in old_site.run(*command).stdout, command
    assert old_site.run("add_books", "tale.txt", "fable.md").stderr.count("already here") == 2


@with_crowds
def test_designs_and_comments_are_in_force(site, release):
    site.run("restore", release.folder / "backup.zip")
    for slug, released in release.state["progress"].items():
        totals = totals_by_kind(Study.objects.get(slug=slug))
        assert [row._asdict() for row in totals] == [{"pooled": 0} | row for row in released], slug

    main, crowd = Study.objects.get(slug="main"), Study.objects.get(slug="crowd")
    of_the_judge = ValidationDesign(people=False, judges=[main.judges.get(name="flagger").pk], share=0.5)
    assert validation_designs(main) == [of_the_judge, ongoing_validation(main)]
    assert (main.pooled_kinds, comparison_designs(main)) == (set(), [ComparisonDesign("alpha", "beta")])
    assert (crowd.pooled_kinds, annotation_design(crowd)) == (
        {"annotate", "validate", "compare"},
        AnnotationDesign(1, 0.3),
    )
    assert (validation_designs(crowd), ongoing_validation(crowd)) == ([ValidationDesign(judges=[], validators=2)], None)

    task = Task.objects.exclude(feedback=None).get()
    client = signed_in(task.rater.user)
    assert list(client.get("/tasks/").context["news"]) == [task]
    shown = [(message.text, message.sends_back) for message in client.get(task.get_absolute_url()).context["feedback"]]
    assert shown == [("잘 하셨습니다.", False), ("Please look at the last sentence again.", True)]
    assert not client.get("/tasks/").context["news"]


@once
@with_crowds
def test_a_worker_stays_signed_in(old_site, release):
    old_site.serve("--no-worker")
    status, page = Visitor(old_site.port, release.state["sessions"]["worker"]).request("/work/")
    assert (status, b"1 of 2" in page) == (200, True)
