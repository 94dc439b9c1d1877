"""The ledger of one book in one run, in the database."""

import hashlib
import json

from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Round

from summarization.common.database import in_database
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome, Reply, Request
from summarization.methods.recipe import Workload
from summarization.models import Book, Call, Run, SharedText
from summarization.runs.leases import holding


def build_call(endpoint: Endpoint, request: Request, reply: Reply, cost: float | None) -> Call:
    return Call(
        step=request.step,
        attempt=request.attempt,
        model=endpoint.model,
        own_text=request.text,
        reply=reply.text,
        outcome=reply.outcome,
        input_tokens=reply.input_tokens,
        cached_tokens=reply.cached_tokens,
        output_tokens=reply.output_tokens,
        cost=cost,
    )


class BookLedger:
    def __init__(self, run: Run, endpoint: Endpoint, book: Book) -> None:
        self.run, self.endpoint, self.book = run, endpoint, book
        self.replayed: set[str] = set()  # steps
        self._reserved: dict[str, float] = {}
        self._shared: dict[str, int] = {}

    async def reserve(self, request: Request, worst_cost: float) -> None:
        def book() -> None:
            with holding(self.run) as mine:
                mine.update(spent=F("spent") + worst_cost, reserved=F("reserved") + worst_cost)

        await in_database(book)
        self._reserved[self.key(request)] = worst_cost

    async def find(self, request: Request) -> Reply | None:
        key = self.key(request)
        found = await in_database(lambda: _answer(key))
        if found:
            self.replayed.add(request.step)
        return found

    async def record(self, request: Request, reply: Reply, cost: float | None) -> None:
        reserved = self._reserved.pop(self.key(request), 0.0)
        await in_database(lambda: self._store(self.build(request, reply, cost), reserved))

    def build(self, request: Request, reply: Reply, cost: float | None) -> Call:
        call = build_call(self.endpoint, request, reply, cost)
        call.run, call.book, call.own_text = self.run, self.book, request.prompt
        call.opening_id = self._share("".join(request.shared[:1]))
        call.context_id = self._share("".join(request.shared[1:]))
        # Bad replies are replayed too: asked again, one might come out good, and every later step would differ.
        if reply.outcome != Outcome.ERROR:
            call.replay_key = self.key(request)
        return call

    def _share(self, text: str) -> int | None:
        if text and text not in self._shared:
            digest = hashlib.sha256(text.encode()).hexdigest()
            self._shared[text] = SharedText.objects.get_or_create(digest=digest, defaults={"text": text})[0].pk
        return self._shared.get(text)

    def _store(self, call: Call, reserved: float) -> None:
        with holding(self.run) as mine:
            # A commit can go through even though the connection drops before it is confirmed.
            if not (call.replay_key and _answer(call.replay_key)):
                call.save()
                if call.cost or reserved:
                    spent = Round(F("spent") + (call.cost or 0) - reserved, 12)  # or booking would leave crumbs
                    mine.update(spent=spent, reserved=F("reserved") - reserved)

    def key(self, request: Request) -> str:
        identity = [self.run.pk, self.book.pk, self.endpoint.model, request.step, request.attempt, request.text]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()


def forget_dead_ends(run: Run, book: Book, *steps: str) -> None:
    """The book has failed. Trying it again must ask again for the steps that got no usable reply."""
    calls = run.calls.filter(book=book).exclude(outcome=Outcome.PENDING)
    usable = calls.filter(outcome__in=[Outcome.OK, Outcome.CUT_OFF]).exclude(reply="")
    is_dead_end = Q(outcome=Outcome.REFUSED) | Q(step__in=steps) | ~Q(step__in=usable.values("step"))
    calls.filter(is_dead_end).update(replay_key=None)


def paid_for(runs: QuerySet[Run]) -> dict[int, Workload]:
    """By book, what a resumed run would replay."""
    calls = Call.objects.filter(run__in=runs, replay_key__isnull=False).values_list("book")
    totals = calls.annotate(Count("step", distinct=True), Sum("input_tokens"), Sum("output_tokens"))
    return {book: Workload(*figures) for book, *figures in totals}


def _answer(key: str) -> Reply | None:
    rows = Call.objects.filter(replay_key=key).values_list("reply", "outcome")[:1]
    return next((Reply(text, Outcome(outcome)) for text, outcome in rows), None)
