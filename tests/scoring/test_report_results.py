"""What the report says of judges, costs and results, and for which studies it does not say it."""

import io
import re

import pytest
from django.core.management import call_command

import plothole
from annotation.review.exclusion import exclude_person
from annotation.studies.contents import add_systems
from scoring.coverage.checking import checking_step
from scoring.judge.calibration import calibrate
from scoring.judge.followers import at_threshold
from scoring.judge.managing import delete_judge, hide_judge
from summarization.models import Call, Summary
from tests.builders import TEXT, endpoint_of, import_files, make_book, make_study, rows_of
from tests.scoring.covered import measure, told_study
from tests.scoring.judged import add_judge, label, like_people, read_by_people, usual_marks
from tests.scoring.reported import report, table_in

pytestmark = [pytest.mark.django_db, pytest.mark.once]
PRICES = ["--input-price=1000", "--output-price=2000"]


def run(model, *arguments, study="study"):
    reach = {"provider": "openai", "model": "m", "base_url": model.url}
    call_command(*arguments, study=study, stdout=io.StringIO(), stderr=io.StringIO(), **reach)


def dollars(**calls):
    return f"US${Call.objects.filter(**calls).total_cost():,.2f}"


def test_the_cost_is_that_of_the_reports_own_books_and_judges(model):
    for key in ("one", "two"):
        make_book(key, 2)
    study = make_study()
    run(model, "summarize", "--system=mine", "--method=single", *PRICES)
    for name, temperature in (("shown", 0), ("hidden", 0.1), ("deleted", 0.2)):
        run(model, "judge", "--system=mine", f"--name={name}", f"--temperature={temperature}", *PRICES)
    hide_judge(study.judges.get(name="hidden"), None, hidden=True)
    delete_judge(study.judges.get(name="deleted"), None)
    shown = str(study.judges.get(name="shown").pk)

    text = report(study, keys=["one"])
    assert f"Generating these summaries cost {dollars(run__job='summarize', book__key='one')}." in text
    assert f"Judging with shown cost {dollars(run__scope=shown, book__key='one')}." in text
    assert text.count("US$") == 2
    assert dollars(run__job="summarize") in report(study)
    assert dollars(run__job="summarize") not in text
    assert "We do not report the results of 1 other judge" in text
    [system] = table_in(text, "Systems")
    assert list(system.values()) == ["mine", "The whole book in one call", "m", "900", "default"]

    other = make_study("other", books=())
    add_systems(other, study.systems.filter(name="mine"))
    run(model, "judge", "--system=mine", "--name=unpriced", study="other")
    assert "We do not count the cost of generating these summaries" in report(other)
    assert "Judging with unpriced cost [FILL IN: amount]" in report(other)
    assert "US$" not in report(other)
    assert report(study, keys=["one"]) == text


def test_a_calibration_is_claimed_only_while_its_labels_count():
    study = read_by_people()
    label(study, "careless", lambda *_: [9], range(4))
    calibrate(add_judge(study, "j", like_people), None)
    assert "This is the judge j, calibrated to the annotators on 12 books" in report(study)
    assert "out of date" not in report(study)
    exclude_person(study.raters.get(name="careless"), "Careless.", None)
    assert "calibrated to the annotators" not in report(study)
    assert "“j-calibrated” is out of date" in report(study)


def test_a_hidden_parent_is_described_with_its_prompt_and_the_signature_that_python_gives(model, tmp_path):
    study = make_study()
    run(model, "judge", "--system=alpha-system", "--name=parent")
    parent = study.judges.get()
    reach = {"model": "m", "base_url": model.url, "cache": tmp_path}
    signature = plothole.score({"one": TEXT}, **reach).signature
    assert f"    {signature}\n" in report(study)

    at_threshold(parent, 0.6, "child")
    hide_judge(parent, None, hidden=True)
    text = report(study)
    assert "**The judge parent.** As an automatic judge, we used the model m with" in text
    assert "**The judge child.** It uses the probabilities of parent" in text
    assert "Appendix: the prompt of parent" in text
    assert signature.replace("threshold:0.3", "threshold:0.6") in text
    assert "other judge" not in text
    assert signature not in text

    hide_judge(study.judges.get(name="child"), None, hidden=True)
    assert not [word for word in ("parent", "signature") if word in report(study)]


def test_a_judge_is_compared_with_people_only_on_books_that_both_read():
    study = read_by_people(6)
    import_files(study, {"s.json": [{"book": "unread", "system": "alpha-system", "summary": TEXT}]})
    add_judge(study, "j", like_people, range(6))
    verdict = {"book": "unread", "system": "alpha-system", "rater": "j", "source": "judge", "failed_sentences": [2]}
    import_files(study, {"r.json": [verdict]})
    assert "On the 12 summaries that the annotators also read, the judge j" in report(study)
    assert "no verdict on 1 sentence" in report(study)
    assert "no verdict" not in report(study, keys=["book0"])
    alone = report(study, keys=["unread"])
    assert "No summary was read by both" in alone
    assert "comes from a judge alone" in alone
    assert not [words for words in ("kappa", "under Assign", "checklist") if words in alone]
    assert "judge alone" not in report(study)


