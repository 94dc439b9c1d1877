from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from annotation.assignment.plans import apply_plan
from annotation.planning.annotating import AnnotationDesign
from annotation.studies.members import add_members
from scoring.results.caching import forget_all
from scoring.results.pages import PAGES
from tests.builders import add_summaries, annotate, make_book, make_study, make_user, note, person_in, signed_in
from tests.plothole.routes import EVERYONE, REDIRECTS, WHO_MAY, addresses, all_routes


def once(role):
    return pytest.param(role, marks=pytest.mark.once)


def is_let_in(name, address, response):
    """A redirect must lead either to signing in, or to where that route's own work ends."""
    if response.status_code != 302:
        assert response.status_code in (200, 403, 404, 410, 422), name
        return response.status_code not in (403, 404)
    if response.url in (f"/sign-in/?next={address}", f"/admin/login/?next={address}"):
        return False
    assert resolve(urlsplit(response.url).path).url_name in REDIRECTS.get(name, ()), name
    return True


def test_every_route_is_in_the_table():
    assert all_routes().keys() == WHO_MAY.keys()


@pytest.mark.parametrize(
    "role", ["annotator", "study-admin", *map(once, sorted(EVERYONE - {"annotator", "study-admin"}))]
)
def test_each_role_reaches_its_routes_and_no_others(full_study, first, researcher, admin, role):
    outsider = make_user("outsider")
    elsewhere = make_study("elsewhere", people=[outsider])
    user = {
        "stranger": None,
        "annotator": first,
        "outsider": outsider,
        "worker": full_study.crowd.workers.get().rater.user,
        "researcher": researcher,
        "admin": admin,
        "neighbour": person_in(elsewhere, "neighbour", "admin", "researcher", "annotator"),
        "study-admin": person_in(full_study, "study-admin", "admin"),
        "study-researcher": person_in(full_study, "study-researcher", "researcher"),
    }[role]
    for name, address in addresses(full_study, first, researcher).items():
        let_in = set()
        for method in ("get", "post"):
            with transaction.atomic():
                body = (
                    {"data": "{}", "content_type": "application/json"}
                    if name.startswith("task-") and method == "post"
                    else {}
                )
                response = getattr(signed_in(user) if user else Client(), method)(address, **body)
                transaction.set_rollback(True)
            if response.status_code != 405:
                let_in.add(is_let_in(name, address, response))
        assert (True in let_in) == (role in WHO_MAY[name]), name


@pytest.mark.once
def test_every_write_needs_a_csrf_token(full_study, first, researcher):
    client = Client(enforce_csrf_checks=True)
    client.force_login(make_user("all-roles", "admin", "researcher", "annotator"))
    assert {client.post(address).status_code for address in addresses(full_study, first, researcher).values()} == {403}


@pytest.mark.once
def test_markup_and_template_syntax_stay_text_on_every_page(full_study, first, second, researcher):
    first.is_admin = first.is_researcher = True
    first.save()
    paths = [*addresses(full_study, first, researcher).values(), *(f"/studies/study/results/{page}/" for page in PAGES)]
    pages = [signed_in(first).get(path) for path in paths]
    pages += [signed_in(second).get(task.get_absolute_url()) for task in full_study.tasks.filter(rater__user=second)]
    texts = [page.text for page in pages if "html" in page["Content-Type"]]
    assert sum("&lt;script&gt;alert" in text for text in texts) > 35
    assert any("<strong>Bold</strong>" in text for text in texts)
    for text in texts:
        assert not [part for part in ("<script>alert", ">7007", 'href="javascript', "<img") if part in text]
    assert all("default-src 'self'" in page["Content-Security-Policy"] for page in pages)


def test_odd_queries_break_no_page(full_study, first, researcher):
    client = signed_in(make_user("all-roles", "admin", "researcher", "annotator"))
    names = "q page columns person system rater kind type show study book judge verdict reason criterion baseline token"
    names += " part books limit from against marked first second"
    odd = dict.fromkeys(names.split(), "\0'%_\\" + "9" * 30)
    assert all(client.get(path, odd).status_code < 500 for path in addresses(full_study, first, researcher).values())


def test_no_page_needs_more_queries_as_the_data_grows(full_study, first, researcher):
    first.is_admin = first.is_researcher = True
    first.save()
    client, paths = signed_in(first), addresses(full_study, first, researcher).values()

    def counts():
        found = {}
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                client.get(path)
            found[path] = len(queries)
        return found

    forget_all()  # an earlier test's study can have the very same rows
    before = counts()
    add_summaries(full_study, [f"book{n}" for n in range(60)])
    add_members(full_study, [make_user(f"person{n}") for n in range(60)], None)
    apply_plan(full_study, AnnotationDesign(), None)
    for task in full_study.tasks.filter(kind="annotate", purpose="work", status="assigned")[:8]:
        annotate(task, note(task, "Zed"))
    for n in range(5):
        make_study(f"study{n}", books=())
        make_book(f"text{n}", 1)
    # The overview's checklist asks one more question once every summary has an annotator.
    assert {path: count for path, count in counts().items() if count > before[path] + 1} == {}
    for path in (
        "/books/",
        "/people/",
        *(f"/studies/study/{p}/" for p in ("contents", "people", "tasks", "summaries", "assign/grid")),
    ):
        assert len(client.get(path).context["page"]) == 50
        last = "person59" if "people" in path else "book59"  # a worker's random name may hold the digits alone
        assert len(client.get(path, {"q": last}).context["page"]) in (1, 2)


def test_opening_and_saving_take_few_queries(task, first, django_assert_max_num_queries):
    client = signed_in(first)
    with django_assert_max_num_queries(8):
        client.get(task.get_absolute_url())
    body = {"changes": {"note:1": {"value": note(task, "Zed"), "clock": {"tab": 1}}}}
    with django_assert_max_num_queries(9):  # two are the test's own savepoint
        client.post(f"{task.get_absolute_url()}save/", body, content_type="application/json")
