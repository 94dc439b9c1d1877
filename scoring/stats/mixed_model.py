"""Systems' scores that allow for who read which book, with Satterthwaite's degrees of freedom."""

import math
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from scoring.stats.estimate import CONFIDENCE
from scoring.stats.reml import READER, Likelihood, Solution, best_ratios

_NO_VARIANCE = 1e-5  # as a share of the scores' own variance
_STEP = 0.001  # for derivatives


class Observation(NamedTuple):
    system: str
    book: str
    reader: str
    score: float


class Contrast(NamedTuple):
    """A system's mean, or the difference between two. Its error is 0 where the scores fit the model exactly."""

    value: float
    error: float = 0.0
    df: float = math.inf

    @property
    def margin(self) -> float:
        from scipy import special

        return float(special.stdtrit(self.df, (1 + CONFIDENCE) / 2)) * self.error

    @property
    def p(self) -> float:
        from scipy import special

        return float(2 * special.stdtr(self.df, -abs(self.value) / self.error))


class MixedModel:
    """Fitted when it is made. Raises `NotConverged`."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        import numpy as np

        systems, books, readers, scores = zip(*observations, strict=True)
        self._systems = _numbers(systems)
        self._means = _means_if_alike(observations)
        self.reader_effects: dict[str, float] = {}  # empty where the data cannot tell them
        if self._means:
            return

        self._centre, self._unit = float(np.mean(scores)), float(np.std(scores))
        standardized = (np.array(scores) - self._centre) / self._unit
        likelihood = Likelihood(_numbered(systems), _numbered(books), _numbered(readers), standardized)
        effects = likelihood.estimable_effects()
        ratios = best_ratios(likelihood, effects)
        self._best = likelihood.solve(ratios)
        self._satterthwaite = _Satterthwaite(likelihood, effects, ratios, self._best)
        if READER in effects:
            in_points = self._unit * self._best.reader_effects
            self.reader_effects = dict(zip(_numbers(readers), in_points.tolist(), strict=True))

    def mean(self, system: str) -> Contrast:
        """For an average reader and an average book."""
        if self._means:
            return Contrast(self._means[system])
        contrast = self._contrast({system: 1})
        return contrast._replace(value=self._centre + contrast.value)

    def difference(self, first: str, second: str) -> Contrast:
        if self._means:
            return Contrast(self._means[first] - self._means[second])
        return self._contrast({first: 1, second: -1})

    def _contrast(self, by_system: dict[str, int]) -> Contrast:
        import numpy as np

        weights = np.zeros(len(self._systems))
        for system, weight in by_system.items():
            weights[self._systems[system]] = weight
        value = self._unit * float(weights @ self._best.system_means)
        variance = self._best.residual_variance * float(weights @ self._best.covariance @ weights)
        if max(variance, self._best.residual_variance) < _NO_VARIANCE:
            return Contrast(round(value, 3))  # the digits beyond are the search's own error
        return Contrast(value, self._unit * math.sqrt(variance), self._satterthwaite.df(weights))


class _Satterthwaite:
    """Degrees of freedom, from the expected information about the variance ratios.

    A ratio that came out as 0 is still uncertain. Taken as known, it gives false claims where few readers overlap.
    """

    def __init__(self, likelihood: Likelihood, effects: dict[int, int], ratios: Any, best: Solution) -> None:
        import numpy as np

        steps = np.zeros((len(effects), len(ratios)))
        for step, (effect, groups) in zip(steps, effects.items(), strict=True):
            step[effect] = _STEP * (ratios[effect] + groups / likelihood.readings)
        stepped = [likelihood.solve(ratios + step) for step in steps]
        slopes = np.array([solution.log_determinant - best.log_determinant for solution in stepped])
        curvature = np.zeros((len(steps), len(steps)))
        for i, j in combinations_with_replacement(range(len(steps)), 2):
            rise = likelihood.solve(ratios + steps[i] + steps[j]).log_determinant - best.log_determinant
            curvature[i, j] = curvature[j, i] = rise - slopes[i] - slopes[j]
        information = -(curvature + np.outer(slopes, slopes) / likelihood.residual_df) / 2

        self._residual_df = likelihood.residual_df
        self._best, self._stepped = best, stepped
        self._residual_slopes = -slopes / likelihood.residual_df  # of the log of the residual variance
        self._covariance = np.linalg.pinv(information, hermitian=True)

    def df(self, weights: Any) -> float:
        import numpy as np

        variance = weights @ self._best.covariance @ weights
        stepped = np.array([weights @ solution.covariance @ weights for solution in self._stepped])
        slopes = stepped / variance - 1 + self._residual_slopes
        uncertainty = abs(slopes @ self._covariance @ slopes) + 2 / self._residual_df
        return max(1.0, float(2 / uncertainty))


def _numbers(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names)))}


def _numbered(names: Sequence[str]) -> Any:
    import numpy as np

    numbers = _numbers(names)
    return np.array([numbers[name] for name in names])


def _means_if_alike(observations: Sequence[Observation]) -> dict[str, float]:
    """Empty unless each system always got the same score, which leaves nothing to fit."""
    means = {observation.system: observation.score for observation in observations}
    is_alike = all(math.isclose(one.score, means[one.system], abs_tol=1e-9) for one in observations)
    return means if is_alike else {}
