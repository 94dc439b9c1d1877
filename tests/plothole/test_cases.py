"""Small files, each made after a real one that was misread."""

import json
from pathlib import Path

import pytest

from summarization.errors import Refused
from summarization.text.books import read_books
from summarization.text.sentences import split_sentences
from tests.builders import import_files, make_study, rows_of

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def load(db):
    study = make_study(books=())

    def load_case(name):
        report = import_files(study, {name: (CASES / name).read_bytes()}, system="given")
        return rows_of(study, "summaries"), rows_of(study, "annotations"), " ".join(report.notes)

    return load_case


@pytest.mark.parametrize(
    ("name", "kept", "gone"),
    [
        ("book-cp949-hanja.txt", "마라는", "¸"),
        ("book-sjis-aozora.txt", "灯台", "《"),
        ("book-cp1250.txt", "Mařka", "ø"),
        ("book-aozora-utf8.txt", "マラは灯台を", "＃"),
        ("book-old-gutenberg.txt", "THE LAMP", "Etext"),
        ("book-running-head.pdf", "Mara looked", "WHO LIT"),
        ("book-br.html", "lamp.\n\nHer brother sailed. He", "12"),
    ],
)
def test_books(name, kept, gone):
    (book,) = read_books(name, (CASES / name).read_bytes())
    assert (kept in book.text, gone in book.text) == (True, False)


def test_sentences():
    texts = json.loads((CASES / "sentences.json").read_bytes())
    assert {book: len(split_sentences(text)) for book, text in texts.items()} == {
        "long-quote": 2,
        "wrapped-in-quotes": 4,
        "apostrophe": 5,
        "rule": 2,
        "bold": 2,
        "bold-labels": 3,
        "speech-tag": 1,
        "korean": 2,
        "markdown": 4,
        "numbered-labels": 2,
        "bulleted-label": 2,
        "any-speech-verb": 2,
        "japanese-speech": 2,
        "korean-bold": 1,
        "table": 2,
    }


def test_a_czech_table_says_its_encoding(load):
    summaries, _, notes = load("summaries-cp1250.csv")
    assert ("Mařka" in summaries[0]["text"], "cp1250" in notes) == (True, True)


@pytest.mark.parametrize(
    ("name", "start", "question", "note"),
    [
        ("ls-emoji-utf16.json", 24, "", ""),
        ("ls-two-texts.json", 21, "", "a text other than"),
        ("ls-region-note.json", 21, "Who is Tom?", ""),
        ("ls-completions.json", 21, "", ""),
    ],
)
def test_label_studio_spans(load, name, start, question, note):
    _, (found,), notes = load(name)
    assert (found["quote"], found["start"], found["question"], note in notes) == ("Tom", start, question, True)


def test_label_studio_systems(load):
    assert [row["system"] for row in load("ls-system-column.json")[0]] == ["model-a", "model-b"]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("ls-text-is-url.json", "not its text"),
        ("ls-hypertext.json", "HyperText"),
        ("ls-json-min-no-text.json", "JSON-MIN"),
    ],
)
def test_label_studio_refusals(load, name, said):
    with pytest.raises(Refused, match=said) as refusal:
        load(name)
    assert len(refusal.value.problems) == 1
