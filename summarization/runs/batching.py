"""One round of a run that uses a batch API: collect what is out, replay every book, and send what is then ready."""

import asyncio
import logging
import math
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

from asgiref.sync import sync_to_async
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from summarization.common.database import in_database
from summarization.errors import Refused
from summarization.llm.batches import BATCHES, MOST_BYTES, Batches, Ending, OpenAIBatches
from summarization.llm.bookings import book, why_over_budget
from summarization.llm.caller import MAX_TRIES
from summarization.llm.client import connect
from summarization.llm.endpoint import BATCH_DISCOUNT
from summarization.llm.faults import TOO_MANY_QUEUED
from summarization.llm.messages import (
    CallFailed,
    MaybeBilled,
    NotFound,
    Outcome,
    QueueFull,
    Reply,
    Request,
    RunStopped,
    TryAgain,
    Unsupported,
)
from summarization.llm.results import take_in
from summarization.models import Batch, BatchFile, Call, Run
from summarization.runs import leases
from summarization.runs.batch_ledger import Booked, calls_in, close_batch, drop_batch, endpoint_of, open_batch
from summarization.runs.execution import Execution, Watcher
from summarization.runs.jobs import Save, Unit
from summarization.runs.ledger import BookLedger, forget_dead_ends
from summarization.runs.rounds import Rounds

MOST_ROUNDS = 3  # for one request that keeps expiring or failing
TEST_PROMPT = "This is a test of the connection. Give the shortest reply that you can."

logger = logging.getLogger(__name__)


class Wanted(NamedTuple):
    """A call that is ready to go."""

    ledger: BookLedger
    request: Request


