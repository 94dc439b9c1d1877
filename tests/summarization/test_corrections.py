"""A window that is asked for, and settings that are put right after a run has begun."""

import pytest
from django.core.management import call_command

import plothole
from annotation.models import Task
from scoring.models import Judge
from summarization.errors import Refused
from summarization.models import Provider, Run, Summary, System
from summarization.providers import look_up
from summarization.runs.engine import execute
from summarization.text import tokens
from tests.builders import endpoint_of, make_book, make_source_study, signed_in
from tests.model_server import error
from tests.prepare import TOKENIZER_DIR
from tests.summarization.running import prepare, summarize

pytestmark = pytest.mark.django_db


def resume(client, run, **form):
    client.post(run.get_absolute_url(), form)
    execute(run.pk)
    return Run.objects.get(pk=run.pk)


@pytest.fixture
def mistyped(model):
    model.reply = lambda seen: None if seen.body["model"] == "test-model" else error(404, "No such model.")
    return Provider.objects.create(model="tset-model", base_url=model.url)


def test_the_merge_size_is_the_papers_whatever_the_window(model):
    book = make_book(paragraphs=300)
    summarize(endpoint_of(model), [book], name="small")
    first, model.seen, model.window = {seen.prompt for seen in model.seen}, [], 200_000
    run = summarize(look_up(endpoint_of(model, context_window=None)), [book], name="large")
    assert {seen.prompt for seen in model.seen} == first
    assert (run.system.settings["merge_size"], run.system.settings["context_window"]) == (8192, 200_000)
    with pytest.raises(Refused, match="merge size 8192, not 20000"):
        prepare(endpoint_of(model), [book], name="large", merge_size=20_000)


def test_the_window_is_asked_for_only_where_it_matters_and_by_its_name_there(model, researcher):
    model.window, model.states_window = 200_000, False
    provider, book = Provider.objects.create(model="test-model", base_url=model.url), make_book(paragraphs=400)
    form = {"books": [book.pk], "providers": [provider.pk], "chunk_sizes": 2048, "summary_tokens": 900}

    def estimate(method):
        return signed_in(researcher).post("/runs/summarize/", form | {"methods": [method]}).text

    assert "thinking is not included" in estimate("hierarchical")
    assert "so set “Context window” under Models" in estimate("single")
    with pytest.raises(Refused, match="so set --context-window"):
        call_command("summarize", system="s", method="single", provider="openai", model="m", base_url=model.url)
    model.states_window = True
    assert "About 1 call" in estimate("single")


def test_a_mistyped_model_is_corrected_on_resume(model, mistyped, researcher):
    run, client = summarize(mistyped.endpoint, [make_book(paragraphs=1)], "tset-model-hier"), signed_in(researcher)
    Provider.objects.update(model="test-model")
    assert "the run uses the new settings" in client.get(run.get_absolute_url()).text
    run = resume(client, run)
    assert (run.status, run.system.model, run.title) == ("done", "test-model", "Summarize as test-model-hier")


def test_a_window_that_a_command_gave_holds_until_models_is_changed(model, researcher):
    model.window, model.script = 200_000, [None, error(401)]
    Provider.objects.create(model="test-model", base_url=model.url, context_window=8192)
    books = [make_book(key, 300) for key in "ab"]
    run = summarize(endpoint_of(model, concurrency=1), books, method="single")
    assert (run.status, resume(signed_in(researcher), run).status) == ("stopped", "done")


def test_prices_stay_with_their_model(model, researcher):
    model.thinking = lambda seen: 20_000 if seen.body["model"] == "dear" else 0
    dear = Provider.objects.create(model="dear", base_url=model.url, input_price=15, output_price=75)
    cheap = Provider.objects.create(model="cheap", base_url=model.url)
    run, client = summarize(look_up(dear.endpoint), [make_book(paragraphs=1)]), signed_in(researcher)
    bill = model.bill(15, 75)
    assert "A budget needs" in client.post(run.get_absolute_url(), {"provider": cheap.pk, "budget": 9}).text
    Provider.objects.filter(model="cheap").update(input_price=0, output_price=0)
    assert resume(client, run, provider=cheap.pk).status == "done"
    client.post(run.get_absolute_url(), {"reprice": ""})
    assert run.spent == pytest.approx(bill)


def test_another_model_can_be_chosen_while_there_is_no_reply(model, mistyped, researcher):
    run = summarize(mistyped.endpoint, [make_book(paragraphs=1)])
    mistyped.delete()
    right = Provider.objects.create(model="test-model", base_url=model.url)
    assert resume(signed_in(researcher), run, provider=right.pk).status == "done"


