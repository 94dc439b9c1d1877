"""The planners alone, on plain data."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.planning.annotating import AnnotationDesign, plan_annotation
from annotation.planning.reviewing import (
    AnnotationInfo,
    ComparisonDesign,
    ValidationDesign,
    plan_comparison,
    plan_validation,
)
from annotation.planning.rules import AssignmentRules, SummaryInfo
from summarization.errors import Refused


def summaries_of(lengths, systems):
    return [
        SummaryInfo(b * 10 + s, f"book{b}", f"system{s}", words + s)
        for b, words in enumerate(lengths)
        for s in range(systems)
    ]


def board_of(people, seed=1, **rules):
    return AssignmentRules(seed, {n: f"annotator-{n}" for n in range(people)}, **rules)


@given(
    lengths=st.lists(st.integers(300, 1500), min_size=1, max_size=40),
    systems=st.integers(1, 3),
    people=st.integers(1, 8),
    k=st.integers(1, 3),
    share=st.sampled_from([0, 0.25, 1]),
    apart=st.booleans(),
    seed=st.integers(0, 9),
)
def test_a_plan_meets_its_design_evenly_or_is_truly_impossible(lengths, systems, people, k, share, apart, seed):
    summaries, design = summaries_of(lengths, systems), AnnotationDesign(k, share)
    rules, most = board_of(people, seed, apart=apart), max(k, 2 if share else 1)
    try:
        plan = plan_annotation(rules, summaries, design)
    except Refused as refusal:
        assert people < most * (systems if apart else 1)
        assert "Add " in str(refusal)
        return
    assert len({(a.rater, a.summary) for a in plan}) == len(plan)
    coverage = Counter(a.summary for a in plan)
    assert all(k <= coverage[summary] <= most for summary in summaries)
    if k == 1:
        assert sum(count == 2 for count in coverage.values()) == pytest.approx(share * len(summaries), abs=systems)
    assert set(Counter((a.rater, a.summary.book) for a in plan).values()) == {1 if apart else systems}
    loads = [rules.load["annotate"][rater] for rater in range(people)]
    assert max(loads) - min(loads) <= 1503 * (2 if apart else systems)
    assert plan_annotation(rules, summaries, design) == []
    assert plan_annotation(board_of(people, seed, apart=apart), summaries[::-1], design) == plan


def test_systems_are_balanced_across_people_and_the_seed_matters():
    summaries = summaries_of(range(500, 1500, 10), 2)
    plans = [plan_annotation(board_of(4, seed, apart=True), summaries, AnnotationDesign()) for seed in (1, 2)]
    assert all(23 <= count <= 27 for count in Counter((a.rater, a.summary.system) for a in plans[0]).values())
    assert plans[0] != plans[1]


def test_an_impossible_plan_says_what_would_make_it_possible():
    with pytest.raises(Refused, match=r"needs 4 more, but only 3 of the 3.*Add 1 annotator, or .* the same person"):
        plan_annotation(board_of(3, apart=True), summaries_of([500], 2), AnnotationDesign(2))
    rules, summaries = board_of(2), summaries_of([500], 1)
    plan_annotation(rules, summaries, AnnotationDesign(2))
    with pytest.raises(Refused, match=r"needs 1 more validator.*Small team"):
        plan_validation(rules, [AnnotationInfo(1, summaries[0], 0, {})], ValidationDesign())


def test_a_share_of_summaries_is_validated_evenly():
    annotations = [AnnotationInfo(summary.id, summary, 99, {}) for summary in summaries_of([500] * 400, 1)]
    plan = plan_validation(board_of(4), annotations, ValidationDesign(share=0.25, validators=2))
    assert set(Counter(a.annotations for a in plan).values()) == {2}
    assert 160 < len(plan) < 240
    assert len(plan) / 4 - 1 <= min(Counter(a.rater for a in plan).values())


def test_sides_of_a_comparison_are_drawn():
    rules, summaries, design = board_of(4), summaries_of([500] * 200, 2), ComparisonDesign("system0", "system1", 0.5, 2)
    plan = plan_comparison(rules, summaries, design)
    assert len(plan) == 200
    assert 75 < sum(a.summary.system == "system0" for a in plan) < 125
    assert plan_comparison(rules, summaries, design) == []
