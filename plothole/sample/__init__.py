"""The sample study. A model wrote its stories, summaries and labels for this project."""

import json
from importlib.resources import files

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.assignment.by_hand import assign_books
from annotation.lifecycle import changing
from annotation.models import Annotation, CoverageCheck, Event, EventList, Preference, Study, Task, Validation
from annotation.models.events import log
from annotation.planning.loading import load_rules, load_summaries
from annotation.planning.rules import Assignment
from annotation.studies.books import books_in
from annotation.studies.contents import disown
from annotation.studies.members import add_members
from annotation.studies.setup import draft_study
from plothole.accounts.models import User
from plothole.exchange.imports import batch as b
from plothole.exchange.imports.loading import load
from scoring.analysis.readings import RaterKey
from scoring.models import Revision
from scoring.runs import coverage_runs, judge_runs
from summarization.common.access import Person
from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.library import add_book
from summarization.models import Book, Call, Summary, System
from summarization.text.books.parsed import ParsedBook

CREDIT = gettext_noop("Model-labelled sample data: a model wrote these stories, summaries and labels, not annotators.")
ANNOTATOR = "sample-annotator"
TO_ANNOTATE, TO_REVIEW = "the-salt-clock", "the-orchard-post"
_RATERS = {
    "annotations": RaterKey("human", "model-labelled-sample"),
    "judge": RaterKey("judge", "model-labelled-judge"),
}
_ADDED = gettext_noop("added the sample")


def add_sample_once() -> None:
    with exclusively("library"):
        if Event.objects.filter(action=_ADDED).exists():
            return
        if Book.objects.filter(key__in=[TO_ANNOTATE, TO_REVIEW]).exists():
            raise Refused(_("The sample's books are already here as your own. Start without --demo."))
        for key in (TO_ANNOTATE, TO_REVIEW):
            title, _line_end, text = _read(f"{key}.txt").partition("\n")
            add_book(ParsedBook(key, text, title, language="en"))
        study = draft_study("Sample")
        study.name, study.is_sample, study.status, study.credit = "Sample study", True, Study.Status.OPEN, CREDIT
        load(_labels(), study, "the sample", None)
        Book.objects.filter(key__in=[TO_ANNOTATE, TO_REVIEW], study_slug="").update(is_sample=True)
        study.systems.update(is_sample=True)
        User.objects.get_or_create(username=ANNOTATOR, defaults={"is_annotator": True, "password": make_password(None)})
        newcomers = User.objects.filter(username=ANNOTATOR) | User.objects.filter(is_admin=True, is_annotator=True)
        add_members(study, newcomers, None)
        _hand_out_tasks(study)
        log(None, None, _ADDED, "")


def sample_annotator() -> User | None:
    """Only while the account can reach nothing but the sample, since its link is printed at every start."""
    no_other_role = User.objects.filter(is_admin=False, is_researcher=False, study_roles=None)
    user = no_other_role.filter(username=ANNOTATOR, is_active=True).first()
    return user if user and not user.raters.filter(study__is_sample=False).exists() else None


@transaction.atomic
def remove_sample(actor: Person | None) -> None:
    """Its books and systems stay if other work has come to rest on them."""
    if user := sample_annotator():
        User.objects.filter(pk=user.pk).update(is_active=False)
    for study in Study.objects.filter(is_sample=True):
        runs = judge_runs(study) | coverage_runs(study)
        Call.objects.filter(run__in=runs).update(run=None, book=None)  # what was paid stays in the ledger
        runs.delete()
        Validation.objects.filter(task__study=study).delete()
        Preference.objects.filter(task__study=study).delete()
        study.annotations.all().delete()
        study.tasks.all().delete()
        study.raters.all().delete()
        disown(study)
        study.delete()
    unused = System.objects.filter(is_sample=True, studies=None, runs=None)
    unused = unused.exclude(pk__in=Revision.objects.values("original__system"))
    unused = unused.exclude(pk__in=CoverageCheck.objects.values("summary__system"))
    Summary.objects.filter(system__in=unused).delete()
    unused.delete()
    unused_books = Book.objects.filter(is_sample=True, summaries=None, calls=None)
    unused_books.exclude(pk__in=EventList.objects.values("book")).delete()
    log(None, actor, gettext_noop("removed the sample"), "")


def _labels() -> b.Batch:
    batch = b.Batch()
    for entry in json.loads(_read("labels.json")):
        summary_key = b.SummaryKey(entry["book"], entry["system"])
        batch.summaries.append(b.SummaryRecord("sample", summary_key, entry["text"]))
        for key, rater_key in _RATERS.items():
            for label in entry[key]:
                name = f"sample-{len(batch.annotations) + 1}"
                quotes = [b.Quote(quote) for quote in label["quotes"]]
                batch.annotations.append(
                    b.AnnotationRecord(
                        "sample", summary_key, rater_key, quotes, label["question"], label["types"], name
                    )
                )
                batch.validations.append(
                    b.ValidationRecord(
                        "sample", name, "model-labelled-validator", label["verdict"], label.get("reasons", []), ""
                    )
                )
    return batch


def _hand_out_tasks(study: Study) -> None:
    summaries = list(load_summaries(study.summaries.filter(book__key=TO_REVIEW).order_by("pk")).values())
    for rater in study.members:
        assign_books(study, rater, [books_in(study).get(key=TO_ANNOTATE).pk], None)
        plan = [Assignment(Task.Kind.COMPARE, rater.pk, summaries[0], summaries[1])]
        for summary in summaries:
            marks = Annotation.objects.filter(study=study, task__summary=summary.id).values_list("pk", flat=True)
            plan.append(Assignment(Task.Kind.VALIDATE, rater.pk, summary, annotations=tuple(marks)))
        with changing(study) as changes:
            changes.give(load_rules(study), plan, Task.AssignedBy.PLAN)


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
