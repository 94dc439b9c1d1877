"""The sample study, as a new user meets it."""

import io
import re
import zipfile

import pytest
from django.utils.html import strip_tags

from annotation.assignment.progress import totals_by_kind
from annotation.models import Annotation, CoverageCheck, EventList, KeyEvent, Rater, Study, Task
from annotation.studies.contents import choose_systems
from plothole.accounts.people import admin_without_a_way_in
from plothole.sample import add_sample_once, sample_annotator
from summarization.errors import Refused
from summarization.models import Book, BookText, Summary, System
from tests.builders import (
    Desk,
    annotate,
    import_files,
    make_book,
    make_source_study,
    make_study,
    note,
    read_csv,
    signed_in,
    validate,
)
from tests.processes import Installation

LABEL = "Model-labelled sample data"
OWN_TEXT = "A story of my own, about another clock."


@pytest.fixture
def first_admin(db):
    return admin_without_a_way_in()


@pytest.fixture
def sample(first_admin):
    add_sample_once()
    return Study.objects.get(is_sample=True)


@pytest.fixture
def browser(first_admin):
    return signed_in(first_admin)


def download(browser, table, **query):
    response = browser.get("/studies/sample/export/", {"table": table, **query})
    assert response.status_code == 200
    return response.getvalue()


def rows(browser, table):
    return read_csv(download(browser, table, format="csv"))


def assert_the_finding_and_the_caution(browser):
    ranking = rows(browser, "ranking")
    places = [(row["system"], row["rank"], row["tier"], row["cautions"]) for row in ranking]
    assert places == [("sample-b", "1", "a", ""), ("sample-a", "2", "b", ""), ("sample-c", "", "", "says_less")]
    assert all(row["basis"] == "humans" and float(row["low"]) < float(row["high"]) for row in ranking)
    coverage = [float(row["coverage"]) for row in ranking]
    assert coverage == sorted(coverage, reverse=True)


def do_every_task(study, user, *, confusing=None):
    """They mark every sentence by the system `confusing`, and nothing else."""
    tasks = study.tasks.filter(rater__user=user)
    for task in tasks.filter(kind="annotate"):
        summary = task.summary
        marked = summary.sentences if summary.system.name == confusing else []
        annotate(task, *(note(task, summary.text[start:end]) for start, end in marked))
    for task in tasks.filter(kind="validate"):
        validate(task, "disagree")

    desk = Desk(tasks.get(kind="coverage"))
    for event in desk.page_data()["events"]:
        desk.save(event["key"], {"sentence": None})
    assert desk.submit().status_code == 200

    desk = Desk(tasks.get(kind="compare"))
    for criterion in study.protocol.criteria:
        desk.save(criterion, {"choice": "a", "reason": "It reads better."})
    assert desk.submit().status_code == 200


def test_it_shows_a_finding_a_caution_coverage_agreement_precision_and_a_report_card(sample, browser):
    assert_the_finding_and_the_caution(browser)
    shown = {
        "results/": "34.7 [28.3, 41.1]",  # sample-b minus sample-a
        "results/coverage/": "23.3 [18.3, 30.0]",  # of sample-c
        "results/agreement/": "0.49 [0.38, 0.58]",  # alpha between the three raters
        "results/precision/": "98.4 [94.4, 100.0]",
    }
    for path, figure in shown.items():
        page = " ".join(strip_tags(browser.get(f"/studies/sample/{path}", follow=True).text).split())
        assert figure in page and LABEL in page, path
    (card,) = rows(browser, "judges")
    assert (card["rater"], card["grade"]) == ("model-labelled-judge", "tracks_people")


def test_its_labels_fit_their_texts_and_are_called_model_labelled(sample, browser):
    annotations = rows(browser, "annotations")
    assert {row["anchoring"] for row in annotations} == {"exact"}
    assert not sample.error_types.exclude(pk__in=sample.annotations.values("types")).exists()
    for row in annotations + rows(browser, "coverage") + rows(browser, "scores"):
        assert row["credit"].startswith(LABEL)
    assert all(rater.name.startswith("model-labelled-") for rater in sample.raters.filter(user=None))
    for kind in ("csv", "tex", "svg"):
        assert LABEL in browser.get(f"/studies/sample/results/systems/scores-by-system.{kind}").text
    for task in sample.tasks.filter(rater__user=sample_annotator()):
        assert LABEL in Desk(task).client.get(task.get_absolute_url()).text


@pytest.mark.parametrize("confusing", [None, "sample-b"])
def test_newcomers_can_do_a_few_tasks_of_each_kind_and_the_finding_stands(sample, first_admin, browser, confusing):
    left = {row.kind: row.total - row.done for row in totals_by_kind(sample)}
    assert left == {"annotate": 6, "validate": 4, "compare": 2, "coverage": 2}
    for user in (first_admin, sample_annotator()):
        do_every_task(sample, user, confusing=confusing)
    assert all(row.done == row.total for row in totals_by_kind(sample))
    assert_the_finding_and_the_caution(browser)


