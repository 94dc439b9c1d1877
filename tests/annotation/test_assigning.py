from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotation.assignment import by_hand
from annotation.assignment.grid import change_grid
from annotation.assignment.plans import apply_plan
from annotation.desk import reopening
from annotation.models import Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ValidationDesign
from annotation.studies.members import add_members
from summarization.errors import Refused
from summarization.models import Book, System
from tests.builders import (
    Desk,
    add_summaries,
    annotate,
    assign,
    make_study,
    make_user,
    note,
    rows_of,
    signed_in,
    validate,
)

PLAN = {"per_summary": 1, "double_share": 0, "grouping": "together"}


def test_a_preview_changes_nothing_and_a_stale_one_is_refused(study, admin):
    client = signed_in(admin)
    fingerprint = client.post("/studies/study/assign/", PLAN).context["plan"].fingerprint
    assert not study.tasks.exists()
    add_summaries(study, ["three"])
    again = client.post("/studies/study/assign/", PLAN | {"apply": fingerprint})
    assert "changed after the preview" in again.text
    client.post("/studies/study/assign/", PLAN | {"apply": again.context["plan"].fingerprint})
    assert study.tasks.count() == 6


def test_two_admins_planning_at_once_make_no_duplicate(transactional_db, first, second):
    make_study(books=[f"book{n}" for n in range(40)], people=[first, second])

    def plan(_):
        try:
            return apply_plan(Study.objects.get(), AnnotationDesign(), None)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(plan, range(4))) == [0, 0, 0, 80]


def test_someone_stops_at_three_of_ten_and_someone_finished_gets_more(first, second, admin):
    study = make_study(books=[f"book{n}" for n in range(11)], people=[first, second], systems=["only"])
    tasks = [assign(study, first, f"book{n}")[0] for n in range(10)]
    for task in [*tasks[:3], *assign(study, second, "book10")]:
        annotate(task)
    Desk(tasks[3]).save("comment", "Half a thought")
    assert "All done" in signed_in(second).get("/tasks/").text
    move = {"action": "move", "everything": "on", "person": study.raters.get(user=second).pk}
    assert "Tasks moved: 7" in signed_in(admin).post("/studies/study/tasks/?rater=annotator-1", move, follow=True).text
    home = signed_in(second).get("/tasks/")
    assert ("All done" in home.text, home.context["piles"][0].left) == (False, 7)
    assert Task.objects.filter(pk=tasks[3].pk, status="withdrawn", comment="Half a thought").exists()


def test_a_books_summaries_move_together(study, task, second):
    assert by_hand.move_tasks(study, study.tasks.filter(pk=task.pk), study.raters.get(user=second), None) == 2


def test_the_grid_saves_only_what_was_changed(study, admin, first, second):
    one, two = (Book.objects.get(key=key).pk for key in ("one", "two"))
    a, b = (study.raters.get(user=user).pk for user in (first, second))
    assign(study, first, "one")
    assign(study, second, "two")  # by another admin, after the page was drawn
    client = signed_in(admin)
    client.post("/studies/study/assign/grid/", {"was": f"{a}:{one}", "cell": f"{a}:{two}"})
    assert set(study.tasks.values_list("rater", "summary__book")) == {(a, two), (b, two)}
    bulk = {"bulk": "assign", "person": b, "book": [one, two]}
    client.post("/studies/study/assign/grid/", bulk | {"cell": f"{a}:{one}"})
    assert study.tasks.count() == 8


def test_nobody_is_given_their_own_annotations_or_a_book_that_they_validate(study, task, first, second):
    annotate(task, note(task, "Zed"))
    apply_plan(study, ValidationDesign(), None)
    with pytest.raises(Refused, match="wrote some of its annotations"):
        by_hand.move_tasks(study, study.tasks.filter(kind="validate"), task.rater, None)
    with pytest.raises(Refused, match="validates or compares this book"):
        assign(study, second, "one")
    assert signed_in(first).get(study.tasks.get(kind="validate").get_absolute_url()).status_code == 404


def test_a_small_team_validates_after_its_own_submission(first, second, admin):
    study = make_study(people=[first, second], systems=["only"], small_team=True)
    apply_plan(study, ValidationDesign(), None, ongoing=True)
    tasks = [assign(study, user, "one")[0] for user in (first, second)]
    annotate(tasks[0], note(tasks[0], "Zed"))
    assert not study.tasks.filter(kind="validate").exists()
    annotate(tasks[1], note(tasks[1], "Ana"))
    assert set(study.tasks.filter(kind="validate").values_list("rater", "validations__annotation__quote")) == {
        (tasks[0].rater_id, "Ana"),
        (tasks[1].rater_id, "Zed"),
    }
    with pytest.raises(Refused, match="other raters’ annotations"):
        reopening.reopen_tasks(study, study.tasks.filter(pk=tasks[0].pk), None)
    asking = {"action": "ask-reopen", "task": tasks[0].pk}
    assert "cannot be reopened" in signed_in(admin).post("/studies/study/tasks/", asking, follow=True).text


def test_verdicts_on_an_annotation_that_changes_are_kept_but_not_counted(study, task):
    annotate(task, note(task, "Zed"), note(task, "Ana"))
    apply_plan(study, ValidationDesign(), None)
    validate(study.tasks.get(kind="validate"))
    reopening.reopen_tasks(study, study.tasks.filter(pk=task.pk), None)
    assert rows_of(study, "scores") == rows_of(study, "precision") == []
    Desk(task).save("note:1", note(task, "Ana", question="Changed?"))
    Desk(task).submit()
    assert [(r["quote"], r["status"]) for r in rows_of(study, "annotations")] == [
        ("Zed", "counted"),
        ("Ana", "replaced"),
        ("Ana", "counted"),
    ]
    assert [row["counted"] for row in rows_of(study, "validations")] == [True, False]
    assert rows_of(study, "precision")[0]["verdicts"] == 1


