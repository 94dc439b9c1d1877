"""Workers who do not go straight from the link to the code."""

import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.test import Client
from django.utils import timezone

from annotation.assignment.drawing import has_work
from annotation.assignment.pool import release_idle
from annotation.crowd.entry import save_crowd
from annotation.models import Crowd, Study, Worker
from annotation.review.exclusion import exclude_person
from annotation.review.feedback import give_feedback
from tests.builders import (
    Desk,
    annotate,
    enter,
    leave_alone,
    make_source_study,
    make_study,
    open_crowd,
    rows_of,
    signed_in,
)

ID = "5f1e2d3c4b5a69788796a5b4"
PAY = "/studies/study/people/pay/"
MANAGE = "/studies/study/people/crowd/"


def crowd_with(books=4, rate=None, **settings):
    keys = [f"book{n}" for n in range(books)]
    study = make_study(books=keys, systems=["alpha-system"], pay_rate=rate, pay_unit="task")
    return open_crowd(study, **settings)


class Person:
    def __init__(self, crowd, outside_id=ID):
        self.client = enter(crowd, outside_id).client
        self.rater = crowd.workers.get(outside_id=outside_id).rater

    def draw(self):
        self.client.post("/work/")
        return self.rater.tasks.unfinished().order_by("pk").first()

    def do(self, count=1):
        for _ in range(count):
            annotate(task := self.draw())
        return task

    def go_on(self, **fields):
        return self.client.post("/work/", fields, follow=True)


def pay_rows(crowd):
    return [(row["earned"], row["paid"], row["owed"]) for row in rows_of(Study.objects.get(pk=crowd.study_id), "pay")]


def pay(client, *people):
    page = client.post(f"{PAY}mark/", {"rater": [person.rater.pk for person in people]})
    amounts = [f"{account.rater.pk}:{account.owed}" for account in page.context["accounts"]]
    client.post(f"{PAY}mark/", {"amount": amounts, "last_seen": page.context["last_seen"]})
    return page


@pytest.mark.parametrize("way", ["taken back", "sent back"])
def test_a_reopened_task_lapses_and_earns_nothing(db, admin, way):
    crowd = crowd_with(books=1, rate=2, tasks_each=1)
    person = Person(crowd)
    task = person.do()
    if way == "taken back":
        person.client.post(f"{task.get_absolute_url()}take-back/")
    else:
        give_feedback(task, "Again.", None, sends_back=True)
    assert not has_work(crowd.study)
    leave_alone(person.rater)
    assert has_work(crowd.study)

    signed_in(admin).post("/studies/study/tasks/", {"action": "withdraw", "task": task.pk})
    page = person.go_on()
    assert (page.context["code"], page.context["done"], pay_rows(crowd)) == ("", 0, [(0, 0, 0)])


@pytest.mark.parametrize(("rate", "part"), [(2, 2), (None, 2.5)])
def test_a_leaver_is_owed_their_part_and_cannot_get_the_reward_too(db, admin, rate, part):
    crowd, client = crowd_with(rate=rate, reward=5), signed_in(admin)
    person = Person(crowd)
    person.do()
    person.draw()
    assert not client.get(PAY).context["accounts"][0].is_usually_paid
    leave_alone(person.rater)
    Worker.objects.update(consented_at=timezone.now() - timedelta(hours=2))
    person.rater.tasks.done().update(active_seconds=1800)
    (account,) = client.get(PAY).context["accounts"]
    assert (account.is_usually_paid, account.owed, account.hourly) == (True, part, 2 * part)

    page = pay(client, person)
    assert f"{ID},{part:.2f}" in page.text and "can no longer get the completion code" in page.text
    assert (person.draw(), person.go_on().context["code"], pay_rows(crowd)) == (None, "", [(part, part, 0)])

    client.post(f"{PAY}mark/", {"undo": person.rater.payments.get().pk})
    person.do()
    assert person.go_on().context["code"] == crowd.finished_code


