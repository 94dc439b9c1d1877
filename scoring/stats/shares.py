"""One rater's differences between systems as a share of another's."""

from collections.abc import Mapping, Sequence
from typing import Any

from scoring.stats.estimate import Estimate
from scoring.stats.intervals import mean_of, over_books

ByBook = Mapping[str, float]
WIDEST = 2000  # percent; an interval beyond this is in effect unbounded, and is not given
_NEXT_TO_NOTHING = 1e-6


def share_of(parts: Sequence[ByBook], wholes: Sequence[ByBook]) -> Estimate:
    """The sum of the parts' means, as a percentage of that of the wholes'. Each part has the books of its whole."""
    import numpy as np

    books = sorted({book for whole in wholes for book in whole})
    is_there = np.array([[book in whole for whole in wholes] for book in books], dtype=float)

    def as_table(columns: Sequence[ByBook]) -> Any:
        return np.array([[column.get(book, 0) for column in columns] for book in books])

    part_values, whole_values = as_table(parts), as_table(wholes)

    def sum_of_means(values: Any, weights: Any) -> Any:
        return np.nansum((weights @ values) / (weights @ is_there), axis=1)

    def share(weights: Any) -> Any:
        # A resample in which the whole vanishes must give a vast share, not one of the other sign.
        whole = np.maximum(sum_of_means(whole_values, weights), _NEXT_TO_NOTHING)
        return 100 * sum_of_means(part_values, weights) / whole

    found = over_books(len(books), share)
    return Estimate(found.value, n=found.n) if found.width > WIDEST else found


def adjusted_to(adjusted: Estimate, plain: ByBook) -> dict[str, float]:
    """The books' values, shifted and stretched so that their mean has the adjusted estimate's value and interval.

    Resampling these carries the adjustment for readers, and its uncertainty, with no further fit of the model.
    """
    mean = mean_of(list(plain.values()))
    stretch = adjusted.width / mean.width if mean.width else 1
    return {book: (adjusted.value or 0) + stretch * (value - (mean.value or 0)) for book, value in plain.items()}
