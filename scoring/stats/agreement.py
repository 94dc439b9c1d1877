"""How far two raters agree. What the data leaves undefined is None, never 0 or 1."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from scoring.stats.estimate import DIGITS, Estimate
from scoring.stats.intervals import over_books

_FEW_ROWS = 100  # for which a sparse matrix costs more than it saves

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
        return cls.counted(len(first & second), len(first), len(second), total)

    @classmethod
    def counted(cls, both: int, by_first: int, by_second: int, total: int) -> "Overlap":
        return cls(both, by_first - both, by_second - both, total - by_first - by_second + both)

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
    by_first, by_second = _as_bits(first), _as_bits(second)
    both = (by_first & by_second).bit_count()
    return Overlap(both, by_first.bit_count() - both, by_second.bit_count() - both)


def kappa(counts: Counts) -> Estimate:
    table = _as_table(counts)
    return over_books(len(counts), lambda weights: _kappa(weights @ table))


def kappa_difference(first: Counts, second: Counts) -> Estimate:
    """Paired: both are taken on the same draw of books."""
    table, other = _as_table(first), _as_table(second)
    return over_books(len(first), lambda weights: _kappa(weights @ table) - _kappa(weights @ other))


def excess(counts: Counts) -> Estimate:
    """How many more of 100 sentences the second rater flags than the first."""
    table = _as_table(counts)

    def statistic(weights: Any) -> Any:
        both, only_first, only_second, neither = (weights @ table).T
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
    table = _as_table(counts)

    def statistic(weights: Any) -> Any:
        both, only_one, _, neither = (weights @ table).T
        flags, clean = both + only_one, neither + only_one
        return 1 - (clean + flags - 1) * only_one / (clean * flags)

    return over_books(len(counts), statistic)


def auc(books: Any, probabilities: Any, flags: Any) -> Estimate:
    """The chance that a flagged sentence has a higher probability than a clean one, a tie counting half.

    For each sentence: its book's number from 0, its probability, and whether it was flagged.
    """
    import numpy as np

    places = np.unique(probabilities, return_inverse=True)[1]
    is_flagged = np.array(flags, dtype=float)
    flagged_by_value = _tally(books, places, is_flagged)
    clean_by_value = _tally(books, places, 1 - is_flagged)

    def statistic(weights: Any) -> Any:
        flagged, clean = flagged_by_value @ weights.T, clean_by_value @ weights.T
        return _sum_of_products(flagged, _midranks(clean)) / (flagged.sum(0) * clean.sum(0))

    return over_books(flagged_by_value.shape[1], statistic)


def spearman(rows: Sequence[tuple[str, float, float]]) -> Estimate:
    """A row is a book and two values. Ranks are taken anew in each resample."""
    import numpy as np

    if len(rows) < 3:
        return Estimate(n=len({row[0] for row in rows}))
    keys, first, second = zip(*rows, strict=True)
    distinct, books = np.unique(keys, return_inverse=True)
    places = [np.unique(values, return_inverse=True)[1] for values in np.round([first, second], DIGITS)]
    tallies = [_tally(books, own, np.ones(len(rows))) for own in places]

    def ranks(side: int, weights: Any) -> tuple[Any, Any]:
        """Of each row, less the middle rank; and the sum of their squares."""
        counts = tallies[side] @ weights.T
        centred = _midranks(counts) - counts.sum(0) / 2
        return centred[places[side]], _sum_of_products(counts * centred, centred)

    def statistic(weights: Any) -> Any:
        (x, x_squares), (y, y_squares) = ranks(0, weights), ranks(1, weights)
        return _sum_of_products(weights.T[books] * x, y) / np.sqrt(x_squares * y_squares)

    return over_books(len(distinct), statistic)


def _as_bits(spans: Iterable[Span]) -> int:
    """A bit for each character."""
    bits = 0
    for start, end in spans:
        bits |= (1 << end) - (1 << start)
    return bits


def _as_table(counts: Counts) -> Any:
    import numpy as np

    return np.array(counts, dtype=float)


def _kappa_terms(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """The numerator and denominator of Cohen's kappa, from the fields of `Overlap`, as numbers or as arrays."""
    return 2 * (a * d - b * c), (a + b) * (b + d) + (a + c) * (c + d)


def _kappa(counts: Any) -> Any:
    numerator, denominator = _kappa_terms(*counts.T)
    return numerator / denominator


def _tally(books: Any, places: Any, amounts: Any) -> Any:
    """A row for each place among the distinct values, and a column for each book."""
    import numpy as np
    from scipy import sparse

    if len(amounts) > _FEW_ROWS:
        return sparse.csr_array((amounts, (places, books)))
    tally = np.zeros((max(places) + 1, max(books) + 1))
    np.add.at(tally, (places, books), amounts)
    return tally


def _midranks(counts: Any) -> Any:
    """For each value, how many are below it, and half of those that equal it. A column is a resample."""
    return counts.cumsum(0) - counts / 2


def _sum_of_products(first: Any, second: Any) -> Any:
    """Of each column."""
    import numpy as np

    return np.einsum("ij,ij->j", first, second)


def _divide(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None
