"""Accessibility, narrow screens and weight."""

import re
from pathlib import Path
from urllib.parse import urljoin

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.staticfiles import finders
from playwright.sync_api import expect

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.protocols import PROTOCOLS
from plothole.accounts.people import admin_without_a_way_in
from plothole.sample import add_sample_once
from tests.browser.desk import DeskPage, assert_fits, assert_no_overlap, widen_letters
from tests.builders import annotate, assign, make_source_study, make_study, make_user, note, passage

pytestmark = pytest.mark.once
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "preload": False}
DESK_WIDTHS = (390, 900, 1130, 1200)  # a phone, and the narrow end of each layout with more columns
IMPORTED_PATH = re.compile(r'^import [^"]*"(.+)";$', re.MULTILINE)
COUNT_LINES = """(element) => {
  const range = new Range();
  range.selectNodeContents(element);
  return new Set([...range.getClientRects()].map((box) => box.top)).size;
}"""


def check(page):
    violations = Axe().run(page, options=WCAG).response["violations"]
    assert [(page.url, found["id"], found["nodes"][0]["html"]) for found in violations] == []
    assert_fits(page)


@pytest.fixture
def newcomer(server):
    user = admin_without_a_way_in()
    add_sample_once()
    return user


@pytest.mark.parametrize("width", [390, 1440])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_desk_meets_wcag_and_fits(new_page, newcomer, width, scheme):
    page = new_page(newcomer, width=width, color_scheme=scheme)
    tasks = Study.objects.get().tasks.filter(rater__user=newcomer)
    page.goto("/tasks/")
    check(page)
    desk = DeskPage(page).open(tasks.get(kind="annotate", summary__system__name="sample-a"))
    check(page)
    desk.write_note("Osk", "Who?")
    desk.select("Maren Tull")
    desk.press("Alt+m")
    check(page)
    desk.press("F1")
    check(page)
    desk.open(tasks.filter(kind="validate").first()).press("1", "ArrowLeft")
    check(page)
    desk.open(tasks.get(kind="compare"))
    check(page)
    desk.press("F2")
    check(page)


def one_task_of_each_kind(protocol):
    author, reviewer = make_user(f"{protocol}-author"), make_user(f"{protocol}-reviewer")
    study = make_source_study(protocol, [author, reviewer], books=[protocol], slug=protocol)
    finished, unfinished = assign(study, author, protocol)
    written = note(finished, "Zed", "for good", types=[study.error_types.first().name])
    if study.protocol.shows_source:
        written["evidence"] = [passage("Zed arrives at noon")]
    if study.protocol.severities:
        written["severity"] = next(iter(study.protocol.severities))
    annotate(finished, written)
    apply_plan(study, ValidationDesign(), None)
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    return unfinished, study.tasks.get(kind="validate"), study.tasks.filter(kind="compare").first()


def assert_desk_fits(page):
    for width in DESK_WIDTHS:
        page.set_viewport_size({"width": width, "height": 850})
        assert_fits(page)
        assert_no_overlap(page)


@pytest.mark.parametrize("locale", ["en", "ko"])
def test_every_protocols_desk_fits(open_desk, locale):
    for protocol in PROTOCOLS:
        annotating, validating, comparing = one_task_of_each_kind(protocol)
        desk = open_desk(annotating, locale=locale)
        assert_desk_fits(desk.page)
        desk.press("ArrowRight", "Enter", "Alt+1")
        expect(desk.page.locator("#editor")).to_be_visible()
        assert_desk_fits(desk.page)
        desk.press("Escape", "F2")
        expect(desk.page.locator("#shortcuts")).to_be_visible()
        assert_desk_fits(desk.page)
        for task in (validating, comparing):
            assert_desk_fits(open_desk(task, locale=locale).page)


def test_every_highlight_has_a_colour():
    """Firefox before 146 and Safari before 26.2 draw nothing else on one."""
    styles = "".join(path.read_text() for path in Path(finders.find("css/site.css")).parent.glob("*.css"))
    rules = re.findall(r"::highlight\((.+)\) \{([^}]+)\}", styles)
    assert "reference" in dict(rules)
    assert [name for name, declarations in rules if "background:" not in declarations] == []


