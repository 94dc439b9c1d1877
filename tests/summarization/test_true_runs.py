"""A run tells the truth about its money, its books and its progress."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from summarization.errors import Refused
from summarization.models import Call, Provider, Run, Summary
from summarization.provenance import trace
from summarization.runs.engine import execute
from summarization.runs.leases import abandoned
from summarization.summarizing import forecast_summaries
from tests.builders import endpoint_of, exported, make_book, rows_of, signed_in
from tests.model_server import FILLER, LOST, Raw, error
from tests.summarization.running import prepare, summarize

pytestmark = pytest.mark.django_db
PRICES = {"input_price": 10, "output_price": 30}


def test_what_may_have_been_billed_is_spent_and_shown_as_such(model, researcher):
    model.reply, book = lambda seen: LOST, make_book(paragraphs=1)
    for _ in range(2):
        run = summarize(endpoint_of(model, **PRICES), [book], budget=0.06)
    assert (len(model.seen), run.unconfirmed) == (1, pytest.approx(run.spent))
    assert "unanswered calls" in signed_in(researcher).get(run.get_absolute_url()).text


def test_resume_reaches_and_prices_the_model_as_corrected(model, researcher):
    wrong = Provider.objects.create(
        model="test-model", base_url=f"{model.url}/wrong", input_price=9e3, output_price=9e3
    )
    run = summarize(wrong.endpoint, [make_book(paragraphs=1)])
    Provider.objects.update(base_url=model.url, **PRICES)
    signed_in(researcher).post(run.get_absolute_url())
    execute(run.pk)
    run.refresh_from_db()
    assert (run.status, run.spent) == ("done", pytest.approx(model.bill(**PRICES)))


def test_what_is_paid_for_leaves_the_estimate(model):
    endpoint, first = endpoint_of(model, **PRICES), make_book("first")
    whole = forecast_summaries([prepare(endpoint, [first]).system], [first])[0].likely
    model.script = [None] * 5 + [error(401)] * 9
    run = summarize(endpoint, [first])
    assert forecast_summaries([run.system], [first])[0].likely.calls == whole.calls - 5


@pytest.mark.parametrize(
    "bad", ["<summary></summary>", "I'm sorry, but I can't summarize this text.", "word " * 41_000], ids=len
)
def test_a_book_of_useless_replies_fails_and_can_be_tried_again(model, bad):
    model.script, book = [bad] * 6, make_book(paragraphs=1)
    assert summarize(endpoint_of(model), [book]).status == "failed"
    assert (summarize(endpoint_of(model), [book]).status, len(model.seen)) == ("done", 7)


def test_progress_follows_compressions_and_the_estimate_brackets_them(model):
    model.reply = lambda seen: FILLER * 40 if len(model.seen) % 3 == 2 else None
    model.delay, book, seen = 0.04, make_book(), []
    options = {"method": "incremental", "summary_tokens": 200}
    forecast = forecast_summaries([prepare(endpoint_of(model), [book], **options).system], [book])[0]
    summarize(endpoint_of(model), [book], watch=lambda now: seen.append((now.done, now.total)), **options)
    calls = len(model.seen)
    assert 14 < forecast.likely.calls < calls < forecast.worst.calls
    assert all(total >= 0.8 * calls for done, total in seen if done > calls / 2)


def test_the_whole_book_goes_in_one_call_or_not_at_all(model):
    run = summarize(endpoint_of(model), [make_book()], method="single", effort="low")
    (seen,) = model.seen
    assert (run.status, seen.prompt.count("MARK"), seen.body["reasoning_effort"]) == ("done", 40, "low")
    with pytest.raises(Refused, match="never shortens"):
        prepare(endpoint_of(model), [make_book("long", 400)], method="single", effort="low")
    with pytest.raises(Refused, match="effort low, not high"):
        prepare(endpoint_of(model), [], method="single", effort="high")


def test_a_run_is_taken_up_after_the_clock_was_set_back(model):
    prepare(endpoint_of(model), [make_book()])
    Run.objects.update(status="running", lease="dead", heartbeat=timezone.now() + timedelta(hours=1))
    assert abandoned().exists()


def test_a_name_is_not_found_inside_a_word_and_mended_errors_are_not_listed(model, researcher):
    model.script = [error(500, "A passing fault.")]
    run = summarize(endpoint_of(model), [make_book(paragraphs=1)])
    assert [trace(Summary.objects.get(), name)[0].lost for name in ("shor", "shore")] == [False, True]
    assert "A passing fault" not in signed_in(researcher).get(run.get_absolute_url()).text


def test_shared_parts_are_stored_once_and_every_request_is_readable(model, study):
    call_command("judge", system="alpha-system", provider="openai", model="m", base_url=model.url)
    sent = sorted(seen.prompt for seen in model.seen)
    assert (
        sorted(Call.objects.values_list("request", flat=True))
        == sorted(call.request for call in Call.objects.all())
        == sent
    )
    assert sum(map(len, Call.objects.values_list("own_text", flat=True))) < sum(map(len, sent)) / 20


def test_calls_at_a_mistyped_price_can_be_repriced_once(model, researcher):
    wrong = Provider.objects.create(model="test-model", base_url=model.url, input_price=1000, output_price=30)
    run, client = summarize(wrong.endpoint, [make_book(paragraphs=1)]), signed_in(researcher)
    Provider.objects.update(**PRICES)
    assert "prices have changed" in client.get(run.get_absolute_url()).text
    for _ in range(2):
        assert "prices have changed" not in client.post(run.get_absolute_url(), {"reprice": ""}, follow=True).text
    run.refresh_from_db()
    assert run.spent == pytest.approx(model.bill(**PRICES))


def test_adding_a_book_keeps_the_budget_and_leaves_the_stopped_books_alone(model, researcher):
    endpoint, client = endpoint_of(model, **PRICES), signed_in(researcher)
    model.script = [None] * 5 + [error(401)] * 9
    summarize(endpoint, [make_book("first")], budget=5)
    model.script, model.seen = [], []
    run = summarize(endpoint_of(model), [make_book("second", 1)])
    assert (run.status, run.budget, len(model.seen)) == ("done", 5, 1)
    assert run.spent == pytest.approx(model.bill(**PRICES))
    assert "are not finished: first" in client.get(run.get_absolute_url()).text

    client.post(run.get_absolute_url(), {"with_earlier_books": "", "budget": ""})
    execute(run.pk)
    assert (Summary.objects.count(), Run.objects.get().budget) == (2, None)


@pytest.mark.parametrize("wrong", [{}, {"input_price": 0, "output_price": 0}, {"input_price": 1, "output_price": 900}])
def test_repricing_covers_lost_calls_cache_writes_and_prices_that_were_missing(model, researcher, wrong):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "cache_write_tokens": 800}
    written = Raw(200, {"choices": [{"finish_reason": "stop", "message": {"content": "Fine."}}], "usage": usage})
    model.script = [LOST, written]
    provider = Provider.objects.create(model="test-model", base_url=model.url, context_window=8192, **wrong)
    run = summarize(provider.endpoint, [make_book(paragraphs=1)])
    Provider.objects.update(**PRICES)
    signed_in(researcher).post(run.get_absolute_url(), {"reprice": ""})
    assert run.unconfirmed > model.bill(**PRICES) > 0
    assert run.spent - run.unconfirmed == pytest.approx((1200 * 10 + 10 * 30) / 1e6)


def test_calls_made_without_prices_count_against_a_later_budget(model):
    summarize(endpoint_of(model), [make_book("first", 1)])
    run = summarize(endpoint_of(model, **PRICES), [make_book("second", 1)], budget=1)
    assert run.spent == pytest.approx(model.bill(**PRICES))


@pytest.mark.parametrize("batch_api", [False, True])
def test_a_temperature_that_was_refused_is_not_reported(model, study, researcher, batch_api):
    model.reply = lambda seen: error(400, "No temperature here.") if "temperature" in seen.body else None
    reach = {"provider": "openai", "model": "m", "base_url": model.url}
    call_command("judge", system="alpha-system", temperature=0.5, batch_api=batch_api, **reach)
    assert {row["temperature"] for row in rows_of(study, "calls") if row["outcome"] == "ok"} == {None}
    assert "the provider’s default temperature" in exported(study, "report", "md").decode()
    assert "none was sent" in signed_in(researcher).get(Run.objects.get().get_absolute_url()).text
