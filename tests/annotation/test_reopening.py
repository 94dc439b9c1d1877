from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.assignment.by_hand import move_tasks
from annotation.assignment.plans import apply_plan
from annotation.desk.drafts import values_of
from annotation.models import Task, Validation
from annotation.planning.reviewing import ValidationDesign
from tests.builders import Desk, annotate, note, rows_of, signed_in, validate


@pytest.fixture
def act(admin, study):
    def post(action, task):
        return signed_in(admin).post("/studies/study/tasks/", {"action": action, "task": task.pk}, follow=True).text

    return post


def counted_questions(study):
    return list(study.annotations.in_results().values_list("question", flat=True))


def test_reopening_asks_first_and_can_be_undone_with_no_word_lost(study, task, first, act):
    annotate(task, note(task, "Zed", question="Submitted?"))
    assert "<li>1 annotation</li>" in act("ask-reopen", task)
    assert counted_questions(study) == ["Submitted?"]
    act("reopen", task)
    Desk(task).save("note:0", note(task, "Zed", question="Edited?"))
    assert counted_questions(study) == []
    act("put-back", task)
    assert counted_questions(study) == ["Submitted?"]
    act("reopen", task)
    task.refresh_from_db()
    assert values_of(task.draft)["note:0"]["question"] == "Edited?"


def test_it_warns_when_nobody_could_submit_again(study, task, first, act):
    annotate(task)
    first.is_active = False
    first.save()
    assert "cannot submit again: first-person" in act("ask-reopen", task)


def test_work_that_went_to_someone_else_is_not_put_back_beside_theirs(study, task, second, act):
    annotate(task)
    act("reopen", task)
    move_tasks(study, Task.objects.filter(pk=task.pk), study.raters.get(user=second), None)
    assert "has gone to someone else" in act("put-back", task)


@pytest.mark.parametrize("reopened_first", [False, True])
def test_a_repair_outlasts_a_resubmission(study, task, admin, act, reopened_first):
    annotate(task, note(task, "Zed"))
    apply_plan(study, ValidationDesign(), None)
    check = study.tasks.get(kind="validate")
    validate(check, "agree")
    if reopened_first:
        act("reopen", check)
    signed_in(admin).post(
        f"/admin/annotation/validation/{Validation.objects.get().pk}/change/", {"verdict": "disagree"}
    )
    act("reopen", check)
    Desk(check).submit()
    assert [row["verdict"] for row in rows_of(study, "validations")] == ["disagree"]
    assert "Who is that?" in signed_in(admin).get("/admin/annotation/validation/").text


@pytest.mark.parametrize("obstacle", ["", "given", "late"])
def test_an_author_takes_a_submission_back_while_it_is_fresh_and_nobody_has_it(study, task, first, obstacle):
    annotate(task, note(task, "Zed"))
    if obstacle == "given":
        apply_plan(study, ValidationDesign(), None)
    if obstacle == "late":
        Task.objects.filter(pk=task.pk).update(submitted_at=timezone.now() - timedelta(minutes=11))
    signed_in(first).post(f"{task.get_absolute_url()}take-back/")
    task.refresh_from_db()
    assert task.status == ("submitted" if obstacle else "started")


def test_a_save_returns_only_what_the_tab_does_not_know(task):
    desk = Desk(task)
    known = desk.save("note:0", note(task, "Zed"))["revision"]
    change = {"comment": {"value": "Hello", "clock": {"tab": 1}}}
    assert list(desk.post("save", changes=change, known=known).json()["entries"]) == ["comment"]
    assert sorted(desk.post("save", known=known).json()["entries"]) == ["comment", "note:0"]


@pytest.mark.parametrize("name", ["Humans", "annotator-2"])
def test_the_admin_site_refuses_a_name_that_is_taken(task, admin, name):
    page = signed_in(admin).post(f"/admin/annotation/rater/{task.rater_id}/change/", {"name": name})
    assert "errorlist" in page.text
    assert "Groups" not in signed_in(admin).get("/admin/").text
