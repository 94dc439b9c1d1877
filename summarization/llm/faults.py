"""Sorting a server's errors into those that pass, fail one request, or stop a run."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from summarization.llm.messages import (
    CallFailed,
    CapTooHigh,
    MaybeTooLarge,
    NotFound,
    QueueFull,
    RunStopped,
    TooLarge,
    TryAgain,
    Unsupported,
)
from summarization.llm.profile import SMALL_CAP
from summarization.text.translation import gettext as _

_NO_CREDIT = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_not_active",
    "spend_limit_exceeded",
    "enforced_spend_limit_reached",
    "credit balance is too low",
    "specified api usage limits",
)
_TOO_LONG = (
    "exceed_context_size",
    "context_length_exceeded",
    "prompt is too long",
    "maximum context length",
    "exceed context limit",
)
_WINDOW = re.compile(r"(?:context length is|context size \(|n_ctx\":|>) *(\d[\d,]*)")
_PROMPT = re.compile(r"(?:too long: |context limit: |n_prompt_tokens\": |resulted in |\((?=\d+ in the mess))(\d[\d,]*)")
_REQUESTED = re.compile(r"requested:? (\d[\d,]*)")
_UNKNOWN = re.compile(r"unsupported|not supported|unknown|unrecognized|extra|not permitted|instead|same time|both")
_RATE_LIMIT = re.compile(r"limit:? (\d[\d,]*)")
TOO_MANY_QUEUED = "token_limit_exceeded"
_MODERATED = ("moderation", "flagged")
_CAP = re.compile(r"max_(?:completion_|output_)?tokens|output tokens|completion tokens")
_HIGHEST = re.compile(r"(?:at most|>|<=|or equal to|\[1,|maximum[a-z ]{0,40}?(?:is|of)|limit of)[\s:`(]*(\d[\d,]*)")


class ErrorReply(NamedTuple):
    status: int
    body: str  # all of it, in lower case
    explanation: str  # for people
    retry_after: float | None = None


def retry_after(headers: Mapping[str, Any]) -> float | None:
    try:
        seconds = float(headers["retry-after"])
    except (KeyError, ValueError):
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None


def classify(error: ErrorReply, optional: Mapping[str, tuple[str, ...]], cap: int, *, has_key: bool) -> Exception:
    """`optional` holds the parameters that were sent and may be left out, with the words that name each."""
    status, body, explanation, wait = error
    detail = f"{status}: {explanation}"
    is_passing = status == 402 and wait is not None
    if not is_passing and (status == 402 or any(sign in body for sign in _NO_CREDIT)):
        return RunStopped(_("The account is out of credit ({detail}).").format(detail=detail))
    if status == 403 and any(sign in body for sign in _MODERATED):
        return CallFailed(_("The provider’s moderation refused the request ({detail}).").format(detail=detail))
    if status in (401, 403):
        rejected = _("The server rejected the API key ({detail}).").format(detail=detail)
        advice = _("No key was sent. To send one to this address, give the name of its key variable.")
        return RunStopped(rejected if has_key else f"{rejected} {advice}")
    if status in (404, 405):
        message = _(
            "The server does not know this model or address ({detail}). Check the model’s name and the base URL."
        )
        return NotFound(message.format(detail=detail))
    if any(sign in body for sign in _TOO_LONG):
        message = _(
            "The request is too long for the model ({detail}). Correct its context window, or send less at once."
        )
        return TooLarge(message.format(detail=detail), _number(_WINDOW, body), _number(_PROMPT, body))
    if status in (413, 429) and "request too large" in body and "per min" in body:
        message = _(
            "One request is larger than the account may send in a minute ({detail}). "
            "Ask the provider for a higher limit, or use smaller chunks."
        )
        requested = _number(_REQUESTED, body) or 0
        return TooLarge(message.format(detail=detail), _number(_RATE_LIMIT, body), max(0, requested - cap))
    if TOO_MANY_QUEUED in body and "enqueued" in body:
        return QueueFull(_("The account’s limit on queued tokens was exceeded ({detail}).").format(detail=detail))
    if status in (402, 408, 409, 429) or status >= 500:
        message = _("The server is busy or failing ({detail}).")
        return TryAgain(message.format(detail=detail), wait=wait, affects_all=status in (402, 429))
    if "effort" in body:  # never left out: it is part of what a system or a judge is
        return RunStopped(_("The model does not support this reasoning effort ({detail}).").format(detail=detail))
    if highest := _highest_cap(explanation.lower(), cap):
        message = _("The model writes at most {highest:,} tokens ({detail}).")
        return CapTooHigh(message.format(highest=highest, detail=detail), highest)
    # Servers have many ways to say that a cap is too high, and asking again with a lower one is free.
    may_be_the_cap = cap > SMALL_CAP and "token" in body and not _UNKNOWN.search(body)
    for name, signs in optional.items():
        is_named = any(re.search(rf"\b{sign}\b", body) for sign in signs)
        if is_named and not (may_be_the_cap and name.startswith("max_")):
            return Unsupported(_("The server rejects a parameter ({detail}).").format(detail=detail), name)
    rejected = _("The server rejected the request ({detail}).").format(detail=detail)
    return MaybeTooLarge(rejected) if may_be_the_cap else CallFailed(rejected)


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(found[1].replace(",", "")) if found else None


def _highest_cap(explanation: str, sent: int) -> int:
    stated = (int(number.replace(",", "")) for number in _HIGHEST.findall(explanation))
    return max((number for number in stated if number < sent), default=0) if _CAP.search(explanation) else 0
