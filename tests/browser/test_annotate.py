import pytest
from playwright.sync_api import expect

from annotation.models import Task
from annotation.studies.practice import start_reference
from tests.browser.desk import DeskPage
from tests.builders import annotate, assign, note, rows_of

pytestmark = pytest.mark.once


def test_a_span_takes_two_actions_and_a_pair_four_and_submitting_opens_the_next_task(open_desk, task):
    desk = open_desk(task)
    page = desk.page
    desk.select("Zed")
    expect(page.get_by_label("Your question")).to_be_focused()
    assert abs(page.locator("#editor").bounding_box()["y"] - desk.middle_of("Zed")[1]) < 60
    desk.type("Who is Zed?")
    page.get_by_label("entity omission").click()

    desk.select("keeps the lamp")
    page.get_by_role("button", name="Add second span").click()
    desk.select("lamp is out")
    desk.type("Lit or not?")
    page.get_by_label("inconsistency").click()
    assert desk.lit("active") == ["keeps the lamp", "lamp is out"]

    desk.submit()
    found = {
        (row["quote"], row["quote_2"], row["question"], *row["types"]) for row in rows_of(task.study, "annotations")
    }
    assert found == {
        ("Zed", "", "Who is Zed?", "entity omission"),
        ("keeps the lamp", "lamp is out", "Lit or not?", "inconsistency"),
    }
    assert page.url.endswith(task.rater.tasks.exclude(pk=task.pk).get().get_absolute_url())
    desk.open(task)
    expect(page.get_by_text("This task is submitted")).to_be_visible()
    desk.select("Ana")
    assert page.locator(".note").count() == 2


def test_by_keyboard_alone(open_desk, task):
    desk = open_desk(task)
    desk.press("ArrowRight", "ArrowDown", "Shift+ArrowRight", "Enter")
    desk.type("Who is number 1?")
    desk.press("Enter", "1", "2", "Alt+p", "ArrowDown", "Alt+a", "Enter", "Enter")
    desk.press("ArrowRight", "Alt+x", "Shift+ArrowLeft", "Enter")
    desk.type("Part of a word?")
    desk.press("Alt+6", "Enter")
    assert desk.saved_quotes() == ["Zed arrives", "The lamp is out.", "An"]
    desk.press("Alt+j", "Delete")
    assert desk.saved_quotes() == ["An"]
    desk.press("Control+z", "Control+z", "Control+y")
    desk.submit()
    assert {row["question"]: row["types"] for row in rows_of(task.study, "annotations")} == {
        "Who is number 1?": ["entity omission", "event omission"],
        "Part of a word?": ["language"],
    }


def test_by_touch(open_desk, task):
    desk = open_desk(task, width=390, has_touch=True, is_mobile=True)
    page, (x, y) = desk.page, desk.middle_of("Zed")
    devtools = page.context.new_cdp_session(page)
    # Only Chromium's own touch emulation turns a long press into a selection.
    finger = {"x": round(x), "y": round(y), "button": "left", "clickCount": 1}
    devtools.send("Emulation.setEmitTouchEventsForMouse", {"enabled": True, "configuration": "mobile"})
    devtools.send("Input.emulateTouchFromMouseEvent", {"type": "mousePressed", **finger})
    expect(page.get_by_role("button", name="Use this selection")).to_be_visible()
    devtools.send("Input.emulateTouchFromMouseEvent", {"type": "mouseReleased", **finger})
    devtools.send("Emulation.setEmitTouchEventsForMouse", {"enabled": False})
    pressed = page.evaluate("String(getSelection())")
    page.get_by_role("button", name="Use this selection").tap()
    desk.type("Who?")
    page.get_by_label("salience").tap()
    page.get_by_role("button", name="Done").tap()
    page.touchscreen.tap(*desk.middle_of(pressed))
    expect(page.get_by_label("Your question")).to_be_visible()
    assert desk.saved_quotes() == [pressed]


def test_exact_reselect_delete_and_undo(open_desk, task):
    desk = open_desk(task)
    desk.select("rrive")
    desk.type("How?")
    assert desk.saved_quotes() == ["arrives"]
    desk.page.get_by_role("button", name="Exact").click()
    assert desk.saved_quotes() == ["rrive"]
    desk.page.get_by_role("button", name="Reselect").click()
    desk.select("night")
    assert desk.saved_quotes() == ["night"]
    desk.page.get_by_role("button", name="Delete").click()
    assert desk.saved_notes() == []
    desk.page.locator("#toast").get_by_role("button", name="Undo").click()
    assert [(n["question"], n["spans"][0]["quote"]) for n in desk.saved_notes()] == [("How?", "night")]


def test_notes_and_highlights_point_to_each_other_and_mentions_light_up(open_desk, task):
    desk = open_desk(task)
    desk.select("Ana keeps")
    desk.type("Who?")
    desk.press("Alt+m")
    assert desk.lit("mention") == ["Ana"]
    expect(desk.page.locator("#mention-list")).to_have_text("Ana leaves for good.")
    desk.press("Escape")
    desk.page.mouse.move(*desk.middle_of("keeps"))
    expect(desk.page.locator(".note.pointed")).to_contain_text("Who?")
    desk.page.locator(".note").hover()
    assert desk.lit("pointed") == ["Ana keeps"]


