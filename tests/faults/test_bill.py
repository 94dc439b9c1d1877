"""Whatever goes wrong, Spent is never below the server's own bill, and the bill never passes the budget."""

import random
import time

import pytest

from summarization.models import Run
from summarization.runs.control import cancel_run
from tests.builders import make_book
from tests.model_server import DROP, LOST, Say, error
from tests.processes import wait_until

PRICES = {"input_price": 10, "output_price": 30}


def command(model, provider, budget, *more):
    reach = "--provider", provider, "--model", "m", "--base-url", model.url, "--input-price", 10, "--output-price", 30
    return (
        "summarize",
        "--system",
        "s",
        "--method",
        "hierarchical",
        "--chunk-size",
        200,
        *reach,
        "--budget",
        budget,
        *more,
    )


@pytest.mark.once
@pytest.mark.parametrize(("seed", "provider", "is_batched"), [(1, "anthropic", False), (2, "openai", True)])
def test_over_faults_kills_cancels_and_resumes(site, model, seed, provider, is_batched):
    dice, options = random.Random(seed), ["--batch-api"] if is_batched else []
    site.environment["PLOTHOLE_LEASE_SECONDS"] = "2"
    faults = [error(500), Say("It stops in the", "length"), Say("")] + ([] if is_batched else [DROP, LOST])
    model.script = [dice.choice(faults) if dice.random() < 0.2 else None for _ in range(30)]
    model.delay = 0 if is_batched else 0.2
    model.batches.endings = [dice.choice(["expired", "completed"]) for _ in range(3)]
    model.batches.submissions = [dice.choice(["lost", ""]) for _ in range(3)]
    for number in range(3):
        make_book(f"book{number}", 12)
    budget = 0
    for ending in [*dice.sample(["kill", "cancel", "budget"], 3), "done"]:
        spent = sum(run.spent for run in Run.objects.all())
        budget = max(budget, spent + {"budget": 0.06, "done": 5}.get(ending, 0.3))
        before = len(model.seen) + len(model.batches.all)
        process = site.start(*command(model, provider, budget, *options))
        if ending in ("kill", "cancel"):
            wait_until(lambda: len(model.seen) + len(model.batches.all) > before or process.poll() is not None)  # noqa: B023
            site.kill(process) if ending == "kill" else cancel_run(Run.objects.get())
        process.wait(90)
        time.sleep(model.delay + 0.1)
        model.batches.finish_all()
        assert model.bill(**PRICES) <= min(budget, Run.objects.get().spent + 1e-9), ending
    assert Run.objects.get().status == "done"


@pytest.mark.once
@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_kill_between_sending_a_batch_and_recording_it_pays_once(site, model, provider):
    make_book(paragraphs=1)
    model.batches.on_submit = lambda: site.kill(process)
    process = site.start(*command(model, provider, 5, "--batch-api"))
    process.wait(60)
    site.run(*command(model, provider, 5, "--batch-api"))
    assert (len(model.batches.all), Run.objects.get().spent) == (1, pytest.approx(model.bill(**PRICES)))
