import pytest
from playwright.sync_api import expect

from annotation.models import Worker
from tests.browser.desk import DeskPage
from tests.builders import annotate, enter, leave_alone, make_study, open_crowd, rows_of, set_practice

pytestmark = pytest.mark.once


def test_workers_go_from_the_link_to_their_codes(server, new_page, admin):
    study = make_study(books=["practice", "one", "two"], systems=["alpha-system"], require_practice=True, gate="mark")
    set_practice(study, admin, "practice", "Zed")
    crowd = open_crowd(study, tasks_each=1, questions="Your first language?")

    def arrive(name, **options):
        page = new_page(**options)
        page.goto(f"{crowd.get_absolute_url()}?PROLIFIC_PID={name}&STUDY_ID=s&SESSION_ID=t")
        return page

    def practise(name, words, **options):
        page = arrive(name, **options)
        page.get_by_label("Your first language?").fill("Welsh")
        page.get_by_role("button", name="I agree").dblclick()
        expect(page.get_by_role("heading", name="Guidelines")).to_be_visible()
        page.get_by_role("button", name="Start").click()
        work(page, words)
        page.get_by_role("link", name="Continue to the next task").click()
        return page

    def qualify(name, **options):
        page = practise(name, "Zed", **options)
        page.get_by_role("button", name="Continue").click()
        return page

    def work(page, words):
        expect(page.locator("#save-state")).to_have_text("Saved")
        desk = DeskPage(page)
        desk.write_note(words, "Who is that?")
        desk.submit()

    def leaves_with(page, code):
        back = page.get_by_role("link", name="Return to Prolific")
        expect(back).to_have_attribute("href", f"https://app.prolific.com/submissions/complete?cc={code}")

    def finish(page):
        work(page, "lamp")
        page.get_by_role("button", name="Finish, and get my code").click()
        leaves_with(page, crowd.finished_code)

    declines = arrive("declines")
    declines.get_by_role("button", name="I do not agree").click()
    leaves_with(declines, crowd.no_consent_code)
    leaves_with(practise("fails", "for good"), crowd.screened_out_code)
    finish(qualify("finishes", width=390))
    abandons = qualify("abandons")
    expect(abandons.locator("#text")).to_be_visible()
    abandons.close()
    expect(arrive("early").get_by_text("no task available")).to_be_visible()
    leave_alone(Worker.objects.get(outside_id="abandons").rater)
    finish(qualify("next"))

    assert sorted(row["book"] for row in rows_of(study, "readings")) == ["one", "two"]
    assert [row["outcome"] for row in rows_of(study, "workers")] == ["screened_out", "finished", "", "finished"]


def test_signing_out_sends_what_is_left_and_leaves_nothing_in_the_browser(server, new_page):
    crowd = open_crowd(make_study())
    page = new_page()
    page.goto(f"{crowd.get_absolute_url()}?id=pupil")
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#save-state")).to_have_text("Saved")
    page.route("**/save/", lambda route: route.abort())
    DeskPage(page).write_note("Zed", "Unsent words")
    page.goto("/work/")
    page.unroute("**/save/")
    assert "Unsent words" in page.evaluate("JSON.stringify(localStorage)")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("open that link again")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0
    assert "Unsent words" in str(crowd.study.tasks.get(status="started").draft)


def test_back_does_not_show_bonus_lines_that_were_marked_as_paid(server, new_page, admin):
    crowd = open_crowd(make_study(pay_rate=2, pay_unit="task"))
    enter(crowd, "abc123").client.post("/work/")
    annotate(crowd.study.tasks.first())
    page = new_page(admin)
    page.goto("/studies/study/people/pay/")
    page.get_by_label("annotator-1").check()
    page.get_by_role("button", name="Pay the selected people").click()
    expect(page.get_by_text("abc123,2.00")).to_be_visible()
    page.get_by_role("button", name="I have paid these").click()
    expect(page.get_by_role("heading", name="Marked as paid")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("heading", name="Marked as paid")).to_be_visible()
    expect(page.get_by_text("abc123,2.00")).to_have_count(0)
