import io
import json
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from plothole.exchange.exports.bundle import data_dictionary
from plothole.exchange.exports.selection import columns_of
from plothole.exchange.exports.table import TABLES
from summarization.errors import Refused
from summarization.text.cells import guard, unguard
from tests.builders import (
    annotate,
    assign,
    exported,
    import_files,
    make_study,
    make_user,
    note,
    read_csv,
    rows_of,
    signed_in,
)

INTACT = ['Who, "exactly"?\nAnd why?', "I’m café 한글", "<r>x</r>"]
FORMULAS = ["=1+1", "- Who?", "@home", "+1"]
# Programs are written against these, so none may ever go.
PROMISED = {
    "books": "book title words",
    "summaries": "book system text sentences",
    "annotations": "annotation book system source rater start end quote start_2 end_2 quote_2 "
    "anchoring question types counted",
    "sentences": "book system sentence text source rater verdict",
    "validations": "annotation source validator verdict reasons comment",
    "preferences": "book rater criterion system_a system_b winner reason",
    "scores": "system source rater rule summaries score low high",
    "error_types": "system source rater type count per_100_sentences",
    "precision": "source rater verdicts precision strict low high",
    "agreement": "system rater_a rater_b sentences kappa precision recall spearman",
    "calls": "book system step input_tokens output_tokens cost outcome",
}


@pytest.fixture
def awkward(study, task):
    annotate(
        task, *(note(task, "Zed", question=question, types=["salience", "language"]) for question in INTACT + FORMULAS)
    )
    return study


def test_the_promised_columns_are_there():
    assert all(set(columns.split()) <= columns_of(TABLES[name]).keys() for name, columns in PROMISED.items())


def test_the_docs_hold_the_codes_own_data_dictionary():
    assert (Path(__file__).parents[2] / "docs" / "data-dictionary.md").read_text() == data_dictionary()


def test_csv_is_guarded_and_the_others_are_exact(awkward):
    data = exported(awkward, "annotations", "csv")
    assert data.startswith(b"\xef\xbb\xbf")
    table = pd.read_csv(io.BytesIO(data))
    assert list(table["question"]) == INTACT + [f"'{formula}" for formula in FORMULAS]
    assert (table["counted"].dtype, table["types"][0], table["start"][0]) == (bool, "salience; language", 20)
    rows = rows_of(awkward, "annotations")
    assert [row["question"] for row in rows] == INTACT + FORMULAS
    assert (rows[0]["types"], rows[0]["counted"], rows[0]["start_2"]) == (["salience", "language"], True, None)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", rows[0]["submitted_at"])
    assert list(pd.read_excel(io.BytesIO(exported(awkward, "annotations", "xlsx")))["question"]) == INTACT + FORMULAS


@given(st.text("'=-+@ \t\na"))
def test_the_guard_can_be_undone(cell):
    assert unguard(guard(cell)) == cell
    assert not guard(cell).lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.once
