"""The calls of a study's coverage runs."""

from django.db.models import Q

from annotation.models import Study
from scoring.coverage.listing import CHOOSING_STEP, LISTING_STEP
from scoring.runs import coverage_runs
from summarization.llm.messages import Outcome
from summarization.models import Book, Call

IS_LISTING = Q(step__startswith=LISTING_STEP) | Q(step__startswith=CHOOSING_STEP)


def forget_listing(study: Study, book: Book) -> None:
    """The next run asks for the book's events again, and does not replay them."""
    calls = Call.objects.filter(IS_LISTING, run__in=coverage_runs(study), book=book)
    calls.exclude(outcome=Outcome.PENDING).update(replay_key=None)
