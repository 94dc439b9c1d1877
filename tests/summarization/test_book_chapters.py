"""A book as a folder or a zip of chapter files, and a file that is added again."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from summarization.errors import Refused
from summarization.library import add_book
from summarization.models import Book
from summarization.text.books.parsed import ParsedBook
from tests.builders import import_files, make_study, signed_in
from tests.summarization.book_files import docx_files, epub_files, pdf, run, zipped, zipped_on_windows
from tests.summarization.test_books import read

pytestmark = pytest.mark.once
FILES = {
    "ch10.docx": zipped(docx_files(f"<w:p>{run('Ten.')}</w:p>")),
    "ch2.html": b"<p>Two<del>three</del>.</p>",
    "ch1.txt": b"One.",
    "ch3/a.pdf": pdf([["Three, at length."]]),
    "cover.jpg": b"\xff\xd8",
    "README.md": b"Read me.",
    ".DS_Store": b"\0",
    "Thumbs.db": b"\0",
    "~$ch10.docx": b"\0",
    "__MACOSX/._ch1.txt": b"\0",
}
TEXT = "One.\n\nTwo.\n\nThree, at length.\n\nTen."
ORDER = "in this order: ch1.txt, ch2.html, ch3/a.pdf, ch10.docx."
SKIPPED = ".DS_Store, README.md, Thumbs.db, __MACOSX, cover.jpg, ~$ch10.docx"
GUTENBERG = "*** START OF THE PROJECT GUTENBERG EBOOK ***\n\nOnce."


def test_a_folder_is_one_book(db, tmp_path, capsys, monkeypatch):
    folder = tmp_path / "Mr. Lamp"
    for name, content in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    call_command("add_books", folder)
    said = capsys.readouterr().err
    assert Book.objects.get(key="Mr. Lamp").content.text == TEXT
    assert ORDER in said
    assert SKIPPED in said
    monkeypatch.chdir(folder)
    call_command("add_books", ".")
    assert "“Mr. Lamp” is already here" in capsys.readouterr().err


def test_a_zip_is_one_book(researcher):
    upload = SimpleUploadedFile("lamp.zip", zipped(FILES))
    page = signed_in(researcher).post("/books/", {"uploads": [upload]}, follow=True).text
    book = Book.objects.get(key="lamp")
    assert book.content.text == TEXT
    assert ORDER in page
    later = signed_in(researcher).get(book.get_absolute_url()).text
    assert SKIPPED in later
    assert "Deleted text (ch2.html)" in later


def test_a_study_takes_a_zip_under_its_contents(admin):
    study = make_study(books=())
    import_files(study, {"a.csv": b"book,system,summary\nlamp,given,Mara left."})
    posted = {"upload": "", "uploads": [SimpleUploadedFile("lamp.zip", zipped(FILES))]}
    assert ORDER in signed_in(admin).post(f"/studies/{study.slug}/contents/", posted, follow=True).text
    assert Book.objects.get(key="lamp").content.text == TEXT


@pytest.mark.parametrize(
    "names",
    [
        ["ch1", "Ch 02", "chapter_3", "ch10"],
        ["第一章", "第二章 灯", "第三章", "第十章", "第十一章", "第二十章", "第二一章", "第一百零二章", "后记"],
        ["Kapitel I", "Kapitel V", "Kapitel IX", "Epilog", "Afterword", "Appendix"],
        ["Lamp 1 Henry V", "Lamp 2 Charles I"],
        ["1 The Lamp", "1.5", "2 The Bell", "10 A Boat"],
        ["part2/ch9", "part2/ch10", "part10/ch1"],
        ["Prologue", "Chapter IV", "Chapter V", "Chapter IX", "Epilogue"],
        ["Chapter One", "Chapter Two", "Chapter Four", "Chapter Twenty", "Chapter Twenty-One"],
        ["Lamp - Prologue", "Lamp - 1", "Lamp - 2 Introduction", "Lamp - 3", "Lamp - Epilogue"],
        ["프롤로그", "제2장", "제10장", "에필로그"],
    ],
)
def test_chapters_come_in_natural_order(names):
    files = {f"book/{name}.txt": f"Text {number}." for number, name in enumerate(names)}
    book = read("a.zip", zipped(dict(reversed(files.items()))))
    assert (book.chapters, book.text) == (list(files), "\n\n".join(files.values()))


@pytest.mark.parametrize("pattern", ["{}화.txt", "소설/제{}화.txt", "등대/{}장.txt"])
def test_korean_names_in_a_zip_from_windows(pattern):
    files = {pattern.format(number): f"그는 {number}일에 바다로 갔다.".encode("cp949") for number in (1, 2, 10)}
    book = read("a.zip", zipped_on_windows(files))
    assert book.chapters == list(files)
    assert book.text.count("바다로") == 3


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"1.txt": "One.", "2.pdf": "%PDF"}, "“2.pdf” cannot be read, so the book was not added. The file is broken"),
        ({"1.txt": "One.", "2.hwp": "Two."}, "“2.hwp” cannot be read"),
        ({"1.txt": "One.", "2.txt": ""}, "“2.txt” cannot be read"),
        ({"1.txt": "One.", "1.md": "One."}, "the same chapter"),
        ({"cover.png": "x"}, "no chapters"),
        ({"a.epub": "x", "b.epub": "x"}, "“a.epub” seems to be a whole book"),
        ({"pg11.txt": GUTENBERG, "pg12.txt": GUTENBERG}, "whole book"),
        ({"emma.txt": "word " * 30_000, "1984.txt": "word " * 30_000}, "whole book"),
        ({"三国演义.txt": "a " * 30_000, "百年孤独.txt": "b " * 30_000}, "whole book"),
        (epub_files({"c": "<p>One.</p>"}, ["c"]), "Add it as one .epub file"),
    ],
)
def test_names_why_a_zip_is_refused(files, message):
    with pytest.raises(Refused, match=message):
        read("a.zip", zipped(files))


def test_a_book_that_was_stored_as_an_earlier_version_read_it_stays(db, tmp_path):
    stored = add_book(ParsedBook("lamp", "The light\xad house stood."))
    (tmp_path / "lamp.txt").write_text("The light\xad\nhouse stood.", encoding="utf-8")
    with pytest.raises(Refused, match="an earlier version of Plothole read it differently"):
        call_command("add_books", tmp_path / "lamp.txt")
    assert Book.objects.get().content.digest == stored.content.digest


@pytest.mark.parametrize("copy", ["1 (1).txt", "backup/1.md"])
def test_a_copy_of_a_chapter_is_refused(copy):
    with pytest.raises(Refused, match="seem to be the same chapter"):
        read("a.zip", zipped({"1.txt": "One.", copy: "One.", "2.txt": "Two."}))


def test_what_a_browser_saved_beside_a_page_is_no_chapter():
    files = {"1.html": "<p>One.</p>", "1_files/frame.html": "<p>Buy now.</p>", "more_files/2.txt": "Two."}
    book = read("a.zip", zipped(files))
    assert (book.text, book.skipped) == ("One.\n\nTwo.", ["1_files"])
