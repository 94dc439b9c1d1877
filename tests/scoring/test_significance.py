from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scoring.stats.significance import detectable_difference, holm, letters, paired_p

pytestmark = pytest.mark.once


def scores(dice, books, systems):
    """Skewed and capped, as real ones are, with a difficulty that a book's summaries share."""
    return np.clip(100 - dice.gamma(2, 4, (books, 1)) - dice.gamma(2, 6, (books, systems)), 0, 100).T


def test_p_is_scipys_and_holm_steps_down():
    first, second = scores(np.random.default_rng(0), 20, 2)
    assert paired_p(first - second) == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
    assert [paired_p(alike) for alike in ([1] * 4, [0] * 5, [3] * 5)] == [None, 1, 0.0625]


def test_about_one_study_in_twenty_has_a_false_positive():
    dice, studies, false = np.random.default_rng(1), 800, 0
    for _ in range(studies):
        false += min(holm([paired_p(a - b) for a, b in combinations(scores(dice, 30, 4), 2)])) < 0.05
    assert 0.025 < false / studies < 0.065


@pytest.mark.parametrize("tests", [1, 6])
def test_the_detectable_difference_has_the_stated_power(tests):
    dice, difference = np.random.default_rng(2), detectable_difference(30, 13, tests)
    found = [paired_p(dice.normal(difference, 13, 30)) < 0.05 / tests for _ in range(1500)]
    assert 0.77 < np.mean(found) < 0.84


@given(st.sets(st.sampled_from(list(combinations("pqrstu", 2)))))
def test_systems_share_a_letter_unless_they_differ(different):
    tiers = letters("pqrstu", sorted(different))
    assert {(a, b) for a, b in combinations("pqrstu", 2) if not set(tiers[a]) & set(tiers[b])} == different
