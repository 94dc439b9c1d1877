"""Who may call the model next: within the slots, the budget and any pause that the server asked for."""

import asyncio
import heapq
import itertools
import math
import time
from collections.abc import Callable

from summarization.llm.bookings import Booking, why_over_budget
from summarization.llm.messages import RunStopped

MakeBooking = Callable[[float], Booking]  # given the funds that are left


class Gate:
    def __init__(self, slots: int, funds: float | None = None) -> None:
        self.slots = slots
        self.in_flight = 0
        self.paused_until = 0.0  # on the monotonic clock
        self.open_until = float("inf")  # a process that was frozen past this must check its claim first
        self.closed: str | None = None
        self.funds = math.inf if funds is None else funds
        self._waiting: list[tuple[int, int, MakeBooking, asyncio.Future[Booking]]] = []
        self._arrivals = itertools.count()

    async def enter(self, urgency: int, book: MakeBooking) -> Booking:
        """Wait for a slot, and set the call's highest possible cost aside until `leave`.

        The call is booked when its turn comes, so that its cap follows all that is known by then.
        """
        turn: asyncio.Future[Booking] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (-urgency, next(self._arrivals), book, turn))
        self.admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not turn.cancelled() and not turn.exception():
                self.leave(turn.result().cost)
            raise

    def leave(self, unspent: float) -> None:
        self.in_flight -= 1
        self.funds += unspent
        # Not at once: the caller's next request may be the most urgent of all.
        asyncio.get_running_loop().call_later(0.001, self.admit)

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)
        asyncio.get_running_loop().call_later(seconds + 0.02, self.admit)

    def close(self, reason: str) -> None:
        self.closed = self.closed or reason
        self.admit()

    def admit(self) -> None:
        while self._waiting:
            _urgency, _arrival, book, turn = self._waiting[0]
            if turn.done():
                pass
            elif self.closed:
                turn.set_exception(RunStopped(self.closed))
            elif self.in_flight >= self.slots or not self.paused_until <= time.monotonic() < self.open_until:
                return
            else:
                booking = book(self.funds)
                is_over_budget = booking.cost > self.funds
                if self.in_flight and (is_over_budget or booking.is_reduced):
                    return  # they will hand back what they did not spend
                if is_over_budget:
                    self.closed = why_over_budget(booking)
                    continue
                self.in_flight += 1
                self.funds -= booking.cost
                turn.set_result(booking)
            heapq.heappop(self._waiting)
