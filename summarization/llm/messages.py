"""What goes to a model and what comes back, whichever provider carries it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from summarization.text.translation import gettext as _


class Outcome(StrEnum):
    OK = "ok"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    ERROR = "error"
    PENDING = "pending"  # it is out, alone or in a batch

    @property
    def label(self) -> str:
        labels = {
            Outcome.OK: _("ok"),
            Outcome.CUT_OFF: _("cut off"),
            Outcome.REFUSED: _("refused"),
            Outcome.ERROR: _("error"),
            Outcome.PENDING: _("pending"),
        }
        return labels[self]


@dataclass(frozen=True)
class Request:
    step: str
    prompt: str
    input_tokens: int  # by our count, as is the next
    reply_tokens: int  # of the answer alone, without thinking
    # The parts that many requests share, the most widely shared first. They lead, so that providers can cache them.
    shared: tuple[str, ...] = ()
    attempt: int = 1
    temperature: float | None = None
    schema: dict[str, Any] | None = None
    # How many calls must wait for this one. The highest goes first when slots are short.
    urgency: int = 0
    effort: str = ""
    is_extra: bool = False  # a step that only an overlong reply made necessary
    boost: int = 1  # multiplies the spare room, after a reply that may have lacked some
    cached_parts: int = 2  # how many of the shared parts a later call will read, which makes them worth caching
    is_test: bool = False  # it tries the parameters out, and its reply is of no use
    max_tokens: int = 0  # the cap, which is set when the request goes out

    @property
    def text(self) -> str:
        return "".join(self.shared) + self.prompt

    @property
    def cached_text(self) -> tuple[str, ...]:
        return self.shared[: self.cached_parts]

    @property
    def uncached_text(self) -> str:
        return "".join(self.shared[self.cached_parts :]) + self.prompt


@dataclass(frozen=True)
class Reply:
    text: str
    outcome: Outcome = Outcome.OK
    input_tokens: int = 0  # all of them, cached ones included
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    temperature_refused: bool = False  # so the request went without it
    is_asked_again: bool = False  # thinking used the cap up, so the same request gets a higher one

    @property
    def thinking_tokens(self) -> int:
        """Roughly: not every server reports them, so they are the output that the text does not account for."""
        return max(0, self.output_tokens - tokens_in(self.text))

    @property
    def ran_out_thinking(self) -> bool:
        return self.outcome == Outcome.CUT_OFF and self.thinking_tokens > self.output_tokens / 2


def tokens_in(text: str) -> int:
    """Somewhat more than most tokenizers count."""
    return len(text.encode()) // 3


def is_replayed(request: Request, reply: Reply) -> bool:
    """Bad replies are too: asked again, one might come out good, and every later step would differ."""
    return reply.outcome != Outcome.ERROR and not reply.is_asked_again and not request.is_test


Ask = Callable[[Request], Awaitable[Reply]]


class RunStopped(Exception):
    """No further call can succeed, or none may be made: a bad key, no credit, the budget."""


class CallFailed(Exception):
    """This request cannot succeed, though others may."""

    def __init__(self, message: str = "", step: str = "") -> None:
        super().__init__(message)
        self.step = step  # whose replies were all of no use, so that replaying them would fail again


class NotFound(RunStopped):
    """The server knows no such model, address or batch."""


class QueueFull(CallFailed):
    """A batch has more tokens than the account may have queued."""


class TryAgain(Exception):
    """A fault that may pass."""

    def __init__(self, message: str, *, wait: float | None = None, affects_all: bool = False) -> None:
        super().__init__(message)
        self.wait = wait
        self.affects_all = affects_all


class MaybeBilled(TryAgain):
    """The request went out, and may have been answered. `usage` is what the server reported, if anything."""

    usage: Reply | None = None


class Unsupported(Exception):
    """The server rejects an optional parameter. The request is worth sending without it."""

    def __init__(self, message: str, parameter: str) -> None:
        super().__init__(message)
        self.parameter = parameter


class CapTooHigh(Unsupported):
    def __init__(self, message: str, highest: int) -> None:
        super().__init__(message, "")
        self.highest = highest


class TooLarge(Unsupported):
    """The prompt and the cap together are over the window, or over the account's limit. A lower cap may do."""

    def __init__(self, message: str, limit: int | None = None, prompt_tokens: int | None = None) -> None:
        super().__init__(message, "")
        self.limit, self.prompt_tokens = limit, prompt_tokens  # as far as the server states them


class MaybeTooLarge(TooLarge):
    """An error that we do not know, and that speaks of tokens."""


FAULTS = (TryAgain, Unsupported, CallFailed, RunStopped)
