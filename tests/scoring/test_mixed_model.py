from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from scoring.stats import reml
from scoring.stats.cautions import Caution
from scoring.stats.estimate import Estimate
from scoring.stats.mixed_model import MixedModel, Observation
from scoring.stats.systems import score_systems
from tests.scoring import simulated

pytestmark = pytest.mark.once


def unbalanced(dice):
    reads, readers = simulated.apart(dice, readers=5, books=24, systems="abc")
    return [read for read in reads if dice.random() < 0.75], readers


def many_readers(dice):
    reads = [(book, system, one) for book in range(8) for system in "ab" for one in dice.permutation(25)[:5]]
    return reads, dice.normal(0, simulated.READER_SD, 25)


@pytest.mark.filterwarnings("ignore")  # statsmodels warns of every variance near 0
@pytest.mark.parametrize("design", [partial(simulated.together, books=20), unbalanced, many_readers])
def test_estimates_and_errors_are_those_of_statsmodels(design):
    from statsmodels.formula.api import mixedlm

    observations = simulated.observations(np.random.default_rng(1), design, lead=5)
    frame = pd.DataFrame(observations).assign(everything=1)
    effects = {"book": "0 + C(book)", "reader": "0 + C(reader)"}
    if design is many_readers:
        effects["summary"] = "0 + C(book):C(system)"
    theirs = mixedlm("score ~ system", frame, groups="everything", re_formula="0", vc_formula=effects).fit(
        method="powell"
    )
    ours = MixedModel(observations)
    for name, contrast in (("Intercept", ours.mean("a")), ("system[T.b]", ours.difference("b", "a"))):
        assert contrast.value == pytest.approx(theirs.fe_params[name], abs=0.01)
        assert contrast.error == pytest.approx(theirs.bse_fe[name], rel=0.03)  # theirs includes the variances' own
    for reader, effect in ours.reader_effects.items():
        assert effect == pytest.approx(theirs.random_effects[1][f"reader[C(reader)[{reader}]]"], abs=0.1)


def test_a_books_summaries_together_give_the_paired_test():
    observations = simulated.observations(np.random.default_rng(3), partial(simulated.together, books=60), lead=3)
    scores = score_systems(observations)
    assert scores.p("a", "b") == pytest.approx(stats.ttest_1samp(scores.leads("a", "b"), 0).pvalue, rel=0.01)


@pytest.mark.parametrize(
    "design", [simulated.strict_readers, simulated.apart, simulated.crowd, simulated.together, simulated.read_twice]
)
def test_about_one_claim_in_twenty_is_false(design):
    dice = np.random.default_rng(0)
    models = [MixedModel(simulated.observations(dice, design)) for _ in range(60)]
    assert sum(model.difference("a", "b").p < 0.05 for model in models) <= 7
    assert sum(abs(model.mean("a").value - simulated.LEVEL) > model.mean("a").margin for model in models) <= 7


def test_two_noisy_systems_do_not_borrow_the_precision_of_quiet_ones():
    dice = np.random.default_rng(0)
    studies = [score_systems(simulated.two_noisy_of_eight(dice)) for _ in range(60)]
    assert sum(scores.p("a", "b") < 0.05 for scores in studies) <= 7


def read(score, books=8, reader=lambda book, system: (book + (system == "a")) % 2):
    rows = [(system, book, reader(book, system)) for book in range(books) for system in "ab"]
    return score_systems(Observation(row[0], str(row[1]), str(row[2]), score(*row)) for row in rows)


def test_one_reader_is_compared_book_by_book():
    scores = read(lambda system, book, _: 50 + book * (system == "a"), reader=lambda *_: "only")
    assert scores.p("a", "b") == stats.ttest_1samp(range(8), 0).pvalue
    assert (scores.score("a").value, scores.strictness) == (53.5, {})


def test_a_single_readers_easy_books_raise_no_system():
    everywhere = [Observation("a", str(book), "judge", 52 + 2 * book + book % 2) for book in range(20)]
    on_easy_books = [Observation("b", str(book), "judge", 50 + 2 * book) for book in range(14, 20)]
    scores = score_systems(everywhere + on_easy_books)
    assert (scores.score("a").value, scores.score("b").value) == (71.5, pytest.approx(69))


def test_one_book_has_a_difference_and_no_test():
    scores = score_systems(
        Observation(s, "book", r, 50 + 9 * (s == "a") + ord(r) * ord(s) % 5) for s in "ab" for r in "xyz"
    )
    assert scores.difference("a", "b") == Estimate(pytest.approx(scores.leads("a", "b")[0]), n=1)
    assert (scores.p("a", "b"), scores.obstacles("a", "b")) == (None, [Caution.FEW_BOOKS])


@pytest.mark.parametrize(("lead", "p"), [(0, 1), (10, 2 / 2**8)])
@pytest.mark.parametrize("strictness", [0, 20])
def test_scores_with_no_noise_give_the_exact_difference_and_the_sign_test(lead, p, strictness):
    scores = read(
        lambda system, _, reader: 80 + lead * (system == "a") - strictness * reader,
        reader=lambda book, system: (book < 6) == (system == "a"),
    )
    assert (scores.difference("a", "b"), scores.p("a", "b")) == (Estimate(lead, n=8), p)


def test_a_fit_that_does_not_converge_gives_plain_means_and_says_so(monkeypatch):
    monkeypatch.setattr(reml, "MOST_ITERATIONS", 1)
    scores = score_systems(simulated.observations(np.random.default_rng(0), simulated.read_twice))
    assert (scores.obstacles("a", "b"), scores.p("a", "b")) == ([Caution.NO_FIT], None)
    assert scores.score("a") == Estimate(pytest.approx(np.mean(list(scores.by_book["a"].values()))), n=40)


@pytest.mark.parametrize(
    ("readers", "swapped", "is_confounded"), [(2, 0, True), (2, 1, True), (2, 8, False), (40, 0, False)]
)
def test_few_readers_must_overlap(readers, swapped, is_confounded):
    def reader(book, system):
        return book % (readers // 2) + 100 * ((system == "a") == (book < swapped))

    scores = read(lambda system, book, reader: (7 * book + reader) % 13, books=40, reader=reader)
    assert (Caution.READERS_CONFOUNDED in scores.obstacles("a", "b")) == is_confounded
    assert (scores.difference("a", "b").low is None) == is_confounded
