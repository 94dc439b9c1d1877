"""The zip works each thing out once, and that changes nothing in it."""

import codecs
import csv
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.models import Study
from plothole.exchange.exports import write_export
from plothole.exchange.exports.bundle import stream_bundle
from plothole.exchange.exports.formats import write_csv, write_jsonl
from plothole.exchange.exports.selection import Selection
from plothole.exchange.exports.table import TABLES
from scoring.analysis import report_cards
from scoring.report import analysis
from summarization.text.cells import guard
from tests.builders import annotate, note

TEXTS = st.text('ab=%s,"\n\r\u2028\u0085한 ', max_size=4)
CELLS = st.none() | st.booleans() | st.integers(0, 1) | st.floats(0, 1) | TEXTS | st.lists(TEXTS, max_size=2)
HEADINGS = st.lists(TEXTS, min_size=2, max_size=2, unique=True)
ROWS = st.lists(st.tuples(TEXTS, CELLS), max_size=4)


def written(name, kind, selection):
    write_export(out := io.BytesIO(), name, kind, selection)
    return out.getvalue()


def zip_of(study):
    return zipfile.ZipFile(io.BytesIO(written("all", "zip", Selection(study))))


@settings(max_examples=200)
@given(HEADINGS, ROWS)
def test_writing_by_columns_gives_what_writing_by_rows_would(columns, rows):
    write_jsonl(lines := io.BytesIO(), columns, rows)
    by_rows = [json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) for row in rows]
    escaped = [line.replace("\u2028", "\\u2028").replace("\u0085", "\\u0085") for line in by_rows]
    assert lines.getvalue().decode().splitlines() == escaped

    def cell(value):
        if isinstance(value, bool):
            return str(value).upper()
        return guard("; ".join(value) if isinstance(value, list) else value)

    write_csv(table := io.BytesIO(), columns, rows)
    csv.writer(expected := io.StringIO()).writerows([columns, *(map(cell, row) for row in rows)])
    assert table.getvalue() == codecs.BOM_UTF8 + expected.getvalue().encode()


@pytest.mark.parametrize("is_hidden", [False, True])
def test_each_file_is_what_its_own_export_gives(full_study, is_hidden):
    full_study.judges.update(is_hidden=is_hidden)
    archive, selection = zip_of(full_study), Selection(full_study, is_public=True)
    for name in (name for name, table in TABLES.items() if not table.admins_only):
        for kind in ("csv", "jsonl"):
            assert archive.read(f"{kind}/{name}.{kind}") == written(name, kind, selection), name
    assert archive.read("report.md") == written("report", "md", selection)
    assert archive.read("jsonl/judges.jsonl")
    assert (b"Judges compared with annotators" in archive.read("report.md")) != is_hidden


def test_the_tables_and_the_report_share_their_readings_and_report_cards(full_study, monkeypatch):
    calls = []

    def count(module, name):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, **named: calls.append(name) or function(*given, **named))

    for name in ("load_readings", "evaluate"):
        count(analysis, name)
    count(report_cards, "_card")
    for piece in stream_bundle(Selection(full_study)):
        if b"report.tex" in piece:
            break
    # The second card is the one against agreed readings.
    assert sorted(calls) == ["_card", "_card", "evaluate", "load_readings"]


def test_it_is_of_one_moment_and_a_submission_does_not_wait(transactional_db, study, task):
    def submit():
        annotate(task, note(task, "Zed"))
        connection.close()

    pieces = stream_bundle(Selection(study))
    begun = next(pieces) + next(pieces)
    with ThreadPoolExecutor() as pool:
        pool.submit(submit).result(timeout=30)
    earlier = zipfile.ZipFile(io.BytesIO(begun + b"".join(pieces)))
    later = zip_of(Study.objects.get())
    for name in ("annotations", "readings", "sentences", "scores"):
        assert not earlier.read(f"jsonl/{name}.jsonl")
        assert later.read(f"jsonl/{name}.jsonl")
