"""What a fast annotator does with the keys, and that the buttons stay under their pointer."""

import pytest
from playwright.sync_api import expect

from annotation.assignment.plans import apply_plan
from annotation.desk.drafts import values_of
from annotation.models import Task
from annotation.planning.checking import CoverageDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from scoring.coverage.listing import evenly_spread
from scoring.coverage.lists import store_list
from summarization.models import Book
from tests.browser.desk import assert_no_overlap
from tests.builders import annotate, assign, make_study, note
from tests.processes import wait_until

pytestmark = pytest.mark.once

LONG = " ".join(f"Keeper{n} walks along the shore at night." for n in range(120))
WORDY = "Why would anyone walk there, and who told them to? " * 12


def saved(desk):
    desk.wait_until_saved()
    return values_of(Task.objects.get(pk=desk.task.pk).draft)


def answers(desk):
    values = saved(desk)
    keys = desk.evaluate("() => JSON.parse(document.getElementById('task-data').text).asked.map((item) => item.key)")
    return [(values[key]["verdict"], values[key]["reasons"], values[key]["comment"]) for key in keys if key in values]


def compose(desk, *pieces):
    """As an input method types: its keys name no character, and each piece is committed when the next begins."""
    devtools = desk.page.context.new_cdp_session(desk.page)
    key = {"key": "Process", "code": "KeyD", "windowsVirtualKeyCode": 229}
    for index, piece in enumerate(pieces):
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", **key})
        if index:
            devtools.send("Input.insertText", {"text": pieces[index - 1]})
        devtools.send("Input.imeSetComposition", {"text": piece, "selectionStart": 1, "selectionEnd": 1})
        devtools.send("Input.dispatchKeyEvent", {"type": "keyUp", **key})
    devtools.send("Input.insertText", {"text": pieces[-1]})
    devtools.send("Input.dispatchKeyEvent", {"type": "keyUp", **key})


@pytest.fixture
def long_study(site, first, second):
    study = make_study(books=["one"], people=[first, second], text=LONG)
    task = assign(study, first, "one")[0]
    notes = [note(task, f"Keeper{n} ") for n in range(20, 110, 10)]
    annotate(task, note(task, "Keeper1 ", "Keeper5 ", question=WORDY), *notes, note(task, "Keeper119 "))
    apply_plan(study, ValidationDesign(), None)
    return study


def test_verdicts_and_comments_in_a_hurry(open_desk, long_study):
    desk = open_desk(long_study.tasks.get(kind="validate"))
    page = desk.page
    desk.press("3")
    expect(page.locator("#typing")).to_have_text("Typing goes to: Comment on annotation 1")
    desk.type("we read it")
    desk.press("Enter", "1")
    page.locator("#verdicts button").nth(1).click()
    desk.type("3 brothers are named")
    desk.press("Control+Enter")
    page.locator("#items button").nth(4).click()
    desk.press("3")
    page.get_by_label("The summary answers it").click()
    desk.press("2")
    compose(desk, "왜")
    assert answers(desk) == [
        ("disagree", [], "we read it"),
        ("agree", [], ""),
        ("partial", [], "3 brothers are named"),
        ("disagree", [], ""),
        ("partial", ["answered"], "왜"),
    ]


def test_the_word_after_a_digit_tells_a_number_from_a_verdict(open_desk, long_study):
    desk = open_desk(long_study.tasks.get(kind="validate"))
    desk.page.clock.install(time=0)
    desk.page.clock.pause_at(1)
    desk.press("3")
    compose(desk, "명")
    desk.page.clock.run_for(3000)  # choosing among an input method's words takes time
    compose(desk, "이")
    desk.press("Space")
    expect(desk.page.locator("#toast")).to_contain_text("“3” was read as text")
    compose(desk, "나", "온", "다")
    desk.press("Escape", "ArrowRight", "3")
    compose(desk, "명", "확", "하", "다")
    desk.press("Escape", "2")
    compose(desk, "人いる")
    desk.press("Escape", "ArrowRight", "2")
    compose(desk, "人物が多い")
    desk.press("Escape", "3", "D", "Escape", "ArrowRight", "1", "t", "h", "Backspace")
    desk.type("rue")
    desk.page.clock.resume()
    assert answers(desk) == [
        ("", [], "3명이 나온다"),
        ("disagree", [], "명확하다"),
        ("", [], "2人いる"),
        ("partial", [], "人物が多い"),
        ("", [], "3D"),
        ("agree", [], "true"),
    ]


