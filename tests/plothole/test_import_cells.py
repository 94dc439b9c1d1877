"""Cells and columns are read as their authors meant them."""

import csv
import io
import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.models import Study
from plothole.exchange.imports.batch import ImportOptions
from plothole.exchange.imports.files import read_files
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from summarization.errors import Refused
from summarization.models import BookText
from tests.builders import exported, import_files, make_study, rows_of, signed_in
from tests.plothole.test_cases import CASES
from tests.plothole.test_imports import workbook

pytestmark = pytest.mark.once
SENTENCES = ["Mara keeps the lamp.", 'Tom\'s boat, "Zoë", sails.']


def case(name):
    return {name: (CASES / name).read_bytes()}


def read(content, name="a.csv", **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_files([(name, data)], ImportOptions(**options))


def texts(content, name="a.csv", **options):
    batch = read(content, name, **options)
    assert batch.problems == []
    return [record.text.strip() for record in batch.summaries]


def table(*rows, header=("book", "summary"), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *rows])
    return out.getvalue()


def with_sources(values, **options):
    rows = [(f"book{number}", "Fine.", value) for number, value in enumerate(values)]
    return read(table(*rows, header=("book", "summary", "source")), **options)


@pytest.fixture
def empty(db):
    return make_study(books=())


def test_a_source_that_names_a_site_is_a_label_also_in_an_export(empty):
    report = import_files(empty, case("source-names-the-site.csv"))
    assert "“source” is not read as the book’s text" in report.notes[0]
    assert rows_of(empty, "summaries")[0]["source"] == "sparknotes"
    import_files(empty, case("source-names-the-site.csv") | {"b.csv": "book,summary,source\nreef,Fine.,human"})
    copy = make_study("copy", books=())
    import_files(copy, {"all.zip": exported(empty, "all")})
    assert [row["source"] for row in rows_of(copy, "summaries")] == ["sparknotes", "human"]
    assert not BookText.objects.exists()


@pytest.mark.parametrize(
    ("values", "meaning"),
    [
        (["https://example.org/" + "lamp/" * 9, "example.org/reef", "gradesaver"], "label"),
        (["Cliffs Notes", "Cliffs Notes", "나무위키", "나무위키"], "label"),
        (["Mara keeps the lamp.", "Tom sails at dawn.", "A short title"], "text"),
        (["マラは灯台を守る。"], "text"),
        (["word " * 100] * 2, "text"),
        (["Cliffs Notes"], "asked"),
        (["Open", "Save", "Close"], "asked"),
        (["sparknotes", "Mara keeps the lamp.", "Tom sails at dawn."], "asked"),
        (["Written by the publisher."] * 3, "asked"),
    ],
)
def test_a_source_column_is_told_by_its_values_or_asked_about(values, meaning):
    batch = with_sources(values)
    found = {"text": batch.sources, "label": batch.summary_labels, "asked": batch.problems}
    assert [name for name in found if found[name]] == [meaning]
    answered = with_sources(values, source_column="text")
    assert (len(answered.sources), answered.problems) == (len(values), [])


def test_rows_between_two_stray_quotation_marks_stay_rows(empty):
    report = import_files(empty, case("open-quote.tsv"))
    assert [row["text"] for row in rows_of(empty, "summaries")] == [
        '"The lamp is out.',
        "Tom rows home.",
        'Light it again."',
        "She does.",
    ]
    assert "Row 2 opens a quotation" in report.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        (CASES / "open-quote.tsv").read_text().replace("\t", ","),
        (CASES / "open-quote.tsv").read_text().replace("\t", ", "),
        'book;summary\r\n1;"The lamp is out.\r\n\r\n2;Light it."\r\n',
        'book,summary\n1,"The lamp is out.\n2,100 men light it."\n',
        'summary,book\n"The lamp is out.,s1\nLight it.",s2\n',
    ],
)
def test_in_a_csv_they_are_refused_with_the_row(content):
    (problem,) = read(content).problems
    assert "Row 2 opens a quotation" in problem


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    [
        '"Run," she said.',
        '"Run."',
        "One.\n\nTom, her brother, sails; she stays.",
        "One.\n\tAn indented paragraph.",
        "One.\nHe owes 1,000 pounds.",
        'A "list":\na,b;c\td',
    ],
)
def test_cells_that_a_program_quoted_read_as_written(separator, text):
    assert texts(table(("x", text), ("y", "Fine."), delimiter=separator)) == [text, "Fine."]


def test_a_quoted_header_shows_that_a_tsv_quotes_its_cells():
    text = "One.\nlike\ta row."
    assert texts(table(("x", text), delimiter="\t", quoting=csv.QUOTE_ALL)) == [text]
    assert "Row 2 has a quotation mark" in read('"book"\t"summary"\n"x"\t"Say \\"no\\"."\n').problems[0]


def test_in_a_tsv_that_quotes_nothing_a_quoted_line_keeps_its_marks():
    assert texts('book\tsummary\nx\t"Run."\ny\tShe said "no".\n') == ['"Run."', 'She said "no".']