def test_its_report_and_its_zip_hold_the_finding(sample, browser):
    report = download(browser, "report")
    archive = zipfile.ZipFile(io.BytesIO(download(browser, "all")))
    for page in (report, archive.read("site/index.html")):
        assert b"34.7" in page and b"model-labelled" in page.lower()
    (coverage,) = (name for name in archive.namelist() if name.endswith("coverage.jsonl"))
    assert len(archive.read(coverage).splitlines()) == 30 * 6  # summaries and events


def test_a_copy_from_its_zip_calls_the_labels_model_labelled(sample, browser):
    import_files(make_study("copy", books=()), {"all.zip": download(browser, "all")})
    assert "by 3 model-labelled raters" in browser.get("/studies/copy/results/").text
    examples = browser.get("/studies/copy/annotations/").text
    assert "(model-labelled)" in examples and "(human)" not in examples
    table = browser.get("/studies/copy/results/systems/differences.csv").text
    assert "Model-labelled raters" in table and LABEL in table and "Annotators" not in table


def test_across_studies_each_study_keeps_its_own_word_for_its_raters(sample, browser):
    own = make_source_study("faithfulness", books=("mine",), slug="own")
    choose_systems(own, list(sample.systems.all()))
    reading = {"book": "the-salt-clock", "system": "sample-a", "rater": "ana", "failed_sentences": []}
    import_files(own, {"readings.json": [reading]})
    for slug in ("own", "sample"):
        table = read_csv(browser.get(f"/studies/{slug}/results/systems/across-studies.csv").content)
        raters = {(row["Study"], row["Rater"]) for row in table if row["Rater"] != "model-labelled-judge"}
        assert raters == {(own.name, "Annotators"), (sample.name, "Model-labelled raters")}


def test_a_newcomer_is_not_called_model_labelled_and_the_menu_keeps_its_name(sample, first_admin, browser):
    assert "by 3 model-labelled raters" in browser.get("/studies/sample/results/").text
    do_every_task(sample, first_admin)
    data = download(browser, "all")
    page = browser.get("/studies/sample/results/").text
    assert "by 4 raters" in page and LABEL in page
    assert "under Annotators and tasks → Tasks" in page  # they read implausibly fast
    korean = browser.get("/studies/sample/results/", headers={"Accept-Language": "ko"}).text
    assert "주석자와 과제 → 과제" in korean

    import_files(make_study("copy", books=()), {"all.zip": data})
    assert "by 4 raters" in browser.get("/studies/copy/results/").text
    archive = zipfile.ZipFile(io.BytesIO(data))
    for text in (page, download(browser, "report").decode(), archive.read("site/index.html").decode()):
        assert "model-labelled" in text.lower()
        assert not re.findall("(?i)model-labelled raters", text)


def test_removing_it_leaves_nothing_and_it_does_not_come_back(sample, first_admin, browser):
    do_every_task(sample, first_admin)
    browser.post("/sample/remove/")
    add_sample_once()
    tables = (Study, Book, BookText, System, Summary, Rater, Task, Annotation, EventList, KeyEvent, CoverageCheck)
    assert [table for table in tables if table.objects.exists()] == []
    assert sample_annotator() is None


def test_removing_it_leaves_the_users_own_work(sample, browser):
    own = make_study(books=[], systems=[])
    summaries = [
        {"book": "the-salt-clock", "system": "sample-a", "summary": "A clock ticks.", "source": OWN_TEXT},
        {"book": "the-ninth-tomato", "system": "sample-a", "summary": "A robot picks tomatoes."},
    ]
    import_files(own, {"mine.json": summaries}, source_column="text")
    assert_the_finding_and_the_caution(browser)

    browser.post("/sample/remove/")
    assert set(Summary.objects.all()) == set(own.summaries) and own.summaries.count() == 2
    texts = dict(BookText.objects.values_list("book__key", "text"))
    assert texts.keys() == {"the-salt-clock", "the-ninth-tomato"}
    assert texts["the-salt-clock"] == OWN_TEXT


def test_it_is_refused_where_the_user_has_a_book_with_one_of_its_keys(first_admin, browser):
    book = make_book("the-second-interpreter")
    with pytest.raises(Refused, match="the-second-interpreter"):
        add_sample_once()
    browser.post("/sample/remove/")
    assert list(Book.objects.filter(is_sample=False)) == list(Book.objects.all()) == [book]
    assert not Study.objects.exists()


@pytest.mark.once
def test_an_installation_with_the_earlier_sample_keeps_it(tmp_path, pytestconfig):
    with zipfile.ZipFile(pytestconfig.rootpath / "tests/release/3d6e479/recorded.zip") as archive:
        archive.extractall(tmp_path)
    with Installation(tmp_path / "home") as site:
        before = site.export("annotations", "--study", "sample")
        site.serve("--demo", "--no-worker")
        assert site.export("annotations", "--study", "sample") == before
        books = {row["book"] for row in site.export("summaries", "--study", "sample")}
    assert books == {"the-salt-clock", "the-orchard-post"}
