"""Both real SDKs, against each way in which a server is known to answer."""

import time

import pytest
from django.core import serializers

from summarization.errors import Refused
from summarization.llm.caller import MAX_TRIES
from summarization.models import Call, Provider, Run, Summary
from summarization.providers import find_endpoint
from tests.builders import endpoint_of, make_book, signed_in
from tests.model_server import DROP, Raw, Say, error
from tests.summarization.running import summarize

pytestmark = [pytest.mark.django_db, pytest.mark.once]
both = pytest.mark.parametrize("kind", ["openai", "anthropic"])
PASSING_FAULTS = [
    *(error(status) for status in (408, 409, 429, 500, 503, 529)),
    DROP,
    Raw(200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
    Raw(200, "{not json"),
    Raw(200, {}),
    Raw(200, {"type": "error", "error": {"type": "overloaded_error"}}),
    Say(None, "length"),
    Say(None),
]


@both
@pytest.mark.parametrize("fault", PASSING_FAULTS, ids=repr)
def test_a_passing_fault_is_tried_again(model, kind, fault):
    model.script = [fault]
    run = summarize(endpoint_of(model, kind), [make_book(paragraphs=1)])
    assert (run.status, len(model.seen), run.calls.count()) == ("done", 2, 2)
    assert Summary.objects.get().text.startswith("MARK0 Then")


@pytest.mark.parametrize("stop", ["model_context_window_exceeded", "schema_enforcement_failed", None])
def test_anthropics_other_stop_reasons_are_not_a_finished_reply(model, stop):
    model.script = [Say("It ends.", stop)]
    run = summarize(endpoint_of(model, "anthropic"), [make_book(paragraphs=1)])
    assert list(run.calls.order_by("pk").values_list("outcome", flat=True)) == ["cut_off", "ok"]


@both
def test_a_slow_server_times_out_and_is_tried_again(model, kind, settings):
    settings.MODEL_TIMEOUT = 0.5
    model.reply = lambda seen: time.sleep(1.5) if len(model.seen) == 1 else None
    run = summarize(endpoint_of(model, kind), [make_book(paragraphs=1)])
    assert run.status == "done"
    assert "too long" in run.calls.earliest("pk").reply


@both
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (error(401, "Bad key."), "rejected the API key"),
        (error(404, "No model."), "does not know this model"),
        (error(402), "out of credit"),
        (error(429, type="insufficient_quota"), "out of credit"),
        (error(429, code="credit_balance_exhausted"), "out of credit"),
        (error(429, code="billing_not_active"), "out of credit"),
        (error(429, code="project_spend_limit_exceeded"), "out of credit"),
        (error(400, type="enforced_spend_limit_reached"), "out of credit"),
    ],
)
def test_a_bad_key_or_no_credit_stops_the_run_at_once(model, kind, fault, reason):
    model.reply = lambda seen: fault
    run = summarize(endpoint_of(model, kind, concurrency=2), [make_book("a"), make_book("b")])
    assert run.status == "stopped"
    assert reason in run.message
    assert len(model.seen) <= 2


@both
@pytest.mark.parametrize(
    ("fault", "reason", "tries"),
    [
        (Say("No.", "refusal"), "refused chunk 1", 1),
        (error(400, type="exceed_context_size_error", n_prompt_tokens=9000, n_ctx=8192), "too long for the model", 1),
        (error(500), "Gave up", MAX_TRIES),
    ],
)
def test_one_bad_chunk_fails_its_book_and_a_retry_mends_it(model, kind, fault, reason, tries):
    books = [make_book("bad", 1), make_book("good")]
    model.reply = lambda seen: fault if "of bad" in seen.prompt else None
    run = summarize(endpoint_of(model, kind), books)
    assert (run.status, Summary.objects.get().book.key) == ("failed", "good")
    assert reason in run.failures["bad"]
    assert sum("of bad" in seen.prompt for seen in model.seen) == tries
    model.reply, model.seen = lambda seen: None, []
    assert (summarize(endpoint_of(model, kind), books).status, len(model.seen)) == ("done", 1)


def test_openais_refusal_field_is_a_refusal(model):
    model.script = [Raw(200, {"choices": [{"finish_reason": "stop", "message": {"content": None, "refusal": "No."}}]})]
    assert "refused" in summarize(endpoint_of(model), [make_book(paragraphs=1)]).failures["tale"]


