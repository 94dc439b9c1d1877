"""Someone who runs one study. The table of routes says which pages they reach."""

import io
import re
from contextlib import suppress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from annotation.studies.contents import choose_systems
from plothole.accounts.models import User
from plothole.exchange.tokens import make_token
from summarization.errors import Refused
from summarization.models import Run
from tests.builders import (
    endpoint_of,
    import_files,
    make_book,
    make_source_study,
    make_study,
    make_user,
    person_in,
    set_practice,
    signed_in,
)
from tests.plothole.routes import addresses
from tests.summarization.running import summarize

SECRET = "hidden-"


@pytest.fixture
def student(study):
    return person_in(study, "student", "admin", "researcher")


def judge(model, slug, system):
    options = {"provider": "openai", "model": "test-model", "base_url": model.url, "stderr": io.StringIO()}
    call_command("judge", f"--system={system}", study=slug, **options)
    return Run.objects.latest("pk")


def invite(client, name, *roles, study="study"):
    """The page that follows, once any question is answered."""
    address, fields = f"/studies/{study}/people/invite/", {"people": name, "roles": roles}
    page = client.post(address, fields).text
    if question := re.search(r'name="agreed_gains" value="(\w+)"', page):
        assert "They are the same people" in page and "Agreed gains" not in page
        return client.post(address, fields | {"agreed_gains": question[1]}).text
    return page


@pytest.mark.once
def test_no_page_of_theirs_names_anything_of_another_study(full_study, first, researcher, student, model):
    paths = addresses(full_study, first, researcher).values()
    other = make_study(f"{SECRET}study", [f"{SECRET}book"], [make_user(f"{SECRET}person")], [f"{SECRET}system"])
    person_in(other, f"{SECRET}admin", "admin")
    with suppress(Refused):  # the model's replies are no verdicts here, but there is a run
        judge(model, other.slug, f"{SECRET}system")
    client = signed_in(student)
    pages = [client.get(path, follow=True) for path in paths]
    assert sum(page.status_code == 200 for page in pages) > 45
    assert [page.request["PATH_INFO"] for page in pages if SECRET in page.text.lower()] == []


def test_they_see_their_own_runs_and_texts_alone(study, student, model):
    other = make_study("other", text="The printer jams.")
    client = signed_in(student)
    for one, status in ((study, 200), (other, 404)):
        run, summary = judge(model, one.slug, "alpha-system"), one.summaries.first()
        paths = [row.get_absolute_url() for row in (run, summary, summary.system)] + [f"/runs/{run.pk}/calls/"]
        assert {client.get(path).status_code for path in paths} == {status}
    assert len(client.get("/runs/").context["page"]) == 1
    client.post("/studies/study/contents/", {"save": "", "shown": "", "systems": summary.system_id})
    assert study.systems.count() == 2


def test_the_chart_across_studies_shows_only_studies_that_one_may_read(study, student, researcher):
    for one in (study, make_source_study()):
        import_files(one, {"r.json": [{"book": "one", "system": "alpha-system", "rater": "r", "failed_sentences": []}]})
    shown = ["Across studies" in signed_in(user).get("/studies/study/results/").text for user in (researcher, student)]
    assert shown == [True, False]


def upload(client, rows):
    address = "/studies/study/import/"
    form = client.post(address, {"uploads": SimpleUploadedFile("rows.csv", rows.encode())}).context["form"]
    return client.post(address, {"kept": form.data["kept"], "confirm": ""})


def test_their_import_takes_nothing_from_the_library_and_changes_no_shared_summary(study, student, model):
    client = signed_in(student)
    make_book("kept", 1)
    assert upload(client, "book,system,summary\nkept,mine,Zed comes.").status_code == 302
    assert study.summaries.get(system__name="mine").book.words == 0

    system = summarize(endpoint_of(model), [make_book("tale", 1)], name="made").system
    for one in (study, make_study("other")):
        choose_systems(one, [system])
    page = upload(client, f'book,system,summary,genre\ntale,made,"{system.summaries.get().text}",saga')
    assert "another study has too" in page.text
    assert "could not add it again" in client.post("/studies/study/contents/", {"save": "", "shown": system.pk}).text


def test_they_write_the_practice_reference(study, student):
    assert set_practice(study, student, "two", "Zed").annotations.get().quote == "Zed"
    assert study.tasks.filter(purpose="practice").count() == 2


def test_their_invitations_reach_no_further_than_their_study(study, student):
    client = signed_in(student)
    assert "/join/" in invite(client, "helper", "admin")
    assert "earlier link no longer works" in invite(client, "helper", "admin")
    assert User.objects.get(username="helper").roles == []

    elsewhere = person_in(make_study("other"), "elsewhere", "annotator")
    for user in (make_user("new-admin", "admin"), elsewhere):
        assert "is taken" in client.post("/studies/study/people/invite/", {"people": user, "roles": "annotator"}).text
        assert not study.raters.filter(user=user).exists()
        person_in(study, user.username, "annotator")
        page = invite(client, user.username, "annotator")
        assert "/join/" not in page and "Only an admin of the installation" in page

    User.objects.filter(username="elsewhere").update(is_annotator=False)
    assert "may no longer annotate" in invite(client, "elsewhere", "annotator")


def test_ending_a_role_ends_its_pages_and_tokens_but_not_ones_own_admin_role(study, student):
    client, token = signed_in(student), make_token(study, student)
    live = f"/live/study/scores.csv?token={token}"
    assert Client().get(live).status_code == 200
    for role in study.roles.all():
        client.post(f"/studies/study/people/roles/{role.pk}/end/")
    assert [role.role for role in study.roles.all()] == ["admin"]
    assert client.get("/studies/study/results/").status_code == 403
    person_in(study, "student", "researcher")
    assert Client().get(live).status_code == 403


@pytest.mark.parametrize(
    "options", [{"study": "other"}, {"study": "other", "role": ["admin"]}, {"role": ["researcher"]}]
)
def test_the_command_adds_a_role_and_ends_nothing(study, first, options):
    other = make_study("other")
    first.set_password("a long passphrase")
    first.save()
    browser, printed = signed_in(first), io.StringIO()
    call_command("invite", first.username, stdout=printed, stderr=io.StringIO(), **options)
    assert (browser.get("/tasks/").status_code, printed.getvalue()) == (200, f"{first.username}\t\n")
    first = User.objects.get(pk=first.pk)
    assert first.check_password("a long passphrase") and not first.is_admin
    assert [other.members.exists(), other.roles.exists(), first.is_researcher].count(True) == 1


@pytest.mark.parametrize("way", ["page", "command"])
def test_a_reset_ends_export_tokens(study, researcher, admin, way):
    token = make_token(study, researcher)
    if way == "page":
        signed_in(admin).post(f"/people/{researcher.pk}/link/")
    else:
        call_command("invite", researcher.username)
    assert Client().get(f"/live/study/scores.csv?token={token}").status_code == 403
