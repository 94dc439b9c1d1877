"""A large change is held against what other people did while it was worked out."""

import json

import pytest

from annotation import large_changes
from annotation.assignment import plans
from annotation.assignment.by_hand import withdraw_tasks
from annotation.assignment.drawing import draw
from annotation.assignment.plans import apply_plan, draw_up
from annotation.assignment.pool import open_pool
from annotation.desk.reopening import reopen_tasks
from annotation.models import Annotation, Label, Rater, Study, Validation
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ValidationDesign
from annotation.review.exclusion import exclude_person, exclude_tasks
from annotation.studies.setup import delete_error_type, delete_study
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from scoring.judge.calibration import calibrate
from scoring.judge.followers import add_follower, at_threshold
from scoring.judge.managing import delete_judge
from scoring.judge.marks import JudgeMark, Judgement
from scoring.judge.resplitting import split_again
from scoring.judge.verdicts import store_verdicts
from scoring.models import Grader
from scoring.stats.calibration import cross_fit
from summarization.errors import Refused
from tests.annotation.large_changes.helpers import ROWS, as_someone_else, assert_no_row_lacks_its_owner, change_settings
from tests.builders import (
    Desk,
    add_summaries,
    annotate,
    assign,
    import_files,
    make_source_study,
    make_study,
    note,
    validate,
)
from tests.scoring.judged import add_judge, label, like_people, read_by_people, usual_marks

pytestmark = pytest.mark.django_db(transaction=True)


def test_an_ongoing_plan_takes_in_what_was_submitted_while_it_was_drawn_up(study, first, meanwhile):
    early, late = assign(study, first, "one")
    annotate(early, note(early, "Zed"))
    attempts = meanwhile(lambda: annotate(late, note(late, "Ana")))
    assert apply_plan(study, ValidationDesign(), None, ongoing=True) == 1
    assert len(attempts) == 1
    assert sorted(Validation.objects.values_list("annotation__quote", flat=True)) == ["Ana", "Zed"]


def test_a_book_that_was_given_by_hand_meanwhile_is_not_planned_too(study, first, second, meanwhile):
    planned = {(one.rater, one.summary.book) for one in draw_up(study, AnnotationDesign()).assignments}
    (book,) = [book for rater, book in planned if rater == study.raters.get(user=second).pk]
    attempts = meanwhile(lambda: assign(study, first, book))
    assert apply_plan(study, AnnotationDesign(), None) == 2
    assert len(attempts) == 2
    assert sorted(study.tasks.values_list("summary", flat=True)) == sorted(study.summaries.values_list("pk", flat=True))


def test_a_plan_that_is_no_longer_the_previewed_one_changes_nothing(study, first, meanwhile):
    previewed = draw_up(study, AnnotationDesign()).fingerprint
    meanwhile(lambda: exclude_person(study.raters.get(user=first), "Left", None))
    with pytest.raises(Refused, match="changed after the preview"):
        apply_plan(study, AnnotationDesign(), None, fingerprint=previewed)
    assert (study.tasks.count(), study.designs.count()) == (0, 0)


def test_marks_that_were_excluded_meanwhile_do_not_go_out(study, task, meanwhile):
    annotate(task, note(task, "Zed"))
    meanwhile(lambda: exclude_tasks(study, study.tasks.filter(pk=task.pk), "Careless", None))
    assert apply_plan(study, ValidationDesign(), None) == 0


def test_a_mark_that_its_author_changed_meanwhile_goes_out_as_it_is_now(study, task, meanwhile):
    annotate(task, note(task, "Zed"))

    def change_the_mark():
        reopen_tasks(study, study.tasks.filter(pk=task.pk), None)
        annotate(task, note(task, "Ana"))

    meanwhile(change_the_mark)
    apply_plan(study, ValidationDesign(), None)
    assert list(Validation.objects.values_list("annotation__quote", flat=True)) == ["Ana"]
    assert_no_row_lacks_its_owner()


