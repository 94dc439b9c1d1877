import pytest

from annotation.assignment.plans import apply_plan
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ValidationDesign
from annotation.review.qualification import decide
from annotation.studies.members import add_members
from tests.builders import Desk, annotate, assign, make_user, note, set_practice, signed_in

PAGE = "/studies/study/people/qualification/"


@pytest.fixture
def practised(study, admin, first, second):
    """The first person finds one of two sentences. The second says that nothing is confusing."""
    set_practice(study, admin, "one", "Zed", "for good")
    one, two = (study.tasks.get(rater__user=user, purpose="practice") for user in (first, second))
    annotate(one, note(one, "by night"))
    annotate(two)
    return one


def set_gate(admin, gate, mark=25):
    return signed_in(admin).post(PAGE, {"require_practice": "on", "gate": gate, "pass_mark": mark}, follow=True)


def states(study):
    return list(study.raters.filter(is_member=True).values_list("qualification", flat=True))


def test_nothing_confusing_does_not_pass_and_the_admin_sees_what_each_mark_would_do(study, admin, second, practised):
    assert "You found 1 of the 2 sentences" in Desk(practised).client.get(practised.get_absolute_url()).text
    task = assign(study, second, "two")[0]
    marks = set_gate(admin, "mark").context["marks"]
    assert (60, 1, 1) in marks and (70, 0, 2) in marks
    assert states(study) == ["passed", "failed"]
    assert signed_in(second).get(task.get_absolute_url()).status_code == 404
    assert "did not pass" in signed_in(second).get("/tasks/").text
    assert apply_plan(study, AnnotationDesign(), None) == 2
    set_gate(admin, "")
    assert states(study) == ["", ""]


def test_a_new_mark_spares_those_who_have_begun_and_those_decided_by_hand(study, admin, first, second, practised):
    set_gate(admin, "hand")
    task = assign(study, first, "two")[0]
    assert states(study) == ["pending", "pending"]
    assert signed_in(first).get(task.get_absolute_url()).status_code == 302
    set_gate(admin, "mark")
    annotate(task)
    decision = f"/studies/study/people/{study.raters.get(user=second).pk}/qualify/"
    signed_in(admin).post(decision, {"verdict": "passed"})
    set_gate(admin, "mark", 100)
    assert states(study) == ["passed", "passed"]
    signed_in(admin).post(decision, {"verdict": ""})
    assert states(study) == ["passed", "failed"]


def test_an_ongoing_plan_replaces_a_validator_who_fails(study, admin, first, second, practised):
    set_gate(admin, "hand")
    decide(study.raters.get(user=first), "passed", admin)
    decide(study.raters.get(user=second), "passed", admin)
    task = assign(study, first, "two")[0]
    annotate(task, note(task, "Zed"))
    apply_plan(study, ValidationDesign(), None, ongoing=True)
    add_members(study, [make_user("third")], None)
    decide(study.raters.get(user=second), "failed", admin)
    assert study.tasks.filter(kind="validate", status="assigned", rater__user__username="third").exists()
