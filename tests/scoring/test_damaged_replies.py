"""A damaged reply gives the marks that were meant, or none."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plothole
from annotation.protocols import PROTOCOLS
from scoring.judge import graded
from scoring.judge.mending import Unreadable
from scoring.judge.replies import read_verdicts
from scoring.judge.spelling import read_severity
from summarization.text.sentences import split_sentences
from summarization.text.translation import in_every_language
from tests.builders import endpoint_of, make_study, signed_in
from tests.model_server import mark
from tests.scoring.test_judge import judge, verdicts

TEXT = "Mara keeps the lamp. Tom sails at dawn. The oil runs out. A stranger asks for **Tom** and the lamp. She cries."
SENTENCES = split_sentences(TEXT)
TYPES = [error_type.name for error_type in PROTOCOLS["coherence"].types]
WHO = ("entity omission",)


def reply(*marks):
    return json.dumps({"marks": marks})


def read(text):
    """Each mark's sentences, types and probability, with the mends. None if the reply is refused."""
    try:
        answers, mends = graded.read(text, graded.show(TEXT, SENTENCES), dict.fromkeys(range(5), ""), TYPES)
    except Unreadable:
        return None
    marks = [answer for own in answers.values() for answer in own]
    return sorted(([index + 1 for index in m.quotes], m.types, round(m.percent, 6)) for m in marks), dict(mends)


@pytest.mark.parametrize(
    ("text", "marks", "mends"),
    [
        (reply(mark(1, "sails", 70), mark(3, "A stranger", 70)), [([2], WHO, 70), ([4], WHO, 70)], {"number": 2}),
        (reply(mark(1, "Tom", 70), mark(2, "The oil", 70)), [([2], WHO, 70), ([3], WHO, 70)], {"number": 2}),
        (reply(mark(0, "the lamp", 70)), [([1], WHO, 70)], {"number": 1}),
        (reply(mark(1, "Tom sails ... dawn", 70)), [([2], WHO, 70)], {"number": 1, "quote": 1}),
        (reply(mark(2, "dawn. The oil", 70)), [([2], WHO, 70)], {"quote": 1}),
        (reply(mark(9, "oil", 70)), [([3], WHO, 70)], {"number": 1}),
        (reply(mark(4, "for Tom.", 70)), [([4], WHO, 70)], {"quote": 1}),
        (reply(mark(2, "he sets sail", 70)), [([2], WHO, 70)], {"quote": 1}),
        (reply(mark(2, "Tom", 70, other_sentence_num=9, other_quote="oil")), [([2, 3], WHO, 70)], {"number": 1}),
        (reply(mark(2, "Tom", 70, other_sentence_num=0, other_quote=None)), [([2], WHO, 70)], {}),
        (reply(mark(2, "Tom", 1.0)), [([2], WHO, 100)], {"scale": 1}),
        (reply(mark(2, "Tom", 1), mark(3, "oil", 0.4)), [([2], WHO, 100), ([3], WHO, 40)], {"scale": 2}),
        (reply(mark(2, "Tom", 1), mark(3, "oil", 40)), [([2], WHO, 1), ([3], WHO, 40)], {}),
        (reply(mark(2, "Tom", 8)), [([2], WHO, 8)], {}),
        (reply(mark(2, "Tom", "0.5%")), [([2], WHO, 0.5)], {}),
        (reply(mark(2, "Tom", 70, Probability=70)), [([2], WHO, 70)], {"repeated_key": 1}),
        (reply(mark(2, "Tom", 70, types=["entity-omission"])), [([2], WHO, 70)], {"spelling": 1}),
        (reply(mark(2, "Tom", 70, types=["인과 누락"])), [([2], ("causal omission",), 70)], {"spelling": 1}),
        (reply(mark(2, "Tom", 70, types=["entity", "omission"])), [([2], WHO, 70)], {"spelling": 1, "unknown_type": 1}),
    ],
)
def test_a_plain_meaning_is_taken_and_counted(text, marks, mends):
    assert read(text) == (marks, mends)


@pytest.mark.parametrize(
    "text",
    [
        reply(mark(3, "Tom", 70)),
        reply(mark(1, "Tom sails", 70), mark(3, "it is empty", 70)),
        reply(mark(2, "Tom", 70, other_sentence_num=9)),
        reply(mark(2, "Tom", 1)),
        reply(mark(2, "Tom", 70), mark(3, "oil", 0.7)),
        reply(mark(2, "Tom", 70), mark(3, "oil", 1.0)),
        reply(mark(2, "Tom", 70)).replace("70", '70, "sentence_num": 5'),
        reply(mark(2, "Tom", 70, PROBABILITY=5)),
        reply(mark(2, "Tom", 7), mark(3, "oil", 9.5)),
        reply(mark(2, "Tom", 7), mark(3, "oil", 9), mark(5, "cries", 10)),
        reply(mark(5, "Mara", 70)),
        reply(mark(5, "Mara", 70), mark(5, "Mara", 50)),
        reply(mark(5, "dawn ... Tom", 70)),
        reply(mark(5, "dawn. The oil", 70)),
        reply(mark(3, "sails at dawn", 70, other_sentence_num=2, other_quote="sails at dawn")),
    ],
)
def test_an_unclear_one_is_refused(text):
    assert read(text) is None


