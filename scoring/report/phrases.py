"""The report's ways to put a list, an estimate and a gap in what the study knows. It is always in English."""

from collections.abc import Iterable

from scoring.results.figure import shows_interval
from scoring.stats.estimate import CONFIDENCE, Estimate


def blank(what: str) -> str:
    return f"[FILL IN: {what}]"


def listed(items: Iterable[str], last_word: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {last_word} {last}" if others else last


def verb(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def with_interval(estimate: Estimate, digits: int = 1, unit: str = "") -> str:
    """It must have a value."""
    value = f"{estimate.value:z.{digits}f}{unit}"
    if not shows_interval(estimate):
        return value
    return f"{value} ({CONFIDENCE:.0%} CI {estimate.low:z.{digits}f} to {estimate.high:z.{digits}f})"
