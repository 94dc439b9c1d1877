import pytest
from playwright.sync_api import expect

from annotation.assignment.plans import apply_plan
from annotation.desk.drafts import values_of
from annotation.models import Study
from annotation.planning.reviewing import ValidationDesign
from tests.browser.desk import LOCATE
from tests.builders import Desk, annotate, note

pytestmark = pytest.mark.once

LONG = " ".join(f"Keeper{n} walks along the shore at night." for n in range(120))


def validation_of(study, task):
    annotate(task, note(task, "Zed"), note(task, "Ana keeps", "Ana leaves"))
    apply_plan(study, ValidationDesign(), None)
    return study.tasks.get(kind="validate")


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
    desk.page.get_by_role("button", name="Show me the annotation").click()
    expect(desk.page.locator("#question")).to_be_focused()
    desk.press("Control+Enter")
    expect(desk.page.locator("#editor")).to_be_hidden()
    expect(desk.page.locator("dialog[open]")).to_have_count(0)
    desk.press("Control+Enter")
    desk.page.get_by_role("button", name="Submit anyway").click()
    desk.page.get_by_role("button", name="Take it back").click()
    expect(desk.page.get_by_text("does not count until you submit it again")).to_be_visible()


def test_the_same_words_as_a_second_span_are_refused_aloud(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.page.locator("#pair").click()
    desk.select("Zed")
    expect(desk.page.locator("#toast")).to_contain_text("already has those words")


def test_agreeing_drops_the_reasons_and_space_submits_nothing(open_desk, study, task):
    desk = open_desk(validation_of(study, task))
    desk.press("5", "3", "1", "ArrowLeft", "1", "Space")
    desk.wait_until_saved()
    desk.task.refresh_from_db()
    assert [(answer["verdict"], answer["reasons"]) for answer in values_of(desk.task.draft).values()] == [
        ("agree", [])
    ] * 2
    assert desk.task.is_unfinished


def test_a_phone_is_told_how_to_begin_and_nothing_covers_the_sheet(open_desk, task_on):
    desk = open_desk(task_on(LONG), width=390)
    expect(desk.page.get_by_text("select the words that confuse you")).to_be_in_viewport()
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


def test_a_question_goes_on_with_a_space_after_a_click_beside_it(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.type("Who")
    desk.page.click("#mentions")
    desk.type(" is he?")
    assert desk.open_question() == "Who is he?"
