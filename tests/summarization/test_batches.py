import pytest
from django.core.management import call_command

from summarization.errors import Refused
from summarization.library import add_book
from summarization.models import Provider, Summary
from summarization.runs import leases
from summarization.runs.control import cancel_run, stop_run
from summarization.runs.engine import execute
from summarization.text.books import read_books
from tests.builders import endpoint_of, make_book, make_study, rows_of, signed_in
from tests.model_server import ModelServer, Say, error
from tests.summarization.running import after_its_batches, prepare, summarize

pytestmark = pytest.mark.django_db
PRICES = {"input_price": 10, "output_price": 30}


@pytest.fixture(params=["openai", "anthropic"])
def endpoint(request, model, settings):
    settings.LEASE_SECONDS = 2
    return endpoint_of(model, request.param, **PRICES)


@pytest.mark.once
def test_a_real_book_gives_the_same_results_direct_and_batched(endpoint, model, shared):
    model.reply = lambda seen: (
        None if "sentence_num" in seen.prompt else f"Zed reads {len(seen.prompt)} letters. It rains."
    )
    (parsed,) = read_books("novel.txt", (shared / "books" / "pride-and-prejudice.txt").read_bytes())
    book, study = add_book(parsed), make_study(books=())
    direct = summarize(endpoint, [book], "direct", chunk_size=4096)
    batched = summarize(endpoint, [book], "batched", chunk_size=4096, batch_api=True)
    steps = [list(run.system.summaries.get().steps.values_list("name", "text")) for run in (direct, batched)]
    assert steps[0] == steps[1]
    assert batched.calls.filter(is_batched=True).total_cost() == pytest.approx(direct.spent / 2)
    assert len(model.batches.all[0].requests) == sum(name.startswith("chunk") for name, _ in steps[0])
    options = {"provider": endpoint.kind, "model": "m", "base_url": model.url, "mode": "graded", "system": "direct"}
    call_command("judge", name="at-once", **options)
    call_command("judge", name="in-a-batch", batch_api=True, **options)
    marks = [
        [(row["start"], row["probability"]) for row in rows_of(study, "marks", rater=name)]
        for name in ("at-once", "in-a-batch")
    ]
    assert marks[0] == marks[1] != []


@pytest.mark.once
@pytest.mark.parametrize("mishap", ["lost", "dropped", "busy", "expired", "failed"])
def test_nothing_is_paid_for_twice_and_what_was_not_done_is_asked_for_again(endpoint, model, mishap):
    (model.batches.endings if mishap in ("expired", "failed") else model.batches.submissions).append(mishap)
    run = summarize(endpoint, [make_book(paragraphs=12)], batch_api=True)
    prompts = [seen.prompt for seen in model.seen]
    assert (run.status, len(prompts)) == ("done", len(set(prompts)))
    assert run.spent == pytest.approx(model.bill(**PRICES))


def test_a_book_that_fails_is_reported_once_and_holds_up_no_other(endpoint, model):
    faults = {"of refused": Say("No.", "refusal"), "of rejected": error(400, "Bad."), "of broken": error(500, "Oh.")}
    model.reply = lambda seen: next((fault for words, fault in faults.items() if words in seen.prompt), None)
    books = [make_book(key, 1) for key in ("refused", "rejected", "broken")]
    run = summarize(endpoint, [*books, make_book(paragraphs=12)], batch_api=True)
    assert (run.status, sorted(run.failures), Summary.objects.count()) == (
        "failed",
        ["broken", "refused", "rejected"],
        1,
    )
    assert sum("of refused" in seen.prompt for seen in model.seen) == 1


def test_cancel_reaches_the_provider_and_keeps_what_was_finished(endpoint, model):
    books = [make_book(f"book{n}", 1) for n in range(4)]
    run = prepare(endpoint, books, batch_api=True)
    execute(run.pk, take_over=True)
    run.refresh_from_db()
    assert (run.status, run.lease, run.unconfirmed) == ("waiting", "", pytest.approx(run.spent - model.bill(**PRICES)))
    with pytest.raises(Refused, match="has already sent a batch"):
        prepare(endpoint, books)
    cancel_run(run)
    assert (after_its_batches(run).status, model.batches.all[0].ending) == ("cancelled", "cancelled")
    assert (Summary.objects.count(), run.spent) == (2, pytest.approx(model.bill(**PRICES)))
    assert (summarize(endpoint, books).status, len(model.seen)) == ("done", 1 + 4)


def test_a_rejected_parameter_costs_no_round(endpoint, model):
    model.reply = lambda seen: error(400, "No temperature here.") if "temperature" in seen.body else None
    assert summarize(endpoint, [make_book(paragraphs=1)], batch_api=True, temperature=0.5).status == "done"
    assert len(model.batches.all) == 1


def test_no_batch_goes_out_if_the_live_call_fails(endpoint, model):
    model.reply = lambda seen: error(400, "Not like that.")
    run = summarize(endpoint, [make_book(paragraphs=1)], batch_api=True)
    assert (run.status, "Not like that" in run.message, model.batches.all) == ("stopped", True, [])


