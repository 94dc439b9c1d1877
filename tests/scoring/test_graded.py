"""The graded judge, from its reply to stored marks, and the judges that are made of it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ValidationDesign
from scoring.judge import graded
from scoring.judge.followers import at_threshold
from scoring.judge.mending import Unreadable
from summarization.errors import Refused
from summarization.text.sentences import split_sentences
from tests.builders import TEXT, add_summaries, endpoint_of, exported, import_files, make_study, rows_of
from tests.model_server import Say, mark
from tests.scoring.test_judge import judge, verdicts

pytestmark = pytest.mark.django_db
SENTENCES = split_sentences(TEXT)


def reply(*marks):
    return json.dumps({"marks": marks})


def read(text, asked=range(4)):
    """None if the reply is unreadable."""
    try:
        answers, _ = graded.read(text, graded.show(TEXT, SENTENCES), dict.fromkeys(asked, ""), ["entity omission"])
    except Unreadable:
        return None
    return graded.place(answers, TEXT, SENTENCES)


def quotes(text):
    return [([TEXT[start:end] for start, end in found.spans], found.probability) for found in read(text)]


def said(study, rater):
    return [(row["verdict"], row["probability"]) for row in rows_of(study, "sentences", rater=rater)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (reply(), []),
        ("```json\n[]\n```", []),
        (reply(mark(2, "Zed", 55)), [(["Zed"], 0.55)]),
        (f"Here:\n```json\n{reply(mark('2', 'zed  ARRIVES', '55%'))}\n```\nDone.", [(["Zed arrives"], 0.55)]),
        (json.dumps([mark(2, "Zed", 0.55)]), [(["Zed"], 0.55)]),
        (reply(mark(2, "candle", 40)), [(["Zed arrives by night."], 0.4)]),
        (reply(mark(2, "", 40), mark(2, "", 40)), [(["Zed arrives by night."], 0.4)]),
        (reply(mark(3, "is out", 40, other_sentence_num=1)), [(["Ana keeps the lamp.", "is out"], 0.4)]),
        (reply(mark(3, "is out", 40, other_sentence_num=1, other_quote="keeps")), [(["keeps", "is out"], 0.4)]),
        (
            reply(mark(3, "is out", 40, other_sentence_num=1), mark(1, "keeps", 50, other_sentence_num=3)),
            [(["keeps", "is out"], 0.5)],
        ),
        (reply(mark(2, "Zed", 40, other_sentence_num=2)), [(["Zed"], 0.4)]),
    ],
)
def test_marks_are_placed_in_the_text(text, expected):
    assert quotes(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "It all reads well.",
        "{}",
        '{"marks": null}',
        '{"verdicts": []}',
        "[1] is fine, and so is []",
        reply(mark(2, "Zed", 55))[:-9],
        f'If clean, {{"marks": []}}. But: {reply(mark(2, "Zed", 55))[:-2]}',
        f"{reply()} or {reply(mark(2, 'Zed', 55))}",
        reply(mark(0, "", 55), mark(4, "Zed", 55)),
        reply(mark(2, "Zed", 55), mark(5, "Ana", 55)),
        reply(mark(2, "Zed", None)),
        reply(mark(2, "Zed", 140)),
        reply("Zed"),
    ],
)
def test_what_cannot_be_read_whole_settles_no_sentence(text):
    assert read(text) is None


@given(st.integers(1, 4), st.text() | st.sampled_from(TEXT.split()))
def test_a_span_never_leaves_a_sentence(number, quote):
    for found in read(reply(mark(number, quote, 50))) or ():
        ((start, end),) = found.spans
        assert any(first <= start < end <= last for first, last in SENTENCES)


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_one_call_gives_real_spans_and_every_probability(model, kind):
    study = make_study(books=["one"], text="Zed comes. It rains. It is dark.", guidelines="Mind the {braces}.")
    assert judge(study, endpoint_of(model, kind), mode="graded").status == "done"
    (seen,) = model.seen
    assert "1. Zed comes.\n2. It rains.\n3. It is dark." in seen.prompt
    assert all(part in seen.prompt for part in ("Mind the {braces}.", "- salience: A detail", "Nothing elsewhere"))
    assert said(study, "test-model-graded") == [("confusing", 0.6), ("clean", 0.15), ("clean", 0)]
    assert [(row["quote"], row["types"]) for row in rows_of(study, "annotations")] == [("Zed", ["entity omission"])]
    assert [row["probability"] for row in rows_of(study, "marks")] == [0.6, 0.15]


def test_reasoning_without_an_opening_tag_is_not_the_answer(model):
    study = make_study(books=["one"])
    model.script = [f"Perhaps {reply()}? No.</think>\n{reply(mark(2, 'Zed', 55))}"]
    judge(study, endpoint_of(model), mode="graded")
    assert verdicts(study) == ["clean", "confusing", "clean", "clean"]


def test_a_long_summary_is_asked_about_in_parts_that_fit_with_the_whole_in_view(model):
    study = make_study(books=["one"], text="Zed comes. It is dark. " * 70)
    judge(study, endpoint_of(model), mode="graded")
    assert (len(model.seen), model.overflows) == (3, 0)
    assert all("1. Zed comes." in seen.prompt and "140. It is dark." in seen.prompt for seen in model.seen)
    assert verdicts(study) == ["confusing", "clean"] * 70


def test_a_cut_off_part_is_failed_for_every_threshold_until_it_is_asked_again(model):
    study = make_study(books=["one"], text="It rains. " * 120)
    model.reply = lambda seen: Say(reply(), "length") if "sentences 51 to 100" in seen.prompt else None
    assert judge(study, endpoint_of(model), mode="graded").status == "failed"
    low = at_threshold(study.judges.get(), 0.1)
    flagged, failed = ("confusing", 0.15), ("failed", None)
    assert said(study, low.name) == [flagged] * 50 + [failed] * 50 + [flagged] * 20

    model.reply, model.seen = lambda seen: None, []
    assert (judge(study, endpoint_of(model), mode="graded").status, len(model.seen)) == ("done", 1)
    assert said(study, low.name) == [flagged] * 120
    assert len(rows_of(study, "annotations")) == 120


def test_another_threshold_costs_no_call_and_leaves_validated_marks_alone(model, first):
    study = make_study(books=["one"], people=[first], text="Zed comes. It rains.")
    judge(study, endpoint_of(model), mode="graded")
    apply_plan(study, ValidationDesign(judges=[study.judges.get().pk]), None)
    before = rows_of(study, "annotations")
    for options in ({"threshold": 0.1}, {"threshold": 0.1}, {"threshold": 0.9, "name": "strict"}) * 2:
        judge(study, endpoint_of(model), mode="graded", **options)
    assert len(model.seen) == 1
    assert rows_of(study, "annotations", rater="test-model-graded") == before
    scores = {row["rater"]: row["score"] for row in rows_of(study, "scores") if row["rule"] == "sentences"}
    assert scores == {"test-model-graded": 50, "test-model-graded-at-0.1": 0, "strict": 100}
    assert at_threshold(study.judges.get(name="strict"), 0.3).name == "test-model-graded"

    add_summaries(study, ["two"], ["alpha-system"])
    judge(study, endpoint_of(model), mode="graded")
    assert {row["summaries"] for row in rows_of(study, "scores")} == {2}


@pytest.mark.parametrize(("options", "message"), [({"mode": "graded"}, "such as 0.3, not 30"), ({}, "no threshold")])
def test_a_threshold_that_cannot_hold_is_refused(model, study, options, message):
    with pytest.raises(Refused, match=message):
        judge(study, endpoint_of(model), threshold=30, **options)


def test_probabilities_travel_in_the_zip(model):
    study = make_study(text="Zed comes. It rains. It is dark.", split={"seed": 1, "dev_share": 0.5, "dev_below": 0.5})
    judge(study, endpoint_of(model), mode="graded")
    copy, files = Study(slug="copy", name="Copy"), {"all.zip": exported(study, "all")}
    import_files(copy, files)
    for table in ("sentences", "marks", "judges"):
        assert rows_of(copy, table) == rows_of(study, table) != []
    assert not import_files(copy, files).added
    assert [verdict for verdict, _ in said(copy, at_threshold(copy.judges.get(), 0.1).name)].count("confusing") == 4
