import html
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import call_command

from annotation.assignment.sample import SampleRequest, Unit, draw_sample
from annotation.models import Study
from annotation.protocols import PROTOCOLS
from annotation.protocols.files import read_protocol, write_protocol
from annotation.studies.setup import draft_study
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from scoring.judge.calibration import calibrate
from scoring.judge.followers import at_threshold
from scoring.stats import reml
from scoring.stats.agreement import spearman
from scoring.stats.mixed_model import Observation
from summarization.errors import Refused
from tests.builders import exported, import_files, make_source_study, rows_of, signed_in
from tests.scoring import simulated
from tests.scoring.judged import add_judge, like_people, read_by_people
from tests.scoring.simulated import import_scores, peoples_difference

pytestmark = pytest.mark.django_db


@pytest.fixture
def page(researcher):
    return lambda study, query="": html.unescape(
        signed_in(researcher).get(f"/studies/{study.slug}/results/?{query}").text
    )


def standings(study, *columns):
    return {row["system"]: tuple(row[column] for column in columns) for row in rows_of(study, "ranking")}


def read(system, level, books=range(8), reader="reader"):
    return [Observation(system, f"book{book}", reader, level + book * ord(system) % 5) for book in books]


@pytest.mark.parametrize("lead", [0, 10])
def test_strict_readers_neither_make_a_gap_nor_hide_one(lead, page):
    scores = simulated.observations(np.random.default_rng(2), simulated.strict_readers, lead)
    study = import_scores(scores + [one._replace(reader="judge") for one in scores])
    found = peoples_difference(study)
    assert found["low"] < lead < found["high"] and found["raw_difference"] < lead - 8
    assert (found["p_adjusted"] < 0.05) == bool(lead)
    first, second = (rows_of(study, "ranking", system=system)[0] for system in "ab")
    assert first["score"] - second["score"] == pytest.approx(found["difference"])
    assert (first["basis"], first["tier"] == second["tier"]) == ("humans", not lead)
    claim = (
        "a is {difference:.1f} points more coherent than b ({low:.1f} to {high:.1f}), "
        "according to 4 annotators on 40 books."
    )
    for text in (page(study), exported(study, "report", "md").decode()):
        assert (claim.format(**found) in text) == bool(lead)

    strictness = {row["rater"]: row["strictness"] for row in rows_of(study, "people")}
    assert [-strictness[f"reader{n}"] for n in range(4)] == pytest.approx(simulated.TWO_STRICT_OF_FOUR, abs=5)
    readings = rows_of(study, "readings", source="human")
    assert [row["score"] for row in readings] == pytest.approx(
        [one.score for one in sorted(scores, key=lambda o: (o.book, o.system))]
    )


def test_the_report_cards_gap_allows_for_readers(researcher):
    scores = simulated.observations(np.random.default_rng(2), simulated.strict_readers, lead=10)
    study = import_scores(scores + [one._replace(reader="judge") for one in scores])
    figures = signed_in(researcher).get("/studies/study/results/agreement/").context["figures"]
    row = next(figure for figure in figures if figure.slug == "gaps").rows[0]
    assert (row.values[1], row.values[4].value) == ("a", pytest.approx(peoples_difference(study)["difference"]))


def test_picked_books_are_cautioned_until_a_random_sample_stands_in(page):
    by_judge, by_people = simulated.judged_and_read(np.random.default_rng(0), lead=10, books=60)
    picked = simulated.lowest_books(by_judge, 15)
    study = import_scores(by_judge + [one for one in by_people if one.book in picked])
    study.judges.update(is_hidden=True)
    assert standings(study, "cautions") == dict.fromkeys("ab", (["not_random"],))
    assert "on these 15 books alone" in page(study, "raters=humans")

    drawn = draw_sample(study, SampleRequest(list(study.systems.all()), 1, 15, Unit.BOOKS), None).books
    import_scores([one for one in by_people if one.book in drawn], study)
    text = page(study, "labels=random_sample=yes")
    assert ("on 15 books" in text, "books alone" in text) == (True, False)


