"""The one loop that sends a request: replayed if it was ever answered, retried if the fault may pass."""

import asyncio
import random
from functools import partial
from typing import Protocol, runtime_checkable

from summarization.llm.bookings import Booking, book
from summarization.llm.client import Client
from summarization.llm.gate import Gate
from summarization.llm.messages import (
    FAULTS,
    CallFailed,
    Reply,
    Request,
    RunStopped,
    TryAgain,
    Unsupported,
)
from summarization.llm.results import Result, take_in
from summarization.text.translation import gettext as _

MAX_TRIES = 7
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0


class Ledger(Protocol):
    async def find(self, request: Request) -> Reply | None: ...

    async def record(self, request: Request, reply: Reply, cost: float | None, booked: Reply | None) -> None:
        """`booked` is the usage that stands for a call which may be billed, though the server reported none."""


@runtime_checkable
class BookingLedger(Ledger, Protocol):
    async def reserve(self, booking: Booking) -> None:
        """Keep a call's highest cost on record until `record`, in case the process dies with the call out."""


class Caller:
    def __init__(self, client: Client, gate: Gate) -> None:
        self.client = client
        self.gate = gate
        self.in_flight: set[asyncio.Task[Reply]] = set()

    async def ask(self, ledger: Ledger, request: Request) -> Reply:
        return await ledger.find(request) or await self._ask_with_retries(ledger, request)

    async def _ask_with_retries(self, ledger: Ledger, request: Request) -> Reply:
        book_call = partial(book, self.client.endpoint, self.client.profile, request)
        tries = 0
        while True:
            booking = await self.gate.enter(request.urgency, book_call)
            call = asyncio.create_task(self._send(ledger, booking, FIRST_WAIT * 2**tries))
            self.in_flight.add(call)
            call.add_done_callback(self._forget)
            try:
                # A call that is out gets paid for, so it is recorded even if its book has failed meanwhile.
                reply = await asyncio.shield(call)
            except Unsupported:
                continue
            except TryAgain as fault:
                tries += 1
                if tries == MAX_TRIES:
                    message = _("{reason} Gave up after {count} tries.").format(reason=fault, count=MAX_TRIES)
                    if fault.affects_all:
                        self.gate.close(message)
                        raise RunStopped(message) from None
                    raise CallFailed(message) from None
                await asyncio.sleep(fault.wait or 0)
            else:
                if not reply.is_asked_again:
                    return reply

    async def _send(self, ledger: Ledger, booking: Booking, backoff: float) -> Reply:
        request, cost = booking.request, None
        try:
            if isinstance(ledger, BookingLedger):
                await ledger.reserve(booking)
            result = await self._result_of(request)
            if result.fault:
                self._react(result.fault, backoff)
            booked = booking.usage if result.is_unconfirmed else None
            usage = booked or result.reply
            cost = self.client.endpoint.cost(usage) if usage.input_tokens else None
            await ledger.record(request, result.reply, cost, booked)
        finally:
            self.gate.leave(booking.cost - (cost or 0))
        if result.fault:
            raise result.fault
        return result.reply

    async def _result_of(self, request: Request) -> Result:
        try:
            return take_in(self.client.profile, request, await self.client.send(request))
        except FAULTS as fault:
            return take_in(self.client.profile, request, fault)

    def _react(self, fault: Exception, backoff: float) -> None:
        """Act before the slot is given up, so that no other call starts into the same fault."""
        if isinstance(fault, RunStopped):
            self.gate.close(str(fault))
        elif isinstance(fault, TryAgain):
            fault.wait = min(backoff * random.uniform(0.75, 1) if fault.wait is None else fault.wait, LONGEST_WAIT)
            if fault.affects_all:
                self.gate.pause(fault.wait)

    def _forget(self, call: asyncio.Task[Reply]) -> None:
        self.in_flight.discard(call)
        if not call.cancelled():
            call.exception()  # seen, in case nobody waits for it any more
