import itertools
import random

import pytest

from summarization.errors import Refused
from summarization.library import add_book
from summarization.models import Provider, Run, Summary, System
from summarization.runs.control import cancel_run
from summarization.runs.engine import execute
from summarization.runs.leases import abandoned, claim
from summarization.systems import edit_prompt
from summarization.text.books import read_books
from summarization.text.books.parsed import ParsedBook
from tests.builders import endpoint_of, make_book, signed_in
from tests.model_server import FILLER, MARKER, Say, error, retell
from tests.summarization.running import summarize
from tests.summarization.test_providers import PASSING_FAULTS

pytestmark = pytest.mark.django_db
CHUNKED = ["hierarchical", "incremental"]


def no_call_was_repeated(model):
    prompts = [seen.prompt for seen in model.seen]
    return len(prompts) == len(set(prompts))


def test_calls_run_side_by_side_within_the_limit(model):
    model.delay = 0.1
    books = [make_book(f"book{n}", 6) for n in range(6)]
    run = summarize(endpoint_of(model, concurrency=5), books, method="incremental")
    assert (run.status, model.most_at_once, Summary.objects.count()) == ("done", 5, 6)
    assert run.steps_done == run.steps_total > 0


def test_all_calls_back_off_together(model):
    model.delay, model.script = 0.2, [error(429, headers={"Retry-After": 1})]
    summarize(endpoint_of(model, concurrency=3), [make_book()])
    refused_at = model.seen[0].ended
    assert not [seen for seen in model.seen if refused_at + 0.3 < seen.began < refused_at + 0.95]


def test_a_budget_is_never_passed_and_a_higher_one_resumes(model):
    endpoint, books = endpoint_of(model, input_price=10, output_price=10), [make_book()]
    run = summarize(endpoint, books, budget=0.04)
    assert (run.status, "budget" in run.message) == ("stopped", True)
    assert 0.02 < run.spent <= 0.04
    assert summarize(endpoint, books, budget=1).status == "done"
    assert no_call_was_repeated(model)


def test_a_budget_needs_prices(model):
    with pytest.raises(Refused, match="needs the input and output prices"):
        summarize(endpoint_of(model), [make_book()], budget=1)


def test_cancelling_keeps_the_calls_that_were_out(model):
    model.delay, books = 0.2, [make_book()]
    run = summarize(
        endpoint_of(model, concurrency=2), books, watch=lambda _: model.seen and cancel_run(Run.objects.get())
    )
    assert (run.status, Summary.objects.count()) == ("cancelled", 0)
    assert run.calls.count() == len(model.seen) > 0
    model.delay = 0
    assert summarize(endpoint_of(model), books).status == "done"
    assert no_call_was_repeated(model)


def test_a_process_that_lost_its_run_writes_nothing_more(model):
    model.delay = 0.1
    run = summarize(endpoint_of(model), [make_book()], watch=lambda _: Run.objects.update(lease="another"))
    assert (run.lease, run.calls.count(), Summary.objects.count()) == ("another", 0, 0)


def test_a_name_keeps_its_settings_and_prompts(model):
    endpoint, books = endpoint_of(model), [make_book(paragraphs=1)]
    summarize(endpoint, books)
    with pytest.raises(Refused, match="chunk size 200, not 300"):
        summarize(endpoint, books, chunk_size=300)
    edit_prompt("chunk", "Shorten this: {text}")
    summarize(endpoint, [make_book("later", 1)])
    assert "Shorten this" not in model.seen[-1].prompt
    summarize(endpoint, books, name="edited")
    assert model.seen[-1].prompt.startswith("Shorten this: MARK0")
    assert System.objects.get(name="system").prompts["chunk"].startswith("You are summarizing")


def test_a_summary_that_stays_too_long_is_marked(model, researcher):
    model.reply = lambda seen: FILLER * 200
    summarize(endpoint_of(model), [make_book(paragraphs=1)])
    assert "Over its length limit" in signed_in(researcher).get(Summary.objects.get().get_absolute_url()).text


def test_one_form_estimates_and_starts_a_grid(model, researcher):
    providers = [Provider.objects.create(model=m, base_url=model.url, input_price=1, output_price=2).pk for m in "ab"]
    form = {"books": [make_book().pk], "methods": CHUNKED, "providers": providers}
    form |= {"chunk_sizes": "500, 1000", "summary_tokens": 900}
    client = signed_in(researcher)
    assert client.post("/runs/summarize/", form).text.count("cost about $") == 8 + 1  # and the total
    assert not System.objects.exists()
    client.post("/runs/summarize/", form | {"start": ""})
    for run in Run.objects.all():
        execute(run.pk)
    assert Summary.objects.count() == 8
    assert Summary.objects.filter(system__name="b-1000-inc").exists()


