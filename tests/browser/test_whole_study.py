"""Whole studies, through the pages alone."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from annotation.models import Study, Task
from tests.browser.desk import DeskPage
from tests.builders import annotate, note, read_csv
from tests.prepare import REAL_DATA

pytestmark = pytest.mark.once


def go(page, *links):
    for name in links:
        page.get_by_role("link", name=name, exact=True).first.click()
        page.wait_for_load_state()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()


@pytest.fixture
def founder(site, new_page):
    """Whoever started the server, signed in by the link that it printed."""
    site.serve()
    page = new_page()
    page.goto(site.links[0])
    press(page, "Sign in")
    return page


def invite(page, names, *roles):
    page.get_by_label("Who to invite").fill("\n".join(names))
    for role in roles:
        page.get_by_role("checkbox", name=role).check()
    press(page, "Make the links")
    return re.findall(r"http\S+", page.locator("#links").inner_text())


def join(page, link):
    page.goto(link)
    page.get_by_label("Choose a password").fill("a long passphrase")
    press(page, "Sign in")
    return page


def import_summaries(page, path, system):
    page.get_by_label("Files").set_input_files(path)
    page.get_by_text("More settings").click()
    page.get_by_label("System").fill(system)
    press(page, "Preview")
    press(page, "Import")
    expect(page.get_by_text("Imported")).to_be_visible()


def apply_plan(page):
    press(page, "Preview")
    press(page, "Apply this plan")


def wait_for_runs(page, count):
    expect(page.locator("#runs .tag", has_text=re.compile("^Done$"))).to_have_count(count, timeout=180_000)


def download(page, table):
    with page.expect_download() as started:
        press(page, table)
    return read_csv(Path(started.value.path()).read_bytes())


@pytest.fixture
def material(tmp_path):
    """A book, a file of summaries, the key of one, a name in it, and two more stretches of it."""
    if REAL_DATA.is_dir():
        summaries = REAL_DATA / "booookscore/summaries/gpt4-4096-inc-cleaned.json"
        return (
            REAL_DATA / "books/pride-and-prejudice.txt",
            summaries,
            "a-day-of-fallen-night.epub",
            "Unora",
            "Emperor Jorodu",
            "Mount Ipyeda",
        )
    (tmp_path / "tale.txt").write_text("The keeper walks the shore.\n\n" * 900)
    (tmp_path / "old.json").write_text(
        json.dumps({"lamp": "Zed comes. The lamp burns. It is dark. All sleep.", "x": "Fine."})
    )
    return tmp_path / "tale.txt", tmp_path / "old.json", "lamp", "Zed", "lamp burns", "dark"


def test_from_a_book_to_a_csv_as_three_people(founder, new_page, model, material):
    book, summaries, key, name, one_end, other_end = material
    lead = founder  # an admin and a researcher

    # 1. Books and summaries, through both SDKs.
    for api in ("openai", "anthropic"):
        go(lead, "Models", "Add a model")
        lead.get_by_label("API").select_option(api)
        lead.get_by_label("Model", exact=True).fill(f"{api}-model")
        lead.get_by_label("Base URL").fill(model.url)
        press(lead, "Save")
    lead.get_by_role("button", name="Test connection").first.click()
    expect(lead.get_by_text("anthropic-model answers")).to_be_visible()
    go(lead, "Library")
    lead.get_by_label("Book files").set_input_files(book)
    press(lead, "Add books")
    go(lead, "Summarize")
    press(lead, "Start")
    wait_for_runs(lead, 2)
    go(lead, "Library", "Import")
    import_summaries(lead, summaries, "loaded")

    # 2. A study, its annotators and their books.
    go(lead, "Studies", "New study")
    lead.get_by_label("Name of the study").fill("Trial")
    lead.get_by_text("More settings").click()
    for system in ("anthropic-model-2048-hier", "anthropic-model-2048-inc", "loaded"):
        lead.get_by_label(system).check()
    press(lead, "Create the study")
    go(lead, "Set up")
    while lead.get_by_role("link", name="Next").count() or not lead.get_by_text("left out").count():
        on_last_page = not lead.get_by_role("link", name="Next").count()
        lead.get_by_label("Book", exact=True).check()
        for kept in (key, book.stem, "Pride and Prejudice"):
            for box in lead.get_by_label(kept, exact=True).all():
                box.uncheck()
        press(lead, "Leave out the selected books")
        if not on_last_page:
            go(lead, "Next")
    go(lead, "Annotators and tasks", "Invite by name")
    annotator, validator = (
        join(new_page(), link) for link in invite(lead, ["first@example.org", "second@example.org"])
    )
    go(lead, "Back to Trial", "Annotators and tasks", "Assign", "Assign by hand")
    for box in lead.get_by_label("to first@example.org").all():
        box.check()
    press(lead, "Save the grid")
    go(lead, "Overview")
    press(lead, "Open the study")

    # 3. Annotation.
    annotator.reload()
    go(annotator, "Continue")
    desk = DeskPage(annotator)
    while not annotator.url.endswith("/tasks/"):
        annotator.wait_for_load_state()
        if name in annotator.locator("#text").inner_text():
            desk.write_note(name, 'Who, "exactly"?')
            desk.select(one_end)
            press(annotator, "Add second span")
            desk.write_note(other_end, "=Which is it?", "7")
            desk.submit()
        else:
            press(annotator, "Nothing confusing")
            with annotator.expect_navigation():
                press(annotator, "Yes, submit")

    # 5. The judge, before validation so that its annotations are checked too.
    go(lead, "Judge")
    lead.get_by_text("More settings").click()
    lead.get_by_label("one sentence in each call").check()
    lead.get_by_label("Model", exact=True).select_option(label=f"openai-model at {model.url}")
    press(lead, "Start")
    expect(lead.locator(".marks .tag", has_text=re.compile("^Done$"))).to_have_count(3, timeout=180_000)

    # 4. Validation, never by the author.
    go(lead, "Studies", "Trial", "Annotators and tasks", "Validation")
    lead.get_by_label("openai-model").check()
    apply_plan(lead)
    annotator.reload()
    expect(annotator.get_by_text("All done")).to_be_visible()
    validator.reload()
    go(validator, "Continue")
    for _ in range(validator.locator("#items button").count()):
        validator.keyboard.press(
            {'Who, "exactly"?': "1", "=Which is it?": "3"}.get(validator.locator("#asked").inner_text(), "2")
        )
    DeskPage(validator).submit()

    # 6. Results.
    go(lead, "Results")
    rows = lead.locator("#scores-by-system tbody tr", has_text="loaded")
    expect(rows.filter(has_text="Annotators").locator("td").nth(4)).to_contain_text("50.0")
    expect(rows.filter(has_text="BooookScore").locator("td").nth(4)).to_contain_text("100.0")

    # 7. The CSVs.
    go(lead, "Export")
    lead.get_by_text("Other tables, formats and filters").click()
    annotations, validations, scores = (download(lead, table) for table in ("annotations", "validations", "scores"))
    text = json.loads(summaries.read_text())[key]
    people = {row["quote"]: row for row in annotations if row["source"] == "human"}
    assert [(r["question"], r["types"], r["quote_2"], r["rater"]) for r in (people[name], people[one_end])] == [
        ('Who, "exactly"?', "entity omission", "", "annotator-1"),
        ("'=Which is it?", "inconsistency", other_end, "annotator-1"),
    ]
    assert all(text[int(row["start"]) : int(row["end"])] == row["quote"] for row in annotations)
    verdicts = {row["annotation"]: (row["validator"], row["verdict"]) for row in validations}
    assert verdicts.keys() == {row["annotation"] for row in annotations}
    assert verdicts[people[one_end]["annotation"]] == ("annotator-2", "disagree")
    score = {(row["system"], row["rater"], row["rule"]): float(row["score"]) for row in scores}
    sentences = len(Study.objects.get(slug="trial").summaries.get(book__key=key).sentences)
    assert score["loaded", "humans", "annotations"] == pytest.approx(100 * (1 - 2 / sentences))
    assert score["loaded", "openai-model", "sentences"] == pytest.approx(100 * (1 - (len(annotations) - 2) / sentences))
    assert (
        score["anthropic-model-2048-hier", "humans", "sentences"]
        == score["anthropic-model-2048-inc", "humans", "sentences"]
        == 100
    )
    assert {seen.api for seen in model.seen} == {"openai", "anthropic"}
    assert model.overflows == 0


def test_the_papers_design(founder, shared):
    for method, place in (("hier", "Library"), ("inc", "Set up")):  # the first import makes the study
        go(founder, place, "Import")
        import_summaries(founder, shared / f"booookscore/summaries/gpt4-4096-{method}-cleaned.json", method)
    go(founder, "Annotators and tasks", "Invite by name")
    assert len(invite(founder, [f"reader{n}@example.org" for n in range(4)])) == 4
    go(founder, "Back to Main study", "Annotators and tasks", "Assign")
    apply_plan(founder)
    press(founder, "Open the study")
    go(founder, "Plan validation")
    founder.get_by_label("Keep planning as submissions arrive").check()
    apply_plan(founder)
    expect(founder.locator("#next-step .primary")).to_have_text("Follow the tasks")

    for rater in Study.objects.get().members:
        assert (rater.tasks.count(), rater.tasks.values("summary__book").distinct().count()) == (50, 25)
    task = Task.objects.first()
    annotate(task, note(task, task.summary.text[:10]))
    validation = Task.objects.get(kind="validate")
    assert not validation.rater.tasks.filter(kind="annotate", summary__book=task.summary.book).exists()
