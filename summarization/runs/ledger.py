"""The ledger of one book in one run, in the database."""

import hashlib
import json

from django.db.models import Count, IntegerField, Q, QuerySet, Sum
from django.db.models.functions import Coalesce, Least, Length, NullIf
from django.utils import timezone

from summarization.common.database import in_database
from summarization.llm.bookings import Booking
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome, Reply, Request, is_replayed
from summarization.methods.recipe import Workload
from summarization.models import Book, Call, Run, SharedText
from summarization.runs.leases import holding

PENDING = Reply("", Outcome.PENDING)


def build_call(endpoint: Endpoint, request: Request, reply: Reply, booked: Reply | None = None) -> Call:
    call = Call(
        step=request.step,
        attempt=request.attempt,
        model=endpoint.model,
        own_text=request.text,
        counted_tokens=0 if request.is_test else request.input_tokens,
        effort=request.effort,
        temperature=request.temperature,
    )
    settle_call(call, endpoint, reply, booked)
    return call


def settle_call(call: Call, endpoint: Endpoint, reply: Reply, booked: Reply | None) -> None:
    call.reply, call.outcome, call.made_at = reply.text, reply.outcome, timezone.now()
    call.input_tokens, call.output_tokens = reply.input_tokens, reply.output_tokens
    call.cached_tokens, call.cache_write_tokens = reply.cached_tokens, reply.cache_write_tokens
    call.booked_input = booked.input_tokens if booked else 0
    call.booked_output = booked.output_tokens if booked else 0
    call.cost = call.cost_at(endpoint)
    if reply.temperature_refused:
        call.temperature, call.temperature_refused = None, True


class BookLedger:
    def __init__(self, run: Run, endpoint: Endpoint, book: Book | None) -> None:
        self.run, self.endpoint, self.book = run, endpoint, book
        self.replayed: set[str] = set()  # steps
        self._out: dict[str, Call] = {}  # by key
        self._shared: dict[str, int] = {}

    async def find(self, request: Request) -> Reply | None:
        key = self.key(request)
        found = await in_database(lambda: _answer(key))
        if found:
            self.replayed.add(request.step)
        return found

    async def reserve(self, booking: Booking) -> None:
        call = await in_database(lambda: self.build(booking))
        await in_database(lambda: self._store(call))
        self._out[self.key(booking.request)] = call

    async def record(self, request: Request, reply: Reply, cost: float | None, booked: Reply | None) -> None:
        key = self.key(request)
        call = self._out.pop(key)
        settle_call(call, self.endpoint, reply, booked)
        if is_replayed(request, reply):
            call.replay_key = key
        await in_database(lambda: self._store(call))

    def build(self, booking: Booking) -> Call:
        """The row of a call that is about to go out."""
        request = booking.request
        call = build_call(self.endpoint, request, PENDING, booking.usage)
        call.run, call.book, call.own_text = self.run, self.book, request.prompt
        call.opening_id = self._share("".join(request.shared[:1]))
        call.context_id = self._share("".join(request.shared[1:]))
        return call

    def _share(self, text: str) -> int | None:
        if text and text not in self._shared:
            digest = hashlib.sha256(text.encode()).hexdigest()
            self._shared[text] = SharedText.objects.get_or_create(digest=digest, defaults={"text": text})[0].pk
        return self._shared.get(text)

    def _store(self, call: Call) -> None:
        with holding(self.run):
            call.save()

    def key(self, request: Request) -> str:
        book = self.book and self.book.pk
        identity = [self.run.pk, book, self.endpoint.model, request.step, request.attempt, request.text]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()


def forget_dead_ends(run: Run, book: Book, *steps: str) -> None:
    """The book has failed. Trying it again must ask again for the steps that got no usable reply."""
    calls = run.calls.filter(book=book).exclude(outcome=Outcome.PENDING)
    usable = calls.usable()
    is_dead_end = Q(outcome=Outcome.REFUSED) | Q(step__in=steps) | ~Q(step__in=usable.values("step"))
    calls.filter(is_dead_end).update(replay_key=None)


def paid_for(runs: QuerySet[Run]) -> dict[int, Workload]:
    """By book, what a resumed run would replay."""
    calls = Call.objects.filter(run__in=runs, replay_key__isnull=False).values_list("book")
    read = Coalesce(NullIf("counted_tokens", 0), "input_tokens", output_field=IntegerField())
    # The rest of the output was thinking, which an estimate adds for each call that is left.
    written = Least("output_tokens", Length("reply") / 3, output_field=IntegerField())
    totals = calls.annotate(Count("step", distinct=True), read=Sum(read), written=Sum(written))
    return {book: Workload(*figures) for book, *figures in totals}


def _answer(key: str) -> Reply | None:
    rows = Call.objects.filter(replay_key=key).values_list("reply", "outcome")[:1]
    return next((Reply(text, Outcome(outcome)) for text, outcome in rows), None)
