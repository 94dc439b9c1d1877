"""Each statistic against an independent implementation, and the intervals against the truth."""

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from scoring.stats.agreement import Overlap, alpha, character_overlap, coincidences, kappa, spearman
from scoring.stats.estimate import Estimate
from scoring.stats.intervals import mean_of, percent_of, prediction_powered
from scoring.stats.trigrams import novel_share, repeated_share, trigrams

pytestmark = pytest.mark.once


@settings(max_examples=40)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=40))
def test_sentence_agreement_matches_scikit_learn(pairs):
    pairs = [*pairs, (True, False), (False, True)]
    first, second = zip(*pairs, strict=True)
    overlap = Overlap.of(*({i for i, flag in enumerate(flags) if flag} for flags in (first, second)), len(pairs))
    assert overlap.kappa == pytest.approx(metrics.cohen_kappa_score(first, second))
    expected = metrics.precision_recall_fscore_support(first, second, average="binary")[:3]
    assert (overlap.precision, overlap.recall, overlap.f1) == pytest.approx([100 * value for value in expected])
    assert kappa([overlap]).value == overlap.kappa


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)).filter(lambda votes: sum(votes) > 1), max_size=30))
def test_alpha_matches_the_krippendorff_package(votes):
    books = [coincidences([(1, 1)]), coincidences(votes)]
    expected = krippendorff.alpha(value_counts=np.array([(1, 1), *votes]), level_of_measurement="nominal")
    assert alpha(books).value == pytest.approx(expected, abs=1e-9)


def test_spearman_with_ties_matches_pandas():
    first, second = np.random.default_rng(0).integers(0, 5, (2, 50)).tolist()
    assert spearman(list(zip("abcde" * 10, first, second, strict=True))).value == pytest.approx(
        pd.Series(first).rank().corr(pd.Series(second).rank())
    )


def test_what_cannot_be_known_is_undefined():
    nobody_flags, nothing_shared = Overlap(neither=30), Overlap.pooled([])
    assert {o.kappa for o in (nobody_flags, nothing_shared)} == {nobody_flags.precision, nobody_flags.f1} == {None}
    all_alike = [("a", 1, 1), ("b", 1, 2), ("c", 1, 3)]
    estimates = alpha([coincidences([(2, 0)] * 9)]), alpha([]), spearman(all_alike), spearman([("a", 1, 1)])
    assert {estimate.value for estimate in estimates} == {None}
    assert mean_of([]) == percent_of([], []) == Estimate()
    assert (mean_of([90.0, 70.0]), mean_of([100.0] * 9)) == (Estimate(80, n=2), Estimate(100, n=9))


def test_span_overlap_and_trigrams():
    assert character_overlap([(0, 10), (5, 10)], [(5, 15)]).f1 == 50
    found = trigrams("A b c, a B c.")
    assert (repeated_share(found), novel_share(found, set(trigrams("x a b c"))), repeated_share([])) == (25, 50, None)


def test_the_interval_of_a_mean_is_close_to_students():
    values = np.random.default_rng(0).normal(80, 10, 100)
    assert mean_of(values.tolist())[1:3] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.2)


def test_the_bootstrap_matches_scipys():
    values = np.random.default_rng(0).normal(80, 10, 30)
    level = 1 - 2 * stats.norm.cdf(-np.sqrt(30 / 29) * stats.t.ppf(0.975, 29))
    theirs = stats.bootstrap([values], np.mean, n_resamples=20_000, confidence_level=level, method="percentile", rng=1)
    assert mean_of(values.tolist())[1:3] == pytest.approx(theirs.confidence_interval, abs=0.25)


def scores(dice, n):
    quality = dice.beta(8, 2, n)
    return quality, (100 * dice.binomial(30, quality) / 30).tolist()


def simulate_mean(dice, n):
    return mean_of(scores(dice, n)[1])


def simulate_precision(dice, n):
    verdicts = dice.integers(1, 15, n)
    return percent_of(dice.binomial(verdicts, dice.beta(8, 2, n)).tolist(), verdicts.tolist())


def simulate_powered(dice, n):
    quality, human = scores(dice, 5 * n)
    judge = (80 * quality + dice.normal(5, 4, 5 * n)).tolist()  # biased, but it tracks people
    return prediction_powered(human[:n], judge[:n], judge[n:])


@pytest.mark.parametrize("books", [12, 100])
@pytest.mark.parametrize("simulate", [simulate_mean, simulate_precision, simulate_powered])
def test_intervals_cover_the_truth_about_95_times_in_100(simulate, books):
    dice = np.random.default_rng(1)
    estimates = [simulate(dice, books) for _ in range(500)]
    assert 0.92 <= np.mean([estimate.low <= 80 <= estimate.high for estimate in estimates]) <= 0.98


def test_a_good_judge_narrows_the_estimate():
    plain, powered = (simulate(np.random.default_rng(2), 50) for simulate in (simulate_mean, simulate_powered))
    assert powered.high - powered.low < 0.85 * (plain.high - plain.low)
