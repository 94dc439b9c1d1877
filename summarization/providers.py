"""Finding the endpoint that a command or a form means, and trying one out."""

import asyncio
import math
from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from summarization.errors import Refused
from summarization.llm.client import Limits, connect
from summarization.llm.direct import with_stated_window
from summarization.llm.endpoint import Endpoint, usable_window
from summarization.llm.messages import FAULTS, Outcome, Reply, Request, Unsupported
from summarization.models import Call, Provider, Run
from summarization.runs.ledger import build_call
from summarization.runs.profiles import profile_of

PROBE = Request("connection test", "Reply with the word: ready", 8, reply_tokens=8, max_tokens=32, is_test=True)
PROBE_SECONDS = 30


def find_endpoint(kind: str, model: str, base_url: str, **overrides: Any) -> Endpoint:
    """The settings of the provider that an admin set up for this model, if any, under those given here."""
    identity = {"kind": kind, "model": model.strip(), "base_url": base_url.rstrip("/")}
    provider = Provider.objects.filter(**identity).first() or Provider(**identity)
    for name, value in overrides.items():
        if value is not None:
            setattr(provider, name, value)
    try:
        provider.clean_fields()
    except ValidationError as error:
        name, problems = next(iter(error.message_dict.items()))
        raise Refused(f"--{name.replace('_', '-')}: {problems[0]}") from None
    return provider.endpoint


def look_up(endpoint: Endpoint) -> Endpoint:
    """With the window that its server states, and what it has shown of its tokens. Call it outside a transaction."""
    endpoint = with_stated_window(replace(endpoint, sized_for=None))
    ratio = profile_of(endpoint).token_ratio
    if endpoint.window and ratio and usable_window(endpoint.prompt_window) * ratio > endpoint.window:
        # Rounded up, so that a slightly different measure does not give different prompts.
        return replace(endpoint, sized_for=int(endpoint.window * 4 / math.ceil(ratio * 4)))
    return endpoint


def keep_prompt_window(endpoint: Endpoint, runs: QuerySet[Run]) -> Endpoint:
    """Work that was begun goes on with the same requests, unless someone has set another window."""
    earlier = runs.filter(Exists(Call.objects.filter(run=OuterRef("pk")).usable())).first()
    if earlier is None:
        return endpoint
    before = Endpoint(**earlier.endpoint)
    if not (before.window or before.sized_for) or endpoint.context_window not in (None, before.context_window):
        return endpoint
    size = before.prompt_window
    if earlier.status == Run.Status.FAILED and endpoint.window:  # its prompts may have been too long
        size = min(size, endpoint.prompt_window)
    return replace(endpoint, sized_for=size)


def try_connection(endpoint: Endpoint) -> str:
    """Make one small call, and say what it showed."""
    reply, (window, output) = asyncio.run(_probe(endpoint))
    failed = reply.outcome == Outcome.ERROR
    build_call(endpoint, PROBE, reply).save()
    if failed:
        raise Refused(reply.text)
    if window and endpoint.context_window and window < endpoint.context_window:
        message = _(
            "{model} answers, but its context window is only {window:,} tokens. "
            "Edit the model, and lower “Context window” or leave it empty."
        )
        raise Refused(message.format(model=endpoint.model, window=window))
    sentences = [_("{model} answers.").format(model=endpoint.model)]
    if window:
        sentences.append(_("The server gives its context window as {tokens:,} tokens.").format(tokens=window))
    elif not endpoint.context_window:
        sentences.append(
            _("The server does not state its context window. Enter it to send whole books or long sources.")
        )
    if output:
        sentences.append(_("The server limits a reply to {tokens:,} tokens.").format(tokens=output))
    return " ".join(sentences)


async def _probe(endpoint: Endpoint) -> tuple[Reply, Limits]:
    client = connect(endpoint, PROBE_SECONDS)
    try:
        while True:
            try:
                return await client.send(PROBE), await client.stated_limits()
            except Unsupported as fault:
                if not fault.parameter:  # it is about the cap, which could not be lower
                    raise
                client.profile.unsupported.add(fault.parameter)
    except FAULTS as fault:
        return Reply(str(fault), Outcome.ERROR), Limits()
    finally:
        await client.close()
