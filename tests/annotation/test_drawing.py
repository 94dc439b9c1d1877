"""A draw finds what the rules allow, takes the lock only to write, and is right whatever others do meanwhile."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.assignment import drawing, offers, openings
from annotation.assignment.drawing import draw, has_work
from annotation.assignment.pool import close_pool, open_pool
from annotation.crowd import workers
from annotation.lifecycle import changing
from annotation.models import Annotation, Rater, Study, Task, Validation, Worker
from annotation.planning import shortfall
from annotation.planning.annotating import AnnotationDesign, annotators_wanted, fill_together, lacking_of, may_take
from annotation.planning.loading import assignable, load_annotations, load_rules, load_summaries
from annotation.planning.reviewing import (
    ComparisonDesign,
    ValidationDesign,
    may_compare,
    pairs_to_compare,
    plan_validation,
)
from annotation.review.exclusion import exclude_person
from tests.builders import enter, make_study, make_user, open_crowd, signed_in

SYSTEMS = ("alpha-system", "beta-system")


def study_of(books, people, **settings):
    accounts = [make_user(f"person{number}") for number in range(people)]
    study = make_study(books=[f"book{number}" for number in range(books)], people=accounts, **settings)
    return study, list(study.members)


def add_task(rater, summary, status="submitted", marks=0, **fields):
    task = Task.objects.create(study=rater.study, rater=rater, summary=summary, status=status, **fields)
    for _ in range(marks):
        Annotation.objects.create(study=rater.study, task=task, start=0, end=3)
    return task


def read_all(rater, status="submitted"):
    for summary in rater.study.summaries:
        add_task(rater, summary, status, marks=2)


def finish(tasks):
    Task.objects.filter(pk__in=[task.pk for task in tasks]).update(status="submitted", submitted_at=timezone.now())


def worker_in(study, **settings):
    crowd = open_crowd(study, **settings)
    enter(crowd, "someone")
    return Worker.objects.get()


def scatter_work(dice, study, people):
    """In every state. Only the last of the people holds any that is unfinished, so the others may draw."""

    def state(rater):
        statuses = ["submitted"] * 5 + ["returned", "withdrawn", "lapsed"] + ["started"] * 3 * (rater == people[-1])
        return {"status": dice.choice(statuses), "exclusion": dice.choice(["", "", "", "", "task", "outdated"])}

    for summary in study.summaries.order_by("pk"):
        for rater in dice.sample(people, dice.randint(0, 2)):
            add_task(rater, summary, marks=dice.randint(0, 2), **state(rater))
        marks = list(Annotation.objects.filter(task__summary=summary).order_by("pk"))
        for rater in dice.sample(people, dice.randint(0, 2) if marks else 0):
            task = add_task(rater, summary, kind="validate", **state(rater))
            for mark in dice.sample(marks, dice.randint(1, len(marks))):
                Validation.objects.create(task=task, annotation=mark)
        if dice.random() < 0.3:
            other = study.summaries.filter(book=summary.book).exclude(pk=summary.pk).get()
            rater = dice.choice(people)
            add_task(rater, summary, kind="compare", other_summary=other, **state(rater))


def allowed_by_the_plans(rater, design, most):
    """Each thing that they could be given, worked out on the whole study as a plan would."""
    study = rater.study
    rules = load_rules(study)
    rules.people = {rater.pk: rater.name}
    summaries = list(load_summaries(assignable(study)).values())
    if design.kind == "validate":
        plan = plan_validation(rules, load_annotations(study, design, assignable(study)), design, partial=True)
        return {frozenset(assignment.annotations) for assignment in plan}
    if design.kind == "compare":
        pairs = [pair for pair in pairs_to_compare(rules, summaries, design) if may_compare(rules, rater.pk, *pair)]
        ids = [frozenset((first.id, second.id)) for first, second in pairs]
        return {pair for pair in ids if sum(rules.comparers[pair].values()) < design.raters}
    books = annotators_wanted(rules, summaries, design).values()
    if rules.apart:
        lacking = [summary for wanted in books for summary in lacking_of(rules, wanted)]
        return {frozenset([summary.id]) for summary in lacking if may_take(rules, rater.pk, summary)}
    shares = [fill_together(rules, [rater.pk], wanted) for wanted in books]
    return {frozenset(task.summary.id for task in share) for share in shares if 0 < len(share) <= (most or 2)}


def draw_one(rater, most):
    """Named as `allowed_by_the_plans` names it."""
    for shortlist in drawing.look_for_work(rater, most=most):
        with drawing.changing(rater.study) as changes:
            tasks = drawing.take(changes, rater, shortlist)
        assert tasks, "A shortlist that holds nothing costs a needless lock."
        finish(tasks)
        marks = Validation.objects.filter(task__in=tasks).values_list("annotation", flat=True)
        return frozenset(marks or {pk for task in tasks for pk in (task.summary_id, task.other_summary_id) if pk})
    return None


@pytest.mark.parametrize("seed", range(4))
def test_a_person_draws_all_that_the_plans_would_allow_and_nothing_else(db, monkeypatch, seed):
    monkeypatch.setattr(openings, "FIRST_PAGE", 1)
    monkeypatch.setattr(openings, "MOST_NAMED", 3)
    monkeypatch.setattr(offers, "SHORTLIST", 2)
    dice = random.Random(seed)
    study, people = study_of(8, 6, grouping=dice.choice(["together", "apart"]) if seed else "together")
    Study.objects.update(small_team=seed > 1)
    scatter_work(dice, study, people)
    each = 1 + seed % 2
    designs = [
        (AnnotationDesign(each), None),
        (AnnotationDesign(each), 1),
        (ValidationDesign(validators=each, share=dice.choice([0.7, 1])), None),
        (ComparisonDesign(*SYSTEMS, raters=each), None),
    ]
    for design, most in designs:
        with transaction.atomic():
            open_pool(study, design, 60, None)
            for rater in Rater.objects.filter(pk__in=[person.pk for person in people[:3]]):
                while allowed := allowed_by_the_plans(rater, design, most):
                    assert draw_one(rater, most) in allowed
                assert draw_one(rater, most) is None
            transaction.set_rollback(True)


def test_the_room_for_a_task_is_the_same_by_its_book_as_by_the_whole_study(db, monkeypatch):
    study, people = study_of(5, 6)
    scatter_work(random.Random(0), study, people)
    tasks = list(study.tasks.all())
    for designs in ([], [AnnotationDesign(2), ValidationDesign(share=0.6), ComparisonDesign(*SYSTEMS)]):
        for design in designs:
            open_pool(study, design, 60, None)
        by_book = list(map(shortfall.Shortfall(study).has_room_for, tasks))
        with monkeypatch.context() as patch:
            patch.setattr(shortfall, "MOST_BOOKS_ALONE", 0)
            assert by_book == list(map(shortfall.Shortfall(study).has_room_for, tasks))
        assert set(by_book) == {True, False}


@pytest.mark.parametrize("state", ["second readers", "barred"])
def test_a_draw_that_finds_nothing_takes_no_lock_and_no_query_for_each_book(db, monkeypatch, state):
    study, (reader, second, newcomer) = study_of(30, 3)
    read_all(reader)
    if state == "second readers":
        read_all(second, "started")
    open_pool(study, ValidationDesign(), 60, None)
    monkeypatch.setattr(Study, "locked", lambda study: pytest.fail("The study was locked."))
    with CaptureQueriesContext(connection) as queries:
        assert draw(reader if state == "barred" else newcomer) == []
    assert len(queries) < 20
    assert has_work(study) == (state == "barred")


def after_the_search(monkeypatch, action):
    """Once, just before a draw takes the lock or gives up."""
    search = drawing.shortlists

    def search_and_act(*arguments):
        monkeypatch.setattr(drawing, "shortlists", search)
        found = list(search(*arguments))
        action()
        return found

    monkeypatch.setattr(drawing, "shortlists", search_and_act)


def test_work_that_others_took_meanwhile_is_passed_over(db, monkeypatch):
    study, (slow, quick) = study_of(2, 2)
    open_pool(study, AnnotationDesign(), 60, None)
    after_the_search(monkeypatch, lambda: draw(quick))
    assert len(draw(slow)) == 2
    assert Counter(study.tasks.values_list("summary", flat=True)) == {one.pk: 1 for one in study.summaries}


def test_nothing_is_drawn_from_a_pool_that_was_closed_meanwhile(db, monkeypatch):
    study, (reader, validator) = study_of(1, 2)
    read_all(reader)
    for design in (AnnotationDesign(), ValidationDesign()):
        open_pool(study, design, 60, None)
    after_the_search(monkeypatch, lambda: close_pool(study, "validate", None))
    assert draw(validator) == []


def test_an_annotators_second_click_opens_the_task_that_the_first_drew(db, monkeypatch):
    study, (rater,) = study_of(1, 1, systems=["alpha-system"])
    open_pool(study, AnnotationDesign(), 60, None)
    client = signed_in(rater.user)
    after_the_search(monkeypatch, lambda: draw(rater))
    assert client.post("/tasks/draw/", {"study": study.slug}).url == study.tasks.get().get_absolute_url()
    finish(study.tasks.all())
    assert "No task is available" in client.post("/tasks/draw/", {"study": study.slug}, follow=True).text


def test_a_workers_second_click_gets_the_same_task_and_never_a_further_one(db, monkeypatch):
    study, _ = study_of(4, 0, systems=["alpha-system"])
    worker = worker_in(study, tasks_each=2)
    after_the_search(monkeypatch, lambda: workers.next_task_for(Worker.objects.get()))
    assert workers.next_task_for(worker) == study.tasks.get()
    finish(study.tasks.all())
    after_the_search(monkeypatch, lambda: finish([workers.next_task_for(Worker.objects.get())]))
    assert workers.next_task_for(worker) is None
    assert (study.tasks.count(), Worker.objects.get().outcome) == (2, "finished")


@pytest.mark.parametrize(("change", "outcome"), [("excluded", "left"), ("closed", "")])
def test_a_worker_who_is_stopped_during_a_draw_gets_no_completion_code(db, monkeypatch, change, outcome):
    study, _ = study_of(2, 0, systems=["alpha-system"])
    worker = worker_in(study, tasks_each=2)
    finish([workers.next_task_for(worker)])
    changes = {
        "excluded": lambda: exclude_person(Rater.objects.get(), "Too quick.", None),
        "closed": lambda: Study.objects.update(status="closed"),
    }
    after_the_search(monkeypatch, changes[change])
    assert workers.next_task_for(worker) is None
    assert Worker.objects.values_list("outcome", "code").get() == (outcome, "")


def test_people_who_draw_at_once_share_the_validations_out_exactly(transactional_db, monkeypatch):
    monkeypatch.setattr(offers, "SHORTLIST", 1)  # so that they often lose to one another
    study, (reader, *validators) = study_of(4, 6)
    read_all(reader)
    open_pool(study, ValidationDesign(validators=2), 60, None)

    def draw_all(pk):
        rater = Rater.objects.get(pk=pk)
        while tasks := draw(rater):
            finish(tasks)
        connection.close()

    with ThreadPoolExecutor(len(validators)) as pool:
        list(pool.map(draw_all, [rater.pk for rater in validators]))
    assert Counter(Validation.objects.values_list("annotation", flat=True)) == {
        mark.pk: 2 for mark in study.annotations.all()
    }


def draw_and_submit(rater):
    tasks = draw(rater)
    Task.objects.filter(pk__in=[task.pk for task in tasks]).update(status="submitted")
    return tasks


def test_a_validation_pool_that_is_stopped_halfway_is_not_the_first_half_of_the_import(db):
    study, (reader, validator) = study_of(16, 2)
    read_all(reader)
    open_pool(study, ValidationDesign(), 60, None)
    drawn = {draw_and_submit(validator)[0].summary_id for _ in range(16)}
    assert drawn != set(study.summaries.order_by("pk").values_list("pk", flat=True)[:16])


def test_a_small_team_finishes_validating_a_summary_before_it_begins_another(db):
    study, people = study_of(4, 2, small_team=True)
    for person in people:
        read_all(person)
    open_pool(study, ValidationDesign(), 60, None)
    first, second = (draw_and_submit(person)[0].summary for person in people)
    assert first == second


def test_a_worker_is_not_finished_when_work_came_back_while_their_shortlist_was_taken(db, monkeypatch):
    study, (other,) = study_of(3, 1, systems=SYSTEMS[:1])
    enter(open_crowd(study, tasks_each=2, if_short="full"), "someone")
    Task.objects.filter(pk=workers.next_task_for(Worker.objects.get()).pk).update(status="submitted")
    (held,) = draw(other)
    search = drawing.shortlists

    def search_while_the_other_swaps_books(*arguments):
        monkeypatch.setattr(drawing, "shortlists", search)
        found = list(search(*arguments))
        with changing(study) as changes:
            changes.hand_back(held, "No time.")
        assert draw(other)
        return found

    monkeypatch.setattr(drawing, "shortlists", search_while_the_other_swaps_books)
    assert workers.next_task_for(Worker.objects.get()).summary == held.summary
