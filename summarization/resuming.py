"""Resuming a run from its page, with its model as Models has it now."""

from dataclasses import asdict, replace
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from summarization.errors import Refused
from summarization.llm.endpoint import Endpoint
from summarization.models import Provider, Run
from summarization.providers import keep_prompt_window, look_up
from summarization.runs.asked_books import take_up_earlier_books
from summarization.runs.control import check_budget
from summarization.runs.jobs import job_class
from summarization.runs.leases import being_worked_on
from summarization.runs.prices import price_unpriced_calls, with_earlier_prices
from summarization.tasks import enqueue


class Change(NamedTuple):
    before: Endpoint
    after: Endpoint
    can_be_taken: bool  # or the replies that the run has rule it out


def other_models_for(run: Run) -> list[Provider]:
    """That it could resume with, as nothing rests on its own yet."""
    if run.calls.usable().exists() or being_worked_on().filter(pk=run.pk).exists():
        return []
    job, own = job_class(run), run.listed_model
    return [provider for provider in Provider.objects.all() if provider != own and job.can_move(run, provider.endpoint)]


def pending_change(run: Run) -> Change | None:
    """Of its model's name or window, under Models."""
    provider = run.listed_model
    if provider is None:
        return None
    before, wanted = Endpoint(**run.endpoint), _as_listed(run, provider)
    if (wanted.kind, wanted.model, wanted.context_window) == (before.kind, before.model, before.context_window):
        return None
    return Change(before, wanted, job_class(run).can_move(run, wanted))


def resume(run: Run, budget: float | None, provider: Provider | None, *, with_earlier_books: bool = False) -> None:
    """`provider` takes the place of the run's own."""
    provider = provider or run.listed_model
    job, before = job_class(run), Endpoint(**run.endpoint)
    wanted = _as_listed(run, provider) if provider else before
    is_taken = job.can_move(run, wanted)
    endpoint = look_up(wanted if is_taken else _without_the_change(wanted, before))
    if not job.can_move(run, endpoint):  # the server states a smaller window than before
        endpoint = replace(endpoint, stated_window=before.stated_window)
    if not job.can_move(run, endpoint):
        raise Refused(_("Related runs have already continued with another model. Choose that model."))
    with transaction.atomic():
        endpoint = keep_prompt_window(endpoint, Run.objects.filter(pk=run.pk))
        check_budget(endpoint, budget)
        enqueue(run)
        job.move(run, endpoint)
        if with_earlier_books:
            take_up_earlier_books(run)
        changes = {
            "endpoint": asdict(endpoint),
            "address": endpoint.address,
            "budget": budget,
            "arguments": run.arguments,
            "batching": None if run.batching is None else {},
            "is_cancelling": False,
        }
        if provider and is_taken:
            changes |= {"provider": provider, "provider_window": provider.context_window}
        Run.objects.filter(pk=run.pk).update(**changes)
        run.refresh_from_db()
        price_unpriced_calls(run)


def _as_listed(run: Run, provider: Provider) -> Endpoint:
    """What a command gave the run holds until it is changed under Models."""
    before, endpoint = Endpoint(**run.endpoint), provider.endpoint
    if provider != run.listed_model:
        return endpoint
    if provider.context_window == run.provider_window:
        endpoint = replace(endpoint, context_window=before.context_window)
    if not _is_same_model(endpoint, before):
        return endpoint
    endpoint = replace(endpoint, stated_window=before.stated_window)  # in case the server does not answer now
    return with_earlier_prices(endpoint, run)


def _without_the_change(wanted: Endpoint, before: Endpoint) -> Endpoint:
    return replace(wanted, context_window=before.context_window) if _is_same_model(wanted, before) else before


def _is_same_model(one: Endpoint, other: Endpoint) -> bool:
    return (one.kind, one.model) == (other.kind, other.model)