def test_libreoffice_reads_the_files_and_what_it_saves_imports_as_no_change(awkward, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed.")

    def convert(kind, target):
        (tmp_path / f"a.{kind}").write_bytes(exported(awkward, "annotations", kind))
        options = ["--headless", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--outdir", "out"]
        options += ["--infilter=CSV:44,34,76"] * (kind == "csv")  # UTF-8, as its import dialog would offer
        subprocess.run(
            ["soffice", "--convert-to", target, *options, f"a.{kind}"], cwd=tmp_path, check=True, capture_output=True
        )
        return (tmp_path / "out" / f"a.{target.partition(':')[0]}").read_bytes()

    from_csv, from_xlsx = convert("csv", "xlsx"), convert("xlsx", "csv:Text - txt - csv (StarCalc):44,34,76")
    assert list(pd.read_excel(io.BytesIO(from_csv))["question"]) == INTACT + [f"'{formula}" for formula in FORMULAS]
    assert [row["question"] for row in read_csv(from_xlsx)] == INTACT + FORMULAS
    assert not import_files(awkward, {"a.csv": from_xlsx}).added
    assert not import_files(awkward, {"a.xlsx": from_csv}).added


def test_what_r_saves_imports_as_no_change(study, task):
    annotate(task, note(task, "Zed"))
    table = pd.read_csv(io.BytesIO(exported(study, "annotations", "csv")))
    assert not import_files(study, {"a.csv": table.to_csv(na_rep="NA")}).added


def test_a_question_may_be_na(study, task):
    annotate(task, note(task, "Zed", question="NA"))
    assert not import_files(study, {"a.csv": exported(study, "annotations", "csv")}).added


def test_every_table_comes_in_every_format_and_in_the_zip(full_study, researcher):
    client = signed_in(researcher)
    for name in PROMISED:
        sizes = set()
        for kind, read in (("csv", pd.read_csv), ("xlsx", pd.read_excel), ("jsonl", lambda f: f.readlines())):
            data = client.get("/studies/study/export/", {"table": name, "format": kind}).getvalue()
            sizes.add(len(read(io.BytesIO(data))))
            assert b"The keeper walks" not in data  # the book's text
        assert len(sizes) == 1
    archive = zipfile.ZipFile(io.BytesIO(client.get("/studies/study/export/?table=all").getvalue()))
    assert {"data-dictionary.md", "guidelines.md", "prompts.json", "study.json", "csv/calls.csv"} < set(
        archive.namelist()
    )
    everything = b"".join(map(archive.read, archive.namelist()))
    assert b"You are summarizing" in everything
    assert not [secret for secret in (b"The keeper walks", b"first-person") if secret in everything]


def test_filters(full_study):
    def count(table, **filters):
        return len(rows_of(full_study, table, **filters))

    assert [
        count("annotations", **f) for f in ({}, {"source": "judge"}, {"rater": "humans"}, {"system": "beta-system"})
    ] == [5, 2, 3, 1]
    assert [
        count("annotations", **f) for f in ({"type": "salience"}, {"status": "counted"}, {"rater": "annotator-1"})
    ] == [0, 5, 3]
    assert count("validations", rater="annotator-2") == 1
    for table, filters, message in (
        ("books", {"source": "human"}, "cannot be filtered"),
        ("scores", {"system": "x"}, "no system “x”"),
    ):
        with pytest.raises(Refused, match=message):
            count(table, **filters)


def test_only_an_admin_gets_names_and_hours(awkward, researcher, admin):
    for query in ("table=annotations&names=on", "table=people"):
        assert signed_in(researcher).get(f"/studies/study/export/?{query}").status_code == 403
    assert (
        read_csv(signed_in(admin).get("/studies/study/export/?table=annotations&names=on").getvalue())[0]["rater"]
        == "first-person"
    )
    assert awkward.events.first().detail == "annotations.csv, with names"


def test_the_line_on_the_page_reads_a_live_export_until_it_is_revoked(site, awkward, researcher):
    site.serve("--no-worker")
    make_study("other")
    client = signed_in(researcher)
    page = client.post("/studies/study/tokens/new/", HTTP_HOST=f"127.0.0.1:{site.port}").text
    address = re.search(r'pandas\.read_csv\("([^"]+)"', page)[1]
    assert len(pd.read_csv(address)) == 7
    token = awkward.export_tokens.get()
    assert address.partition("token=")[2] not in token.digest + site.output
    for other in (
        address + "&names=on",
        address.replace("/study/", "/other/"),
        address.replace("annotations", "people"),
    ):
        assert Client().get(other).status_code == 403
    client.post(f"/studies/study/tokens/{token.pk}/revoke/")
    assert Client().get(address).status_code == 403


def test_the_authors_formats_are_read_back(db):
    person = make_user("person")
    study = make_study(people=[person], systems=["s"])
    task = assign(study, person, "one")[0]
    annotate(task, note(task, "Zed"), note(task, "keeps", "is out"))
    judged = {"one": {"The lamp is out.": {"questions": "Why?", "types": ["causal omission"]}}, "two": None}
    import_files(study, {"j.json": judged}, system="s")
    files = {name: exported(study, f"authors_{name}") for name in ("summaries", "judge", "human")}
    assert json.loads(files["judge"]) == judged
    assert json.loads(files["human"])["one"]["relations"][0]["span_b"] == "is out"
    copy = make_study("copy", books=())
    for name, data in files.items():
        import_files(copy, {f"{name}.json": data}, system="t")
    assert [row["score"] for row in rows_of(copy, "scores")] == [row["score"] for row in rows_of(study, "scores")]
