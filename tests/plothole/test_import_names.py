"""Tables with other names for their columns, and books that come as text files beside a table."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from summarization.errors import Refused
from summarization.models import BookText
from tests.builders import import_files, make_study, rows_of, signed_in
from tests.plothole.test_import_cells import read
from tests.plothole.test_imports import workbook

pytestmark = pytest.mark.once
ROWS = "\nlamp,old,Mara waits.\nlamp,new,Tom sails.\n"
STORY = "Mara keeps the lamp, and Tom sails at dawn. " * 20


def keys(content, name="a.csv", **options):
    batch = read(content, name, **options)
    assert batch.problems == []
    return [tuple(record.summary) for record in batch.summaries]


@pytest.mark.parametrize("header", ["Story,Model,Summary", "id,system,translation", "book,model,output"])
def test_usual_other_names_are_taken_and_noted(header):
    assert keys(header + ROWS) == [("lamp", "old"), ("lamp", "new")]
    assert "is read as" in read(header + ROWS).notes[0]


def test_other_names_are_taken_in_json():
    assert keys('{"doc_id": "lamp", "model": "old", "output": "Fine."}', "a.jsonl") == [("lamp", "old")]


def test_a_later_row_does_not_lose_its_book_to_an_id():
    batch = read('{"id": "1", "output": "One."}\n{"book": "lamp", "id": "2", "output": "Two."}', "a.jsonl")
    assert batch.problems and not batch.summaries


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("doc_id,model,summary,generated_summary\nd1,x,Gold.,Mine.", "summaries: “summary”, “generated_summary”."),
        ("id,Summary,Prediction\nd1,Gold.,Mine.", "summaries: “Summary”, “Prediction”."),
        ("id,text,translation\nd1,Dawn.,Úsvit.", "summaries: “text”, “translation”."),
        ("id,title,summary,output\nd1,Lamp,Gold.,Mine.", "summaries: “summary”, “output”."),
        (f'id,text,response\nd1,"{STORY}",Mine.', "“text” may have the summaries or the books’ texts"),
        (f'title,author,text\nlamp,Ann,"{STORY}"', "“text” may have the summaries or the books’ texts"),
        ("id,document,summary\nd1,Tom sails at dawn.,Fine.", "books: “id”, “document”."),
        ("id,title,model,summary\nd1,Untitled,x,One.\nd2,Untitled,y,Two.", "books: “id”, “title”."),
        ("id,title,summary\nd1,,One.\nd2,Reef,Two.", "books: “id”, “title”."),
        ("document,summary\nDawn,One.\nTom sails at dawn.,Two.", "“document” seems to have texts"),
    ],
    ids=lambda value: value.split("\n")[0][:40],
)
def test_a_column_that_may_be_the_wrong_one_is_not_taken(content, advice):
    batch = read(content)
    (problem,) = batch.problems
    assert advice in problem
    assert batch.summaries == []


@pytest.mark.parametrize("sources", [("en", "de", "fr"), ("BBC News", "The Guardian", "Reuters")])
def test_beside_translations_a_source_without_prose_is_asked_about(sources):
    rows = [f"{number},{source},cs,Ahoj." for number, source in enumerate(sources)]
    batch = read("\n".join(["id,source,target,translation", *rows]))
    (problem,) = batch.problems
    assert "may be a book’s text or a label" in problem
    assert batch.sources == {}


def test_files_with_one_header_have_their_models_read_alike(db):
    study = make_study(books=())
    rows = {"x.csv": ROWS, "y.csv": "\nreef,old,Three."}
    with pytest.raises(Refused, match="“model” names the systems, rename it to system"):
        import_files(study, {name: "book,model,summary" + text for name, text in rows.items()})
    import_files(study, {name: "story,model,summary" + text for name, text in rows.items()})
    assert {row["system"] for row in rows_of(study, "summaries")} == {"old", "new"}


def test_the_import_page_says_which_columns_are_unclear(researcher):
    study = make_study(books=())
    table = SimpleUploadedFile("a.csv", b"id,summary,prediction\nd1,Gold.,Mine.")
    page = signed_in(researcher).post(f"/studies/{study.slug}/import/", {"uploads": [table]}, follow=True).text
    assert "which of these columns has the summaries: “summary”, “prediction”" in page


def test_beside_translations_a_source_may_be_one_word():
    batch = read("id,source,translation\none,DAWN,ÚSVIT\ntwo,Tom sails at dawn.,Tom vyplouvá za úsvitu.")
    assert (batch.problems, list(batch.sources)) == ([], ["one", "two"])


def test_a_table_that_needs_no_other_names_keeps_its_own():
    labelled = "book,model,summary\nlamp,old,Mara waits.\nreef,new,Tom sails."
    assert keys(labelled) == [("lamp", "a"), ("reef", "a")]
    assert keys(labelled, system="mine") == [("lamp", "mine"), ("reef", "mine")]
    assert list(read(labelled).summary_labels.values()) == ["old", "new"]
    assert keys("book,output\nlamp,Fine.", system_columns=["output"]) == [("lamp", "output")]


@pytest.mark.parametrize("header", ["Work;Engine;Result", "story;document;result", "id;text;quote"])
def test_a_refusal_names_the_columns_that_it_found_and_those_that_it_needs(header):
    titles = header.split(";")
    for name, content in (("a.csv", f"{header}\na;b;c, d"), ("a.xlsx", workbook([titles, ["a", "b", "c"]]))):
        (problem,) = read(content, name).problems
        assert ", ".join(f"“{title}”" for title in titles) in problem
        assert "needs the columns book and summary" in problem


@pytest.mark.parametrize(
    ("content", "options", "advice"),
    [
        ("book,Engine,summary" + ROWS + "reef,old,One.\nreef,new,Two.", {}, "“Engine” names the systems"),
        ("book,model,summary" + ROWS, {"system": "mine"}, "“model” names the systems"),
        ("book,model,prompt,summary\nlamp,m,old,One.\nlamp,m,new,Two.", {}, "“prompt” names the systems"),
        ("book,summary\nlamp,One.\nlamp,Two.\nlamp,Three.", {}, "Add that column"),
    ],
)
def test_a_missing_column_of_systems_is_named_once(content, options, advice):
    (problem,) = read(content, **options).problems
    assert "“lamp” has several different summaries" in problem and advice in problem


def test_text_files_beside_a_table_are_its_books(db):
    study = make_study(books=())
    files = {"lamp.txt": STORY, "a.csv": "story,model,summary" + ROWS}
    with pytest.raises(Refused, match=r"no book called “reef”.*such as “lamp\.txt”"):
        import_files(study, files | {"reef.txt": STORY})
    import_files(study, files)
    assert BookText.objects.get(book__key="lamp").text == STORY.strip()
    assert {row["system"] for row in rows_of(study, "summaries")} == {"old", "new"}


def test_the_preview_says_how_columns_and_text_files_were_read(researcher):
    study = make_study(books=())
    table = SimpleUploadedFile("a.csv", f"story,model,summary{ROWS}".encode())
    files = [table, SimpleUploadedFile("lamp.txt", STORY.encode())]
    page = signed_in(researcher).post(f"/studies/{study.slug}/import/", {"uploads": files}, follow=True).text
    assert "the column “model” is read as “system”" in page
    assert "read as that book’s text: lamp.txt" in page
