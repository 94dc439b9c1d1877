"""Whatever people do, in any order, every page and export gives the same counts, and no word is lost."""

import re
from collections import Counter

import pytest

from annotation import lifecycle
from annotation.assignment.drawing import has_work
from annotation.models import Annotation, Preference, Validation
from tests.annotation.world import KINDS, REWARD, World
from tests.builders import rows_of

STEPS = 90
NEIGHBOURS_STEPS = 20  # in a study with the same book keys and system names
SEEDS = (10, 14)  # between them they reach every change of state
NOT_LOGGED = {"begin", "submit", "draw", "enter", "continue_as_worker", "walk_away", "stop"}


def allowed_changes():
    """From the table in the module's docstring. Imports and judges have tests of their own."""
    changes = set()
    for name, sources, target in re.findall(r"^\| ([a-z ]+?) +\| ([a-z, ]+?) +\| (\w+) +\|$", lifecycle.__doc__, re.M):
        if name != "take in":
            changes |= {(source, target) for source in sources.split(", ")}
    return changes


class Watcher:
    def __init__(self, world):
        self.tasks = world.study.tasks
        self.states = self.read()
        self.changes = []

    def read(self):
        return dict(self.tasks.values_list("key", "status"))

    def look(self):
        before, self.states = self.states, self.read()
        for key in before | self.states:
            change = before.get(key, "new"), self.states.get(key, "deleted")
            if change[0] != change[1]:
                self.changes.append(change)


def listed_under_tasks(world, show):
    tasks = world.page("tasks/", show=show).context["page"].paginator.object_list
    return [task for task in tasks if task.purpose == "work"]


def check_the_counts(world):
    study, members = world.study, set(world.study.members)
    overview = world.page("").context
    totals = {row.kind: row for row in overview["totals"]}
    listed = {show: listed_under_tasks(world, show) for show in ("submitted", "excluded", "extra", "reopened")}
    listed["counted"] = [task for task in listed["submitted"] if task not in listed["excluded"] + listed["extra"]]
    in_hand = Counter(task.kind for task in listed_under_tasks(world, "unfinished") if task.rater in members)
    exported = [row for row in rows_of(study, "tasks") if row["status"] != "practice"]

    for status in ("counted", "excluded", "extra", "reopened"):
        on_the_page = Counter((task.rater.name, task.kind) for task in listed[status])
        assert on_the_page == Counter((row["rater"], row["kind"]) for row in exported if row["status"] == status)
    counted = Counter(task.kind for task in listed["counted"])
    assert counted == Counter({kind: row.done for kind, row in totals.items()})
    assert in_hand == Counter(
        {kind: row.total - row.done - row.unassigned - row.pooled for kind, row in totals.items()}
    )
    assert len(rows_of(study, "readings")) == counted["annotate"]
    assert len(rows_of(study, "comparisons")) == counted["compare"]
    assert overview["extra"] == len(listed["extra"])

    done = Counter(task.rater.name for task in listed["submitted"])
    accounts = world.page("people/pay/").context["accounts"]
    people = rows_of(study, "people")
    assert done == Counter({account.rater.name: account.tasks for account in accounts})
    assert done == Counter({row["rater"]: row["tasks"] for row in rows_of(study, "pay")})
    check_the_pay(world, accounts)
    assert done == Counter({row["rater"]: row["done"] for row in people})
    for worker in world.page("people/crowd/").context["page"]:
        assert worker.done == done[worker.rater.name]
        assert world.workers[worker.rater_id].get("/work/").context["done"] == worker.done
    precision = {row["rater"]: row["precision"] for row in rows_of(study, "precision")}
    assert [row["precision"] for row in people] == [precision.get(row["rater"]) for row in people]
    return totals


def check_the_pay(world, accounts):
    """Each submitted task is owed once, at the rate at which it was begun."""
    for account in accounts:
        rater = account.rater
        submitted = rater.tasks.filter(purpose="work", status="submitted")
        assert account.earned == sum(world.rates[task.pk] for task in submitted)
        paid = world.marked_paid[rater.pk]
        if rater.pk in world.workers:
            code = world.workers[rater.pk].get("/work/").context["code"]
            if code == world.study.crowd.finished_code and rater.pk not in world.codes:
                assert rater.tasks.filter(purpose="work").exclude(submitted_at=None).exists() and not paid
                world.codes[rater.pk] = code
            assert code == world.codes.get(rater.pk, code)
            assert code != world.study.crowd.screened_out_code or not submitted.exists()
        paid += REWARD if rater.pk in world.codes else 0
        assert (account.paid, account.owed) == (paid, max(0, account.earned - paid))


def check_against_the_designs(world, totals):
    covered, done = world.times_covered(), world.times_covered(["submitted"])
    is_complete = {kind: kind not in totals or totals[kind].done == totals[kind].total for kind in KINDS}
    for kind in world.planned:
        wanted = world.wanted[kind]
        assert max(covered[kind], default=0) <= wanted + world.surplus, kind
        if is_complete[kind] and (kind != "validate" or is_complete["annotate"]):
            assert min(done[kind], default=wanted) >= wanted, kind
        if kind != "validate":
            lacking = sum(max(0, wanted - times) for times in covered[kind])
            where = (0, lacking) if kind in world.study.pooled_kinds else (lacking, 0)
            assert (totals[kind].unassigned, totals[kind].pooled) == where, kind
    assert has_work(world.study) == any(row.pooled for row in totals.values())


def check_the_work(world):
    study = world.study
    work = study.tasks.filter(purpose="work")
    if not study.small_team:
        books = work.values_list("rater", "summary__book")
        assert not set(books.filter(kind="annotate")) & set(books.exclude(kind="annotate"))
        late = work.filter(kind="annotate", status="submitted", exclusion="extra", rater__in=study.members)
        for task in late:
            others = work.filter(summary=task.summary, kind="annotate").covered()
            assert others.count() >= world.wanted["annotate"], "Late work must take a place that is free."
    stored = {
        *Annotation.objects.values_list("task", "question"),
        *Validation.objects.values_list("task", "comment"),
        *Preference.objects.values_list("task", "reason"),
    }
    assert set(world.words.items()) <= stored


def live_through(seed):
    """Returns the changes of state that came up."""
    world, neighbour = World(seed), World(seed + 100)
    theirs = neighbour.exports()
    watcher = Watcher(world)
    world.after_request = watcher.look
    for step in range(1, STEPS + 1):
        if step == STEPS // 2:
            assert neighbour.exports() == theirs
            ours = world.exports()
            neighbour.import_again()
            for _ in range(NEIGHBOURS_STEPS):
                neighbour.step()
            assert world.exports() == ours
            theirs = neighbour.exports()
        changes, events = len(watcher.changes), world.study.events.count()
        action = world.step()
        print(seed, action, watcher.changes[changes:])
        has_changed, is_logged = len(watcher.changes) > changes, world.study.events.count() > events
        if not (has_changed or is_logged):
            continue
        assert is_logged or action in NOT_LOGGED
        totals = check_the_counts(world)
        check_against_the_designs(world, totals)
        check_the_work(world)
    assert neighbour.exports() == theirs
    # One request can hand a task back and find that it is replaced.
    changes = set(watcher.changes) - {("assigned", "withdrawn")}
    assert changes <= allowed_changes()
    return changes


def test_the_counts_agree_after_every_step(db):
    assert ("started", "submitted") in live_through(6)  # which has no pool


@pytest.mark.once
def test_they_agree_through_every_change_of_state(db):
    changes = set().union(*map(live_through, SEEDS))
    assert changes == allowed_changes()
