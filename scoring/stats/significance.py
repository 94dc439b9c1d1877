"""Whether two systems differ, book by book, and how small a difference some books can show."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from string import ascii_letters
from typing import TypeVar

from scoring.stats.estimate import ALPHA, CLEARLY, DIGITS, FEWEST_BOOKS, POWER

Key = TypeVar("Key")


def paired_p(differences: Sequence[float]) -> float | None:
    """Student's, two-sided. Differences that are all alike have no spread, so they get the sign test."""
    from scipy import stats

    if len(differences) < FEWEST_BOOKS:
        return None
    if math.isclose(min(differences), max(differences), abs_tol=1e-9):
        return 1.0 if abs(differences[0]) < 1e-9 else float(stats.binomtest(0, len(differences)).pvalue)
    return float(stats.ttest_1samp(differences, 0).pvalue)


def vary_alike(samples: Iterable[Sequence[float]]) -> bool:
    """Unless Bartlett's test clearly says otherwise."""
    import numpy as np
    from scipy import stats

    usable = [np.round(sample, DIGITS) for sample in samples if len(sample) >= FEWEST_BOOKS]
    varying = [sample for sample in usable if np.ptp(sample)]
    if len(varying) < len(usable):
        return not varying
    return len(usable) < 2 or stats.bartlett(*usable).pvalue >= CLEARLY


def excess_variances(samples: Mapping[Key, Sequence[float]]) -> dict[Key, tuple[float, int]]:
    """Of the samples that vary more than all together: how many times as much, and the degrees of freedom."""
    import numpy as np

    dfs = {key: len(sample) - 1 for key, sample in samples.items() if len(sample) >= FEWEST_BOOKS}
    variances = {key: float(np.var(samples[key], ddof=1)) for key in dfs}
    if not any(variances.values()):
        return {}
    pooled = fmean(variances.values(), weights=list(dfs.values()))
    return {key: (variances[key] / pooled, df) for key, df in dfs.items() if round(variances[key] - pooled, DIGITS) > 0}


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


def detectable_difference(books: int, spread: float, tests: int = 1) -> float:
    """With `POWER`, where per-book differences have this standard deviation, at the strictest level of `tests`."""
    from scipy import optimize, stats

    critical = stats.t.isf(ALPHA / tests / 2, books - 1)
    shift = optimize.brentq(lambda shift: stats.nct.sf(critical, books - 1, shift) - POWER, 0, 2 * critical + 2)
    return shift * spread / math.sqrt(books)


def unpaired_p(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Mann and Whitney's, two-sided, which asks nothing of the scores' shape."""
    from scipy import stats

    if min(len(first), len(second)) < FEWEST_BOOKS:
        return None
    return float(stats.mannwhitneyu(first, second).pvalue)
