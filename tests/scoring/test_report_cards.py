import random

import numpy as np
import pytest
from scipy import stats
from sklearn import linear_model, metrics

from annotation.assignment.plans import apply_plan
from annotation.planning.reviewing import ValidationDesign
from annotation.studies.members import add_members
from annotation.studies.parts import split_books
from scoring.judge.calibration import calibrate
from scoring.stats import agreement
from scoring.stats.calibration import RIDGE, Observation, cross_fit, fit_flags
from scoring.stats.shares import share_of
from summarization.errors import Refused
from tests.builders import add_summaries, rows_of, signed_in
from tests.scoring.judged import TEXT, add_judge, label, like_people, read_by_people, usual_marks
from tests.scoring.test_results import figures

pytestmark = pytest.mark.django_db


def cards(study):
    return {row["rater"]: row for row in rows_of(study, "judges") if row["part"] == "all"}


def noisy(seed):
    dice = random.Random(seed)
    return lambda *place: round(like_people(*place) / 4 + dice.random() / 4, 2)


def test_a_judge_is_graded_on_sentences_and_on_systems(researcher):
    study, dice = read_by_people(), random.Random(0)
    add_judge(study, "good", like_people)
    add_judge(study, "silent", lambda *_: 0)
    add_judge(study, "random", lambda *_: dice.random() * 0.45)
    add_judge(study, "quota", lambda book, system, index: 0.9 if index < 2 else 0)
    add_judge(study, "brief", like_people, books=range(3))
    found = cards(study)
    assert {name: row["grade"] for name, row in found.items()} == {
        "good": "tracks_people",
        "silent": "useless",
        "random": "useless",
        "quota": "misleading",
        "brief": "too_little_data",
    }
    assert found["quota"]["kappa"] > 0.5
    assert [found["good"][key] for key in ("kappa", "auc", "flagged", "people_flagged")] == [1, 1, 32.5, 32.5]
    first, *_ = figures(signed_in(researcher), "agreement").values()
    findings = {card.title: card.findings for card in first.cards}
    flaws = {name: [finding.is_bad for finding in own] for name, own in findings.items()}
    assert (flaws["good"], flaws["quota"], flaws["silent"]) == ([False, False], [False, True], [True, True])
    assert "This judge finds 100 [100, 100] percent" in findings["good"][1].claim
    assert "The judge’s difference is 0.0" in findings["quota"][1].support
    assert [found[name]["share_found"] for name in ("good", "quota", "brief")] == [pytest.approx(100), 0, None]


def test_two_judges_are_compared_only_on_what_both_read(researcher):
    """On its own six books the first looks better. On those, the second is as good or better."""
    study = read_by_people()
    add_judge(study, "easy", lambda book, system, index: like_people(book, system, index) * (index > 0), books=range(6))
    add_judge(study, "all", lambda book, *rest: like_people(book, *rest) if book < 6 else 0)
    assert cards(study)["easy"]["kappa"] > cards(study)["all"]["kappa"]
    client = signed_in(researcher)
    (row,) = figures(client, "agreement")["judge-against-judge"].rows
    assert row.values[:5] == ["all", "easy", 6, 120, 1]
    assert (row.values[6].low > 0, row.values[7:]) == (True, [12, 0])
    assert [page.paginator.count for _, _, page, _ in client.get(row.link).context["sides"]] == [12, 0]


def test_a_judge_is_held_against_the_agreement_between_people(researcher):
    study = read_by_people()
    label(study, "other", lambda book, system: [index + 1 for index in usual_marks(book, system)], range(12))
    add_judge(study, "first-only", lambda book, system, index: 0.9 * (index == 0))
    row = cards(study)["first-only"]
    assert row["people_kappa"] == pytest.approx(1 - 0.2 / (2 * 0.325 * 0.675))
    assert row["kappa_less_people"] == pytest.approx(row["kappa"] - row["people_kappa"])
    assert row["kappa_less_people_high"] < 0
    finding = figures(signed_in(researcher), "agreement")["report-cards"].cards[0].findings[0]
    assert f"each other is {row['people_kappa']:.2f} [" in finding.support
    assert "clearly lower" in finding.support


def test_too_few_shared_books_give_no_verdict_on_who_agrees_better(researcher):
    study = read_by_people()
    label(study, "other", usual_marks, range(2))
    add_judge(study, "first-only", lambda book, system, index: 0.9 * (index == 0))
    support = figures(signed_in(researcher), "agreement")["report-cards"].cards[0].findings[0].support
    assert "kappa with each other is 1.00" in support and "not clearly different" not in support


def test_a_split_study_has_a_card_for_each_part():
    study = read_by_people()
    add_judge(study, "good", like_people)
    assert [row["part"] for row in rows_of(study, "judges")] == ["all"]
    split_books(study, 7, 0.25, None)
    assert [(row["part"], row["books"]) for row in rows_of(study, "judges")] == [("all", 12), ("dev", 3), ("test", 9)]


