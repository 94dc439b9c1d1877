from collections import Counter

import pytest

from annotation.assignment import progress
from annotation.assignment.by_hand import withdraw_tasks
from annotation.assignment.drawing import draw
from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import open_pool, release_idle
from annotation.desk.reopening import put_back, reopen_tasks
from annotation.models import Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.review.exclusion import exclude_person
from tests.builders import (
    Desk,
    add_summaries,
    annotate,
    leave_alone,
    make_study,
    make_user,
    note,
    rows_of,
    signed_in,
    validate,
)


def pooled(books=("one",), people=2, design=None, **settings):
    study = make_study(books=books, people=[make_user(f"person{n}") for n in range(people)], **settings)
    open_pool(study, design or AnnotationDesign(), 60, None)
    return study, list(study.members)


def begin(rater):
    (task,) = draw(rater)
    Desk(task).save("note:1", note(task, "Zed", question="Late words"))
    return task


def test_an_admin_previews_and_opens_a_pool_and_a_member_draws_from_it(study, admin, first):
    client, fields = signed_in(admin), {"per_summary": 1, "double_share": 0, "grouping": "together", "pool": "on"}
    study.pay_rate, study.pay_unit = 2, "task"
    study.save()
    preview = client.post("/studies/study/assign/", fields).text
    assert "4 tasks for the pool" in preview and "$8.00" in preview
    client.post("/studies/study/assign/", fields | {"apply": "pool"})
    assert not study.tasks.exists()
    for _ in range(2):  # a second click draws no more
        signed_in(first).post("/tasks/draw/", {"study": "study"})
    assert len({task.summary.book for task in study.tasks.all()}) == 1 and study.tasks.count() == 2
    assert "2 in the pool" in client.get("/studies/study/").text
    add_summaries(study, ["three"])
    assert "2 not assigned" in client.get("/studies/study/").text
    client.post("/studies/study/assign/", {"close-pool": ""})
    assert "4 not assigned" in client.get("/studies/study/").text


def test_kept_apart_a_person_gets_one_summary_of_a_book_and_the_systems_in_turn(db):
    _, (rater, _) = pooled([f"book{n}" for n in range(24)], grouping="apart")
    while tasks := draw(rater):
        annotate(tasks[0])
    assert Counter(rater.tasks.values_list("summary__system__name", flat=True)) == {
        "alpha-system": 12,
        "beta-system": 12,
    }
    assert rater.tasks.values("summary__book").distinct().count() == 24


def test_validation_waits_for_every_reading_and_never_goes_to_a_reader(db):
    study, (one, two, three) = pooled(people=3, design=AnnotationDesign(2), systems=["alpha-system"])
    open_pool(study, ValidationDesign(), 60, None)
    (task,) = draw(one)
    annotate(task, note(task, "Zed"))
    assert draw(one) == []
    (task,) = draw(two)
    assert (task.kind, draw(three)) == ("annotate", [])
    annotate(task, note(task, "lamp"))
    assert draw(one) == draw(two) == []
    (task,) = draw(three)
    assert task.validations.count() == 2
    validate(task)
    assert all(row.done == row.total for row in progress.totals_by_kind(study))


def test_drawn_comparisons_put_each_system_on_the_left_equally_often(db):
    design = ComparisonDesign("alpha-system", "beta-system", raters=2)
    study, people = pooled([f"book{n}" for n in range(12)], people=3, design=design)
    for rater in people * 12:
        draw(rater)
        rater.tasks.update(status="submitted")
    assert Counter(study.tasks.values_list("summary__system__name", flat=True)) == {
        "alpha-system": 12,
        "beta-system": 12,
    }
    assert set(Counter(study.tasks.values_list("summary__book", flat=True)).values()) == {2}


def test_late_work_is_kept_as_extra_and_counts_if_the_next_person_leaves_too(db, admin):
    study, (slow, next_one) = pooled(systems=["alpha-system"])
    late = begin(slow)
    assert draw(next_one) == []
    leave_alone(slow)
    begin(next_one)
    assert "someone else has it now" in Desk(late).client.get(late.get_absolute_url()).text
    assert Desk(late).submit().status_code == 200
    assert [(row["question"], row["status"]) for row in rows_of(study, "annotations")] == [("Late words", "extra")]
    assert "took them over: 1" in signed_in(admin).get("/studies/study/").text
    leave_alone(next_one)
    release_idle(study)
    assert [row["status"] for row in rows_of(study, "annotations")] == ["counted"]


@pytest.mark.parametrize("how", ["opens", "types"])
def test_a_task_that_nobody_took_is_its_holders_again(db, how):
    study, (slow, other) = pooled(systems=["alpha-system"])
    task = begin(slow)
    leave_alone(slow)
    release_idle(study)
    assert Task.objects.get().status == "lapsed"
    Desk(task).page_data() if how == "opens" else Desk(task).save("comment", "Back")
    assert (Task.objects.get().status, draw(other)) == ("started", [])


def test_a_books_other_summary_stays_while_its_holder_works_and_assigned_tasks_never_lapse(db):
    study, (one, two) = pooled(["one", "two"])
    first, _ = draw(one)
    leave_alone(one)
    Desk(first).save("comment", "Still here")
    release_idle(study)
    assert one.tasks.filter(status__in=Task.UNFINISHED).count() == 2
    apply_plan(study, AnnotationDesign(), None)
    open_pool(study, AnnotationDesign(), 60, None)
    leave_alone(two)
    release_idle(study)
    assert two.tasks.filter(status="assigned").count() == 2


def test_late_work_counts_when_the_next_persons_task_is_taken_back(db):
    study, (slow, next_one) = pooled(systems=["alpha-system"])
    late = begin(slow)
    leave_alone(slow)
    begin(next_one)
    Desk(late).submit()
    withdraw_tasks(study, next_one.tasks.all(), None)
    assert [row["status"] for row in rows_of(study, "annotations")] == ["counted"]


def test_a_drawn_task_that_is_reopened_and_left_alone_returns_to_the_pool(db):
    study, (gone, next_one) = pooled(systems=["alpha-system"])
    Desk(begin(gone)).submit()
    reopen_tasks(study, gone.tasks.all(), None)
    leave_alone(gone)
    assert len(draw(next_one)) == 1


def test_an_excluded_persons_extra_task_does_not_count_when_it_is_put_back(db):
    study, (excluded, next_one) = pooled(systems=["alpha-system"])
    task = begin(excluded)
    Desk(task).submit()
    reopen_tasks(study, excluded.tasks.all(), None)
    leave_alone(excluded)
    begin(next_one)
    Desk(task).page_data()
    exclude_person(excluded, "Too quick.", None)
    withdraw_tasks(study, next_one.tasks.all(), None)
    put_back(study, excluded.tasks.all(), None)
    assert [row["status"] for row in rows_of(study, "annotations")] == ["excluded"]