@pytest.mark.parametrize("way", ["stops", "is excluded"])
def test_real_work_is_never_screened_out(db, way):
    crowd = crowd_with()
    person = Person(crowd)
    person.do()
    person.draw()
    if way == "is excluded":
        exclude_person(person.rater, "Rushed", None)
    page = person.go_on(**{"give-up": ""})
    assert page.context["code"] == "" and "return your submission" in page.text
    assert crowd.study.tasks.covered().unfinished().count() == 0


def test_a_code_never_changes(db, admin):
    crowd = crowd_with()
    person = Person(crowd)
    person.do(2)
    person.go_on()
    exclude_person(person.rater, "Rushed", None)
    Crowd.objects.update(finished_code="LATER")
    assert person.go_on().context["code"] == crowd.finished_code


@pytest.mark.parametrize("choice", ["full", "part"])
def test_the_admin_is_told_of_a_short_share_and_chooses(db, admin, choice):
    crowd, client = crowd_with(books=3, reward=4, if_short=choice), signed_in(admin)
    assert f"fewer than 2 tasks. {crowd.get_if_short_display()}" in client.get(MANAGE).text
    assert ("If fewer tasks are left" in Client().get(crowd.get_absolute_url()).text) == (choice == "part")
    Person(crowd, "first").do()
    Person(crowd, "second").do()
    last = Person(crowd)
    last.do()
    last.go_on()
    code = last.go_on(**{"give-up": ""}).context["code"]
    assert (code, pay_rows(crowd)[-1]) == ((crowd.finished_code, (2, 4, 0)) if choice == "full" else ("", (2, 0, 2)))


@pytest.mark.parametrize("tasks_each", [1, 3])
def test_a_whole_book_is_a_whole_share(db, admin, tasks_each):
    crowd = open_crowd(make_study(books=["one"]), tasks_each=tasks_each, if_short="part")
    assert "will finish after 2 tasks" in signed_in(admin).get(MANAGE).text
    person = Person(crowd)
    person.do(2)
    assert "2 of 1" not in person.client.get("/work/").text
    assert person.go_on().context["code"] == crowd.finished_code


def test_work_keeps_its_rate_unless_the_admin_says_otherwise(db, admin):
    crowd, client = crowd_with(tasks_each=4), signed_in(admin)
    person = Person(crowd)
    earned = []
    for change in (
        {"pay_rate": 2},
        {"pay_rate": 3},
        {"pay_rate": 10, "pay_unit": "hour"},
        {"pay_rate": 1, "reprices": 1},
    ):
        person.do()
        client.post(PAY, {"save": "", "pay_unit": "task", "currency": "$"} | change)
        earned.append(pay_rows(crowd)[0][0])
    assert earned == [2, 4, 7, 4]


def test_one_person_is_one_worker_with_an_id_that_can_be_paid(db, admin):
    crowd = crowd_with(rate=Decimal(1))
    link = crowd.get_absolute_url()

    def agree(query, typed):
        return Client().post(link + query, {"agree": "", "outside_id": typed, "consent_version": 1})

    assert "24 letters and digits" in agree("?PROLIFIC_PID=", "my-name").text
    agree(f"?PROLIFIC_PID={ID}&STUDY_ID=pilot", "edited")
    assert "has entered already" in agree("", f" {ID.upper()}@email.prolific.com").text
    agree("?STUDY_ID=main", f"{ID[::-1]}@email.prolific.co")
    for worker in Worker.objects.all():
        signed_in(worker.rater.user).post("/work/")
        annotate(worker.rater.tasks.get())
    page = signed_in(admin).post(f"{PAY}mark/", {"rater": list(crowd.workers.values_list("rater", flat=True))})
    assert page.context["blocks"] == [("pilot", f"{ID},1.00"), ("main", f"{ID[::-1]},1.00")]


