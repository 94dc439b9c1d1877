import json
import os
import pickle

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from summarization.errors import Refused
from summarization.models import Book
from summarization.text import archives
from summarization.text.books import read_books
from summarization.text.books.plain import from_plain_text
from summarization.text.decoding import MEGABYTE, check_prose_size, check_size
from tests.builders import signed_in
from tests.summarization.book_files import epub_files, pdf, zipped

FRENCH = (
    "“Zoë’s café” — déjà vu. Elle a préféré rester près de la fenêtre, où la lumière était déjà éteinte.\n\nThe end."
)
KOREAN = "그는 바다로 갔다.\n\n그녀는 남았다."


def read(name, data, **options):
    (book,) = read_books(name, data if isinstance(data, bytes) else data.encode(), **options)
    return book


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [(FRENCH, e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")]
    + [(KOREAN, e) for e in ("utf-8", "utf-16", "utf-16-le", "cp949")],
)
def test_text_reads_the_same_however_it_was_saved(text, encoding, line_end):
    assert read("a.txt", text.replace("\n", line_end).encode(encoding)).text == text


def test_mends_wraps_and_leaves_out_gutenberg():
    book = read(
        "a.txt",
        "Title: The Lamp\nAuthor: Anon\nLanguage: English\n\n*** START OF THE PROJECT GUTENBERG EBOOK THE LAMP ***\n\n"
        "The keeper climbed the stairs of the tower every\n"
        "night, well-\nfed and slow, and trimmed the wick of the old\nlamp.\n\n"
        "Then he slept.\n\n*** END OF THE PROJECT GUTENBERG EBOOK THE LAMP ***\nLicence",
    )
    assert book.text == (
        "The keeper climbed the stairs of the tower every night, well-fed and slow, and trimmed the wick of the old "
        "lamp.\n\nThen he slept."
    )
    assert (book.title, book.author, book.language) == ("The Lamp", "Anon", "en")
    assert [part["what"] for part in book.left_out] == ["Project Gutenberg header", "Project Gutenberg footer"]


def test_html_keeps_prose_alone():
    book = read(
        "a.html",
        '<html lang="en"><head><title>The Lamp</title><meta name="Author" content="Anon"><style>p {}</style></head>'
        "<nav>Home</nav><h1>One</h1><p><span>W</span>ell,<br>said <!-- x -->he<span class='pagenum'>[3]</span>."
        "<script>alert(1)</script><p>A &amp; B<section epub:type='colophon'>Set in lead</section>",
    )
    assert book.text == "One\n\nWell, said he.\n\nA & B"
    assert (book.title, book.author, book.language) == ("The Lamp", "Anon", "en")


def test_markdown_keeps_prose_alone():
    book = read(
        "a.md", "---\ntitle: The Lamp\nauthor: Anon\n---\n# One\n\nHe *ran* to\n[the sea](http://x). ![map](m.png)\n"
    )
    assert (book.title, book.author, book.text) == ("The Lamp", "Anon", "One\n\nHe ran to the sea.")


def test_epub_follows_the_spine_and_its_guide():
    chapters = {
        "c3": "<p>Three.</p>",
        "c1": "<p><span>W</span>ell, one.</p>",
        "c2": "<p>Two.</p>",
        "legal": "<p>All rights.</p>",
    }
    guide = '<reference type="copyright-page" href="legal.xhtml"/>'
    book = read("a.epub", zipped(epub_files(chapters, ["legal", "c1", "c2", "c3"], guide)))
    assert book.text == "Well, one.\n\nTwo.\n\nThree."
    assert (book.title, book.author, book.left_out[0]["excerpt"]) == ("The Lamp", "Anon", "All rights.")


def test_pdf_loses_its_page_numbers_and_running_heads():
    lines = [f"and the keeper of the {word} went down the stairs to the very bot-" for word in ("lamp", "bell", "boat")]
    text = read(
        "a.pdf",
        pdf(
            [
                ["THE LAMP", lines[n], "tom of " + "it all " * n + "the tower, where the sea came in at night", str(n)]
                for n in range(3)
            ]
        ),
    ).text
    assert text.count("very bottom of") == 3
    assert not any(part in text for part in ("THE LAMP", "1", "\n"))


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_an_encrypted_pdf_that_opens_without_a_password_is_read(algorithm):
    assert read("a.pdf", pdf([["Mara lit the lamp."]], password="", algorithm=algorithm)).text == "Mara lit the lamp."


def encrypted(part):
    listing = f'<encryption xmlns="e"><CipherReference URI="{part}"/></encryption>'
    return zipped(epub_files({"c1": "<p>One.</p>"}, ["c1"]) | {"META-INF/encryption.xml": listing})


def test_an_obfuscated_font_is_not_drm():
    assert read("a.epub", encrypted("OPS/font.otf")).text == "One."


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.txt", lambda: b"", "empty"),
        ("a.txt", lambda: bytes(range(256)) * 9, "not text"),
        ("a.odt", lambda: b"x", "cannot be read"),
        ("a.epub", lambda: b"PK nothing", "broken"),
        ("a.epub", lambda: encrypted("OPS/c1.xhtml"), "DRM"),
        ("a.epub", lambda: zipped({"bomb": bytes(30_000_000)}), "unpacks to"),
        ("a.pdf", lambda: pdf([[], []]), "scanned"),
        ("a.pdf", lambda: pdf([["Some words on a page."]], password="x"), "locked"),
        ("a.pdf", lambda: pdf([["Some words on a page."]], password="x", algorithm="AES-256"), "password"),
        ("a.pdf", lambda: b"%PDF-1.4 nothing", "broken"),
        ("a.json", lambda: b'{"a": "x",', "line 1, column 11"),
        ("a.json", lambda: b'{"a": 3}', "is not a text"),
        ("a.json", lambda: b'{"a": "x", "a": "y"}', "twice"),
        ("a.json", lambda: b"[" * 100_000, "nested too deeply"),
        ("a.html", lambda: b"<div>" * 5000 + b"text", "nested too deeply"),
        ("a.pkl", lambda: pickle.dumps({"a": "x"}), "only from the command line"),
    ],
)
def test_names_why_a_file_is_refused(name, make, message):
    with pytest.raises(Refused, match=message):
        read(name, make())


