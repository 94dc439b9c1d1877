"""Models that think before they answer, and count tokens in their own way."""

import pytest
from django.core.management import call_command

from summarization.library import add_book
from summarization.llm.client import TOKENS_PER_TIMEOUT
from summarization.models import Call, Run, Summary
from summarization.providers import look_up
from summarization.text.books import read_books
from tests.builders import endpoint_of, make_book, make_study
from tests.model_server import FILLER, error
from tests.summarization.running import summarize

pytestmark = [pytest.mark.django_db, pytest.mark.once]
both = pytest.mark.parametrize("kind", ["openai", "anthropic"])
PRICES = {"input_price": 3, "output_price": 15}


def wasted():
    return Call.objects.filter(outcome="cut_off")


@both
@pytest.mark.parametrize("thinking", [0, 3000, 20_000])
def test_every_method_and_the_judge_finish_a_whole_book_with_default_settings(model, shared, kind, thinking):
    model.window, model.thinking = 200_000, thinking
    model.reply = lambda seen: None if "sentence_num" in seen.prompt else "Zed arrives. " + FILLER * 20
    (parsed,) = read_books("novel.txt", (shared / "books" / "pride-and-prejudice.txt").read_bytes())
    add_book(parsed)
    make_study(books=())
    for method in ("hierarchical", "incremental", "single"):
        # Each has a model of its own, so that none gains from what another has learned.
        call_command("summarize", system=method, method=method, provider=kind, model=method, base_url=model.url)
    call_command("judge", system="single", provider=kind, model="judge", base_url=model.url)
    assert (Summary.objects.filter(flaw="").count(), set(Run.objects.values_list("status", flat=True))) == (3, {"done"})
    assert set(Call.objects.values_list("outcome", flat=True)) == {"ok"}
    assert len(model.seen) == len({seen.prompt for seen in model.seen})  # so the bill is the least possible


@both
@pytest.mark.parametrize("batch_api", [False, True])
def test_more_thinking_than_the_first_cap_allows_is_learned_once(model, kind, batch_api):
    model.window, model.thinking = 200_000, 50_000
    run = summarize(endpoint_of(model, kind), [make_book()], batch_api=batch_api)
    first_round = len(model.batches.all[0].requests) if batch_api else 4
    assert (run.status, wasted().filter(book__isnull=False).count()) == ("done", first_round)
    summarize(endpoint_of(model, kind), [Summary.objects.get().book], name="next")
    assert wasted().filter(book__isnull=False).count() == first_round


def test_a_model_that_does_not_think_gets_a_modest_cap_until_it_does(model):
    model.window = 200_000
    model.thinking = lambda seen: 20_000 if "<summaries>" in seen.prompt else 0
    run = summarize(endpoint_of(model, concurrency=1), [make_book()])
    assert (model.seen[0].cap > 32_000, model.seen[1].cap < 2000) == (True, True)
    assert (run.status, wasted().count()) == ("done", 1)


def test_a_window_with_no_room_to_think_stops_the_run_after_one_round(model):
    model.thinking, books = 20_000, [make_book(f"book{number}") for number in range(5)]
    run = summarize(endpoint_of(model), books)
    assert (run.status, "no room left to answer" in run.message, len(model.seen)) == ("stopped", True, 4)
    model.window = 100_000
    assert summarize(endpoint_of(model), books).status == "done"


def test_a_small_budget_lowers_the_first_cap_and_still_finishes(model):
    model.window, model.thinking = 200_000, 500
    run = summarize(endpoint_of(model, **PRICES), [make_book(paragraphs=12)], budget=0.1)
    assert (run.status, run.spent) == ("done", pytest.approx(model.bill(**PRICES)))


@pytest.mark.parametrize("said", ["Too long.", "This model's maximum context length is 8192 tokens."])
def test_a_window_that_nobody_states_is_found_out_for_free(model, said):
    model.window, model.states_window = 1_000_000, False
    model.reply = lambda seen: error(400, said, code="context_length_exceeded") if seen.cap > 8000 else None
    run = summarize(look_up(endpoint_of(model, context_window=None, **PRICES)), [make_book()])
    assert (run.status, run.spent) == ("done", pytest.approx(model.bill(**PRICES)))


def test_a_request_over_the_tokens_a_minute_gets_a_lower_cap_or_fails_its_book_at_once(model):
    def limit(seen):
        asked = model.count(seen.prompt) + seen.cap
        said = f"Request too large for m on tokens per min (TPM): Limit 5000, Requested {asked}."
        return error(429, said, {"Retry-After": 60}) if asked > 5000 else None

    model.window, model.reply = 200_000, limit
    run = summarize(endpoint_of(model), [make_book("short", 1), make_book("long", 200)], method="single")
    assert (list(run.failures), Summary.objects.get().book.key) == (["long"], "short")
    assert "larger than the account may send in a minute" in run.failures["long"]
    assert len(model.seen) <= 4


