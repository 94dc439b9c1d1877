"""How fast a study's work comes in, and when it will be done."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Avg, Count, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotation.assignment.annotators import TOO_FAST
from annotation.assignment.progress import KindTotal
from annotation.models import Study
from annotation.planning.loading import tasks_in_sample
from summarization.models import Summary

RELEASE_MINUTES = 30.0  # for a summary. It is rough: see docs/methods.md
RELEASE_WORDS = 820  # the mean length of those summaries
FEWEST_TIMED = 10
RECENT = timedelta(days=7)
FARTHEST = timedelta(days=3650)


def usual_minutes(summaries: QuerySet[Summary]) -> float:
    """For one of them, at the release's pace."""
    words = summaries.aggregate(mean=Avg(Coalesce("reading_words", "words")))["mean"]
    return max(1, RELEASE_MINUTES * words / RELEASE_WORDS) if words else RELEASE_MINUTES


def own_minutes(study: Study, kind: str) -> float | None:
    """For a task of this kind, once enough have been timed. Rushed tasks say nothing of how long reading takes."""
    timed = study.tasks.work().in_results().filter(kind=kind, active_seconds__gt=0).exclude(TOO_FAST)
    found = timed.aggregate(count=Count("pk"), mean=Avg("active_seconds"))
    return found["mean"] / 60 if found["count"] >= FEWEST_TIMED else None


@dataclass(frozen=True)
class Pace:
    moments: list[datetime]  # of the submissions here, in order
    done: int  # imported work included
    total: int
    due_date: date | None
    now: datetime

    @property
    def finish(self) -> datetime | None:
        """At the pace of the last week, or of the time since work began if that is shorter."""
        recent = [moment for moment in self.moments if moment > self.now - RECENT]
        if self.done >= self.total or len(recent) < 2:
            return None
        period = min(RECENT, self.now - self.moments[0])
        return self.now + min(FARTHEST, period * ((self.total - self.done) / len(recent)))

    @property
    def is_late(self) -> bool:
        if self.due_date is None or self.done >= self.total:
            return False
        return timezone.localdate(self.finish or self.now) > self.due_date

    def chart(self) -> dict[str, Any] | None:
        """In a box of 100 by 100, for `annotation/_pace.html`."""
        if not self.moments:
            return None
        due = timezone.make_aware(datetime.combine(self.due_date, time.max)) if self.due_date else None
        last = self.now if self.done < self.total else self.moments[-1]
        shown = [moment for moment in (self.moments[0], last, self.finish, due) if moment]
        start, end = min(shown), max(shown)
        seconds = max(1, (end - start).total_seconds())

        def across(moment: datetime) -> str:
            return f"{100 * (moment - start).total_seconds() / seconds:.1f}"

        def point(moment: datetime, count: int) -> str:
            return f"{across(moment)},{100 - 100 * count / self.total:.1f}"

        before = self.done - len(self.moments)
        steps = [point(moment, count) for count, moment in enumerate(self.moments, start=before + 1)]
        now = point(last, self.done)
        return {
            "done": " ".join(dict.fromkeys([point(self.moments[0], before), *steps, now])),
            "ahead": self.finish and f"{now} {point(self.finish, self.total)}",
            "due": due and across(due),
            "start": start,
            "end": end,
        }


def pace_of(study: Study, totals: list[KindTotal]) -> Pace:
    done_here = tasks_in_sample(study).in_results().filter(rater__user__isnull=False)
    moments = sorted(filter(None, done_here.values_list("submitted_at", flat=True)))
    done = sum(row.done for row in totals)
    total = sum(row.total for row in totals)
    return Pace(moments, done, total, study.due_date, timezone.now())
