from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from summarization.llm.endpoint import PAPER_WINDOW, usable_window
from summarization.llm.messages import Reply
from summarization.text.tokens import Tokenizer

WORDS_PER_TOKEN = 0.65


@dataclass(frozen=True)
class SystemOptions:
    chunk_size: int = 2048
    summary_tokens: int = 900
    temperature: float | None = None
    clean_up: bool = False
    effort: str = ""
    language: str = ""  # of the summaries; if empty, each book's
    merge_size: int | None = None  # a merge's prompt and reply. If None, the paper's, or what the window allows


@dataclass(frozen=True, kw_only=True)
class Recipe(SystemOptions):
    """Everything but the model that decides what a method asks. Sizes are in tokens."""

    prompts: dict[str, str]
    tokenizer: Tokenizer
    context_window: int | None = None  # the model's, if it is known
    measures_length: bool = False  # off for older systems, whose requests must stay as they were to be replayed

    @property
    def window(self) -> int:
        return self.context_window or PAPER_WINDOW

    def overhead(self, prompt: str) -> int:
        """The tokens of a prompt with its slots empty, and a few for the numbers and seams."""
        return self.tokenizer.count(self.prompts[prompt].format_map(defaultdict(str))) + 12

    def room(self, prompt: str, window: int | None = None) -> int:
        """The tokens left for a prompt's slots when the longest reply must still fit."""
        return usable_window(window or self.window) - self.overhead(prompt) - self.summary_tokens


class Workload(NamedTuple):
    """Calls and their tokens."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_write_tokens: int = 0  # of the input

    @property
    def usage(self) -> Reply:
        counts = self._asdict()
        del counts["calls"]
        return Reply("", **counts)

    def scaled(self, ratio: float) -> "Workload":
        calls, *counts = self
        return Workload(calls, *(round(count * ratio) for count in counts))

    def plus(self, other: "Workload") -> "Workload":
        return Workload(*(a + b for a, b in zip(self, other, strict=True)))

    def less(self, paid: "Workload") -> "Workload":
        """A book that is not finished needs at least its average call."""
        return Workload(*(max(own - gone, own // max(1, self.calls)) for own, gone in zip(self, paid, strict=True)))

    def at_worst(self, attempts: int) -> "Workload":
        """If each call is made that many times."""
        return Workload(*(count * attempts for count in self))


class Forecast(NamedTuple):
    likely: Workload = Workload()  # every reply is as long as it may be, and none is asked for again
    worst: Workload = Workload()
    rounds: int = 0  # the longest chain of calls that wait for one another

    def plus(self, other: "Forecast") -> "Forecast":
        return Forecast(self.likely.plus(other.likely), self.worst.plus(other.worst), max(self.rounds, other.rounds))
