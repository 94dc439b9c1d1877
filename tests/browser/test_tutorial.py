"""The tutorial, followed as it is written. With WRITE_PICTURES=1, this also takes its pictures."""

import os
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from plothole.accounts.links import issue_link
from plothole.accounts.people import admin_without_a_way_in
from plothole.sample import add_sample_once
from tests.browser.desk import DeskPage

pytestmark = pytest.mark.once
DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text(encoding="utf-8")
ANNOTATIONS = re.findall(r"^\| (.+) \| (.+\?) \| (\d), .+ \|$", TUTORIAL, re.MULTILINE)
FINDING = re.search(r"^> (.+)$", TUTORIAL, re.MULTILINE)[1]
WIDTH = 1100


class Reader:
    """Presses what the tutorial has in bold."""

    def __init__(self):
        self.pressed = set()

    def press(self, page, label):
        name = re.compile(f"^{label}")
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).last.click()
        self.pressed.add(label)


def picture(page, name, height):
    if os.environ.get("WRITE_PICTURES"):
        page.screenshot(path=DOCS / f"images/{name}.png", clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


def annotate_one(reader, page):
    expect(page.locator("#submit")).to_be_visible()
    address, text = page.url, page.locator("#text").inner_text()
    desk = DeskPage(page)
    found = [annotation for annotation in ANNOTATIONS if annotation[0] in text]
    for words, question, digit in found:
        desk.select(words)
        desk.type(question)
        desk.press("Enter", digit)
        if words == "Mrs Okafor":
            picture(page, "tutorial-annotate", 520)
        desk.press("Enter")
    if found:
        reader.press(page, "Submit")
    else:
        reader.press(page, "Nothing confusing")
        reader.press(page, "Yes, submit")
    page.wait_for_url(lambda url: url != address)


def download(reader, page, label):
    with page.expect_download() as started:
        reader.press(page, label)
    return started.value.path()


def test_the_tutorial_runs_as_written(server, new_page):
    link = issue_link(admin_without_a_way_in(), needs_password=False)
    add_sample_once()
    reader, admin = Reader(), new_page(width=WIDTH)
    admin.goto(link)
    reader.press(admin, "Sign in")
    reader.press(admin, "New study")
    admin.get_by_label("Name of the study").fill("Two prompts")
    admin.get_by_label("Spreadsheet").set_input_files(DOCS / "tutorial.csv")
    picture(admin, "tutorial-new", 660)
    reader.press(admin, "Create the study")
    expect(admin.locator("#preview")).to_contain_text("12 summaries")
    reader.press(admin, "Import")
    admin.get_by_label("Their names").fill("reader")
    picture(admin, "tutorial-start", 786)
    reader.press(admin, "Get a link for each person")

    annotator = new_page(width=WIDTH)
    annotator.goto(re.search(r"http\S+", admin.locator("#links").inner_text())[0])
    annotator.get_by_label("Choose a password").fill("a long enough password")
    reader.press(annotator, "Sign in")
    for _story in range(6):
        reader.press(annotator, "Take a task from Two prompts")
        annotate_one(reader, annotator)
        annotate_one(reader, annotator)

    reader.press(admin, "Results")
    admin.wait_for_load_state()
    picture(admin, "tutorial-ranking", 434)
    expect(admin.locator(".findings")).to_contain_text(FINDING)
    reader.press(admin, "Errors")
    expect(admin.locator("main")).to_contain_text("entity omission")
    reader.press(admin, "Export")
    report = download(reader, admin, "Download as Markdown").read_text(encoding="utf-8")
    assert FINDING.partition(" (")[0] in report
    assert "site/index.html" in zipfile.ZipFile(download(reader, admin, "Download everything as a zip")).namelist()
    assert reader.pressed == set(re.findall(r"\*\*(.+?)\*\*", TUTORIAL))

    admin.goto("/studies/sample/results/")
    picture(admin, "ranking", 642)
