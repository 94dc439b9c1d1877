"""Shares of a summary's word trigrams, in percent. Words are runs of letters and digits, in lower case."""

import re

Trigram = tuple[str, str, str]


def trigrams(text: str) -> list[Trigram]:
    words = re.findall(r"\w+", text.lower())
    return list(zip(words, words[1:], words[2:], strict=False))


def repeated_share(found: list[Trigram]) -> float | None:
    """Those that have already occurred earlier in the summary."""
    return 100 * (1 - len(set(found)) / len(found)) if found else None


def novel_share(found: list[Trigram], in_book: set[Trigram]) -> float | None:
    """Those that occur nowhere in the book."""
    return 100 * sum(trigram not in in_book for trigram in found) / len(found) if found else None