@pytest.mark.parametrize("command", ["judge", "coverage"])
def test_a_judge_and_coverage_take_the_correction_too(model, mistyped, study, researcher, command):
    with pytest.raises(Refused, match="does not know this model"):
        call_command(command, system="alpha-system", provider="openai", model="tset-model", base_url=model.url)
    Provider.objects.update(model="test-model")
    run = resume(signed_in(researcher), Run.objects.get())
    assert "test-model" in run.title
    assert run.calls.filter(outcome="ok", model="test-model").exists()
    assert not Judge.objects.filter(model="tset-model").exists()


def test_a_corrected_window_gives_room_to_think(model, researcher):
    model.window, model.thinking = 200_000, 20_000
    provider = Provider.objects.create(model="test-model", base_url=model.url, context_window=4096)
    run = summarize(provider.endpoint, [make_book(paragraphs=1)])
    Provider.objects.update(context_window=None)
    run = resume(signed_in(researcher), run)
    assert (run.status, run.system.settings["merge_size"]) == ("done", 8192)


@pytest.mark.parametrize("change", [{"model": "another"}, {"context_window": 4096}])
def test_with_replies_a_new_system_is_offered_and_the_old_one_resumes_as_it_was(model, researcher, change):
    provider, client = Provider.objects.create(model="test-model", base_url=model.url), signed_in(researcher)
    model.script = [None] * 5 + [error(401)] * 9
    run = summarize(look_up(provider.endpoint), [make_book()])
    model.script = []
    Provider.objects.update(**change)
    page = client.get(run.get_absolute_url())
    assert "Start again with the new settings" in page.text

    initial = client.get(page.context["form_url"]).context["form"].initial
    form = {name: value for name, value in initial.items() if value} | {"providers": [provider.pk], "start": ""}
    client.post("/runs/summarize/", form)
    new = System.objects.get(name="system-2")
    assert (new.model, new.settings["merge_size"]) == (
        change.get("model", "test-model"),
        change.get("context_window", 8192),
    )

    run = resume(client, run)
    assert (run.status, run.calls.filter(outcome="ok").exclude(model="test-model").count()) == ("done", 0)
    assert run.calls.filter(outcome="ok").count() == run.system.summaries.get().steps.count()


def test_the_tokenizer_is_tried_again_until_the_first_reply(model, settings, tmp_path, monkeypatch):
    def download():
        if not network:
            raise OSError
        return next(TOKENIZER_DIR.iterdir()).read_bytes()

    network, settings.HOME, settings.TOKENIZER_DIR = False, tmp_path, None
    monkeypatch.delenv(tokens.CACHE_VARIABLE, raising=False)
    monkeypatch.setattr(tokens, "_download", download)
    book = make_book(paragraphs=1)
    answered = summarize(endpoint_of(model), [book], name="answered")
    waiting = prepare(endpoint_of(model), [book], name="waiting")
    network = True
    execute(waiting.pk)
    summarize(endpoint_of(model), [make_book("later", 1)], name="answered")
    counted_by = {system.name: system.settings["tokenizer"] for system in System.objects.all()}
    assert counted_by == {answered.system.name: "estimate", "waiting": "cl100k_base"}
    assert Summary.objects.count() == 3


def test_a_source_is_sent_whole_if_the_stated_window_holds_it_and_is_never_searched_on_a_guess(model):
    model.window, model.states_window = 200_000, False
    make_source_study(source="Ana keeps the lighthouse, and walks the shore every day.\n\n" * 900)
    options = {"system": "alpha-system", "provider": "openai", "model": "test-model", "base_url": model.url}
    with pytest.raises(Refused, match="so set --context-window"):
        call_command("judge", **options)
    model.states_window = True
    call_command("judge", **options)
    assert set(Task.objects.values_list("source_shown", flat=True)) == {"whole"}
    # No other call reads this source, so it is not written to the cache.
    assert {type(seen.body["messages"][0]["content"]) for seen in model.seen} == {str}
    assert all(seen.body["prompt_cache_options"] == {"mode": "explicit"} for seen in model.seen)


def test_a_cache_keeps_the_stated_window(model, tmp_path):
    model.window, book = 200_000, make_book(paragraphs=300).content.text
    for is_stated in (True, False):
        model.states_window = is_stated
        plothole.summarize(book, "test-model", "single", base_url=model.url, cache=tmp_path, progress=False)
    assert len(model.seen) == 1


def test_a_judge_that_was_corrected_in_one_run_is_not_moved_back_by_another(model, mistyped, study, researcher):
    for system in ("alpha-system", "beta-system"):
        with pytest.raises(Refused):
            call_command("judge", system=system, provider="openai", model="tset-model", base_url=model.url)
    right, client = Provider.objects.create(model="test-model", base_url=model.url), signed_in(researcher)
    first, second = Run.objects.all()
    resume(client, first, provider=right.pk)
    assert "another model" in client.post(second.get_absolute_url(), {"provider": mistyped.pk}).text
    assert (resume(client, second, provider=right.pk).status, Judge.objects.get().model) == ("done", "test-model")
