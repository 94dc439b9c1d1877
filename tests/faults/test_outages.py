"""The database goes away at each query of a request in turn: before the view, in it, or after it."""

import io
import logging
import threading
from contextlib import contextmanager
from itertools import count

import pytest
from django.db import OperationalError, connection
from django.test import Client

from annotation.models import Study
from plothole.accounts.models import FormReceipt
from tests.builders import make_user, signed_in
from tests.processes import wait_until

TOKEN = {"csrfmiddlewaretoken": "t" * 32}
REFUSED = "connection refused\n\tIs the server running?"


@contextmanager
def database_gone_after(queries):
    """For this thread. It gives the queries that failed."""
    numbers, failed = count(), []

    def fail(execute, sql, *arguments):
        if next(numbers) < queries:
            return execute(sql, *arguments)
        failed.append(sql)
        raise OperationalError(REFUSED)

    with connection.execute_wrapper(fail):
        yield failed


def responses_in_outages(new_client, send):
    for queries in count():
        client = new_client()
        client.raise_request_exception = False
        with database_gone_after(queries) as failed:
            response = send(client)
        if not failed:
            return
        yield client, response


@pytest.fixture
def log(monkeypatch):
    """What the site's own handler writes, as if no outage had come before."""
    (handler,) = [handler for handler in logging.root.handlers if handler.name == "stderr"]
    monkeypatch.setattr(handler, "stream", io.StringIO())
    monkeypatch.setattr(handler.filters[0], "forget_at", 0)
    monkeypatch.setattr("plothole.logs.REPEAT_AFTER_SECONDS", 3600)
    return handler.stream


@pytest.mark.parametrize(("path", "usual"), [("/tasks/", 200), ("/no-such-page/", 404), ("/people/", 403)])
def test_a_page_or_an_error_page_gives_way_to_the_503_page(transactional_db, log, path, usual):
    client = signed_in(make_user("person"))
    responses = [response for _, response in responses_in_outages(lambda: client, lambda client: client.get(path))]
    # Templates take a condition that raises for false, so a page can come out all the same.
    assert {503} <= {response.status_code for response in responses} <= {503, usual}
    assert "The database cannot be reached" in responses[0].text
    assert "Content-Security-Policy" in responses[0]
    assert client.get("/tasks/").status_code == 200  # nobody was signed out
    assert log.getvalue().count("connection refused") == 1
    assert "Service Unavailable" not in log.getvalue()


def test_signing_in_can_be_tried_again(transactional_db, settings, log):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    person = make_user("person")
    person.set_password("a long passphrase")
    person.save()

    def sign_in(client):
        return client.post("/sign-in/", {"username": "person", "password": "a long passphrase"})

    for client, response in responses_in_outages(Client, sign_in):
        assert response.status_code == 503
        assert "a long passphrase" not in response.text
        assert sign_in(client).status_code == 302
    assert "Traceback" not in log.getvalue()


def test_a_form_that_was_cut_off_does_not_hold_up_its_repeat(transactional_db, log):
    admin, threads, statuses = make_user("admin", "admin"), threading.active_count(), set()

    def add_study(client):
        return client.post("/studies/new/", {"name": "Another"} | TOKEN)

    for client, response in responses_in_outages(lambda: signed_in(admin), add_study):
        statuses.add(response.status_code)
        wait_until(lambda: threading.active_count() <= threads)
        assert not FormReceipt.objects.filter(is_finished=False).exists()
        assert add_study(client).status_code == 302
        assert Study.objects.count() == 1
        FormReceipt.objects.all().delete()
        Study.objects.all().delete()
    assert statuses == {503, 302}  # the second where only the receipt was left to write
    assert "Traceback" not in log.getvalue()


def test_a_download_that_is_cut_off_fails_and_logs_a_line(study, admin, log):
    response = signed_in(admin).get("/studies/study/export/", {"table": "all"})
    with database_gone_after(3), pytest.raises(OperationalError) as raised:
        b"".join(response.streaming_content)
    logging.getLogger("waitress").error("Exception while serving", exc_info=raised.value)
    assert log.getvalue().endswith("The database failed: connection refused\n")


def test_another_error_keeps_its_500_and_its_traceback(first, monkeypatch, log):
    monkeypatch.setattr("plothole.views.studies_of", None)
    client = signed_in(first)
    client.raise_request_exception = False
    assert client.get("/").status_code == 500
    assert "Traceback" in log.getvalue()


@pytest.mark.parametrize(("fields", "is_sent_again"), [({}, True), ({"give-up": ""}, False)])
def test_only_a_draw_is_sent_again_and_never_by_going_back(transactional_db, log, fields, is_sent_again):
    client = signed_in(make_user("person"))
    client.raise_request_exception = False
    with database_gone_after(0):
        response = client.post("/work/", TOKEN | fields)
    assert (response.status_code, "retry.js" in response.text) == (503, is_sent_again)
    assert "no-store" in response["Cache-Control"]
