"""Offsets and selection, in both browsers."""

import pytest

from tests.browser.desk import LOCATE, FirefoxDesk
from tests.builders import Desk, rows_of, session_of

pytestmark = pytest.mark.once
LONG = "The keeper walks along the shore " * 3 + "until dusk.\n\nA second paragraph starts here and ends now."


@pytest.fixture(params=["chromium", "firefox"])
def desk_on(request, server, site, first, task_on):
    if request.param == "chromium":
        open_desk = request.getfixturevalue("open_desk")
        return lambda text: open_desk(task_on(text))
    browser = request.getfixturevalue("firefox")
    return lambda text: FirefoxDesk(browser, site.url, session_of(first)).open(task_on(text))


def mark(desk, words, question="Why?", **options):
    desk.select(words, **options)
    desk.type(question)


def test_offsets_are_code_points_through_a_reload_and_into_the_export(desk_on):
    desk = desk_on("🦊 The lamp is out. 👩🏽‍🚀 Nobody  came.\r\nThe cafe\u0301 shut.\nIt ends 🦊 here")
    words = ["lamp", "Nobody  came", "cafe\u0301", "here"]
    for quote in words:
        mark(desk, quote)
    assert desk.saved_quotes() == words
    desk.reload()
    assert desk.evaluate("() => [...CSS.highlights.get('untyped')].map(String)") == words
    script, entity = Desk(desk.task), desk.task.study.error_types.first().pk
    desk.task.refresh_from_db()
    for key, entry in desk.task.draft.items():
        script.save(key, entry["value"] | {"types": [entity]})
    script.submit()
    text, rows = rows_of(desk.task.study, "summaries")[0]["text"], rows_of(desk.task.study, "annotations")
    assert sorted(text[row["start"] : row["end"]] for row in rows) == sorted(words)
    assert min((row["start"], row["end"]) for row in rows) == (6, 10)


def test_adjacent_overlapping_and_nested_spans_are_each_kept_and_reachable(desk_on):
    desk = desk_on("Aaaa bbbb c ddd eeee ffff gggg hhhh iiii.")
    spans = {
        "outer": "Aaaa bbbb c ddd eeee",
        "later": "c ddd eeee ffff gggg",
        "inner": "ddd",
        "left": "hhhh",
        "right": "iiii",
    }
    for question, words in spans.items():
        mark(desk, words, question)
    assert {note["question"]: note["spans"][0]["quote"] for note in desk.saved_notes()} == spans
    reached = []
    for words in ("ddd", "ddd", "ddd", "hhhh", "iiii"):
        desk.click(words)
        reached.append(desk.open_question())
    assert sorted(reached) == sorted(spans)


def test_drags_across_wraps_paragraphs_and_highlights_backwards_and_past_the_end(desk_on):
    desk = desk_on(LONG)
    mark(desk, "until")
    mark(desk, LONG[4:110])
    mark(desk, "dusk.\n\nA second")
    mark(desk, "paragraph starts", backwards=True)
    start, (x, y) = desk.evaluate(LOCATE, "ends now.")
    desk.drag(start, (x + 30, y + 120))
    desk.type("Why?")
    assert desk.saved_quotes() == [LONG[4:110], "until", "dusk.\n\nA second", "paragraph starts", "ends now."]


def test_whole_words_in_any_script(desk_on):
    desk = desk_on("Then Zoë left.\n\nשלום Dana עולם\n\n그는 바다로 갔다.\n\nThe lighthouse fell.")
    desk.click("Zoë", times=2)
    desk.type("Who?")
    for part in ("an", "다로", "ghtho"):
        mark(desk, part)
    assert desk.saved_quotes() == ["Zoë", "Dana", "바다로", "lighthouse"]


def test_clicking_a_word_again_and_again_makes_no_copies(desk_on):
    desk = desk_on(LONG)
    desk.click("dusk", times=5)
    desk.type("When?")
    desk.click("dusk", times=5)
    desk.click("dusk", times=2)
    assert desk.saved_quotes() == ["dusk"]