def test_a_pickle_can_hold_only_plain_data(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    assert read("a.pkl", pickle.dumps({"tale": "Once."}), allow_pickle=True).key == "tale"
    with pytest.raises(Refused, match="only plain text"):
        read("a.pkl", pickle.dumps({"tale": Trap()}), allow_pickle=True)
    assert not (tmp_path / "sprung").exists()


def test_the_rest_of_a_batch_goes_in(researcher):
    contents = {
        "a.txt": "Once.",
        "empty.txt": "",
        "copy.txt": "Once.",
        "a.md": "Twice.",
        "set.json": json.dumps({"b": "Then.", "c": " "}),
    }
    files = [SimpleUploadedFile(name, text.encode()) for name, text in contents.items()]
    page = signed_in(researcher).post("/books/", {"uploads": files}, follow=True).text
    assert list(Book.objects.values_list("key", flat=True)) == ["a", "b"]
    for message in ("empty.txt: The file is empty", "is a duplicate", "with a different text", "“c” is empty"):
        assert message in page


@pytest.mark.parametrize(
    ("name", "opening", "ending"),
    [
        ("pride-and-prejudice.txt", "single man in possession of a good fortune", "means of uniting them."),
        ("pride-and-prejudice.pdf", "single man in possession of a good fortune", "means of uniting them."),
        ("moby-dick.epub", "Call me Ishmael.", "only found another orphan."),
    ],
)
@pytest.mark.once
def test_real_books(shared, name, opening, ending):
    text = read(name, (shared / "books" / name).read_bytes()).text
    assert opening in text[:300]
    assert text.endswith(ending)
    assert "Gutenberg" not in text


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.html", "<html><body><p>One.</p></body></html><html><body><p>Two.</p></body></html>", "One.\n\nTwo."),
        ("a.html", "<title>T</title><section>One.</section>", "One."),
        (
            "a.md",
            "<I can hear you> said <b>the</b> <title>.\n\n<!-- Two.",
            "<I can hear you> said the <title>.\n\n<!-- Two.",
        ),
        ("a.md", "1984. It was cold.[^1]\n\n[^1]: A note\n    in two lines.", "1984. It was cold."),
        ("a.md", "---\nIt was cold.\n\n---\n\nIt thawed.", "It was cold.\n\nIt thawed."),
        ("a.md", "One.[^a]\n\n[^a]: A note.\n\n    Its second paragraph.\n\nTwo.", "One.\n\nTwo."),
        ("a.html", '<p><img alt="T">he lamp.<img alt="A picture"></p>', "The lamp."),
        ("a.json", '{"title": "T", "text": "One."}', "One."),
        ("a.txt", "Hän päätti jäädä tänään. Sää on hyvä.".encode("cp1252"), "Hän päätti jäädä tänään. Sää on hyvä."),
    ],
)
def test_no_prose_is_lost_in_silence(name, content, expected):
    assert read(name, content).text == expected


