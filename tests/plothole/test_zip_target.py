"""Which study a zip goes into, and what it may change in the books and systems that are there."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import transaction

from annotation.models import Study
from annotation.studies.books import book_to_take, books_by_key, give_source
from scoring.report.history import facts_of
from summarization.errors import Refused
from summarization.models import Book
from tests import builders
from tests.builders import import_files, make_study, make_user, signed_in
from tests.plothole.round_trip import export_of, files_in, import_zip, slugs, zipped
from tests.summarization.running import summarize

pytestmark = pytest.mark.django_db
once = pytest.mark.once


@pytest.fixture
def bundle():
    """Of a study `study` that is not here."""
    study = make_study()
    import_files(study, {"r.json": [{"book": "one", "system": "alpha-system", "rater": "r", "failed_sentences": []}]})
    content = export_of(study, "all")
    Study.objects.update(slug="other", name="Other", seed=2)
    study.systems.update(study_slug="other")
    return content


def with_one_of_two_books_summarized(model):
    for key in ("one", "two"):
        builders.make_book(key, paragraphs=2)
    study = make_study(books=())
    study.systems.add(summarize(builders.endpoint_of(model), Book.objects.filter(key="one")).system)
    return study


@once
def test_it_is_not_mixed_into_the_only_study_unless_that_is_named(bundle, tmp_path):
    assert "a new study is created" in import_zip(bundle, tmp_path)
    assert "nothing new into the study study" in import_zip(bundle, tmp_path)
    assert "into the study chosen" in import_zip(bundle, tmp_path, "--study=chosen")
    assert slugs() == ["chosen", "other", "study"]
    said = import_zip(bundle, tmp_path, "--study=other")
    assert "from another study, “Study”" in said and "are left out" in said


@once
def test_a_slug_that_another_study_has_is_not_taken(bundle, tmp_path):
    make_study(name="A namesake", seed=3)
    assert "so this one gets study-2" in import_zip(bundle, tmp_path)
    assert "nothing new into the study study-2" in import_zip(bundle, tmp_path)


@once
def test_it_fills_an_empty_study_only_if_that_is_named(bundle, tmp_path):
    Study.objects.update(is_sample=True)
    empty = make_study("empty", books=(), guidelines="Our own.", seed=4)
    said = import_zip(bundle, tmp_path)
    assert "into the study study" in said and "keeps its own" not in said
    assert "keeps its own name" in import_zip(bundle, tmp_path, "--study=empty")
    assert (empty.tasks.count(), empty.versions.last().guidelines) == (1, "Our own.")


@once
def test_what_a_zip_only_works_out_does_not_count_towards_its_size(bundle, tmp_path, monkeypatch):
    monkeypatch.setattr("summarization.text.archives.MAX_UNPACKED_BYTES", 1_000_000)
    filler = bytes(1_000_000)
    with pytest.raises(Refused, match="unpacks to"):
        import_zip(zipped(files_in(bundle) | {"jsonl/marks.jsonl": filler}), tmp_path)
    unread = dict.fromkeys(["site/index.html", "csv/sentences.csv", "jsonl/sentences.jsonl"], filler)
    assert "1 reading" in import_zip(zipped(files_in(bundle) | unread), tmp_path)


def test_an_unpacked_zip_is_refused(bundle, tmp_path):
    zipfile.ZipFile(io.BytesIO(bundle)).extractall(tmp_path)
    with pytest.raises(Refused, match="Import the zip itself"):
        call_command("import_annotations", tmp_path, study="copy")
    assert slugs() == ["other"]


@once
def test_a_library_book_of_another_length_is_another_book_and_a_wrong_text_can_be_replaced(model, tmp_path):
    with transaction.atomic():
        for key in ("one", "two"):
            builders.make_book(key, paragraphs=2)
        study = make_study(books=())
        study.systems.add(summarize(builders.endpoint_of(model), Book.objects.all()).system)
        bundle = export_of(study, "all")
        transaction.set_rollback(True)
    same, other = builders.make_book("one", paragraphs=2), builders.make_book("two", paragraphs=3)
    assert "in the library, so the study gets separate books with no text: two" in import_zip(bundle, tmp_path)
    copy = Study.objects.get()
    books = books_by_key(copy)
    assert (books["one"] == same, books["two"] == other) == (True, False)
    give_source(copy, books["two"], "The wrong file.")
    assert book_to_take(copy, books["two"], "The right file.", may_replace=True)

    borrower = make_study("borrower", books=(), seed=5)
    borrower.systems.add(copy.systems.get())
    for study in (copy, borrower):
        with pytest.raises(Refused, match="work depends on it"):
            book_to_take(study, same, "Another text.", may_replace=True)


@once
def test_a_zip_adds_nothing_to_a_system_that_belongs_to_another_study(model, tmp_path):
    study = with_one_of_two_books_summarized(model)
    import_zip(export_of(study, "all"), tmp_path, "--study=copy")
    borrowed = Study.objects.get(slug="copy").systems.get()
    make_study("borrower", books=(), seed=5).systems.add(borrowed)
    summarize(builders.endpoint_of(model), Book.objects.all())
    with pytest.raises(Refused, match="cannot import summaries into it"):
        import_zip(export_of(study, "all"), tmp_path, "--study=borrower")
    assert borrowed.summaries.count() == 1


@once
def test_a_member_of_an_empty_study_is_not_taken_for_one_of_its_raters(tmp_path, first):
    bundle = export_of(make_study(people=[first]), "all")
    make_study("empty", books=(), people=[make_user("someone-else")])
    with pytest.raises(Refused, match="a different rater called “annotator-1”"):
        import_zip(bundle, tmp_path, "--study=empty")


@once
def test_the_browser_keeps_the_slug_and_the_name(bundle, researcher):
    client = signed_in(researcher)
    preview = client.post("/import/", {"uploads": [SimpleUploadedFile("a.zip", bundle)]})
    assert (preview.context["into"], slugs()) == ("Study", ["other"])
    response = client.post("/import/", {"kept": preview.context["form"].data["kept"], "confirm": ""})
    assert response.url == "/studies/study/"


@once
def test_a_copy_beside_its_original_leaves_that_alone_and_takes_a_later_zip(model, tmp_path):
    study = with_one_of_two_books_summarized(model)
    facts = facts_of(study)
    import_zip(export_of(study, "all"), tmp_path, "--study=copy")
    copy = Study.objects.get(slug="copy")
    assert facts_of(study) == facts_of(copy) == facts != []

    summarize(builders.endpoint_of(model), Book.objects.all())
    said = import_zip(export_of(study, "all"), tmp_path, "--study=copy")
    assert "Imported 1 summary" in said and "the record of costs, pay and workers" in said
    assert facts_of(copy) == facts
