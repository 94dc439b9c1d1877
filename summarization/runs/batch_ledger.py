"""A batch in the ledger: its calls are booked at their highest price before it is sent, and settled when it ends."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from django.db.models import F
from django.utils import timezone

from summarization.common.database import in_batches
from summarization.llm.caller import settled
from summarization.llm.endpoint import BATCH_DISCOUNT, Endpoint
from summarization.llm.messages import MaybeBilled, Outcome, Reply, Request, error_reply
from summarization.models import Batch, Call, Run
from summarization.runs.leases import holding
from summarization.runs.ledger import BookLedger


class Wanted(NamedTuple):
    """A call that is ready to go."""

    ledger: BookLedger
    request: Request

    @property
    def worst_cost(self) -> float:
        return self.ledger.endpoint.worst_cost(self.request) * BATCH_DISCOUNT


def open_batch(run: Run, endpoint: Endpoint, wanted: list[Wanted]) -> tuple[Batch, dict[str, Request]]:
    """With its requests, by custom id."""
    pending = Reply("", Outcome.PENDING)
    calls = [one.ledger.build(one.request, pending, one.worst_cost if endpoint.has_prices else None) for one in wanted]
    with holding(run) as mine:
        Call.objects.bulk_create(calls, batch_size=500)
        mine.update(spent=F("spent") + sum(one.worst_cost for one in wanted))
        requests = {str(call.pk): one.request for call, one in zip(calls, wanted, strict=True)}
        kept = {
            pk: [
                request.input_tokens,
                request.max_tokens,
                request.temperature,
                bool(request.schema),
                len(request.shared),
            ]
            for pk, request in requests.items()
        }
        batch = run.batches.create(token=secrets.token_hex(8), base_url=endpoint.base_url, requests=kept)
    return batch, {f"{batch.token}-{pk}": request for pk, request in requests.items()}


def calls_in(batch: Batch) -> dict[str, tuple[Call, Request]]:
    """By custom id. Each request is enough to read its result by, and no more."""
    found = {}
    for ids in in_batches(batch.requests):
        for call in Call.objects.filter(pk__in=ids):
            input_tokens, max_tokens, temperature, has_schema, shared = batch.requests[str(call.pk)]
            schema = {"type": "object"} if has_schema else None
            request = Request(call.step, call.request, input_tokens, max_tokens, ("",) * shared, call.attempt)
            found[f"{batch.token}-{call.pk}"] = call, replace(request, temperature=temperature, schema=schema)
    return found


def close_batch(
    batch: Batch,
    endpoint: Endpoint,
    calls: Mapping[str, tuple[Call, Request]],
    results: Mapping[str, Reply | Exception],
) -> None:
    with holding(batch.run) as mine:
        change = 0.0
        for name, (call, request) in calls.items():
            booked = call.cost or 0
            _settle(call, request, results[name], endpoint)
            call.save()
            change += (call.cost or 0) - booked
        mine.update(spent=F("spent") + change)
        batch.delete()


def drop_batch(batch: Batch) -> None:
    """It never reached the provider."""
    with holding(batch.run) as mine:
        for ids in in_batches(batch.requests):
            calls = Call.objects.filter(pk__in=ids)
            mine.update(spent=F("spent") - sum(filter(None, calls.values_list("cost", flat=True))))
            calls.delete()
        batch.delete()


def _settle(call: Call, request: Request, result: Reply | Exception, endpoint: Endpoint) -> None:
    reply = settled(request, result) if isinstance(result, Reply) else error_reply(result)
    cost = endpoint.cost(reply)
    if reply.input_tokens or not isinstance(result, MaybeBilled):  # otherwise its highest price stands
        call.cost = cost * BATCH_DISCOUNT if cost else None
    call.reply, call.outcome, call.made_at = reply.text, reply.outcome, timezone.now()
    call.input_tokens, call.cached_tokens = reply.input_tokens, reply.cached_tokens
    call.output_tokens = reply.output_tokens
    if reply.outcome == Outcome.ERROR:
        call.replay_key = None
