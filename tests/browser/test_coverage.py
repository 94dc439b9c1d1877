import pytest
from playwright.sync_api import expect

from annotation.assignment.plans import apply_plan
from annotation.planning.checking import CoverageDesign
from scoring.coverage.listing import evenly_spread
from scoring.coverage.lists import store_list
from summarization.models import Book
from tests.browser.desk import assert_fits
from tests.builders import rows_of

pytestmark = pytest.mark.once


def test_a_check_by_mouse_and_by_keys_outlasts_a_reload(site, study, open_desk):
    events = evenly_spread(["Zed <b>comes</b>.", "A ship sinks.", "Ana goes."])
    store_list(study, Book.objects.get(key="one"), events, origin="summaries")
    apply_plan(study, CoverageDesign(), None)
    desk = open_desk(study.tasks.first(), width=390)
    page = desk.page
    expect(page.locator("#asked")).to_have_text("Zed <b>comes</b>.")
    assert_fits(page)
    page.mouse.click(*desk.middle_of("arrives"))
    assert desk.lit("active") == ["Zed arrives by night."]
    page.locator("#told").dblclick()
    expect(page.locator("#asked")).to_have_text("A ship sinks.")
    desk.press("1")
    expect(page.get_by_text("First click the sentence")).to_be_visible()
    desk.press("2", "Control+Enter")
    expect(page.get_by_text("still needs an answer")).to_be_visible()
    desk.reload()
    desk.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "1")
    desk.submit()
    assert [row["sentence"] for row in rows_of(study, "coverage")] == [2, None, 4]
