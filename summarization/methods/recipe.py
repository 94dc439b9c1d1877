from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from summarization.llm.endpoint import output_cap, usable_window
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


@dataclass(frozen=True, kw_only=True)
class Recipe(SystemOptions):
    """Everything but the model that decides what a method asks. Sizes are in tokens."""

    prompts: dict[str, str]
    tokenizer: Tokenizer
    context_window: int = 8192
    measures_length: bool = False  # off for older systems, whose requests must stay as they were to be replayed

    def overhead(self, prompt: str) -> int:
        """The tokens of a prompt with its slots empty, and a few for the numbers and seams."""
        return self.tokenizer.count(self.prompts[prompt].format_map(defaultdict(str))) + 12

    def room(self, prompt: str) -> int:
        """The tokens left for a prompt's slots when the longest reply must still fit."""
        return usable_window(self.context_window) - self.overhead(prompt) - self.summary_tokens


class Workload(NamedTuple):
    """Calls and their tokens."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def plus(self, other: "Workload") -> "Workload":
        return Workload(*(a + b for a, b in zip(self, other, strict=True)))

    def less(self, paid: "Workload") -> "Workload":
        """A book that is not finished needs at least its average call."""
        return Workload(*(max(own - gone, own // max(1, self.calls)) for own, gone in zip(self, paid, strict=True)))

    def at_worst(self, context_window: int, boosts: Iterable[int]) -> "Workload":
        """If each call is made once for each boost, and every reply runs to its cap."""
        read, wanted = self.input_tokens // self.calls, self.output_tokens // self.calls
        caps = [max(wanted, output_cap(context_window, read, wanted, boost)) for boost in boosts]
        return Workload(self.calls * len(caps), self.input_tokens * len(caps), self.calls * sum(caps))


class Forecast(NamedTuple):
    likely: Workload = Workload()  # every reply is as long as it may be, and none is asked for again
    worst: Workload = Workload()
    rounds: int = 0  # the longest chain of calls that wait for one another

    def plus(self, other: "Forecast") -> "Forecast":
        return Forecast(self.likely.plus(other.likely), self.worst.plus(other.worst), max(self.rounds, other.rounds))