def test_a_sample_that_is_yet_to_be_read_excuses_no_picked_books():
    by_judge, by_people = simulated.judged_and_read(np.random.default_rng(0), books=40)
    picked = simulated.lowest_books(by_judge, 10)
    study = import_scores(by_judge + [one for one in by_people if one.system == "a" or one.book in picked])
    draw_sample(study, SampleRequest(list(study.systems.all()), 1, 40, Unit.BOOKS), None)
    assert peoples_difference(study)["cautions"] == ["not_random"]


def test_a_system_that_was_judged_on_anothers_worst_books_is_ranked_as_it_is_compared(page):
    worst = read("a", 40, range(10), "judge") + read("b", 55, range(10), "judge")
    study = import_scores(worst + read("a", 80, range(10, 40), "judge"))
    assert standings(study, "rank", "cautions") == {"b": (1, ["judge_only", "not_random"]), "a": (2, ["judge_only"])}
    assert "on these 10 books alone" in page(study)


def test_no_finding_contradicts_the_order(page):
    shared = read("a", 70, range(6)) + read("b", 64, range(6)) + read("c", 59, range(6))
    study = import_scores(shared + read("a", 56, range(6, 36)) + read("c", 62, range(6, 36)))
    assert standings(study, "rank") == {"c": (1,), "a": (2,), "b": (None,)}
    text = page(study)
    assert "more coherent than b" not in text and "to be compared: c and b; b and a" in text


def test_one_well_read_system_does_not_make_a_judge_the_basis():
    study = import_scores(read("a", 80, range(4)) + read("b", 40, range(4)) + read("b", 40, reader="judge"))
    assert standings(study, "basis", "rank") == {"a": ("humans", 1), "b": ("humans", 2)}
    assert [row["basis"] for row in rows_of(study, "ranking", rater="reader")] == ["reader"] * 2


def test_one_stray_summary_does_not_make_a_judge_the_basis():
    scores = [one for system in "ab" for rater in ("reader", "judge") for one in read(system, 50, reader=rater)]
    study = import_scores(scores + read("c", 90, [0], "judge"))
    assert standings(study, "basis", "cautions")["c"] == ("humans", ["few_books"])


def test_a_drawn_sample_is_not_doubted_however_it_fell():
    study = import_scores(read("a", 50, range(40), "other") + read("b", 50, range(40), "other"))
    study.tasks.update(exclusion="task")
    drawn = draw_sample(study, SampleRequest(list(study.systems.all()), 1, 12, Unit.BOOKS), None).books
    books = [int(book.removeprefix("book")) for book in drawn]
    for system in "ab":
        by_judge = read(system, 40, books, "judge") + read(system, 80, set(range(40)) - set(books), "judge")
        import_scores(read(system, 50, books) + by_judge, study)
    assert peoples_difference(study)["cautions"] == []
    study.sample_draws.all().delete()
    assert peoples_difference(study)["cautions"] == ["not_random"]


def test_systems_with_no_book_in_common_are_not_ranked_against_each_other(page):
    study = import_scores(read("a", 90) + read("b", 50, range(8, 16)))
    assert standings(study, "rank", "tier", "cautions") == dict.fromkeys("ab", (None, "", ["other_books"]))
    import_scores(read("c", 70) + read("d", 30, range(8, 16)), study)
    assert standings(study, "group", "rank", "tier") == {
        "a": (1, 1, ""),
        "c": (1, 2, ""),
        "b": (2, 1, ""),
        "d": (2, 2, ""),
    }
    text = page(study)
    assert "too few books in common to be compared: a and b" in text and "more coherent than b" not in text


def test_readers_who_do_not_overlap_allow_no_claim(page):
    study = import_scores(read("a", 90, reader="mild") + read("b", 50, reader="strict"))
    assert standings(study, "rank", "cautions") == dict.fromkeys("ab", (None, ["readers_confounded"]))
    assert (peoples_difference(study)["low"], peoples_difference(study)["p"]) == (None, None)
    assert "who is stricter: a and b" in page(study)
    import_scores(read("c", 70, [0], "mild") + read("c", 70, [0], "strict"), study)
    assert standings(study, "rank") == dict.fromkeys("abc", (None,))


def test_few_books_give_an_order_and_no_tier(page):
    study = import_scores(read("a", 85, range(2)) + read("b", 15, range(2)))
    assert standings(study, "rank", "tier", "cautions") == {"a": (1, "", ["few_books"]), "b": (2, "", ["few_books"])}
    assert "Too few books were read to test a difference: a (2), b (2)." in page(study)


