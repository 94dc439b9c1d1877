import re
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest
from aiosmtpd.controller import Controller
from django.core.management import call_command
from django.test import Client

from annotation.models import Event
from plothole.accounts.links import issue_link
from plothole.accounts.models import User
from tests.builders import signed_in
from tests.processes import free_port

PASSWORD = "a long passphrase"


@pytest.mark.parametrize("way", ["page", "command"])
def test_a_reset_ends_the_password_and_sessions_at_once(first, admin, way):
    first.set_password(PASSWORD)
    first.save()
    browser = signed_in(first)
    if way == "page":
        signed_in(admin).post(f"/people/{first.pk}/link/")
    else:
        call_command("invite", first.username)
    assert browser.get("/tasks/").status_code == 302
    assert "do not match" in Client().post("/sign-in/", {"username": first.username, "password": PASSWORD}).text


def test_reactivating_revives_no_session_and_the_log_tells_the_two_apart(first, admin):
    browser = signed_in(first)
    for active in ({}, {"is_active": "on"}):
        signed_in(admin).post(f"/people/{first.pk}/", {"is_annotator": "on"} | active)
    assert browser.get("/tasks/").status_code == 302
    assert list(Event.objects.values_list("action", flat=True)) == ["reactivated", "deactivated"]


def test_a_new_password_ends_the_link(first):
    link = issue_link(first)
    signed_in(first).post("/password/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert Client().get(link).status_code == 410


def test_an_existing_account_gains_a_role_only_after_a_question(first, admin):
    fields = {"people": first.username.upper(), "roles": "admin"}
    page = signed_in(admin).post("/people/invite/", fields).text
    assert ("already has an account" in page, User.objects.get(pk=first.pk).is_admin) == (True, False)
    answer = re.search(r'type="checkbox" name="agreed_gains" value="(\w+)"', page)[1]
    signed_in(admin).post("/people/invite/", fields | {"agreed_gains": answer})
    assert User.objects.get(pk=first.pk).is_admin


@pytest.mark.parametrize(
    ("people", "said"),
    [("Reader\nreader", "twice"), ("One, Two, Three", "several people"), ("a@b.org\nA@b.org", "more than once")],
)
def test_no_people_become_one_account_in_silence(admin, people, said):
    assert said in signed_in(admin).post("/people/invite/", {"people": people, "roles": "annotator"}).text


class Mailbox:
    def __init__(self):
        self.received = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("unknown"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.received += envelope.rcpt_tos
        return "250 OK"


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
def test_one_refused_address_holds_up_no_other_mail_over_tls(admin, settings, tmp_path, monkeypatch, scheme):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mail -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    tls = {"ssl_context": context} if scheme == "smtps" else {"tls_context": context, "require_starttls": True}
    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=free_port(), **tls)
    settings.MAIL_URL = urlsplit(f"{scheme}://127.0.0.1")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    settings.EMAIL_USE_TLS, settings.EMAIL_USE_SSL = scheme == "smtp+tls", scheme == "smtps"
    server.start()
    try:
        people = "unknown@example.org\nknown@example.org"
        page = signed_in(admin).post("/people/invite/", {"people": people, "roles": "annotator"})
    finally:
        server.stop()
    assert (mailbox.received, "refused this one" in page.text) == (["known@example.org"], True)
