"""Cut words, crossed-out text and a fan archive's notes, in every format that can hold them."""

import json
import textwrap
import unicodedata
from pathlib import Path

import pytest

from tests.summarization.book_files import docx_files, epub_files, pdf, run, zipped
from tests.summarization.test_books import read

pytestmark = pytest.mark.once
CASES = Path(__file__).parents[1] / "plothole" / "cases"
KOREAN = (
    "마라는 저녁마다 등대의 계단을 올라가 심지를 다듬었다. 어부들이 곶을 돌아 항구로 들어오기 전에 불을 밝혀야 했기 "
    "때문이다. 그날 밤에는 창고에 남은 기름이 모두 떨어졌다."
)
LIGHTHOUSE = (
    "Mara climbed the stairs of the lighthouse every evening and trimmed the wick before the fishermen came round "
    "the point with their catch."
)
FORMATS = {
    "a.txt": lambda text: text,
    "crlf.txt": lambda text: text.replace("\n", "\r\n"),
    "a.md": lambda text: text,
    "a.json": lambda text: json.dumps({"a": text}),
    "pre.html": lambda text: f"<pre>{text}</pre>",
    "pre.epub": lambda text: zipped(epub_files({"c": f"<pre>{text}</pre>"}, ["c"])),
    "a.pdf": lambda text: pdf([text.split("\n")]),
    "pages.pdf": lambda text: pdf([[line] for line in text.split("\n")]),
}


def case(name):
    return (CASES / f"book-{name}").read_text(encoding="utf-8").strip()


def left_out(book):
    return {part["what"]: part["excerpt"] for part in book.left_out}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("source", "right"), [("soft-hyphen.txt", LIGHTHOUSE), ("korean-wrapped.txt", KOREAN)])
def test_a_word_that_a_line_end_cut_is_whole_again(name, source, right):
    assert read(name, FORMATS[name](case(source))).text == right


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, make("The light\xadhouse stood.")) for name, make in FORMATS.items()),
        ("a.txt", "The light\xad \n\n\fhouse stood."),
        ("a.html", "<p>The light&shy;<br>\n  house stood.</p>"),
        ("a.md", "The light&shy;\nhouse stood."),
        ("a.docx", zipped(docx_files(f"<w:p>{run('The light')}<w:r><w:softHyphen/></w:r>{run('house stood.')}</w:p>"))),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_no_soft_hyphen_stays(name, content):
    assert read(name, content).text == "The lighthouse stood."


def test_a_stray_soft_hyphen_does_not_join_paragraphs():
    assert read("a.txt", "The Lamp\xad\n\nMara lit it.").text == "The Lamp\n\nMara lit it."


def test_ligatures_in_a_pdf_become_their_letters():
    assert read("a.pdf", pdf([["The ﬁrst ﬂame was the laﬆ."]])).text == "The first flame was the last."


@pytest.mark.parametrize("width", range(16, 40, 3))
def test_korean_wraps_of_either_kind(width):
    text = " ".join([KOREAN] * 9)
    anywhere = [text[start : start + width] for start in range(0, len(text), width)]
    between_words = textwrap.wrap(text, width)
    with_stray_spaces = [line + " " * line.endswith(".") for line in between_words]
    with_every_space = [line + " " for line in between_words]
    for lines in (anywhere, between_words, with_stray_spaces, with_every_space):
        assert read("a.txt", "\n".join(lines)).text.split() == text.split()
        assert read("a.pdf", pdf([lines])).text.split() == text.split()


def test_a_stray_space_in_a_short_korean_text_glues_no_words():
    text = " ".join([KOREAN] * 2)
    first, *others = textwrap.wrap(text, 24)
    assert read("a.txt", "\n".join([first + " ", *others])).text.split() == text.split()


def test_korean_wraps_in_decomposed_letters():
    assert read("a.txt", unicodedata.normalize("NFD", case("korean-wrapped.txt"))).text == KOREAN


def test_a_korean_speech_that_fills_its_line_is_not_glued_to_the_next():
    speeches = "“오늘 밤에는 누가 등대에 불을 밝히지?”\n“내가 올라가서 심지를 다듬을게.”\n"
    assert "밝히지?” “내가" in " ".join(read("a.txt", speeches + case("korean-wrapped.txt")).text.split())


