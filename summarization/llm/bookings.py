"""What is set aside for a call before it goes out."""

import math
from dataclasses import replace
from typing import NamedTuple

from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Reply, Request
from summarization.llm.profile import ModelProfile
from summarization.text.translation import gettext as _


class Booking(NamedTuple):
    request: Request  # with its cap
    usage: Reply  # the most that it can be billed for
    cost: float
    is_reduced: bool = False  # its cap is lower than it would be with more money


def book(endpoint: Endpoint, profile: ModelProfile, request: Request, funds: float, share: float = 1) -> Booking:
    """With a lower cap if the funds call for one. It may cost more than they hold even so.

    `share` is the part of the price that is paid.
    """

    def with_cap(cap: int) -> Booking:
        capped = replace(request, max_tokens=cap)
        usage = profile.worst_usage(capped)
        return Booking(capped, usage, share * (endpoint.cost(usage) or 0))

    whole = with_cap(profile.cap_for(request))
    if whole.cost <= funds or not endpoint.output_price:
        return whole
    token_price = share * endpoint.output_price / 1_000_000
    affordable = int((funds - with_cap(0).cost) / token_price) - 1
    reduced = with_cap(max(affordable, profile.least_cap_for(request)))
    return reduced._replace(is_reduced=True)


def why_over_budget(booking: Booking) -> str:
    message = _(
        "The next call could exceed the budget, as it may cost up to ${amount:,.2f}. Raise the budget to resume."
    )
    return message.format(amount=math.ceil(booking.cost * 100) / 100)