def test_provenance_shows_where_a_name_was_lost(model, researcher):
    model.reply = lambda seen: retell(seen.prompt).replace("MARK7 ", "") if "<summaries>" in seen.prompt else None
    summarize(endpoint_of(model, input_price=1, output_price=1), [make_book()])
    client, summary = signed_in(researcher), Summary.objects.get()
    steps = client.get(summary.get_absolute_url(), {"q": "mark7"}).context["steps"]
    assert [(row.step.name, row.lost) for row in steps if row.mentions or row.lost] == [
        ("chunk 3", False),
        ("merge 1.1", True),
    ]
    assert all(row.cost > 0 for row in steps)
    assert "MARK7 opens part 7" in client.get(f"/steps/{steps[2].step.pk}/").text
    dropped_at_once = client.get(summary.get_absolute_url(), {"q": "opens part 7 "}).context["steps"]
    assert [row.step.name for row in dropped_at_once if row.lost] == ["chunk 3"]


@pytest.fixture(scope="module")
def marked_books(shared):
    """A marker about every 1,000 tokens, so that every chunk has one."""
    books = {}
    for path in sorted((shared / "books").iterdir()):
        words, numbers = read_books(path.name, path.read_bytes())[0].text.split(" "), itertools.count()
        books[path.name] = " ".join(f"MARK{next(numbers)} {w}" if i % 750 == 0 else w for i, w in enumerate(words))
    return books


@pytest.mark.once
@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize("method", ["hierarchical", "incremental"])
def test_real_books_come_through_every_fault_whole_and_in_order(model, marked_books, kind, method):
    books = [add_book(ParsedBook(name, text)) for name, text in marked_books.items()]
    faults, dice, hit = itertools.cycle(PASSING_FAULTS), random.Random(1), set()

    def reply(seen):
        if seen.prompt not in hit and dice.random() < 0.15:
            hit.add(seen.prompt)
            return next(faults)
        return retell(seen.prompt, 40 if "<passage>" in seen.prompt else 1)

    model.reply = reply
    run = summarize(endpoint_of(model, kind, concurrency=8), books, method=method, chunk_size=2048, summary_tokens=1500)
    assert (run.status, model.overflows) == ("done", 0)
    assert len(hit) > len(PASSING_FAULTS)
    for summary in Summary.objects.all():
        assert MARKER.findall(summary.text) == MARKER.findall(marked_books[summary.book.key])


def test_a_resume_replays_bad_replies_too(model):
    books, endpoint = [make_book()], endpoint_of(model)
    model.script = [Say(None, "length"), *[None] * 5, error(401)]
    assert summarize(endpoint, books, method="incremental").status == "stopped"
    model.seen.clear()
    summarize(endpoint, books, method="incremental")
    assert "MARK15 opens" in model.seen[0].prompt


def test_a_book_that_got_only_empty_replies_is_asked_again_on_a_retry(model):
    books, model.script = [make_book(paragraphs=1)], [Say("<think>Hmm")] * 6
    assert [summarize(endpoint_of(model), books).status for _ in range(2)] == ["failed", "done"]


def test_calls_that_time_out_count_against_the_budget(model, settings):
    settings.MODEL_TIMEOUT, model.delay = 0.2, 1
    run = summarize(endpoint_of(model, input_price=10, output_price=10), [make_book(paragraphs=1)], budget=0.12)
    assert ("budget" in run.message, len(model.seen)) == (True, 2)
    assert run.unconfirmed == run.spent <= 0.12


def test_a_run_that_is_resumed_while_its_calls_are_out_waits_for_them(model, researcher):
    model.delay, client, pages = 0.8, signed_in(researcher), []

    def cancel_and_resume(_progress):
        if model.seen and not pages:
            run = Run.objects.get()
            cancel_run(run)
            pages.append(client.get(run.get_absolute_url()).text)
            client.post(run.get_absolute_url())
            assert claim(run.pk) is None

    run = summarize(endpoint_of(model, concurrency=2), [make_book(paragraphs=8)], watch=cancel_and_resume)
    assert "waits for their replies" in pages[0]
    assert (run.status, abandoned().get()) == ("queued", run)
    model.delay = 0
    execute(run.pk)
    assert Run.objects.get().status == "done"
    assert no_call_was_repeated(model)
