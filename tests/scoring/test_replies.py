import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.judge.kinds import mode_of
from scoring.judge.replies import Verdict, read_verdicts
from scoring.judge.yes_or_no import fill
from summarization.errors import Refused

TYPES = ["entity omission", "causal omission", "language"]
CLEAN, WHO = Verdict(False), Verdict(True, "Who?", ("entity omission",))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"confusing": false, "questions": "", "types": []}', CLEAN),
        ('Sure!\n```json\n{"Confusing": "true", "questions": ["Who?"], "types": "Entity_Omission"}\n```', WHO),
        ('{"confusing": true, "questions": "Who?", "types": ["made up"]}', Verdict(True, "Who?")),
        ("Questions: no confusion\nTypes: no confusion", CLEAN),
        ("**Questions:** No confusion.\n\n**Types:** No confusion.\n\nIt is all clear.", CLEAN),
        ("No confusion.", CLEAN),
        ("Questions: No confusion here.\nTypes: N/A", CLEAN),
        ('{"questions": ["No questions"], "types": []}', CLEAN),
        ("Questions: Who?\nTypes: entity omission", WHO),
        (
            "- Questions: Who?\n- Types: language, entity omission",
            Verdict(True, "Who?", ("entity omission", "language")),
        ),
        (
            "Questions: Why is there no confusion?\nTypes: language",
            Verdict(True, "Why is there no confusion?", ("language",)),
        ),
        ("Questions: no confusion, all clear\nTypes: no confusion, all clear", CLEAN),
        ('{"confusing": false, "questions": "", "types": []}\nI set "confusing": it is not "confusing".', CLEAN),
        ("Questions: Who?\nTypes: entity omission\nnot a causal omission or a language problem", WHO),
        ("Questions: Who?\nTypes: entity omission (not language)\nLanguage is fine.", WHO),
        (
            "Questions: Who?\nTypes:\n- language: it is vague\n- entity omission",
            Verdict(True, "Who?", ("entity omission", "language")),
        ),
        # Unreadable, and so neither clean nor confusing:
        ("", None),
        ("{}", None),
        ("Questions: None. The sentence is clear.\nTypes: None", None),
        ("Questions: Not applicable\nTypes: Not applicable", None),
        ("Questions: I cannot assess this sentence.\nTypes: N/A", None),
        ("Questions: No confusion, but who is she?\nTypes: no confusion", None),
        ('{"questions": "None. It is clear.", "types": "None"}', None),
        ("Questions: I see no confusion at all.\nTypes: none", None),
        ('{"confusing": false, "questions": "", "types": []} So: {"confusing": true, questions: Who?}', None),
        ("I cannot help with that.", None),
        ("There is no confusion about the fact that this is confusing.", None),
        ("Questions: Who?", None),
        ("Questions:\nTypes:", None),
        ("Questions: no confusion\nTypes: entity omission", None),
        ("Questions: Who?\nTypes: no confusion", None),
        ('{"confusing": false, "questions": "Who?", "types": []}', None),
        ('{"confusing": true, "questions": "...", "types": ["language"]}', None),
        ('{"confusing": true, "questions": "Wh', None),
        ("[" * 5000, None),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_one_sentence(reply, expected):
    assert read_verdicts(reply, ["One."], TYPES, Counter()).get(0) == expected


def entry(number, questions=None, types=None, **more):
    return {"sentence_num": number, "questions": questions, "types": types, **more}


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([entry(2, "Who?", "entity omission"), entry("1")], {0: CLEAN, 1: WHO}),
        ([entry(1), entry(7)], {0: CLEAN}),
        ([entry(1), entry(1, "Who?", "language")], {}),
        ([entry(0), entry(1, "Who?", "language")], {}),
        ([entry(11, sentence="One."), entry(12, "Who?", "entity omission", sentence="Two.")], {0: CLEAN, 1: WHO}),
        ([{"sentence_num": 1}], {}),
    ],
)
def test_a_batch(entries, expected):
    assert read_verdicts(json.dumps(entries), ["One.", "Two."], TYPES, Counter()) == expected


@given(
    st.lists(
        st.sampled_from(
            [*'{}[]",:\n1 ', '"questions"', '"types"', '"confusing"', "true", "null", "Types:", "Questions:"]
        )
    )
)
def test_any_reply_gives_verdicts_only_on_the_sentences_asked(pieces):
    assert read_verdicts("".join(pieces), ["One.", "Two."], TYPES, Counter()).keys() <= {0, 1}


def test_a_users_template_is_filled_exactly_as_format_would():
    single, batched = "Rules {{x}}\n{}\nSentence: {}\nAnswer:", "Rules\n{summary}\n{sentences}\nAnswer:"
    shared, rest = fill(single, "A {b}. C.", {1: "C."})
    assert (mode_of(single), "".join(shared) + rest) == ("sentence", single.format("A {b}. C.", "C."))
    assert shared == ("Rules {x}\n", "A {b}. C.\nSentence: ")
    shared, rest = fill(batched, "A. C.", {0: "A.", 1: "C."})
    assert (mode_of(batched), "".join(shared) + rest) == (
        "batched",
        batched.format(summary="A. C.", sentences="1. A.\n2. C."),
    )


@pytest.mark.parametrize("template", ["{}", "{} {} {}", "{summary.x} {sentences}", '{"a": 1} {} {}', "{} {"])
def test_a_template_with_other_slots_is_refused(template):
    with pytest.raises(Refused, match="brace"):
        mode_of(template)
