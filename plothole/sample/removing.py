"""Removing the sample study."""

from django.db import transaction
from django.utils.translation import gettext_noop

from annotation.models import CoverageCheck, EventList, Preference, Study, Validation
from annotation.models.events import log
from annotation.studies.contents import disown
from plothole.accounts.models import User
from plothole.sample.annotator import sample_annotator
from scoring.models import Revision
from scoring.runs import coverage_runs, judge_runs
from summarization.common.access import Person
from summarization.models import Book, Call, Summary, System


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
