"""Two studies on one server, with the same system names and book keys."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.assignment.sample import store_draw
from annotation.models import SampleDraw, Study
from annotation.studies.contents import choose_books, choose_systems
from annotation.studies.setup import delete_study
from plothole.exchange.exports.table import TABLES
from plothole.exchange.imports.verdicts import VerdictOptions, import_verdicts
from summarization.errors import Refused
from summarization.library import add_book, add_books
from summarization.models import Book, BookText, System
from summarization.text.books.parsed import ParsedBook
from tests.builders import (
    TEXT,
    Desk,
    annotate,
    assign,
    endpoint_of,
    exported,
    import_files,
    make_book,
    make_source_study,
    make_study,
    note,
    rows_of,
    signed_in,
)
from tests.summarization.running import summarize


def put(study, text, book="one", system="gpt-4", **columns):
    return import_files(study, {"rows.json": [{"book": book, "system": system, "summary": text} | columns]})


def texts(study):
    return {(row["book"], row["system"]): row["text"] for row in rows_of(study, "summaries")}


def sources(study):
    return {summary.book.key: BookText.text_of(summary.book) for summary in study.summaries}


def exports(study):
    return {table: exported(study, table) for table in [*TABLES, "report"]}


def command(model, *arguments):
    call_command(*arguments, provider="openai", model="test-model", base_url=model.url, stderr=io.StringIO())


@pytest.fixture
def novels(db):
    study = make_study("novels", books=())
    put(study, TEXT, genre="saga")
    return study


@pytest.fixture
def tickets(novels):
    return make_study("tickets", books=())


def test_the_same_names_and_keys_are_neither_mixed_nor_refused(novels, tickets):
    before = exports(novels)
    put(tickets, "The printer jams.", book_text="It jams.", genre="hardware", language="de")
    put(tickets, "The mouse is lost.", book="two")
    assert exports(novels) == before
    assert texts(tickets) == {("one", "gpt-4"): "The printer jams.", ("two", "gpt-4"): "The mouse is lost."}

    put(novels, TEXT, book_text="A long night.")
    assert (sources(novels), sources(tickets)["one"]) == ({"one": "A long night."}, "It jams.")
    assert [row["genre"] for row in rows_of(None, "summaries")] == ["saga", "hardware", None]


def test_labels_and_verdicts_reach_no_summary_of_another_study(novels, tickets):
    about = {"book": "one", "system": "gpt-4"}
    with pytest.raises(Refused, match="The study has no summary"):
        import_files(tickets, {"a.json": [about | {"rater": "r", "quote": "Zed", "question": "?"}]})
    with pytest.raises(Refused, match="The study has no summary"):
        import_verdicts(tickets, "v.csv", b"book,system,sentence,verdict\none,gpt-4,1,clean", VerdictOptions("j"), None)
    assert not tickets.systems.exists()


def test_a_system_that_is_added_to_another_study_is_a_copy(novels, tickets):
    put(novels, TEXT, book_text="A long night.")
    choose_systems(tickets, novels.systems.all())
    assert (exported(tickets, "summaries"), sources(tickets)) == (exported(novels, "summaries"), sources(novels))

    before = exports(tickets)
    put(novels, "Later.", book="two")
    put(novels, TEXT, genre="romance")
    assert exports(tickets) == before


def test_a_study_takes_no_second_system_of_a_name_nor_book_of_a_key(novels, tickets):
    put(novels, TEXT, book_text="A long night.")
    put(tickets, "The printer jams.", system="other", book_text="It jams.")
    with pytest.raises(Refused, match="another book with the key “one”"):
        choose_systems(tickets, novels.systems.all())
    put(tickets, "The printer jams.")
    with pytest.raises(Refused, match="another system called “gpt-4”"):
        choose_systems(tickets, novels.systems.all())


def test_a_source_for_a_book_that_studies_already_share_goes_to_one_of_them(novels, tickets):
    put(tickets, "The printer jams.", system="other")
    shared = novels.summaries.get().book
    tickets.summaries.update(book=shared)  # as earlier releases left them
    store_draw(SampleDraw(study=tickets, seed=1, population=1), list(tickets.systems.all()), ["one"], [])
    before = exports(novels)
    put(tickets, "The printer jams.", system="other", book_text="It jams.")
    assert (exports(novels), sources(tickets)) == (before, {"one": "It jams."})
    assert list(tickets.sample_draws.get().summaries) == list(tickets.summaries)


def test_a_library_book_goes_to_imported_summaries_only_if_the_key_means_one_book(novels, tickets, tmp_path):
    put(tickets, "The printer jams.")
    for study in (novels, tickets):
        put(study, "The same summary.", book="two")
    result = add_books([("one.txt", lambda: b"A long night."), ("two.txt", lambda: b"Another story.")])
    assert sources(novels) == sources(tickets) == {"one": None, "two": "Another story."}
    assert sum("left without a text" in line for line in result.notes) == 2

    (tmp_path / "one.txt").write_text("It jams.")
    call_command("add_books", tmp_path / "one.txt", study="tickets")
    assert (sources(novels)["one"], sources(tickets)["one"]) == (None, "It jams.")


def test_a_wrong_file_can_be_replaced_until_someone_has_seen_it(first, admin):
    study = make_source_study(people=[first])
    task = assign(study, first, "one")[0]

    def upload(text):
        fields = {"upload": "", "uploads": SimpleUploadedFile("one.txt", text.encode())}
        return signed_in(admin).post("/studies/sourced/contents/", fields, follow=True).text

    assert "is replaced" in upload("The right text.")
    assert Desk(task).page_data()["source"]["text"] == "The right text."
    assert "work depends on it" in upload("A third text.") and Book.objects.count() == 1


def test_an_import_takes_the_librarys_book_unless_it_brings_another_text(novels, tickets):
    add_book(ParsedBook("tale", "A long night."))
    assert "a book in the library" in put(novels, TEXT, book="tale").notes[0]
    put(tickets, TEXT, book="tale", book_text="It jams.")
    assert (sources(novels)["tale"], sources(tickets)["tale"]) == ("A long night.", "It jams.")


def test_a_library_system_joins_a_study_that_knew_its_book_by_key(model, first):
    book = make_book("one", 1)
    study = make_study(books=(), people=[first])
    Book.objects.update(key="elsewhere")
    put(study, TEXT)
    Book.objects.filter(pk=book.pk).update(key="one")
    (task,) = assign(study, first, "one")
    annotate(task, note(task, "Zed"))

    choose_systems(study, [summarize(endpoint_of(model), [book]).system])
    assert [summary.book for summary in study.summaries] == [book, book] == [Book.objects.get()] * 2
    assert len(rows_of(study, "annotations")) == 1


def test_a_library_system_joins_by_an_import_only_if_it_has_those_very_summaries(novels, tickets, model):
    summary = summarize(endpoint_of(model), [make_book("tale", 1)], name="made").system.summaries.get()
    assert str(put(novels, summary.text, "tale", "made")) == "1 system"
    assert str(put(tickets, "Something else.", "tale", "made")) == "1 summary"
    assert summary.system.summaries.count() == 1


def test_commands_mean_the_named_studys_system_and_books(novels, tickets, model):
    put(novels, TEXT, book_text="A long night. " * 30)
    put(tickets, "The printer jams.", book_text="It jams again. " * 30)
    command(model, "judge", "--system=gpt-4", "--study=tickets")
    assert (len(rows_of(tickets, "readings")), rows_of(novels, "readings")) == (1, [])
    assert "The printer jams." in model.seen[-1].prompt

    with pytest.raises(Refused, match="Name that study with --study"):
        command(model, "summarize", "one", "--system=new", "--method=hierarchical")
    command(model, "summarize", "--system=new", "--method=hierarchical", "--study=tickets")
    assert sources(tickets) == {"one": ("It jams again. " * 30).strip()}
    before = exports(tickets)
    command(model, "summarize", "--system=new", "--method=hierarchical", "--study=novels")
    assert (exports(tickets), len(texts(novels)), len(texts(tickets))) == (before, 2, 2)


def test_summarizing_for_a_study_touches_no_system_of_another(novels, tickets, model):
    put(novels, TEXT, book_text="A long night. " * 30)
    command(model, "summarize", "--system=new", "--method=hierarchical", "--study=novels")
    choose_systems(tickets, novels.systems.filter(name="new"))
    with pytest.raises(Refused, match="does not own it"):
        command(model, "summarize", "--system=new", "--method=hierarchical", "--study=tickets")


def test_a_copy_gives_its_text_to_no_book_that_only_has_its_key(novels, tickets):
    put(novels, TEXT, book_text="A long night.")
    put(tickets, "The printer jams.", system="other")
    choose_systems(tickets, novels.systems.all())
    assert sources(tickets) == {"one": None}


def test_a_library_system_brings_no_book_of_one_study_into_another(novels, tickets, model):
    put(novels, TEXT, book_text="A long night. " * 30)
    put(tickets, "The printer jams.", book_text="It jams again. " * 30)
    put(tickets, "The mouse is lost.", book="two", book_text="It is gone. " * 30)
    choose_systems(novels, [summarize(endpoint_of(model), [novels.summaries.get().book]).system])
    for key, refusal in (("one", "Two different books have the key"), ("two", "would bring it into novels")):
        with pytest.raises(Refused, match=refusal):
            summarize(endpoint_of(model), [tickets.summaries.get(book__key=key).book])


def test_a_library_text_that_nobody_has_used_gives_way_to_the_studys_own(novels):
    add_book(ParsedBook("one", "Quite another story.", "Another"))
    assert rows_of(novels, "summaries")[0]["novel_trigrams"] == 100
    put(novels, TEXT, book_text=TEXT)
    assert (rows_of(novels, "summaries")[0]["novel_trigrams"], rows_of(novels, "books")[0]["title"]) == (0, "")


def test_a_report_counts_no_spending_on_a_namesake(novels, model):
    import_files(
        novels, {"a.json": [{"book": "one", "system": "gpt-4", "rater": "r", "quote": "Zed", "question": "?"}]}
    )
    before = exports(novels)
    system = summarize(endpoint_of(model, input_price=9, output_price=9), [make_book("tale", 1)]).system
    System.objects.filter(pk=system.pk).update(name="gpt-4")
    assert exports(novels) == before


def test_a_later_study_with_a_deleted_ones_slug_gets_nothing_of_it(novels):
    delete_study(novels, None)
    again = make_study("novels", books=())
    put(again, "Another text.")
    assert (texts(again), System.objects.count()) == ({("one", "gpt-4"): "Another text."}, 2)


def test_a_contents_page_left_open_takes_out_no_later_system(novels, admin):
    client, page = signed_in(admin), "/studies/novels/contents/"
    form = client.get(page).context["form"]
    put(novels, TEXT, system="later")
    client.post(page, {"save": "", "shown": form["shown"].value()})
    assert [system.name for system in novels.systems.all()] == ["later"]


def test_a_study_leaves_out_only_books_of_its_own(novels, tickets):
    choose_books(tickets, [novels.summaries.get().book_id], included=False)
    assert not tickets.books_left_out.exists()


def test_seeing_a_book_bars_from_that_book_and_not_from_its_key(first):
    sourced = make_source_study(people=[first])
    assign(sourced, first, "one")
    assert assign(make_study("tickets", ["one"], [first], text="The printer jams."), first, "one")
    with pytest.raises(Refused, match="in another study"):
        assign(make_study("novels", ["one"], [first]), first, "one")
    assert Study.objects.get(slug="novels").summaries.first().book != sourced.summaries.first().book
