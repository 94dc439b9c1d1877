"""The bootstrap over books, and means with their intervals.

A resample is a row of weights that says how often each book was drawn. A statistic takes many rows at once, and gives
NaN where it is undefined. A row of ones gives its value for the data, so no estimator is written twice.
NumPy and SciPy are imported where they are used: they are slow to load, and annotators' pages never need them.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from scoring.stats.estimate import CONFIDENCE, DIGITS, FEWEST_BOOKS, Estimate

RESAMPLES = 2000
_AT_ONCE = 250

Statistic = Callable[[Any], Any]
Draw = Callable[[Any, int], Any]


# These two draw from the same distribution, in different orders. Each statistic keeps its own, so that a study's
# intervals come out the same in every release.
def _draw_counts(dice: Any, books: int) -> Any:
    return dice.multinomial(books, [1 / books] * books, _AT_ONCE)


def _draw_books(dice: Any, books: int) -> Any:
    import numpy as np

    drawn = dice.integers(books, size=(_AT_ONCE, books))
    cells = drawn + books * np.arange(_AT_ONCE)[:, None]  # so that one count serves all rows
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)


@lru_cache(16)
def _resamples(draw: Draw, books: int) -> list[Any]:
    """The seed is fixed, so all statistics over as many books share them. They are kept in a byte for each weight."""
    import numpy as np

    dice = np.random.default_rng(0)
    drawn = (draw(dice, books) for _ in range(RESAMPLES // _AT_ONCE))
    return [weights.astype(np.min_scalar_type(weights.max())) for weights in drawn]


def over_books(books: int, statistic: Statistic, draw: Draw | None = _draw_counts) -> Estimate:
    """With no `draw`, it has no interval."""
    import numpy as np

    if not books:
        return Estimate()
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(np.ones((1, books)))[0])
        if math.isnan(value):
            return Estimate(n=books)
        if draw is None or books < FEWEST_BOOKS:
            return Estimate(value, n=books)
        resampled = [statistic(weights.astype(float)) for weights in _resamples(draw, books)]
    tail = _expanded_tail(books)
    low, high = np.nanquantile(np.concatenate(resampled), [tail, 1 - tail])
    return Estimate(value, float(low), float(high), books)


def mean_of(values: Sequence[float]) -> Estimate:
    """One value stands for one book."""
    return _ratio(values, [1] * len(values))


def percent_of(parts: Sequence[int], wholes: Sequence[int]) -> Estimate:
    """All books' parts as a percentage of all their wholes. No whole may be 0."""
    return _ratio([100 * part for part in parts], wholes)


def _ratio(parts: Sequence[float], wholes: Sequence[int]) -> Estimate:
    import numpy as np

    numerators, denominators = np.array(parts, dtype=float), np.array(wholes, dtype=float)

    def ratio(weights: Any) -> Any:
        return (weights * numerators).sum(1) / (weights @ denominators)

    varies = len({round(part / whole, DIGITS) for part, whole in zip(parts, wholes, strict=True)}) > 1
    return over_books(len(wholes), ratio, _draw_books if varies else None)


def prediction_powered(human: Sequence[float], judge: Sequence[float], judge_on_rest: Sequence[float]) -> Estimate:
    """The mean human score of all books, from a random part that people read (PPI++, Angelopoulos et al. 2023).

    The judge's weight is tuned to how well it tracks people, so that a useless judge does no harm.
    """
    import numpy as np
    from scipy import stats

    n, rest = len(human), len(judge_on_rest)
    if n < FEWEST_BOOKS or rest < 2:
        return Estimate(n=n)
    y, f, unread = np.array(human), np.array(judge), np.array(judge_on_rest)
    spread = np.concatenate([f, unread]).var(ddof=1)
    weight = float(np.clip(np.cov(y, f)[0, 1] / ((1 + n / rest) * spread), 0, 1)) if spread else 0.0
    value = float(y.mean() + weight * (unread.mean() - f.mean()))
    error = np.sqrt((y - weight * f).var(ddof=1) / n + weight**2 * unread.var(ddof=1) / rest)
    margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, n - 2) * error)
    estimate = Estimate(value, value - margin, value + margin, n) if margin else Estimate(value, n=n)
    return estimate.within(0.0, 100.0)


@lru_cache
def _expanded_tail(books: int) -> float:
    """Plain percentiles are too narrow for few books. Hesterberg's (2015) expansion takes them further out."""
    from scipy import stats

    quantile = stats.t.ppf((1 + CONFIDENCE) / 2, books - 1)
    return float(stats.norm.cdf(-math.sqrt(books / (books - 1)) * quantile))
