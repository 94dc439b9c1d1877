import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from annotation.models import Task
from annotation.review.feedback import give_feedback
from tests.browser.desk import LOCATE, DeskPage
from tests.builders import Desk, annotate, assign, note
from tests.processes import wait_until

pytestmark = pytest.mark.once


def questions(desk):
    return [saved["question"] for saved in desk.saved_notes()]


def another_tab(desk):
    return DeskPage(desk.page.context.new_page()).open(desk.task)


def state(desk):
    return expect(desk.page.locator("#save-state"))


def test_a_tab_closed_with_the_cursor_in_the_question(open_desk, task):
    desk = open_desk(task)
    desk.select("Zed")
    desk.type("Who is thi")
    desk.page.close()
    again = another_tab(desk)
    expect(again.page.locator(".note")).to_contain_text("Who is thi")
    assert questions(again) == ["Who is thi"]


def test_a_dropped_network(open_desk, task):
    desk = open_desk(task)
    desk.page.context.set_offline(True)
    desk.write_note("Zed", "Offline?")
    state(desk).to_have_text("Offline")
    desk.press("Control+Enter")
    expect(desk.page.get_by_text("This is sent as soon as the server answers.")).to_be_visible()
    with desk.page.expect_navigation():
        desk.page.context.set_offline(False)
    assert task.annotations.get().question == "Offline?"


def lose_the_reply_and_go_offline(page, address):
    def lose_the_reply(route):
        route.fetch()
        page.context.set_offline(True)
        route.abort()

    page.route(address, lose_the_reply, times=1)


def set_offline(page, is_offline):
    page.context.set_offline(is_offline)
    page.evaluate("dispatchEvent(new Event('focus'))")  # which tries a save
    expect(page.locator("#offline")).to_be_visible(visible=is_offline)


@pytest.mark.parametrize("starts_offline", [True, False])
def test_a_notice_does_not_move_the_text_under_a_selection(open_desk, task, starts_offline):
    desk = open_desk(task)
    page = desk.page
    set_offline(page, starts_offline)
    start, end = page.evaluate(LOCATE, "Zed arrives")
    page.mouse.move(*start)
    page.mouse.down()
    set_offline(page, not starts_offline)
    page.mouse.move(*end, steps=3)
    page.mouse.up()
    desk.type("Who?")
    set_offline(page, False)
    assert desk.saved_quotes() == ["Zed arrives"]
    expect(page.locator("#alerts")).to_have_css("height", "0px")


def test_a_notice_does_not_move_the_text_between_two_clicks(server, new_page, task):
    page = new_page(task.rater.user)
    page.clock.install(time=0)
    desk = DeskPage(page).open(task)
    set_offline(page, True)
    page.clock.pause_at(120)
    page.mouse.move(*desk.middle_of("Zed"))
    page.mouse.down()
    set_offline(page, False)
    page.mouse.up()
    page.clock.run_for(200)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.clock.resume()
    desk.type("Who?")
    assert desk.saved_quotes() == ["Zed"]


@pytest.mark.parametrize("width", [390, 1440])
def test_a_notice_moves_nothing_and_covers_no_open_note(open_desk, task, width):
    desk = open_desk(task, width=width)
    page = desk.page
    desk.select("Zed")
    before = [page.locator(name).bounding_box() for name in ("#text", "#editor")]
    set_offline(page, True)
    assert [page.locator(name).bounding_box() for name in ("#text", "#editor")] == before
    page.locator("#done").click(trial=True)


def test_a_tab_closed_while_offline(open_desk, task):
    desk = open_desk(task)
    desk.page.context.set_offline(True)
    desk.write_note("Zed", "Offline?")
    desk.page.close()
    desk.page.context.set_offline(False)
    assert questions(another_tab(desk)) == ["Offline?"]


def test_a_killed_server(open_desk, task, site, server):
    desk = open_desk(task)
    desk.write_note("Zed", "Before?")
    desk.wait_until_saved()
    site.kill(server)
    desk.write_note("lamp", "During?")
    state(desk).to_have_text("Offline")
    site.serve("--no-worker")
    assert questions(desk) == ["During?", "Before?"]


def test_an_expired_login(open_desk, task, first):
    desk = open_desk(task)
    first.set_password("a long passphrase")
    first.save()
    Session.objects.all().delete()
    desk.write_note("Zed", "Still here?")
    state(desk).to_have_text("Signed out")
    desk.page.get_by_role("link", name="Sign in to send it.").click()
    desk.page.get_by_label("user name").fill(first.username)
    desk.page.get_by_label("Password").fill("a long passphrase")
    desk.page.get_by_role("button", name="Sign in").click()
    expect(desk.page.locator(".note")).to_contain_text("Still here?")
    assert questions(desk) == ["Still here?"]


def test_a_save_that_arrives_late_changes_nothing(open_desk, task):
    desk, bodies = open_desk(task), []
    desk.page.on("request", lambda request: bodies.append(request.post_data_json))
    desk.select("Zed")
    desk.type("Old")
    desk.wait_until_saved()
    old = bodies[-1]
    desk.type(" and new?")
    desk.press("Alt+1")
    desk.wait_until_saved()
    Desk(task).post("save", **old)
    desk.submit()
    Desk(task).post("save", **old)
    assert task.annotations.get().question == "Old and new?"


def test_two_submits_make_one_record(open_desk, task):
    desk = open_desk(task)
    desk.write_note("Zed", "Who?")
    with desk.page.expect_navigation():
        desk.evaluate("() => { submit.click(); setTimeout(() => submit.click(), 20); }")
    assert (task.annotations.count(), Task.objects.filter(status="submitted").count()) == (1, 1)