def test_the_bar_keeps_its_height_when_its_button_needs_two_lines(open_desk, task):
    """Notices and highlights are placed just below the bar, and the text must not move when the label changes."""
    page = open_desk(task, width=390).page
    one_line = open_desk(task, width=800).page.locator(".bar").bounding_box()
    widen_letters(page)
    assert page.locator("#submit").evaluate(COUNT_LINES) == 2
    assert page.locator(".bar").bounding_box()["height"] == one_line["height"]


def test_long_names_fit_a_phone(server, new_page, first):
    long_name = "a_name_without_spaces_that_is_wider_than_a_phone"
    study = make_study(name=long_name, books=[long_name], systems=[long_name], people=[first])
    study.error_types.create(name=long_name)
    (task,) = assign(study, first, long_name)
    annotate(task, note(task, "Zed", types=[long_name]))
    page = new_page(make_user("lead", "admin", "researcher"), width=390)
    for path in ("", f"tasks/{task.pk}/", "annotations/", f"summaries/{task.summary_id}/", "export/"):
        assert page.goto(f"/studies/study/{path}").ok
        assert_fits(page)


@pytest.mark.parametrize("locale", ["en", "ko"])
def test_the_other_pages_fit_a_phone(new_page, newcomer, locale):
    page = new_page(newcomer, width=390, locale=locale)
    in_study = (
        "",
        "people/",
        "assign/",
        "assign/grid/",
        "tasks/",
        "settings/",
        "results/",
        "results/types/",
        "results/agreement/",
        "judge/",
        "judge/import/",
        "annotations/",
        "export/",
    )
    for path in (
        "/books/",
        "/systems/",
        "/import/",
        "/people/",
        "/models/new/",
        *(f"/studies/sample/{p}" for p in in_study),
    ):
        page.goto(path)
        check(page)


def test_a_summarys_page_shows_the_marks_of_the_raters_who_are_ticked(server, new_page, task, researcher):
    annotate(task, note(task, "Zed"))
    page = new_page(researcher)
    page.goto(f"/studies/study/summaries/{task.summary_id}/")
    expect(page.locator("#notes .note")).to_contain_text("Zed")
    expect(page.locator("#strip button", has_text="1")).to_have_count(1)
    assert DeskPage(page).lit("type-0") == ["Zed"]
    check(page)
    page.locator("#raters input").uncheck()
    assert DeskPage(page).lit("type-0") == []


def test_the_annotation_page_is_light_and_under_a_strict_policy(server, new_page, task_on):
    task = task_on("The keeper walks along the shore until it is dark. " * 400)  # longer than any in the release
    page = new_page(task.rater.user)
    response = page.goto(task.get_absolute_url(), wait_until="networkidle")
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")
    assert 10_000 < sum(sizes) <= 100_000
    assert response.headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in response.headers["content-security-policy"]


def modules_imported_by(page, url):
    """Directly or through others."""
    script = page.request.get(url).text()
    modules = set()
    for path in IMPORTED_PATH.findall(script):
        module = urljoin(url, path)
        modules |= {module, *modules_imported_by(page, module)}
    return modules


def test_each_screen_preloads_just_the_modules_that_it_imports(open_desk):
    for task in one_task_of_each_kind("coherence"):
        page = open_desk(task).page
        preloaded = page.locator("link[rel=modulepreload]").evaluate_all("(links) => links.map((link) => link.href)")
        entry = page.locator("script[type=module]").evaluate("(script) => script.src")
        assert modules_imported_by(page, entry) == set(preloaded), task.kind


def test_a_script_is_sent_compressed_and_only_when_it_has_changed(server, new_page):
    browser = new_page().request
    first = browser.get("/static/js/site.js")
    assert (first.headers["content-encoding"], first.body()) == ("gzip", Path(finders.find("js/site.js")).read_bytes())
    assert "etag" not in first.headers
    assert browser.get(first.url, headers={"If-Modified-Since": first.headers["last-modified"]}).status == 304
