"""One round of a run that uses a batch API: collect what is out, replay every book, and send what is then ready."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from summarization.common.database import in_database
from summarization.errors import Refused
from summarization.llm.batches import BATCHES, MOST_BYTES, MOST_REQUESTS, Batches, Ending
from summarization.llm.caller import MAX_TRIES, settled
from summarization.llm.client import connect
from summarization.llm.messages import (
    CallFailed,
    MaybeBilled,
    Outcome,
    Reply,
    Request,
    RunStopped,
    TryAgain,
    Unsupported,
)
from summarization.models import Batch, Call, Run
from summarization.runs import leases
from summarization.runs.batch_ledger import Wanted, calls_in, close_batch, drop_batch, open_batch
from summarization.runs.execution import Execution, Watcher
from summarization.runs.jobs import Save, Unit
from summarization.runs.ledger import BookLedger, forget_dead_ends

MOST_ROUNDS = 3  # for one request that keeps expiring or failing

logger = logging.getLogger(__name__)


@dataclass
class Rounds:
    """What `Run.batching` keeps from round to round. Starting or resuming the run clears it."""

    settled: dict[str, str] = field(default_factory=dict)  # by book: what went wrong, or nothing
    misses: dict[str, int] = field(default_factory=dict)  # by replay key
    given_up: dict[str, str] = field(default_factory=dict)  # by replay key: why
    unsupported: list[str] = field(default_factory=list)
    highest_cap: int = 0
    most_requests: int = MOST_REQUESTS
    unsent: int = 0  # batches in a row that did not go out


class BatchExecution(Execution):
    def __init__(self, run: Run, watch: Watcher | None) -> None:
        super().__init__(run, watch)
        self.rounds = Rounds(**run.batching or {})
        self.client = self.caller.client
        self.client.unsupported, self.client.highest_cap = set(self.rounds.unsupported), self.rounds.highest_cap
        self.is_waiting = False
        self.has_replayed = False

    def lanes(self, pending: list[Unit]) -> list[Coroutine[Any, Any, None]]:
        return [self._round(pending)]

    def steps(self) -> dict[str, int]:
        """Until this round has replayed every book, the last round's count is the true one."""
        if self.has_replayed or not self.run.steps_total:
            return super().steps()
        return {"steps_done": self.run.steps_done, "steps_total": self.run.steps_total}

    def status_when_idle(self) -> str:
        if self.is_waiting:
            return Run.Status.WAITING
        return Run.Status.CANCELLED if self.run.is_cancelling else super().status_when_idle()

    async def _round(self, pending: list[Unit]) -> None:
        try:
            for batch in await in_database(lambda: list(self.run.batches.order_by("pk"))):
                self.is_waiting |= not await self._collect(batch)
            if self.is_waiting:
                return
            wanted = []
            for unit in pending:
                if unit.book.key not in self.rounds.settled:
                    wanted += await self._replay(unit)
            self.has_replayed = True
            self.failures = {book: problem for book, problem in self.rounds.settled.items() if problem}
            await in_database(lambda: self.run.refresh_from_db(fields=["spent", "is_cancelling"]))
            if wanted and not self.run.is_cancelling:
                await self._send(self._as_many_as_may_go(wanted))
            elif not wanted:
                self.run.is_cancelling = False  # it came too late to stop anything
        except RunStopped as stop:
            self.gate.close(str(stop))

    async def _collect(self, batch: Batch) -> bool:
        """Whether the batch is over and done with."""
        client = connect(replace(self.endpoint, base_url=batch.base_url), settings.MODEL_TIMEOUT)
        client.unsupported, client.highest_cap = set(self.client.unsupported), self.client.highest_cap
        api = BATCHES[self.endpoint.kind](client)
        calls = await in_database(partial(calls_in, batch))
        try:
            async with client.guarded():
                if not batch.remote_id and not await self._find_again(api, batch):
                    return batch.pk is None
                requests = {name: request for name, (_call, request) in calls.items()}
                ending = await api.collect(batch.remote_id, requests, cancel=self.run.is_cancelling)
        except (TryAgain, CallFailed) as fault:
            logger.info("Run %s could not collect its batch yet: %s", self.run.pk, fault)
            return False
        finally:
            await client.close()
        if ending is not None:
            await self._take_in(batch, calls, ending)
        return ending is not None

    async def _find_again(self, api: Batches, batch: Batch) -> bool:
        """One that the provider does not have is dropped, once a request that was still on its way must be there."""
        is_old = abs(timezone.now() - batch.sent_at) > timedelta(seconds=settings.LEASE_SECONDS)
        known = await in_database(lambda: set(Batch.objects.values_list("remote_id", flat=True)))
        batch.remote_id = await api.find(batch.token, len(batch.requests), batch.sent_at, known) or ""
        if batch.remote_id:
            await in_database(batch.save)
        elif is_old:
            await self._count_unsent(batch, _("The batch did not arrive."))
        return bool(batch.remote_id)

    async def _take_in(self, batch: Batch, calls: dict[str, tuple[Call, Request]], ending: Ending) -> None:
        reason = ending.rejection or _("it ended first")
        missing = TryAgain(_("The batch did not do it ({reason}).").format(reason=reason))
        results = {name: ending.results.get(name, missing) for name in calls}
        is_too_large = "token_limit_exceeded" in ending.rejection and len(calls) > 1
        if is_too_large:
            self.rounds.most_requests = len(calls) // 2
        else:
            for name, (call, request) in calls.items():
                self._note(call.replay_key or "", request, results[name])
        self.rounds.unsent = 0
        await self._commit(partial(close_batch, batch, self.endpoint, calls, results))
        if ending.rejection and not is_too_large:
            raise RunStopped(_("The provider rejected the batch ({reason}).").format(reason=ending.rejection))
        for result in results.values():
            if isinstance(result, RunStopped):
                raise result

    def _note(self, key: str, request: Request, result: Reply | Exception) -> None:
        rounds = self.rounds
        if isinstance(result, Unsupported):
            self.client.learn(result)
            rounds.unsupported, rounds.highest_cap = sorted(self.client.unsupported), self.client.highest_cap
        elif isinstance(result, CallFailed):
            rounds.given_up[key] = str(result)
        elif isinstance(result, TryAgain):
            rounds.misses[key] = rounds.misses.get(key, 0) + 1
            if rounds.misses[key] >= MOST_ROUNDS and not self.run.is_cancelling:
                message = _("{reason} Gave up after {count} batches.")
                rounds.given_up[key] = message.format(reason=result, count=MOST_ROUNDS)
        elif isinstance(result, Reply) and (reply := settled(request, result)).outcome == Outcome.ERROR:
            rounds.given_up[key] = reply.text

    async def _replay(self, unit: Unit) -> list[Wanted]:
        """Go through the book as far as the ledger reaches, and return the calls that it then waits for."""
        ledger = BookLedger(self.run, self.endpoint, unit.book)
        rows = self.run.calls.filter(book=unit.book, replay_key__isnull=False)
        answers = await in_database(
            lambda: {row[0]: row[1:] for row in rows.values_list("replay_key", "reply", "outcome")}
        )
        wanted: list[Wanted] = []
        asked = asyncio.Event()

        async def ask(request: Request) -> Reply:
            key = ledger.key(request)
            asked.set()
            if key in self.rounds.given_up:
                raise CallFailed(self.rounds.given_up[key])
            if key not in answers:
                wanted.append(Wanted(ledger, request))
                await asyncio.Future()  # until the round cancels it
            self.progress.advance(unit, replayed=True, request=request)
            return Reply(answers[key][0], Outcome(answers[key][1]))

        task = asyncio.create_task(self.job.perform(unit.book, ask))
        try:
            while not task.done() and (asked.is_set() or not wanted):
                asked.clear()
                await asyncio.wait([task], timeout=0.01)
            if task.done():
                await self._commit(partial(self._settle, unit, task))
                return []
            return wanted
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    def _settle(self, unit: Unit, task: "asyncio.Task[Save]") -> None:
        try:
            problem = task.result()()
        except (CallFailed, Refused) as failure:
            problem = str(failure)
            forget_dead_ends(self.run, unit.book, getattr(failure, "step", ""))
        self.rounds.settled[unit.book.key] = problem
        self.progress.finish(unit)

    def _as_many_as_may_go(self, wanted: list[Wanted]) -> list[Wanted]:
        funds = float("inf") if self.run.budget is None else self.run.budget - self.run.spent
        chosen, size = [], 0
        for one in wanted[: self.rounds.most_requests]:
            funds -= one.worst_cost
            size += len(ascii(one.request.text)) + 2000
            if funds < 0 or size > MOST_BYTES:
                break
            chosen.append(one)
        if not chosen:
            raise RunStopped(_("The next call could pass the budget. Raise the budget to go on."))
        return chosen

    async def _send(self, wanted: list[Wanted]) -> None:
        batch, requests = await sync_to_async(open_batch)(self.run, self.endpoint, wanted)
        self.is_waiting = True
        try:
            async with self.client.guarded():
                batch.remote_id = await BATCHES[self.endpoint.kind](self.client).submit(batch.token, requests)
        except TryAgain as fault:
            # Even a 500 may have come after the batch was taken. The next round looks for it.
            if fault.affects_all and not isinstance(fault, MaybeBilled):
                await self._count_unsent(batch, str(fault))
            else:
                batch.sent_at = timezone.now()
                await in_database(batch.save)
        except (RunStopped, CallFailed) as fault:
            await in_database(partial(drop_batch, batch))
            raise RunStopped(_("The batch was not taken. {reason}").format(reason=fault)) from None
        else:
            await in_database(batch.save)

    async def _count_unsent(self, batch: Batch, reason: str) -> None:
        self.rounds.unsent += 1
        await self._commit(partial(drop_batch, batch))
        if self.rounds.unsent >= MAX_TRIES:
            raise RunStopped(_("{reason} Gave up after {count} tries.").format(reason=reason, count=MAX_TRIES))

    async def _commit(self, change: Callable[[], None]) -> None:
        """The change and what the rounds remember of it, together."""

        def commit() -> None:
            with leases.holding(self.run) as mine:
                change()
                mine.update(batching=asdict(self.rounds))

        await sync_to_async(commit)()