def test_a_submission_whose_answer_is_lost_is_sent_again(open_desk, task):
    desk = open_desk(task)
    desk.write_note("Zed", "Who?")
    desk.page.route("**/submit/", lambda route: (route.fetch(), route.abort()), times=1)
    desk.submit()
    assert task.annotations.get().question == "Who?"


def test_a_submission_that_waits_for_the_server_ends_when_the_person_works_on(open_desk, task):
    desk = open_desk(task)
    desk.write_note("Zed", "Who?")
    set_offline(desk.page, True)
    desk.page.locator("#submit").click()
    expect(desk.page.locator("#toast")).to_contain_text("as soon as the server answers")
    desk.write_note("lamp", "Which?")
    set_offline(desk.page, False)
    expect(desk.page.locator("#toast")).to_contain_text("the task changed meanwhile")
    assert not task.annotations.exists()
    desk.submit()
    assert task.annotations.count() == 2


def test_a_submission_that_waits_does_not_undo_an_admins_send_back(open_desk, task, admin):
    desk = open_desk(task)
    desk.write_note("Zed", "Who?")
    desk.wait_until_saved()

    lose_the_reply_and_go_offline(desk.page, "**/submit/")
    desk.page.locator("#submit").click()
    expect(desk.page.locator("#toast")).to_contain_text("as soon as the server answers")
    give_feedback(Task.objects.get(pk=task.pk), "You missed the second half.", admin, sends_back=True)
    desk.page.context.set_offline(False)
    expect(desk.page.locator("#toast")).to_contain_text("the task changed meanwhile")
    assert Task.objects.get(pk=task.pk).status == "started"


def test_submitting_takes_the_place_of_a_hand_back_that_waits(open_desk, task):
    desk = open_desk(task)
    desk.write_note("Zed", "Who?")
    set_offline(desk.page, True)
    desk.hand_back("The site is down.")
    expect(desk.page.locator("#toast")).to_contain_text("as soon as the server answers")
    desk.page.locator("#submit").click()
    with desk.page.expect_navigation():
        set_offline(desk.page, False)
    assert Task.objects.get(pk=task.pk).status == "submitted"


def test_submitting_while_a_hand_back_hangs_says_that_it_is_not_sent(open_desk, task):
    desk = open_desk(task)
    desk.write_note("Zed", "Who?")
    desk.page.route("**/hand-back/", lambda route: None)
    with desk.page.expect_request("**/hand-back/"):
        desk.hand_back("The site is down.")
    desk.page.locator("#submit").click()
    expect(desk.page.locator("#toast")).to_contain_text("your earlier click is still being sent")


def test_a_hand_back_whose_reply_was_lost_does_not_undo_giving_the_book_again(open_desk, study, first, task):
    desk = open_desk(task)
    lose_the_reply_and_go_offline(desk.page, "**/hand-back/")
    desk.hand_back("The site is down.")
    expect(desk.page.locator("#toast")).to_contain_text("as soon as the server answers")
    assign(study, first, "one")
    desk.page.context.set_offline(False)
    expect(desk.page.locator("#toast")).to_contain_text("the task changed meanwhile")
    assert Task.objects.get(pk=task.pk).status == "started"


def test_a_submission_that_meets_a_fault_is_not_repeated(open_desk, task):
    desk = open_desk(task)
    desk.write_note("Zed", "Who?")
    desk.page.route("**/submit/", lambda route: route.fulfill(status=500))
    desk.page.locator("#submit").click()
    expect(desk.page.locator("#toast")).to_contain_text("try again in a moment")


def test_two_tabs_merge_different_notes_and_ask_about_the_same_one(open_desk, task):
    one = open_desk(task)
    one.write_note("Zed", "Who")
    one.wait_until_saved()
    two = another_tab(one)
    two.page.route("**/save/", lambda route: route.abort())
    two.write_note("good", "Why?")
    two.click("Zed")
    two.type(" in two?")
    one.click("Zed")
    one.type(" in one?")
    one.wait_until_saved()
    two.page.unroute("**/save/")
    expect(two.page.locator("#alerts")).to_contain_text("Who in one?")
    expect(two.page.locator("#alerts")).to_contain_text("Who in two?")
    two.page.get_by_role("button", name="Keep both").click()
    assert sorted(questions(two)) == ["Who in one?", "Who in two?", "Why?"]
    one.page.locator("#submit").click()
    expect(one.page.get_by_text("Another tab changed this task")).to_be_visible()
    expect(one.page.locator(".note")).to_have_count(3)


def test_text_typed_after_another_tab_submitted_stays_in_view(open_desk, task):
    desk = open_desk(task)
    desk.page.route("**/save/", lambda route: route.abort())
    desk.write_note("lamp", "Too late?")
    annotate(task, note(task, "Zed"))
    desk.page.unroute("**/save/")
    expect(desk.page.locator("#unsaved")).to_contain_text("Too late?")
    assert task.annotations.get().quote == "Zed"


def test_active_time_leaves_idle_time_out(server, new_page, task):
    page = new_page(task.rater.user)
    page.clock.install()
    desk = DeskPage(page).open(task)
    # Or all the saves of these minutes would reach the server at once, and the submission would wait behind them.
    page.context.set_offline(True)
    page.clock.run_for(600_000)
    page.mouse.move(50, 300)
    page.clock.run_for(30_000)
    page.context.set_offline(False)
    desk.wait_until_saved()
    desk.write_note("Zed", "Who?")
    desk.submit()
    assert 115 <= wait_until(lambda: Task.objects.get(pk=task.pk).active_seconds) <= 135