def test_a_list_from_pandas_gives_its_sentences(empty):
    report = import_files(empty, case("list-from-pandas.csv"))
    (row,) = rows_of(empty, "summaries")
    assert (row["text"], row["sentences"]) == ("Mara keeps the lamp. Tom sails.", 2)
    assert "read as its sentences" in report.notes[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("a.csv", table(("x", write(SENTENCES)))) for write in (str, json.dumps)),
        *(("a.csv", table(("x", write(np.array(SENTENCES))))) for write in (str, repr, list)),
        ("a.jsonl", json.dumps({"book": "x", "summary": SENTENCES})),
        ("a.json", json.dumps({"x": SENTENCES})),
        ("a.json", json.dumps({"x": str(SENTENCES)})),
    ],
)
def test_every_form_of_list_reads_the_same(name, content):
    assert texts(content, name) == [" ".join(SENTENCES)]


def test_the_first_book_alone_does_not_tell_steps_from_sentences(empty):
    steps = {"x": ["A short tale."], "y": ["Zed comes. Ana stays.", "Zed comes. Ana goes."]}
    sentences = {"x": ["Go! He left."], "y": ["Zed comes.", "Ana stays."]}
    import_files(empty, {"a.json": steps, "b.json": sentences})
    stored = {row["system"]: row["text"] for row in rows_of(empty, "summaries") if row["book"] == "y"}
    assert stored == {"a": "Zed comes. Ana goes.", "b": "Zed comes. Ana stays."}


def test_items_with_no_full_stop_stay_apart_and_steps_stay_steps(empty):
    steps = ["Zed comes. Ana stays.", "Zed comes. Ana goes."]
    import_files(empty, {"a.json": {"x": ["Mara keeps the lamp", "Tom sails"]}, "b.json": {"x": steps}})
    assert [row["sentences"] for row in rows_of(empty, "summaries")] == [2, 2]
    assert rows_of(empty, "summaries")[1]["text"] == steps[-1]


@pytest.mark.parametrize(
    "text",
    [
        "[Spoilers] Mara stays.",
        '["Run," she says.] Tom runs.',
        "['Tis the season] Tom sails [again]",
        "[1]",
        "# WHO IS MARA?",
        "#MeToo!",
        "None of them stays.",
    ],
)
def test_a_summary_that_only_looks_odd_stays_as_it_is(text):
    assert texts(table(("#GIRLBOSS", text))) == [text]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (
            ["['One thing.', 'Cut o", "[{'summary_text': 'One.'}]", "['One.' ... 'Two.']", "['a', 'word']"],
            "looks like a list",
        ),
        (["#DIV/0!", "#REF!", "#SPILL!", "#NV", "#¡VALOR!", "#ЗНАЧ!", "#Н/Д", "Err:502", "#####"], "spreadsheet error"),
        (["nan", "None", "NULL", "<NA>", "N/A", "undefined"], "missing value"),
    ],
)
def test_what_stands_in_place_of_a_summary_is_refused_with_its_row(cells, cause):
    problems = read(table(*enumerate(cells))).problems
    assert [problem.partition(":")[0] for problem in problems] == [f"a.csv, row {n + 2}" for n in range(len(cells))]
    assert all(cause in problem for problem in problems)


def test_spreadsheet_errors_are_refused_in_any_format_and_in_keys(empty):
    with pytest.raises(Refused, match=r"(?s)row 3: .*#NAME\?.*row 4: .*#N/A"):
        import_files(empty, case("spreadsheet-errors.csv"))
    sheet = workbook([["book", "summary"], ["x", "#VALUE!"], ["#REF!", "Fine."]])
    assert openpyxl.load_workbook(io.BytesIO(sheet)).worksheets[1]["B2"].data_type == "e"
    assert len(read(sheet, "a.xlsx").problems) == 2
    assert "missing value" in read('{"x": "None"}', "a.json").problems[0]


def test_a_study_that_holds_such_summaries_still_moves(db):
    study = make_study(books=["one"], systems=["s"])
    for text in ("#N/A", "['One.', 'Two.']"):
        study.summaries.update(text=text, sentences=[[0, len(text)]])
        assert not import_files(study, {"all.zip": exported(study, "all")}).added


def test_a_column_for_each_system(db, capsys):
    with pytest.raises(Refused, match=r"--system-columns\. Its columns are: genre, model-a, model-b"):
        call_command("add_summaries", CASES / "wide.csv")
    with pytest.raises(Refused, match="no column “model-c”"):
        call_command("add_summaries", CASES / "wide.csv", "--system-columns", "model-a", "model-c")
    for _time in range(2):
        call_command("add_summaries", CASES / "wide.csv", "--system-columns", "model-a", "Model-B")
    assert "nothing new" in capsys.readouterr().out
    assert [(row["system"], row["text"], row["genre"]) for row in rows_of(Study.objects.get(), "summaries")] == [
        ("model-a", "Mara keeps the lamp.", "mystery"),
        ("model-b", "Tom sails at dawn.", "mystery"),
    ]


