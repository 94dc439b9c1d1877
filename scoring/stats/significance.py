"""Whether two systems differ, book by book, and how many books it takes to find out."""

import math
from collections.abc import Iterable, Sequence
from string import ascii_letters

from scoring.stats.estimate import ALPHA, FEWEST_BOOKS, POWER

MOST_BOOKS = 1_000_000


def paired_p(differences: Sequence[float]) -> float | None:
    """Student's, two-sided. Differences that are all alike have no spread, so they get the sign test."""
    from scipy import stats

    if len(differences) < FEWEST_BOOKS:
        return None
    if math.isclose(min(differences), max(differences), abs_tol=1e-9):
        return 1.0 if abs(differences[0]) < 1e-9 else float(stats.binomtest(0, len(differences)).pvalue)
    return float(stats.ttest_1samp(differences, 0).pvalue)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Corrected so that the chance of any false positive among them stays within the level."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, p * (len(ranked) - rank)))
        adjusted[index] = highest
    return adjusted


def letters(ranked: Sequence[str], different: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Two names share a letter unless they are among the pairs that differ (Piepho's insert and absorb)."""
    groups = {frozenset(ranked)}
    for first, second in different:
        split = {group for group in groups if first in group and second in group}
        groups -= split
        for part in sorted({group - {name} for group in split for name in (first, second)}, key=len, reverse=True):
            if not any(part <= other for other in groups):
                groups.add(part)
    ordered = sorted(groups, key=lambda group: [name not in group for name in ranked])
    signs = [ascii_letters[place] if place < len(ascii_letters) else f"({place + 1})" for place in range(len(ordered))]
    return {name: "".join(sign for sign, group in zip(signs, ordered, strict=True) if name in group) for name in ranked}


def books_needed(difference: float, spread: float, tests: int = 1) -> int:
    """For `POWER`, where per-book differences have this standard deviation, at the strictest level of `tests`."""
    from scipy import stats

    level, effect = ALPHA / tests, difference / spread
    by_normal = ((stats.norm.isf(level / 2) + stats.norm.ppf(POWER)) / effect) ** 2  # which is a little too few
    books = max(FEWEST_BOOKS, min(MOST_BOOKS, int(by_normal)))
    while books < MOST_BOOKS:
        if stats.nct.sf(stats.t.isf(level / 2, books - 1), books - 1, effect * math.sqrt(books)) >= POWER:
            break
        books += 1
    return books
