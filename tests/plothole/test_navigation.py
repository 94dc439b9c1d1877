"""Where each role lands, which links a page offers, and the next step that the Overview names."""

import lxml.html

from annotation.assignment.plans import apply_plan
from annotation.planning.annotating import AnnotationDesign
from annotation.studies.members import add_members
from annotation.studies.setup import set_status
from plothole.accounts.models import User
from plothole.accounts.people import admin_without_a_way_in
from plothole.sample import add_sample_once
from tests.builders import (
    add_summaries,
    annotate,
    assign,
    make_study,
    make_user,
    open_crowd,
    person_in,
    set_practice,
    signed_in,
)

PLACES = ["Overview", "Set up", "Annotators and tasks", "Judge", "Results", "Export"]


def rows_of_links(client, address):
    page = lxml.html.fromstring(client.get(address, follow=True).text)
    return [[link.text for link in row.iter("a")] for row in page.iter("nav")]


def landing_of(user):
    return signed_in(user).get("/", follow=True).request["PATH_INFO"]


def test_the_first_admin_lands_on_making_a_study_with_or_without_the_sample(db):
    founder = admin_without_a_way_in()
    assert rows_of_links(signed_in(founder), "/") == [["Studies", "Library", "Accounts", "Models"]]
    add_sample_once()
    page = signed_in(founder).get("/", follow=True)
    assert 'href="/studies/new/"' in page.text
    assert "Open the sample study" in page.text


def test_each_role_lands_on_its_next_step(study, first):
    empty = make_study("empty", books=())
    assert landing_of(first) == "/tasks/"
    assert landing_of(person_in(empty, "student", "admin", "researcher")) == "/studies/empty/"
    assert landing_of(person_in(empty, "early-reader", "researcher")) == "/studies/empty/import/"
    assert landing_of(person_in(study, "reader", "researcher")) == "/studies/study/results/"
    lead = person_in(study, "lead", "admin", "annotator")
    assign(study, lead, "one")
    assert landing_of(lead) == "/tasks/"


def test_a_study_shows_one_row_and_a_second_inside_a_place(study):
    client = signed_in(make_user("lead", "admin", "researcher"))
    assert rows_of_links(client, "/studies/study/") == [PLACES]
    assert rows_of_links(client, "/studies/study/export/") == [PLACES]
    assert rows_of_links(client, "/studies/study/log/") == [
        PLACES,
        ["Contents", "Import", "Settings", "Practice", "Log"],
    ]
    for page in ("assign/grid", "assign/sample", "tasks/agreed", "results", "judge"):
        assert len(rows_of_links(client, f"/studies/study/{page}/")) == 2


def test_a_role_is_offered_only_its_own_places(study):
    reader = signed_in(person_in(study, "reader", "researcher"))
    assert rows_of_links(reader, "/studies/study/export/") == [["Import", "Judge", "Results", "Export"]]
    manager = signed_in(person_in(study, "manager", "admin"))
    assert rows_of_links(manager, "/studies/study/export/") == [[*PLACES[:3], "Export"]]


def test_the_crowd_and_qualification_appear_once_they_are_used(admin):
    study = make_study()
    client = signed_in(admin)
    always = ["Annotators", "Assign", "Validation", "Tasks"]
    assert rows_of_links(client, "/studies/study/tasks/")[1] == [*always, "Time and pay"]
    set_practice(study, admin, "one", "Zed")
    open_crowd(study)
    assert rows_of_links(client, "/studies/study/tasks/")[1] == [*always, "Crowd", "Qualification", "Time and pay"]


def test_the_overview_names_the_next_step_from_start_to_end(first):
    client = signed_in(make_user("lead", "admin", "researcher"))

    def next_step():
        page = lxml.html.fromstring(client.get("/studies/study/").text)
        return page.get_element_by_id("next-step").find_class("primary")[0].text

    study = make_study(books=(), status="draft")
    assert next_step() == "Import a spreadsheet"
    add_summaries(study, ["one", "two"])
    assert next_step() == "Get a link for annotators"
    add_members(study, [first], None)
    assert next_step() == "Assign the texts"
    assign(study, first, "one")
    assert next_step() == "Assign the remaining tasks"
    apply_plan(study, AnnotationDesign(), None)
    assert next_step() == "Open the study"
    set_status(study, "open", None)
    assert next_step() == "Follow the tasks"
    for task in study.tasks.all():
        annotate(task)
    assert next_step() == "Read the results"
    assert "Plan validation" not in client.get("/studies/study/").text
    add_members(study, [make_user("colleague")], None)
    assert "Plan validation" in client.get("/studies/study/").text


def test_an_empty_study_can_be_handed_to_a_student(admin):
    make_study(books=())
    client = signed_in(admin)
    page = lxml.html.fromstring(client.get("/studies/study/").text)
    (address,) = page.xpath("//a[text()='Invite someone to run this study']/@href")
    form = lxml.html.fromstring(client.get(address).text)
    roles = form.xpath("//input[@name='roles' and @checked]/@value")
    client.post(address, {"people": "student", "roles": roles})
    assert landing_of(User.objects.get(username="student")) == "/studies/study/"
    assert roles == ["admin", "researcher"]
    assert "student" in client.get("/studies/").text