@both
def test_temperature_is_sent_only_if_asked_and_dropped_if_rejected(model, kind):
    rejection = error(400, "'temperature' does not support 0.5", code="unsupported_value")
    model.reply = lambda seen: rejection if "temperature" in seen.body else None
    book, endpoint = make_book(), endpoint_of(model, kind, concurrency=1)
    assert summarize(endpoint, [book], name="plain").calls.filter(outcome="error").count() == 0
    run = summarize(endpoint, [book], name="warm", temperature=0.5)
    assert (run.status, run.calls.filter(outcome="error").count()) == ("done", 1)


def test_a_server_that_cuts_the_prompt_in_silence_is_found_out(model):
    model.script = [Say("Fine.", input_tokens=1024)]
    run = summarize(endpoint_of(model), [make_book()], chunk_size=4000)
    assert "read only 1024 tokens" in run.failures["tale"]


@pytest.mark.parametrize(
    ("kind", "body", "cost"),
    [
        (
            "openai",
            {"choices": [{"finish_reason": "stop", "message": {"content": "Fine."}}]}
            | {
                "usage": {
                    "prompt_tokens": 1000,
                    "completion_tokens": 10,
                    "prompt_tokens_details": {"cached_tokens": 600},
                }
            },
            400 * 2 + 600 * 1 + 10 * 8,
        ),
        (
            "anthropic",
            {"content": [{"type": "text", "text": "Fi"}, {"type": "text", "text": "ne."}], "stop_reason": "end_turn"}
            | {
                "usage": {
                    "input_tokens": 300,
                    "cache_read_input_tokens": 600,
                    "cache_creation_input_tokens": 100,
                    "output_tokens": 10,
                }
            },
            300 * 2 + 100 * 2.5 + 600 * 1 + 10 * 8,
        ),
    ],
)
def test_cached_tokens_are_counted_once_and_priced_apart(model, kind, body, cost):
    model.script = [Raw(200, body)]
    run = summarize(endpoint_of(model, kind, input_price=2, cached_price=1, output_price=8), [make_book(paragraphs=1)])
    call = run.calls.get()
    assert (call.reply, call.input_tokens, call.cached_tokens) == ("Fine.", 1000, 600)
    assert run.spent == call.cost == pytest.approx(cost / 1e6)


@both
def test_a_key_goes_to_another_address_only_when_asked_and_is_never_kept(model, kind, monkeypatch, caplog):
    variable = f"{kind.upper()}_API_KEY"
    monkeypatch.setenv(variable, "sk-very-secret")
    book = make_book(paragraphs=1)
    summarize(endpoint_of(model, kind), [book])
    assert "sk-very-secret" not in str(model.seen[-1].headers)
    model.script = [error(401, "Incorrect key: sk-very-secret")]
    run = summarize(endpoint_of(model, kind, key_variable=variable), [book], name="asked")
    assert "sk-very-secret" in str(model.seen[-1].headers)
    assert "Incorrect key: [key]" in run.message
    assert (
        "sk-very-secret" not in serializers.serialize("json", [*Run.objects.all(), *Call.objects.all()]) + caplog.text
    )


def test_a_missing_key_is_named():
    with pytest.raises(Refused, match="set ANTHROPIC_API_KEY"):
        find_endpoint("anthropic", "some-model", "").read_key()


@pytest.mark.parametrize("wrong", [{"key_variable": "DATABASE_URL"}, {"base_url": "http://me:secret@127.0.0.1/v1"}])
def test_a_provider_cannot_be_made_to_hold_or_send_other_secrets(wrong):
    with pytest.raises(Refused, match="Give a"):
        find_endpoint(**{"kind": "openai", "model": "m", "base_url": ""} | wrong)


@both
def test_the_connection_button(model, kind, admin):
    provider = Provider.objects.create(kind=kind, model="test-model", base_url=model.url, context_window=8192)

    def press():
        return signed_in(admin).post(f"/models/{provider.pk}/test/").text

    assert "answers. The server gives its context window as 8,192" in press()
    model.window = 4096
    assert "only 4,096" in press()
    model.script = [error(401)]
    assert "No key was sent" in press()
