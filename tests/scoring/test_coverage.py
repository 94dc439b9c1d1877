"""Coverage by a model: listing events, checking summaries, and what results make of it."""

import json

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.models import CoverageCheck, EventList, Study
from annotation.studies.parts import BookChoice
from annotation.studies.setup import create_study
from scoring.coverage.starting import CoverageOrder, queue_coverage
from summarization.errors import Refused
from summarization.models import Call, Provider, Run, Summary
from summarization.runs.engine import execute
from summarization.runs.jobs import job_class
from summarization.text.passages import find_words
from tests import storyteller
from tests.builders import endpoint_of, exported, import_files, make_study, rows_of, signed_in
from tests.model_server import Say
from tests.scoring.covered import edit_events, measure, told_study

pytestmark = pytest.mark.django_db
BOOKS = [f"book{n}" for n in range(5)]


def shares(study):
    told = {}
    for row in rows_of(study, "coverage"):
        told.setdefault(row["system"], []).append(row["told"])
    return {system: 100 * sum(own) / len(own) for system, own in told.items()}


def judge_all(study, model):
    systems = [f"--system={system}" for system in study.systems.all()]
    call_command("judge", *systems, study=study.slug, provider="openai", model="test-model", base_url=model.url)


def figures(client, study, page="coverage"):
    return {figure.slug: figure for figure in client.get(f"/studies/{study.slug}/results/{page}/").context["figures"]}


@pytest.mark.parametrize(("kind", "batch_api"), [("openai", False), ("anthropic", True)])
def test_a_book_is_listed_once_and_a_summary_takes_one_call(model, kind, batch_api):
    study = told_study()
    assert measure(study, model, ["whole"], kind, batch_api=batch_api).status == "done"
    assert Call.objects.exclude(book=None).count() == 2
    for _again in range(2):
        assert measure(study, model, kind=kind, batch_api=batch_api).status == "done"
        assert Call.objects.exclude(book=None).count() == 4
    assert shares(study) == {"whole": 100, "opening": 25, "no-middle": 50}
    events = rows_of(study, "key_events")
    assert [event["position"] for event in events] == pytest.approx([n / 16 for n in range(16)], abs=0.01)
    assert {event["origin"] for event in events} == {"book"}
    assert [row["sentence"] for row in rows_of(study, "coverage", system="whole")] == list(range(1, 17))


@pytest.mark.once
def test_a_book_that_does_not_fit_is_read_in_parts_and_narrowed_down(model):
    model.window = 3000
    study = told_study(systems={"whole": range(16)}, paragraphs=1300)
    assert measure(study, model).status == "done"
    positions = [event["position"] for event in rows_of(study, "key_events")]
    assert len(positions) == 16
    assert (min(positions), max(positions)) == pytest.approx((0, 1), abs=0.01)
    assert Run.objects.get().calls.filter(step="choice 2.1").exists()
    assert not model.overflows


@pytest.mark.once
def test_a_window_that_is_too_small_is_refused_before_any_call(model):
    with pytest.raises(Refused, match="set “Context window” under Models"):
        measure(told_study(), model, endpoint=endpoint_of(model, context_window=1500))
    assert not model.seen


def test_another_study_gets_the_list_free_and_keeps_its_edits_to_itself(model, researcher):
    study = told_study()
    measure(study, model)
    other = make_study("other", books=())
    other.systems.set(study.systems.filter(name="whole"))
    model.seen.clear()
    measure(other, model)
    assert len(model.seen) == 1
    edit_events(other, researcher, **{"form-0-text": ""})
    assert (len(rows_of(study, "key_events")), len(rows_of(other, "key_events"))) == (16, 15)


@pytest.mark.once
def test_only_quotes_that_are_found_count(model):
    def with_invented_quotes(seen):
        reply = json.loads(storyteller.tell(seen.prompt))
        if "events" in reply:
            reply["events"][15]["quote"] = "nowhere in the book"
        else:
            reply["answers"][0]["sentence"] = 9
            reply["answers"][1]["quote"] = "“**mark1** opens”"
            reply["answers"][2]["quote"] = "opens"
            reply["answers"][8] |= {"told": True, "quote": "MARK8 opens", "sentence": 9}
        return f"```json\n{json.dumps(reply)}\n```"

    model.reply = with_invented_quotes
    study = told_study(systems={"opening": range(4)})
    run = measure(study, model)
    assert {row["event"]: row["sentence"] for row in rows_of(study, "coverage") if row["told"]} == {1: 1, 2: 2, 4: 4}
    details = job_class(run).results(run)[0].details
    assert details[1].endswith("not in the book: 1")
    assert details[2].endswith("not in the summary: 2")


@pytest.mark.parametrize(
    "bad",
    [
        "I cannot say.",
        '{"answers": []}',
        Say('{"answers": [', "length"),
        json.dumps({"answers": [{"event": n, "quote": "", "sentence": 1, "told": True} for n in range(1, 17)]}),
        json.dumps({"answers": [{"event": n, "quote": "", "sentence": 0, "told": False} for n in range(16)]}),
    ],
)
@pytest.mark.once
def test_an_unusable_reply_gives_no_figure_and_is_tried_again_alone(model, bad):
    study = told_study()
    model.reply = lambda seen: bad if "Some time passes" in seen.prompt else None
    assert measure(study, model).status == "failed"
    assert shares(study) == {"whole": 100}
    model.reply, model.seen = (lambda seen: None), []
    assert measure(study, model).status == "done"
    assert len(model.seen) == 2


