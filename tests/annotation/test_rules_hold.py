"""Any sequence of plans, top-ups, moves and work keeps the rules, in the database."""

import random
from collections import defaultdict
from contextlib import suppress

import pytest

from annotation.assignment import by_hand
from annotation.assignment.plans import apply_plan
from annotation.desk import reopening, work
from annotation.models import Task, Validation
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.studies.members import add_members
from summarization.errors import Refused
from summarization.models import Book
from tests.builders import add_summaries, make_study, make_user, note


def do_task(task):
    if task.kind == "annotate":
        clock = {
            "tab": task.revision + 1,
            **{k: v for k, v in task.draft.get("note:1", {}).get("clock", {}).items() if k != "tab"},
        }
        work.save_draft(
            task, {"note:1": {"value": note(task, "Zed", question=f"{task.revision}?"), "clock": clock}}, {}
        )
        work.submit_task(task, task.revision)
    else:
        work.open_task(task)


def moves(study, dice):
    def some(tasks):
        ids = list(tasks.order_by("pk").values_list("pk", flat=True))
        return study.tasks.filter(pk__in=dice.sample(ids, min(len(ids), dice.randint(1, 3))))

    def person():
        return dice.choice(list(study.members))

    def each_unfinished(action):
        return [action(task) for task in some(study.tasks.filter(status__in=Task.UNFINISHED))]

    return [
        lambda: add_members(study, [make_user(f"late{dice.random()}")], None),
        lambda: add_summaries(study, [f"late{dice.random()}"]),
        lambda: apply_plan(
            study, AnnotationDesign(dice.randint(1, 2), dice.choice([0, 0.5]), dice.random() < 0.3), None
        ),
        lambda: apply_plan(study, ValidationDesign(validators=dice.randint(1, 2)), None, ongoing=dice.random() < 0.5),
        lambda: apply_plan(study, ComparisonDesign("alpha-system", "beta-system", 0.3), None),
        lambda: by_hand.assign_books(study, person(), [dice.choice(list(Book.objects.all())).pk], None),
        lambda: by_hand.move_tasks(
            study, some(study.tasks.filter(kind=dice.choice(["annotate", "validate"]))), person(), None
        ),
        lambda: by_hand.withdraw_tasks(study, some(study.tasks.all()), None),
        lambda: reopening.reopen_tasks(study, some(study.tasks.all()), None),
        lambda: each_unfinished(lambda task: work.hand_back(task, "No time.")),
        *[lambda: each_unfinished(do_task)] * 6,
    ]


def check_rules(study):
    held = defaultdict(list)
    for task in study.tasks.select_related("summary"):
        held[task.rater_id, task.summary.book_id].append(task)
    for tasks in held.values():
        annotating = [task for task in tasks if task.kind == "annotate"]
        assert len(annotating) <= (1 if study.grouping == "apart" else 2)
        assert study.small_team or len(annotating) in (0, len(tasks))
        seen_with_marks = {task.summary_id for task in tasks if task.kind == "validate"}
        assert not [task for task in annotating if task.is_unfinished and task.summary_id in seen_with_marks]
    given = Validation.objects.filter(annotation__standing__in=["current", "replaced"])
    triples = list(given.values_list("annotation", "task__rater", "annotation__task__rater"))
    assert len(set(triples)) == len(triples)
    assert all(validator != author for _, validator, author in triples)


@pytest.mark.parametrize("seed", [*range(3), *(pytest.param(n, marks=pytest.mark.once) for n in range(3, 10))])
def test_every_rule_holds_after_every_step(db, seed):
    dice = random.Random(seed)
    people = [make_user(f"person{n}") for n in range(dice.randint(2, 6))]
    books = [f"book{n}" for n in range(dice.randint(1, 4))]
    options = {"grouping": ["together", "apart"][seed % 2], "small_team": seed % 4 > 1, "decoys": seed > 7}
    study = make_study(books=books, people=people, seed=seed, **options)
    apply_plan(study, AnnotationDesign(), None)
    steps = moves(study, dice)
    for _ in range(50):
        begun = set(study.tasks.exclude(status="assigned").values_list("pk", "rater"))
        with suppress(Refused):
            dice.choice(steps)()
        check_rules(study)
        assert begun <= set(study.tasks.values_list("pk", "rater"))
    assert study.annotations.exists()
