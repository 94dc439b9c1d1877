"""Any mix of what people do to a run, against a server that keeps its own bill and counts more tokens than we do."""

import random
from contextlib import suppress

import pytest

from summarization.errors import Refused
from summarization.models import Provider, Run, Summary
from summarization.runs import execution
from summarization.runs.control import cancel_run
from summarization.runs.engine import execute
from summarization.runs.leases import wake
from tests.builders import make_book, signed_in
from tests.model_server import LOST, Say, error
from tests.processes import wait_until
from tests.summarization.running import prepare, summarize

PRICES = {"input_price": 10, "output_price": 30}
STEPS = 24


class Researcher:
    def __init__(self, model, client, dice, kind):
        self.model, self.client, self.dice = model, client, dice
        self.provider = Provider.objects.create(
            kind=kind, model="test-model", base_url=model.url, context_window=model.window, **PRICES
        )
        self.books = [make_book("book0", 12)]
        self.budget = dice.uniform(0.1, 0.6)
        self.run = prepare(self.provider.endpoint, self.books, budget=self.budget, batch_api=dice.random() < 0.5)

    def start(self, books=None):
        """With no budget given, so the earlier one must hold."""
        with suppress(Refused):  # a batch is out
            prepare(self.provider.endpoint, books or self.books, batch_api=self.dice.random() < 0.5)
            self.work(take_over=True)

    def add_a_book(self):
        self.books.append(make_book(f"book{len(self.books)}", self.dice.choice([1, 12])))
        self.start(self.books[-1:])

    def resume(self):
        self.post(budget=self.budget, with_earlier_books="")
        self.work()

    def change_the_budget(self):
        self.budget = max(self.run.spent, 0.01) + self.dice.uniform(0, 0.8)
        self.resume()

    def reprice(self):
        """To wrong prices, and back."""
        for prices in (self.dice.choice([{"input_price": 0}, {"output_price": 0.3}, {"input_price": 900}]), PRICES):
            Provider.objects.update(**prices)
            self.post(reprice="")

    def cancel(self):
        cancel_run(self.run)
        self.work()

    def wait(self):
        self.model.batches.finish_all()
        self.work()

    def finish(self):
        """With enough money, and left alone."""
        self.model.batches.endings = []
        summarize(self.provider.endpoint, self.books, budget=1000, batch_api=self.run.batches.exists())

    def work(self, take_over=False):
        """To its end, or until it is cancelled or its process dies with calls out."""
        ending, after = self.dice.choice(["", "cancel", "kill"]), len(self.model.seen) + self.dice.randrange(4)

        def watch(_progress):
            if ending == "cancel" and len(self.model.seen) > after:
                cancel_run(self.run)
            if ending == "kill" and len(self.model.seen) > after:
                Run.objects.update(lease="dead")

        wake(self.run.pk)
        execute(self.run.pk, take_over=take_over, watch=watch)
        Run.objects.filter(lease="dead").update(heartbeat=None)
        wake(self.run.pk)
        wait_until(lambda: not self.model.at_once)

    def post(self, **form):
        self.client.post(self.run.get_absolute_url(), form)


@pytest.mark.once
@pytest.mark.parametrize("seed", range(6))
def test_spent_covers_the_bill_and_the_bill_stays_within_the_budget(model, researcher, monkeypatch, seed):
    monkeypatch.setattr(execution, "BEAT_SECONDS", 0.01)
    dice = random.Random(seed)
    model.window, model.ratio, model.delay = 200_000, 1.44, 0.03
    model.thinking = dice.choice([0, 300, 1500])
    faults = [error(500), Say("It stops in the", "length"), LOST] if seed % 2 else [None]
    # A request in a batch has no headers, and cannot be lost alone.
    model.reply = lambda seen: dice.choice(faults) if seen.headers and dice.random() < 0.1 else None
    model.batches.endings = [dice.choice(["expired", "completed", "completed"]) for _batch in range(20)]
    person = Researcher(model, signed_in(researcher), random.Random(seed), ["openai", "anthropic"][seed // 3 % 2])
    actions = ["start", "add_a_book", "resume", "change_the_budget", "reprice", "cancel", "wait"]

    taken = []
    for action in person.dice.choices(actions, k=STEPS):
        taken.append(action)
        getattr(person, action)()
        run, bill = Run.objects.get(), model.bill(**PRICES)
        assert bill <= run.spent + 1e-9, taken
        assert bill <= run.budget == person.budget, taken
        if not run.unconfirmed:
            assert run.spent == pytest.approx(bill), taken

    person.finish()
    assert Summary.objects.count() == len(person.books), taken
