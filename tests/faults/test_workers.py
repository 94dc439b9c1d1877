"""Runs end with the right result, whatever happens to the processes that work on them."""

import json
import signal
import time
from collections import Counter

import psycopg
import pytest

from summarization.models import Call, Run, Summary
from summarization.tasks import enqueue
from tests.builders import endpoint_of, make_book
from tests.model_server import MARKER
from tests.postgres import Cluster, find_programs
from tests.processes import Installation, wait_until
from tests.summarization.running import prepare

ALL_MARKERS = [f"MARK{n}" for n in range(120)]


def repeats(model):
    return len(model.seen) - len({seen.prompt for seen in model.seen})


def command(model, system="s", method="hierarchical"):
    with_model = "--provider", "openai", "--model", "m", "--base-url", model.url
    return "summarize", "--system", system, "--method", method, "--chunk-size", 200, *with_model


def test_a_killed_command_resumes_at_once_and_repeats_only_calls_in_flight(site, model):
    make_book(paragraphs=120)
    model.delay, site.environment["PLOTHOLE_LEASE_SECONDS"] = 0.1, "3600"
    process = site.start(*command(model))
    wait_until(lambda: len(model.seen) > 15)
    site.kill(process)
    site.run(*command(model))
    assert MARKER.findall(Summary.objects.get().text) == ALL_MARKERS
    assert repeats(model) <= 4


@pytest.mark.once
def test_ctrl_c_keeps_every_call_and_no_worker_carries_on(site, model):
    make_book(paragraphs=120)
    model.delay = 0.3
    process = site.start(*command(model))
    wait_until(lambda: len(model.seen) > 5)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 1
    assert (Run.objects.get().status, Call.objects.count()) == ("cancelled", len(model.seen))
    assert "Run the same command to resume" in site.output


@pytest.mark.once
def test_a_run_goes_on_by_itself_after_the_server_is_killed(site, model):
    enqueue(prepare(endpoint_of(model), [make_book(paragraphs=120)]))
    model.delay, site.environment["PLOTHOLE_LEASE_SECONDS"] = 0.1, "3"
    server = site.serve()
    wait_until(lambda: len(model.seen) > 15)
    site.kill(server)
    site.serve()
    wait_until(lambda: Run.objects.get().status == "done")
    assert MARKER.findall(Summary.objects.get().text) == ALL_MARKERS
    assert repeats(model) <= 4


def test_a_concurrency_limit_holds_across_processes(site, model):
    make_book(paragraphs=60)
    model.delay = 0.25
    processes = [site.start(*command(model, f"s{n}"), "--concurrency", 5) for n in range(3)]
    assert [process.wait(120) for process in processes] == [0, 0, 0]
    assert model.most_at_once == 5


@pytest.mark.once
def test_three_workers_one_killed_one_frozen_and_the_database_restarted(model, tmp_path):
    if not find_programs():
        pytest.skip("PostgreSQL is not installed.")
    model.delay = 0.15
    book = "\n\n".join(f"{marker} " + "The keeper walks the shore. " * 9 for marker in ALL_MARKERS)
    (tmp_path / "books.json").write_text(json.dumps({f"book{n}": f"Book {n}. {book}" for n in range(2)}))

    # One that is frozen in a transaction holds up the rest until the database ends it, by default after two minutes.
    impatient = "?options=-c%20idle_in_transaction_session_timeout%3D5s"
    with Cluster() as cluster, Installation(tmp_path, cluster.url + impatient, PLOTHOLE_LEASE_SECONDS="3") as lab:

        def query(sql):
            with psycopg.connect(cluster.url) as database:
                return database.execute(sql).fetchall()

        def let_calls_pass(count):
            target = len(model.seen) + count
            wait_until(lambda: len(model.seen) >= target)

        lab.run("add_books", "books.json")
        no_budget = "--budget", 0, "--input-price", 1, "--output-price", 1  # which leaves each run set up
        for system, method in (("a", "incremental"), ("b", "incremental"), ("c", "hierarchical")):
            lab.run(*command(model, system, method), *no_budget, succeeds=False)
        workers = []

        def add_worker_and_run(number):
            workers.append(lab.start("worker"))
            query(
                "UPDATE summarization_run SET status = 'queued', budget = 9, heartbeat = NULL "
                f"WHERE id = {number} RETURNING id"
            )
            let_calls_pass(6)

        # Each is the only one awake when its run is queued, so it is sure to be working when its turn comes.
        add_worker_and_run(1)
        lab.kill(workers[0])
        add_worker_and_run(2)
        workers[1].send_signal(signal.SIGSTOP)
        add_worker_and_run(3)
        time.sleep(4)  # past the frozen one's lease
        workers[1].send_signal(signal.SIGCONT)
        let_calls_pass(5)
        cluster.control("restart")
        wait_until(lambda: query("SELECT status FROM summarization_run") == [("done",)] * 3, 180)

        assert [MARKER.findall(row["text"]) for row in lab.export("summaries")] == [ALL_MARKERS] * 6
        calls = lab.export("calls")
        answered = [call for call in calls if call["outcome"] == "ok"]
        assert set(Counter((call["system"], call["book"], call["step"]) for call in answered).values()) == {1}
        assert sum(spent for (spent,) in query("SELECT SUM(cost) FROM summarization_call")) == pytest.approx(
            sum(call["cost"] for call in calls)
        )
        assert [worker.poll() for worker in workers[1:]] == [None, None]


def test_a_second_command_does_not_take_a_run_from_a_live_one(site, model):
    make_book(paragraphs=120)
    model.delay = 60
    site.start(*command(model))
    wait_until(lambda: model.seen)
    assert "already working" in site.run(*command(model), succeeds=False).stderr
