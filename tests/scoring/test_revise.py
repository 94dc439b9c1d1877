"""Revising summaries from a judge's questions."""

import json

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.assignment.pool import open_pool
from annotation.models import Annotation, Rater, Study
from annotation.planning.annotating import AnnotationDesign
from annotation.studies.setup import create_study
from scoring.judge.managing import delete_judge
from scoring.revision.showing import word_diff
from summarization.errors import Refused
from summarization.methods.edits import apply_changes
from summarization.models import Provider, Run, Summary
from summarization.runs.engine import execute
from summarization.text.sentences import split_sentences
from tests.builders import SOURCE, TEXT, exported, import_files, make_study, rows_of, signed_in
from tests.storyteller import between

REVISED = TEXT.replace("Zed", "Her brother Zed")
LONG_BOOK = "\n\n".join(f"Gulls circle rock {n} of the bay. " * 25 for n in range(60))


def command(model, *arguments):
    call_command(*arguments, provider="openai", model="test-model", base_url=model.url)


def judged(model, books=("one",), source=SOURCE, text=TEXT, **settings):
    study = make_study(books=(), **settings)
    rows = [{"book": book, "system": "old", "summary": text, "book_text": source} for book in books]
    import_files(study, {"rows.json": rows})
    command(model, "judge", "--system=old", "--name=asker")
    model.seen.clear()
    return study


def revise(model, *more, system="new", original="old", judge="asker", limit=60):
    options = [f"--system={system}", f"--from={original}", f"--judge={judge}", "--method=revise"]
    command(model, "summarize", *options, *([f"--summary-tokens={limit}"] if limit else []), *more)
    return Summary.objects.filter(system__name=system).first()


def proposing(*changes):
    reply = {
        "changes": [
            {"questions": [1], "edits": [{"sentence": n, "text": text} for n, text in own.items()]} for own in changes
        ]
    }
    return lambda seen: json.dumps(reply) if "<questions>" in seen.prompt else None


@pytest.mark.parametrize("more", [(), ("--batch-api",)])
def test_an_answer_from_deep_in_the_book_is_added_and_shown_beside_its_question(db, model, researcher, more):
    judged(model, source=f"{LONG_BOOK}\n\n{SOURCE}\n\n{LONG_BOOK}")
    summary = revise(model, *more)
    assert summary.text == REVISED
    revise(model, *more)
    assert len(model.seen) == 3 + len(more)  # a batch has a test call before it
    page = signed_in(researcher).get(summary.get_absolute_url()).text
    for shown in (
        "<ins> Her brother</ins>",
        "Who is that?",
        "<q>Her brother Zed arrives</q>",
        "cannot fairly evaluate",
    ):
        assert shown in page


@pytest.mark.once
def test_a_change_that_the_passages_do_not_support_is_not_made_in_any_part(db, model, researcher):
    judged(model)
    model.reply = proposing({1: "", 2: "The pirate Zed arrives."}, {3: "The lamp goes out."})
    summary = revise(model)
    assert summary.text == TEXT.replace("is out", "goes out")
    assert "do not support this: pirate" in signed_in(researcher).get(summary.get_absolute_url()).text


@pytest.mark.once
def test_an_answer_without_a_quote_from_the_book_is_not_passed_on(db, model):
    judged(model)
    model.script = [json.dumps({"quotes": ["Zed the brother of Ana"], "answer": "He is her brother."})]
    assert revise(model).text == TEXT
    assert "brother" not in model.seen[1].prompt


@pytest.mark.once
def test_imported_summaries_grow_no_longer_than_their_longest(db, model, tokenizer):
    judged(model)
    model.reply = proposing(
        {2: "Her brother Zed arrives by night."},
        {3: "It is out.", 4: "Ana leaves."},
        {1: "Ana keeps the old lamp on the rock."},
    )
    summary = revise(model, limit=None)
    assert summary.text == "Ana keeps the lamp. Her brother Zed arrives by night.\n\nIt is out. Ana leaves."
    assert tokenizer.count(summary.text) <= tokenizer.count(TEXT)


@pytest.mark.once
@pytest.mark.parametrize("changes", [[{2: "A."}, {2: "B."}], [{9: "A."}]])
def test_changes_that_cannot_be_made_fail_the_book_until_it_is_tried_again(db, model, changes):
    judged(model)
    model.reply = proposing(*changes)
    with pytest.raises(Refused, match="1 of the books failed"):
        revise(model)
    model.reply, model.seen = (lambda seen: None), []
    assert revise(model).text == REVISED
    assert len(model.seen) == 2


@pytest.mark.once
@pytest.mark.parametrize(
    ("change", "old", "new"),
    [
        ({1: ""}, "Ana keeps the lamp. ", ""),
        ({1: "", 2: ""}, "- Ana keeps the lamp. She is alone.\n", ""),
        ({3: ""}, "", ""),
        ({3: "Her brother Zed comes."}, "", ""),
        ({3: "**Her brother Zed comes."}, "Zed comes", "Her brother Zed comes"),
        ({5: "He goes."}, "He leaves", "He goes"),
        ({6: ""}, "\n2. It ends.", ""),
    ],
)
def test_lists_and_bold_passages_stay_whole(db, model, change, old, new):
    text = (
        "## The night\n\n- Ana keeps the lamp. She is alone.\n- **Zed comes. He is wet.**\n\n1. He leaves.\n2. It ends."
    )
    judged(model, text=text)
    model.reply = proposing(change)
    assert revise(model).text == text.replace(old, new)