def test_the_findings_and_tables_are_those_of_the_exports():
    study = read_by_people()
    about = {"book": "book0", "system": "beta-system", "rater": "reader", "question": "?"}
    import_files(study, {"a.json": [about | {"quote": "Event j", "types": ["salience"]}]})
    assert [row["salience"] for row in table_in(report(study), "Error types by system")] == ["", "0.83"]
    assert "largest for the type" not in report(study)
    typed = {"system": "alpha-system", "quote": "Event j", "types": ["language"]}
    import_files(study, {"a.json": [about | typed]})
    text = report(study)
    [exported] = rows_of(study, "differences")
    [row] = table_in(text, "Differences between systems")
    assert row["Difference"] == "{difference:.1f} [{low:.1f}, {high:.1f}]".format(**exported)
    assert f"alpha-system is {exported['difference']:.1f} points more coherent than beta-system" in text
    scores = [f"{row['score']:.1f}" for row in rows_of(study, "ranking")]
    assert [row["Score"].split()[0] for row in table_in(text, "Ranking")] == scores
    assert f"Table 1 shows the ranking. The system alpha-system has the highest score, {scores[0]}." in text
    assert [row["salience"] for row in table_in(text, "Error types by system")] == ["0.00", "0.83"]
    assert "largest for the type “salience”, with 0.00 against 0.83" in text
    assert re.search(r"@inproceedings\{chang2024booookscore,.*year = \{2024\}", text, re.DOTALL)

    untyped = report(study, keys=["book1", "book2"])
    assert not [words for words in ("Error types", "points more coherent", "overage") if words in untyped]
    assert "Too few books were read" in untyped


def test_coverage_is_reported_for_the_books_that_have_it(model):
    study = told_study(["one", "two"])
    measure(study, model, endpoint=endpoint_of(model, input_price=1000, output_price=2000))
    import_files(study, {"s.json": [{"book": "three", "system": "whole", "summary": TEXT}]})
    text = report(study)
    assert "The key events of 2 books were listed by test-model" in text
    assert "the model test-model checked 6 summaries" in text
    assert len(table_in(text, "Coverage")) == 3
    assert not [words for words in ("top right", "a line that", "were collected", "We edited") if words in text]
    assert "overage" not in report(study, keys=["three"])

    assert f"for coverage cost {dollars(book__isnull=False)}." in text
    steps = [checking_step(summary.pk) for summary in study.summaries.filter(system__name="opening")]
    study.systems.remove(study.systems.get(name="opening"))
    rest = Call.objects.exclude(step__in=steps).exclude(book=None)
    assert f"for coverage cost {dollars(pk__in=rest.values('pk'))}." in report(study)
    assert dollars(book__isnull=False) not in report(study)


def test_languages_are_those_of_the_reported_summaries():
    study = make_study(books=(), language="de")
    about = [{"book": code, "system": "s"} for code in ("de", "cs")]
    summaries = [row | {"summary": TEXT, "language": row["book"]} for row in about]
    import_files(
        study, {"s.json": summaries, "r.json": [row | {"rater": "r", "failed_sentences": []} for row in about]}
    )
    assert "are in Czech and German" in report(study)
    assert "separately for each language" in report(study)
    assert not [words for words in ("German", "separately") if words in report(study, keys=["cs"])]


def test_headings_that_count_as_sentences_are_admitted():
    study = make_study(text="## The start\n\nEvent a happens.", books=["book0", "book1"])
    label(study, "reader", lambda *_: [], range(2))
    assert "count as sentences" not in report(study)
    Summary.objects.filter(book__key="book0").update(sentences=[[0, 12], [14, 30]])
    assert "In 2 summaries, headings or section labels count as sentences" in report(study)
    assert "count as sentences" not in report(study, keys=["book1"])


def test_the_type_that_explains_a_difference_is_taken_from_the_books_that_both_systems_have():
    study = read_by_people(8)
    import_files(study, {"s.json": [{"book": "extra", "system": "beta-system", "summary": TEXT}]})
    about = {"system": "beta-system", "rater": "reader", "question": "?"}
    elsewhere = [about | {"book": "extra", "quote": quote, "types": ["language"]} for quote in ("Zed", "night")]
    shared = about | {"book": "book0", "quote": "Event j", "types": ["salience"]}
    of_the_other = shared | {"system": "alpha-system", "types": ["duplication"]}
    import_files(study, {"a.json": [*elsewhere, shared, of_the_other]})
    assert "“salience”, with 0.00 against 1.25 annotations per 100 sentences on the 8 books" in report(study)
    assert "also counts the books that they do not share" in report(study)
    assert "do not share" not in report(study, keys=[f"book{number}" for number in range(8)])


def test_no_system_is_said_to_lead_without_a_clear_difference():
    study = read_by_people(6, lambda book, system: range(book % 3 if system == "alpha-system" else 1 + book % 2))
    assert "These results do not show that any system is better than another." in report(study)
    assert "highest score" not in report(study)


def test_a_judge_is_mentioned_beside_the_ranking_only_if_it_reverses_it():
    study = read_by_people(6)
    add_judge(study, "alike", like_people, range(6))
    assert "different order" not in report(study)
    add_judge(study, "contrary", lambda *place: 0.9 - like_people(*place), range(6))
    order = "different order: beta-system (50.0), alpha-system (15.0). In its scores, at least one of the reversed"
    assert f"The judge contrary read 6 books, and puts the systems in a {order}" in report(study)


def test_the_report_gives_no_interval_that_has_no_width():
    study = read_by_people()
    label(study, "other", usual_marks, range(6))
    text = report(study)
    assert "(Krippendorff’s alpha) was 1.00. " in text
    assert not re.findall(r"CI (\S+) to \1\)|\[(\S+), \2\]", text)


def test_what_only_a_hidden_rater_read_is_not_called_unread():
    study = make_study()
    reading = {"system": "alpha-system", "failed_sentences": []}
    readings = [reading | {"book": "one", "rater": "shown"}, reading | {"book": "two", "rater": "hidden"}]
    import_files(study, {"readings.json": readings})
    study.raters.filter(name="hidden").update(is_hidden=True)
    assert "The study has 3 more summaries for which we report no results." in report(study)
