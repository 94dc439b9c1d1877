import pytest

from annotation.protocols import PROTOCOLS
from tests.builders import import_files, make_study, signed_in

ASSIGN = "/studies/study/assign/"


@pytest.fixture
def study(first):
    study = make_study(books=(), people=[first], own_protocol=PROTOCOLS["translation"].stored())
    rows = []
    for book, language in [("jane", "cs"), ("other", "ja")]:
        for system in ("summary maker", "beta"):
            text = f"The text of {book} by {system}."
            rows.append({"book": book, "system": system, "summary": text, "language": language, "book_text": book})
    import_files(study, {"rows.json": rows})
    return study


@pytest.mark.parametrize("plan", ["", "validation/", "comparison/"])
def test_a_plan_warns_of_several_languages(study, admin, plan):
    client = signed_in(admin)
    assert "several languages: Czech, Japanese." in client.get(ASSIGN + plan).text
    make_study("english")
    assert "several languages" not in client.get(f"/studies/english/assign/{plan}").text


@pytest.mark.parametrize(("term", "book"), [("ja", "other"), ("japanese", "other"), ("CS", "jane"), ("jan", "jane")])
def test_the_grid_finds_books_by_language(study, admin, first, term, book):
    client = signed_in(admin)
    page = client.get(f"{ASSIGN}grid/", {"q": term}).text
    assert ("<td>Czech</td>" in page, "<td>Japanese</td>" in page) == (book == "jane", book == "other")
    person = study.raters.get(user=first).pk
    client.post(f"{ASSIGN}grid/?q={term}", {"bulk": "assign", "everything": "on", "person": person})
    assert set(study.tasks.values_list("summary__book__key", flat=True)) == {book}


def test_the_assignment_pages_use_the_protocols_words(study, admin):
    client = signed_in(admin)
    assert "Annotators per translation" in client.get(ASSIGN).text
    assert "Assign the selected originals" in client.get(f"{ASSIGN}grid/").text
    assert "Readings of each translation" in client.get(f"{ASSIGN}sample/").text
    assert ">summary maker</option>" in client.get(f"{ASSIGN}comparison/").text
