"""`plothole score`, `plothole.compare`, prompts as files, and the page of the docs that uses them."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command, load_command_class

import plothole
from annotation.models import Study
from summarization.errors import Refused
from summarization.library import add_book
from summarization.models import System
from summarization.text.books.parsed import ParsedBook
from tests.builders import SOURCE, TEXT, import_files, make_book, rows_of
from tests.model_server import error, mark

pytestmark = pytest.mark.once

REAL = {f"book{n}": "Zed comes. " * (1 + n % 2) + "The keeper lights the lamp. " * (12 + n) for n in range(6)}
WORSE = {book: "Zed comes. " * (6 + n % 3) + text for n, (book, text) in enumerate(REAL.items())}
ONE_LINERS = dict.fromkeys(REAL, "This is a book about people.")


@pytest.fixture
def gate(model, tmp_path, capsys):
    """As the command line runs it. No test here may touch the database."""

    def run(new, *options, baseline=None):
        for name, content in (("new", new), ("old", baseline)):
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        options += ("--baseline", tmp_path / "old.json") if baseline else ()
        arguments = [tmp_path / "new.json", *options, "--provider=openai", "--model=m", f"--base-url={model.url}"]
        code = 0
        try:
            load_command_class("plothole", "score").run_from_argv(["plothole", "score", *map(str, arguments)])
        except SystemExit as exit_:
            code = exit_.code
        return code, "".join(capsys.readouterr())

    return run


def test_it_reads_a_column_for_each_system(gate):
    rows = [{"book": book, "first": text, "second": WORSE[book]} for book, text in REAL.items()]
    code, output = gate(rows)
    assert (code, "--system-columns" in output) == (2, True)
    code, output = gate(rows, "--system-columns", "first", "second")
    assert (code, "first" in output, "second" in output) == (0, True, True)


def test_it_prints_the_score_the_worst_sentences_the_cost_and_a_signature(gate):
    code, output = gate(REAL, "--input-price=10", "--output-price=10")
    assert code == 0
    assert re.match(r"new: 90\.\d \[8\d\.\d, 9\d\.\d\] on 6 books", output)
    assert "Higher is better" in output and "the 95% confidence interval" in output
    assert "Weighted errors" not in output
    assert "- book0, sentence 1: Zed comes.\n    ? Who is that?" in output
    assert re.search(
        r"Cost: \$0\.\d+\nSignature: plothole:[\d.]+\|protocol:coherence\|model:m\|prompt:\w{8}\|threshold:0.3\n",
        output,
    )


@pytest.mark.parametrize(
    ("new", "baseline", "options", "code", "reason"),
    [
        (REAL, None, ["--fail-under=90"], 0, "not under 90"),
        (REAL, None, ["--fail-under=95"], 1, "which is under 95"),
        (ONE_LINERS, REAL, [], 1, "says less"),
        ({"book0": "People."}, {"book0": REAL["book0"]}, [], 1, "says less"),
        (REAL | {"book3": "People."}, REAL, [], 1, "on 1 of 6 books, such as book3"),
        (REAL | {"extra": "People."}, REAL, [], 1, "such as extra"),
        (dict.fromkeys("abcde", "Zed comes."), dict.fromkeys("abcde", "Ana comes."), [], 1, "clearly worse"),
        (WORSE, REAL, [], 1, "clearly worse"),
        (REAL, WORSE, [], 0, "clearly higher"),
        (REAL, ONE_LINERS, [], 2, "baseline’s summaries are under a third as long"),
        (REAL | {"book0": WORSE["book0"]}, REAL, [], 0, "lower than the baseline, but not clearly"),
        (REAL, REAL | {"book0": WORSE["book0"]}, [], 0, "no clear difference"),
        (REAL, REAL, [], 0, "the same summaries"),
        ({"book0": WORSE["book0"]}, {"book0": REAL["book0"]}, [], 2, "a test needs 5"),
        (REAL, REAL | {"hard": TEXT}, [], 2, "is missing 1 of the baseline’s books, such as hard"),
        (REAL, {"other": TEXT}, [], 2, "none of these books"),
        (REAL | {"book0": " "}, REAL, [], 2, "empty"),
        (REAL, None, ["--budget=0", "--input-price=1", "--output-price=1"], 2, "budget"),
        (REAL, None, ["--protocol=faithfulness"], 2, "book_text"),
    ],
)
def test_exit_codes(gate, new, baseline, options, code, reason):
    found, output = gate(new, *options, baseline=baseline)
    assert (found, reason in output) == (code, True), output


@pytest.mark.parametrize("fault", ["Hm.", error(400, "No."), error(401, "Bad key.")])
def test_a_failed_call_never_passes_and_a_second_try_pays_only_for_it(gate, model, tmp_path, fault):
    model.reply = lambda seen: fault if "\n19. " in seen.prompt else None
    options = "--fail-under=0", "--json", f"--cache={tmp_path / 'cache'}", "--concurrency=1"
    code, output = gate(REAL, *options)
    assert (code, json.JSONDecoder().raw_decode(output)[0]["result"]) == (2, "unknown")
    model.reply, model.seen = (lambda seen: None), []
    assert gate(REAL, *options)[0] == 0
    assert len(model.seen) == 1


def test_with_one_liners_beside_a_real_system_the_real_one_ranks_first(gate):
    systems = {"real": REAL, "short": ONE_LINERS} | dict.fromkeys(["too", "too2"], dict.fromkeys(REAL, "People."))
    rows = [
        {"book": book, "system": name, "summary": text} for name, own in systems.items() for book, text in own.items()
    ]
    code, output = gate(rows, "--fail-under=50")
    assert code == 1
    assert re.match(r"1\. real: .*\n(\w+: 100.0 .*not ranked.*\n){3}", output)


@pytest.mark.parametrize("protocol", ["coherence", "translation"])
def test_compare_gives_the_apps_ranking_and_differences(db, model, protocol):
    systems = {"worse": WORSE, "real": REAL, "short": ONE_LINERS, "same": REAL}
    sources = None
    if protocol == "translation":
        sources = dict.fromkeys(REAL, SOURCE)
        model.reply = lambda seen: json.dumps(
            {
                "marks": [
                    mark(n, "", 80, types=["accuracy"], severity="major")
                    for n in range(1, seen.prompt.count("Zed comes") + 1)
                ]
            }
        )
    result = plothole.compare(systems, "test-model", base_url=model.url, protocol=protocol, sources=sources)
    assert len(model.seen) == 3 * len(REAL)
    call_command("create_study", "study", protocol=protocol)
    study = Study.objects.get()
    rows = [
        {"book": book, "system": name, "summary": text, "book_text": SOURCE}
        for name, own in systems.items()
        for book, text in own.items()
    ]
    import_files(study, {"rows.json": rows})
    names = [f"--system={name}" for name in systems]
    call_command("judge", *names, name="test-model", provider="openai", model="test-model", base_url=model.url)
    for table, ours in (("ranking", result.ranking), ("differences", result.differences)):
        assert [row | {"credit": ""} for row in ours] == rows_of(study, table)
    assert [(row["system"], row["rank"]) for row in result.ranking] == [
        ("real", 1),
        ("same", 1),
        ("worse", 3),
        ("short", None),
    ]


def test_compare_checks_every_system_before_any_call(model):
    with pytest.raises(Refused, match="new: “b”: The summary is empty"):
        plothole.compare({"old": REAL, "new": {"b": ""}}, "m", base_url=model.url)
    assert not model.seen


def summarize(model, system, folder, *more):
    options = {"provider": "openai", "model": "test-model", "base_url": model.url, "prompts": folder}
    call_command("summarize", f"--system={system}", "--method=single", *more, **options)


def test_exported_prompts_make_the_same_requests_in_the_app_and_from_python(db, model, tmp_path):
    add_book(ParsedBook("tale", SOURCE))
    call_command("export", "prompts", output=tmp_path / "a", stdout=io.StringIO())
    prompt = tmp_path / "a/whole_book.txt"
    prompt.write_bytes("Retell “{text}” in {words} words.\r\nBe {{plain}}.\r\n".encode("utf-16"))
    (tmp_path / "a/README.md").write_text("Ours.")
    summarize(model, "first", tmp_path / "a", "--language=ko")
    call_command("export", "prompts", system="first", output=tmp_path / "b", stdout=io.StringIO())
    summarize(model, "second", tmp_path / "b", "--language=ko")
    plothole.summarize(SOURCE, "test-model", "single", base_url=model.url, prompts=tmp_path / "a", language="ko")
    (sent,) = {seen.prompt for seen in model.seen}
    assert sent.endswith("words.\nBe {plain}.\n\nWrite in Korean.")

    with pytest.raises(Refused, match="contains a different prompt"):
        call_command("export", "prompts", output=tmp_path / "a")
    prompt.write_text("Shorten {text}")
    with pytest.raises(Refused, match=r"other prompts \(whole_book\)"):
        summarize(model, "first", tmp_path / "a", "--language=ko")


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("whole_book.txt", "Retell it.", "whole_book.txt: The whole_book prompt must contain {text}"),
        ("whole_book.txt", "{text} {author}", "has no slot {author}"),
        ("whole_book.txt", "{text}" + "x" * 50_000, "longer than 50,000"),
        ("wholebook.txt", "{text}", "would not be used"),
        ("whole_book.md", "{text}", "would not be used"),
        ("chunk.txt", "{text}", "It uses: whole_book"),
    ],
    ids=range(6),
)
def test_a_bad_folder_is_refused_before_any_call(db, model, tmp_path, name, text, problem):
    make_book()
    (tmp_path / name).write_text(text)
    with pytest.raises(Refused, match=re.escape(problem)):
        summarize(model, "system", tmp_path)
    with pytest.raises(Refused, match=re.escape(problem)):
        plothole.summarize(TEXT, "m", "single", base_url=model.url, prompts=tmp_path)
    assert not (model.seen or System.objects.exists())


@pytest.mark.parametrize("more", [[], ["--dry-run"]], ids=["run", "dry run"])
def test_it_warns_of_an_edited_prompt_that_no_book_uses(db, model, tmp_path, capsys, more):
    add_book(ParsedBook("tale", "The keeper lights the lamp. " * 40))
    call_command("export", "prompts", output=tmp_path, stdout=io.StringIO())
    merge = tmp_path / "merge.txt"
    merge.write_text(merge.read_text() + "Be plain.")
    summarize(model, "short", tmp_path, "--method=hierarchical", *more)
    said = "".join(capsys.readouterr())
    assert "no book uses merge.txt, so" in said and "use only chunk.txt." in said
    summarize(model, "long", tmp_path, "--method=hierarchical", "--chunk-size=100", *more)
    assert "no book uses" not in "".join(capsys.readouterr())


def test_the_page_from_two_prompts_to_a_decision_runs_as_written(fresh, model, tmp_path):
    (tmp_path / "books").mkdir()
    for n in range(5):
        (tmp_path / f"books/book{n}.txt").write_text(f"MARK1 opens book {n}. {SOURCE}", encoding="utf-8")
    summary = "MARK1 opens it. Zed comes. " + "The lamp is lit. " * 8
    model.reply = lambda seen: summary if "Reply with the summary alone" in seen.prompt else None
    page = (Path(__file__).parents[2] / "docs/improving.md").read_text(encoding="utf-8")
    *steps, build = re.findall(r"```sh\n(.*?)```", page, re.S)
    path = f"{Path(sys.executable).parent}:{fresh.environment['PATH']}"
    environment = fresh.environment | {
        "PATH": path,
        "MODEL": "test-model",
        "BASE_URL": model.url,
        "TMPDIR": str(tmp_path),
    }

    def run(script):
        return subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )

    walked = run("".join(steps))
    assert walked.returncode == 0, walked.stderr
    assert any("by the same name every time" in seen.prompt for seen in model.seen)
    assert "Her brother Zed comes." in fresh.export("summaries", "--system", "revised")[0]["text"]
    summary = summary.replace("lit", "out")
    built = run(build)
    assert (built.returncode, built.stdout.splitlines()[-1]) == (0, "Result: Pass"), built.stderr