def test_on_a_shared_computer_the_link_opens_nobodys_session(db):
    crowd = crowd_with()
    client, link = Person(crowd).client, crowd.get_absolute_url()
    page = client.get(link)
    assert page.status_code == 200 and ID not in page.text
    assert client.post(link, {"return": "", "back-outside_id": "guess"}).status_code == 200
    assert client.post(link, {"return": "", "back-outside_id": ID}).url == "/work/"
    enter(crowd, "next", client)
    assert client.get("/work/").context["worker"].outside_id == "next"


def test_a_task_that_is_not_worked_on_goes_back_within_minutes(db):
    study = make_study(books=["one", "two", "three"], opened_at=timezone.now() - timedelta(minutes=7))
    crowd = open_crowd(study)
    sitter, looker, writer = (Person(crowd, name) for name in ("sitter", "looker", "writer"))
    sitter.draw()
    Desk(looker.draw()).page_data()
    Desk(writer.draw()).save("comment", "Thinking.")
    for person in (sitter, looker, writer):
        leave_alone(person.rater, minutes=6)
    release_idle(study)
    assert [task.rater for task in study.tasks.unfinished()] == [writer.rater] * 2


def test_a_task_that_was_never_opened_cannot_be_submitted(db):
    desk = Desk(Person(crowd_with()).draw())
    desk.post("save")
    assert "Open this task" in desk.post("submit", revision=0, nothing_confusing=True).json()["error"]


@pytest.mark.parametrize("end", ["is excluded", "finishes", "the study closes"])
def test_the_book_behind_a_submitted_task_is_closed_when_the_work_ends(db, end):
    study = make_source_study()
    person = Person(open_crowd(study))
    task = person.do(2)
    source = f"{task.get_absolute_url()}source/"
    assert "lighthouse" in person.client.get(source).text
    if end == "is excluded":
        exclude_person(person.rater, "Rushed", None)
    elif end == "finishes":
        person.go_on()
    else:
        Study.objects.update(status="closed")
    assert person.client.get(source).status_code == 404
    assert "lighthouse" not in person.client.get(task.get_absolute_url()).text


def test_after_a_pause_a_worker_gets_their_own_task_again(db):
    crowd = crowd_with(books=2)
    person = Person(crowd)
    person.do()
    Desk(task := person.draw()).page_data()
    leave_alone(person.rater, minutes=6)
    release_idle(crowd.study)
    assert person.draw() == task


def test_a_late_task_of_a_lost_book_does_not_finish_a_worker(db):
    crowd = open_crowd(make_study())
    person = Person(crowd)
    Desk(task := person.draw()).page_data()
    leave_alone(person.rater, minutes=6)
    assert Person(crowd, "next").draw().summary.book == task.summary.book
    annotate(task)
    assert person.draw().summary.book != task.summary.book


def test_the_admin_is_told_if_a_leaver_finishes_while_being_paid(db, admin):
    crowd, client = crowd_with(reward=4), signed_in(admin)
    person = Person(crowd)
    person.do(2)
    person.go_on()
    page = client.post(f"{PAY}mark/", {"amount": f"{person.rater.pk}:2.00", "last_seen": 0}, follow=True)
    assert "now owed less than the page showed" in page.text


def test_someone_who_is_paid_by_bonus_gets_no_code_and_someone_owed_nothing_gets_one(db, admin):
    crowd = crowd_with(reward=4)
    paid, drafting = Person(crowd), Person(crowd, "drafting")
    signed_in(admin).post(f"{PAY}mark/", {"amount": f"{paid.rater.pk}:2.00", "last_seen": 0})
    Desk(drafting.draw()).save("comment", "Thinking.")
    Study.objects.update(status="closed")
    assert [one.go_on(**{"give-up": ""}).context["code"] for one in (paid, drafting)] == ["", crowd.screened_out_code]


def test_handing_back_half_a_book_does_not_finish_a_worker(db):
    person = Person(open_crowd(make_study()))
    person.do()
    Desk(person.draw()).post("hand-back", reason="No.")
    assert person.draw() is not None