def test_crossed_out_text_is_left_out_and_listed():
    page = case("revised.html")
    books = [
        read("a.html", page),
        read("a.epub", zipped(epub_files({"c": page.replace("s>noon</s", "strike>noon</strike")}, ["c"]))),
        read("a.md", "Mara lit the <del>candle</del>lamp at ~~noon~~ dusk."),
    ]
    for book in books:
        assert book.text == "Mara lit the lamp at dusk."
        assert left_out(book) == {"deleted text": "candle", "struck-out text": "noon"}


def test_the_fan_archives_download():
    book = read("a.html", case("fan-archive.html"))
    assert book.text == "Chapter 1\n\nMara climbed the stairs."
    assert left_out(book) == {
        "tags, summary and opening notes": "The Lamp Additional Tags: Lighthouses Summary Mara lets a stranger in.",
        "chapter summaries and notes": "Chapter Notes … Sorry for the late update.",
        "closing notes": "Comments are welcome.",
    }


TAGS = '<div id="preface"><p class="message">Posted.</p><div><dl class="tags"><dt>Rating:</dt></dl></div></div>'
TITLE = """<div id="preface"><div><h1>The Lamp</h1><div class="byline">by <a rel="author">Anon</a></div>
    <p>Summary</p><blockquote class="userstuff">She lets him in.</blockquote></div></div>"""
AFTERWORD = '<div id="afterword"><h2 class="toc-heading">Afterword</h2><p class="message">Please comment.</p></div>'
STORY = '<div class="userstuff2"><p>Notes</p><div><h2>Night</h2><blockquote>She read.</blockquote></div></div>'
CHAPTER = f"""<div class="calibre1"><h2 class="heading">Chapter 1</h2><p>Chapter Summary</p>
    <blockquote class="userstuff">Ahead.</blockquote><div class="endnote-link">See the end.</div></div>{STORY}
    <div class="calibre1" id="endnotes1"><p>End Notes</p><blockquote class="userstuff">Bye.</blockquote></div>"""


@pytest.mark.parametrize(
    ("chapters", "heading"), [([CHAPTER] * 2, "Chapter 1"), ([f'<h2 class="toc-heading">Lamp</h2>{STORY}'], "Lamp")]
)
def test_the_fan_archives_works_of_one_chapter_or_more(chapters, heading):
    pages = [TAGS, TITLE, *(f'<div id="chapters" class="userstuff1">{one}</div>' for one in chapters), AFTERWORD]
    named = {f"split_{number}": page for number, page in enumerate(pages)}
    for book in (read("a.epub", zipped(epub_files(named, list(named)))), read("a.html", TITLE + "".join(pages))):
        assert book.text.split("\n\n") == [heading, "Notes", "Night", "She read."] * len(chapters)
        assert (book.title, book.author) == ("The Lamp", "Anon")


def test_the_fan_archives_page_as_a_browser_saves_it():
    book = read(
        "a.html",
        """<body><div id="header">Log in</div><div id="main"><dl class="work meta group"><dd>Tags</dd></dl>
        <div id="workskin"><div class="preface group"><h2 class="title heading">The Lamp</h2></div>
        <div id="chapters"><div class="chapter"><div class="chapter preface group"><h3 class="title">Chapter 1</h3>
        <div class="notes module">Sorry.</div></div><div class="userstuff module">
        <h3 class="landmark heading">Chapter Text</h3><p>She read.</p></div></div></div></div><p>Kudos</p></div>""",
    )
    assert (book.title, book.text) == ("The Lamp", "Chapter 1\n\nShe read.")
    assert list(left_out(book)) == ["the web page around the story", "chapter summaries and notes"]


def test_another_books_preface_and_afterword_stay():
    page = '<div id="preface">One.</div><div id="chapters"><div class="meta"><p>Two.</p></div></div>'
    assert read("a.html", f'{page}<div id="afterword">Three.</div>').text == "One.\n\nTwo.\n\nThree."


def test_tildes_that_draw_out_a_korean_word_strike_nothing_out():
    book = read("a.md", "바다는 아~~주 넓고 등대는 너~~무 높다. ~~촛불~~등불을 켠다.".encode())
    assert book.text == "바다는 아~~주 넓고 등대는 너~~무 높다. 등불을 켠다."
    assert left_out(book) == {"struck-out text": "촛불"}


@pytest.mark.parametrize("name", ["a.html", "a.md"])
def test_a_tag_that_is_never_closed_strikes_nothing_out(name):
    book = read(name, b"Mara <strike>waits<strike> and lights the <s>candle</s> lamp.<hr>Tom sails.")
    assert book.text == "Mara waits and lights the lamp.\n\nTom sails."