def test_a_correction_never_loses_a_mark_to_another_part():
    with pytest.raises(Unreadable):
        graded.read(reply(mark(5, "Mara keeps", 70)), graded.show(TEXT, SENTENCES), dict.fromkeys([3, 4], ""), TYPES)


QUOTES = {1: ["Mara", "the lamp"], 2: ["Tom", "at dawn"], 3: ["oil"], 4: ["Tom", "the lamp", "stranger"], 5: ["cries"]}
good_marks = st.sampled_from(list(QUOTES)).flatmap(
    lambda number: st.builds(
        mark,
        st.just(number),
        st.sampled_from(QUOTES[number]),
        st.sampled_from([5, 15, 35, 60, 85, 100]),
        types=st.sampled_from(TYPES).map(lambda name: [name]),
    )
)


def respellings(name):
    forms = [name.replace(" ", sign) for sign in "-_"] + [name.upper(), name.title().replace(" ", ""), f"{name}s"]
    return forms + sorted(in_every_language(name))


def damaged(data, marks):
    """A number is never moved onto another sentence that holds its quote, which no reader could detect."""
    shift = data.draw(st.sampled_from([0, 0, -1, 1]))
    all_fractions = data.draw(st.booleans())
    entries = []
    for good in marks:
        fields = dict(good)
        number = good["sentence_num"] + shift + data.draw(st.sampled_from([0] * 6 + [-1, 2, 7]))
        if good["quote"] not in QUOTES.get(number, ()):
            fields["sentence_num"] = number
        if all_fractions or data.draw(st.integers(0, 7)) == 0:
            fields["probability"] = good["probability"] / 100
        fields["types"] = [data.draw(st.sampled_from(respellings(good["types"][0])))]
        pairs = list(fields.items())
        if data.draw(st.integers(0, 7)) == 0:
            key = data.draw(st.sampled_from(list(fields)))
            pairs.insert(data.draw(st.integers(0, len(pairs))), (key, data.draw(st.sampled_from([fields[key], 5, ""]))))
        entries.append("{" + ", ".join(f'"{key}": {json.dumps(value)}' for key, value in pairs) + "}")
    return '{"marks": [' + ", ".join(entries) + "]}"


def test_a_damaged_reply_gives_the_right_marks_or_fails():
    outcomes = Counter()

    @settings(max_examples=400)
    @given(st.lists(good_marks, min_size=1, max_size=4), st.data())
    def check(marks, data):
        meant = sorted(([one["sentence_num"]], tuple(one["types"]), one["probability"]) for one in marks)
        assert read(reply(*marks)) == (meant, {})
        found = read(damaged(data, marks))
        assert found is None or found[0] == meant
        outcomes[found is None] += 1

    check()
    assert min(outcomes[True], outcomes[False]) > 50


def test_the_papers_modes_are_read_by_the_same_rules():
    def verdicts_of(text, sentences=("One.", "Two.")):
        return {index: found.types for index, found in read_verdicts(text, sentences, TYPES, Counter()).items()}

    clean = {"questions": None, "types": None}
    asked = {"questions": "Who?", "types": "Entity-Omission"}
    assert verdicts_of("Questions: Who?\nTypes: 인과 누락", ["One."]) == {0: ("causal omission",)}
    assert verdicts_of(json.dumps([{"sentence_num": 1, "sentence": "two", **asked}, {"sentence_num": 2, **clean}])) == {
        1: WHO
    }
    with pytest.raises(Unreadable, match="given twice"):
        verdicts_of('{"confusing": true, "questions": "Who?", "confusing": false, "questions": ""}', ["One."])


def test_a_severity_is_recognized_too():
    mends = Counter()
    given = ["Major.", *sorted(in_every_language("major")), "minor or major"]
    assert [read_severity(one, ["minor", "major"], mends) for one in given] == ["major"] * 3 + [""]
    assert mends == {"spelling": 2, "unknown_severity": 1}


def test_the_runs_page_counts_what_was_mended_and_what_failed(db, model, researcher):
    study = make_study(books=["one", "two"], text=TEXT)
    unclear = reply(mark(2, "Tom", 1))
    model.script = [reply(mark(1, "Tom sails", 0.7, types=["인과 누락"]))]
    model.reply = lambda seen: unclear
    run = judge(study, endpoint_of(model, concurrency=1), mode="graded")
    assert Counter(verdicts(study)) == {"failed": 5, "clean": 4, "confusing": 1}
    page = signed_in(researcher).get(run.get_absolute_url()).text
    counts = ["that they quote: 1", "scale of 0 to 1: 1", "another spelling: 1", "tries for each: 3", "the score: 5"]
    assert [count for count in counts if count not in page] == []
    assert "out of 1 or out of 100" in page

    model.reply = lambda seen: None
    for _ in range(2):
        judge(study, endpoint_of(model), mode="graded")
    page = signed_in(researcher).get(run.get_absolute_url()).text
    assert [count for count in [*counts[:4], "the score: 0"] if count not in page] == []


def test_python_reads_as_the_app_does(model):
    model.script = [reply(mark(1, "Tom sails", 1.0, types=["인과 누락"]))]
    result = plothole.score({"one": TEXT}, "m", base_url=model.url, progress=False)
    assert [(row["quote"], row["types"]) for row in result.annotations] == [("Tom sails", ["causal omission"])]
    assert result.mended == {"number": 1, "scale": 1, "spelling": 1}
