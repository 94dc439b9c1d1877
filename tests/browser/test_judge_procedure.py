"""The documented way to test a judge: split, work on dev, calibrate, run on test, and report that part."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from annotation.studies.parts import books_by_part
from scoring.models import Grader
from scoring.stats.calibration import Observation, cross_fit
from summarization.models import Provider, Run
from tests.builders import import_files, make_study, rows_of

BOOKS = [f"book{number}" for number in range(14)]
SYSTEMS = ("alpha-system", "beta-system")
TEXT = "Zed comes. Unora sings. It rains. Ana waits. Night falls. Day breaks."


def add_validated_labels(study, books, quotes_of):
    """Each question names its book, so that it can be found in a prompt."""
    annotations = [
        {"book": book, "system": system, "rater": "reader", "quote": quote, "question": f"Asked of [{book}]?"}
        for book in books
        for system in SYSTEMS
        for quote in quotes_of(book)
    ]
    import_files(study, {"annotations.json": annotations}, missing_books="unread")
    ids = [row["annotation"] for row in rows_of(study, "annotations") if row["book"] in books]
    import_files(study, {"v.json": [{"annotation": one, "validator": "checker", "verdict": "agree"} for one in ids]})


def fit_to(study, books, judge):
    people = {(row["book"], row["system"], row["sentence"]): row for row in rows_of(study, "sentences", rater="reader")}
    observations = {book: [] for book in books}
    for row in rows_of(study, "sentences", rater=judge):
        if row["book"] in books:
            is_marked = people[row["book"], row["system"], row["sentence"]]["verdict"] == "confusing"
            observations[row["book"]].append(Observation(row["probability"], (0.6 + 0.6 + 0.15) / 6, is_marked))
    return json.loads(json.dumps(cross_fit(observations).stored()))


def test_from_the_split_to_the_test_report(site, new_page, researcher, model):
    study = make_study(books=BOOKS, text=TEXT)
    Provider.objects.create(model="m", base_url=model.url)
    site.serve()
    page = new_page(researcher)

    def run_on(part):
        page.get_by_label("Part", exact=True).select_option(part)
        page.locator("[name=estimate]:visible").click()
        page.locator("[name=start]").click()
        page.wait_for_url(re.compile(r"/judge/\d+/"))
        for run in Run.objects.all():
            page.goto(run.get_absolute_url())
            expect(page.get_by_role("link", name="Go to the judge.").first).to_be_visible()
        page.get_by_role("link", name="Go to the judge.").first.click()

    page.goto("/studies/study/judge/")
    page.get_by_text("Dev and test").click()
    page.locator("[name=split-dev_share]").fill("85")
    page.get_by_role("button", name="Split").click()
    expect(page.get_by_text("Test: 2 books")).to_be_visible()
    study.refresh_from_db()
    dev, test = books_by_part(study).values()
    add_validated_labels(study, dev, lambda book: ("Zed", "Unora", "rains", "Ana")[: 2 + BOOKS.index(book) % 3])
    # The test books get the most labels, so they would be the first choice as examples.
    add_validated_labels(study, test, lambda book: TEXT.split())

    page.get_by_text("More settings").click()
    page.get_by_label("Take the examples").check()
    run_on("dev")
    page.get_by_role("button", name="Calibrate").click()
    expect(page.get_by_text("calibrated to the annotators on 10 dev books")).to_be_visible()

    page.get_by_role("link", name="New run from these settings").click()
    run_on("test")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report for the test part").click()
    report = Path(download.value.path()).read_text()
    assert "We evaluated 4 summaries of 2 books" in report
    assert "calibrated to the annotators on 10 books of the development part" in report

    assert (study.judges.count(), len(model.seen)) == (2, 24)
    quoted = {book for book in BOOKS for seen in model.seen if f"[{book}]" in seen.prompt}
    assert (len(quoted), quoted <= set(dev)) == (2, True)
    assert Grader.objects.get(source__name="m-graded").calibration == fit_to(study, set(dev) - quoted, "m-graded")
