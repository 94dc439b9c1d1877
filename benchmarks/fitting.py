"""The mixed model, with 30 systems, 200 readers and 20,000 readings."""

from functools import partial
from itertools import combinations, product

import numpy as np

from benchmarks.common import report, seconds
from scoring.stats.mixed_model import MixedModel, Observation
from tests.scoring import simulated

SYSTEMS = [f"system{number}" for number in range(30)]
READERS = 200
AIM = 2  # seconds


def main() -> None:
    dice = np.random.default_rng(0)
    for books, readers_each in ((667, 1), (334, 2), (96, 7)):
        observations = simulated.observations(dice, partial(_design, books=books, readers_each=readers_each))
        taken = seconds(partial(_fit, observations), 3)
        report(f"{len(observations):,} readings, {readers_each} of each summary", taken, "s", "the aim", AIM)


def _design(dice: np.random.Generator, books: int, readers_each: int) -> tuple[list, np.ndarray]:
    reads = []
    for book, system in product(range(books), SYSTEMS):
        reads += [(book, system, reader) for reader in dice.choice(READERS, readers_each, replace=False)]
    return reads, dice.normal(0, simulated.READER_SD, READERS)


def _fit(observations: list[Observation]) -> None:
    model = MixedModel(observations)
    assert all(model.difference(*pair).margin > 0 for pair in combinations(SYSTEMS, 2))