def test_a_system_that_says_less_comes_last_with_no_rank(page):
    study = import_scores(read("a", 60) + read("b", 40))
    short = [{"book": f"book{n}", "system": "short"} for n in range(8)]
    rows = [row | {"summary": "It is about people."} for row in short]
    import_files(study, {"t.json": rows + [row | {"rater": "reader", "failed_sentences": []} for row in short]})
    assert list(standings(study, "rank", "cautions").items()) == [
        ("a", (1, [])),
        ("b", (2, [])),
        ("short", (None, ["says_less"])),
    ]
    assert "short is" not in page(study)


def test_a_judge_makes_no_claim_about_what_was_tuned_to_it(page):
    tuned = {"tuned_to_judge": lambda one: "judge" * (one.system == "b")}
    study = import_scores(read("a", 50, reader="judge") + read("b", 90, reader="judge"), **tuned)
    assert standings(study, "rank", "cautions")["b"] == (None, ["judge_only", "tuned_to_judge"])
    assert rows_of(study, "differences")[0]["p"] is None and "may score them too high" in page(study)
    import_scores(read("a", 50, reader="judge2") + read("b", 50, reader="judge2"), study)
    assert standings(study, "basis", "tier")["b"] == ("judge2", "a")
    assert "The judge finds no clear difference" in page(study)


def test_a_fit_that_fails_is_explained(monkeypatch, page):
    monkeypatch.setattr(reml, "MOST_ITERATIONS", 1)
    study = import_scores(simulated.observations(np.random.default_rng(0), simulated.read_twice))
    assert standings(study, "rank", "cautions")["a"] == (None, ["no_fit"])
    assert "did not converge" in page(study)


def test_the_basis_is_people_once_they_have_read_every_system_and_else_the_calibrated_judge():
    study = read_by_people()
    judge = add_judge(study, "j", like_people)
    calibrated = calibrate(judge, None).judge
    assert standings(study, "basis")["alpha-system"] == ("humans",)
    study.tasks.by_people().filter(summary__system__name="beta-system", summary__book__key__gt="book10").update(
        exclusion="task"
    )
    assert standings(study, "basis")["alpha-system"] == (judge.name,)  # the fit is out of date
    calibrate(judge, None)
    assert standings(study, "basis")["alpha-system"] == (calibrated.name,)
    study.judges.filter(pk=calibrated.pk).update(is_hidden=True)
    assert standings(study, "basis", "cautions")["alpha-system"] == ("j", ["judge_only"])


@pytest.mark.once
def test_the_release_is_ranked_by_its_judge_with_peoples_finding_beside_it(shared, page):
    call_command("import_booookscore", shared / "booookscore", study="study")
    study = Study.objects.get()
    rows = rows_of(study, "ranking")
    assert [(row["rank"], row["basis"]) for row in rows] == [(rank, "gpt-4") for rank in range(1, 10)]
    assert [row["basis"] for row in rows_of(study, "ranking", rater="humans")] == ["humans"] * 2
    assert [round(row["score"], 1) for row in rows] == [90.9, 90.8, 90.3, 89.2, 84.1, 82.6, 82.5, 81.6, 72.7]
    assert (
        "gpt4-4096-hier is 7.1 points more coherent than gpt4-4096-inc"
        in page(study).partition("What the annotators found")[2]
    )


def test_languages_are_ranked_apart(page):
    scores = read("a", 90) + read("b", 60) + read("a", 20, range(8, 16)) + read("b", 40, range(8, 16))
    study = import_scores(scores, language=lambda one: "cs" if int(one.book[4:]) < 8 else "de-AT")
    assert [(row["language"], row["system"], row["rank"]) for row in rows_of(study, "ranking")] == [
        ("cs", "a", 1),
        ("cs", "b", 2),
        ("de", "b", 1),
        ("de", "a", 2),
    ]
    assert [(row["language"], row["difference"] > 0) for row in rows_of(study, "differences")] == [
        ("cs", True),
        ("de", False),
    ]
    assert "Ranking: German" in page(study) and "Ranking: German" not in page(study, "labels=language=cs")


