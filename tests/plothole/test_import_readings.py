"""A summary with no annotation was found clean or never read, and a table of annotations cannot say which."""

import pytest

from summarization.errors import Refused
from tests.builders import annotate, exported, import_files, make_study, note, rows_of

pytestmark = pytest.mark.django_db
HEADER = "book,system,source,rater,quote,question\n"
READINGS = "book,system,source,rater,failed_sentences\n"


def row(book="one", system="alpha-system", source="human", rater="ann"):
    return f"{book},{system},{source},{rater},Zed,Who?\n"


def read_by(study, rater):
    return sorted((one["system"], one["book"]) for one in rows_of(study, "readings") if one["rater"] == rater)


def test_the_score_waits_for_the_answer_and_an_earlier_import_can_be_completed():
    study = make_study(books=["one", "two", "three", "four"], systems=["alpha-system"])
    files = {"a.csv": HEADER + row()}
    with pytest.raises(Refused, match=r"no row by these raters: ann \(3\)"):
        import_files(study, files)
    import_files(study, files, missing_books="unread")
    assert rows_of(study, "scores")[0]["score"] == 75
    assert not import_files(study, files).added
    import_files(study, files, missing_books="clean")
    assert rows_of(study, "scores")[0]["score"] == 93.75
    assert not import_files(study, files, missing_books="clean").added


def test_the_answer_holds_for_every_rater_and_system_of_all_the_files(study):
    files = {"a.csv": HEADER + row(), "b.csv": HEADER + row("two", "beta-system", "judge", "j")}
    with pytest.raises(Refused, match=r"alpha-system, beta-system .* ann \(3\), j \(3\)"):
        import_files(study, files)
    assert import_files(study, files, missing_books="clean").added["readings"] == 8


def test_a_rater_with_a_table_of_readings_needs_no_answer_and_takes_none(study):
    files = {
        "a.csv": HEADER + row() + row(source="judge", rater="j"),
        "r.csv": READINGS + "one,alpha-system,human,ann,",
    }
    with pytest.raises(Refused, match=r"raters: j \(1\)\."):
        import_files(study, files)
    import_files(study, files, missing_books="clean")
    assert (len(read_by(study, "ann")), len(read_by(study, "j"))) == (1, 2)


def test_readings_that_were_imported_first_outlast_the_answer():
    study = make_study(books=["one", "two", "three", "four"], systems=["alpha-system"])
    import_files(study, {"r.csv": READINGS + "one,alpha-system,human,ann,\ntwo,alpha-system,human,ann,"})
    files = {"a.csv": HEADER + row() + row(source="judge", rater="j")}
    with pytest.raises(Refused, match=r"raters: j \(3\)\."):
        import_files(study, files)
    import_files(study, files, missing_books="clean")
    assert (len(read_by(study, "ann")), len(read_by(study, "j"))) == (2, 4)
    assert not import_files(study, {"a.csv": exported(study, "annotations", "csv")}, missing_books="clean").added


def test_nothing_is_asked_where_it_makes_no_difference(study):
    report = import_files(study, {"a.csv": HEADER + row() + row("two")})
    assert "have no row about beta-system" in report.notes[0]
    import_files(study, {"r.csv": READINGS + "one,alpha-system,human,bo,"})
    import_files(study, {"a.csv": HEADER + row(rater="bo")})
    study.books_left_out.add(study.summaries.filter(book__key="two")[0].book)
    assert import_files(study, {"a.csv": HEADER + row(rater="cy")}, missing_books="clean").added["readings"] == 1


def test_an_edited_export_comes_back_unasked_but_another_study_asks(study, task):
    annotate(task, note(task, "Zed", question="Who?"))
    table = exported(study, "annotations", "csv").decode()
    assert import_files(study, {"a.csv": table.replace("Who?", "Why?")}).added == {"changed annotations": 1}
    assert "readings" not in import_files(study, {"a.csv": table}, missing_books="clean").added
    with pytest.raises(Refused, match="no row by these raters"):
        import_files(make_study("other"), {"a.csv": table})


def test_a_later_export_from_elsewhere_asks_again():
    study = make_study(books=["one", "two", "three"], systems=["alpha-system"])
    first = f"annotation,{HEADER}a1,{row()}"
    import_files(study, {"a.csv": first}, missing_books="unread")
    with pytest.raises(Refused, match=r"ann \(1\)"):
        import_files(study, {"a.csv": f"{first}a2,{row('two')}"})


def test_the_authors_and_label_studios_files_list_their_clean_readings(study):
    text = study.summaries.first().text
    entry = {"summary": text, "singles": [{"span": "Zed", "questions": "Who?", "labels": []}]}
    import_files(study, {"h.json": {"one": entry}}, system="alpha-system", rater="ann")
    tasks = [
        {"data": {"book": "one", "summary": text}, "annotations": [{"completed_by": 1, "result": []}]},
        {"data": {"book": "two", "summary": text}, "annotations": []},
    ]
    import_files(study, {"e.json": tasks}, system="alpha-system", rater="bo")
    assert read_by(study, "ann") == read_by(study, "bo") == [("alpha-system", "one")]