def test_a_system_that_the_first_record_lacks(empty):
    rows = [{"book": "x", "A": "One."}, {"book": "y", "A": "Two.", "B": "Three."}]
    assert import_files(empty, {"a.json": rows}, system_columns=["A", "B"]).added["summaries"] == 3


WIDE = pd.DataFrame({"Book": ["x", "y"], "GPT 4": ["One.", None], "text": ["Two.", "Three."]})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", WIDE.to_csv()),
        ("a.xlsx", workbook([["Our results"], list(WIDE), ["x", "One.", "Two."], ["y", None, "Three."]])),
        ("a.json", WIDE.to_json()),
        ("a.jsonl", WIDE.to_json(orient="records", lines=True)),
    ],
    ids=["csv", "xlsx", "json", "jsonl"],
)
def test_systems_keep_their_spelling_and_empty_cells_are_named(name, content):
    batch = read(content, name, system_columns=["gpt 4", "text"])
    assert [tuple(record.summary) for record in batch.summaries] == [("x", "GPT 4"), ("x", "text"), ("y", "text")]
    assert "GPT 4 has 1 empty cell" in batch.notes[0]


def test_the_page_asks_only_what_the_file_raises_and_keeps_the_upload(db, researcher):
    client = signed_in(researcher)

    def upload(content):
        return client.post("/import/", {"uploads": SimpleUploadedFile("a.csv", content)}).text

    plain = upload(b"book,summary\nx,Fine.")
    assert "Columns that are systems" not in plain and "‘source’ holds" not in plain
    page = upload(b"book,source,A,B\nlamp,Cliffs Notes,One.,Two.")
    assert re.findall(r'type="checkbox" name="system_columns" value="(\w+)"', page) == ["source", "A", "B"]
    fields = {"kept": re.search(r'name="kept" value="([\w-]+)"', page)[1], "system_columns": ["A", "B"]}
    page = client.post("/import/", fields).text
    assert page.count(" checked") == 2 and '<select name="source_column"' in page
    fields["source_column"] = "label"
    confirm = re.search(r'name="confirm" value="(\w+)"', client.post("/import/", fields).text)[1]
    assert "settings changed" in client.post("/import/", fields | {"confirm": confirm, "system_columns": "A"}).text
    client.post("/import/", fields | {"confirm": confirm})
    assert [row["source"] for row in rows_of(Study.objects.get(), "summaries")] == ["Cliffs Notes"] * 2


@pytest.mark.parametrize(("name", "call"), [("a.parquet", "read_parquet"), ("a.feather", "read_feather")])
def test_parquet_is_refused_with_a_line_that_converts_it(name, call):
    assert f"pandas.{call}('{name}').to_json('a.jsonl'" in read(b"PAR1\x00\x15", name).problems[0]


@pytest.mark.parametrize("header", [("book", "summary"), ("book", "text")])
def test_an_apostrophe_stays_in_a_file_that_is_not_ours(header):
    rows = [("x", "'-ism' is her word."), ("y", "'Tis cold."), ("z", "'@home,' he wrote.")]
    assert texts(table(*rows, header=header)) == [text for _book, text in rows]
    assert texts(workbook([header, *rows]), "a.xlsx") == [text for _book, text in rows]
    assert texts("book,summary\nx,'=1 is unclosed") == ["'=1 is unclosed"]


def test_our_guard_comes_off_whatever_was_done_to_the_export(empty):
    given = {"x": "- Mara stays.", "y": "'-ism' is her word.", "z": "'Tis cold."}
    import_files(empty, {"s.json": given})
    frame = pd.read_csv(io.BytesIO(exported(empty, "summaries", "csv")))
    assert frame.text[0] == "'- Mara stays."
    edited = frame.drop(columns=["words", "flaw"]).assign(checked="yes")
    assert texts(edited.to_csv(sep=";")) == list(given.values())
    assert texts(workbook([["book", "text"], ["x", frame.text[0]]]), "a.xlsx") == [given["x"]]
    bare = read(frame[["book", "system", "text"]].to_csv())
    assert [record.text for record in bare.summaries] == list(given.values())
    assert "2 cells lose their first apostrophe" in bare.notes[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("verdicts-yes.csv", "include “Yes”"),
        ("verdicts-text-disagrees.csv", "row 2: This row has the text of sentence 2"),
    ],
)
def test_unclear_verdicts_are_refused(db, name, cause):
    study = make_study(
        books=["lamp"], systems=["a"], text="Mara stays. Tom sails at dawn. Ana goes. It rains. It ends."
    )
    with pytest.raises(Refused, match=cause):
        import_verdicts(study, name, case(name)[name], VerdictOptions("j"), None)


def test_a_title_may_look_like_a_spreadsheets_error():
    (summary,) = read("book,summary\n#GIRLBOSS!,Mara waits.").summaries
    assert summary.summary.book == "#GIRLBOSS!"


def test_system_columns_that_no_table_has_are_named():
    batch = read("book,system,summary\nlamp,a,Mara waits.", system_columns=["b"])
    assert "No table has a column for each system" in " ".join(batch.notes)
