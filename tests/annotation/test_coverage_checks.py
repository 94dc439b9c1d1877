"""People's checks of coverage, under plans and the pool."""

import pytest

from annotation.assignment.drawing import draw
from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import open_pool
from annotation.assignment.progress import totals_by_kind
from annotation.crowd.pay import accounts_of
from annotation.desk.reopening import put_back, reopen_tasks
from annotation.lifecycle import changing
from annotation.models import Study
from annotation.planning.checking import CoverageDesign
from annotation.review.exclusion import exclude_tasks, restore_tasks
from annotation.studies.setup import create_study
from summarization.errors import Refused
from tests.builders import Desk, annotate, assign, exported, import_files, make_study, rows_of, signed_in
from tests.scoring.covered import edit_events, measure, told_study

SYSTEMS = {"opening": range(4), "whole": range(16)}


@pytest.fixture
def study(model, first, second):
    study = told_study(["one", "two"], SYSTEMS, people=[first, second])
    measure(study, model)
    return study


def check(task, told=range(4)):
    desk = Desk(task)
    events = desk.page_data()["events"]
    changes = {
        event["key"]: {"value": {"sentence": index if index in told else None}, "clock": {"tab": 1}}
        for index, event in enumerate(events)
    }
    assert not desk.post("save", changes=changes).json()["problems"]
    assert desk.submit().status_code == 200


def progress(study):
    (row,) = totals_by_kind(study)
    return row.done, row.total


def a_task(study):
    apply_plan(study, CoverageDesign(), None)
    return study.tasks.get(summary__book__key="one", summary__system__name="opening")


def test_a_plan_keeps_a_books_summaries_together_and_the_agreement_is_shown(study, admin, researcher):
    client = signed_in(admin)
    form = {"share": 100, "raters": 1}
    plan = client.post("/studies/study/assign/coverage/", form).context["plan"]
    client.post("/studies/study/assign/coverage/", form | {"apply": plan.fingerprint})
    assert len(set(study.tasks.values_list("rater", "summary__book"))) == 2
    assert apply_plan(study, CoverageDesign(), None) == 0
    for task in study.tasks.filter(summary__system__name="opening"):
        assert Desk(task).page_data()["events"][0].keys() == {"key", "text"}
        check(task, range(6))
    assert progress(study) == (2, 4)
    figures = signed_in(researcher).get("/studies/study/results/coverage/").context["figures"]
    model, summaries, same, kappa, by_model, by_people = figures[-1].rows[0].values
    assert (model, summaries, same.value, by_model, by_people) == ("test-model", 2, 87.5, 25, 37.5)
    assert kappa.value == pytest.approx((0.875 - 0.5625) / (1 - 0.5625))

    copy = create_study(Study(slug="copy", name="Copy"))
    import_files(copy, {"study.zip": exported(study, "all")})
    assert rows_of(copy, "coverage") == rows_of(study, "coverage")


@pytest.mark.once
def test_people_become_the_basis_once_they_have_checked_enough(model, first, researcher):
    study = told_study([f"book{n}" for n in range(5)], {"opening": range(4)}, people=[first])
    measure(study, model)
    apply_plan(study, CoverageDesign(), None)
    client = signed_in(researcher)
    for task in study.tasks.all():
        assert "model-labelled" in client.get("/studies/study/results/coverage/").text
        check(task, range(8))
    figure = client.get("/studies/study/results/coverage/").context["figures"][0]
    assert (figure.caveat, figure.rows[0].values[1].value) == ("Coverage was checked by annotators.", 50)


def test_nobody_annotates_a_book_after_its_events_even_in_a_small_team(study, first):
    Study.objects.update(small_team=True)
    study.refresh_from_db()
    task = a_task(study)
    for own in task.rater.tasks.all():
        check(own)
    with pytest.raises(Refused, match="key events"):
        assign(study, task.rater.user, "one")