class BatchExecution(Execution):
    def __init__(self, run: Run, watch: Watcher | None) -> None:
        super().__init__(run, watch)
        self.client = self.caller.client
        self.rounds = Rounds(**run.batching or {})
        self.rounds.remind(self.client.profile)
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
            await self._collect_and_send(pending)
        except RunStopped as stop:
            self.gate.close(str(stop))

    async def _collect_and_send(self, pending: list[Unit]) -> None:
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
        if not wanted:
            self.run.is_cancelling = False  # it came too late to stop anything
            return
        if not await self._is_cancelling():
            await self._test_parameters(wanted)
        if not await self._is_cancelling():  # a cancel may have come during the test call
            await self._send(await self._as_many_as_may_go(wanted))

    async def _is_cancelling(self) -> bool:
        await in_database(lambda: self.run.refresh_from_db(fields=["is_cancelling"]))
        return self.run.is_cancelling

    async def _collect(self, batch: Batch) -> bool:
        """Whether the batch is over and done with."""
        calls = await in_database(partial(calls_in, batch))
        requests = {name: request for name, (_call, request) in calls.items()}
        try:
            ending = await self._ending_of(batch, requests)
        except (RunStopped, Refused) as fault:
            gone = _("The provider no longer knows the batch. It may have expired, or belong to another key.")
            problem = gone if isinstance(fault, NotFound) else str(fault)
            await self._note_problem(batch, problem)
            raise RunStopped(problem) from None
        except (TryAgain, CallFailed, Unsupported) as fault:
            await self._note_problem(batch, str(fault))
            return False
        if ending is None:
            await self._note_problem(batch, "")
            return batch.pk is None
        await self._take_in(batch, calls, ending)
        return True

    async def _ending_of(self, batch: Batch, requests: dict[str, Request]) -> Ending | None:
        endpoint = endpoint_of(batch, self.run)
        client = connect(endpoint, settings.MODEL_TIMEOUT, self.client.profile)
        api = BATCHES[endpoint.kind](client)
        try:
            async with client.guarded():
                if not batch.remote_id and not await self._find_again(api, batch):
                    return None
                return await api.collect(batch.remote_id, requests, cancel=batch.is_cancelled or self.run.is_cancelling)
        finally:
            await client.close()

    async def _note_problem(self, batch: Batch, problem: str) -> None:
        if problem == batch.problem:
            return
        if problem:
            logger.warning("The batch of “%s” could not be collected. %s", self.run, problem)
        await in_database(lambda: Batch.objects.filter(pk=batch.pk).update(problem=problem))

    async def _find_again(self, api: Batches, batch: Batch) -> bool:
        """One that the provider does not have is dropped, once a request that was still on its way must be there."""
        is_old = abs(timezone.now() - batch.sent_at) > timedelta(seconds=settings.LEASE_SECONDS)
        known = await in_database(lambda: set(Batch.objects.values_list("remote_id", flat=True)))
        batch.remote_id = await api.find(batch.token, len(batch.requests), batch.sent_at, known) or ""
        if batch.remote_id:
            await in_database(lambda: batch.save(update_fields=["remote_id"]))
        elif is_old:
            await self._count_unsent(batch, _("The batch did not arrive."))
        return bool(batch.remote_id)

    async def _take_in(self, batch: Batch, calls: dict[str, tuple[Call, Request]], ending: Ending) -> None:
        reason = ending.rejection or _("the batch ended before this call was made")
        missing = TryAgain(_("The batch did not complete this call ({reason}).").format(reason=reason))
        results = {}
        answers = {name: ending.results.get(name, missing) for name in calls}
        # Those that ran out come last, so that the others have shown whether the model can answer at all.
        for name in sorted(answers, key=lambda name: _ran_out(answers[name])):
            _call, request = calls[name]
            results[name] = take_in(self.client.profile, request, answers[name])
        faults = [result.fault for result in results.values() if result.fault]
        is_too_large = TOO_MANY_QUEUED in ending.rejection
        if is_too_large and len(calls) > 1:
            self._send_fewer(len(calls))
        elif faults and not batch.is_cancelled:
            notice = _("In the batch {name}, {failed:,} of {count:,} calls failed. {reason}")
            self.rounds.note(notice.format(name=batch, failed=len(faults), count=len(calls), reason=faults[0]))
            for name, (call, _request) in calls.items():
                self._note_fault(call.replay_key or "", results[name].fault)
        self.rounds.unsent = 0
        await in_database(partial(self._note_files, batch, ending.files))
        await self._commit(partial(close_batch, batch, endpoint_of(batch, self.run), calls, results))
        if ending.rejection and not is_too_large:
            raise RunStopped(_("The provider rejected the batch ({reason}).").format(reason=ending.rejection))
        for fault in faults:
            if isinstance(fault, RunStopped):
                raise fault

    def _send_fewer(self, count: int) -> None:
        self.rounds.most_requests = count // 2
        notice = _("A batch of {count:,} calls was over the account’s queue limit. The next ones are half as large.")
        self.rounds.note(notice.format(count=count))

    def _note_files(self, batch: Batch, file_ids: Sequence[str]) -> None:
        for file_id in file_ids:
            batch.files.get_or_create(run=self.run, remote_id=file_id, defaults={"endpoint": batch.endpoint})

    def _note_fault(self, key: str, fault: Exception | None) -> None:
        rounds = self.rounds
        if isinstance(fault, CallFailed):
            rounds.given_up[key] = str(fault)
        elif isinstance(fault, TryAgain):
            rounds.misses[key] = rounds.misses.get(key, 0) + 1
            if rounds.misses[key] >= MOST_ROUNDS:
                message = _("{reason} Gave up after {count} batches.")
                rounds.given_up[key] = message.format(reason=fault, count=MOST_ROUNDS)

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

    async def _funds(self) -> float:
        if self.run.budget is None:
            return math.inf
        return self.run.budget - await in_database(lambda: self.run.spent)

    async def _test_parameters(self, wanted: list[Wanted]) -> None:
        """With one small live call. In a batch, a parameter that the model rejects would cost a round."""
        if self.rounds.is_tested:
            return
        longest = max((one.request for one in wanted), key=self.client.profile.cap_for)
        shared = tuple("Test. " for _part in longest.shared)
        test = replace(longest, step="test", prompt=TEST_PROMPT, shared=shared, input_tokens=30, is_test=True)
        self.gate.funds = await self._funds()
        try:
            await self.caller.ask(BookLedger(self.run, self.endpoint, None), test)
        except CallFailed as failure:
            raise RunStopped(_("No batch was sent, as a test call failed. {reason}").format(reason=failure)) from None
        self.rounds.is_tested = True
        await self._commit()

    async def _as_many_as_may_go(self, wanted: list[Wanted]) -> list[Booked]:
        funds, size = await self._funds(), 0
        chosen: list[Booked] = []
        for ledger, request in wanted[: self.rounds.most_requests]:
            booking = book(self.endpoint, self.client.profile, request, funds, BATCH_DISCOUNT)
            funds -= booking.cost
            size += len(ascii(request.text)) + 2000
            if chosen and (funds < 0 or booking.is_reduced or size > MOST_BYTES):
                break
            if funds < 0:
                raise RunStopped(why_over_budget(booking))
            chosen.append(Booked(ledger, booking))
        return chosen

    async def _send(self, chosen: list[Booked]) -> None:
        batch, requests = await sync_to_async(open_batch)(self.run, self.client, chosen)
        api = BATCHES[self.endpoint.kind](self.client)
        self.is_waiting = True
        try:
            async with self.client.guarded():
                file_id = await self._upload(api, batch, requests) if isinstance(api, OpenAIBatches) else ""
                batch.remote_id = await api.submit(batch.token, requests, file_id)
        except TryAgain as fault:
            # Even a 500 may have come after the batch was taken. The next round looks for it.
            if fault.affects_all and not isinstance(fault, MaybeBilled):
                await self._count_unsent(batch, str(fault))
            else:
                batch.sent_at = timezone.now()
                await in_database(lambda: batch.save(update_fields=["sent_at"]))
        except (RunStopped, CallFailed, Unsupported) as fault:
            may_be_smaller = isinstance(fault, QueueFull) and len(chosen) > 1
            if may_be_smaller:
                self._send_fewer(len(chosen))
            await self._commit(partial(drop_batch, batch))
            if not may_be_smaller:
                raise RunStopped(_("The provider did not accept the batch. {reason}").format(reason=fault)) from None
        else:
            await in_database(lambda: batch.save(update_fields=["remote_id"]))

    async def _upload(self, api: OpenAIBatches, batch: Batch, requests: dict[str, Request]) -> str:
        file = BatchFile(run=self.run, batch=batch, endpoint=batch.endpoint, name=f"{batch.token}.jsonl")
        await in_database(file.save)
        file.remote_id = await api.upload(file.name, requests)
        await in_database(file.save)
        return file.remote_id

    async def _count_unsent(self, batch: Batch, reason: str) -> None:
        self.rounds.unsent += 1
        self.rounds.note(_("The provider did not accept the batch. {reason}").format(reason=reason))
        await self._commit(partial(drop_batch, batch))
        if self.rounds.unsent >= MAX_TRIES:
            raise RunStopped(_("{reason} Gave up after {count} tries.").format(reason=reason, count=MAX_TRIES))

    async def _commit(self, change: Callable[[], None] = lambda: None) -> None:
        """The change and what the rounds remember of it, together."""
        self.rounds.remember(self.client.profile)

        def commit() -> None:
            with leases.holding(self.run) as mine:
                change()
                mine.update(batching=asdict(self.rounds))

        await sync_to_async(commit)()


def _ran_out(answer: Reply | Exception) -> bool:
    return isinstance(answer, Reply) and answer.ran_out_thinking
