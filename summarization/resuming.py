"""Resuming a run from its page, with its model as Models has it now."""

from dataclasses import asdict, replace

from django.db import transaction

from summarization.llm.endpoint import Endpoint
from summarization.models import Provider, Run
from summarization.providers import keep_prompt_window, look_up
from summarization.runs.asked_books import take_up_earlier_books
from summarization.runs.control import check_budget
from summarization.runs.jobs import job_class
from summarization.runs.prices import price_unpriced_calls, with_earlier_prices
from summarization.runs.rounds import anew
from summarization.tasks import enqueue


def model_of(run: Run) -> Provider | None:
    return run.provider or Provider.of(Endpoint(**run.endpoint))


def is_outdated(run: Run) -> bool:
    """Whether its model has been changed in a way that the replies which it has rule out."""
    provider = model_of(run)
    return provider is not None and not job_class(run).can_move(run, provider.endpoint)


def resume(run: Run, budget: float | None, provider: Provider | None, *, with_earlier_books: bool = False) -> None:
    """`provider` takes the place of the run's own."""
    provider = provider or model_of(run)
    endpoint = look_up(_corrected(run, provider))
    job = job_class(run)
    if not job.can_move(run, endpoint):  # the server states a smaller window than before
        endpoint = replace(endpoint, stated_window=Endpoint(**run.endpoint).stated_window)
    with transaction.atomic():
        endpoint = keep_prompt_window(endpoint, Run.objects.filter(pk=run.pk))
        check_budget(endpoint, budget)
        enqueue(run)
        job.move(run, endpoint)
        if with_earlier_books:
            take_up_earlier_books(run)
        run.provider, run.endpoint, run.address = provider, asdict(endpoint), endpoint.address
        run.budget, run.is_cancelling = budget, False
        run.batching = None if run.batching is None else anew(run.batching)
        run.save(update_fields=["provider", "endpoint", "address", "budget", "is_cancelling", "batching", "arguments"])
        price_unpriced_calls(run)


def _corrected(run: Run, provider: Provider | None) -> Endpoint:
    before = Endpoint(**run.endpoint)
    if provider is None:
        return before
    endpoint = with_earlier_prices(provider.endpoint, run)
    if (endpoint.kind, endpoint.model) != (before.kind, before.model):
        return endpoint if job_class(run).can_move(run, endpoint) else before
    endpoint = replace(endpoint, stated_window=before.stated_window)  # in case the server does not answer now
    if job_class(run).can_move(run, endpoint):
        return endpoint
    return replace(endpoint, context_window=before.context_window)
