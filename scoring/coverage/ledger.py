"""A study's coverage runs, and their calls."""

from django.db.models import Q, QuerySet

from annotation.models import Study
from scoring.coverage.listing import CHOOSING_STEP, LISTING_STEP
from summarization.llm.messages import Outcome
from summarization.models import Book, Call, Run

JOB = "coverage"


def runs_in(study: Study) -> QuerySet[Run]:
    return Run.objects.filter(job=JOB, arguments__study=study.pk)


def forget_listing(study: Study, book: Book) -> None:
    """The next run asks for the book's events again, and does not replay them."""
    is_listing = Q(step__startswith=LISTING_STEP) | Q(step__startswith=CHOOSING_STEP)
    calls = Call.objects.filter(is_listing, run__in=runs_in(study), book=book)
    calls.exclude(outcome=Outcome.PENDING).update(replay_key=None)
