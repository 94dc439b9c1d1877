from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.assignment import progress
from annotation.assignment.annotators import progress_of
from annotation.assignment.by_hand import withdraw_tasks
from annotation.assignment.plans import apply_plan
from annotation.models import Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.review.exclusion import exclude_person, restore_person
from annotation.studies.members import add_members, remove_member
from annotation.studies.setup import set_status
from tests.builders import Desk, annotate, assign, make_study, make_user, note, signed_in


def totals(study):
    return {row.kind: (row.done, row.total) for row in progress.totals_by_kind(study)}


def test_a_book_that_was_handed_back_is_still_to_do(study, admin):
    apply_plan(study, AnnotationDesign(), None)
    Desk(study.tasks.first()).post("hand-back", reason="I know it.")
    for task in study.tasks.filter(status="assigned"):
        annotate(task)
    assert totals(study) == {"annotate": (2, 4)}
    assert "2 not assigned" in signed_in(admin).get("/studies/study/").text


def test_validations_that_were_taken_back_are_still_to_do(study, task, admin):
    annotate(task, note(task, "Zed"))
    apply_plan(study, ValidationDesign(share=0.99), None)
    withdraw_tasks(study, study.tasks.filter(kind="validate"), None)
    assert totals(study)["validate"] == (0, 1)
    assert signed_in(admin).get("/studies/study/assign/validation/").context["form"]["share"].value() == 99


def test_an_ongoing_plan_follows_people_who_join_and_hand_back(study, task, second):
    remove_member(study.raters.get(user=second), None)
    annotate(task, note(task, "Zed"))
    apply_plan(study, ValidationDesign(), None, ongoing=True)
    add_members(study, [second, make_user("third")], None)
    Desk(study.tasks.get(kind="validate")).post("hand-back", reason="No time.")
    statuses = study.tasks.filter(kind="validate").values_list("status", flat=True)
    assert sorted(statuses) == ["assigned", "withdrawn"]


def test_the_grid_shows_who_left_and_hands_out_only_what_they_left(study, task, second, admin):
    annotate(task)
    remove_member(task.rater, None)
    assert "has left" in signed_in(admin).get("/studies/study/assign/grid/").text
    assert [given.summary.system.name for given in assign(study, second, "one")] == ["beta-system"]
    assert len(assign(study, second, "one")) == 1


def test_a_refused_grid_keeps_its_ticks(study, task, admin):
    cell = f"{task.rater_id}:{study.summaries.filter(book__key='two').first().book_id}"
    page = signed_in(admin).post("/studies/study/assign/grid/", {"cell": cell, "bulk": "assign"})
    assert "Choose a person first" in page.text
    assert 'aria-label="two to first-person" checked' in page.text


def test_a_closed_study_asks_for_no_more_work(study, task, admin):
    client = signed_in(admin)
    assert "Assign the remaining tasks" in client.get("/studies/study/").text
    set_status(study, "closed", None)
    assert "Assign the remaining tasks" not in client.get("/studies/study/").text


def test_a_closed_study_takes_no_words_or_time_and_is_not_called_done(study, task, first):
    set_status(study, "closed", None)
    reply = Desk(task).post("save", changes={"comment": {"value": "Late", "clock": {"a": 1}}}, seconds={"a": 9})
    task.refresh_from_db()
    assert ("closed" in reply.json()["problems"]["comment"], task.draft, task.active_seconds) == (True, {}, 0)
    assert "2 tasks left, but the study is closed" in signed_in(first).get("/tasks/").text


def test_nobody_is_stuck_before_they_had_time(study, task):
    def stuck():
        return progress_of(study, study.raters.filter(pk=task.rater_id))[0].stuck

    assert stuck() == ""
    Task.objects.update(assigned_at=timezone.now() - timedelta(days=3))
    assert stuck() == "has not started"
    set_status(study, "closed", None)
    set_status(study, "open", None)
    assert stuck() == ""


@pytest.mark.parametrize("seed", range(5))
def test_each_system_is_on_the_left_equally_often(first, second, seed):
    study = make_study(books=[f"book{n}" for n in range(12)], people=[first, second, make_user("third")], seed=seed)
    for share in (0.25, 1):
        apply_plan(study, ComparisonDesign("alpha-system", "beta-system", share), None)
    assert set(Counter(study.tasks.values_list("summary__system", flat=True)).values()) == {6}
    assert set(Counter(study.tasks.values_list("rater", "summary__system")).values()) <= {1, 2, 3}


def test_a_comparison_plan_outlasts_a_systems_new_name(study, admin):
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    withdraw_tasks(study, study.tasks.all(), None)
    system = study.summaries.first().system
    assert signed_in(admin).post(f"/admin/summarization/system/{system.pk}/change/", {"name": "new"}).status_code == 302
    assert totals(study) == {"compare": (0, 2)}


def test_undoing_exclusions_leaves_everyone_their_task(study):
    apply_plan(study, AnnotationDesign(per_summary=2), None)
    one, two = study.members
    annotate(one.tasks.first())
    before = set(study.tasks.values_list("pk", "status"))
    for rater in (one, two):
        exclude_person(rater, "A mistake.", None)
    for rater in (one, two):
        restore_person(rater, None)
    assert set(study.tasks.values_list("pk", "status")) == before
