import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.core import serializers
from django.test import Client
from django.utils import timezone

from plothole.accounts.links import issue_link
from plothole.accounts.models import SignInAttempt, SignInLink, User
from plothole.accounts.name_lists import parse_people
from plothole.accounts.people import admin_without_a_way_in
from summarization.errors import Refused
from tests.builders import signed_in

PASSWORD = "a long passphrase"


def invite(admin, people):
    page = signed_in(admin).post("/people/invite/", {"people": people, "roles": ["annotator"]})
    return re.findall(r"/join/[\w-]+/", page.text), page


def test_a_link_survives_a_mail_scanner_and_works_once(admin):
    (link,), _ = invite(admin, "New@Example.org")
    assert link.split("/")[2] not in serializers.serialize("json", SignInLink.objects.all())
    assert [Client().get(link).status_code for _ in range(2)] == [200, 200]
    assert "too short" in Client().post(link, {"password": "short"}).text
    newcomer = Client()
    newcomer.post(link, {"password": PASSWORD})
    assert newcomer.get("/tasks/").status_code == 200
    assert Client().post(link, {"password": "another long phrase"}).status_code == 410
    assert Client().post("/sign-in/", {"username": "NEW@example.org", "password": PASSWORD}).status_code == 302


def test_a_link_expires_is_replaced_and_stays_out_of_the_log(first, caplog):
    old, new = issue_link(first), issue_link(first)
    assert (Client().get(old).status_code, Client().get(new).status_code) == (410, 200)
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert Client().get(new).status_code == 410
    assert "/join/…" in caplog.text
    assert new not in caplog.text


def test_a_reset_signs_other_browsers_out(first, admin):
    before = signed_in(first)
    link = re.search(r"/join/[\w-]+/", signed_in(admin).post(f"/people/{first.pk}/link/").text)[0]
    after = Client()
    after.post(link, {"password": PASSWORD})
    assert before.get("/tasks/").status_code == 302
    change = {"old_password": PASSWORD, "new_password1": "one more phrase", "new_password2": "one more phrase"}
    assert after.post("/password/", change, follow=True).request["PATH_INFO"] == "/tasks/"


def test_a_pasted_list_in_any_usual_form():
    people = parse_people(
        '"Reader, One" <one@example.org>\r\n\nReader Two\ttwo@example.org\n'
        "a@example.org; b@example.org\nThird Reader\nONE@example.org"
    )
    assert [(person.username, person.name) for person in people] == [
        ("one@example.org", "Reader One"),
        ("two@example.org", "Reader Two"),
        ("a@example.org", ""),
        ("b@example.org", ""),
        ("third.reader", "Third Reader"),
    ]
    with pytest.raises(Refused, match="Line 2"):
        parse_people("fine\nbroken@")


def test_mail_is_used_if_it_is_set_up(admin, settings, mailoutbox):
    invite(admin, "quiet@example.org")
    settings.MAIL_URL = urlsplit("smtp://127.0.0.1")
    (link,), page = invite(admin, "one@example.org")
    assert [(mail.to, link in mail.body) for mail in mailoutbox] == [(["one@example.org"], True)]
    assert "Sent by mail" in page.text


def test_deactivating_ends_access_at_once_and_keeps_the_work(task, first, admin):
    client, link = signed_in(first), issue_link(first)
    signed_in(admin).post(f"/people/{first.pk}/", {"is_annotator": "on"})
    assert (client.get(task.get_absolute_url()).status_code, Client().get(link).status_code) == (302, 410)
    assert task.rater.tasks.count() == 2


def test_an_admin_cannot_lock_themselves_out(admin):
    assert "your own access" in signed_in(admin).post(f"/people/{admin.pk}/", {"is_active": "on"}).text


def test_guessing_is_throttled(first):
    first.set_password(PASSWORD)
    first.save()

    def attempt(password, address="127.0.0.1"):
        return Client(REMOTE_ADDR=address).post("/sign-in/", {"username": first.username, "password": password})

    assert all("do not match" in attempt("wrong").text for _ in range(5))
    assert "Too many attempts" in attempt(PASSWORD).text
    SignInAttempt.objects.update(made_at=timezone.now() - timedelta(minutes=16))
    assert attempt(PASSWORD).status_code == 302
    assert Client().post("/admin/login/", {"username": first.username, "password": PASSWORD}).url == "/sign-in/"


def test_a_new_installation_has_no_password_to_guess(db):
    admin = admin_without_a_way_in()
    assert (admin.has_usable_password(), User.objects.count()) == (False, 1)
    admin.set_password(PASSWORD)
    admin.save()
    assert admin_without_a_way_in() is None