@both
@pytest.mark.parametrize("said", ["max_tokens is out of range.", "That is more tokens than this model can write."])
def test_a_cap_that_is_refused_without_a_number_is_halved(model, kind, said):
    model.window = 200_000
    model.reply = lambda seen: error(400, said) if seen.cap > 8192 else None
    assert summarize(endpoint_of(model, kind), [make_book(paragraphs=1)]).status == "done"
    assert "max_tokens" in model.seen[-1].body


@pytest.mark.parametrize("batch_api", [False, True])
def test_one_long_book_that_overflows_takes_no_room_from_the_others(model, batch_api):
    model.window, model.ratio, model.thinking = 100_000, 1.44, 3000
    model.reply = lambda seen: FILLER * 20
    books = [make_book(f"book{n}", paragraphs) for n, paragraphs in enumerate([1050, 900, 900, 900])]
    run = summarize(endpoint_of(model, concurrency=1), books, method="single", batch_api=batch_api)
    assert (run.status, wasted().count(), model.overflows > 0) == ("done", 0, True)


def test_a_short_prompts_count_does_not_starve_a_long_one(model, tokenizer):
    model.window, model.thinking = 100_000, 3000
    model.count = lambda text: tokenizer.count(text) + 250 * (len(text) > 700)  # as with a gateway's system prompt
    model.reply = lambda seen: FILLER * 10
    for key, paragraphs in (("short", 3), ("long", 1200)):
        assert summarize(endpoint_of(model), [make_book(key, paragraphs)], method="single").status == "done"
    assert not wasted().exists()


def test_the_deadline_follows_the_cap(model, settings):
    settings.MODEL_TIMEOUT, model.delay, model.window = 0.5, 1, 200_000
    run = summarize(endpoint_of(model), [make_book(paragraphs=1)])
    assert (run.status, len(model.seen), model.seen[0].cap > 4 * TOKENS_PER_TIMEOUT) == ("done", 1, True)


def test_prompts_fit_a_server_that_counts_more_tokens(model):
    model.ratio, book = 1.44, make_book(paragraphs=120)
    model.reply = lambda seen: FILLER * 55
    options = {"chunk_size": 400, "summary_tokens": 900}
    assert summarize(look_up(endpoint_of(model, "anthropic")), [book], **options).status == "done"
    assert summarize(look_up(endpoint_of(model)), [book], name="measured", **options).status == "done"
    assert model.overflows == 0


def test_the_estimate_counts_the_thinking_and_the_tokens_that_the_server_has_shown(model, capsys):
    model.window, model.thinking, model.ratio = 200_000, 3000, 1.44
    model.reply = lambda seen: FILLER * 140
    make_book(paragraphs=100)
    options = {"method": "single", "provider": "openai", "model": "m", "base_url": model.url} | PRICES

    def estimate():
        capsys.readouterr()
        call_command("summarize", system="new", dry_run=True, **options)
        return capsys.readouterr().out

    assert "thinking is not included" in estimate()
    call_command("summarize", system="first", **options)
    assert f"cost about ${model.bill(**PRICES):.2f}." in estimate()


def test_a_cap_comes_down_no_further_than_it_must(model):
    model.window, model.ratio, model.thinking = 100_000, 1.44, 10_000
    model.reply = lambda seen: FILLER * 20
    assert summarize(endpoint_of(model), [make_book(paragraphs=1050)], method="single").status == "done"
    assert (model.overflows > 0, len(model.billed)) == (True, 1)


def test_a_rejected_name_for_the_cap_leaves_the_cap_whole(model):
    model.window, model.thinking = 200_000, 3000
    said = "max_tokens and max_completion_tokens are mutually exclusive"
    model.reply = lambda seen: error(400, said) if {"max_tokens", "max_completion_tokens"} <= set(seen.body) else None
    assert summarize(endpoint_of(model), [make_book(paragraphs=1)]).status == "done"


@pytest.mark.parametrize("batch_api", [False, True])
def test_a_book_that_is_rejected_lowers_no_other_books_cap(model, batch_api):
    model.window, model.thinking = 200_000, 5000
    model.reply = lambda seen: error(400, "Disallowed special token.") if "of bad" in seen.prompt else None
    run = summarize(endpoint_of(model), [make_book("bad", 1), make_book("good")], batch_api=batch_api)
    assert (list(run.failures), wasted().count()) == (["bad"], 0)
