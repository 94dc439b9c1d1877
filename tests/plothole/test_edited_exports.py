"""An edit to an exported table is taken, refused or named. An export that nobody edited is no news."""

import csv
import io
import json
import re
import shutil
import subprocess
import zipfile

import pandas as pd
import pytest
from django.db import transaction

from annotation.models import Study
from annotation.studies.setup import create_study, give_protocol
from plothole.exchange.exports.selection import columns_of
from plothole.exchange.exports.table import TABLES
from plothole.exchange.imports.batch import ImportOptions
from plothole.exchange.imports.files import read_files
from plothole.exchange.imports.loading import load
from plothole.exchange.imports.tables import kind_of
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from summarization.errors import Refused
from tests.builders import TEXT, exported, import_files, make_source_study, read_csv

pytestmark = pytest.mark.once

IMPORTED = [name for name, table in TABLES.items() if kind_of(set(columns_of(table))) and name != "sentences"]
ROWS = {
    "summaries": f"""book,system,summary,language,method,genre,source
        one,alpha-system,"{TEXT}",en,single,saga,web
        two,alpha-system,"{TEXT}",en,single,saga,web""",
    "readings": """book,system,source,rater,failed_sentences,active_seconds,submitted_at
        one,alpha-system,human,ana,,70,2024-05-07T14:30:00Z
        one,alpha-system,judge,model,3,,""",
    "annotations": """annotation,book,system,source,rater,quote,quote_2,question,types,severity,credit
        a1,one,alpha-system,human,ana,Zed,for good,- Who?,accuracy,major,Ana and Bo
        a2,one,alpha-system,judge,model,by night,,007,,,""",
    "evidence": "annotation,source_start,source_end,source_quote\na1,0,3,Ana",
    "validations": "annotation,validator,verdict,reasons,comment\na1,bo,partial,answered,Half of it",
    "marks": """book,system,rater,start,end,question,types,probability,threshold,severity
        one,alpha-system,model,32,40,007,accuracy,0.7,0.5,major""",
    "preferences": """book,rater,criterion,system_a,system_b,winner,reason,status
        one,ana,overall,alpha-system,beta-system,tie,Alike,counted
        one,ana,contradictions,alpha-system,beta-system,,The lamp,counted
        one,bo,overall,alpha-system,beta-system,beta-system,Shorter,excluded""",
    "tasks": "book,system_a,rater,kind,status,reason\ntwo,alpha-system,bo,annotate,excluded,Rushed",
    "key_events": "book,event,text,position,origin,quote,model\none,1,Zed comes.,0.333333333333333,book,Zed,lister",
    "coverage": "book,system,source,rater,event,told,sentence,quote\none,alpha-system,judge,checker,1,true,2,Zed",
}
# Where any other text would only be refused. A column that is not here gets an edit by the look of its cell.
OTHER_VALUES = {
    "book": ["two", "one"],
    "system": ["beta-system", "alpha-system"],
    "source": ["judge", "human"],
    "anchoring": ["ambiguous"],
    "types": ["fluency"],
    "severity": ["minor"],
    "status": ["extra", "counted", "practice"],
    "verdict": ["agree", "failed"],
    "reasons": ["other"],
    "criterion": ["style"],
    "winner": ["alpha-system"],
    "kind": ["validate"],
    "origin": ["summaries"],
    "method": ["incremental"],
    "flaw": ["cut_off"],
    "language": ["de"],
    "source_shown": ["whole"],
    "submitted_at": ["2025-01-02T03:04:05Z"],
}


@pytest.fixture
def filled(db):
    """It has rows in every table that can be imported."""
    study = make_source_study("translation", books=("one", "two"))
    files = {f"{name}.csv": re.sub(r"\n +", "\n", rows) for name, rows in ROWS.items()}
    import_files(study, files)
    return study


