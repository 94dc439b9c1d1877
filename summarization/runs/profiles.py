"""What earlier calls have shown of a model. The ledger keeps it, so it is learned once."""

from collections.abc import Iterable

from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome, Reply, Request
from summarization.llm.profile import REMEMBERED_CALLS, ModelProfile
from summarization.models import Call, Run


def profile_of(endpoint: Endpoint) -> ModelProfile:
    profile = ModelProfile(endpoint.window)
    calls = Call.objects.filter(model=endpoint.model, counted_tokens__gt=0, run__address=endpoint.address)
    answered = calls.filter(outcome__in=[Outcome.OK, Outcome.CUT_OFF]).order_by("-pk")
    rows = answered.values_list("counted_tokens", "effort", "reply", "outcome", "input_tokens", "output_tokens")
    for counted, effort, text, outcome, read, written in reversed(list(rows[:REMEMBERED_CALLS])):
        request = Request("", "", counted, reply_tokens=0, effort=effort)
        profile.learn_from_reply(request, Reply(text, Outcome(outcome), input_tokens=read, output_tokens=written))
    return profile


def temperature_sent(runs: Iterable[Run]) -> float:
    """The share of their answered calls that went with the temperature that was asked for, if any was."""
    answered = Call.objects.filter(run__in=runs, book__isnull=False, outcome__in=[Outcome.OK, Outcome.CUT_OFF])
    refused = answered.filter(temperature_refused=True).count()
    return 1 - refused / answered.count() if refused else 1
