"""How often the ranking is wrong, on simulated studies that are imported and exported like any other."""

from statistics import median

import numpy as np
from django.db import transaction
from scipy import stats

from annotation.assignment.sample import SampleRequest, Unit, draw_sample
from tests.builders import rows_of
from tests.scoring import simulated

STUDIES = 500  # of each design
LEAD = 10
DESIGNS = {
    "Two strict readers of four read 80% of one system": simulated.strict_readers,
    "The same, with the strictest two of any four": simulated.strictest_readers,
    "A book's summaries kept apart": simulated.apart,
    "A crowd of 20": simulated.crowd,
    "A book's summaries together": simulated.together,
    "Each summary read by two of six": simulated.read_twice,
}
HEAD = "| Design | False claims | Plain means | Gap covered | Level covered | Plain means | Margin | Plain means |"


def main() -> None:
    print(f"\n{HEAD}\n{'|---' * 8}|")
    for seed, (name, design) in enumerate(DESIGNS.items()):
        dice = np.random.default_rng(seed)
        # A true lead would only shift the estimate and its interval, so the systems are equal.
        _report(name, [_outcome(simulated.observations(dice, design)) for _ in range(STUDIES)])
    for name, is_drawn in (("25 books that the judge scored lowest", False), ("25 books drawn by Plothole", True)):
        dice = np.random.default_rng(len(DESIGNS))
        covered, cautioned = np.mean([_on_a_part(dice, is_drawn) for _ in range(STUDIES)], axis=0)
        print(f"\n{name}, of 100: gap covered {covered:.1%}, cautioned {cautioned:.1%}", flush=True)
    dice = np.random.default_rng(len(DESIGNS) + 1)
    covered = np.mean([_between_noisy_systems(dice) for _ in range(STUDIES)])
    print(f"\nTwo of eight systems vary twice as much: their gap covered {covered:.1%}")


@transaction.atomic
def _outcome(observations: list) -> dict[str, float]:
    study = simulated.import_scores(observations)
    difference = simulated.peoples_difference(study)
    level = rows_of(study, "ranking", system="a")[0]
    plain = rows_of(study, "scores", system="a", rater="humans")[0]
    by_book = {}
    for row in rows_of(study, "readings"):
        by_book.setdefault(row["book"], {"a": [], "b": []})[row["system"]].append(row["score"])
    paired = stats.ttest_1samp([np.mean(own["a"]) - np.mean(own["b"]) for own in by_book.values()], 0)
    transaction.set_rollback(True)
    return {
        "claim": difference["p_adjusted"] < 0.05,
        "plain claim": paired.pvalue < 0.05,
        "gap": _covers(difference, 0),
        "level": _covers(level, simulated.LEVEL),
        "plain level": _covers(plain, simulated.LEVEL),
        "margin": (difference["high"] - difference["low"]) / 2,
        "plain margin": np.diff(paired.confidence_interval())[0] / 2,
    }


@transaction.atomic
def _on_a_part(dice: np.random.Generator, is_drawn: bool) -> tuple[bool, bool]:
    by_judge, by_people = simulated.judged_and_read(dice, LEAD)
    study, books = simulated.import_scores(by_judge), simulated.lowest_books(by_judge)
    if is_drawn:
        request = SampleRequest(list(study.systems.all()), int(dice.integers(10**6)), 25, Unit.BOOKS)
        books = set(draw_sample(study, request, None).books)
    simulated.import_scores([one for one in by_people if one.book in books], study)
    difference = simulated.peoples_difference(study)
    transaction.set_rollback(True)
    return _covers(difference, LEAD), "not_random" in difference["cautions"]


@transaction.atomic
def _between_noisy_systems(dice: np.random.Generator) -> bool:
    difference = simulated.peoples_difference(simulated.import_scores(simulated.two_noisy_of_eight(dice)))
    transaction.set_rollback(True)
    return _covers(difference, 0)


def _covers(row: dict, truth: float) -> bool:
    return row["low"] <= truth <= row["high"]


def _report(name: str, outcomes: list[dict[str, float]]) -> None:
    rates = ("claim", "plain claim", "gap", "level", "plain level")
    cells = [f"{np.mean([outcome[key] for outcome in outcomes]):.1%}" for key in rates]
    cells += [f"± {median(outcome[key] for outcome in outcomes):.1f}" for key in ("margin", "plain margin")]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)