def test_an_import_of_a_type_that_was_deleted_meanwhile_leaves_nothing(study, meanwhile):
    meanwhile(lambda: delete_error_type(study.error_types.get(name="salience"), None))
    with pytest.raises(Refused, match="salience"):
        import_files(study, {"rows.json": ROWS})
    assert (Annotation._base_manager.count(), Label.objects.count(), study.imported_people.count()) == (0, 0, 0)


def test_an_import_into_a_study_that_keeps_changing_takes_the_lock_and_says_each_thing_once(study, meanwhile):
    studies = Study.objects.filter(pk=study.pk)
    attempts = meanwhile(*(lambda number=number: studies.update(pass_mark=number) for number in range(3)))
    report = import_files(study, {"rows.json": [row | {"quote": "Ana"} for row in ROWS]})
    assert len(attempts) == large_changes.ATTEMPTS
    assert (str(report), len(report.additions), studies.get().pass_mark) == ("2 annotations, 2 readings", 2, 2)
    assert study.events.filter(action="imported").count() == 2  # with that of its summaries


def test_an_imported_mark_is_not_lost_to_a_reopening_meanwhile(study, task, meanwhile):
    annotate(task, note(task, "Zed"))
    meanwhile(lambda: reopen_tasks(study, study.tasks.filter(pk=task.pk), None))
    with pytest.raises(Refused, match="has not submitted it"):
        import_files(study, {"rows.json": [ROWS[0] | {"rater": task.rater.name, "quote": "by night"}]})


def test_a_second_attempt_follows_the_setting_that_ended_the_first(first, second, meanwhile):
    study = make_study(people=[first, second], small_team=True)
    for task in [*assign(study, first, "one"), *assign(study, second, "one")]:
        annotate(task, note(task, "Zed"))
    meanwhile(lambda: change_settings(study, small_team=False))
    assert apply_plan(study, ValidationDesign(), None, ongoing=True) == 0


@pytest.mark.once  # on PostgreSQL, the split waits for the import
def test_verdicts_are_not_put_on_sentences_that_were_split_again_meanwhile(meanwhile):
    study = make_study(books=["one"], systems=["alpha"], text="# Part one\n\nAna keeps the lamp. Zed arrives.")
    study.summaries.update(sentences=[[0, 10], *study.summaries.get().sentences])  # an earlier release counted headings
    rows = [{"book": "one", "system": "alpha", "sentence": number, "probability": 0.9} for number in (1, 2, 3)]
    meanwhile(lambda: split_again(Study.objects.get(pk=study.pk), None))
    with pytest.raises(Refused):
        import_verdicts(study, "v.json", json.dumps(rows).encode(), VerdictOptions("judge"), None)
    assert not study.judges.exists()


def test_a_validation_that_was_taken_back_meanwhile_stays_taken_back(study, task, meanwhile):
    annotate(task, note(task, "Zed"))
    assert apply_plan(study, ValidationDesign(), None, ongoing=True) == 1
    meanwhile(lambda: withdraw_tasks(study, study.tasks.filter(kind="validate"), None))
    add_summaries(study, ["three"])
    assert not study.tasks.filter(kind="validate").exists()


def test_an_ongoing_plan_takes_in_a_mark_that_was_added_by_taking_a_submission_back(study, task, meanwhile):
    annotate(task)

    def add_a_mark():
        Desk(task).post("take-back")
        annotate(task, note(task, "Ana"))

    meanwhile(add_a_mark)
    apply_plan(study, ValidationDesign(), None, ongoing=True)
    assert Validation.objects.get().annotation.quote == "Ana"


def test_a_book_that_is_opened_while_books_are_shared_out_again_stays_with_its_holder(study, first, monkeypatch):
    tasks = [*assign(study, first, "one"), *assign(study, first, "two")]
    design = AnnotationDesign(rebalance=True)
    moved = {one.summary.id for one in draw_up(study, design).assignments if one.rater != tasks[0].rater_id}
    to_open = [task for task in tasks if task.summary_id in moved][:1]

    def draw_up_and_open(*arguments, **options):
        plan = draw_up(*arguments, **options)
        if to_open:
            as_someone_else(lambda: Desk(to_open.pop()).page_data())
        return plan

    monkeypatch.setattr(plans, "draw_up", draw_up_and_open)
    apply_plan(study, design, None)
    assert study.tasks.count() == 4