def as_csv(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue().encode()


def exported_csv(study, table):
    return exported(study, table, "csv", **({"rater": "model"} if table == "sentences" else {}))


def import_csv(study, table, data):
    if table == "sentences":
        return import_verdicts(study, "t.csv", data, VerdictOptions("model"), None).report
    return import_files(study, {"t.csv": data})


def edits_of(column, cell):
    if column in OTHER_VALUES:
        values = OTHER_VALUES[column]
    elif cell in ("TRUE", "FALSE"):
        values = ["TRUE", "FALSE"]
    elif re.fullmatch(r"\d*", cell):
        values = [str(int(cell or 0) + 1)]
    elif re.fullmatch(r"\d+\.\d+", cell):
        values = ["0.25"]
    else:
        values = [cell.swapcase()]
    return [value for value in [*values, ""] if value != cell]


def is_accounted_for(study, table, rows, at, column, value):
    edited = [*rows[:at], rows[at] | {column: value}, *rows[at + 1 :]]
    try:
        report = import_csv(study, table, as_csv(edited))
    except Refused:
        return True
    for note in report.notes:
        # Of two rows that now have the same key, the later one is named.
        if f"“{column}”" in note and (f"row {at + 2}" in note or "repeats another" in note):
            return True
    if not (report.added or report.changes):
        return False
    before = [row[column] for row in rows]
    after = [row[column] for row in read_csv(exported_csv(study, table))]
    is_an_addition = len(after) > len(before) or report.added.keys() & {"readings", "comparisons", "tasks"}
    return is_an_addition or after.count(value) > before.count(value)


@pytest.mark.parametrize("table", [*IMPORTED, "sentences"])
def test_an_edit_of_any_column_is_taken_refused_or_named(filled, table):
    rows = read_csv(exported_csv(filled, table))
    assert rows[0].keys() >= columns_of(TABLES[table]).keys()
    assert not import_csv(filled, table, as_csv(rows)).added
    dropped = []
    for at in {0, len(rows) - 1}:
        for column, cell in rows[at].items():
            for value in edits_of(column, cell):
                with transaction.atomic():
                    if not is_accounted_for(Study.objects.get(pk=filled.pk), table, rows, at, column, value):
                        dropped.append((at, column, value))
                    transaction.set_rollback(True)
    assert dropped == []


def said(report):
    return [str(report), *report.changes, *report.notes]


def test_an_unedited_export_is_nothing_new(filled):
    for table in IMPORTED:
        data = exported(filled, table, "csv")
        frame = pd.read_csv(io.BytesIO(data))
        files = {f"{table}.{kind}": exported(filled, table, kind) for kind in ("csv", "xlsx", "jsonl")}
        files[f"{table} by pandas.csv"] = frame.to_csv()
        for name, content in files.items():
            assert said(import_files(filled, {name: content})) == ["nothing new"], name
    assert said(import_files(filled, {"all.zip": exported(filled, "all")})) == ["nothing new"]


def test_what_a_spreadsheet_saves_is_nothing_new(filled, tmp_path):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed.")
    filled.annotations.filter(question="007").update(question="Why?")  # a 7 in its place would be an edit
    names = [f"{table}.csv" for table in IMPORTED]
    for table in IMPORTED:
        (tmp_path / f"{table}.csv").write_bytes(exported(filled, table, "csv"))
    options = ["--headless", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--infilter=CSV:44,34,76"]
    subprocess.run(["soffice", "--convert-to", "xlsx", *options, *names], cwd=tmp_path, check=True, capture_output=True)
    files = {f"{table}.xlsx": (tmp_path / f"{table}.xlsx").read_bytes() for table in IMPORTED}
    assert said(import_files(filled, files)) == ["nothing new"]


@pytest.mark.parametrize("kind", ["csv", "zip"])
def test_an_export_goes_into_another_study_with_no_note_on_edits(filled, kind):
    files = {f"{table}.csv": exported(filled, table, "csv") for table in IMPORTED}
    if kind == "zip":
        files = {"all.zip": exported(filled, "all")}
    other = create_study(give_protocol(Study(name="Other", slug="other", credit="Cy."), filled.protocol))
    report = import_files(other, files)
    assert report.added["annotations"] == 2
    assert [note.split(",")[0] for note in report.notes] == (["This study keeps its own name"] if kind == "zip" else [])


def test_the_preview_names_only_what_is_not_taken(filled):
    rows = read_csv(exported(filled, "annotations", "csv"))
    rows[0] |= {"quote": "Ana leaves", "start": "", "end": "", "types": "Fluency", "severity": "MINOR"}
    rows[1] |= {"counted": "no", "submitted_at": "2020-01-01"}
    batch = read_files([("a.csv", as_csv([row | {"mood": "glad"} for row in rows]))], ImportOptions())
    report = load(batch, filled, "a.csv", None, preview=True)
    assert report.added == {"changed annotations": 2}
    assert [note for note in report.notes if note.startswith("a.csv")] == [
        "a.csv: these columns are not imported: mood.",
        "a.csv: “submitted_at” differs from the study in 1 row, and this change is not imported: row 3.",
    ]


def test_an_edit_is_named_in_a_table_with_few_of_its_columns(filled):
    report = import_files(filled, {"v.csv": "annotation,validator,verdict,comment\na1,bo,Partial,All of it"})
    assert report.notes == ["v.csv: “comment” differs from the study in 1 row, and this change is not imported: row 2."]


def test_an_edit_inside_the_zip_is_named(filled):
    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(exported(filled, "all"))) as ours, zipfile.ZipFile(edited, "w") as theirs:
        for name in ours.namelist():
            content = ours.read(name)
            if name == "jsonl/validations.jsonl":
                content = json.dumps(json.loads(content) | {"reasons": ["other"]})
            if name == "csv/annotations.csv":
                content = content.replace(b"Who?", b"Why?")
            theirs.writestr(name, content)
    notes = " ".join(import_files(filled, {"all.zip": edited.getvalue()}).notes)
    assert "jsonl/validations.jsonl: “reasons” differs" in notes
    assert "csv/annotations.csv differs from jsonl/annotations.jsonl" in notes
