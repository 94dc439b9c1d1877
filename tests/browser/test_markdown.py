"""Selecting in a summary that has Markdown."""

import pytest

from tests.browser.desk import assert_fits

pytestmark = pytest.mark.once
TEXT = """1. **발단**
   - **'붉은 등'**을 지키는 **김**철수는 오빠를 기다린다.
   - 김철수가 떠난다.

| Who | What |
|---|---|
| Mara | keeps the lamp through the long winter and never once leaves the island |
| Tom | sails at dawn |

The end comes."""


def test_a_table_has_columns_and_its_words_can_be_marked(open_desk, task_on):
    desk = open_desk(task_on(TEXT))
    cells = desk.page.get_by_role("cell")
    assert cells.nth(1).bounding_box()["x"] == cells.nth(3).bounding_box()["x"]
    assert "*" not in desk.page.inner_text("#text")
    desk.write_note("at dawn", "Why?")
    assert desk.saved_quotes() == ["at dawn"]
    desk.page.set_viewport_size({"width": 390, "height": 800})
    assert_fits(desk.page)


def test_snapping_and_mentions_read_through_markup(open_desk, task_on):
    desk = open_desk(task_on(TEXT))
    desk.select("철수는")
    desk.page.get_by_role("button", name="Other mentions").click()
    assert desk.lit("active") == ["김**철수는"]
    assert desk.lit("mention") == ["김철수"]