def test_pdf_keeps_chapter_headings_and_drops_heads_that_change_with_the_chapter():
    pages = []
    for chapter, title in enumerate(["The Lamp", "The Bell", "The Boat", "The Sea"], start=1):
        pages.append([f"Chapter {chapter}", f"Keeper {chapter} came.", f"Keeper {chapter} went home."])
        pages += [[title, f"It rained on day {chapter}{day}.", f"Tales, {len(pages) + day}"] for day in range(3)]
    text = read("a.pdf", pdf(pages)).text
    assert (text.count("Chapter"), text.count("went home"), text.count("It rained")) == (4, 4, 12)
    assert not any(head in text for head in ("The ", "Tales"))


def test_a_book_without_a_text_holds_up_no_other():
    books = read_books("a.json", b'{"good": "One.", "bad": null}')
    assert [book.text for book in books] == ["One.", ""]


def test_an_epub_keeps_fallbacks_cdata_and_a_prologue_in_its_front_matter():
    front = '<div epub:type="frontmatter"><p>For nobody.</p><div epub:type="prologue">Before.</div></div>'
    files = epub_files({"front": front, "text": "<p><![CDATA[A < B.]]></p>"}, ["front", "drawn", "map"])
    pictures = '<item id="drawn" href="d.svg" media-type="image/svg+xml" fallback="text"/>'
    pictures += '<item id="map" href="map.png" media-type="image/png"/>'
    files["OPS/book.opf"] = files["OPS/book.opf"].replace("<manifest>", f"<manifest>{pictures}")
    book = read("a.epub", zipped(files))
    assert book.text == "Before.\n\nA < B."
    assert [part["what"] for part in book.left_out] == ["frontmatter", "a page that is not HTML (OPS/map.png)"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Мара зажгла лампу. Её брат уплыл.", "cp1251"),
        ("Işığı yaktı, kardeşi şafakta denize açıldı.", "cp1254"),
        ("Zażółć gęślą jaźń, powiedział brat.", "cp1250"),
    ],
)
def test_the_encoding_is_detected_and_another_can_be_named(text, encoding):
    book = read("a.txt", text.encode(encoding))
    assert (book.text, book.encoding) == (text, encoding)
    assert read_books("a.txt", text.encode(encoding), encoding="koi8-r")[0].text != text


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(Refused, match=r"is 30\.9 MB; the limit is 30 MB"):
        read("a.txt", b"word " * 6_480_000)


@pytest.mark.parametrize(
    ("check", "size", "message"),
    [
        (check_prose_size, 30 * MEGABYTE + 1, "is 30.1 MB; the limit is 30 MB"),
        (check_size, 200 * MEGABYTE + 1, "is 200.1 MB; the limit is 200 MB"),
        (check_size, 2000 * MEGABYTE, "is 2,000 MB; the limit is 200 MB"),
    ],
)
def test_a_size_never_reads_as_its_limit(check, size, message):
    with pytest.raises(Refused, match=message):
        check(size)


def test_an_archive_just_past_the_limit_says_so(monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", MEGABYTE)
    with pytest.raises(Refused, match=r"unpacks to 1\.1 MB; the limit is 1 MB"):
        archives.Archive(zipped({"a.txt": "a" * (MEGABYTE + 1)}))


@pytest.mark.parametrize(("given", "tag"), [("Korean", "ko"), ("ko", "ko"), ("en", "en")])
def test_a_gutenberg_header_gives_its_language_by_name_or_by_code(given, tag):
    text = f"Language: {given}\n\n*** START OF THE PROJECT GUTENBERG EBOOK THE LAMP ***\n\nOnce."
    assert from_plain_text("lamp", text).language == tag