@pytest.mark.once
def test_more_questions_than_the_window_holds_are_taken_in_parts(db, model, researcher):
    judged(model, text=" ".join(f"Zed comes on day {n}." for n in range(20)))
    Annotation.objects.update(question="Who is that, and why? " * 50)
    model.window = 4096
    model.reply = lambda seen: proposing({1: f"Man {between('questions', seen.prompt).partition('.')[0]} comes."})(seen)
    summary = revise(model, "--context-window=4096", limit=200)
    parts = [between("questions", seen.prompt) for seen in model.seen if "<questions>" in seen.prompt]
    assert len(parts) > 1
    assert "".join(parts).count("Answer:") == 20
    assert summary.text.startswith("Man 1 comes. Zed comes on day 1.")
    assert "edits the same sentence" in signed_in(researcher).get(summary.get_absolute_url()).text


@pytest.mark.once
def test_the_gate_knows_the_askers_model_under_any_prompt_and_in_the_baseline(db, model, tmp_path):
    judged(model, [f"book{n}" for n in range(5)], guidelines="Read with care.")
    model.reply = proposing({2: "A man arrives by night."})
    revise(model)
    for system in ("old", "new"):
        (tmp_path / f"{system}.jsonl").write_bytes(exported(None, "summaries", system=system))
    for candidate, baseline in (("new", "old"), ("old", "new")):
        with pytest.raises(SystemExit, match="2"):
            command(model, "score", tmp_path / f"{candidate}.jsonl", f"--baseline={tmp_path / baseline}.jsonl")


@pytest.mark.once
def test_what_cannot_be_revised_is_refused_before_any_call(db, model):
    judged(model, source="")
    for options, problem in (({}, "needs the books’ text"), ({"judge": "nobody"}, "These judges have read it: asker")):
        with pytest.raises(Refused, match=problem):
            revise(model, **options)
    assert not model.seen


def test_no_judge_that_is_in_effect_the_asker_vouches_for_it(db, model):
    study = judged(model, [f"book{n}" for n in range(5)])
    revise(model)
    command(model, "judge", "--system=old", "--system=new", "--name=asker")
    command(model, "judge", "--system=old", "--system=new", "--name=twin")
    command(model, "judge", "--system=old", "--system=new", "--name=other", "--mode=batched")
    with pytest.raises(Refused, match="based on the questions of asker"):
        revise(model, judge="other")
    Rater.objects.filter(name="asker").update(name="renamed")
    tuned = {row["rater"] for row in rows_of(study, "differences") if "tuned_to_judge" in row["cautions"]}
    assert tuned == {"renamed", "twin"}
    delete_judge(study.judges.get(name="renamed"), None)
    assert "tuned_to_judge" in rows_of(study, "differences", rater="twin")[0]["cautions"]


@pytest.mark.once
def test_a_revision_cannot_cut_its_way_to_a_better_score(db, model, admin):
    judged(model)
    model.reply = proposing({1: "Out.", 2: "", 3: ""})
    summary = revise(model)
    assert summary.text == TEXT
    refused = signed_in(admin).post(
        f"/studies/study/revisions/{summary.system.revisions.get().pk}/compare/", follow=True
    )
    assert "nothing to compare" in refused.text


@pytest.mark.once
def test_a_second_revision_is_tuned_to_both_judges_also_in_a_copy(db, model):
    study = judged(model)
    revise(model)
    command(model, "judge", "--system=new", "--name=second", "--mode=batched")
    revise(model, system="newer", original="new", judge="second")
    for name, mode in (("asker", "graded"), ("second", "batched")):
        command(model, "judge", "--system=newer", f"--name={name}", f"--mode={mode}")
    copy = create_study(Study(slug="copy", name="Copy"))
    import_files(copy, {"study.zip": exported(study, "all")})
    for one in (study, copy):
        assert ["tuned_to_judge" in row["cautions"] for row in rows_of(one, "differences")] == [True, True]


@pytest.mark.parametrize("has_a_pool", [False, True])
def test_the_browser_revises_and_one_click_starts_a_blind_comparison(model, admin, researcher, first, has_a_pool):
    study = judged(model, ["one", "two"], people=[first])
    if has_a_pool:
        open_pool(study, AnnotationDesign(), 60, None)
    provider = Provider.objects.create(model="test-model", base_url=model.url)
    client, judge = signed_in(researcher), study.judges.get()
    form = {"original": study.systems.get().pk, "provider": provider.pk}
    address = f"/studies/study/judge/{judge.pk}/revise/"
    assert "About 6 calls" in client.post(address, form).text
    model.reply = proposing({2: "A man comes."})
    client.post(address, form | {"start": ""})
    delete_judge(judge, None)
    execute(Run.objects.get(job="revise").pk)
    summary = Summary.objects.filter(system__name="old-revised").first()
    offer = f"/studies/study/revisions/{summary.system.revisions.get(original__book=summary.book).pk}/compare/"
    assert offer in client.get(summary.get_absolute_url()).text
    for _twice in range(2):
        signed_in(admin).post(offer)
    work = study.pool_entries if has_a_pool else study.tasks
    assert work.filter(kind="compare").count() == 2
    assert "Annotators are comparing" in client.get(summary.get_absolute_url()).text


@pytest.mark.once
@settings(max_examples=60)
@given(st.dictionaries(st.integers(0, 3), st.sampled_from(["", "New words here.", "One. Two."]), max_size=3))
def test_edits_touch_only_their_sentences(edits):
    sentences = split_sentences(TEXT)
    change = {"edits": [{"sentence": index, "text": text} for index, text in edits.items()]}
    revised = apply_changes(TEXT, sentences, [change])
    expected = [edits.get(index, TEXT[start:end]) for index, (start, end) in enumerate(sentences)]
    assert revised.replace("\n\n", " ") == " ".join(filter(None, expected))
    assert ("\n\n" in revised) == (any(expected[:2]) and any(expected[2:]))
    assert "".join(text for kind, text in word_diff(TEXT, revised) if kind != "removed").strip() == revised
