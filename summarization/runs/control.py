"""Setting a run up, and what people do to one."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from summarization.errors import Refused
from summarization.llm.endpoint import Endpoint
from summarization.models import Provider, Run, System
from summarization.runs.batch_files import delete_batch_files
from summarization.runs.batch_ledger import write_off_batch
from summarization.runs.leases import is_beating
from summarization.runs.prices import price_unpriced_calls, with_earlier_prices
from summarization.text.controls import control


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
    """The run for this work, new or as it was left, with the settings given now. Its budget stays if none is."""
    earlier = Run.objects.filter(job=job, scope=scope, system=system).first()
    if earlier and (earlier.endpoint["model"], earlier.address) == (endpoint.model, endpoint.address):
        endpoint = with_earlier_prices(endpoint, earlier)
    if earlier:
        budget = earlier.budget if budget is None else budget
    check_budget(endpoint, budget)
    if earlier and not batch_api and earlier.batches.exists():
        message = _("This run has already sent a batch, which is paid for. Resume with {control}.")
        raise Refused(message.format(control=control(_("“Use the batch API”"), "--batch-api")))
    provider = Provider.of(endpoint)
    details = {
        "provider": provider,
        "provider_window": provider.context_window if provider else None,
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
    run = Run.objects.update_or_create(job=job, scope=scope, system=system, defaults=details, create_defaults=new)[0]
    price_unpriced_calls(run)
    return run


def check_nobody_is_running(job: str, system: System | None, scope: str = "") -> None:
    """Taking a run from a live process would throw its calls away."""
    if system and system.pk is None:
        return
    runs = Run.objects.filter(job=job, scope=scope, system=system)
    if is_beating(runs):
        message = _("Another process is already working on “{system}”. Wait for it, or cancel it under Library → Runs.")
        raise Refused(message.format(system=system or runs.get()))


def check_budget(endpoint: Endpoint, budget: float | None) -> None:
    if budget is not None and not endpoint.has_prices:
        message = _("A budget needs the input and output prices of {model}, and they are not set.")
        raise Refused(message.format(model=endpoint.model))


def cancel_run(run: Run) -> None:
    """Calls that are out still finish and are recorded, so that resuming does not pay for them again."""
    own = Run.objects.filter(pk=run.pk)
    # A batch has to be cancelled at the provider, and collected, which takes a worker.
    run.batches.update(is_cancelled=True)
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


def let_batch_go(run: Run) -> None:
    """For a batch that cannot be collected."""
    with transaction.atomic():
        run = Run.objects.select_for_update().get(pk=run.pk)
        if run.status in (Run.Status.QUEUED, Run.Status.RUNNING):
            raise Refused(_("The run is checking its batch right now. Try again in a moment."))
        for batch in run.batches.exclude(problem=""):
            write_off_batch(batch, _("Its batch was abandoned. The call may be billed."))
            run.status, run.is_cancelling = Run.Status.STOPPED, False
            run.message = _("The batch was abandoned. If you resume, its calls are made again.")
        run.save(update_fields=["status", "is_cancelling", "message"])
    delete_batch_files(run)
