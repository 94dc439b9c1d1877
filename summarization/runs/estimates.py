"""Estimates in words."""

from collections.abc import Sequence
from functools import reduce

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from summarization.llm.endpoint import BATCH_DISCOUNT, LEAST_TOKEN_RATIOS, Endpoint
from summarization.llm.messages import Request
from summarization.llm.profile import ModelProfile
from summarization.methods.recipe import Forecast, Workload
from summarization.runs.profiles import profile_of

MANY_ROUNDS = 20

Part = tuple[Forecast, Endpoint]


def describe_each(
    parts: Sequence[tuple[str, Forecast, Endpoint]], *, batch_api: bool, effort: str
) -> list[tuple[str, str]]:
    """A line for each system and, if there are several, one for all."""
    lines = [
        (name, describe([(forecast, endpoint)], batch_api=batch_api, effort=effort))
        for name, forecast, endpoint in parts
    ]
    if len(lines) > 1:
        lines.append((_("In all"), describe([part[1:] for part in parts], batch_api=batch_api, effort=effort)))
    return lines


def describe(parts: Sequence[Part], *, batch_api: bool, effort: str) -> str:
    endpoints = {endpoint for _forecast, endpoint in parts}
    profiles = {endpoint: profile_of(endpoint) for endpoint in endpoints}
    parts = [(_as_billed(forecast, endpoint, profiles[endpoint], effort), endpoint) for forecast, endpoint in parts]
    likely, worst, rounds = reduce(Forecast.plus, (forecast for forecast, _endpoint in parts))
    factor = BATCH_DISCOUNT if batch_api else 1
    likely_cost = _cost([(forecast.likely, endpoint) for forecast, endpoint in parts], factor)
    worst_cost = _cost([(forecast.worst, endpoint) for forecast, endpoint in parts], factor)
    sentences = [_describe_likely(likely, likely_cost)]
    if likely.calls and any(profile.usual_thinking(effort) is None for profile in profiles.values()):
        sentences.append(_("The model’s thinking is not included, as no run has measured it yet."))
    sentences.append(_describe_worst(worst, worst_cost))
    if batch_api:
        duration = ngettext(
            "It takes about {count:,} round of batches, and each may take 24 hours.",
            "It takes about {count:,} rounds of batches, and each may take 24 hours.",
            rounds,
        )
        sentences.append(duration.format(count=rounds))
        sentences.append(_("A tight budget needs more rounds, as each batch must fit in it even at its worst cost."))
        if rounds > MANY_ROUNDS or any(forecast.rounds > 3 and _is_a_chain(forecast) for forecast, _endpoint in parts):
            sentences.append(_("We advise against the batch API here, as these calls must wait for one another."))
    return " ".join(sentences)


def _as_billed(forecast: Forecast, endpoint: Endpoint, profile: ModelProfile, effort: str) -> Forecast:
    """In the server's tokens, and with the model's thinking."""
    likely, worst, rounds = forecast
    if not likely.calls:
        return forecast
    ratio = profile.token_ratio or LEAST_TOKEN_RATIOS[endpoint.kind]
    thinking = likely.calls * (profile.usual_thinking(effort) or 0)
    likely = likely.scaled(ratio).plus(Workload(output_tokens=thinking))
    average = Request("", "", worst.input_tokens // worst.calls, worst.output_tokens // worst.calls, effort=effort)
    worst = worst.scaled(ratio)._replace(output_tokens=worst.calls * profile.worst_cap_for(average))
    return Forecast(likely, worst, rounds)


def _describe_likely(likely: Workload, cost: str) -> str:
    if cost:
        sentence = ngettext(
            "About {calls:,} call, {read:,} input tokens and {written:,} output tokens; cost about {cost}.",
            "About {calls:,} calls, {read:,} input tokens and {written:,} output tokens; cost about {cost}.",
            likely.calls,
        )
    else:
        sentence = ngettext(
            "About {calls:,} call, {read:,} input tokens and {written:,} output tokens; "
            "cost unknown, as no prices are set.",
            "About {calls:,} calls, {read:,} input tokens and {written:,} output tokens; "
            "cost unknown, as no prices are set.",
            likely.calls,
        )
    return sentence.format(calls=likely.calls, read=likely.input_tokens, written=likely.output_tokens, cost=cost)


def _describe_worst(worst: Workload, cost: str) -> str:
    count = worst.input_tokens + worst.output_tokens
    tokens = ngettext("{count:,} token", "{count:,} tokens", count).format(count=count)
    sentence = ngettext(
        "At worst: {calls:,} call and {amount}. This unlikely case assumes that every reply has the maximum length, "
        "cannot be used, and is asked for again as often as allowed.",
        "At worst: {calls:,} calls and {amount}. This unlikely case assumes that every reply has the maximum length, "
        "cannot be used, and is asked for again as often as allowed.",
        worst.calls,
    )
    return sentence.format(calls=worst.calls, amount=cost or tokens)


def _is_a_chain(forecast: Forecast) -> bool:
    return forecast.rounds >= forecast.likely.calls


def _cost(parts: Sequence[tuple[Workload, Endpoint]], factor: float) -> str:
    costs = [endpoint.cost(workload.usage) for workload, endpoint in parts]
    return "" if None in costs else f"${factor * sum(filter(None, costs)):,.2f}"
