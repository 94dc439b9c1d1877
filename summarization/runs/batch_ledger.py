"""A batch in the ledger: its calls are booked at their highest price before it is sent, and settled when it ends."""

import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from summarization.common.database import in_batches
from summarization.llm.bookings import Booking
from summarization.llm.client import Client
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome, Reply, Request, is_replayed
from summarization.llm.results import Result
from summarization.models import Batch, BatchFile, Call, Run
from summarization.runs.leases import holding
from summarization.runs.ledger import BookLedger, settle_call

_KEPT = ("input_tokens", "reply_tokens", "max_tokens", "temperature", "effort", "boost")


class Booked(NamedTuple):
    """A call that goes into the next batch."""

    ledger: BookLedger
    booking: Booking


def open_batch(run: Run, client: Client, chosen: list[Booked]) -> tuple[Batch, dict[str, Request]]:
    """With its requests, by custom id."""
    calls = [_pending_call(client, *booked) for booked in chosen]
    with holding(run):
        Call.objects.bulk_create(calls, batch_size=500)
        requests = {str(call.pk): booked.booking.request for call, booked in zip(calls, chosen, strict=True)}
        kept = {pk: _outline(request) for pk, request in requests.items()}
        batch = run.batches.create(token=secrets.token_hex(8), endpoint=run.endpoint, requests=kept)
    return batch, {f"{batch.token}-{pk}": request for pk, request in requests.items()}


def endpoint_of(sent: Batch | BatchFile, run: Run) -> Endpoint:
    """The run's own, with any corrected key, unless the run has moved to another address since."""
    then, now = Endpoint(**sent.endpoint), Endpoint(**run.endpoint)
    return now if (now.kind, now.base_url) == (then.kind, then.base_url) else then


def calls_in(batch: Batch) -> dict[str, tuple[Call, Request]]:
    """By custom id. Each request is enough to read its result by, and no more."""
    found = {}
    for ids in in_batches(batch.requests):
        for call in Call.objects.filter(pk__in=ids):
            outline = dict(batch.requests[str(call.pk)])
            schema = {"type": "object"} if outline.pop("has_schema") else None
            shared = ("",) * outline.pop("cached_parts")
            request = Request(call.step, call.request, shared=shared, attempt=call.attempt, schema=schema, **outline)
            found[f"{batch.token}-{call.pk}"] = call, request
    return found


def close_batch(
    batch: Batch, endpoint: Endpoint, calls: Mapping[str, tuple[Call, Request]], results: Mapping[str, Result]
) -> None:
    with holding(batch.run):
        for name, (call, request) in calls.items():
            result = results[name]
            booked = Reply("", input_tokens=call.booked_input, output_tokens=call.booked_output)
            settle_call(call, endpoint, result.reply, booked if result.is_unconfirmed else None)
            if not is_replayed(request, result.reply):
                call.replay_key = None
            call.save()
        batch.delete()


def drop_batch(batch: Batch) -> None:
    """It never reached the provider."""
    with holding(batch.run):
        for ids in in_batches(batch.requests):
            Call.objects.filter(pk__in=ids).delete()
        batch.delete()


def write_off_batch(batch: Batch, reason: str) -> None:
    """Its calls will be asked for again. They stay booked, as the provider may have billed them."""
    for ids in in_batches(batch.requests):
        Call.objects.filter(pk__in=ids).update(outcome=Outcome.ERROR, reply=reason, replay_key=None)
    batch.delete()


def _pending_call(client: Client, ledger: BookLedger, booking: Booking) -> Call:
    call = ledger.build(booking)
    call.is_batched, call.replay_key = True, ledger.key(booking.request)
    call.cost = call.cost_at(client.endpoint)
    if client.drops_temperature(booking.request):
        call.temperature, call.temperature_refused = None, True
    return call


def _outline(request: Request) -> dict[str, Any]:
    outline = {name: getattr(request, name) for name in _KEPT}
    return outline | {"has_schema": bool(request.schema), "cached_parts": len(request.cached_text)}