@pytest.mark.parametrize("mishap", ["", "lost", "dropped", "busy", "lost upload"])
def test_no_file_is_left_at_openai(model, settings, mishap):
    settings.LEASE_SECONDS, model.batches.submissions = 0.5, [mishap]
    model.batches.uploads = ["lost"] if mishap == "lost upload" else []
    assert summarize(endpoint_of(model), [make_book(paragraphs=1)], batch_api=True).status == "done"
    assert sorted(model.batches.deleted) == ["batch0-error", "batch0-output", *model.batches.files]
    assert all(seen.body["store"] is False for seen in model.seen)


def test_a_batch_that_is_gone_can_be_let_go(endpoint, model, researcher):
    model.batches.forgotten, client = {"batch0"}, signed_in(researcher)
    run = summarize(endpoint, [make_book(paragraphs=1)], batch_api=True)
    assert (run.status, "no longer knows the batch" in run.message) == ("stopped", True)
    assert "Abandon the batch" in client.get(run.get_absolute_url()).text
    booked = run.unconfirmed
    for action in ({"let_go": ""}, {"let_go": ""}, {}):
        client.post(run.get_absolute_url(), action)
    execute(run.pk)
    assert (after_its_batches(run).status, run.unconfirmed) == ("done", booked)


def test_the_estimate_counts_rounds_and_advises_against_a_chain(model, capsys):
    make_book()
    options = {"provider": "openai", "model": "m", "base_url": model.url, "system": "s", "chunk_size": 200}
    for method, is_advised_against in (("single", False), ("incremental", True)):
        call_command("summarize", method=method, batch_api=True, dry_run=True, **options)
        said = capsys.readouterr().out
        assert ("round" in said, "At worst" in said, "advise against" in said) == (True, True, is_advised_against)


def test_progress_never_goes_back_between_rounds(endpoint, monkeypatch):
    reports, renew = [], leases.renew

    def noting(run, **report):
        reports.append((report["steps_done"], report["steps_total"]))
        return renew(run, **report)

    monkeypatch.setattr(leases, "renew", noting)
    run = summarize(endpoint, [make_book(paragraphs=80)], batch_api=True)
    done, totals = zip(*reports, strict=True)
    assert list(done) == sorted(done) and max(totals) < 2 * run.calls.count()


def test_a_batch_over_the_queue_limit_is_sent_in_smaller_ones_and_shown(model, researcher):
    model.batches.most_queued = 2
    run = prepare(endpoint_of(model), [make_book(f"book{n}", 1) for n in range(8)], batch_api=True)
    for _round in range(2):
        leases.wake(run.pk)
        execute(run.pk)
    assert "batch of 8 calls was over" in signed_in(researcher).get(run.get_absolute_url()).text
    assert after_its_batches(run).status == "done"
    assert [len(batch.requests) for batch in model.batches.all] == [8, 4, 2, 2, 2, 2]


def with_a_batch_out(endpoint):
    run = prepare(endpoint, [make_book(f"book{n}", 1) for n in range(4)], batch_api=True)
    execute(run.pk)
    return run


def test_a_batch_of_another_key_can_be_let_go_and_its_file_is_deleted(model, researcher):
    run, client, handle = with_a_batch_out(endpoint_of(model)), signed_in(researcher), model.batches.handle
    model.batches.handle = lambda method, path, data: (403, {}) if "batch0" in path else handle(method, path, data)
    assert after_its_batches(run).status == "stopped"
    client.post(run.get_absolute_url(), {"let_go": ""})
    assert (run.batches.exists(), model.batches.deleted) == (False, ["file-0"])


def test_a_batch_is_collected_where_it_was_sent_and_with_that_key(model, tokenizer, researcher, monkeypatch):
    monkeypatch.setenv("NEW_API_KEY", "for-the-new-server")
    run = with_a_batch_out(Provider.objects.create(model="test-model", base_url=model.url, **PRICES).endpoint)
    stop_run(run)
    with ModelServer(tokenizer.count) as new:
        Provider.objects.update(base_url=new.url, key_variable="NEW_API_KEY", input_price=0, output_price=0)
        signed_in(researcher).post(run.get_absolute_url())
        execute(run.pk)
        assert after_its_batches(run).status == "done"
    assert "for-the-new-server" not in str(model.requests)
    assert "file-0" in model.batches.deleted
    assert run.spent == pytest.approx(model.bill(**PRICES))


def test_adding_a_book_does_not_undo_a_cancel(endpoint, model):
    model.batches.looks_needed = 3
    cancel_run(with_a_batch_out(endpoint))
    summarize(endpoint, [make_book("new", 1)], batch_api=True)
    assert (model.batches.all[0].ending, Summary.objects.get().book.key) == ("cancelled", "new")


def test_no_batch_goes_out_after_a_cancel_during_the_test_call(model):
    model.delay = 0.8
    run = prepare(endpoint_of(model), [make_book(paragraphs=1)], batch_api=True)
    execute(run.pk, watch=lambda _progress: model.seen and cancel_run(run))
    assert (after_its_batches(run).status, model.batches.all) == ("cancelled", [])