def test_keys_do_nothing_while_an_input_method_composes(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    devtools = desk.page.context.new_cdp_session(desk.page)
    devtools.send("Input.imeSetComposition", {"text": "누구", "selectionStart": 2, "selectionEnd": 2})
    for key, code, modifiers in (("Enter", "Enter", 0), ("1", "Digit1", 0), ("1", "Digit1", 1), ("Enter", "Enter", 2)):
        devtools.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "code": code, "modifiers": modifiers}
        )
    devtools.send("Input.insertText", {"text": "누구?"})
    expect(desk.page.get_by_label("Your question")).to_be_focused()
    assert [(n["question"], n["types"]) for n in desk.saved_notes()] == [("누구?", [])]


def test_an_unfinished_note_is_refused_and_keeps_what_was_typed(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.press("Alt+1", "Control+Enter")
    expect(desk.page.get_by_text("Write the question that would clear this up.")).to_be_visible()
    desk.page.get_by_label("Your question").fill("x" * 10_001)
    expect(desk.page.get_by_text("the limit is 10,000")).to_be_visible()
    desk.reload()
    expect(desk.page.locator(".note")).to_contain_text("x" * 10_001)


def test_a_bare_highlight_is_not_taken_for_nothing_confusing(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.page.get_by_role("button", name="Submit 1 annotation").click()
    expect(desk.page.locator("#note-error")).to_contain_text("Write the question")
    assert desk.saved_quotes() == ["Zed"]


def test_nothing_confusing_is_explicit(open_desk, task):
    desk = open_desk(task)
    expect(desk.page.locator("#typing")).to_have_text("To add an annotation, select some words in the text.")
    desk.page.get_by_text("Comment to the admin").click()
    desk.page.get_by_label("Comment to the admin").fill("A short one.")
    desk.page.get_by_role("button", name="Nothing confusing").click()
    expect(desk.page.get_by_role("dialog", name="Submit with no annotation?")).to_be_visible()
    with desk.page.expect_navigation():
        desk.page.get_by_role("button", name="Yes, submit").click()
    task.refresh_from_db()
    assert (task.status, task.comment, task.annotations.count()) == ("submitted", "A short one.", 0)


def test_handing_back(open_desk, task):
    page = open_desk(task).page
    page.get_by_role("button", name="Hand this task back").click()
    page.get_by_label("Tell the admin why").fill("I know this book.")
    with page.expect_navigation():
        page.get_by_role("button", name="Hand it back").click()
    assert Task.objects.filter(pk=task.pk, status="returned", return_reason="I know this book.").exists()


def test_help_is_one_key_away_from_home_onwards(server, new_page, study, first):
    assign(study, first, "one")
    page = new_page(first)
    page.goto("/")
    for _ in ("home", "task"):
        page.keyboard.press("F1")
        expect(page.get_by_role("dialog")).to_contain_text("Nothing elsewhere in the summary answers it.")
        expect(page.get_by_role("dialog")).to_contain_text("Who is Corvin?")
        page.keyboard.press("Escape")
        page.keyboard.press("F2")
        expect(page.get_by_role("dialog")).to_contain_text("Turn a type on or off")
        page.keyboard.press("Escape")
        page.goto("/tasks/next/")


def test_practice_shows_the_reference_after_submission(open_desk, study, admin, first):
    reference = start_reference(study, study.summaries.first(), admin)
    annotate(reference, note(reference, "Zed", question="The reference question?"))
    desk = open_desk(Task.objects.get(rater__user=first, purpose="practice"))
    assert "The reference question?" not in desk.page.content()
    desk.write_note("lamp", "Which lamp?")
    desk.submit()
    expect(desk.page.locator(".note.reference")).to_contain_text("The reference question?")
    assert desk.lit("reference") == ["Zed"]


def test_nothing_confusing_is_quiet_until_the_text_can_have_been_read(server, new_page, task_on):
    task = task_on("The keeper walks along the shore. " * 200)
    page = new_page(task.rater.user)
    page.clock.install()
    button = page.locator("#submit")
    DeskPage(page).open(task)
    page.clock.fast_forward("05:00")
    expect(button).not_to_contain_class("primary")
    page.locator("#undo").scroll_into_view_if_needed()
    expect(button).to_contain_class("primary")
    page.reload()
    page.locator("#undo").scroll_into_view_if_needed()
    page.clock.fast_forward("00:30")
    expect(button).not_to_contain_class("primary")
    page.clock.fast_forward("05:00")
    expect(button).to_contain_class("primary")


def test_a_drag_near_the_foot_of_the_window_does_not_scroll_the_text_away(open_desk, task_on):
    desk = open_desk(task_on("The keeper walks the shore. " * 50 + "Then came the flood. " + "It rains. " * 400))
    desk.page.set_viewport_size({"width": 1440, "height": round(desk.middle_of("the flood")[1]) + 60})
    desk.write_note("the flood", "Which flood?")
    assert desk.saved_quotes() == ["the flood"]
