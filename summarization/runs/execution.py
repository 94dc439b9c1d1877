"""Working through a run: many books and calls at once, in one event loop, with the database on the calling thread."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.utils.translation import gettext as _

from summarization.common.database import in_database
from summarization.errors import Refused
from summarization.llm.caller import Caller
from summarization.llm.client import connect
from summarization.llm.endpoint import Endpoint
from summarization.llm.gate import Gate
from summarization.llm.messages import CallFailed, Reply, Request, RunStopped
from summarization.models import Run
from summarization.runs import leases
from summarization.runs.jobs import Save, Unit, job_class
from summarization.runs.ledger import BookLedger, forget_dead_ends
from summarization.runs.profiles import profile_of
from summarization.runs.progress import Progress

BEAT_SECONDS = 0.5
BOOKS_PER_SLOT = 3  # enough open books to keep every slot busy, and few enough to bound memory

# Set when the process is told to end. Its runs are left as they stand, for the next worker or command to take up.
shutting_down = threading.Event()
logger = logging.getLogger(__name__)

Watcher = Callable[[Progress], None]


class Execution:
    def __init__(self, run: Run, watch: Watcher | None) -> None:
        self.run, self.watch = run, watch
        self.endpoint = Endpoint(**run.endpoint)
        self.job = job_class(run)(run)
        self.progress = Progress(self.job.units())
        self.gate = Gate(0, None if run.budget is None else run.budget - run.spent)
        client = connect(self.endpoint, settings.MODEL_TIMEOUT, profile_of(self.endpoint))
        self.caller = Caller(client, self.gate)
        self.failures: dict[str, str] = {}
        self.message = ""
        self.cancelled = False

    async def work(self) -> str:
        """Do what is left, and return the status that the run is left in."""
        # Longest first, so that no long book is left to finish alone.
        pending = sorted((unit for unit in self.progress.units if not unit.done), key=lambda unit: -unit.calls)
        tasks = set(map(asyncio.create_task, self.lanes(pending)))
        try:
            finished = await self._supervise(tasks)
        finally:
            everything = [*tasks, *self.caller.in_flight]
            for task in everything:
                task.cancel()
            await asyncio.gather(*everything, return_exceptions=True)
            await self.caller.client.close()
        if finished and not self.gate.closed:
            return self.status_when_idle()
        if self.cancelled or shutting_down.is_set():
            return Run.Status.RUNNING
        self.message = self.gate.closed or ""
        return Run.Status.STOPPED

    def lanes(self, pending: list[Unit]) -> list[Coroutine[Any, Any, None]]:
        queue = iter(pending)
        count = min(len(pending), self.endpoint.concurrency * BOOKS_PER_SLOT)
        return [self._work_through(queue) for _lane in range(count)]

    def steps(self) -> dict[str, int]:
        return {"steps_done": self.progress.done, "steps_total": self.progress.total}

    def status_when_idle(self) -> str:
        return Run.Status.FAILED if self.failures else Run.Status.DONE

    async def _supervise(self, lanes: set[asyncio.Task[None]]) -> bool:
        """Whether all of them ended. When the run stops, it waits for the calls that are out, which are paid for."""
        has_warned = False
        while True:
            await self._beat()
            if shutting_down.is_set():
                self.gate.close(_("Interrupted."))
            if shutting_down.is_set() and self.gate.in_flight and not has_warned:
                logger.warning(
                    "Waiting for %s calls that were already sent. Press Ctrl-C again to drop them.", self.gate.in_flight
                )
                has_warned = True
            for lane in lanes:
                if lane.done():
                    lane.result()
            busy = [task for task in (*lanes, *self.caller.in_flight) if not task.done()]
            if not busy or (self.gate.closed and not self.caller.in_flight):
                return not busy
            await asyncio.wait(busy, timeout=BEAT_SECONDS)

    async def _beat(self) -> None:
        gate, progress, began = self.gate, self.progress, time.monotonic()
        # The gate may fill all of its slots while the database answers, unless it is about to get fewer.
        held = max(gate.slots, gate.in_flight)
        report = {**self.steps(), "seconds_left": progress.seconds_left}
        pause = max(0.0, gate.paused_until - began)
        grant = await in_database(
            lambda: leases.renew(self.run, limit=self.endpoint.concurrency, in_flight=held, pause=pause, **report)
        )
        gate.slots, self.cancelled = grant.slots, grant.cancelled
        gate.open_until = began + settings.LEASE_SECONDS * 0.8
        if grant.pause:
            gate.pause(grant.pause)
        if self.cancelled:
            gate.close(_("Interrupted."))
        gate.admit()
        if self.watch:
            progress.spent = await in_database(lambda: self.run.confirmed)
            await sync_to_async(self.watch)(progress)

    async def _work_through(self, queue: Iterator[Unit]) -> None:
        for unit in queue:
            try:
                save = await self._perform(unit)
                problem = await in_database(partial(self._store, save))
            except (CallFailed, Refused) as failure:
                problem, step = str(failure), getattr(failure, "step", "")
                await in_database(partial(forget_dead_ends, self.run, unit.book, step))
            except RunStopped as stop:
                self.gate.close(str(stop))
                return
            if problem:
                self.failures[unit.book.key] = problem
            self.progress.finish(unit)

    async def _perform(self, unit: Unit) -> Save:
        ledger = BookLedger(self.run, self.endpoint, unit.book)

        async def ask(request: Request) -> Reply:
            reply = await self.caller.ask(ledger, request)
            self.progress.advance(unit, replayed=request.step in ledger.replayed, request=request)
            return reply

        return await self.job.perform(unit.book, ask)

    def _store(self, save: Save) -> str:
        with leases.holding(self.run):
            return save()
