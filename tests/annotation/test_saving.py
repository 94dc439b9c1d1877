from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.models import Task
from tests.builders import Desk, annotate, note, signed_in


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"spans": [{"start": 70, "end": 999, "quote": "x"}]}, "outside the text"),
        ({"spans": [{"start": -1, "end": 3, "quote": "Ana"}]}, "outside the text"),
        ({"spans": [{"start": 0, "end": 3, "quote": "Zed"}]}, "does not match the text"),
        ({"spans": []}, "one or two spans"),
        ({"types": [987_654]}, "not a known error type"),
        ({"question": None}, "cannot read"),
    ],
)
def test_a_wrong_note_is_refused_and_the_earlier_one_stays(task, change, message):
    desk, good = Desk(task), note(task, "Zed")
    desk.save("note:1", good)
    reply = desk.save("note:1", good | change)
    assert message in reply["problems"]["note:1"]
    assert reply["entries"]["note:1"]["value"] == good


@pytest.mark.parametrize(("unfinished", "message"), [({"question": " "}, "no question"), ({"types": ()}, "no type")])
def test_an_unfinished_note_is_saved_but_not_submitted(task, unfinished, message):
    desk = Desk(task)
    assert not desk.save("note:1", note(task, "Zed", **unfinished))["problems"]
    reply = desk.submit()
    assert (reply.status_code, message in reply.json()["error"], task.annotations.count()) == (422, True, 0)


def test_no_notes_needs_an_explicit_nothing_confusing(task):
    assert Desk(task).submit().status_code == 422
    assert Desk(task).submit(nothing_confusing=True).status_code == 200


@pytest.mark.parametrize(
    "body", ["", "[]", "{", '{"changes": 1}', '{"changes": {"a b": {}}}', '{"seconds": {"t": -1}}']
)
def test_a_body_that_makes_no_sense_is_refused(task, first, body):
    assert (
        signed_in(first).post(f"{task.get_absolute_url()}save/", body, content_type="application/json").status_code
        == 422
    )


def test_text_that_no_database_can_hold_is_replaced(task):
    annotate(task, note(task, "Zed", question="a\0b\ud800c"))
    assert task.annotations.get().question == "a\ufffdb\ufffdc"


@settings(max_examples=20)
@given(order=st.lists(st.integers(1, 6), min_size=1, max_size=8))
def test_saves_in_any_order_and_any_number_of_times_leave_the_newest(task, order):
    Task.objects.filter(pk=task.pk).update(draft={}, seconds_by_tab={}, active_seconds=0)
    desk = Desk(task)
    for count in order:
        desk.post(
            "save", changes={"comment": {"value": str(count), "clock": {"a": count}}}, seconds={"a": count, "b": 1}
        )
    task.refresh_from_db()
    assert (task.comment, task.active_seconds) == (str(max(order)), max(order) + 1)


def test_a_change_made_without_knowing_of_another_tabs_is_not_taken(task):
    desk = Desk(task)
    desk.save("comment", "from a", {"a": 1})
    assert desk.save("comment", "from b", {"b": 5})["entries"]["comment"]["value"] == "from a"
    assert desk.save("comment", "both", {"a": 1, "b": 6})["entries"]["comment"]["value"] == "both"


def test_a_submit_of_an_older_draft_is_refused(task):
    desk = Desk(task)
    seen = desk.save("note:1", note(task, "Zed"))["revision"]
    Desk(task, "other").save("note:2", note(task, "Ana"))
    assert "another tab" in desk.post("submit", revision=seen).json()["error"]


def test_submitted_work_is_read_only(task):
    annotate(task, note(task, "Zed"))
    assert "was submitted" in Desk(task).save("note:0", None)["problems"]["note:0"]
    assert Desk(task).post("hand-back", reason="No.").status_code == 422


def test_closing_a_study_stops_submissions_but_keeps_words(study, task):
    desk = Desk(task)
    desk.save("note:1", note(task, "Zed"))
    study.status = "closed"
    study.save()
    reply = desk.submit().json()
    assert ("closed" in reply["error"], reply["entries"]["note:1"]["value"]["question"]) == (True, "Who is that?")


def test_submits_at_the_same_moment_make_one_record(transactional_db, task):
    Desk(task).save("note:1", note(task, "Zed"))

    def submit(desk):
        try:
            return desk.submit().status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(submit, [Desk(task) for _ in range(4)])) == [200] * 4
    assert task.annotations.count() == 1
