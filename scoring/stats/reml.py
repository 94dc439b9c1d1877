"""Restricted maximum likelihood for score = system + book + summary + reader + residual.

Systems are fixed, and the rest are random intercepts. A summary lies within a book, so both are integrated out in
closed form, and only a matrix of readers and systems is left to factorize. Each variance is held as its ratio to the
residual variance, which is profiled out, as in lme4 (Bates et al. 2015).
"""

import math
from typing import Any, NamedTuple

BOOK, SUMMARY, READER = range(3)  # the order of the variance ratios
MOST_ITERATIONS = 200
_LARGEST_RATIO = 1e6  # beyond which there is no residual to speak of
_FLAT = 0.05  # a slope of the deviance, for each standard error


class NotConverged(Exception):
    pass


class Solution(NamedTuple):
    """The best fit for some given variance ratios."""

    deviance: float
    log_determinant: float  # the part of the deviance that does not depend on the scores
    residual_variance: float
    system_means: Any
    covariance: Any  # of the systems' means, in units of the residual variance
    reader_effects: Any


class Likelihood:
    """Each argument has an entry for each reading. Systems, books and readers are numbered from 0."""

    def __init__(self, systems: Any, books: Any, readers: Any, scores: Any) -> None:
        import numpy as np
        from scipy import sparse

        _, first_readings, summaries = np.unique(_paired(books, systems), return_index=True, return_inverse=True)
        self._systems = systems
        self._groups = {BOOK: books, SUMMARY: summaries, READER: readers}
        self._readers = readers.max() + 1
        self.readings = len(scores)
        self.residual_df = len(scores) - (systems.max() + 1)

        score_column = sparse.csr_array(np.reshape(scores, (-1, 1)))
        columns = sparse.hstack([_indicators(readers), _indicators(systems), score_column], format="csr")
        self._products = (columns.T @ columns).toarray()
        self._sums_by_summary = (_indicators(summaries).T @ columns).tocsr()
        self._summary_sizes = np.bincount(summaries)
        self._summaries_of_books = _indicators(books[first_readings]).T.tocsr()

    def estimable_effects(self) -> dict[int, int]:
        """With how many groups each has. The others only repeat the systems, the residual or another effect."""
        found: dict[int, int] = {}
        for effect, groups in self._groups.items():
            count = groups.max() + 1
            repeats_residual = count == len(groups)
            repeats_systems = _determines(self._systems, groups)
            repeats_another = any(count == found[other] and _determines(self._groups[other], groups) for other in found)
            if not (repeats_residual or repeats_systems or repeats_another):
                found[effect] = count
        return found

    def solve(self, ratios: Any) -> Solution:
        """Raises `NotConverged` where rounding leaves no solution."""
        import numpy as np
        from scipy import linalg

        products, log_determinant = self._without_books(ratios[BOOK], ratios[SUMMARY])
        readers = np.arange(self._readers)
        scale = np.ones(len(products))
        scale[readers] = math.sqrt(ratios[READER])
        products *= np.outer(scale, scale)
        products[readers, readers] += 1

        try:
            factor = np.linalg.cholesky(products)
        except np.linalg.LinAlgError:
            raise NotConverged from None
        pivots = np.diag(factor)
        residual_variance = pivots[-1] ** 2 / self.residual_df
        log_determinant += 2 * np.log(pivots[:-1]).sum()
        deviance = log_determinant + self.residual_df * math.log(residual_variance)

        effects = linalg.solve_triangular(factor[:-1, :-1], factor[-1, :-1], lower=True, trans="T") * scale[:-1]
        systems = slice(self._readers, -1)
        inverse = np.linalg.inv(factor[systems, systems])
        reader_effects, system_means = np.split(effects, [self._readers])
        return Solution(deviance, log_determinant, residual_variance, system_means, inverse.T @ inverse, reader_effects)

    def _without_books(self, book_ratio: float, summary_ratio: float) -> tuple[Any, float]:
        """The columns' cross products with books and summaries integrated out, and that step's log determinant."""
        import numpy as np

        summary_variances = 1 + summary_ratio * self._summary_sizes
        book_sizes = self._summaries_of_books @ (self._summary_sizes / summary_variances)
        book_variances = 1 + book_ratio * book_sizes
        weighted_sums = _scale_rows(self._sums_by_summary, 1 / summary_variances)
        sums_by_book = self._summaries_of_books @ weighted_sums

        products = self._products.copy()
        if summary_ratio:
            products -= summary_ratio * (self._sums_by_summary.T @ weighted_sums).toarray()
        products -= (sums_by_book.T @ _scale_rows(sums_by_book, book_ratio / book_variances)).toarray()
        return products, np.log(summary_variances).sum() + np.log(book_variances).sum()


def best_ratios(likelihood: Likelihood, effects: dict[int, int]) -> Any:
    """Of the `estimable_effects`; the others stay 0. Raises `NotConverged`."""
    import numpy as np
    from scipy import optimize

    if not effects:
        return np.zeros(3)
    # It searches over sqrt(groups) * log(1 + ratio * group size), in which the deviance curves alike every way.
    groups = np.array(list(effects.values()))
    sizes = likelihood.readings / groups

    def point_of(ratio: float) -> Any:
        return np.sqrt(groups) * np.log1p(ratio * sizes)

    def ratios_at(point: Any) -> Any:
        ratios = np.zeros(3)
        ratios[list(effects)] = np.expm1(point / np.sqrt(groups)) / sizes
        return ratios

    bounds = optimize.Bounds(0, point_of(_LARGEST_RATIO))
    options = {"eps": 1e-5, "gtol": 1e-3, "ftol": 1e-12, "maxiter": MOST_ITERATIONS}
    found = optimize.minimize(
        lambda point: likelihood.solve(ratios_at(point)).deviance,
        point_of(0.5),
        method="L-BFGS-B",
        bounds=bounds,
        options=options,
    )
    # Rounding can stop the search at the optimum without "success", so the slope decides.
    downhill = np.clip(found.x - found.jac, bounds.lb, bounds.ub) - found.x
    has_no_residual = np.isclose(found.x, bounds.ub).any()
    if np.abs(downhill).max() > _FLAT and not has_no_residual:
        raise NotConverged
    return ratios_at(found.x)


def _paired(first: Any, second: Any) -> Any:
    """One number for each combination."""
    return first * (second.max() + 1) + second


def _determines(first: Any, second: Any) -> bool:
    """Whether readings that share their group in `first` always do in `second`."""
    import numpy as np

    return len(np.unique(_paired(first, second))) == first.max() + 1


def _indicators(groups: Any) -> Any:
    import numpy as np
    from scipy import sparse

    return sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))


def _scale_rows(matrix: Any, factors: Any) -> Any:
    import numpy as np

    scaled = matrix.copy()
    scaled.data *= np.repeat(factors, np.diff(matrix.indptr))
    return scaled
