import io

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from summarization.errors import Refused
from tests.builders import exported, rows_of, signed_in
from tests.plothole.test_imports import workbook

HEAD = "book,system,sentence,probability\n"
CSV = HEAD + "one,alpha-system,1,0\none,alpha-system,2,0.55\none,alpha-system,3,0.2\none,alpha-system,4,0.3\n"
YES_AND_NO = "book,system,sentence,verdict\none,alpha-system,1,Yes\none,alpha-system,2,FALSE\none,alpha-system,3,1\n"
WITH_TEXT = "book,system,sentence,text,verdict\none,alpha-system,"
FRAME = pd.read_csv(io.StringIO(CSV))
EXPECTED = [("clean", 0), ("confusing", 0.55), ("clean", 0.2), ("confusing", 0.3)]


def load(study, content, file="v.csv", name="j", **options):
    data = content if isinstance(content, bytes) else content.encode()
    return import_verdicts(study, file, data, VerdictOptions(name, **options), None).report


def said(study, rater="j"):
    return [(row["verdict"], row["probability"]) for row in rows_of(study, "sentences", rater=rater)]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("v.csv", CSV),
        ("v.csv", CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig")),
        ("v.tsv", CSV.replace(",", "\t").replace("0.55", "55%")),
        ("v.json", FRAME.to_json()),
        ("v.jsonl", FRAME.to_json(orient="records", lines=True)),
        ("v.xlsx", workbook([list(FRAME.columns), *FRAME.to_numpy().tolist()])),
    ],
    ids=lambda value: str(value)[:8],
)
def test_any_table_gives_the_same_and_adds_nothing_twice(study, file, content):
    assert load(study, content, file).added == {"readings": 1, "verdicts": 4}
    assert said(study) == EXPECTED
    assert not load(study, content, file).added


def test_sentences_that_are_left_out_are_failed_unless_said_to_be_clean(study):
    table = "book,system,start,end,verdict,question,types\none,alpha-system,20,23,confusing,Who?,Salience; vibes\n"
    notes = load(study, table).notes
    assert ("dropped: vibes" in notes[0], "3 of the sentences" in notes[1]) == (True, True)
    assert [verdict for verdict, _ in said(study)] == ["failed", "confusing", "failed", "failed"]
    load(study, table, missing_are_clean=True)
    assert said(study) == [("clean", None), ("confusing", None), ("clean", None), ("clean", None)]
    assert [(r["quote"], r["question"], r["types"]) for r in rows_of(study, "annotations")] == [
        ("Zed", "Who?", ["salience"])
    ]


def test_a_files_own_verdicts_stand_until_a_threshold_makes_another_judge(study):
    load(study, CSV, name="source", threshold=0.5)
    table = exported(study, "sentences", "csv")
    load(study, table)
    assert said(study) == said(study, "source")
    assert "“j-at-0.3”" in load(study, table, threshold=0.3).notes[0]
    assert (said(study), said(study, "j-at-0.3")) == (said(study, "source"), EXPECTED)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("book,system,sentence\none,alpha-system,1", {}, "needs a header"),
        (HEAD + "one,alpha-system,2,55", {}, "row 2: “probability” must be a number from 0 to 1"),
        (HEAD + "one,alpha-system,0,0.5", {}, "sentences 1 to 4 here, not 0"),
        (HEAD + "nope,alpha-system,1,0.5", {}, "no summary of “nope”"),
        ("book,system,start,end,verdict\none,alpha-system,5,999,clean", {}, "outside the text"),
        ("book,system,sentence,verdict\none,alpha-system,1,maybe", {}, "not “maybe”"),
        ("book,system,sentence,verdict\none,alpha-system,1,clean", {"threshold": 0.5}, "no probabilities"),
        ("book,system,sentence,verdict,rater\none,alpha-system,1,NA,a\none,alpha-system,1,NA,b", {}, "several raters"),
        (YES_AND_NO, {}, "include “Yes”.*“A verdict of yes"),
        ("book,system,sentence,verdict\none,alpha-system,1,0", {}, "include “0”"),
        (WITH_TEXT + "1,Zed arrives by night.,clean", {}, "row 2: This row has the text of sentence 2, not 1"),
        (WITH_TEXT + "1,Ana keeps the lamp. Zed arrives,clean", {}, "which reads “Ana keeps the lamp.” in this study"),
        (
            "book,system,sentence,verdict,probability\none,alpha-system,1,yes,0.9\none,alpha-system,2,no,0.2",
            {"true_means": "clean"},
            "higher for clean sentences",
        ),
        (CSV, {"name": "annotator-1"}, "is taken"),
    ],
)
def test_what_is_unclear_is_named_and_nothing_is_stored(study, content, options, message):
    with pytest.raises(Refused, match=message):
        load(study, content, **options)
    assert not study.judges.exists()


@pytest.mark.parametrize(("meaning", "opposite"), [("clean", "confusing"), ("confusing", "clean")])
def test_yes_and_no_mean_what_the_user_says(study, researcher, meaning, opposite):
    form = {"file": SimpleUploadedFile("v.csv", YES_AND_NO.encode()), "name": "j", "true_means": meaning}
    signed_in(researcher).post("/studies/study/judge/import/", form)
    assert [verdict for verdict, _ in said(study)] == [meaning, opposite, meaning, "failed"]


@pytest.mark.parametrize("text", ["zed  arrives by night", "**Zed** arrives by night.", "Zed arrives…"])
def test_a_sentences_text_may_be_written_in_another_way(study, text):
    load(study, f"{WITH_TEXT}2,{text},confusing")
    assert said(study)[1] == ("confusing", None)


def test_other_verdicts_never_replace_earlier_ones(study):
    load(study, CSV)
    with pytest.raises(Refused, match="already has other verdicts on one by alpha-system"):
        load(study, CSV.replace("0.55", "0.56"))
    assert said(study) == EXPECTED


def test_the_browser_imports_too(study, researcher):
    form = {"file": SimpleUploadedFile("v.csv", CSV.encode()), "name": "j"}
    assert "4 verdicts" in signed_in(researcher).post("/studies/study/judge/import/", form, follow=True).text
    assert said(study) == EXPECTED
