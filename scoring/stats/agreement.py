"""How far two raters agree. What the data leaves undefined is None, never 0 or 1."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from scoring.stats.estimate import DIGITS, Estimate
from scoring.stats.intervals import over_books

Span = tuple[int, int]
Counts = Sequence[Sequence[float]]  # for each book, the fields of an `Overlap`


class Overlap(NamedTuple):
    """Counts of sentences by who flagged them. The first rater is the reference."""

    both: int = 0
    only_first: int = 0
    only_second: int = 0
    neither: int = 0

    @classmethod
    def of(cls, first: set[int], second: set[int], total: int) -> "Overlap":
        both = len(first & second)
        return cls(both, len(first) - both, len(second) - both, total - len(first) - len(second) + both)

    @classmethod
    def pooled(cls, overlaps: Iterable["Overlap"]) -> "Overlap":
        return cls(*map(sum, zip(*overlaps, strict=True)))

    @property
    def total(self) -> int:
        return sum(self)

    @property
    def kappa(self) -> float | None:
        return _divide(*_kappa_terms(*self))

    @property
    def precision(self) -> float | None:
        return _divide(100 * self.both, self.both + self.only_second)

    @property
    def recall(self) -> float | None:
        return _divide(100 * self.both, self.both + self.only_first)

    @property
    def f1(self) -> float | None:
        return _divide(200 * self.both, 2 * self.both + self.only_first + self.only_second)


def character_overlap(first: Iterable[Span], second: Iterable[Span]) -> Overlap:
    by_first = {offset for start, end in first for offset in range(start, end)}
    by_second = {offset for start, end in second for offset in range(start, end)}
    return Overlap.of(by_first, by_second, len(by_first | by_second))


def kappa(counts: Counts) -> Estimate:
    return over_books(len(counts), lambda weights: _kappa(weights @ counts))


def kappa_difference(first: Counts, second: Counts) -> Estimate:
    """Paired: both are taken on the same draw of books."""
    return over_books(len(first), lambda weights: _kappa(weights @ first) - _kappa(weights @ second))


def excess(counts: Counts) -> Estimate:
    """How many more of 100 sentences the second rater flags than the first."""

    def statistic(weights: Any) -> Any:
        both, only_first, only_second, neither = (weights @ counts).T
        return 100 * (only_second - only_first) / (both + only_first + only_second + neither)

    return over_books(len(counts), statistic)


def coincidences(votes: Iterable[tuple[int, int]]) -> list[float]:
    """From how many raters called each sentence clean and how many flagged it, in the order of `Overlap`'s fields.

    Each verdict is paired with the mean of the others on its sentence, so that every verdict weighs the same.
    """
    both = only_one = neither = 0.0
    for clean, flags in votes:
        others = clean + flags - 1
        both += flags * (flags - 1) / others
        only_one += flags * clean / others
        neither += clean * (clean - 1) / others
    return [both, only_one, only_one, neither]


def alpha(counts: Counts) -> Estimate:
    """Krippendorff's, from each book's `coincidences`."""

    def statistic(weights: Any) -> Any:
        both, only_one, _, neither = (weights @ counts).T
        flags, clean = both + only_one, neither + only_one
        return 1 - (clean + flags - 1) * only_one / (clean * flags)

    return over_books(len(counts), statistic)


def auc(rows: Sequence[tuple[int, float, bool]]) -> Estimate:
    """The chance that a flagged sentence has a higher probability than a clean one, a tie counting half.

    A row is a book's number from 0, a probability, and whether the sentence was flagged.
    """
    import numpy as np

    books, probabilities, flags = zip(*rows, strict=True)
    is_flagged = np.array(flags, dtype=float)
    flagged_by_value = _tally(books, probabilities, is_flagged)
    clean_by_value = _tally(books, probabilities, 1 - is_flagged)

    def statistic(weights: Any) -> Any:
        flagged, clean = weights @ flagged_by_value, weights @ clean_by_value
        return (flagged * _midranks(clean)).sum(1) / (flagged.sum(1) * clean.sum(1))

    return over_books(max(books) + 1, statistic)


def spearman(rows: Sequence[tuple[str, float, float]]) -> Estimate:
    """A row is a book and two values. Ranks are taken anew in each resample."""
    import numpy as np

    if len(rows) < 3:
        return Estimate(n=len({row[0] for row in rows}))
    keys, first, second = zip(*rows, strict=True)
    distinct, books = np.unique(keys, return_inverse=True)
    sides = []
    for values in np.round([first, second], DIGITS):
        places = np.unique(values, return_inverse=True)[1]
        sides.append((_tally(books, values, np.ones(len(values))), places))

    def statistic(weights: Any) -> Any:
        each = weights[:, books]
        middle = each.sum(1, keepdims=True) / 2
        x, y = (_midranks(weights @ tally)[:, places] - middle for tally, places in sides)
        return (each * x * y).sum(1) / np.sqrt((each * x * x).sum(1) * (each * y * y).sum(1))

    return over_books(len(distinct), statistic)


def _kappa_terms(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """The numerator and denominator of Cohen's kappa, from the fields of `Overlap`, as numbers or as arrays."""
    return 2 * (a * d - b * c), (a + b) * (b + d) + (a + c) * (c + d)


def _kappa(counts: Any) -> Any:
    numerator, denominator = _kappa_terms(*counts.T)
    return numerator / denominator


def _tally(books: Any, values: Sequence[float], amounts: Any) -> Any:
    """A row for each book and a column for each distinct value, in rising order."""
    import numpy as np
    from scipy import sparse

    distinct, places = np.unique(values, return_inverse=True)
    return sparse.csr_array((amounts, (books, places)), shape=(max(books) + 1, len(distinct)))


def _midranks(counts: Any) -> Any:
    """For each value, how many are below it, and half of those that equal it."""
    return counts.cumsum(1) - counts / 2


def _divide(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None
