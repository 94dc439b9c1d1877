"""`plothole.score` and `plothole.summarize`."""

import asyncio
import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from django.core.management import call_command

import plothole
from annotation.models import Study
from annotation.protocols import PROTOCOLS
from annotation.protocols.files import write_protocol
from summarization.methods import METHODS
from summarization.models import Summary
from tests import korean
from tests.builders import SOURCE, TEXT, endpoint_of, import_files, make_study, passage, rows_of
from tests.model_server import Say, mark
from tests.prepare import TOKENIZER_DIR
from tests.scoring.test_judge import judge

pytestmark = pytest.mark.once

SUMMARIES = {f"book{n}": "Zed comes. " + "It rains. " * n for n in (5, 0, 3, 1, 4, 2)}
LONG_SOURCE = "\n\n".join(f"Chapter{n} tells of Zed, gulls and ropes. " * 20 for n in range(120))
PRICES = {"input_price": 10, "output_price": 10}


def requests_to(model):
    bodies = sorted(seen.data for seen in model.seen)
    model.seen = []
    assert bodies
    return bodies


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
@pytest.mark.parametrize("mode", ["graded", "batched"])
def test_score_sends_what_the_app_sends_and_gives_its_figures(db, model, mode, provider):
    result = plothole.score(SUMMARIES, "test-model", provider, model.url, mode, system="alpha-system")
    sent = requests_to(model)
    study = make_study(books=())
    import_files(study, {"alpha-system.json": SUMMARIES})
    judge(study, endpoint_of(model, provider), mode=mode, name="test-model")
    assert sent == requests_to(model)
    row = rows_of(study, "scores")[0]
    assert (result.score, result.low, result.high) == (row["score"], row["low"], row["high"])
    assert result.sentences == rows_of(study, "sentences")
    assert all(
        ours.items() >= theirs.items()
        for ours, theirs in zip(result.summaries, rows_of(study, "summaries"), strict=True)
    )


def with_the_app(model, *arguments):
    call_command(*arguments, provider="openai", model="test-model", base_url=model.url)


@pytest.mark.filterwarnings("ignore:For 1 of the texts")
@pytest.mark.parametrize("language", ["", "ko"])
@pytest.mark.parametrize(
    ("protocol", "mode"),
    [*((name, "graded") for name in [*PROTOCOLS, "a file"]), ("coherence", "sentence"), ("coherence", "batched")],
)
def test_score_sends_the_apps_bytes_for_every_protocol_and_language(db, model, tmp_path, protocol, mode, language):
    if protocol == "a file":
        own = replace(PROTOCOLS["translation"], name="tone", shows_source=False, guidelines="Mind the {tone}.")
        protocol = tmp_path / "tone.toml"
        protocol.write_text(write_protocol(own), encoding="utf-8")
    text = f"{korean.SUMMARY if language else TEXT} Zed waves."
    summaries = {"short": text, "long": text}
    sources = {"short": f"{korean.STORY}\r\n{SOURCE}\r\n", "long": LONG_SOURCE}

    call_command("create_study", "study", protocol=str(protocol), language=language)
    study = Study.objects.get()
    rows = [{"book": book, "system": "system", "summary": text, "book_text": sources[book]} for book in summaries]
    import_files(study, {"rows.json": rows})
    with_the_app(model, "judge", "--system", "system", "--mode", mode, "--name", "test-model")
    sent = requests_to(model)

    options = {"protocol": protocol, "language": language, "sources": sources if study.shows_source else None}
    result = plothole.score(summaries, "test-model", base_url=model.url, mode=mode, **options)
    assert requests_to(model) == sent
    assert all((b"Korean" in request) == bool(language) for request in sent)
    assert result.sentences == rows_of(study, "sentences")
    assert result.score == rows_of(study, "scores")[0]["score"] < 100
    shown = {row["book"]: row["source_shown"] for row in rows_of(study, "readings")}
    assert {row["book"]: row["source_shown"] for row in result.summaries} == shown


@pytest.mark.parametrize("language", ["", "ko"])
@pytest.mark.parametrize("method", METHODS)
def test_summarize_sends_the_apps_bytes(db, model, tmp_path, method, language):
    text = "\n\n".join([korean.STORY] * 2 if language else [TEXT] * 20)
    (tmp_path / "book.txt").write_text(text, encoding="utf-8")
    call_command("add_books", tmp_path / "book.txt")
    settings = ["--method", method, "--chunk-size", "200", "--clean-up", "--language", language]
    with_the_app(model, "summarize", "--system", "system", *settings)
    sent = requests_to(model)
    options = {"chunk_size": 200, "clean_up": True, "language": language}
    result = plothole.summarize(text, "test-model", method, base_url=model.url, **options)
    assert (result.text, requests_to(model)) == (Summary.objects.get().text, sent)
    assert all((b"Korean" in request) == bool(language) for request in sent)


def test_marks_carry_their_severity_and_evidence(model):
    found = mark(2, "by night", 80, types=["accuracy"], severity="major", evidence=["at noon"])
    model.reply = lambda seen: json.dumps({"marks": [found]})
    result = plothole.score({"b": TEXT}, "m", base_url=model.url, protocol="translation", sources={"b": SOURCE})
    assert [(row["severity"], row["evidence"]) for row in result.annotations] == [("major", [passage("at noon")])]


