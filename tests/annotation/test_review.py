import io

import pytest

from annotation.assignment import progress
from annotation.assignment.plans import apply_plan
from annotation.models import Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.studies.members import add_members
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection
from summarization.errors import Refused
from tests.builders import (
    Desk,
    annotate,
    assign,
    import_files,
    make_study,
    make_user,
    note,
    rows_of,
    signed_in,
    validate,
)

TASKS = "/studies/study/tasks/"


def scores(study):
    return {(row["rater"], row["system"]): row["score"] for row in rows_of(study, "scores")}


def test_a_rusher_is_named_excluded_replaced_and_counted_again(study, admin, first, second):
    client = signed_in(admin)
    apply_plan(study, AnnotationDesign(), None)
    rater = study.raters.get(user=first)
    rushed, unfinished = rater.tasks.all()
    annotate(rushed, note(rushed, "Zed"))
    before, page = scores(study), f"/studies/study/people/{rater.pk}/exclude/"
    assert "1 of 1 implausibly fast" in client.get("/studies/study/").text
    assert client.post(page, {"reason": " "}).status_code == 200
    client.post(page, {"reason": "Rushed"})
    assert "rushes" not in client.get("/studies/study/").text
    assert scores(study) == {} and rows_of(study, "readings") == []
    assert [(row["status"], row["counted"]) for row in rows_of(study, "annotations")] == [("excluded", False)]
    assert [(row["status"], row["reason"]) for row in rows_of(study, "tasks")] == [("excluded", "Rushed")]
    assert Desk(unfinished).post("save").status_code == 404
    assert apply_plan(study, AnnotationDesign(), None) == 2
    assert "1 of these tasks was also given" in client.post(page, {"restore": ""}, follow=True).text
    assert scores(study) == before


def test_a_task_excluded_on_its_own_stays_so_and_is_never_given_to_its_author_again(study, admin, first):
    client, (task, other) = signed_in(admin), assign(study, first, "one")
    annotate(task)
    annotate(other)
    assert "Exclude 1 task?" in client.post(TASKS, {"task": task.pk, "action": "ask-exclude"}).text
    client.post(TASKS, {"task": task.pk, "action": "exclude", "reason": "Knew the book"})
    with pytest.raises(Refused, match="has already read it"):
        assign(study, first, "one")
    page = f"/studies/study/people/{task.rater_id}/exclude/"
    client.post(page, {"reason": "Rushed"})
    assert "Undo that under Annotators" in client.post(TASKS, {"task": task.pk, "action": "restore"}, follow=True).text
    client.post(page, {"restore": ""})
    assert [row["reason"] for row in rows_of(study, "tasks")] == ["Knew the book", ""]
    client.post(TASKS, {"task": task.pk, "action": "restore"})
    assert len(rows_of(study, "readings")) == 2


def test_excluded_work_of_every_kind_moves_with_the_zip_and_still_does_not_count(study, admin, first, second):
    marked, clean = assign(study, first, "one")
    annotate(marked, note(marked, "Zed"))
    annotate(clean)
    apply_plan(study, ValidationDesign(), None)
    apply_plan(study, ComparisonDesign("alpha-system", "beta-system"), None)
    validate(study.tasks.get(kind="validate"))
    desk = Desk(study.tasks.get(kind="compare", rater__user=second, summary__book__key="one"))
    for criterion in study.protocol.criteria:
        desk.save(criterion, {"choice": "a", "reason": "Shorter"})
    desk.save("contradictions", "The lamp")
    desk.submit()
    left_out = study.tasks.in_results().exclude(pk=marked.pk).values_list("pk", flat=True)
    signed_in(admin).post(TASKS, {"task": list(left_out), "action": "exclude", "reason": "Rushed"})
    assert rows_of(study, "preferences") == [] and len(rows_of(study, "excluded_preferences")) == 5
    assert [row["status"] for row in rows_of(study, "validations")] == ["excluded"]
    assert {row.kind: row.unassigned for row in progress.totals_by_kind(study)}["validate"] == 1
    export(out := io.BytesIO(), "all", "zip", Selection(study), None)
    copy = make_study("copy", books=())
    import_files(copy, {"all.zip": out.getvalue()})
    for table in ("scores", "validations", "tasks", "excluded_preferences"):
        ours, theirs = (
            [row | {"reason": ""} if table == "tasks" else row for row in rows_of(one, table)] for one in (study, copy)
        )
        assert ours == theirs


