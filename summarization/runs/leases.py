"""One process works on a run at a time. It renews its lease, and can write only while it holds it."""

import math
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from summarization.common.database import exclusively
from summarization.llm.messages import Outcome
from summarization.models import Run


class LeaseLost(Exception):
    """Another process has taken the run over."""


class Grant(NamedTuple):
    slots: int
    pause: float  # seconds for which another run was told to back off
    cancelled: bool


def claim(run_id: int, *, take_over: bool = False) -> Run | None:
    lease = secrets.token_hex(16)
    runs = Run.objects.filter(pk=run_id)
    # One that was resumed while its last calls were out stays with the process that waits for them.
    free = runs if take_over else runs.filter(status=Run.Status.QUEUED).exclude(_is_held())
    with transaction.atomic():
        free.update(status=Run.Status.RUNNING, lease=lease, heartbeat=Now(), slots=0, message="", failures={})
        run = runs.filter(lease=lease).select_related("system").first()
        if run:
            _write_off_calls_out(run)
        return run


def _write_off_calls_out(run: Run) -> None:
    """They were out when the run was interrupted or killed, and stay booked at their highest price."""
    calls = run.calls.filter(booked_input__gt=0, outcome=Outcome.PENDING, is_batched=False)
    calls.update(outcome=Outcome.ERROR, reply=_("No answer was recorded. The call may be billed."))


def _is_held() -> Q:
    return _is_fresh() & ~Q(lease="")


def _is_fresh() -> Q:
    """A beat far in the future is as stale as one far in the past: the clock has been set back since."""
    lease = timedelta(seconds=settings.LEASE_SECONDS)
    return Q(heartbeat__gt=Now() - lease, heartbeat__lt=Now() + lease)


@contextmanager
def holding(run: Run) -> Iterator[QuerySet[Run]]:
    """A transaction in which the run cannot change hands."""
    with transaction.atomic():
        mine = Run.objects.filter(pk=run.pk, lease=run.lease)
        if not mine.update(heartbeat=Now()):
            raise LeaseLost
        yield mine


def renew(run: Run, *, limit: int, in_flight: int, pause: float, **progress: Any) -> Grant:
    """Report progress, and settle this run's share of the calls that its address allows at once."""
    with exclusively(f"slots at {run.address}"), holding(run) as mine:
        status, now = mine.values_list("status", "heartbeat").get()
        assert now is not None
        others = list(
            Run.objects.filter(_is_fresh(), address=run.address)
            .exclude(lease__in=["", run.lease])
            .values_list("slots", "paused_until")
        )
        free = limit - sum(slots for slots, _until in others)
        share = max(0, min(math.ceil(limit / (len(others) + 1)), free))
        # A slot is given back only once its call has returned.
        mine.update(slots=max(share, in_flight), paused_until=now + timedelta(seconds=pause), **progress)
    pauses = [(until - now).total_seconds() for _slots, until in others if until]
    return Grant(share, max([0.0, *pauses]), status != Run.Status.RUNNING)


def release(run: Run, status: str, **outcome: Any) -> None:
    with holding(run) as mine:
        mine.filter(status=Run.Status.RUNNING).update(status=status)
        was_resumed = mine.filter(status=Run.Status.QUEUED).exists()
        if status == Run.Status.RUNNING or was_resumed:  # not ended: the next worker to look takes it at once
            outcome["heartbeat"] = None
        _write_off_calls_out(run)
        mine.update(lease="", slots=0, seconds_left=None, **outcome)


def being_worked_on() -> QuerySet[Run]:
    return Run.objects.filter(_is_held())


def is_beating(runs: QuerySet[Run]) -> bool:
    """Whether a process is at work on any of them. A few missed beats tell a killed one sooner than its lease does."""
    beats = (runs & being_worked_on()).values_list("pk", "heartbeat")
    before = set(beats)
    for _beat in range(8 if before else 0):
        time.sleep(0.25)
        if set(beats.all()) - before:
            return True
    return False


def abandoned() -> QuerySet[Run]:
    """Those that wait for a batch are among them, so a worker looks at each once a lease."""
    return Run.objects.filter(status__in=Run.ACTIVE).exclude(_is_fresh())


def take_abandoned() -> list[int]:
    """Queue the runs whose process has gone silent. The old holder can write no more."""
    ids = list(abandoned().select_for_update(skip_locked=True).values_list("pk", flat=True))
    Run.objects.filter(pk__in=ids).update(status=Run.Status.QUEUED, lease="", slots=0, heartbeat=Now())
    return ids


def wake(run_id: int) -> None:
    """Queue a run that waits for a batch, or whose worker died, for whichever process claims it first."""
    idle = Run.objects.filter(status=Run.Status.WAITING) | abandoned()
    idle.filter(pk=run_id).update(status=Run.Status.QUEUED, lease="", slots=0, heartbeat=Now())
