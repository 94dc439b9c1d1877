"""A study in which annotators, crowd workers and an admin act at random, all through its pages."""

import random
import re
from collections import Counter
from decimal import Decimal

from django.db.models import Q

from annotation.crowd.entry import open_entry
from annotation.models import Crowd, Task, Worker
from plothole.accounts.people import update_person
from plothole.exchange.exports.table import TABLES
from tests.builders import (
    TEXT,
    Desk,
    enter,
    exported,
    import_files,
    leave_alone,
    make_study,
    make_user,
    note,
    person_in,
    set_practice,
    signed_in,
)

REWARD = Decimal(5)
KINDS = ("annotate", "validate", "compare")


class World:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.is_pooled = seed % 3 > 0
        self.is_ongoing = seed % 2 == 0
        self.wanted = {"annotate": self.dice.choice([1, 1, 2]), "validate": self.dice.choice([1, 1, 2]), "compare": 1}
        self.people = [make_user(f"person-{seed}-{number}") for number in range(5)]
        self.study = make_study(
            f"world-{seed}",
            ["one", "two", "practice"],
            self.people,
            text=f"{TEXT} This is world {seed}.",
            seed=seed,
            grouping=self.dice.choice(["together", "apart"]),
            small_team=self.dice.random() < 0.3,
            decoys=self.dice.random() < 0.3,
            pay_rate=Decimal(2),
            pay_unit="task",
        )
        self.admin = person_in(self.study, f"admin-{seed}", "admin", "researcher")
        self.client = signed_in(self.admin)
        self.rate = Decimal(2)
        self.rates = {}  # at which each task was begun
        self.codes = {}  # the completion codes that workers have seen, by rater
        self.marked_paid = Counter()
        self.workers = {}  # each one's client, by rater
        self.planned = set()
        self.words = {}  # the last that were submitted, by task
        self.surplus = 0  # tasks that were counted again though someone else had taken their place
        self.after_request = lambda: None
        set_practice(self.study, self.admin, "practice", "Zed")
        Crowd.objects.filter(pk=open_entry(self.study, None).pk).update(tasks_each=3, reward=REWARD)
        self.plan("annotate")

    def step(self):
        """Returns the name of what was done."""
        weights = {
            self.plan: 4,
            self.begin: 4,
            self.submit: 9,
            self.hand_back: 3,
            self.take_back: 1,
            self.swap_on_the_grid: 2,
            self.move: 2,
            self.withdraw: 2,
            self.reopen: 3,
            self.send_back: 1,
            self.put_back: 2,
            self.exclude: 1,
            self.exclude_person: 1,
            self.count_again: 2,
            self.remove: 1,
            self.toggle_account: 1,
            self.qualify: 1,
            self.bring_everyone_back: 2,
            self.change_the_rate: 1,
            self.pay: 1,
            self.import_again: 1,
        }
        if self.is_pooled:
            weights |= {self.draw: 8, self.enter: 2, self.continue_as_worker: 5, self.walk_away: 5, self.stop: 1}
        (action,) = self.dice.choices(list(weights), list(weights.values()))
        action()
        for pk in self.study.tasks.filter(Q(revision__gt=0) | Q(status="submitted")).values_list("pk", flat=True):
            self.rates.setdefault(pk, self.rate)
        return action.__name__

    def page(self, path, **query):
        return self.client.get(self.study.get_absolute_url() + path, query)

    def post(self, path, **fields):
        return self.checked(self.client.post(self.study.get_absolute_url() + path, fields))

    def checked(self, response):
        assert response.status_code in (200, 302, 422)
        self.after_request()
        return response

    def pick(self, tasks):
        """One or none. Each status is as likely as any other, so that the rare ones come up."""
        statuses = sorted(set(tasks.values_list("status", flat=True)))
        if not statuses:
            return []
        return [self.dice.choice(tasks.filter(status=self.dice.choice(statuses)).order_by("pk"))]

    def pick_work(self, *statuses, **filters):
        return self.pick(self.study.tasks.filter(purpose="work", status__in=statuses, **filters))

    def pick_doable(self):
        return self.pick_work("assigned", "started", "lapsed", rater__in=self.study.members)

    def anyone(self):
        return self.dice.choice(self.study.raters.exclude(user=self.admin))

    def teammate(self):
        return self.dice.choice(self.study.team or self.study.raters.filter(user__in=self.people))

    # Annotators and workers

    def begin(self):
        for task in self.pick_doable():
            self.checked(Desk(task).client.get(task.get_absolute_url()))

    def submit(self):
        for task in self.pick_doable():
            desk, words = Desk(task), f"Words {self.dice.random()}"
            for key, value in self._answers(task, words).items():
                assert not desk.save(key, value)["problems"]
            self.after_request()
            assert self.checked(desk.submit()).status_code == 200
            self.words[task.pk] = words

    def _answers(self, task, words):
        if task.kind == "annotate":
            return {"note:1": note(task, "Zed", question=words)}
        if task.kind == "compare":
            return {criterion: {"choice": "a", "reason": words} for criterion in self.study.protocol.criteria}
        verdict = {"verdict": self.dice.choice(["agree", "partial", "disagree"]), "reasons": [], "comment": words}
        return {item.key.hex: verdict for item in task.validations.all()}

    def hand_back(self):
        for task in self.pick_doable():
            assert self.checked(Desk(task).post("hand-back", reason="No time.")).status_code == 200

    def take_back(self):
        for task in self.pick_work("submitted", rater__in=self.study.members):
            self.checked(Desk(task).post("take-back"))

    def draw(self):
        client = signed_in(self.teammate().user)
        self._follow(client, client.post("/tasks/draw/", {"study": self.study.slug}))

    def enter(self):
        outside_id = f"worker{len(self.workers)}"
        client = self.checked(enter(self.study.crowd, outside_id)).client
        for worker in Worker.objects.filter(crowd__study=self.study, outside_id=outside_id):
            self.workers[worker.rater_id] = client
            practice = worker.rater.tasks.get()
            self.checked(Desk(practice).submit(nothing_confusing=True))

    def continue_as_worker(self):
        if self.workers:
            client = self.dice.choice(list(self.workers.values()))
            self._follow(client, client.post("/work/"))

    def stop(self):
        if self.workers:
            self.checked(self.dice.choice(list(self.workers.values())).post("/work/", {"give-up": ""}))

    def _follow(self, client, response):
        self.checked(response)
        if self.dice.random() < 0.8:
            self.checked(client.get(response.url))

    def walk_away(self):
        for task in self.pick_work("assigned", "started", assigned_by="pool"):
            leave_alone(task.rater)
            self.checked(self.page(""))
            held = task.rater.tasks.filter(status__in=Task.UNFINISHED, assigned_by="pool")
            assert not held.filter(kind__in=self.study.pooled_kinds).exists()

    # The admin

    def plan(self, kind=None):
        is_first = kind is not None
        kind = kind or self.dice.choice(KINDS)
        path, fields = self._plan_form(kind)
        if self.is_pooled and (is_first or self.dice.random() < 0.85):
            fields |= {"pool": "on", "apply": "pool"}
        elif preview := self.post(path, **fields).context.get("plan"):
            fields["apply"] = preview.fingerprint
        else:
            return
        assert self.post(path, **fields).status_code == 302
        self.planned.add(kind)
        if "pool" not in fields:
            left = self.study.tasks.filter(kind=kind, purpose="work", status__in=Task.UNFINISHED)
            assert not left.exclude(rater__in=self.study.members).exists()

    def _plan_form(self, kind):
        wanted = self.wanted[kind]
        if kind == "annotate":
            fields = {"per_summary": wanted, "double_share": 0, "grouping": self.study.grouping}
            return "assign/", fields | {"rebalance": self.dice.random() < 0.3}
        if kind == "validate":
            return "assign/validation/", {
                "people": True,
                "share": 100,
                "validators": wanted,
                "ongoing": self.is_ongoing,
            }
        first, second = self.study.systems.values_list("pk", flat=True)
        return "assign/comparison/", {"system_a": first, "system_b": second, "share": 100, "raters": wanted}

    def _act_on(self, tasks, action, **fields):
        return self.post("tasks/", action=action, task=[task.pk for task in tasks], **fields)

    def swap_on_the_grid(self):
        for task in self.pick_work("assigned", "started", "returned", "lapsed", kind="annotate"):
            book = task.summary.book_id
            self.post("assign/grid/", was=f"{task.rater_id}:{book}", cell=f"{self.teammate().pk}:{book}")
            self._allow_for_a_further_reader()

    def _allow_for_a_further_reader(self):
        """A tick on a book that lacks nothing adds one, as the admin asks."""
        self.surplus += max(0, max(self.times_covered()["annotate"]) - self.wanted["annotate"] - self.surplus)

    def move(self):
        tasks = self.pick_work("assigned", "started", "returned")
        before = self.study.raters.filter(tasks__summary__in=[task.summary_id for task in tasks])
        self._act_on(tasks, "move", person=self.dice.choice([self.teammate(), *before]).pk)

    def withdraw(self):
        self._act_on(self.pick_work(*Task.Status.values), "withdraw")

    def reopen(self):
        self._act_on(self.pick_work("submitted", "returned"), "reopen")

    def send_back(self):
        for task in self.pick_work("submitted"):
            self.post(f"tasks/{task.pk}/", text="Look again.", **{"send-back": ""})

    def put_back(self):
        self._act_on(
            self.pick_work("started", "returned", "withdrawn", "lapsed", submitted_at__isnull=False), "put-back"
        )

    def exclude(self):
        self._act_on(self.pick_work("submitted"), "exclude", reason="Rushed")

    def exclude_person(self):
        self.post(f"people/{self.anyone().pk}/exclude/", reason="Rushed")

    def count_again(self):
        self.page("log/")  # which shows the messages so far
        if rater := self.study.raters.exclude(exclusion_reason="").first():
            self.post(f"people/{rater.pk}/exclude/", restore="")
        else:
            self._act_on(self.pick(self.study.tasks.filter(status="submitted").exclude(exclusion="")), "restore")
        self.surplus += sum(map(int, re.findall(r"(\d+) of these tasks", self.page("log/").text)))

    def remove(self):
        self.post(f"people/{self.anyone().pk}/remove/")

    def qualify(self):
        self.post(f"people/{self.anyone().pk}/qualify/", verdict=self.dice.choice(["failed", "passed"]))

    def toggle_account(self):
        person = self.dice.choice(self.people)
        person.is_active = not person.is_active
        update_person(person, ["is_active"], self.admin)
        self.after_request()

    def bring_everyone_back(self):
        for person in self.people:
            if not person.is_active:
                person.is_active = True
                update_person(person, ["is_active"], self.admin)
                self.after_request()
        for rater in self.study.raters.filter(qualification="failed"):
            self.post(f"people/{rater.pk}/qualify/", verdict="")
        gone = self.study.raters.filter(user__in=self.people, is_member=False)
        self.post("people/", people=list(gone.values_list("user", flat=True)))

    def change_the_rate(self):
        self.rate = Decimal(self.dice.randint(1, 9))
        fields = {"save": "", "pay_rate": self.rate, "pay_unit": "task", "currency": "$"}
        if self.dice.random() < 0.25:
            fields["reprices"] = "on"
            self.rates.clear()
        assert self.post("people/pay/", **fields).status_code == 302

    def pay(self):
        """Everyone, and the form is sent twice."""
        page = self.post("people/pay/mark/", rater=list(self.study.raters.values_list("pk", flat=True)))
        if page.status_code == 200:
            amounts = {account.rater.pk: account.owed for account in page.context["accounts"]}
            self.marked_paid.update(amounts)
            lines = [f"{rater}:{amount}" for rater, amount in amounts.items()]
            for _ in range(2):
                self.post("people/pay/mark/", amount=lines, last_seen=page.context["last_seen"])

    def import_again(self):
        """With another label and a source, under the keys and names that every world has."""
        extra = {"genre": f"genre {self.dice.random()}", "book_text": f"The source in {self.study}."}
        rows = [
            {"book": summary.book.key, "system": summary.system.name, "summary": summary.text} | extra
            for summary in self.study.summaries
        ]
        import_files(self.study, {"rows.json": rows})

    def exports(self):
        return {table: exported(self.study, table) for table in [*TABLES, "report"]}

    def times_covered(self, statuses=("assigned", "started", "submitted")):
        """For each piece of work that the designs ask for. It reads the rows, and none of the product's rules."""
        members = set(self.study.members)
        tasks = self.study.tasks.filter(purpose="work", status__in=statuses, exclusion="").select_related("rater")
        tasks = [task for task in tasks if task.status == "submitted" or task.rater in members]
        summaries = self.study.summaries.exclude(book__key="practice")
        books = {summary.book_id for summary in summaries}
        marks = self.study.annotations.filter(standing="current", task__purpose="work")
        marks = marks.filter(task__status="submitted", task__exclusion="")
        readings = [task.summary_id for task in tasks if task.kind == "annotate"]
        pairs = [task.summary.book_id for task in tasks if task.kind == "compare"]
        return {
            "annotate": [readings.count(summary.pk) for summary in summaries],
            "validate": [mark.validations.filter(task__in=tasks).count() for mark in marks],
            "compare": [pairs.count(book) for book in books],
        }
