"""Servers that speak the two APIs in their own ways."""

import pytest

from summarization.llm.client import connect
from summarization.llm.direct import MemoryLedger, call_directly
from summarization.llm.messages import CallFailed, Request, RunStopped
from summarization.providers import try_connection
from tests.builders import endpoint_of
from tests.model_server import TRICKLE, Raw, error

pytestmark = pytest.mark.once
USAGE = {"prompt_tokens": 10, "completion_tokens": 5}


@pytest.fixture
def ask(model):
    def send(*script, kind="openai", timeout=20, **details):
        model.script, ledger = list(script), MemoryLedger()
        request = Request(**{"step": "step", "prompt": "Go.", "input_tokens": 10, "reply_tokens": 1000} | details)
        endpoint = endpoint_of(model, kind, input_price=1_000_000, output_price=1_000_000)
        call_directly(connect(endpoint, timeout), lambda caller: caller.ask(ledger, request), budget=None)
        return ledger.exchanges

    return send


def completion(choice, **usage):
    return Raw(200, {"choices": [{"finish_reason": "stop"} | choice], "usage": USAGE | usage})


def test_ollama_gets_a_cap_that_it_reads_and_a_server_that_rejects_it_keeps_the_other(ask, model):
    ask(error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."))
    assert [sorted(key for key in seen.body if key.startswith("max")) for seen in model.seen] == [
        ["max_completion_tokens", "max_tokens"],
        ["max_completion_tokens"],
    ]


@pytest.mark.parametrize(
    ("fault", "said", "cost"),
    [
        (completion({"finish_reason": "error", "message": {"content": "Half of it."}}), "broke off", 15),
        (Raw(200, {"error": {"code": 502, "message": "Upstream fell over."}}), "Upstream fell over", None),
        (error(402, "In-flight limit.", {"Retry-After": "0"}), "In-flight limit", None),
        (TRICKLE, "too long to answer", 8204),
    ],
)
def test_faults_that_pass_are_shown_booked_and_tried_again(ask, fault, said, cost):
    first, second = ask(fault, timeout=2)
    assert (said in first.reply.text, first.reply.outcome, first.cost, second.reply.outcome) == (
        True,
        "error",
        cost,
        "ok",
    )


def test_moderation_fails_one_request_and_a_spend_limit_stops_the_run(ask):
    with pytest.raises(CallFailed, match="moderation"):
        ask(error(403, "Your input was flagged."))
    with pytest.raises(RunStopped, match="out of credit"):
        ask(error(400, "You have reached your specified API usage limits."), kind="anthropic")


@pytest.mark.parametrize(
    ("reply", "text", "outcome", "cost"),
    [
        (completion({"message": {"content": "Fine."}}, total_tokens=115), "Fine.", "ok", 115),
        (completion({"finish_reason": "content_filter: PROHIBITED_CONTENT"}), "", "refused", 15),
        (
            completion({"message": {"content": [{"type": "thinking"}, {"type": "text", "text": "Fine."}]}}),
            "Fine.",
            "ok",
            15,
        ),
        (completion({"message": {"content": "Hmm.</think>Fine."}}), "Fine.", "ok", 15),
        (
            completion({"message": {"content": "Fine."}}, prompt_tokens_details={"cache_write_tokens": 8}),
            "Fine.",
            "ok",
            17,
        ),
    ],
)
def test_replies_of_other_shapes(ask, reply, text, outcome, cost):
    (exchange,) = ask(reply)
    assert (exchange.reply.text, exchange.reply.outcome, exchange.cost) == (text, outcome, cost)


def test_a_cache_breakpoint_is_sent_where_it_is_taken(ask, model):
    ask(error(400, "Unknown parameter: prompt_cache_breakpoint."), shared=("Shared. ",))
    with_it, without = (seen.body["messages"][0]["content"] for seen in model.seen)
    assert (with_it[0]["prompt_cache_breakpoint"], without) == ({"mode": "explicit"}, "Shared. Go.")


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("openai", "max_tokens is too large: 2000. This model supports at most 1024 completion tokens."),
        ("anthropic", "max_tokens: 2000 > 1024, which is the maximum allowed number of output tokens"),
    ],
)
def test_it_stays_within_the_models_own_cap(ask, model, kind, message):
    ask(error(400, message), kind=kind)
    assert model.seen[-1].body["max_tokens"] == 1024


def test_a_long_reply_is_streamed_and_effort_stands_beside_the_schema(ask, model):
    model.window = 100_000
    (exchange,) = ask("Fine.", kind="anthropic", effort="low", schema={"type": "object"})
    body = model.seen[0].body
    assert (exchange.reply.text, body["stream"], sorted(body["output_config"])) == ("Fine.", True, ["effort", "format"])


@pytest.mark.parametrize(
    ("kind", "listed"),
    [
        ("openai", {"max_model_len": 8192, "top_provider": {"max_completion_tokens": 512}}),
        ("anthropic", {"max_tokens": 512}),
    ],
)
def test_the_connection_test_reports_the_window_and_the_cap(db, model, kind, listed):
    model.listed = listed
    assert "window as 8,192 tokens. The server limits a reply to 512 tokens." in try_connection(
        endpoint_of(model, kind)
    )
