"""Short ways to set a study up. They go through the product's own functions."""

import csv
import io
import json
from datetime import timedelta

from django.test import Client
from django.utils import timezone

from annotation.assignment.by_hand import assign_books
from annotation.assignment.pool import open_pool
from annotation.crowd.entry import open_entry
from annotation.models import Crowd, Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.protocols import PROTOCOLS
from annotation.studies.books import books_by_key
from annotation.studies.members import add_members
from annotation.studies.practice import start_reference
from annotation.studies.setup import create_study, give_protocol
from plothole.accounts.models import User
from plothole.accounts.people import invite
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection
from plothole.exchange.imports.batch import ImportOptions
from plothole.exchange.imports.files import read_files
from plothole.exchange.imports.loading import load
from summarization.library import add_book
from summarization.llm.endpoint import Endpoint
from summarization.text.books.parsed import ParsedBook

TEXT = "Ana keeps the lamp. Zed arrives by night.\n\nThe lamp is out. Ana leaves for good."


def make_user(username, *roles):
    return User.objects.create(
        username=username, password="!", **{f"is_{role}": True for role in roles or ["annotator"]}
    )


def person_in(study, username, *roles):
    """Their roles hold in that study alone."""
    (invitation,) = invite([User(username=username)], roles, study, None)
    return invitation.user


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def session_of(user):
    return signed_in(user).session.session_key


def import_files(study, files, **options):
    encoded = [
        (name, c if isinstance(c, bytes) else (c if isinstance(c, str) else json.dumps(c)).encode())
        for name, c in files.items()
    ]
    return load(read_files(encoded, ImportOptions(**options)), study, "files", None)


def add_summaries(study, books, systems=("alpha-system", "beta-system"), text=TEXT):
    rows = [{"book": book, "system": system, "summary": text} for book in books for system in systems]
    import_files(study, {"rows.json": rows})


def make_study(
    slug="study", books=("one", "two"), people=(), systems=("alpha-system", "beta-system"), text=TEXT, **settings
):
    study = create_study(Study(slug=slug, **{"name": slug.title(), "status": "open", "seed": 1} | settings))
    if books:
        add_summaries(study, books, systems, text)
    add_members(study, people, None)
    return study


def assign(study, user, book):
    rater = study.raters.get(user=user)
    assign_books(study, rater, [books_by_key(study)[book].pk], None)
    return list(rater.tasks.filter(summary__book__key=book, kind="annotate").order_by("summary__system__name"))


def note(task, *quotes, question="Who is that?", types=("entity omission",)):
    text = task.summary.text
    spans = [{"start": text.index(quote), "end": text.index(quote) + len(quote), "quote": quote} for quote in quotes]
    ids = list(task.study.error_types.filter(name__in=types).values_list("pk", flat=True))
    return {"spans": spans, "question": question, "types": ids}


class Desk:
    """A browser tab, as far as the server can tell."""

    def __init__(self, task, tab="tab", user=None):
        self.task, self.tab, self.client = task, tab, signed_in(user or task.rater.user)

    def post(self, action, **body):
        return self.client.post(f"{self.task.get_absolute_url()}{action}/", body, content_type="application/json")

    def save(self, key, value, clock=None):
        if clock is None:
            known = Task.objects.get(pk=self.task.pk).draft.get(key, {}).get("clock", {})
            clock = known | {self.tab: known.get(self.tab, 0) + 1}
        return self.post("save", changes={key: {"value": value, "clock": clock}}).json()

    def submit(self, **body):
        stored = Task.objects.get(pk=self.task.pk)
        if stored.is_drawn and stored.version is None:
            self.client.get(self.task.get_absolute_url())
        return self.post("submit", revision=Task.objects.get(pk=self.task.pk).revision, **body)

    def page_data(self):
        return self.client.get(self.task.get_absolute_url()).context["data"]


def annotate(task, *notes):
    desk = Desk(task)
    for number, value in enumerate(notes):
        assert not desk.save(f"note:{number}", value)["problems"]
    assert desk.submit(nothing_confusing=not notes).status_code == 200


def validate(task, verdict="agree"):
    desk = Desk(task)
    for item in desk.page_data()["asked"]:
        desk.save(item["key"], {"verdict": verdict, "reasons": [], "comment": ""})
    assert desk.submit().status_code == 200


def exported(study, table, kind="jsonl", **filters):
    out = io.BytesIO()
    export(out, table, kind, Selection(study, filters), None)
    return out.getvalue()


def rows_of(study, table, **filters):
    return [json.loads(line) for line in exported(study, table, **filters).decode().splitlines()]


def read_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def make_book(key="tale", paragraphs=40):
    """About 60 tokens and one marker to a paragraph."""
    text = "\n\n".join(
        f"MARK{n} opens part {n} of {key}. " + "The keeper walks the shore. " * 8 for n in range(paragraphs)
    )
    return add_book(ParsedBook(key, text))


def endpoint_of(server, kind="openai", **settings):
    return Endpoint(kind, "test-model", server.url, **{"context_window": server.window} | settings)


def open_crowd(study, design=None, minutes=60, **settings):
    open_pool(study, design or AnnotationDesign(), minutes, None)
    crowd = open_entry(study, None)
    Crowd.objects.filter(pk=crowd.pk).update(**settings)
    return Crowd.objects.get(pk=crowd.pk)


def enter(crowd, outside_id, client=None, **fields):
    """The response has the worker's `client`."""
    fields = {"agree": "", "outside_id": outside_id, "consent_version": crowd.consent.version} | fields
    return (client or Client()).post(f"{crowd.get_absolute_url()}?PROLIFIC_PID={outside_id}", fields)


def set_practice(study, author, book, *quotes):
    reference = start_reference(study, study.summaries.filter(book__key=book).first(), author)
    annotate(reference, *(note(reference, quote) for quote in quotes))
    return reference


def leave_alone(rater, minutes=61):
    then = timezone.now() - timedelta(minutes=minutes)
    rater.tasks.update(touched_at=then, assigned_at=then)


SOURCE = "Ana keeps the lighthouse. 🌊 Her brother Zed arrives at noon.\n\nThe lamp never fails. Ana stays for good."


def make_source_study(protocol="faithfulness", people=(), source=SOURCE, books=("one",), slug="sourced"):
    study = create_study(give_protocol(Study(name=slug.title(), slug=slug, status="open"), PROTOCOLS[protocol]))
    systems = ("alpha-system", "beta-system")
    rows = [{"book": book, "system": one, "summary": TEXT, "book_text": source} for book in books for one in systems]
    import_files(study, {"rows.json": rows})
    add_members(study, people, None)
    return study


def passage(quote, source=SOURCE):
    return {"start": source.index(quote), "end": source.index(quote) + len(quote), "quote": quote}
