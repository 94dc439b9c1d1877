"""What a page shows at once: a small study's current results, or a large one's last, while new ones are worked out."""

from datetime import datetime
from functools import partial
from typing import TypeVar

from django.core.cache import cache
from django.utils import timezone

from annotation.models import Study
from scoring.results.background import Background, Job
from scoring.results.caching import KEPT_SECONDS, Outcome, Request, current, keep, kept, work_out
from scoring.results.inputs import inputs_of
from summarization.common.database import snapshot

SMALL_STUDY = 3000  # summaries and tasks that count, together; any page of such a study takes about a second at most
T = TypeVar("T")

_background = Background()


class Visit:
    """A page that had to wait asks again with the time when it was opened. Results as of then end its wait.

    So it ends also in a study that changes all the time, and an open tab causes no further work.
    """

    def __init__(self, opened_at: datetime | None = None) -> None:
        self.is_asking_again = opened_at is not None
        self.opened_at = opened_at or timezone.now()
        self.is_waiting = False
        self.earlier_as_of: datetime | None = None  # of the oldest results that it shows meanwhile

    def get(self, request: Request[T]) -> T | None:
        """None if there is nothing to show meanwhile."""
        study = Study.objects.get(pk=request.study_id)
        if _is_small(study):
            return current(request)
        if cache.get(_failure_key(request)):
            # Done here, it either succeeds or gives the usual error page.
            value = current(request)
            cache.delete(_failure_key(request))
            return value
        outcome = self._fit_to_show(study, request)
        return outcome.value if outcome else None

    def _fit_to_show(self, study: Study, request: Request[T]) -> Outcome[T] | None:
        is_under_way = _background.has(request.key)
        outcome = kept(request)
        is_recent = outcome is not None and outcome.as_of >= self.opened_at
        if outcome is None or (self.is_asking_again and is_under_way and not is_recent):
            self._wait_for(request)
            return None
        with snapshot():
            study.refresh_from_db()
            inputs = inputs_of(study)
        if not inputs.still_show(outcome.inputs):
            self._wait_for(request)
            return None
        if not is_recent and inputs.digest != outcome.inputs.digest:
            self._wait_for(request)
            self.earlier_as_of = min(outcome.as_of, self.earlier_as_of or outcome.as_of)
        return outcome

    def _wait_for(self, request: Request[T]) -> None:
        self.is_waiting = True
        job = Job(
            work=partial(work_out, request),
            on_success=partial(keep, request),
            on_failure=lambda: cache.set(_failure_key(request), True, KEPT_SECONDS),
        )
        _background.add(request.key, job)


def _is_small(study: Study) -> bool:
    return study.summaries.count() + study.tasks.in_results().count() <= SMALL_STUDY


def _failure_key(request: Request[T]) -> str:
    return f"failed-{request.key}"
