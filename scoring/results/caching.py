"""Results are kept with the rows that they were made of, so it is always known whether they are current."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from django.core.cache import cache
from django.core.cache.backends.locmem import LocMemCache
from django.utils import timezone, translation

from annotation.models import Study
from scoring.analysis.old_splits import summaries_that_count_labels
from scoring.results.inputs import Inputs, digest_of, inputs_of, splits_of
from scoring.results.wording import words_of
from summarization.common.database import snapshot

KEPT_SECONDS = 24 * 3600
MOST_KEPT = 60  # in one process; a page of a large study takes up to 1 MB
T = TypeVar("T")

_outcomes = LocMemCache("results", {"TIMEOUT": KEPT_SECONDS, "OPTIONS": {"MAX_ENTRIES": MOST_KEPT}})


@dataclass(frozen=True)
class Request(ABC, Generic[T]):
    """Results that someone wants. Its fields hold all that they depend on, apart from the study's rows."""

    study_id: int
    language: str | None = field(default_factory=translation.get_language, kw_only=True)

    @property
    def key(self) -> str:
        return digest_of(ascii(self))

    def prepare(self) -> None:
        """Whatever has to be written first."""

    @abstractmethod
    def work_out(self, study: Study) -> T: ...


@dataclass(frozen=True)
class Outcome(Generic[T]):
    value: T
    inputs: Inputs
    as_of: datetime  # it has every change before this


def kept(request: Request[T]) -> Outcome[T] | None:
    """The last one, however old."""
    return _outcomes.get(request.key)


def keep(request: Request[T], outcome: Outcome[T]) -> None:
    _outcomes.set(request.key, outcome)


def forget_all() -> None:
    _outcomes.clear()


def current(request: Request[T]) -> T:
    earlier = kept(request)
    outcome = work_out(request, earlier)
    if outcome is not earlier:
        keep(request, outcome)
    return outcome.value


def work_out(request: Request[T], earlier: Outcome[T] | None = None) -> Outcome[T]:
    """The inputs are read in the same snapshot as the results, or a change that is undone could mislabel them."""
    request.prepare()
    as_of = timezone.now()
    with snapshot():
        study = Study.objects.get(pk=request.study_id)
        inputs = inputs_of(study)
        if earlier and earlier.inputs.digest == inputs.digest:
            return earlier
        with translation.override(request.language), words_of(study):
            return Outcome(request.work_out(study), inputs, as_of)


def count_old_splits(study: Study) -> int:
    """It rests on the summaries alone, so a submission does not throw it away."""
    with snapshot():
        key = digest_of("old splits", splits_of(study))
        return cache.get_or_set(key, lambda: len(summaries_that_count_labels(study)), KEPT_SECONDS) or 0
