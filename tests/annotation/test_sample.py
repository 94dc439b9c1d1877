import numpy as np
import pytest

from annotation.assignment.drawing import draw
from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import open_pool, release_idle
from annotation.assignment.progress import totals_by_kind
from annotation.assignment.sample import (
    SampleRequest,
    Unit,
    books_passed_over,
    discard_sample,
    draw_sample,
    propose_sample,
    random_books,
)
from annotation.planning.annotating import AnnotationDesign
from annotation.studies.practice import start_reference
from annotation.studies.setup import draft_study
from summarization.errors import Refused
from tests.builders import (
    Desk,
    add_summaries,
    annotate,
    exported,
    import_files,
    leave_alone,
    make_study,
    rows_of,
    signed_in,
)
from tests.scoring import simulated

BOOKS = [f"book{number}" for number in range(20)]
ADDRESS = "/studies/study/assign/sample/"


@pytest.fixture
def study(first, second):
    return make_study(books=BOOKS, people=[first, second], systems=["a", "b", "c"])


def request(study, budget, unit=Unit.BOOKS, systems="ab", seed=1):
    return SampleRequest(list(study.systems.filter(name__in=list(systems))), seed, budget, unit)


def assigned(study):
    return set(study.tasks.values_list("summary__book__key", "summary__system__name"))


def test_a_budget_is_previewed_and_then_drawn_once(study, admin):
    client, fields = signed_in(admin), {"budget": 21, "unit": "readings", "seed": 7}
    fields["systems"] = [system.pk for system in study.systems.exclude(name="c")]
    preview = client.post(ADDRESS, fields)
    assert "10 of 20 books" in preview.text and "<strong>12.9 points</strong>" in preview.text
    assert not study.sample_draws.exists()
    fields["draw"] = preview.context["sample"].fingerprint
    assert "changed after the preview" in client.post(ADDRESS, fields | {"seed": 8}).text
    assert client.post(ADDRESS, fields).status_code == 302
    assert "has these books and systems already" in client.post(ADDRESS, fields).text
    assert {row["book"] for row in rows_of(study, "sample")} == preview.context["sample"].books.keys()


def test_hours_follow_the_annotation_plan(study):
    assert len(propose_sample(study, request(study, 1, Unit.HOURS, "abc")).books) == 20  # at a minute each
    open_pool(study, AnnotationDesign(per_summary=2), 60, None)
    sample = propose_sample(study, request(study, 1, Unit.HOURS, "abc"))
    assert (len(sample.books), sample.readings, sample.hours) == (10, 60, 1)
    with pytest.raises(Refused, match="too small for one book"):
        propose_sample(study, request(study, 3, Unit.READINGS))


def test_an_enlarged_sample_is_the_one_that_a_larger_draw_gives(study):
    at_once = propose_sample(study, request(study, 9))
    assert at_once.books != propose_sample(study, request(study, 9, seed=2)).books
    draw_sample(study, request(study, 4), None)
    assert draw_sample(study, request(study, 9, seed=2), None) == at_once
    assert [row["draw"] for row in rows_of(study, "sample")] == [1] * 4 + [2] * 5
    assert "random sample of 4 of 20 eligible books (seed 1)" in exported(study, "report", "md").decode()
    with pytest.raises(Refused, match="cannot shrink"):
        draw_sample(study, request(study, 8), None)

    assert "cover 0 books of the sample" in exported(study, "report", "md").decode()


def test_the_zip_keeps_a_sample_random(study, admin):
    start_reference(
        study, study.summaries.filter(book__key__in=propose_sample(study, request(study, 1)).books)[0], admin
    )
    drawn = draw_sample(study, request(study, 5), None).books
    moved = draft_study("Moved")
    import_files(moved, {"study.zip": exported(study, "all")})
    assert rows_of(moved, "sample") == rows_of(study, "sample")
    assert random_books(moved) == drawn.keys()


def test_books_that_join_later_get_their_chance(study):
    draw_sample(study, request(study, 8), None)
    add_summaries(study, [f"late{number}" for number in range(20)], systems=["a", "b"])
    lacking = books_passed_over(study)
    assert lacking and not random_books(study)
    enlarged = draw_sample(study, request(study, 8 + lacking), None)
    assert random_books(study) == enlarged.books.keys()
    discard_sample(study, None)
    assert propose_sample(study, request(study, 8 + lacking)) == enlarged


def test_plans_and_progress_cover_the_sample_and_begun_books_are_finished(study):
    apply_plan(study, AnnotationDesign(), None)
    books = propose_sample(study, request(study, 5)).books
    begun = study.tasks.exclude(summary__book__key__in=books).first()
    annotate(begun)
    draw_sample(study, request(study, 5), None)
    kept = {(begun.summary.book.key, system) for system in "abc"}
    assert assigned(study) == {(book, system) for book in books for system in "ab"} | kept
    assert totals_by_kind(study) == [("annotate", 0, 10, 0, 0)]
    draw_sample(study, request(study, 5, systems="abc"), None)
    assert apply_plan(study, AnnotationDesign(), None) == 5
    discard_sample(study, None)
    assert totals_by_kind(study) == [("annotate", 1, 60, 42, 0)]


def test_the_pool_follows_the_sample(study, first):
    def empty_the_pool():
        while tasks := draw(study.raters.get(user=first)):
            for task in tasks:
                annotate(task)

    draw_sample(study, request(study, 1), None)
    open_pool(study, AnnotationDesign(), 60, None)
    empty_the_pool()
    assert len(assigned(study)) == 2
    books = draw_sample(study, request(study, 3), None).books
    empty_the_pool()
    assert assigned(study) == {(book, system) for book in books for system in "ab"}
    discard_sample(study, None)
    assert totals_by_kind(study) == [("annotate", 6, 60, 0, 54)]


def test_a_task_outside_the_sample_that_is_finished_late_counts(study, first):
    open_pool(study, AnnotationDesign(), 60, None)
    rater = study.raters.get(user=first)
    task = next(task for task in draw(rater) if task.summary.system.name == "c")
    Desk(task).page_data()
    draw_sample(study, request(study, 3), None)
    study.opened_at = None
    leave_alone(rater)
    release_idle(study)
    assert study.tasks.get(pk=task.pk).status == "lapsed"
    annotate(task)
    assert [row["system"] for row in rows_of(study, "readings")] == ["c"]


def test_each_language_needs_books_of_its_own(admin):
    scores = simulated.observations(np.random.default_rng(0), simulated.together)
    study = simulated.import_scores(scores, language=lambda one: "cs" if int(one.book[4:]) < 4 else "de")
    draw_sample(study, request(study, 40), None)
    assert signed_in(admin).get(ADDRESS).context["power"].untestable == 1


def test_the_studys_own_spread_leaves_out_its_readers_strictness(admin):
    study = simulated.import_scores(simulated.observations(np.random.default_rng(0), simulated.strict_readers))
    draw_sample(study, request(study, 30), None)
    spread = signed_in(admin).get(ADDRESS).context["spread"]
    assert spread.is_own and 11 < spread.value < 18