@pytest.mark.once
def test_annotators_of_a_book_do_not_get_its_events(study, first):
    for task in assign(study, first, "one"):
        annotate(task)
    apply_plan(study, CoverageDesign(), None)
    assert not study.tasks.filter(kind="coverage", rater__user=first, summary__book__key="one").exists()


def test_an_edit_keeps_the_pay_and_puts_the_work_back_into_the_pool(study, first, researcher):
    open_pool(study, CoverageDesign(), 60, None)
    rater = study.raters.get(user=first)
    while drawn := draw(rater):
        check(drawn[0])
    assert progress(study) == (4, 4)
    edit_events(study, researcher, **{"form-0-text": ""})
    assert progress(study) == (2, 4)
    (account,) = accounts_of(study)
    assert (account.tasks, account.is_usually_paid) == (4, True)
    while drawn := draw(rater):
        check(drawn[0])
    assert progress(study) == (4, 4)
    assert len(rows_of(study, "coverage", rater="humans")) == 2 * 16 + 2 * 15
    assert [row["status"] for row in rows_of(study, "tasks")].count("outdated") == 2
    import_files(create_study(Study(slug="copy", name="Copy")), {"study.zip": exported(study, "all")})


@pytest.mark.parametrize("is_reopened", [True, False])
def test_work_that_comes_back_after_an_edit_is_out_of_date_too(study, researcher, is_reopened):
    task = a_task(study)
    check(task)
    own = study.tasks.filter(pk=task.pk)
    reopen_tasks(study, own, None) if is_reopened else exclude_tasks(study, own, "Rushed.", None)
    assert not rows_of(study, "coverage", rater="humans")
    edit_events(study, researcher, **{"form-0-text": ""})
    (put_back if is_reopened else restore_tasks)(study, own, None)
    assert (own.get().exclusion, progress(study)) == ("outdated", (0, 4))


def test_an_edit_under_an_open_page_loses_no_answer(study, researcher):
    desk = Desk(a_task(study))
    keys = [event["key"] for event in desk.page_data()["events"]]
    edit_events(study, researcher, **{"form-0-text": "MARK0 in other words."})
    for key in keys:
        assert not desk.save(key, {"sentence": 1})["problems"]
    assert desk.save(keys[0], {"sentence": 16})["problems"]
    assert "reload" in desk.submit().json()["error"]
    desk.save(desk.page_data()["events"][0]["key"], {"sentence": None})
    assert desk.submit().status_code == 200
    assert sum(row["told"] for row in rows_of(study, "coverage", rater="humans")) == 15


def test_a_list_is_not_discarded_under_someones_work(study, researcher, model):
    task = a_task(study)
    Desk(task).page_data()
    edit_events(study, researcher, discard="")
    assert progress(study) == (0, 4)
    check(task)
    edit_events(study, researcher, discard="")
    assert progress(study) == (0, 2)
    model.seen.clear()
    measure(study, model)
    assert "<book>" in model.seen[0].prompt
    study.raters.exclude(pk=task.rater_id).update(is_member=False)
    assert apply_plan(study, CoverageDesign(), None) == 4


def test_a_check_that_was_taken_back_can_be_put_back_for_its_pay_after_a_discard(study, researcher):
    task = a_task(study)
    check(task)
    own = study.tasks.filter(pk=task.pk)
    reopen_tasks(study, own, None)
    with changing(study) as changes:
        changes.withdraw(own)
    edit_events(study, researcher, discard="")
    put_back(study, own, None)
    assert sum(account.tasks for account in accounts_of(study)) == 1
    assert not rows_of(study, "coverage", rater="humans")


def test_key_events_and_coherence_are_kept_apart_across_studies(study, first, second):
    other = make_study("other", (), [first, second])
    other.systems.set(study.systems.all())
    assign(other, first, "one")
    assert a_task(study).rater.user == second
    with pytest.raises(Refused, match="key events"):
        assign(other, second, "one")
