"""An import says all that it does."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from annotation.assignment.plans import apply_plan
from annotation.models import Study, Validation
from annotation.planning.reviewing import ValidationDesign
from summarization.common.rehearsal import rehearsal
from summarization.errors import Refused
from summarization.models import Book, Summary
from tests.builders import annotate, exported, import_files, make_study, note, rows_of, signed_in, validate


@pytest.fixture
def validated(study, task):
    annotate(task, note(task, "Zed"))
    apply_plan(study, ValidationDesign(), None)
    validate(study.tasks.get(kind="validate"))
    return exported(study, "annotations", "csv")


def test_recoding_a_type_keeps_the_verdicts(study, validated):
    report = import_files(study, {"a.csv": validated.replace(b"entity omission", b"salience")})
    assert ("to salience" in report.changes[0], Validation.objects.in_results().count()) == (True, 1)


def test_a_new_question_says_what_stops_counting_and_the_original_brings_it_back(study, validated):
    report = import_files(study, {"a.csv": validated.replace(b"Who is that?", b"Why?")})
    assert "1 verdict will stop counting" in " ".join(report.notes)
    assert not Validation.objects.in_results().exists()
    import_files(study, {"a.csv": validated})
    assert (exported(study, "annotations", "csv"), Validation.objects.in_results().count()) == (validated, 1)


def test_a_quote_that_a_spreadsheet_made_a_number_is_read_by_its_offsets(db):
    study = make_study(books=["one"], systems=["s"], text="1. Ana keeps the lamp.")
    import_files(study, {"a.csv": "annotation,book,system,rater,start,end,quote,question\na1,one,s,r,0,2,1,Why?"})
    assert study.annotations.get().quote == "1."


def test_unknown_types_are_named_once_and_can_be_added(study):
    rows = [{"book": book, "rater": "r", "quote": "Zed", "question": "?", "types": ["odd"]} for book in ("one", "two")]
    with pytest.raises(Refused, match="“Add missing error types to the study”") as refusal:
        import_files(study, {"a.json": rows}, system="alpha-system")
    assert len(refusal.value.problems) == 1
    import_files(study, {"a.json": rows}, system="alpha-system", add_types=True)
    assert [row["types"] for row in rows_of(study, "annotations")] == [["odd"]] * 2


def test_missing_books_hold_for_a_table_and_unread_columns_are_named(study):
    table = "book,source,rater,quote,question,mood\none,judge,j,Zed,Who?,glad"
    report = import_files(study, {"a.csv": table}, system="alpha-system", missing_books="clean")
    assert (len(rows_of(study, "readings")), "not imported: mood" in " ".join(report.notes)) == (2, True)


def test_a_summary_has_its_own_language(study):
    Book.objects.update(language="de")
    text = "Sie kam am 3. Mai nach Hause."
    rows = [{"book": "one", "system": code or "none", "summary": text, "language": code} for code in ("", "deu")]
    import_files(study, {"a.json": rows})
    assert [(row["language"], row["sentences"]) for row in rows_of(study, "summaries")[-2:]] == [("", 2), ("de", 1)]
    with pytest.raises(Refused, match="not a language code"):
        import_files(study, {"a.json": [rows[0] | {"system": "x", "language": "German"}]})


def test_stored_sentences_stay_with_their_headings_in_the_zip_and_results_say_so(researcher):
    study = make_study(books=["one"], systems=["s"], text="# Title\n\nZed comes.")
    Summary.objects.update(sentences=[[0, 7], [9, 19]])
    import_files(study, {"a.csv": "book,system,rater,quote,question\none,s,r,Zed,Who?"})
    assert "count as sentences in 1 summary" in signed_in(researcher).get("/studies/study/results/").text
    bundle = exported(study, "all")
    study.systems.update(name="moved away")
    import_files(make_study("other", books=()), {"all.zip": bundle})
    assert Summary.objects.get(system__name="s").sentences == [[0, 7], [9, 19]]


def test_the_page_imports_only_what_it_previewed(study, researcher):
    client, fields = signed_in(researcher), {"study": "study", "new_study": "Typed"}
    page = client.post(
        "/import/", fields | {"uploads": SimpleUploadedFile("s.csv", b"book,summary\nb,Zed comes.")}
    ).text
    fields |= dict(re.findall(r'name="(kept|confirm)" value="([\w-]+)"', page))
    assert "settings changed" in client.post("/import/", fields | {"new_study": ""}).text
    client.post("/import/", fields)
    assert (study.summaries.count(), Study.objects.get(name="Typed").summaries.count()) == (4, 1)


def test_a_rehearsal_leaves_nothing_and_holds_up_no_writer(transactional_db):
    def write():
        Book.objects.create(key="real")
        connection.close()

    with ThreadPoolExecutor() as pool, rehearsal():
        Book.objects.create(key="rehearsed")
        pool.submit(write).result(timeout=20)
    assert [book.key for book in Book.objects.all()] == ["real"]