@pytest.mark.filterwarnings("ignore:No verdict")
def test_a_source_that_does_not_fit_is_named_in_a_warning_also_on_a_second_try(model, tmp_path):
    options = {"protocol": "faithfulness", "sources": {"b": LONG_SOURCE}, "cache": tmp_path}
    for reply, has_failed in ((lambda seen: "Hm.", True), (lambda seen: None, False)):
        model.reply = reply
        with pytest.warns(UserWarning, match="saw only passages"):
            result = plothole.score({"b": TEXT}, "m", base_url=model.url, **options)
        assert bool(result.failed_sentences) == has_failed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"protocol": "truth"}, "neither a file nor one of these protocols: coherence"),
        ({"protocol": "faithfulness"}, "“b” has no text to check against"),
        ({"protocol": "faithfulness", "sources": {"b": " "}}, "“b” has no text to check against"),
        ({"protocol": "faithfulness", "sources": [SOURCE]}, "as a dictionary"),
        ({"protocol": "faithfulness", "mode": "sentence"}, "use the graded mode"),
        ({"protocol": "faithfulness", "sources": {"b": b"Zed"}}, "must be text, not bytes"),
        (
            {"protocol": "translation", "sources": {"b": "갈매기가 날았다.\n\n" * 3000}},
            "none of its passages shares a word",
        ),
        ({"sources": {"b": SOURCE}}, "sees no source"),
    ],
)
def test_a_protocol_and_sources_that_do_not_go_together_are_refused(model, options, cause):
    with pytest.raises(plothole.Refused, match=cause):
        plothole.score({"b": TEXT}, "m", base_url=model.url, **options)
    assert model.seen == []


@pytest.mark.parametrize("has_its_own_cache", [False, True])
def test_it_leaves_the_callers_process_as_it_was(model, tmp_path, has_its_own_cache):
    program = f"""
import gc, logging, os, sys, warnings
def state():
    lists = sys.meta_path, sys.path, warnings.filters, logging.root.handlers
    return dict(os.environ), gc.get_threshold(), *map(list, lists)
before = state()
import plothole
assert state() == before
result = plothole.score({{"b": "Zed comes."}}, "m", base_url={model.url!r})
assert result.summaries[0]["tokens"] and dict(os.environ) == before[0]
"""
    environment = os.environ | {"PLOTHOLE_HOME": str(tmp_path)}
    if has_its_own_cache:
        environment |= {"TIKTOKEN_CACHE_DIR": str(TOKENIZER_DIR), "PLOTHOLE_TOKENIZER_DIR": ""}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
    assert (tmp_path / "tokenizer").exists() != has_its_own_cache


def test_it_needs_no_django_and_shows_its_progress(model):
    call = f"plothole.score({{'b': 'Zed comes. It is dark.'}}, model='m', base_url={model.url!r})"
    program = f"import plothole, sys; print({call}.score, 'django' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, "1/1" in done.stderr) == ("50.0 False\n", True)


def test_it_works_inside_a_running_event_loop(model):
    async def cell():
        summary = plothole.summarize("Zed comes.", "m", base_url=model.url).text
        return plothole.score({"b": summary}, "m", base_url=model.url).score

    assert asyncio.run(cell()) == 100


def test_a_budget_stops_it_and_a_cache_makes_what_was_paid_for_free(model, tmp_path):
    def score(**options):
        return plothole.score(SUMMARIES, "m", base_url=model.url, cache=tmp_path, **PRICES, **options)

    with pytest.raises(plothole.Unfinished, match="budget") as stop:
        score(budget=0.06)
    assert 0 < stop.value.result.cost <= 0.06
    assert 0 < len(stop.value.result.summaries) == len(model.seen) < 6
    first, again, stricter = score(), score(), score(threshold=0.1)
    assert (len(model.seen), again.cost, again.sentences, stricter.score) == (6, 0, first.sentences, 0)


def test_a_failed_summary_is_never_clean_and_a_rerun_asks_about_it_alone(model, tmp_path):
    model.reply = lambda seen: "Lovely!" if "6. It rains" in seen.prompt else None
    for calls in (8, 11):
        with pytest.warns(UserWarning, match="no verdict on 6 of the sentences"):
            result = plothole.score(SUMMARIES, "m", base_url=model.url, cache=tmp_path)
        assert (result.summaries[0]["score"], len(model.seen)) == (None, calls)
    model.reply = lambda seen: None
    for _ in range(2):
        assert plothole.score(SUMMARIES, "m", base_url=model.url, cache=tmp_path).failed_sentences == 0
    assert len(model.seen) == 12


def test_a_refusal_is_not_kept_in_the_cache(model, tmp_path):
    model.script = [Say("No.", "refusal")]
    with pytest.raises(plothole.Refused, match="refused"):
        plothole.summarize("MARK1 comes.", "m", base_url=model.url, cache=tmp_path)
    texts = {plothole.summarize("MARK1 comes.", "m", base_url=model.url, cache=tmp_path).text for _ in range(2)}
    assert (len(texts), len(model.seen)) == (1, 2)


@pytest.mark.parametrize(
    ("summaries", "options", "message"),
    [
        ("A summary.", {}, "as a dictionary"),
        ({"b": " "}, {}, "“b”: The summary is empty"),
        ({"b": float("nan")}, {}, "must be text"),
        (SUMMARIES, {"budget": 1}, "needs input_price"),
        (SUMMARIES, {"mode": "fast"}, "must be one of"),
        (SUMMARIES, {"context_window": 600}, "set context_window"),
    ],
)
def test_bad_input_is_named_before_any_call(model, summaries, options, message):
    with pytest.raises(plothole.Refused, match=message):
        plothole.score(summaries, "m", base_url=model.url, **options)
    assert model.seen == []