def test_a_resample_gives_what_the_libraries_give_on_the_books_drawn(monkeypatch):
    dice = np.random.default_rng(0)
    books, first, second = np.repeat(range(8), 9), dice.integers(0, 6, 72), dice.integers(0, 6, 72)
    flags = second > 3
    weights = dice.multinomial(8, [1 / 8] * 8, 5).astype(float)
    monkeypatch.setattr(agreement, "over_books", lambda books, statistic: statistic(weights))
    aucs = agreement.auc(books, first, flags)
    rhos = agreement.spearman(list(zip(books, first, second, strict=True)))
    for row, auc, rho in zip(weights, aucs, rhos, strict=True):
        drawn = np.repeat(range(72), row[books].astype(int))
        assert auc == pytest.approx(metrics.roc_auc_score(flags[drawn], first[drawn]))
        assert rho == pytest.approx(stats.spearmanr(first[drawn], second[drawn]).statistic)


@pytest.mark.once
def test_kappas_interval_covers_the_truth_about_95_times_in_100():
    dice, shares = np.random.default_rng(0), np.array([0.08, 0.1, 0.1, 0.72])
    truth = agreement.kappa([shares]).value
    covered = []
    for _ in range(300):
        counts = [dice.multinomial(40, dice.dirichlet(30 * shares)) for _ in range(25)]
        estimate = agreement.kappa(counts)
        covered.append(estimate.low <= truth <= estimate.high)
    assert 0.92 <= np.mean(covered) <= 0.98


@pytest.mark.once
def test_the_interval_of_the_share_found_covers_the_truth_about_95_times_in_100():
    dice = np.random.default_rng(0)
    covered = []
    for _ in range(200):
        people = dice.normal(7, 10, 40)
        judge = 0.4 * people + dice.normal(0, 6, 40)
        share = share_of([dict(enumerate(judge))], [dict(enumerate(people))])
        covered.append(share.low is None or share.low <= 40 <= share.high)
    assert 0.92 <= np.mean(covered) <= 0.99


def observations(dice, count):
    values = dice.random((count, 2))
    flags = dice.random(count) < 0.4 * values[:, 0] + 0.2 * values[:, 1]
    return [Observation(*row, flag) for row, flag in zip(values.tolist(), flags.tolist(), strict=True)]


def test_the_fit_matches_scikit_learn_and_flags_as_many_as_people():
    rows = observations(np.random.default_rng(0), 2000)
    fit = fit_flags(rows)
    theirs = linear_model.LogisticRegression(C=1 / RIDGE, tol=1e-8).fit(
        [row[:2] for row in rows], [row[2] for row in rows]
    )
    assert fit[:3] == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=0.01)
    assert sum(fit.predict(*row[:2]) >= fit.threshold for row in rows) == sum(row.flagged for row in rows)


def test_a_books_fit_does_not_change_with_its_own_labels():
    dice = np.random.default_rng(0)
    books = {f"book{n}": observations(dice, 40) for n in range(13)}
    before = cross_fit(books)
    for book, rows in books.items():
        after = cross_fit(books | {book: [row._replace(flagged=not row.flagged) for row in rows]})
        assert after.fit_for(book) == before.fit_for(book)
        assert after.fit_for("a later book") != before.fit_for("a later book")


def test_a_calibrated_judge_flags_as_many_as_people_and_covers_later_summaries():
    study = read_by_people()
    source = add_judge(study, "timid", noisy(0), threshold=0.45)
    assert calibrate(source, None).judge.name == "timid-calibrated"
    found = cards(study)
    assert found["timid"]["flagged"] < 3
    assert found["timid-calibrated"]["flagged"] == pytest.approx(32.5, abs=3)

    add_summaries(study, ["book12"], text=TEXT)
    add_judge(study, "timid", noisy(1), books=[12], threshold=0.45)
    assert len(rows_of(study, "readings", rater="timid-calibrated")) == 26
    with pytest.raises(Refused, match="calibrate “timid”"):
        calibrate(study.judges.get(name="timid-calibrated"), None)


def test_calibrating_again_never_changes_marks_that_went_out(first):
    study = read_by_people()
    source = add_judge(study, "j", noisy(0))
    calibrated = calibrate(source, None).judge
    assert "Nothing changed" in calibrate(source, None).message
    label(study, "second", lambda *_: [0], range(4))
    assert calibrate(source, None) == (
        calibrated,
        "“j-calibrated” is now calibrated to the annotators on 12 books. This replaces its earlier calibration.",
    )

    add_members(study, [first], None)
    apply_plan(study, ValidationDesign(people=False, judges=[calibrated.pk]), None)
    before = rows_of(study, "annotations", rater="j-calibrated")
    label(study, "third", lambda *_: [9], range(4))
    assert calibrate(source, None).judge.name == "j-calibrated-2"
    assert rows_of(study, "annotations", rater="j-calibrated") == before


def test_too_few_labels_are_refused_with_the_number_needed():
    study = read_by_people(books=4)
    with pytest.raises(Refused, match=r"needs 10 books.*there are 4 books, with 25 marked and 55"):
        calibrate(add_judge(study, "j", like_people, books=range(4)), None)
    assert study.judges.count() == 1