def test_a_handed_back_task_is_shown_and_planned_for_someone_else(study, task, admin, second):
    assert Desk(task).post("hand-back", reason=" ").status_code == 422
    Desk(task).post("hand-back", reason="I know this book.")
    assert "I know this book." in signed_in(admin).get("/studies/study/").text
    apply_plan(study, AnnotationDesign(), None)
    assert study.tasks.get(summary=task.summary, status="assigned").rater.user == second
    assert "I know this book." not in signed_in(admin).get("/studies/study/").text
    assert reopening.reopen_tasks(study, study.tasks.filter(pk=task.pk), None) == 0


def test_contents_with_tasks_cannot_leave_the_study(study, task, admin):
    client = signed_in(admin)
    client.post("/studies/study/contents/", {"books": "exclude", "book": Book.objects.get(key="two").pk})
    for form in ({"books": "exclude", "book": task.summary.book_id}, {"save": "", "systems": System.objects.last().pk}):
        assert "Nothing was changed" in client.post("/studies/study/contents/", form, follow=True).text
    assert list(study.summaries.values_list("book__key", flat=True)) == ["one", "one"]


def test_a_draft_study_is_hidden_and_a_removed_member_is_shut_out(study, task, first, admin):
    client, boss = signed_in(first), signed_in(admin)
    boss.post("/studies/study/status/", {"status": "draft"})
    assert client.get(task.get_absolute_url()).status_code == 404
    boss.post("/studies/study/status/", {"status": "open"})
    assert client.get(task.get_absolute_url()).status_code == 200
    boss.post(f"/studies/study/people/{task.rater_id}/remove/")
    assert client.get(task.get_absolute_url()).status_code == 404
    assert "has no access" in boss.get("/studies/study/").text
    log = boss.get("/studies/study/log/").text
    assert all(
        entry in log for entry in ("assigned</strong> one to first-person", "removed</strong> first-person", "imported")
    )


def test_the_order_of_tasks_is_shuffled_and_follows_the_seed(db):
    people, books = [make_user("person")], [f"book{n:02}" for n in range(12)]

    def order(slug, seed):
        study = make_study(slug, books, people, ["only"], seed=seed)
        apply_plan(study, AnnotationDesign(), None)
        return list(study.tasks.order_by("position").values_list("summary__book__key", flat=True))

    assert books != order("a", 1) == order("b", 1) != order("c", 2)


def test_newcomers_can_take_over_unopened_books_and_the_design_is_remembered(first, second, admin):
    study = make_study(books=[f"book{n}" for n in range(6)], people=[first])
    apply_plan(study, AnnotationDesign(), None)
    begun = study.tasks.first()
    Desk(begun).page_data()
    add_members(study, [second], None)
    apply_plan(study, AnnotationDesign(1, 0.17, rebalance=True), None)
    assert sorted(rater.tasks.count() for rater in study.members) == [6, 8]
    assert begun.rater.tasks.filter(summary__book=begun.summary.book).count() == 2
    assert signed_in(admin).get("/studies/study/assign/").context["form"]["double_share"].value() == 17


def test_ongoing_validation_goes_ahead_when_the_other_annotator_hands_back(study, task, second):
    add_members(study, [make_user("third")], None)
    apply_plan(study, ValidationDesign(), None, ongoing=True)
    other = assign(study, second, "one")[0]
    annotate(task, note(task, "Zed"))
    Desk(other).post("hand-back", reason="No time.")
    assert study.tasks.get(kind="validate").rater.user.username == "third"
    assert set(other.rater.tasks.values_list("status", flat=True)) == {"returned"}


def test_a_swap_on_the_grid_hands_over_the_summary_that_it_freed(first, second):
    study = make_study(people=[first, second, third := make_user("third")], grouping="apart")
    assign(study, second, "one")
    (freed,) = assign(study, third, "one")
    book, newcomer = freed.summary.book_id, study.raters.get(user=first)
    change_grid(study, {(newcomer.pk, book)}, {(freed.rater_id, book)}, None)
    assert newcomer.tasks.get().summary == freed.summary


def test_an_admin_reads_submitted_work_and_its_annotator_is_told_of_a_reopening(study, task, first, admin):
    client, address = signed_in(admin), f"/studies/study/tasks/{task.pk}/"
    reopen = {"action": "reopen", "task": task.pk}
    assert "Nothing changed" in client.post("/studies/study/tasks/", reopen, follow=True).text
    annotate(task, note(task, "Zed", question="Where from?"))
    assert address in client.get("/studies/study/tasks/").text
    assert "Where from?" in client.get(address).text
    client.post("/studies/study/tasks/", reopen)
    assert "An admin reopened this task" in signed_in(first).get(task.get_absolute_url()).text


def test_a_closed_study_still_shows_what_was_done(study, task, first, admin):
    annotate(task)
    signed_in(admin).post("/studies/study/status/", {"status": "closed"})
    home = signed_in(first).get("/tasks/")
    assert [(pile.done, pile.is_closed) for pile in home.context["piles"]] == [(1, True)]
    assert home.context["next"] is None


def test_only_a_study_without_work_can_be_deleted(study, task, second, admin):
    mistake = make_study("mistake", people=[second])
    assign(mistake, second, "one")
    Desk(task).page_data()
    for slug in ("study", "mistake"):
        signed_in(admin).post(f"/studies/{slug}/delete/")
    assert list(Study.objects.all()) == [study]
    assert study.summaries.count() == 4