def test_a_budget_stops_it_and_what_was_paid_for_is_kept(model):
    study = told_study()
    priced = endpoint_of(model, input_price=10, output_price=10, concurrency=1)
    stopped = measure(study, model, endpoint=priced, budget=0.052)
    assert (stopped.status, EventList.objects.count()) == ("stopped", 1)
    assert measure(study, model, endpoint=priced, budget=1).status == "done"
    assert len(model.seen) == 4


def test_without_a_text_events_are_pooled_unnamed_and_every_figure_says_so(model, researcher):
    study = told_study(has_texts=False)
    measure(study, model, ["opening"])
    assert not any(system.name in model.seen[0].prompt for system in study.systems.all())
    assert shares(study) == {"opening": 25}
    judge_all(study, model)
    client = signed_in(researcher)
    for address in ("coverage/coverage.svg", "coverage/coverage-along.csv", "systems/ranking.tex", "coverage/", ""):
        text = client.get(f"/studies/study/results/{address}").text
        assert "collected from summaries" in text
        assert "model-labelled" in text
    assert (
        "collected from the summaries"
        in client.get(Summary.objects.get(system__name="opening").get_absolute_url()).text
    )
    assert b"collected from summaries" in exported(study, "report", "md")
    assert rows_of(study, "ranking")[0]["coverage_origin"] == "summaries"


def test_a_long_summary_that_tells_little_loses_its_rank(model, researcher):
    study = told_study(BOOKS, {"whole": range(16), "opening": range(4)})
    judge_all(study, model)
    client = signed_in(researcher)
    assert "Not ranked" not in client.get("/studies/study/results/").text
    measure(study, model, books=BookChoice(limit=1))
    assert [row["rank"] for row in rows_of(study, "ranking")] == [1, 1]
    measure(study, model)
    ranking = [(row["system"], row["rank"], row["coverage"], row["cautions"]) for row in rows_of(study, "ranking")]
    assert ranking == [("whole", 1, 100, ["judge_only"]), ("opening", None, 25, ["judge_only", "says_less"])]
    assert "less than half as many key events" in client.get("/studies/study/results/").text
    edit_events(study, researcher, "book0", **{"form-0-text": ""})
    page = client.get("/studies/study/results/").text
    assert "less than half as many key events" in page
    assert "The coverage of 2 summaries is out of date" in page


@pytest.mark.once
def test_the_chart_shows_where_a_system_stops_and_its_page_what_it_left_out(model, researcher):
    study = told_study()
    measure(study, model)
    client = signed_in(researcher)
    lines = figures(client, study)["coverage-along"].chart.lines
    assert [round(share, -2) for share in lines["no-middle"]] == [100, 0, 0, 100]
    assert [round(share, -2) for share in lines["opening"]] == [100, 0, 0, 0]
    summary = Summary.objects.get(system__name="no-middle")
    left_out = client.get(f"/studies/study/summaries/{summary.pk}/").text.partition("Key events that are left out")[2]
    assert storyteller.MARKED.findall(left_out.partition("<details>")[0]) == [f"MARK{n} opens" for n in range(4, 12)]


def test_an_edit_puts_only_that_books_answers_out_of_date(model, researcher):
    study = told_study(["one", "two"], {"opening": range(4)})
    measure(study, model)
    first_list = study.event_lists.get(book__key="one").pk
    assert "Nothing changed" in edit_events(study, researcher).text
    refused = edit_events(study, researcher, **{"form-16-text": "Typed with care.", "form-16-quote": "not in it"})
    assert "needs a quote" in refused.text
    assert "Typed with care.</textarea>" in refused.text

    edit_events(study, researcher, **{"form-16-text": "MARK2 again <b>", "form-16-quote": "part 2 of one"})
    assert [row["text"] for row in rows_of(study, "key_events")][3] == "MARK2 again <b>"
    assert {row["book"] for row in rows_of(study, "coverage")} == {"two"}
    assert "The coverage of 1 summary is out of date" in figures(signed_in(researcher), study)["coverage"].warning
    assert (
        "while you were editing" in edit_events(study, researcher, list_id=first_list, **{"form-0-text": "Other."}).text
    )
    model.seen.clear()
    measure(study, model)
    assert len(model.seen) == 1
    assert CoverageCheck.objects.count() == 3


@pytest.mark.once
def test_pooled_events_can_be_put_in_another_order(model, researcher):
    study = told_study(systems={"opening": range(4)}, has_texts=False)
    model.reply = lambda seen: "?" if "<events>" in seen.prompt else None
    measure(study, model)
    edit_events(study, researcher, **{"form-0-place": "9"})
    model.reply = lambda seen: None
    assert measure(study, model).status == "done"
    assert [row["sentence"] for row in rows_of(study, "coverage")] == [2, 3, 4, 1]


