import re

import pytest
from django.utils import translation
from playwright.sync_api import expect

from tests.browser.desk import DeskPage, assert_fits
from tests.builders import make_study, make_user, read_csv
from tests.korean import NAMES_AND_MENTIONS, PEOPLE, SUMMARY, english_in

pytestmark = pytest.mark.once


def ko(english):
    with translation.override("ko"):
        return translation.gettext(english)


class Reader:
    """Someone whose browser is Korean, and who finds no English on any page that they act on."""

    def __init__(self, page):
        self.page = page

    def look(self):
        self.page.wait_for_load_state()
        assert english_in(self.page.content(), ["annotator", "admin"]) == set(), self.page.url
        assert_fits(self.page)

    def use(self, role, *names):
        for name in names:
            self.look()
            self.page.get_by_role(role, name=ko(name), exact=True).last.click()
        self.look()

    def join(self, link):
        self.page.goto(link)
        self.page.get_by_label(ko("Choose a password")).fill("길고 안전한 비밀번호입니다")
        self.use("button", "Sign in")
        return self


def compose(page, *syllables):
    """As an input method does: each syllable is built up from its letters, and then committed."""
    devtools = page.context.new_cdp_session(page)
    for stages in syllables:
        for stage in stages:
            devtools.send("Input.imeSetComposition", {"text": stage, "selectionStart": 1, "selectionEnd": 1})
        devtools.send("Input.insertText", {"text": stages[-1]})


def test_a_study_in_korean_from_the_invitation_to_the_export(server, new_page):
    study = make_study(books=["나루터"], systems=["갑"], text=SUMMARY, name="나루터 연구", language="ko")
    lead = Reader(new_page(make_user("관리", "admin", "researcher"), locale="ko-KR"))
    lead.page.goto("/studies/study/people/")
    lead.use("link", "Invite by name")
    lead.page.locator("textarea").fill("가\n나")
    lead.use("button", "Make the links")
    links = re.findall(r"http\S+", lead.page.locator("#links").inner_text())
    people = [
        Reader(new_page(locale="ko-KR", width=width)).join(link) for link, width in zip(links, (1440, 390), strict=True)
    ]
    lead.page.goto("/studies/study/assign/")
    lead.use("button", "Preview", "Apply this plan")
    author, checker = people if study.tasks.get().rater.user.username == "가" else people[::-1]

    author.page.reload()
    author.use("link", "Continue")
    desk = DeskPage(author.page)
    expect(author.page.locator("#text")).to_have_attribute("lang", "ko")
    expect(author.page.locator("#text")).to_have_css("word-break", "keep-all")
    desk.select("순덕")
    compose(author.page, "ㄴ누", "ㄱ구", "ㅈ지")
    author.page.locator("#mentions").click()
    assert (desk.lit("active"), desk.lit("mention")) == (["순덕이는"], ["순덕"] * 3)
    author.page.get_by_label("개체 누락").check()
    author.look()
    desk.submit()
    author.look()

    lead.page.goto("/studies/study/assign/validation/")
    lead.use("button", "Preview", "Apply this plan")
    checker.page.reload()
    checker.use("link", "Continue")
    expect(checker.page.locator("#asked")).to_have_text("누구지")
    checker.page.locator("#verdicts button").first.click()
    checker.look()
    DeskPage(checker.page).submit()

    lead.use("link", "Results", "Errors", "Reliability")
    expect(lead.page.get_by_role("heading", name=re.compile("정밀도")).first).to_be_visible()
    lead.use("link", "Examples", "Export")
    with lead.page.expect_download() as download:
        lead.page.get_by_role("link", name=ko("Download as CSV")).click()
    (row,) = read_csv(download.value.path().read_bytes())
    assert (row["quote"], row["question"], row["types"]) == ("순덕이는", "누구지", "entity omission")


def test_other_mentions_are_found_for_one_name_after_another(open_desk, task_on):
    desk = open_desk(task_on(PEOPLE))
    for name, mentions in NAMES_AND_MENTIONS.items():
        desk.select(name)
        desk.page.locator("#mentions").click()
        assert desk.lit("mention") == mentions[1:]
        desk.press("Escape")
