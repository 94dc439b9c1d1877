"""A results page says what weakens it, agrees with the other pages, and explains what it shows."""

import pytest
from lxml import html

from annotation.models import Task
from annotation.review.exclusion import exclude_tasks
from plothole.accounts.people import admin_without_a_way_in
from plothole.sample import add_sample_once
from tests.builders import annotate, assign, import_files, make_source_study, make_study, make_user, signed_in
from tests.scoring.judged import SYSTEMS, add_judge, label, like_people, read_by_people, usual_marks

pytestmark = pytest.mark.django_db


@pytest.fixture
def page(researcher):
    client = signed_in(researcher)

    def text_of(path="results/"):
        return " ".join(html.fromstring(client.get(f"/studies/study/{path}").text).text_content().split())

    return text_of


def test_a_ranking_warns_of_rushed_readings_until_they_are_excluded(page):
    ana = make_user("ana")
    study = make_study(people=[ana])
    tasks = [*assign(study, ana, "one"), *assign(study, ana, "two")]
    for task in tasks:
        annotate(task)
    warning = "4 of the annotators’ 4 readings were implausibly fast: more than 600 words per minute."
    assert warning in page() and warning in page("headline/")
    assert "2 of the annotators’ 2 readings" in page("results/?books=one")
    Task.objects.exclude(pk=tasks[0].pk).update(active_seconds=600)
    assert "1 of the annotators’ 4 readings was" in page()
    exclude_tasks(study, study.tasks.filter(pk=tasks[0].pk), "rushed", None)
    assert "implausibly fast" not in page()


def test_imported_readings_are_not_called_rushed(page):
    read_by_people()
    assert "implausibly fast" not in page()


def test_reliability_agrees_with_a_ranking_whose_lead_never_varies(page):
    study = read_by_people(6, lambda book, system: range(2 * (system == SYSTEMS[1])))
    add_judge(study, "judge", lambda book, system, index: 0.8 * ((book, index) == (0, 9)), books=range(6))
    assert "alpha-system is 20.0 points more coherent than beta-system (the same on every book)" in page()
    reliability = page("results/reliability/")
    assert "Annotators put alpha-system 20.0 points above beta-system. The judge’s difference is 0.0." in reliability
    assert "find no clear" not in reliability
    assert "Spearman’s correlation is 0.00, where" in reliability
    assert "[0.00, 0.00]" not in reliability


def test_a_finding_counts_only_those_who_read_its_books(page):
    study = read_by_people(6)
    label(study, "second", usual_marks, range(6))
    about = {"book": "extra", "system": SYSTEMS[0]}
    import_files(study, {"s.json": [about | {"summary": "One thing happens. Another thing happens too."}]})
    import_files(study, {"r.json": [about | {"rater": "third", "failed_sentences": []}]})
    text = page()
    assert "Ranked by 3 annotators on 7 books." in text
    assert "according to 2 annotators on the 6 books read for both systems" in text


def test_no_adjustment_is_claimed_where_annotators_are_equally_strict(page):
    study = read_by_people(6)
    label(study, "second", usual_marks, range(6))
    assert "Scores are adjusted" not in page()
    label(study, "strict", lambda book, system: range(len(usual_marks(book, system)) + 3), range(6))
    assert "This makes all intervals wider" in page()
    few = page("results/?books=book0,book1,book2")
    assert "Scores are adjusted" in few and "intervals wider" not in few


def test_an_unclear_difference_says_where_its_interval_and_its_test_come_from(page):
    read_by_people(6, lambda book, system: range((book, system) == (0, SYSTEMS[1])))
    assert "a t-test decides whether a difference is clear" in page()


def test_a_table_explains_only_the_cautions_that_it_names(page):
    add_judge(read_by_people(), "screen", like_people)
    text = page("results/?raters=screen")
    assert "Ranked by the judge “screen”" in text
    assert "“judge only” means that" in text and "“few books” means" not in text
    assert "marked if that probability reaches the threshold" in page("judge/")


def test_a_translation_study_names_its_languages_and_its_scales(page):
    study = make_source_study("translation", slug="study")
    texts = {"cs": "Ana hlídá starý maják.", "ja": "アナは灯台を守る。"}
    rows = [
        {"book": code, "system": system, "summary": text, "language": code, "book_text": "Ana keeps the lighthouse."}
        for code, text in texts.items()
        for system in SYSTEMS
    ]
    readings = [{"book": row["book"], "system": row["system"], "rater": "r", "failed_sentences": []} for row in rows]
    import_files(study, {"rows.json": rows})
    import_files(study, {"r.json": readings})
    ranking = page()
    assert "Score (weighted errors)" in ranking and "Score (percent)" in ranking
    errors = page("results/errors/")
    assert "add up all languages (Czech, Japanese)" in errors
    assert "CzechEnglishJapanese" in errors and "Method" not in errors
    in_czech = page("results/errors/?labels=language%3Dcs")
    assert "add up all languages" not in in_czech and "· Czech" in in_czech
    assert "with fewer than three words are not counted" in page("results/texts/")


def test_a_system_that_is_short_and_tells_little_gets_one_notice():
    admin = admin_without_a_way_in()
    add_sample_once()
    text = signed_in(admin).get("/studies/sample/results/").text
    assert text.count("Not ranked: sample-c") == 1
    assert "key events" in text and "The texts of sample-c are also less than a third as long" in text


def test_a_judge_that_marks_an_unclear_amount_more_is_not_said_to_mark_as_many(page):
    add_judge(read_by_people(), "judge", lambda book, system, index: like_people(book, system, index) if book else 0.8)
    assert "The numbers are not clearly different. The judge marks" in page("results/reliability/")
