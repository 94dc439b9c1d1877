import json

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ValidationDesign
from annotation.studies.members import add_members
from tests.builders import SOURCE, assign, make_source_study, read_csv, rows_of

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    ("folder", "protocol", "width"), [("stories", "faithfulness", 1440), ("translations", "translation", 390)]
)
def test_a_study_is_annotated_by_keyboard_validated_judged_and_exported(
    site, open_desk, new_page, model, optional_data, first, second, researcher, folder, protocol, width
):
    call_command("create_study", "theirs", protocol=protocol)
    call_command("import_annotations", optional_data(folder))
    Study.objects.update(status="open", grouping="apart")
    study = Study.objects.get()
    add_members(study, [first, second], None)
    (task,) = assign(study, first, study.summaries.first().book.key)
    source, is_translation = task.summary.book.content.text, protocol == "translation"

    desk = open_desk(task, width=width)
    expect(desk.page.locator("#source-text")).to_contain_text(source[:40])
    desk.press("ArrowRight", "Enter")
    if not is_translation:
        desk.type("Not so in the book")
    severity = ["Alt+w", "Alt+w"] if is_translation else []
    desk.press("Enter", "1", *severity, "Alt+o", "ArrowRight", "ArrowRight", "Enter")
    expect(desk.page.locator("#evidence li")).to_have_count(1)
    assert desk.evaluate("() => document.documentElement.scrollWidth") <= width
    desk.press("Enter")
    desk.submit()

    mark = {"sentence_num": 1, "question": "Wrong", "types": [], "probability": 90, "evidence": [source[:30]]}
    model.reply = lambda seen: json.dumps({"marks": [mark]})
    where = ["--provider", "openai", "--model", "m", "--base-url", model.url]
    site.run("judge", "--system", task.summary.system.name, "--books", task.summary.book.key, *where)
    apply_plan(study, ValidationDesign(people=True, judges=[study.judges.get().pk]), None)
    checking = open_desk(study.tasks.get(kind="validate", rater__user=second, summary=task.summary), width=width)
    seen = set()
    for _ in range(checking.page.locator("#items button").count()):
        seen.update(checking.page.locator("#evidence .quote, #labels .tag").all_text_contents())
        checking.press("1")
    checking.submit()

    page = new_page(researcher, width=width)
    page.goto("/studies/theirs/export/")
    page.get_by_text("Other tables, formats and filters").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="evidence").click()
    rows = read_csv(download.value.path().read_bytes())
    assert [row["source"] for row in rows] == ["human", "judge"] and int(rows[0]["source_start"]) > 0
    for row in rows:
        assert source[int(row["source_start"]) : int(row["source_end"])] == row["source_quote"] in seen
    assert ("major" in seen) == is_translation
    assert {row["source"] for row in rows_of(study, "validations")} == {"human", "judge"}


@pytest.mark.parametrize("width", [1440, 390])
def test_a_novel_comes_in_parts_and_a_passage_far_into_it_is_one_click_away(open_desk, first, width):
    filler = "\n\n".join(f"🌊 Chapter{n} tells of gulls, ropes and weather. " * 20 for n in range(200))
    novel = f"{filler}\n\n{SOURCE}\n\n{filler}"
    study = make_source_study(people=[first], source=novel)
    desk = open_desk(assign(study, first, "one")[0], width=width)
    page, text = desk.page, desk.page.locator("#source-text")
    assert len(page.content()) < 60_000
    page.get_by_role("button", name="Later").click()
    expect(text).to_contain_text("Chapter12 ")
    desk.select("by night")
    desk.type("At noon")
    page.get_by_role("button", name="Related passages").click()
    page.locator("#source-hits button").first.click()
    expect(text).to_contain_text("Her brother Zed")
    page.get_by_label("Search the source").click()
    desk.type("zed arrives at noon\n")
    page.locator("#source-hits mark").click()
    page.get_by_role("button", name="Attach as evidence").click()
    expect(page.locator("#question")).to_be_focused()
    (saved,) = desk.saved_notes()
    assert saved["question"] == "At noon"
    assert [(one["start"], one["quote"]) for one in saved["evidence"]] == [(novel.index("Zed"), "Zed arrives at noon")]