def test_a_message_is_seen_in_place_and_sending_back_reopens(task, admin, first):
    annotate(task, note(task, "Zed"))
    client, page = signed_in(admin), f"{TASKS}{task.pk}/"
    client.post(page, {"text": "Good <b>work</b>", "comment": ""})
    assert Task.objects.get(pk=task.pk).status == "submitted"
    client.post(page, {"text": "Add the lamp", "send-back": ""})
    assert "Only a submitted task" in client.post(page, {"text": "Again", "send-back": ""}).text
    theirs = signed_in(first)
    assert "An admin wrote to you" in theirs.get("/tasks/").text
    desk = theirs.get(task.get_absolute_url()).text
    assert "Good &lt;b&gt;work" in desk and "Add the lamp" in desk and "Again" not in desk
    assert "An admin wrote to you" not in theirs.get("/tasks/").text
    assert Desk(task).submit().status_code == 200


@pytest.fixture
def read_twice(study, first, second):
    one, two = assign(study, first, "one"), assign(study, second, "one")
    annotate(one[0], note(one[0], "Zed", question="Who?"), note(one[0], "for good", question="Why?"))
    annotate(two[0], note(two[0], "by night", question="When?", types=["salience"]))
    annotate(one[1])
    annotate(two[1])
    return one[0].summary


def adjudicate(study, admin, summary, *questions, merge=()):
    accepted = study.annotations.filter(question__in=questions, task__purpose="work").values_list("pk", flat=True)
    signed_in(admin).post(f"{TASKS}agreed/{summary.pk}/", {"accept": list(accepted), "merge": merge})
    return Desk(study.tasks.get(purpose="agreed"), user=admin)


def test_marks_are_merged_edited_and_rejected_into_a_rater_of_its_own(study, admin, first, read_twice):
    before = scores(study)
    study.status = "closed"
    study.save()
    desk = adjudicate(study, admin, read_twice, "Who?", "When?", merge=[2])
    ((key, entry),) = desk.page_data()["entries"].items()
    assert (entry["value"]["spans"][0]["quote"], entry["value"]["question"]) == ("Zed arrives by night", "Who?\nWhen?")
    desk.save(key, entry["value"] | {"question": "Who is Zed?"})
    assert scores(study) == before and desk.submit().status_code == 200
    assert scores(study) == before | {("agreed", "alpha-system"): 75}
    assert signed_in(first).get(desk.task.get_absolute_url()).status_code == 404
    adjudicate(study, admin, read_twice, "Who?", "When?", "Why?", merge=[2]).submit()
    assert [row["question"] for row in rows_of(study, "annotations", source="agreed")] == ["Who is Zed?", "Why?"]
    signed_in(admin).post(f"/studies/study/people/{study.raters.get(user=first).pk}/exclude/", {"reason": "Rushed"})
    assert "have changed since" in signed_in(admin).get(f"{TASKS}agreed/").text


def test_an_agreed_reading_is_the_reference_for_a_judge_and_for_practice(study, admin, researcher, read_twice):
    desk = adjudicate(study, admin, read_twice, "Who?")
    desk.submit()
    mark = {"book": "one", "system": "alpha-system", "source": "judge", "rater": "j", "quote": "Zed", "question": "?"}
    import_files(study, {"judge.json": [mark]}, missing_books="unread")
    kappas = {row["part"]: row["kappa"] for row in rows_of(study, "judges")}
    assert kappas["agreed"] == 1 and kappas["all"] < 1
    assert "against the adjudicated reading" in signed_in(researcher).get("/studies/study/results/agreement/").text
    signed_in(admin).post(f"{TASKS}agreed/", {"practice": desk.task.pk})
    add_members(study, [newcomer := make_user("newcomer")], None)
    practice = study.tasks.get(rater__user=newcomer)
    signed_in(admin).post(f"/studies/study/practice/{desk.task.pk}/remove/")
    assert not study.tasks.filter(pk=practice.pk).exists() and len(rows_of(study, "annotations", source="agreed")) == 1
    signed_in(admin).post(f"{TASKS}agreed/", {"practice": desk.task.pk})
    annotate(practice := study.tasks.get(rater__user=newcomer))
    assert [(one["question"], one["isFound"]) for one in Desk(practice).page_data()["reference"]] == [("Who?", False)]


def test_a_change_of_guidelines_is_shown_recorded_and_exported(study, admin, first):
    def change(text):
        fields = {"name": "Study", "guidelines": text, "grouping": "together", "seed": 1}
        assert signed_in(admin).post("/studies/study/settings/", fields).status_code == 302

    one, two = assign(study, first, "one")
    change("Keep this.\nOld rule.")
    annotate(one)
    change("Keep this.\nA slip.")
    change("Keep this.\nNew rule.")
    page = signed_in(first).get(two.get_absolute_url())
    assert page.context["changes"] == [(False, "Old rule."), (True, "New rule.")] and "have changed" in page.text
    change("Changed under an open tab.")
    annotate(two)
    assert [row["version"] for row in rows_of(study, "tasks")] == [1, 2]
    texts = [row["text"] for row in rows_of(study, "guidelines") if not row["type"]]
    assert texts == ["Keep this.\nOld rule.", "Keep this.\nNew rule.", "Changed under an open tab."]
