from datetime import date, timedelta
from decimal import Decimal

from django.utils import timezone

from annotation.assignment.pace import Pace
from annotation.crowd import pay
from annotation.desk.reopening import put_back, reopen_tasks
from annotation.models import Crowd, Study, Worker
from tests.builders import annotate, assign, enter, make_study, open_crowd, rows_of, signed_in

PAGE = "/studies/study/people/pay/"


def test_bonus_lines_leave_out_the_reward_and_what_was_paid(db, admin):
    study = make_study(systems=["alpha-system"], pay_rate=12)
    crowd, client = open_crowd(study, tasks_each=1, reward=Decimal("2.50")), signed_in(admin)
    theirs = enter(crowd, "abc123").client
    theirs.post("/work/")
    annotate(study.tasks.get())
    theirs.post("/work/")
    study.tasks.update(active_seconds=900_000)  # more than has passed
    Worker.objects.update(consented_at=study.tasks.get().touched_at - timedelta(minutes=30))
    Crowd.objects.update(reward=5)  # for those who finish from now on
    rater = study.raters.get().pk
    assert client.post(f"{PAGE}mark/", {"rater": rater}).context["blocks"] == [("", "abc123,3.50")]
    marked = {"amount": f"{rater}:3.50", "last_seen": 0}
    client.post(f"{PAGE}mark/", marked)
    assert "marked as paid meanwhile" in client.post(f"{PAGE}mark/", marked, follow=True).text
    assert [(row["paid"], row["owed"], row["hourly"]) for row in rows_of(study, "pay")] == [(6, 0, 12)]
    client.post(PAGE, {"save": "", "pay_rate": "7", "pay_unit": "task", "currency": "£", "reprices": "on"})
    assert client.post(f"{PAGE}mark/", {"rater": rater}).context["blocks"] == [("", "abc123,1.00")]
    client.post(f"{PAGE}mark/", {"undo": client.get(PAGE).context["payments"][0]["last"]})
    study.refresh_from_db()
    (account,) = pay.accounts_of(study)
    assert account.owed == Decimal("4.50")
    assert [len(block.lines.splitlines()) for block in pay.bonus_lines([account] * 401)] == [200, 200, 1]


def test_the_expected_finish_follows_the_last_week():
    now = timezone.now()
    moments = [now - timedelta(days=days, hours=1) for days in (30, 29, 6, 5, 4, 3, 2, 1, 0)]
    pace = Pace(moments, 9, 23, (now + timedelta(days=10)).date(), now)
    assert (pace.finish, pace.is_late) == (now + timedelta(days=14), True)
    assert pace.chart()["ahead"].endswith("100.0,0.0")
    assert Pace(moments[:2], 2, 23, date(2000, 1, 1), now).finish is None


def test_a_reminder_goes_to_each_person_with_work_left(study, admin, first, second, settings, mailoutbox):
    settings.MAIL_URL = "set"
    first.email = "first@example.org"
    first.save()
    assign(study, first, "one")
    assign(study, second, "two")
    client = signed_in(admin)
    client.post(PAGE, {"save": "", "due_date": "2030-01-02", "pay_unit": "hour", "currency": "$"})
    text = client.get(PAGE).context["reminder"]["text"].value()
    assert "2030" in text and "Due on" in client.get("/studies/study/").text
    assert "the email failed: second-person" in client.post(PAGE, {"remind": "", "text": text}, follow=True).text
    assert [(mail.to, mail.body) for mail in mailoutbox] == [(["first@example.org"], text)]


def test_a_reopened_task_earns_nothing_until_it_is_put_back(study, task):
    Study.objects.update(pay_rate=2, pay_unit="task")
    study.refresh_from_db()
    annotate(task)
    reopen_tasks(study, study.tasks.filter(pk=task.pk), None)
    assert sum(row["earned"] for row in rows_of(study, "pay")) == 0
    put_back(study, study.tasks.filter(pk=task.pk), None)
    assert sum(row["earned"] for row in rows_of(study, "pay")) == 2
