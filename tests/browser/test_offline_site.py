"""The zip's site, unpacked and opened from disk, in both browsers."""

import io
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from marionette_driver import By, Wait

from tests.builders import exported
from tests.scoring.ranked import LOSER, make_ranked_study

pytestmark = pytest.mark.once

FINDING = "zeta-system is 37.5 points more coherent than alpha-system"
# The notes that the address points to are beside the text, and its mark has a colour: so the styles were loaded.
SHOWS_THE_NOTE = """
    const notes = document.querySelector(":target");
    const text = notes.closest(".prose");
    const shade = getComputedStyle(text.querySelector("mark.people")).backgroundColor;
    const isBeside = notes.getBoundingClientRect().left > text.getBoundingClientRect().right;
    return [notes.innerText.includes("Who is Zed?"), shade.startsWith("rgba(230, 159, 0"), isBeside];
"""
# Marionette shows no console, so the page is asked for what would be there: a stylesheet that did not load, and
# anything that its policy forbids.
COMPLAINTS = """
    const requests = performance.getEntriesByType("resource").map((entry) => entry.name);
    const missing = [...document.querySelectorAll("link")].filter((link) => !link.sheet);
    const forbidden = document.querySelectorAll("script, style, [style], [src], [srcset], object, image, use");
    const elements = [...missing, ...forbidden].map((element) => element.outerHTML);
    return [...requests.filter((name) => !name.startsWith("file:")), ...elements];
"""


@pytest.fixture
def front_page(db, tmp_path):
    zipfile.ZipFile(io.BytesIO(exported(make_ranked_study(), "all"))).extractall(tmp_path / "a folder")
    return (tmp_path / "a folder" / "site" / "index.html").as_uri()


def test_in_chromium(front_page, chromium):
    page = chromium.new_page(viewport={"width": 1300, "height": 700})
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("requestfailed", lambda request: complaints.append(request.url))
    page.on("request", lambda request: request.url.startswith("file:") or complaints.append(request.url))
    page.goto(front_page)
    assert page.get_by_text(FINDING).bounding_box()["y"] < 400
    page.locator("#error-types-by-system").get_by_role("link", name=LOSER).first.click()
    system_page = page.url
    page.get_by_role("link", name="In context").first.click()
    page.wait_for_load_state()
    assert page.evaluate(f"() => {{ {SHOWS_THE_NOTE} }}") == [True, True, True]
    assert not complaints

    narrow = chromium.new_page(viewport={"width": 360, "height": 700}, color_scheme="dark", bypass_csp=True)
    for address in (front_page, system_page, page.url):
        narrow.goto(address)
        assert narrow.evaluate("document.documentElement.scrollWidth") == 360
    results = Axe().run(narrow)
    assert not results.violations_count, results.generate_report()


def test_in_firefox(front_page, firefox):
    def arrive_at(selector):
        Wait(firefox, timeout=20).until(lambda browser: browser.find_elements(By.CSS_SELECTOR, selector))
        assert firefox.execute_script(COMPLAINTS) == []

    firefox.navigate(front_page)
    arrive_at(".findings")
    assert FINDING in firefox.find_element(By.CSS_SELECTOR, ".findings").text
    firefox.find_element(By.ID, "error-types-by-system").find_element(By.LINK_TEXT, LOSER).click()
    arrive_at(".examples")
    firefox.find_element(By.PARTIAL_LINK_TEXT, "In context").click()
    arrive_at(":target")
    assert firefox.execute_script(SHOWS_THE_NOTE) == [True, True, True]
