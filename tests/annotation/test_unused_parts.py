"""A study's pages show only what the study uses, and lead to the pages that have no tab."""

from annotation.assignment.plans import apply_plan
from annotation.planning.reviewing import ValidationDesign
from tests.builders import annotate, assign, make_study, note, set_practice, signed_in, validate


def page(user, path):
    return signed_in(user).get(f"/studies/study/{path}").text


def test_assign_leads_to_the_other_ways_until_there_is_a_preview(study, admin):
    before = page(admin, "assign/")
    assert "assign/grid/" in before
    assert "assign/comparison/" in before
    assert "assign/coverage/" not in before
    fields = {"per_summary": 1, "double_share": 0, "grouping": "together"}
    assert "Other ways to assign" not in signed_in(admin).post("/studies/study/assign/", fields).text


def test_one_system_has_no_comparisons(first, admin):
    make_study(people=[first], systems=["only"])
    assert "assign/comparison/" not in page(admin, "assign/")


def test_reassigning_and_the_task_filters_wait_for_tasks(study, first, admin):
    assert 'name="rebalance"' not in page(admin, "assign/")
    assert 'name="show"' not in page(admin, "tasks/")
    assign(study, first, "one")
    assert 'name="rebalance"' in page(admin, "assign/")
    assert 'name="show"' in page(admin, "tasks/")


def test_without_a_judge_validation_is_of_the_annotators(study, admin):
    form = page(admin, "assign/validation/")
    assert "these judges" not in form
    assert '<input type="hidden" name="people" value="True"' in form
    fields = {"people": "True", "share": 100, "validators": 1}
    assert "Apply this plan" in signed_in(admin).post("/studies/study/assign/validation/", fields).text


def test_adjudication_waits_for_a_second_reading(study, first, second, admin):
    for task in assign(study, first, "one"):
        annotate(task)
    assert "tasks/agreed/" not in page(admin, "tasks/")
    annotate(assign(study, second, "one")[0])
    assert "tasks/agreed/" in page(admin, "tasks/")


def test_qualification_waits_for_practice(study, admin):
    assert "set a pass mark" not in page(admin, "practice/")
    set_practice(study, admin, "one", "Zed")
    assert "set a pass mark" in page(admin, "practice/")


def test_precision_is_shown_and_explained_once_there_are_verdicts(study, task, admin):
    annotate(task, note(task, "Zed"))
    assert "Precision" not in page(admin, "people/")
    apply_plan(study, ValidationDesign(), None)
    validate(study.tasks.get(kind="validate"))
    people = page(admin, "people/")
    assert "Precision is the share" in people
    assert "Decoys" not in people


def test_amounts_wait_for_a_pay_rate(study, task, admin):
    annotate(task)
    assert "Owed" not in page(admin, "people/pay/")
    study.pay_rate = 10
    study.save()
    assert "Owed" in page(admin, "people/pay/")
