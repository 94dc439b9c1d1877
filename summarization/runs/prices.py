"""A run's prices, and working its calls' costs out again from their token counts."""

import math
from dataclasses import asdict, replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from summarization.errors import Refused
from summarization.llm.endpoint import Endpoint
from summarization.models import Call, Run
from summarization.models.calls import TOKEN_COUNTS, CallQuerySet
from summarization.runs.leases import being_worked_on

_PRICES = ("input_price", "cached_price", "output_price")


def with_earlier_prices(endpoint: Endpoint, run: Run) -> Endpoint:
    """Prices that were given once, with a command, hold until others are."""
    if endpoint.has_prices or run.endpoint["input_price"] is None:
        return endpoint
    return replace(endpoint, **{name: run.endpoint[name] for name in _PRICES})


def price_unpriced_calls(run: Run) -> None:
    """Those made before there were prices count against a budget too."""
    endpoint = Endpoint(**run.endpoint)
    if endpoint.has_prices:
        _price(run.calls.filter(cost=None).exclude(input_tokens=0, booked_input=0), endpoint)


def cost_at_new_prices(run: Run) -> float | None:
    """What its calls come to at the model's prices of today, if that is not what they stand at."""
    endpoint = _at_todays_prices(run)
    if not endpoint.has_prices:
        return None
    calls, spent = _calls_of(run), run.spent
    cost = spent - calls.total_cost() + calls.cost_at(endpoint)
    return None if math.isclose(cost, spent, rel_tol=1e-4) else cost


@transaction.atomic
def reprice(run: Run) -> None:
    """For prices that were mistyped or missing."""
    run = Run.objects.select_for_update().get(pk=run.pk)
    if run.is_active or being_worked_on().filter(pk=run.pk).exists():
        raise Refused(_("Wait until the run has stopped and its last calls have finished."))
    endpoint = _at_todays_prices(run)
    _price(_calls_of(run), endpoint)
    run.endpoint = asdict(endpoint)
    run.save(update_fields=["endpoint"])


def _calls_of(run: Run) -> CallQuerySet:
    """Those to a model that the run has since left keep that model's prices."""
    return run.calls.filter(model=run.endpoint["model"])


def _at_todays_prices(run: Run) -> Endpoint:
    endpoint = Endpoint(**run.endpoint)
    provider = run.listed_model
    if provider and provider.model == endpoint.model and provider.endpoint.has_prices:
        return replace(endpoint, **{name: getattr(provider, name) for name in _PRICES})
    return endpoint


def _price(calls: QuerySet[Call], endpoint: Endpoint) -> None:
    priced = []
    for row in calls.values("pk", "is_batched", *TOKEN_COUNTS):
        call = Call(**row)
        call.cost = call.cost_at(endpoint)
        priced.append(call)
    Call.objects.bulk_update(priced, ["cost"], batch_size=500)
