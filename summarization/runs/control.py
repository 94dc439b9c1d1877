"""Setting a run up, and what people do to one."""

from dataclasses import asdict, replace
from typing import Any

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from summarization.errors import Refused
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Reply
from summarization.models import Batch, Call, Provider, Run, System
from summarization.runs.leases import is_beating

_PRICES = ("input_price", "cached_price", "output_price")


def prepare_run(
    job: str,
    system: System | None,
    title: str,
    endpoint: Endpoint,
    budget: float | None,
    scope: str = "",
    *,
    batch_api: bool = False,
    **arguments: Any,
) -> Run:
    """The run for this work, new or as it was left, with the settings given now."""
    check_budget(endpoint, budget)
    if not batch_api and Batch.objects.filter(run__job=job, run__scope=scope, run__system=system).exists():
        raise Refused(_("This run has a batch out, which is paid for. Go on with the batch API (--batch-api)."))
    details = {
        "provider": _provider_for(endpoint),
        "batching": {} if batch_api else None,
        "is_cancelling": False,
        "title": title[:500],
        "arguments": arguments,
        "endpoint": asdict(endpoint),
        "address": endpoint.address,
        "budget": budget,
        "started_at": timezone.now(),
    }
    new = details | {"heartbeat": Now()}  # or a worker might take it for abandoned before it has begun
    return Run.objects.update_or_create(job=job, scope=scope, system=system, defaults=details, create_defaults=new)[0]


def prepare_to_resume(run: Run, budget: float | None) -> None:
    """How the model is reached and priced is as an admin has it now. The window stays, as it decides the requests."""
    endpoint = Endpoint(**run.endpoint)
    provider = run.provider or _provider_for(endpoint)
    if provider and (provider.kind, provider.model) == (endpoint.kind, endpoint.model):
        current = replace(provider.endpoint, context_window=endpoint.context_window)
        if not current.has_prices:  # they were given with the command
            current = replace(current, **{name: run.endpoint[name] for name in _PRICES})
        endpoint = current
    check_budget(endpoint, budget)
    run.endpoint, run.address, run.budget = asdict(endpoint), endpoint.address, budget
    run.batching, run.is_cancelling = None if run.batching is None else {}, False
    run.save(update_fields=["endpoint", "address", "budget", "batching", "is_cancelling"])


def _provider_for(endpoint: Endpoint) -> Provider | None:
    return Provider.objects.filter(kind=endpoint.kind, model=endpoint.model, base_url=endpoint.base_url).first()


def check_nobody_is_running(job: str, system: System | None, scope: str = "") -> None:
    """Taking a run from a live process would throw its calls away."""
    if system and system.pk is None:
        return
    runs = Run.objects.filter(job=job, scope=scope, system=system)
    if is_beating(runs):
        message = _("Another process is already at work on “{system}”. Wait for it, or cancel it under Runs.")
        raise Refused(message.format(system=system or runs.get()))


def check_budget(endpoint: Endpoint, budget: float | None) -> None:
    if budget is not None and not endpoint.has_prices:
        message = _("A budget needs the input and output prices of {model}, and they are not set.")
        raise Refused(message.format(model=endpoint.model))


def cancel_run(run: Run) -> None:
    """Calls that are out still finish and are recorded, so that resuming does not pay for them again."""
    own = Run.objects.filter(pk=run.pk)
    # A batch has to be cancelled at the provider, and collected, which takes a worker.
    own.filter(status__in=Run.ACTIVE, batching__isnull=False).update(is_cancelling=True)
    own.filter(batches__isnull=False).exclude(status__in=Run.ACTIVE).update(
        status=Run.Status.WAITING, is_cancelling=True
    )
    own.filter(status=Run.Status.WAITING).update(heartbeat=None)
    if own.filter(batching__isnull=True).exists():
        stop_run(run)


def stop_run(run: Run) -> None:
    """No worker takes it up. A batch that is out goes on at the provider, for the run to collect when it resumes."""
    Run.objects.filter(pk=run.pk, status__in=Run.ACTIVE).update(status=Run.Status.CANCELLED, seconds_left=None)


def new_prices(run: Run) -> Endpoint | None:
    """The run's endpoint at its model's prices of today, if those are set and differ."""
    endpoint = Endpoint(**run.endpoint)
    if not (run.provider and run.provider.endpoint.has_prices and endpoint.has_prices):
        return None
    current = replace(endpoint, **{name: getattr(run.provider, name) for name in _PRICES})
    return None if current == endpoint else current


@transaction.atomic
def reprice(run: Run) -> None:
    """For prices that were mistyped. Each call keeps its share of the price, so a batch's stays half."""
    run = Run.objects.select_for_update().get(pk=run.pk)
    old, new = Endpoint(**run.endpoint), new_prices(run)
    if run.is_active or run.batches.exists():
        raise Refused(_("Wait until the run has stopped and no batch is out."))
    if new is None:
        return
    calls = list(run.calls.filter(cost__gt=0).only("cost", "input_tokens", "cached_tokens", "output_tokens"))
    for call in calls:
        reply = Reply(
            "", input_tokens=call.input_tokens, cached_tokens=call.cached_tokens, output_tokens=call.output_tokens
        )
        if call.cost and (before := old.cost(reply)):
            after = call.cost * (new.cost(reply) or 0) / before
            run.spent += after - call.cost
            call.cost = after
    Call.objects.bulk_update(calls, ["cost"], batch_size=500)
    run.endpoint = asdict(new)
    run.save(update_fields=["endpoint", "spent"])
