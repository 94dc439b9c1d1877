"""What goes to a model and what comes back, whichever provider carries it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from summarization.text.translation import gettext as _


class Outcome(StrEnum):
    OK = "ok"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    ERROR = "error"
    PENDING = "pending"  # in a batch that is out

    @property
    def label(self) -> str:
        labels = {
            Outcome.OK: _("ok"),
            Outcome.CUT_OFF: _("cut_off"),
            Outcome.REFUSED: _("refused"),
            Outcome.ERROR: _("error"),
            Outcome.PENDING: _("pending"),
        }
        return labels[self]


@dataclass(frozen=True)
class Request:
    step: str
    prompt: str
    input_tokens: int
    max_tokens: int
    # The parts that many requests share, the most widely shared first. They lead, so that providers can cache them.
    shared: tuple[str, ...] = ()
    attempt: int = 1
    temperature: float | None = None
    schema: dict[str, Any] | None = None
    # How many calls must wait for this one. The highest goes first when slots are short.
    urgency: int = 0
    effort: str = ""
    is_extra: bool = False  # a step that only an overlong reply made necessary

    @property
    def text(self) -> str:
        return "".join(self.shared) + self.prompt


@dataclass(frozen=True)
class Reply:
    text: str
    outcome: Outcome = Outcome.OK
    input_tokens: int = 0  # all of them, cached ones included
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0


Ask = Callable[[Request], Awaitable[Reply]]


class RunStopped(Exception):
    """No further call can succeed, or none may be made: a bad key, no credit, the budget."""


class CallFailed(Exception):
    """This request cannot succeed, though others may."""

    def __init__(self, message: str = "", step: str = "") -> None:
        super().__init__(message)
        self.step = step  # whose replies were all of no use, so that replaying them would fail again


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


FAULTS = (TryAgain, Unsupported, CallFailed, RunStopped)


def error_reply(fault: Exception) -> Reply:
    """A fault as the ledger keeps it, with any usage that the server reported."""
    usage = fault.usage if isinstance(fault, MaybeBilled) else None
    return replace(usage or Reply(""), text=str(fault), outcome=Outcome.ERROR)
