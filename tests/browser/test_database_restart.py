"""PostgreSQL stops and comes back, while people are at work."""

from contextlib import closing

import pytest
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, ConnectionHandler, connection
from playwright.sync_api import expect

from annotation.assignment.pool import open_pool
from annotation.models import Task
from annotation.planning.annotating import AnnotationDesign
from plothole import environment
from summarization.common.database import using
from tests.browser.desk import DeskPage
from tests.builders import assign, make_study, make_user, open_crowd, session_of
from tests.postgres import Cluster, find_programs
from tests.processes import Installation, Visitor

pytestmark = pytest.mark.once


@pytest.fixture
def cluster():
    if not find_programs():
        pytest.skip("PostgreSQL is not installed.")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def site(cluster, chromium, tmp_path, django_db_blocker):
    """The server, and the test's own queries, use a cluster that the test may stop."""
    own = ConnectionHandler({DEFAULT_DB_ALIAS: environment.database(cluster.url)})[DEFAULT_DB_ALIAS]
    installation = Installation(tmp_path, cluster.url, PLOTHOLE_SECRET_KEY=settings.SECRET_KEY)
    with django_db_blocker.unblock(), closing(own), using(own), installation:
        installation.serve("--no-worker")
        yield installation


def test_a_save_a_submission_and_a_draw_go_through_afterwards(site, cluster, new_page):
    saver, submitter, drawer, reader = map(make_user, ("saver", "submitter", "drawer", "reader"))
    study = make_study(books=["one", "two", "three"], people=[saver, submitter, drawer], systems=["alpha"])
    (saved,), (submitted,) = assign(study, saver, "one"), assign(study, submitter, "two")
    open_pool(study, AnnotationDesign(), 60, None)
    crowd = open_crowd(make_study("crowd", ["four"], systems=["beta"]))
    saving, submitting = DeskPage(new_page(saver)).open(saved), DeskPage(new_page(submitter)).open(submitted)
    drawing, working, reading = new_page(drawer), new_page(), new_page(reader)
    drawing.goto("/tasks/")
    working.goto(f"{crowd.get_absolute_url()}?PROLIFIC_PID=worker")
    working.get_by_role("button", name="I agree").click()
    expect(working.get_by_role("button", name="Start")).to_be_visible()
    visitor, logged_before = Visitor(site.port, session_of(reader)), len(site.output)
    connection.close()

    cluster.control("stop")
    try:
        statuses = {visitor.request(path)[0] for path in ("/tasks/", "/sign-in/", "/health/") * 30}
        saving.write_note("Zed", "Saved?")
        submitting.write_note("Zed", "Submitted?")
        submitting.page.locator("#submit").click()
        drawing.get_by_role("button", name="Take a task").click()
        working.get_by_role("button", name="Start").click()
        reading.goto("/tasks/")
        assert statuses == {503}
        expect(saving.page.locator("#save-state")).to_have_text("Offline")
        expect(submitting.page.locator("#toast")).to_contain_text("as soon as the server answers")
        for page in (drawing, working, reading):
            expect(page.get_by_role("heading")).to_have_text("The database cannot be reached")
    finally:
        cluster.control("start")

    assert [note["question"] for note in saving.saved_notes()] == ["Saved?"]
    expect(submitting.page.get_by_text("The previous task was submitted.")).to_be_visible()
    assert submitted.annotations.get().question == "Submitted?"
    for page in (drawing, working):
        expect(page.locator("#save-state")).to_have_text("Saved")
    assert Task.objects.filter(assigned_by="pool").count() == 2
    expect(reading).not_to_have_title("Unavailable · Plothole")
    log = site.output[logged_before:]
    assert "Traceback" not in log
    assert 0 < log.count("The database failed") <= len(log.splitlines()) < 20, log
