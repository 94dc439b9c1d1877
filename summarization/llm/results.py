"""What a server's answer comes to, whether it came directly or in a batch."""

import re
from dataclasses import replace
from typing import NamedTuple

from summarization.llm.messages import (
    CallFailed,
    MaybeBilled,
    Outcome,
    Reply,
    Request,
    RunStopped,
    Unsupported,
    tokens_in,
)
from summarization.llm.profile import ModelProfile
from summarization.text.cleaning import count_words, storable
from summarization.text.translation import gettext as _

# Local reasoning models think aloud in the reply itself. Some leave the opening tag out.
_THINKING = re.compile(r"\A(?:.*?(?:</think(?:ing)?>|\[/THINK\])\s*|(?:<think(?:ing)?>|\[THINK\]).*)", re.DOTALL)


class Result(NamedTuple):
    reply: Reply  # as the ledger keeps it
    fault: Exception | None = None

    @property
    def is_unconfirmed(self) -> bool:
        """It may be billed, and the server did not say for what."""
        return isinstance(self.fault, MaybeBilled) and not self.reply.input_tokens


def take_in(profile: ModelProfile, request: Request, answer: Reply | Exception) -> Result:
    """The profile learns from it."""
    if isinstance(answer, Reply):
        return _take_reply(profile, request, answer)
    if isinstance(answer, Unsupported) and not profile.learn_from_fault(request, answer):
        return _failed(CallFailed(str(answer)))
    if isinstance(answer, CallFailed):
        profile.give_up(request)
    return _failed(answer, answer.usage if isinstance(answer, MaybeBilled) else None)


def _take_reply(profile: ModelProfile, request: Request, reply: Reply) -> Result:
    if not reply.input_tokens:  # some servers report no usage, and a budget needs one
        reply = replace(reply, input_tokens=request.input_tokens, output_tokens=tokens_in(reply.text))
    if _prompt_was_cut(request, reply):
        message = _(
            "The server read only {count} tokens of the prompt. Raise the context size in the server’s own settings."
        )
        return _failed(CallFailed(message.format(count=reply.input_tokens)), reply)
    reply = replace(reply, text=_THINKING.sub("", storable(reply.text)))
    profile.learn_from_reply(request, reply)
    if request.is_test or not reply.ran_out_thinking:
        return Result(reply)
    # A reply that stopped well short of its cap met a limit of the server's, which a higher cap does not lift.
    met_the_cap = reply.output_tokens >= request.max_tokens * 0.9
    if met_the_cap and profile.cap_for(request) > request.max_tokens * 1.1:
        return Result(replace(reply, is_asked_again=True))
    if reply.text or reply.output_tokens < request.reply_tokens:
        return Result(reply)
    message = _(
        "The model thought for {count:,} tokens, and had no room left to answer. "
        "Give it a larger context window, or a lower reasoning effort."
    )
    has_answered = profile.usual_thinking(request.effort) is not None
    kind = CallFailed if has_answered else RunStopped
    return _failed(kind(message.format(count=reply.output_tokens)), reply)


def _failed(fault: Exception, usage: Reply | None = None) -> Result:
    return Result(replace(usage or Reply(""), text=str(fault), outcome=Outcome.ERROR), fault)


def _prompt_was_cut(request: Request, reply: Reply) -> bool:
    """Some servers drop the start of a long prompt in silence. No tokenizer needs fewer tokens than words."""
    return 500 <= reply.input_tokens < count_words(request.text) * 0.95
