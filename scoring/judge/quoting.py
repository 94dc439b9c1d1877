"""Finding the summaries that a prompt quotes. A judge that was shown a book's answers must not be scored on it."""

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

RUN = 8  # words
RUNS_NEEDED = 3  # fewer can be chance, or a stock phrase

Key = TypeVar("Key", bound=Hashable)


def quoted_in(prompt: str, summaries: Iterable[tuple[Key, str]]) -> set[Key]:
    in_prompt = set(_runs(prompt, step=1))
    quoted: set[Key] = set()
    if not in_prompt:
        return quoted
    for key, text in summaries:
        runs = set(_runs(text, step=RUN))
        if runs and len(runs & in_prompt) >= min(RUNS_NEEDED, len(runs)):
            quoted.add(key)
    return quoted


def _runs(text: str, step: int) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    for start in range(0, len(words) - RUN + 1, step):
        yield tuple(words[start : start + RUN])