def test_the_browser_estimates_and_starts_the_same_run_as_the_command(model, researcher):
    study = told_study()
    provider = Provider.objects.create(model="test-model", base_url=model.url)
    client = signed_in(researcher)
    form = {"systems": list(study.systems.values_list("pk", flat=True)), "provider": provider.pk}
    assert "About 4 calls" in client.post("/studies/study/coverage/", form).text
    client.post("/studies/study/coverage/", form | {"start": ""})
    assert "in progress" in client.post("/studies/study/coverage/", form | {"start": ""}).text
    execute(Run.objects.get().pk)
    assert "whole tells 100.0 percent" in client.get(Run.objects.get().get_absolute_url()).text
    call_command("coverage", "--system=whole", provider="openai", model="test-model", base_url=model.url)
    assert (Run.objects.count(), len(model.seen), len(rows_of(study, "calls"))) == (1, 4, 4)


@pytest.mark.once
@pytest.mark.parametrize("kind", ["zip", "csv", "xlsx"])
def test_exports_import_again_whole_and_only_once(model, kind):
    study = told_study()
    measure(study, model)
    if kind == "zip":
        files = {"study.zip": exported(study, "all")}
    else:
        files = {f"{name}.{kind}": exported(study, name, kind) for name in ("summaries", "key_events", "coverage")}
    copy = create_study(Study(slug="copy", name="Copy"))
    assert import_files(copy, files).added["coverage checks"] == 3
    assert not import_files(copy, files).added
    assert rows_of(copy, "coverage") == rows_of(study, "coverage")
    assert rows_of(copy, "key_events") == [pytest.approx(row) for row in rows_of(study, "key_events")]


@pytest.mark.once
@settings(max_examples=60)
@given(st.lists(st.text("abcé가", min_size=1, max_size=4), min_size=2, max_size=12), st.data())
def test_words_are_found_through_any_punctuation(words, data):
    gaps = st.sampled_from([" ", ", ", "\n", " _", "** ", "—", "’ “"])
    text = "".join(word + data.draw(gaps) for word in words)
    start, end = find_words(" ".join(words).upper(), text)
    assert (start, text[end - len(words[-1]) : end]) == (0, words[-1])
    assert find_words(" ".join([*words, "z"]), text) is None


@pytest.mark.once
@pytest.mark.parametrize(
    ("quote", "text", "is_found"),
    [
        ("he dies", "She dies.", False),
        ("Ana can", "Ana cannot.", False),
        ("राम ने मारा", "रोम ने मेरा", False),
        ("राम ने", "तब राम ने मारा", True),
        ("편지를 발견", "그는 편지를 발견했다.", True),
        ("手紙を見つけ", "娘は手紙を見つけた。", True),
    ],
)
def test_a_quote_is_whole_words_where_the_script_has_them(quote, text, is_found):
    assert bool(find_words(quote, text)) == is_found


@pytest.mark.once
def test_weak_systems_do_not_excuse_one_that_tells_little_and_an_unmeasured_one_is_named(model, researcher):
    study = told_study(systems={"whole": range(16), "third": range(6), "none": (), "few": range(2), "late": range(1)})
    judge_all(study, model)
    measure(study, model, ["whole", "third", "none", "few"])
    measure(study, model, ["late"], effort="low")
    assert {row["system"] for row in rows_of(study, "ranking") if row["rank"]} == {"whole", "late"}
    for page in ("", "coverage/"):
        assert "how much they leave out: late" in signed_in(researcher).get(f"/studies/study/results/{page}").text


@pytest.mark.once
def test_one_event_is_no_list_for_a_long_book(model):
    model.script = [json.dumps({"events": [{"quote": "MARK1 opens", "event": "It begins."}]})]
    study = told_study(paragraphs=60)
    assert "too few events" in measure(study, model).failures["one"]
    assert measure(study, model).status == "done"


@pytest.mark.once
def test_a_long_trial_on_one_book_costs_no_system_its_rank(model):
    study = make_study(books=())
    sentence = "The keeper lights the lamp. "
    rows = [{"book": book, "system": system, "summary": sentence * 3} for book in BOOKS for system in "AB"]
    import_files(study, {"rows.json": [*rows, {"book": BOOKS[0], "system": "trial", "summary": sentence * 40}]})
    judge_all(study, model)
    assert ["says_less" in row["cautions"] for row in rows_of(study, "ranking")] == [False] * 3


@pytest.mark.once
def test_a_command_does_not_drop_the_systems_of_a_run_that_is_under_way(model):
    study = told_study(["one"], {"opening": range(4), "whole": range(16)})
    queue_coverage(study, CoverageOrder([study.systems.get(name="opening")], endpoint_of(model)), None)
    options = {"study": study.slug, "provider": "openai", "model": "test-model", "base_url": model.url}
    Run.objects.update(heartbeat=None)
    with pytest.raises(Refused, match="other systems or books"):
        call_command("coverage", "--system=whole", **options)
    call_command("coverage", "--system=whole", "--system=opening", **options)
    assert shares(study) == {"opening": 25, "whole": 100}