def test_english_is_one_language_whether_or_not_it_is_named():
    study = import_scores(read("a", 90) + read("b", 60), language=lambda one: "en-GB" * (one.system == "a"))
    assert standings(study, "rank", "language") == {"a": (1, "en"), "b": (2, "en")}


def test_a_language_that_was_left_out_can_be_named_and_corrected(page):
    scores = read("a", 90) + read("b", 60)
    study = import_scores(scores, language=lambda one: "de" * (one.system == "a"))
    assert "imported without a language" in page(study)
    import_scores(scores, study, language="cs")
    import_scores(scores, study, language="de")
    assert standings(study, "rank", "language") == {"a": (1, "de"), "b": (2, "de")}


def translations_with_errors():
    """Alpha has one major error in each, and beta two minor ones."""
    study = make_source_study("translation", books=["one"])
    marks = [("alpha-system", "Zed", "major"), ("beta-system", "Zed", "minor"), ("beta-system", "good", "")]
    rows = [
        {"book": "one", "system": s, "rater": "r", "quote": q, "question": "", "severity": level}
        for s, q, level in marks
    ]
    import_files(study, {"marks.json": rows})
    return study


def test_severity_is_weighed_also_in_a_study_that_was_stored_without_weights(page):
    study = translations_with_errors()
    del study.own_protocol["weights"]
    study.save()
    assert standings(study, "rank", "score") == {"beta-system": (1, -2), "alpha-system": (2, -5)}
    assert [(row["score"], row["weighted_errors"]) for row in rows_of(study, "readings")] == [(75, 5), (50, 2)]
    assert (peoples_difference(study)["difference"], peoples_difference(study)["raw_difference"]) == (-3, 25)
    assert "weighted by severity: minor 1, major 5." in page(study)
    assert "1 annotation has no severity, and gets the lowest weight." in page(study)


def test_a_judges_severities_are_imported_and_move_with_the_zip():
    study = make_source_study("translation")
    table = b"book,system,sentence,probability,severity\none,alpha-system,1,0.4,Major\none,beta-system,1,0.9,minor"
    import_verdicts(study, "v.csv", table, VerdictOptions("j", threshold=0.5, missing_are_clean=True), None)
    moved = draft_study("Moved")
    import_files(moved, {"study.zip": exported(study, "all")})
    lower = at_threshold(moved.judges.get(), 0.3)
    assert [row["score"] for row in rows_of(moved, "ranking", rater=lower.name)] == [-1, -5]


def test_weights_can_change_once_there_is_work(admin):
    study, client = translations_with_errors(), signed_in(admin)
    address = "/studies/sourced/settings/weights/"
    assert "not all of them 0" in client.post(address, {"weight-minor": 0, "weight-major": 0}).text
    assert "minor 1, major 1.5" in client.post(address, {"weight-minor": 1, "weight-major": 1.5}, follow=True).text
    study.refresh_from_db()
    assert standings(study, "rank", "score")["alpha-system"] == (1, -1.5)
    assert read_protocol(exported(study, "protocol")).weights == {"minor": 1, "major": 1.5}


@pytest.mark.parametrize(
    ("severities", "weights"),
    [(["major", "critical"], {"major": 5, "critical": 25}), (["neutral"], {}), (["minor", "bad"], {})],
)
def test_mqms_severities_have_its_weights(severities, weights):
    protocol = replace(PROTOCOLS["translation"], severities=dict.fromkeys(severities, "So."), weights={})
    assert read_protocol(write_protocol(protocol).encode()).weights == weights


@pytest.mark.parametrize(
    "weights", [{"minor": 1}, {"minor": 0, "major": 0}, {"minor": -1, "major": 5}, {"minor": "1", "major": 5}]
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(Refused, match="eights"):
        read_protocol(write_protocol(replace(PROTOCOLS["translation"], weights=weights)).encode())


def test_equal_means_are_ties_for_spearman():
    means = [(0.1 + 0.2) / 2, (0.15 + 0.15) / 2, 0.5, 0.7]
    assert means[0] != means[1]
    assert (
        spearman([(str(n), mean, other) for n, (mean, other) in enumerate(zip(means, [1, 1, 2, 3], strict=True))]).value
        == 1
    )
