"""Adding the sample study, with a few tasks on which a new user can try the desk."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.assignment.by_hand import assign_books
from annotation.lifecycle import changing
from annotation.models import Event, Rater, Study, Task
from annotation.models.events import log
from annotation.planning.loading import load_rules, load_summaries
from annotation.planning.rules import Assignment
from annotation.studies.books import books_in
from annotation.studies.members import add_members
from annotation.studies.setup import draft_study
from plothole.accounts.models import User
from plothole.exchange.imports.loading import load
from plothole.sample.annotator import USERNAME, add_sample_annotator
from plothole.sample.reading import read_sample
from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.library import add_book
from summarization.models import Book

CREDIT = gettext_noop("Model-labelled sample data: a model wrote these stories, summaries and labels, not annotators.")
# Two books, because whoever sees a book's key events or others' annotations may not annotate it.
TO_ANNOTATE, TO_REVIEW = "the-salt-clock", "the-orchard-post"
_SEED = 1  # so that every installation shows the same intervals
_ADDED = gettext_noop("added the sample")


def add_sample_once() -> None:
    with exclusively("library"):
        if Event.objects.filter(action=_ADDED).exists():
            return
        study = _add_study()
        _add_newcomers(study)
        log(None, None, _ADDED, "")


def _add_study() -> Study:
    books, batch = read_sample()
    with_its_keys = Book.objects.filter(key__in=[book.key for book in books])
    if taken := with_its_keys.first():
        problem = _("The sample cannot be added, because you already have a book called “{key}”. Start without --demo.")
        raise Refused(problem.format(key=taken.key))
    for book in books:
        add_book(book)
    with_its_keys.update(is_sample=True)

    study = draft_study("Sample")
    study.name = "Sample study"
    study.is_sample = True
    study.status = Study.Status.OPEN
    study.credit = CREDIT
    study.seed = _SEED
    load(batch, study, "the sample", None)
    study.systems.update(is_sample=True)
    return study


def _add_newcomers(study: Study) -> None:
    add_sample_annotator()
    newcomers = User.objects.filter(username=USERNAME) | User.objects.filter(is_admin=True, is_annotator=True)
    add_members(study, newcomers, None)
    book = books_in(study).get(key=TO_ANNOTATE)
    for rater in study.members:
        assign_books(study, rater, [book.pk], None)
        with changing(study) as changes:
            changes.give(load_rules(study), _reviews_for(rater), Task.AssignedBy.PLAN)


def _reviews_for(rater: Rater) -> list[Assignment]:
    """A comparison, two validations and a coverage check, of the two longer summaries."""
    summaries = rater.study.summaries.filter(book__key=TO_REVIEW).order_by("system__name")
    first, second, _terse = load_summaries(summaries).values()
    plan = [Assignment(Task.Kind.COMPARE, rater.pk, first, second)]
    for summary in (first, second):
        annotations = rater.study.annotations.filter(task__summary=summary.id).values_list("pk", flat=True)
        plan.append(Assignment(Task.Kind.VALIDATE, rater.pk, summary, annotations=tuple(annotations)))
    plan.append(Assignment(Task.Kind.COVERAGE, rater.pk, first))
    return plan
