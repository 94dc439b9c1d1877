"""Calling a model outside a run: with the same retries and budget, but no database."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from summarization.errors import Refused
from summarization.llm.caller import Caller
from summarization.llm.client import Client, connect
from summarization.llm.endpoint import Endpoint
from summarization.llm.gate import Gate
from summarization.llm.messages import Reply, Request
from summarization.text.translation import gettext as _

ASKING_SECONDS = 5
T = TypeVar("T")
Work = Callable[[Caller], Coroutine[Any, Any, T]]


class Exchange(NamedTuple):
    request: Request
    reply: Reply
    cost: float | None
    booked: Reply | None


class MemoryLedger:
    """Keeps the calls that were made, and replays none."""

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []

    async def find(self, request: Request) -> Reply | None:
        return None

    async def record(self, request: Request, reply: Reply, cost: float | None, booked: Reply | None) -> None:
        self.exchanges.append(Exchange(request, reply, cost, booked))


def with_stated_window(endpoint: Endpoint) -> Endpoint:
    """Asks the server, unless someone has set the window."""
    if endpoint.context_window:
        return endpoint
    try:
        client = connect(endpoint, ASKING_SECONDS)
    except Refused:  # there is no key, which an estimate does without and a run reports
        return endpoint
    limits = call_directly(client, lambda caller: caller.client.stated_limits(), budget=None)
    return replace(endpoint, stated_window=limits.window or endpoint.stated_window)


def total_cost(costs: Iterable[float | None], endpoint: Endpoint) -> float | None:
    return sum(cost or 0.0 for cost in costs) if endpoint.has_prices else None


def call_directly(client: Client, work: Work[T], *, budget: float | None) -> T:
    """On a thread of its own, as this one may have an event loop running. Ctrl-C lets the calls that are out end."""
    interrupted = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(copy_context().run, asyncio.run, _work(client, work, budget, interrupted))
        try:
            return outcome.result()
        finally:
            interrupted.set()


async def _work(client: Client, work: Work[T], budget: float | None, interrupted: threading.Event) -> T:
    caller = Caller(client, Gate(client.endpoint.concurrency, budget))
    task = asyncio.create_task(work(caller))
    try:
        while not task.done():
            await asyncio.wait([task], timeout=0.1)
            if interrupted.is_set():
                caller.gate.close(_("Interrupted."))
        return task.result()
    finally:
        await asyncio.gather(*caller.in_flight, return_exceptions=True)
        await caller.client.close()