def test_a_study_that_was_deleted_meanwhile_is_a_refusal():
    study = make_study()
    delete_study(Study.objects.get(pk=study.pk), None)
    with pytest.raises(Refused, match="deleted meanwhile"):
        import_files(study, {"rows.json": ROWS})


@pytest.mark.parametrize("has_a_task_already", [False, True])
def test_no_verdict_is_imported_beside_one_given_meanwhile(study, task, second, meanwhile, has_a_task_already):
    def import_verdict(quote):
        mark = Annotation.objects.get(quote=quote)
        row = {"annotation": mark.public_id, "validator": validator.name, "verdict": "agree"}
        import_files(study, {"verdicts.json": [row]})

    validator = study.raters.get(user=second)
    if has_a_task_already:
        annotate(task, note(task, "Zed"), note(task, "Ana"))
        import_verdict("Ana")
    else:
        annotate(task, note(task, "Zed"))
    open_pool(study, ValidationDesign(), 60, None)
    meanwhile(lambda: validate(draw(validator)[0], "disagree"))
    with pytest.raises(Refused, match="was already given this annotation"):
        import_verdict("Zed")
    assert Validation.objects.in_results().get(annotation__quote="Zed").verdict == "disagree"


@pytest.mark.parametrize("rebalance", [False, True])
def test_a_running_judge_neither_waits_for_a_plan_nor_makes_it_start_again(study, first, meanwhile, rebalance):
    assign(study, first, "one")
    judge = Rater.objects.create(study=study, source="judge", name="running")
    verdicts = {summary: Judgement(summary.sentences, []) for summary in study.summaries}
    attempts = meanwhile(lambda: store_verdicts(Rater.objects.get(pk=judge.pk), verdicts))
    apply_plan(study, AnnotationDesign(rebalance=rebalance), None)
    assert len(attempts) == 1
    assert study.tasks.unfinished().count() == judge.tasks.count() == len(verdicts)


def test_a_judge_that_was_deleted_meanwhile_is_a_refusal(monkeypatch):
    source = add_judge(read_by_people(), "source", like_people)

    def fit_and_delete(books):
        delete_judge(Rater.objects.get(pk=source.pk), None)
        return cross_fit(books)

    monkeypatch.setattr("scoring.judge.calibration.cross_fit", fit_and_delete)
    with pytest.raises(Refused, match="has just been deleted"):
        calibrate(source, None)
    with pytest.raises(Refused, match="has just been deleted"):
        at_threshold(source, 0.3)


@pytest.mark.parametrize("is_fitted_again", [False, True])
def test_a_calibrated_judge_has_what_its_source_read_meanwhile(is_fitted_again, meanwhile):
    study = read_by_people(books=14)
    source = add_judge(study, "source", like_people, books=range(13))
    if is_fitted_again:
        calibrate(source, None)
        label(study, "other", lambda book, system: [index + 1 for index in usual_marks(book, system)], range(12))
    summary = study.summaries.filter(book__key="book13").first()
    judgement = Judgement(summary.sentences, [JudgeMark([tuple(summary.sentences[0])], probability=0.8)])
    attempts = meanwhile(lambda: store_verdicts(source, {summary: judgement}))
    judge = calibrate(source, None).judge
    assert (len(attempts), judge.name, judge.tasks.count()) == (1, "source-calibrated", 27)
    assert_no_row_lacks_its_owner()

    same_fit = add_follower(source, "made at once", calibration=Grader.objects.get(rater=judge).calibration)
    assert probabilities_of(judge) == probabilities_of(same_fit)


def probabilities_of(judge):
    return sorted(judge.tasks.values_list("summary", "grading__probabilities"))


def test_a_book_that_someone_got_in_another_study_meanwhile_is_not_planned_for_them(first, meanwhile):
    sourced = make_source_study(people=[first])
    study = make_study(books=["one"], people=[first])
    meanwhile(lambda: assign(sourced, first, "one"))
    with pytest.raises(Refused, match="another study"):
        apply_plan(study, AnnotationDesign(), None)
