import os
from dataclasses import dataclass

from summarization.errors import Refused
from summarization.llm.messages import Reply
from summarization.text.controls import control
from summarization.text.translation import gettext as _

DEFAULT_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
CACHE_WRITE_FACTOR = 1.25  # both providers' surcharge for writing to the cache
BATCH_DISCOUNT = 0.5
PAPER_WINDOW = 8192  # tokens. Every model has at least that, so prompts are sized for it while no window is known
# The server's tokens for each of ours, as prompts are sized until it has reported more. Claude's are about 1.44.
LEAST_TOKEN_RATIOS = {"openai": 1.0, "anthropic": 1.5}
EFFORT = r"\A[a-z]{0,20}\Z"


@dataclass(frozen=True)
class Endpoint:
    """One model at one address. Prices are US dollars per million tokens."""

    kind: str
    model: str
    base_url: str = ""
    key_variable: str = ""
    context_window: int | None = None  # as someone set it
    concurrency: int = 4
    input_price: float | None = None
    cached_price: float | None = None
    output_price: float | None = None
    stated_window: int | None = None  # by the server
    sized_for: int | None = None  # takes the place of the usual `prompt_window`

    @property
    def window(self) -> int | None:
        """In the server's tokens, if it is known."""
        return self.context_window or self.stated_window

    @property
    def prompt_window(self) -> int:
        """In our tokens: what a prompt is sized for, where there is a choice."""
        if self.sized_for:
            return self.sized_for
        if self.window is None:
            return PAPER_WINDOW
        return int(self.window / LEAST_TOKEN_RATIOS[self.kind])

    @property
    def address(self) -> str:
        """What a concurrency limit belongs to."""
        return self.base_url or self.kind

    @property
    def has_prices(self) -> bool:
        return self.input_price is not None and self.output_price is not None

    def read_key(self) -> str:
        """A provider's own key goes to another address only when its variable was named for it."""
        variable = self.key_variable or ("" if self.base_url else DEFAULT_KEY_VARIABLES[self.kind])
        if not variable:
            return ""
        key = os.environ.get(variable, "").strip()
        if not key:
            message = _("There is no API key: set {variable} in the environment and start Plothole again.")
            raise Refused(message.format(variable=variable))
        if not (key.isascii() and key.isprintable()):
            message = _(
                "The key in {variable} contains characters that cannot be part of an API key. Copy the key again."
            )
            raise Refused(message.format(variable=variable))
        return key

    def cost(self, reply: Reply) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        fresh = reply.input_tokens - reply.cached_tokens + reply.cache_write_tokens * (CACHE_WRITE_FACTOR - 1)
        cached_price = self.input_price if self.cached_price is None else self.cached_price
        total = fresh * self.input_price + reply.cached_tokens * cached_price + reply.output_tokens * self.output_price
        return total / 1_000_000


def usable_window(context_window: int) -> int:
    """Our counts are estimates for most models, and chat formats add tokens, so part of the window stays free."""
    return int(context_window * 0.92) - 16


def window_advice(window: int | None) -> str:
    """For something that does not fit, where the model's window may be larger than we take it to be."""
    if window:
        advice = _("If the model’s window is larger, set {control}.")
    else:
        advice = _("The server does not state the model’s window, so set {control}.")
    return advice.format(control=control(_("“Context window” under Models"), "--context-window"))
