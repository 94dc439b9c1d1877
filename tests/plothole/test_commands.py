import json
import signal
import socket
import sqlite3
import tomllib
from contextlib import closing

import psutil
import pytest
from django.core.management import call_command

from tests.processes import Installation, is_listening, wait_until

once = pytest.mark.once


@pytest.fixture
def with_model(model):
    return "--provider", "openai", "--model", "test-model", "--base-url", model.url


@once
def test_the_loop_by_commands(fresh, model, with_model):
    (fresh.home / "tale.txt").write_text("MARK1 Zed comes.\n\n" * 900)
    (fresh.home / "old.json").write_text(json.dumps({"tale": "Zed comes. It rains."}))
    assert fresh.run("add_books", "tale.txt").stdout == "Added tale: 2,700 words.\n"
    summarize = "summarize", "--system", "hm", "--method", "hierarchical", *with_model
    assert "cost about $" in fresh.run(*summarize, "--dry-run", "--input-price", 1, "--output-price", 2).stdout
    assert not model.seen
    assert "calls" in fresh.run(*summarize).stderr
    fresh.run("add_summaries", "old.json")
    for system in ("hm", "old"):
        fresh.run("judge", "--system", system, *with_model)
    scores = [(row["system"], row["score"]) for row in fresh.export("scores") if row["rule"] == "sentences"]
    assert scores == [("hm", 100), ("old", 50)]
    assert len(fresh.export("calls")) == len(model.seen)
    assert fresh.export("books")[0]["text"].startswith("MARK1 Zed")


@once
def test_a_failure_is_one_clear_line(fresh, with_model):
    (fresh.home / "tale.txt").write_text("Once.")
    fresh.run("add_books", "tale.txt")
    summarize = "summarize", "--system", "s", "--method", "incremental"
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in [
            (("add_books", "missing.txt"), "missing.txt: No such file"),
            ((*summarize, "--provider", "openai", "--model", "m"), "set OPENAI_API_KEY"),
            ((*summarize, *with_model, "--context-window", 1000), "too small"),
            ((*summarize, *with_model, "--concurrency", 0), "--concurrency"),
            (("judge", "--system", "nope", *with_model), "no system “nope”"),
            (("export", "scores"), "no study yet"),
            (("export", "books", "--output", "no/such.csv"), "No such file"),
            (("serve", "--port", taken.getsockname()[1]), "Cannot listen"),
        ]:
            result = fresh.run(*arguments, succeeds=False)
            assert (message in result.stderr, result.stderr.count("\n"), result.stdout) == (True, 1, "")


@once
@pytest.mark.parametrize(
    "setting",
    [
        "DATABASE_URL=mysql://a:secret@b/c",
        "PLOTHOLE_URL=example.org",
        "PLOTHOLE_THREADS=many",
        "PLOTHOLE_SECRET_KEY=secret",
    ],
)
def test_a_wrong_setting_is_named(fresh, setting):
    name, value = setting.split("=")
    fresh.environment[name] = value
    message = fresh.run("export", "books", succeeds=False).stderr
    assert message.startswith(f"{name} must be")
    assert "secret" not in message


@once
def test_the_documented_set_up_passes_the_deployment_check(fresh):
    fresh.environment |= {"PLOTHOLE_URL": "https://plothole.example.org", "PLOTHOLE_THREDS": "4"}
    assert "Did you mean PLOTHOLE_THREADS?" in fresh.run("check", "--deploy", "--fail-level", "WARNING").stderr


@once
def test_without_the_tokenizer_file_it_estimates_and_says_so(fresh, with_model):
    # A proxy that never answers stands for a network that swallows the download.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        proxy = f"http://127.0.0.1:{silent.getsockname()[1]}"
        fresh.environment |= {"PLOTHOLE_TOKENIZER_DIR": "", "https_proxy": proxy, "no_proxy": "127.0.0.1"}
        (fresh.home / "tale.txt").write_text("Once.")
        fresh.run("add_books", "tale.txt")
        assert (
            "cautious estimate"
            in fresh.run("summarize", "--system", "s", "--method", "incremental", *with_model).stderr
        )
    with closing(sqlite3.connect(fresh.home / "plothole.sqlite3")) as database:
        assert '"tokenizer": "estimate"' in database.execute("SELECT settings FROM summarization_system").fetchone()[0]


@once
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_server_stops_its_worker(fresh, ending):
    server = fresh.serve()
    (worker,) = wait_until(psutil.Process(server.pid).children)
    server.send_signal(ending)
    assert server.wait(30) == (-9 if ending == signal.SIGKILL else 0)
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert not is_listening(fresh.port)
    assert "Traceback" not in fresh.output


@once
def test_commands_that_start_together_on_a_new_installation(tmp_path):
    with Installation(tmp_path) as new:
        assert [process.wait() for process in [new.start("export", "books") for _ in range(3)]] == [0] * 3, new.output


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)


@once
def test_the_command_and_the_footer_give_the_projects_version(never_run, client, db, pytestconfig):
    project = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert never_run.run("--version").stdout.split()[-1] == project["version"]
    assert f"Plothole {project['version']}</footer>" in client.get("/sign-in/", follow=True).text
