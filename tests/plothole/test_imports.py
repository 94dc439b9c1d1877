import io
import json

import openpyxl
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.assignment.plans import apply_plan
from annotation.models import Study
from annotation.planning.reviewing import ValidationDesign
from plothole.exchange.exports.table import TABLES
from summarization.errors import Refused
from summarization.models import Book, Summary
from summarization.text.cleaning import normalize
from tests.builders import (
    annotate,
    assign,
    exported,
    import_files,
    make_study,
    make_user,
    note,
    rows_of,
    signed_in,
    validate,
)
from tests.summarization.book_files import zipped

pytestmark = pytest.mark.django_db
EXPECTED = {"1984": "Zoë left; “why”?\nNobody knew.", "two": "Fine."}
CSV = 'book,summary\n1984,"Zoë left; “why”?\nNobody knew."\ntwo,Fine.\n'
FRAME = pd.DataFrame(EXPECTED.items(), columns=["book", "summary"])


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


@pytest.fixture
def empty():
    return make_study(books=())


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": CSV},
        {"a.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig")},
        {
            "a.csv": 'My summaries;\n;\n Text ;BOOK\n"Zoë left; “why”?\nNobody knew.";1984\n;\nFine.;two'.encode(
                "cp1252"
            )
        },
        {"a.txt": CSV.replace(",", "\t").encode("utf-16")},
        {
            "a.xlsx": workbook(
                [["Notes"]], [["Title"], [], ["Summary", "Book"], [EXPECTED["1984"], 1984], [], ["Fine.", "two"]]
            )
        },
        {"a.json": EXPECTED},
        *({"a.json": FRAME.to_json(orient=shape)} for shape in ("columns", "split", "index", "table")),
        {"a.json": FRAME.to_dict("list")},
        {"a.json": [{"Book": book, "Text": text} for book, text in EXPECTED.items()]},
        {"a.jsonl": "\n\n".join(json.dumps({"book": book, "summary": text}) for book, text in EXPECTED.items())},
        {f"{book}.txt": text + "\r\n" for book, text in EXPECTED.items()},
        {"a.zip": zipped({f"in/{book}.txt": text for book, text in EXPECTED.items()} | {"__MACOSX/._two.txt": b"\0"})},
    ],
    ids=lambda files: next(iter(files)),
)
def test_summaries_read_the_same_however_they_were_saved(empty, files):
    assert import_files(empty, files, system="s").added == {"summaries": 2}
    assert dict(empty.summaries.values_list("book__key", "text")) == EXPECTED
    assert not import_files(empty, files, system="s").added


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "title,words\nx,y", "needs the columns book and summary"),
        ("a.csv", "book,summary,text\nx,One.,Two.", "row 2: Both “summary” and “text”"),
        ("a.csv", "book,summary,Book\nx,One.,y", "“book” twice"),
        ("a.csv", "book,summary\nx,One, two.", "row 2: This row has more cells"),
        ("a.csv", 'book,summary\nx,Fine.\ny,"Open', "Row 3 has a quotation mark"),
        ("a.csv", "book,system,summary\nx,s,One.\nx,s,Two.", "row 3: .* also appears at a.csv, row 2"),
        ("a.csv", "book,summary\n", "contains no summaries"),
        ("a.csv", "book,summary\nx," + "y" * 200_001, "the limit is 200,000"),
        ("a.xlsx", workbook([["book", "text"]], [["book", "text"]]), "each contain a table"),
        ("a.xlsx", b"not a workbook", "broken"),
        ("a.jsonl", '{"book": "x", "text": "One."}\n{', "line 2: This is not valid JSON"),
        ("a.json", {"x": 3}, "book “x”: The summary must be text"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_what_is_unclear_is_named(empty, name, content, message):
    with pytest.raises(Refused, match=message):
        import_files(empty, {name: content}, system="s")


def test_in_cells_that_are_only_joined_by_tabs_a_quotation_mark_is_text(empty):
    import_files(empty, {"a.tsv": 'book\tsummary\nx\t"Run," she said.\n'})
    assert empty.summaries.get().text == '"Run," she said.'


def test_a_merged_system_cell_is_not_taken_for_the_files_name(empty):
    with pytest.raises(Refused, match="row 3: The system is empty"):
        import_files(
            empty, {"a.xlsx": workbook([["system", "book", "text"], ["hm", "x", "One."], [None, "y", "Two."]])}
        )


def test_a_key_that_a_spreadsheet_made_a_number_is_found_by_the_id_and_a_question_cannot_go(first):
    study = make_study(books=["007"], people=[first])
    task = assign(study, first, "007")[0]
    annotate(task, note(task, "Zed", question="Who?"))
    table = exported(study, "annotations", "csv").decode()
    assert not import_files(study, {"a.csv": table.replace(",007,", ",7,")}).added
    with pytest.raises(Refused, match="The question is empty"):
        import_files(study, {"a.csv": table.replace("Who?", "")})


def test_an_import_is_all_or_nothing_and_names_every_problem(study):
    table = "book,system,summary\nnew,s,Fine.\n,s,No book.\nempty,s,\none,alpha-system,Another text."
    with pytest.raises(Refused) as refusal:
        import_files(study, {"a.csv": table, "b.json": "{"})
    assert sorted(problem.partition(":")[0] for problem in refusal.value.problems) == [
        *(f"a.csv, row {n}" for n in (3, 4, 5)),
        "b.json",
    ]
    assert "never overwritten" in str(refusal.value)
    assert (Book.objects.count(), Summary.objects.count()) == (2, 4)


def test_the_browser_previews_before_it_imports(researcher):
    client, form = signed_in(researcher), {"system": "s", "new_study": "My Study"}
    preview = client.post("/import/", form | {"uploads": SimpleUploadedFile("a.csv", CSV.encode()), "confirm": ""})
    assert "Ready to import 2 summaries" in preview.text
    assert not (Study.objects.exists() or Book.objects.exists())
    client.post("/import/", form | {"kept": preview.context["form"]["kept"].value(), "confirm": ""})
    assert Study.objects.get(slug="my-study").summaries.count() == 2


def test_an_export_edited_in_a_spreadsheet(study, task):
    annotate(task, note(task, "Zed", question="=Who?"), note(task, "Ana", question="Old?"))
    apply_plan(study, ValidationDesign(), None)
    validate(study.tasks.get(kind="validate"))
    table = exported(study, "annotations", "csv").decode()
    assert not import_files(
        study, {"a.csv": table.replace(",", ";").replace("TRUE", "true").replace(";20;", ";2.0E+01;")}
    ).added
    for old, new, message in (
        (",Zed,", ",Zod,", "row 2: The quote “Zod” does not match"),
        ("entity omission", "typo", "“typo” is not one"),
    ):
        with pytest.raises(Refused, match=message):
            import_files(study, {"a.csv": table.replace(old, new)})
    edited = {"a.csv": table.replace("Old?", "New?") + ",one,alpha-system,human,annotator-1,,,night,,,,,When?,Language"}
    assert import_files(study, edited).added == {"changed annotations": 1, "annotations": 1}
    assert not import_files(study, edited).added
    assert [(r["question"], r["counted"]) for r in rows_of(study, "annotations")] == [
        ("=Who?", True),
        ("Old?", False),
        ("New?", True),
        ("When?", True),
    ]


def test_nobody_validates_their_own_annotation_by_import(study, task):
    annotate(task, note(task, "Zed"))
    with pytest.raises(Refused, match="nobody validates their own"):
        import_files(
            study, {"v.csv": f"annotation,validator,verdict\n{task.annotations.get().public_id},annotator-1,agree"}
        )


def test_repeated_and_absent_quotes_are_marked_and_missing_books_are_asked_about(study):
    flags = [{"span": span, "questions": "Why?", "types": []} for span in ("lamp", "lamp", "Not there.")]
    with pytest.raises(Refused, match="judged clean or are unread"):
        import_files(study, {"j.json": {"one": flags}}, system="alpha-system")
    import_files(study, {"j.json": {"one": flags}}, system="alpha-system", missing_books="clean")
    assert [(r["start"], r["anchoring"]) for r in rows_of(study, "annotations")] == [
        (14, "ambiguous"),
        (47, "ambiguous"),
        (None, "unlocated"),
    ]
    assert rows_of(study, "scores")[0]["score"] == (25 + 100) / 2


def test_label_studio_offsets_follow_the_line_ends(empty):
    def region(key, start, end):
        place = {"start": start, "end": end}
        return [
            {"id": key, "type": "labels", "value": place | {"text": "lamp", "labels": ["confusing"]}},
            {"id": key, "type": "textarea", "value": place | {"text": ["Which?"]}},
            {"id": key, "type": "choices", "value": place | {"choices": ["duplication"]}},
        ]

    results = [*region("a", 2, 6), *region("b", 11, 15), {"type": "relation", "from_id": "a", "to_id": "b"}]
    passes = [{"completed_by": 1, "result": results}, {"completed_by": 2, "result": [], "was_cancelled": True}]
    import_files(
        empty,
        {"e.json": [{"data": {"book": "b", "summary": "🦊 lamp.\r\n\r\nlamp."}, "annotations": passes}]},
        system="s",
    )
    (row,) = rows_of(empty, "annotations")
    assert [row[key] for key in ("start", "quote", "start_2", "quote_2", "question", "types")] == [
        2,
        "lamp",
        9,
        "lamp",
        "Which?",
        ["duplication"],
    ]
    assert len(rows_of(empty, "readings")) == 1


def test_a_real_label_studio_export(empty, optional_data):
    data = optional_data("label-studio/export.json").read_bytes()
    import_files(empty, {"export.json": data}, system="s")
    results = [r for task in json.loads(data) for found in task["annotations"] for r in found["result"]]
    relations, rows = sum(r["type"] == "relation" for r in results), rows_of(empty, "annotations")
    assert sum(bool(row["quote_2"]) for row in rows) == relations > 0
    quotes = {"".join(r["value"]["text"].replace("\\n", "").split()) for r in results if r["type"] == "labels"}
    assert {"".join(row[key].split()) for row in rows for key in ("quote", "quote_2") if row[key]} == quotes


AWKWARD = st.lists(
    st.sampled_from([*"'=\",;\r\n\t \x0b\x85\u2028\\", "👩🏽‍🚀", "한", "_x000D_", "NA", ". "]) | st.characters(),
    max_size=8,
).map("".join)


@settings(max_examples=10)
@given(texts=st.tuples(AWKWARD, AWKWARD, AWKWARD), kind=st.sampled_from(["csv", "jsonl", "xlsx", "zip"]))
def test_export_import_and_export_again_gives_the_same(texts, kind):
    quote, question = normalize(f"a{texts[0]}z")[1:], texts[1] + "?"
    carried = ["summaries", "readings", "annotations", "validations"]

    def tables(study):
        names = [name for name, table in TABLES.items() if not table.admins_only]
        return {name: rows_of(study, name) for name in names if name not in ("tasks", "guidelines")}  # its history

    with transaction.atomic():
        people = [make_user("a"), make_user("b")]
        study = make_study(people=people, systems=[f"s{texts[2]}"], text=f"{texts[2]}a{quote} More.")
        task = assign(study, people[0], "one")[0]
        annotate(task, note(task, quote, question=question), note(task, quote, "More"))
        annotate(assign(study, people[0], "two")[0])
        apply_plan(study, ValidationDesign(), None)
        validate(study.tasks.get(kind="validate"), "partial")
        before = tables(study)
        files = (
            {"all.zip": exported(study, "all")}
            if kind == "zip"
            else {f"{t}.{kind}": exported(study, t, kind) for t in carried}
        )
        transaction.set_rollback(True)
    with transaction.atomic():
        study = Study(slug="copy", name="Copy")
        import_files(study, files)
        after = tables(study)
        transaction.set_rollback(True)
    assert after == before


def test_failed_sentences_stay_failed_when_the_readings_come_second(study):
    who = "book,system,source,rater,{}\none,alpha-system,judge,j,{}"
    import_files(study, {"a.csv": who.format("start,end,quote,question", "3,9, keeps,Why?")}, missing_books="unread")
    import_files(study, {"r.csv": who.format("failed_sentences", "2; 3")})
    assert [row["verdict"] for row in rows_of(study, "sentences")] == ["confusing", "failed", "failed", "clean"]


def test_a_second_version_of_a_file_without_ids_is_not_mixed_with_the_first(study):
    def load(question, types):
        flags = {"one": {"Zed": {"questions": question, "types": types}}, "two": None}
        return import_files(study, {"j.json": flags}, system="alpha-system")

    load("Who?", ["salience"])
    assert load("Who?", ["language"]).added == {"changed annotations": 1}
    with pytest.raises(Refused, match="another rater name"):
        load("Why?", ["language"])


def test_a_folder_called_summaries_does_not_make_a_zip_the_release(empty):
    import_files(empty, {"a.zip": zipped({"summaries/my_own.json": '{"a": "One."}', "summaries/more.csv": CSV})})
    assert list(empty.systems.values_list("name", flat=True)) == ["more", "my_own"]


def test_a_judges_unknown_type_is_dropped_and_named(study):
    flags = {"one": {"Zed": {"questions": "Who?", "types": ["Salience.", "vibes"]}}, "two": None}
    assert import_files(study, {"j.json": flags}, system="alpha-system").notes[0].endswith("dropped: vibes.")
    assert rows_of(study, "annotations")[0]["types"] == ["salience"]
