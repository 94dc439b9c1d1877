import pytest
from playwright.sync_api import expect

from annotation.assignment.plans import apply_plan
from annotation.desk.drafts import values_of
from annotation.models import Study, Task
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from tests.browser.desk import LOCATE
from tests.builders import Desk, annotate, note

pytestmark = pytest.mark.once

PROSE = "we are just guessing, but is it in line 3 or 12? Maybe quote x"
LONG = " ".join(f"Keeper{n} walks along the shore at night." for n in range(120))
TEXTS = {"question", "reason", "comment"}
# Read from the draft, which the page's own scripts share.
VALUES = """async () => {
  const { draft } = await import("/static/js/desk/task.js");
  return Object.fromEntries(draft.keys().map((key) => [key, draft.get(key)]));
}"""


def without_text(values):
    entries = {key: value for key, value in values.items() if isinstance(value, dict)}
    return {
        (key, name): field
        for key, value in entries.items()
        for name, field in value.items()
        if field and name not in TEXTS
    }


def task_of(kind, study, task):
    if kind == "annotate":
        for number, words in enumerate(["Zed", "good"]):
            Desk(task).save(f"note:{number}", note(task, words))
        return task
    annotate(task, note(task, "Zed"), note(task, "Ana keeps", "Ana leaves"))
    apply_plan(study, ValidationDesign(), None)
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    return study.tasks.filter(kind=kind).first()


@pytest.mark.parametrize("kind", ["annotate", "validate", "compare"])
def test_prose_typed_after_a_click_on_any_control_changes_only_text(open_desk, study, task, kind):
    desk = open_desk(task_of(kind, study, task))
    page = desk.page
    controls = page.locator(":is(main, .bar) :is(button, input, summary):not([data-submits], #delete, #undo):visible")

    def clickable():
        page.reload()
        if kind == "validate":
            page.locator("#items button").first.click()  # the pair, which has the most controls
        if kind == "annotate":
            page.locator("#notes .note").first.click()
        return controls

    for index in range(clickable().count()):
        control = clickable().nth(index)
        has_a_box = control.evaluate("(control) => control.matches('input, #verdicts *')")
        control.click()
        before, dialogs = page.evaluate(VALUES), page.locator("dialog[open]").count()
        desk.type(PROSE)
        desk.press("Backspace")
        after = page.evaluate(VALUES)
        assert without_text(after) == without_text(before)
        assert page.locator("dialog[open]").count() == dialogs
        assert not has_a_box or str(after).count(PROSE[:-1]) == str(before).count(PROSE[:-1]) + 1
    assert index > 8
    assert Task.objects.get(pk=desk.task.pk).is_unfinished


@pytest.mark.parametrize("beyond", [25, 300])
def test_a_drag_that_leaves_the_column_ends_on_its_line(open_desk, task_on, beyond):
    desk = open_desk(task_on(LONG))
    start, _ = desk.evaluate(LOCATE, "Keeper4 ")
    column = desk.page.locator("#text").bounding_box()
    desk.drag(start, (column["x"] + column["width"] + beyond, start[1]))
    (quote,) = desk.saved_quotes()
    assert quote.startswith("Keeper4")
    assert len(quote) < 90


def test_a_long_span_is_asked_about_and_a_submission_can_be_taken_back(open_desk, task_on):
    task = task_on(LONG)
    Desk(task).save("note:0", note(task, LONG[:2500]))
    desk = open_desk(task)
    desk.page.locator("#submit").click()
    desk.page.get_by_role("button", name="Show me the note").click()
    expect(desk.page.locator("#question")).to_be_focused()
    desk.press("Control+Enter")
    expect(desk.page.locator("#editor")).to_be_hidden()
    expect(desk.page.locator("dialog[open]")).to_have_count(0)
    desk.press("Control+Enter")
    desk.page.get_by_role("button", name="It is meant").click()
    desk.page.get_by_role("button", name="Take it back").click()
    expect(desk.page.get_by_text("does not count until you submit it again")).to_be_visible()


def test_the_same_words_as_a_second_span_are_refused_aloud(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.page.locator("#pair").click()
    desk.select("Zed")
    expect(desk.page.locator("#toast")).to_contain_text("has those words already")


def test_agreeing_drops_the_reasons_and_space_submits_nothing(open_desk, study, task):
    desk = open_desk(task_of("validate", study, task))
    desk.press("w", "3", "1", "ArrowLeft", "1", "Space")
    desk.wait_until_saved()
    desk.task.refresh_from_db()
    assert [(answer["verdict"], answer["reasons"]) for answer in values_of(desk.task.draft).values()] == [
        ("agree", [])
    ] * 2
    assert desk.task.is_unfinished


def test_a_phone_is_told_how_to_begin_and_nothing_covers_the_sheet(open_desk, task_on):
    desk = open_desk(task_on(LONG), width=390)
    expect(desk.page.get_by_text("To make a note")).to_be_in_viewport()
    assert desk.page.locator("#back").bounding_box()["width"] >= 44
    desk.select("Keeper4")
    desk.page.locator("#pair").click()
    desk.select("Keeper4")
    desk.evaluate("() => getSelection().selectAllChildren(document.getElementById('text'))")
    expect(desk.page.locator("#add-selection")).to_be_visible()
    toast, button, sheet = (desk.page.locator(name).bounding_box() for name in ("#toast", "#add-selection", "#editor"))
    assert toast["y"] + toast["height"] <= button["y"] < button["y"] + button["height"] <= sheet["y"]


@pytest.mark.parametrize("plain", [False, True])
def test_markdown_is_shown_without_its_markup_and_selected_across_it(open_desk, task_on, plain):
    task = task_on("## Part One\n\n**Mara** keeps the *old* lamp.\n\n---\n\n- She <b>waits</b>.")
    Study.objects.update(plain_summaries=plain)
    desk = open_desk(task)
    assert (
        " ".join(desk.page.locator("#text").inner_text().split())
        == "Part One Mara keeps the old lamp. She <b>waits</b>."
    )
    expect(desk.page.locator(".md-strong")).to_have_css("font-weight", "400" if plain else "700")
    desk.select("Mara** keeps the *old")
    assert desk.saved_quotes() == ["Mara** keeps the *old"]
    expect(desk.page.locator("#spans .quote")).to_have_text("Mara keeps the old")


def test_a_digit_after_a_clicked_verdict_is_the_next_verdict(open_desk, study, task):
    desk = open_desk(task_of("validate", study, task))
    desk.page.locator("#verdicts button").first.click()
    desk.press("3")
    answers = desk.evaluate(VALUES).values()
    assert sorted((answer["verdict"], answer["comment"]) for answer in answers) == [("agree", ""), ("disagree", "")]


def test_a_question_goes_on_with_a_space_after_a_click_beside_it(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.type("Who")
    desk.page.click("#mentions")
    desk.type(" is he?")
    assert desk.open_question() == "Who is he?"
