"""Fitting a judge's probabilities to people's flags, so that no book is scored by a fit that saw it."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

FOLDS = 10
RIDGE = 0.1  # only enough to keep a fit finite when the judge is never wrong


class Observation(NamedTuple):
    """One person on one sentence."""

    probability: float
    summary_mean: float  # of the judge's probabilities, which carries the differences between systems
    flagged: bool


class Fit(NamedTuple):
    intercept: float
    slope: float
    mean_slope: float
    threshold: float = 1.0

    def predict(self, probability: float, summary_mean: float) -> float:
        logit = self.intercept + self.slope * probability + self.mean_slope * summary_mean
        return round(0.5 + 0.5 * math.tanh(logit / 2), 6)


class Calibration(NamedTuple):
    folds: dict[str, int]  # for each book with labels, which fit left it out
    fits: list[Fit]  # the last is on all of them, for the other books

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Calibration":
        return cls(stored["folds"], [Fit(*numbers) for numbers in stored["fits"]])

    def stored(self) -> dict[str, Any]:
        return {"folds": self.folds, "fits": [list(fit) for fit in self.fits]}

    def fit_for(self, book: str) -> Fit:
        return self.fits[self.folds.get(book, -1)]


def cross_fit(books: Mapping[str, Sequence[Observation]]) -> Calibration:
    shuffled = sorted(books, key=lambda book: hashlib.sha256(book.encode()).digest())
    folds = {book: place % FOLDS for place, book in enumerate(shuffled)}
    fits = []
    for left_out in [*range(min(FOLDS, len(books))), None]:
        fits.append(fit_flags([row for book in shuffled if folds[book] != left_out for row in books[book]]))
    return Calibration(folds, fits)


def fit_flags(observations: Sequence[Observation]) -> Fit:
    """A logistic regression, with the threshold at which it flags as large a share as people did."""
    import numpy as np
    from scipy import optimize, special

    table = np.fromiter(chain.from_iterable(observations), float).reshape(-1, len(Observation._fields))
    inputs = np.column_stack([np.ones(len(table)), table[:, :2]])
    flags = table[:, 2]
    penalty = np.array([0, RIDGE, RIDGE])

    def loss(weights: Any) -> tuple[float, Any]:
        logits = inputs @ weights
        value = np.sum(np.logaddexp(0, logits) - flags * logits) + penalty @ weights**2 / 2
        return value, inputs.T @ (special.expit(logits) - flags) + penalty * weights

    # Within a summary, a likelier mark must never come out as less likely.
    bounds = [(None, None), (0, None), (None, None)]
    weights = optimize.minimize(loss, np.zeros(3), jac=True, method="L-BFGS-B", bounds=bounds).x
    fit = Fit(*(round(float(weight), 6) for weight in weights))

    predict = cache(fit.predict)  # most sentences of a summary have no mark, and so the same inputs
    predicted = [predict(row.probability, row.summary_mean) for row in observations]
    values, counts = np.unique(predicted, return_counts=True)
    at_or_above = counts[::-1].cumsum()[::-1]
    # Ties can leave every choice far off. Flagging nothing is then among them.
    values, at_or_above = np.append(values, 1.0), np.append(at_or_above, 0)
    return fit._replace(threshold=float(values[np.abs(at_or_above - flags.sum()).argmin()]))