def test_someone_who_left_with_a_code_keeps_it(db):
    crowd = crowd_with()
    person = Person(crowd)
    for status, fields in (("closed", {"give-up": ""}), ("open", {})):
        Study.objects.update(status=status)
        assert person.go_on(**fields).context["code"] == crowd.screened_out_code
    assert not person.rater.tasks.exists()


def test_a_reward_that_is_entered_late_does_not_pay_a_leaver_twice(db, admin):
    crowd = crowd_with(rate=2)
    person = Person(crowd)
    person.do()
    pay(signed_in(admin), person)
    crowd.reward = 4
    save_crowd(crowd, crowd.consent.text, ["reward"], None)
    assert (person.draw(), person.go_on().context["code"]) == (None, "")


def test_the_crowd_page_and_the_consent_page_say_how_much_work_there_is(db, admin):
    study = make_study(books=[f"book{n}" for n in range(5)], text="Zed walks on. " * 82)
    crowd = open_crowd(study, tasks_each=3, reward=4)  # a worker has room for one book, of two summaries
    page = signed_in(admin).get(MANAGE).text
    assert "<strong>5 workers</strong>" in page and "<strong>18 min</strong>" in page
    assert "<strong>$20.00</strong>" in page and f'{PAY}">Set the pay rate' in page
    consent = Client().get(crowd.get_absolute_url()).text
    assert "You will do 2 tasks." in consent and "about 18 minutes" in consent

    Person(crowd).do(2)
    assert "<strong>4 workers</strong>" in signed_in(admin).get(MANAGE).text


@pytest.mark.parametrize(("rate", "amount"), [(None, 30), (1, 30), (10, 40)])
def test_the_expected_cost_is_never_less_than_the_rewards(db, admin, rate, amount):
    study, client = crowd_with(rate=rate, reward=15).study, signed_in(admin)
    budget = {"budget": 4, "unit": "books", "seed": 1, "systems": study.systems.get().pk}
    plan = {"per_summary": 1, "double_share": 0, "grouping": "together", "pool": "on"}
    for path, fields in [("assign/sample/", budget), ("assign/", plan)]:
        page = client.post(study.get_absolute_url() + path, fields).text
        assert f"<strong>${amount}.00</strong>" in page
        assert ("rewards of 2 crowd workers" in page) == (amount == 30)


def test_rushed_tasks_do_not_set_the_pace(db, admin):
    crowd, client = crowd_with(books=10, tasks_each=10), signed_in(admin)
    Person(crowd).do(10)
    budget = {"budget": 10, "unit": "books", "seed": 1, "systems": crowd.study.systems.get().pk}
    for seconds, words in [(1, "a rough guess"), (120, "2.0 min per task, the average in this study")]:
        crowd.study.tasks.update(active_seconds=seconds)
        assert words in client.post("/studies/study/assign/sample/", budget).text


def test_the_pay_page_has_totals_and_names_an_uncollected_code(db, admin):
    crowd, client = crowd_with(rate=2, reward=5), signed_in(admin)
    done, halfway = Person(crowd), Person(crowd, "other")
    done.do(2)
    halfway.do()
    assert client.get(PAY).text.count("has not collected their code yet") == 1
    Study.objects.update(status="closed")
    assert [account.is_usually_paid for account in client.get(PAY).context["accounts"]] == [False, True]

    assert done.go_on().context["code"] == crowd.finished_code
    page = client.get(PAY)
    assert "has not collected" not in page.text
    assert re.findall(r">([\d.]+)<", page.text.partition("<tfoot>")[2])[:5] == ["3", "0.00", "6.00", "5.00", "2.00"]


def test_a_worker_is_told_about_pay_when_the_study_closes(db):
    person = Person(crowd_with())
    person.do()
    task = person.draw()
    Study.objects.update(status="closed")
    assert "what to do about your pay" in person.client.get(task.get_absolute_url()).context["data"]["readOnly"]
    page = person.client.get("/work/").text
    assert "The study is closed now." in page and "be paid for the tasks that you did" in page
