"""The one loop that sends a request: replayed if it was ever answered, retried if the fault may pass."""

import asyncio
import random
import re
from dataclasses import replace
from typing import Protocol, runtime_checkable

from summarization.llm.client import Client
from summarization.llm.gate import Gate
from summarization.llm.messages import (
    FAULTS,
    CallFailed,
    MaybeBilled,
    Outcome,
    Reply,
    Request,
    RunStopped,
    TryAgain,
    Unsupported,
    error_reply,
)
from summarization.text.cleaning import count_words, storable
from summarization.text.translation import gettext as _

MAX_TRIES = 7
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0

# Local reasoning models think aloud in the reply itself. Some leave the opening tag out.
_THINKING = re.compile(r"\A(?:.*?(?:</think(?:ing)?>|\[/THINK\])\s*|(?:<think(?:ing)?>|\[THINK\]).*)", re.DOTALL)


class Ledger(Protocol):
    async def find(self, request: Request) -> Reply | None: ...

    async def record(self, request: Request, reply: Reply, cost: float | None) -> None: ...


@runtime_checkable
class BookingLedger(Ledger, Protocol):
    async def reserve(self, request: Request, worst_cost: float) -> None:
        """Book a call's highest cost until `record`, in case the process dies with the call out."""


class Caller:
    def __init__(self, client: Client, gate: Gate) -> None:
        self.client = client
        self.gate = gate
        self.in_flight: set[asyncio.Task[Reply]] = set()

    async def ask(self, ledger: Ledger, request: Request) -> Reply:
        return await ledger.find(request) or await self._ask_with_retries(ledger, request)

    async def _ask_with_retries(self, ledger: Ledger, request: Request) -> Reply:
        worst_cost = self.client.endpoint.worst_cost(request)
        tries = 0
        while True:
            await self.gate.enter(request.urgency, worst_cost)
            call = asyncio.create_task(self._send(ledger, request, worst_cost, FIRST_WAIT * 2**tries))
            self.in_flight.add(call)
            call.add_done_callback(self._forget)
            try:
                # A call that is out gets paid for, so it is recorded even if its book has failed meanwhile.
                return await asyncio.shield(call)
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

    async def _send(self, ledger: Ledger, request: Request, worst_cost: float, backoff: float) -> Reply:
        cost, endpoint = None, self.client.endpoint
        try:
            if worst_cost and isinstance(ledger, BookingLedger):
                await ledger.reserve(request, worst_cost)
            reply = settled(request, await self.client.send(request))
            cost = endpoint.cost(reply)
            await ledger.record(request, reply, cost)
        except FAULTS as fault:
            self._react(fault, backoff)
            if isinstance(fault, MaybeBilled):
                cost = endpoint.cost(fault.usage) if fault.usage else worst_cost or None
            await ledger.record(request, error_reply(fault), cost)
            raise
        finally:
            self.gate.leave(worst_cost - (cost or 0))
        if reply.outcome == Outcome.ERROR:
            raise CallFailed(reply.text)
        return reply

    def _react(self, fault: Exception, backoff: float) -> None:
        """Act before the slot is given up, so that no other call starts into the same fault."""
        if isinstance(fault, RunStopped):
            self.gate.close(str(fault))
        elif isinstance(fault, Unsupported):
            self.client.learn(fault)
        elif isinstance(fault, TryAgain):
            fault.wait = min(backoff * random.uniform(0.75, 1) if fault.wait is None else fault.wait, LONGEST_WAIT)
            if fault.affects_all:
                self.gate.pause(fault.wait)

    def _forget(self, call: asyncio.Task[Reply]) -> None:
        self.in_flight.discard(call)
        if not call.cancelled():
            call.exception()  # seen, in case nobody waits for it any more


def settled(request: Request, reply: Reply) -> Reply:
    """As it is stored: with a usage, without reasoning, and an error if the server cut the prompt."""
    if not reply.input_tokens:  # some servers report no usage, and a budget needs one
        reply = replace(reply, input_tokens=request.input_tokens, output_tokens=len(reply.text.encode()) // 3)
    if _prompt_was_cut(request, reply):
        message = _("The server read only {count} tokens of the prompt. Raise its context size.")
        return replace(reply, text=message.format(count=reply.input_tokens), outcome=Outcome.ERROR)
    return replace(reply, text=_THINKING.sub("", storable(reply.text)))


def _prompt_was_cut(request: Request, reply: Reply) -> bool:
    """Some servers drop the start of a long prompt in silence. No tokenizer needs fewer tokens than words."""
    return 500 <= reply.input_tokens < count_words(request.text) * 0.95
