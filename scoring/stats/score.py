"""The score of one summary, from 0 to 100. A judge's, by the rule `sentences`, is BooookScore."""

from collections.abc import Container, Iterable, Mapping

RULES = ("sentences", "annotations")


def summary_score(rule: str, *, sentences: int, flagged: int, annotations: int, unplaced: int = 0) -> float:
    """`sentences` are those with a verdict. `unplaced` annotations quote words that are not in the text."""
    # A quote that is not in the text was about some sentence, so it counts as one.
    faults = flagged + unplaced if rule == "sentences" else annotations
    return 100 * max(0.0, 1 - faults / sentences)


def weighted_errors(weights: Mapping[str, float], severities: Iterable[str], *, sentences: int, judged: int) -> float:
    """Of one text. A mark with no severity has the lightest weight above 0, and failed sentences are not clean."""
    lightest = min(weight for weight in weights.values() if weight)
    return sum(weights.get(severity, lightest) for severity in severities) * sentences / judged


def verdict_of(index: int, flagged: set[int], failed: Container[int]) -> str:
    if index in failed:
        return "failed"
    return "confusing" if index in flagged else "clean"
