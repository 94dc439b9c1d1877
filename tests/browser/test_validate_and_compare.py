import pytest
from playwright.sync_api import expect

from annotation.assignment.plans import apply_plan
from annotation.models import Annotation, Study
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from tests.builders import annotate, assign, import_files, note, rows_of

pytestmark = pytest.mark.once


@pytest.fixture
def validation(site, study, task, second):
    annotate(task, note(task, "good", question="Third?"), note(task, "Ana keeps", "Ana leaves", question="First?"))
    verdicts = {"one": {"Zed arrives by night.": {"questions": "Second?", "types": ["salience"]}}}
    import_files(study, {"j.json": verdicts}, system="alpha-system", rater="the-judge", missing_books="unread")
    Study.objects.update(widen_spans=False)  # these tests are about the spans themselves
    apply_plan(study, ValidationDesign(judges=[study.raters.get(name="the-judge").pk]), None)
    return study.tasks.get(kind="validate", rater__user=second)


def test_one_key_for_each_verdict_in_reading_order(open_desk, validation):
    desk = open_desk(validation)
    assert desk.lit("active") == ["Ana keeps", "Ana leaves"]
    desk.press("1")
    expect(desk.page.locator("#asked")).to_have_text("Second?")
    desk.press("5", "Alt+c")
    desk.type("See line 1.")
    desk.press("Enter", "3", "Control+Enter")
    expect(desk.page.get_by_text("still needs a verdict")).to_be_visible()
    desk.press("1")
    desk.reload()
    desk.press("2")  # the first again, changed
    desk.submit()
    questions = {row["annotation"]: row["question"] for row in rows_of(validation.study, "annotations")}
    found = {
        questions[r["annotation"]]: (r["verdict"], r["reasons"], r["comment"])
        for r in rows_of(validation.study, "validations")
    }
    assert found == {
        "First?": ("partial", [], ""),
        "Second?": ("disagree", ["answered"], "See line 1."),
        "Third?": ("agree", [], ""),
    }


def everything_sent(new_page, task):
    page, responses = new_page(task.rater.user), []
    page.on("response", lambda response: responses.append(response))
    sent = []
    for path in ("/tasks/", task.get_absolute_url()):
        page.goto(path, wait_until="networkidle")
        if path != "/tasks/":
            with page.expect_response("**/save/"):
                page.evaluate("dispatchEvent(new Event('focus'))")
        sent += [f"{r.url} {r.headers} {r.text()}" for r in responses if "/static/" not in r.url]
        responses.clear()
    return "".join(sent)


def test_a_validator_is_sent_nothing_about_authors(server, new_page, validation):
    sent = everything_sent(new_page, validation)
    assert "Second?" in sent
    for secret in (
        "the-judge",
        "first-person",
        "annotator-1",
        "alpha-system",
        "human",
        *Annotation.objects.values_list("public_id", flat=True),
    ):
        assert secret not in sent


def test_a_second_annotator_is_sent_nothing_of_the_first(server, new_page, study, task, second):
    annotate(task, note(task, "Zed", question="A private doubt?"))
    sent = everything_sent(new_page, assign(study, second, "one")[0])
    assert "Zed arrives" in sent
    for secret in ("A private doubt?", "first-person", "annotator-1", "alpha-system", "beta-system", str(task.key)):
        assert secret not in sent


def test_comparing(open_desk, study):
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    task = study.tasks.first()
    desk = open_desk(task)
    assert "-system" not in desk.page.content()
    for key, digit in zip("abt", "132", strict=True):
        desk.press(digit)
        desk.type(f"Because {key}.")
        desk.press("Tab")
    desk.press("Control+Enter")
    expect(desk.page.get_by_text("“Overall” still needs a choice.")).to_be_visible()
    desk.press("3")
    desk.type("All told.")
    desk.page.get_by_label("contradict").fill("On the lamp.")
    desk.reload()
    desk.submit()
    left, right = task.summary.system.name, task.other_summary.system.name
    rows = rows_of(study, "preferences")
    assert {row["criterion"]: row["winner"] for row in rows} == {
        "detail": left,
        "structure": right,
        "logic": "tie",
        "overall": right,
    }
    assert (rows[0]["system_a"], rows[0]["reason"]) == (left, "Because a.")
    assert rows_of(study, "comparisons")[0]["contradictions"] == "On the lamp."