def test_scrolling_undoing_and_pasting_after_a_verdict(open_desk, long_study):
    desk = open_desk(long_study.tasks.get(kind="validate"), permissions=["clipboard-write"])
    desk.type("3no")
    desk.press("Escape", "Control+z", "2")
    desk.evaluate("() => navigator.clipboard.writeText('pasted')")
    desk.press("Shift+Insert", "Escape", "1")
    top = desk.evaluate("() => scrollY")
    desk.press("Space", "Space")
    wait_until(lambda: desk.evaluate("() => scrollY") > top, 10)
    assert answers(desk) == [("disagree", [], "no"), ("partial", [], "pasted"), ("agree", [], "")]


def test_a_verdict_that_was_saved_is_still_taken_back(server, open_desk, long_study):
    desk = open_desk(long_study.tasks.get(kind="validate"))
    desk.page.clock.install(time=0)
    desk.page.clock.pause_at(1)
    with desk.page.expect_response("**/save/"):
        desk.press("2")
        desk.page.clock.run_for(1200)
    desk.type(" of them")
    desk.page.clock.resume()
    assert answers(desk) == [("", [], "2 of them")]


def test_a_reload_that_overtakes_the_last_save_catches_up(open_desk, long_study):
    desk = open_desk(long_study.tasks.get(kind="validate"))
    earlier_page = desk.page.request.get(desk.page.url)
    desk.type("3 men")
    desk.wait_until_saved()
    desk.page.route(desk.page.url, lambda route: route.fulfill(response=earlier_page))
    desk.reload()
    expect(desk.page.locator("#remark")).to_have_value("3 men", timeout=10_000)  # before the timed save


def test_a_choice_by_space_and_then_its_reason(open_desk, study):
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    desk = open_desk(study.tasks.first())
    desk.page.locator("[data-criterion=detail] input").first.focus()
    desk.press("Space")
    desk.type("better at the start")
    desk.press("ArrowLeft", "Control+Enter", "3")
    assert saved(desk) == {
        "detail": {"choice": "a", "reason": "better at the start"},
        "structure": {"choice": "b", "reason": ""},
    }


def test_ctrl_enter_in_a_text_box_never_submits(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.type("Who?")
    desk.page.get_by_label("salience").click()
    desk.page.keyboard.down("Control")
    for _ in range(3):
        desk.page.keyboard.down("Enter")  # held
    desk.page.keyboard.up("Enter")
    desk.page.keyboard.up("Control")
    expect(desk.page.locator("#editor")).to_be_hidden()
    desk.page.get_by_text("Comment to the admin").click()
    desk.type("Fine.")
    desk.press("Control+Enter")
    assert saved(desk)["comment"] == "Fine."
    assert Task.objects.get(pk=task.pk).is_unfinished
    with desk.page.expect_navigation():
        desk.press("Control+Enter")
    assert Task.objects.get(pk=task.pk).is_done


def test_the_answer_buttons_stay_in_place_from_item_to_item(open_desk, long_study):
    events = evenly_spread(["Zed comes.", WORDY[:300], "Ana goes."])
    store_list(long_study, Book.objects.get(key="one"), events, origin="summaries")
    apply_plan(long_study, CoverageDesign(), None)
    for kind in ("validate", "coverage"):
        for width, locale in ((1280, "en"), (390, "en"), (390, "ko")):
            task = long_study.tasks.filter(kind=kind).first()
            Task.objects.filter(pk=task.pk).update(draft={})
            desk = open_desk(task, width=width, locale=locale)
            buttons = desk.page.locator("#verdicts button")
            places = [button.bounding_box() for button in buttons.all()]
            for _ in range(desk.page.locator("#items button").count()):
                desk.press("ArrowDown", "2")
                assert [button.bounding_box() for button in buttons.all()] == places, (kind, width)
            assert_no_overlap(desk.page)
            desk.wait_until_saved()
