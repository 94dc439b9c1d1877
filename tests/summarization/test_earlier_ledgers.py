"""Calls from before their counts were kept get counts that give the same cost."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from summarization.models import Provider, Run, System
from summarization.runs.prices import cost_at_new_prices, reprice

BEFORE = ("summarization", "0010_runs_without_a_system")
ENDPOINT = {"kind": "openai", "model": "m", "context_window": 32_000, "input_price": 10, "output_price": 30}


@pytest.mark.once
def test_spent_stays_and_every_part_of_it_is_repriced(transactional_db):
    apps = MigrationExecutor(connection).migrate([BEFORE]).apps
    try:
        settings = {"context_window": 32_000}
        system = apps.get_model("summarization", "System").objects.create(method="hierarchical", settings=settings)
        answered = {"outcome": "ok", "input_tokens": 1000, "output_tokens": 100}
        calls = [
            answered | {"cost": 0.013},
            answered | {"cost": 0.0065},  # in a batch
            answered | {"cost": 0.015},  # with 800 tokens written to the cache
            {"outcome": "error", "cost": 0.06},  # it timed out
        ]
        spent = sum(call["cost"] for call in calls) + 0.09  # for calls that were out
        runs = apps.get_model("summarization", "Run").objects
        old = runs.create(job="summarize", system=system, endpoint=ENDPOINT, status="stopped", spent=spent)
        for call in calls:
            old.calls.create(model="m", **call)
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())

    run = Run.objects.get()
    assert (run.spent, cost_at_new_prices(run)) == (pytest.approx(spent), None)
    assert System.objects.get().settings["merge_size"] == 32_000
    Provider.objects.create(model="m", input_price=100, output_price=300)
    reprice(run)
    assert run.spent == pytest.approx(10 * spent, rel=1e-4)
