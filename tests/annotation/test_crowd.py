import io
import zipfile

import pytest
from django.core.management import call_command
from django.test import Client

from annotation.assignment.plans import apply_plan
from annotation.crowd import workers as crowds
from annotation.crowd.entry import set_consent
from annotation.models import Event, Worker
from annotation.planning.annotating import AnnotationDesign
from annotation.review.qualification import decide
from plothole.accounts.models import User
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection
from plothole.exchange.exports.table import TABLES
from tests.builders import Desk, annotate, enter, make_study, open_crowd, rows_of, signed_in

ID = "5f1e2d3c4b5a69788796a5b4"
MANAGE = "/studies/study/people/crowd/"


@pytest.fixture
def crowd(db):
    return open_crowd(make_study(books=[f"book{n}" for n in range(6)], systems=["alpha-system"]), questions="Age?")


def next_task_for(client):
    client.post("/work/")
    return Worker.objects.get(rater__user=client.session["_auth_user_id"]).rater.tasks.latest("pk")


def come_back(crowd, code):
    return Client().post(crowd.get_absolute_url(), {"return": "", "back-outside_id": ID.upper(), "back-code": code})


def test_looking_and_declining_store_nothing_and_no_code_comes_before_it_is_earned(crowd):
    client, link = Client(), f"{crowd.get_absolute_url()}?PROLIFIC_PID={ID}"
    seen = [client.get(link).text]
    declined = client.post(link, {"decline": ""}).text
    assert f"complete?cc={crowd.no_consent_code}" in declined and not User.objects.exists()
    enter(crowd, ID, client)
    for _ in range(2):
        seen += [client.get("/work/", {"waiting": 1}).text, client.post("/work/", {"give-up": ""}, follow=True).text]
        task = next_task_for(client)
        seen.append(client.get(task.get_absolute_url()).text)
        annotate(task)
    for code in (crowd.finished_code, crowd.screened_out_code):
        assert code not in "".join([declined, *seen])
    assert f"complete?cc={crowd.finished_code}" in client.post("/work/", follow=True).text
    client.post("/tasks/draw/", {"study": "study"})
    client.post(f"{task.get_absolute_url()}take-back/")
    assert list(crowd.study.tasks.values_list("status", flat=True)) == ["submitted"] * 2


def test_an_id_gives_no_session_but_the_return_code_does(crowd, admin):
    own = enter(crowd, ID).client
    task, code = next_task_for(own), own.get("/work/").context["return_code"]
    stranger = enter(crowd, ID.upper())
    assert "has entered already" in stranger.text and Worker.objects.count() == 1
    assert stranger.client.get(task.get_absolute_url()).status_code == 302
    assert enter(crowd, "another").client.get(task.get_absolute_url()).status_code == 404
    assert "do not match" in come_back(crowd, "0000").text
    assert come_back(crowd, f" {code.upper()} ").client.get(task.get_absolute_url()).status_code == 200
    renewed = signed_in(admin).post(f"{MANAGE}{task.rater.worker.pk}/code/").context["code"]
    assert own.get("/work/").url.startswith("/sign-in/") and come_back(crowd, code).status_code == 200
    assert come_back(crowd, renewed).url == "/work/"
    assert "Too many attempts" in [come_back(crowd, "0000") for _ in range(6)][-1].text


def test_the_same_submission_again_is_the_same_worker(crowd):
    replies = [enter(crowd, ID, csrfmiddlewaretoken="once") for _ in range(2)]
    assert [reply.url for reply in replies] == ["/work/"] * 2 and Worker.objects.count() == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"most_workers": 1}, "is full"),
        ({"most_per_address": 1}, "Too many people"),
        ({"is_on": False}, "not accepting new workers"),
    ],
)
def test_entry_is_refused_and_those_inside_go_on(crowd, change, reason):
    inside = enter(crowd, ID).client
    open_crowd(crowd.study, **change)
    assert reason in enter(crowd, "another").text and Worker.objects.count() == 1
    assert next_task_for(inside).status == "assigned"


def test_consent_is_recorded_with_the_version_that_was_read(crowd):
    enter(crowd, "early")
    set_consent(crowd, "New terms.")
    refused = enter(crowd, ID, consent_version=1)
    assert "has just changed" in refused.text and 'name="consent_version" value="2"' in refused.text
    enter(crowd, ID, **dict.fromkeys(refused.context["form"].questions, "30"))
    assert [(row["consent_version"], row["answers"]) for row in rows_of(crowd.study, "workers")] == [
        (1, []),
        (2, ["Age? 30"]),
    ]


def test_an_id_stands_in_no_export_and_no_log_and_plans_pass_workers_over(crowd, first):
    annotate(next_task_for(enter(crowd, ID).client))
    out = io.BytesIO()
    for table in TABLES:
        export(out, table, "csv", Selection(crowd.study, names=True), None)
    export(bundle := io.BytesIO(), "all", "zip", Selection(crowd.study, names=True), None)
    archive = zipfile.ZipFile(bundle)
    everything = out.getvalue() + b"".join(map(archive.read, archive.namelist())) + str(Event.objects.values()).encode()
    assert b"annotator-1" in everything and ID.encode() not in everything
    crowd.study.raters.create(name="team", user=first, is_member=True)
    assert apply_plan(crowd.study, AnnotationDesign(), None) == first.raters.get().tasks.count() == 5


def test_handing_everything_back_earns_no_completion_code(crowd):
    client = enter(crowd, ID).client
    annotate(next_task_for(client))
    for _ in range(crowds.MOST_HANDED_BACK + 1):
        Desk(next_task_for(client)).post("hand-back", reason="No")
    page = client.post("/work/", follow=True)
    assert page.context["code"] == "" and "return your submission" in page.text


def test_a_closed_study_gives_no_completion_code_for_half_the_work(crowd):
    client = enter(crowd, ID).client
    annotate(next_task_for(client))
    next_task_for(client)
    crowd.study.status = "closed"
    crowd.study.save()
    assert "closed now" in client.post("/work/", follow=True).text


def test_the_command_prints_one_link_until_an_admin_replaces_it(study, admin):
    def printed():
        call_command("invite", "--open", stdout=(out := io.StringIO()), stderr=io.StringIO())
        return out.getvalue().strip().removeprefix("http://127.0.0.1:8000")

    link = printed()
    assert printed() == link and "no task available" in Client().get(link).text
    signed_in(admin).post(MANAGE, {"link": "replace"})
    assert Client().get(link).status_code == 410 and printed() != link


def test_a_workers_page_follows_an_admins_decision_either_way(crowd):
    client = enter(crowd, ID).client
    rater = Worker.objects.get().rater
    decide(rater, "failed", None)
    assert client.get("/work/").context["code"] == crowd.screened_out_code
    decide(rater, "passed", None)
    open_crowd(crowd.study, tasks_each=5)
    assert client.get("/work/").context["code"] == ""
    for _ in range(2):
        annotate(next_task_for(client))
    decide(rater, "failed", None)
    assert client.post("/work/", follow=True).context["code"] == crowd.finished_code
