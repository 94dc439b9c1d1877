"""Files made to exhaust the server are refused within a memory cap, and damaged ones never crash a reader."""

import json
import pickle
import random
import resource
import socket
from contextlib import suppress

import pytest

from summarization.errors import Refused
from summarization.library import add_books
from tests.builders import import_files, make_study
from tests.summarization.book_files import docx_files, epub_files, pdf, run, zipped

pytestmark = pytest.mark.once
MEMORY = 1024**3
LAUGHS = (
    "<!DOCTYPE a [<!ENTITY e0 'ha'>"
    + "".join(f"<!ENTITY e{n + 1} '{f'&e{n};' * 10}'>" for n in range(9))
    + "]><a>&e9;</a>"
)


@pytest.mark.parametrize(
    ("command", "name", "make", "message"),
    [
        ("add_summaries", "deep.json", lambda: b"[" * 3_000_000, "nested too deeply"),
        ("add_summaries", "wide.json", lambda: b"[" + b"{}," * 20_000_000 + b"0]", "values"),
        ("add_summaries", "bomb.xlsx", lambda: zipped({"sheet.xml": bytes(100_000_000)}), "unpacks to"),
        ("import_booookscore", "many.zip", lambda: zipped(dict.fromkeys(map(str, range(20_001)), "")), "20,000 files"),
        ("add_books", "laughs.epub", lambda: zipped({"META-INF/container.xml": LAUGHS}), "broken"),
        ("add_books", "tags.docx", lambda: zipped(docx_files("<w:p/>" * 2_000_000)), "XML tags"),
        ("add_books", "long.docx", lambda: zipped(docx_files("<w:p/>" * 300_000)), "300,000 paragraphs"),
        ("add_books", "memo.pkl", lambda: b"\x80\x04}r\xff\xff\xff\x7f.", "broken"),
        ("add_books", "huge.txt", lambda: None, "the limit is 200 MB"),
    ],
)
def test_refused_within_a_memory_cap(site, command, name, make, message):
    with (site.home / name).open("wb") as file:
        file.write(content) if (content := make()) else file.truncate(3 * 1024**3)
    result = site.run(
        command, name, succeeds=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    )
    assert message in result.stderr


def test_an_oversized_upload_is_refused_before_it_is_read(site):
    site.serve("--no-worker")
    with socket.create_connection(("127.0.0.1", site.port), 10) as connection:
        connection.sendall(b"POST /books/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        assert b" 413 " in connection.recv(100)


def damaged(data, dice):
    data = bytearray(data)
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(data) + 1)
        data[at : at + dice.choice([0, 1, 1, 9])] = dice.choice(
            [b"", dice.randbytes(1), b'"', b"null", b"[]", b"-1", b"\\u0000", b"\\ud800", b"\n"]
        )
    return bytes(data)


BOOKS = {
    "a.txt": "Title: A\n*** START OF THE PROJECT GUTENBERG EBOOK ***\nA well-\nfed line\nand 한글".encode(),
    "a.html": b"<html lang='en'><meta charset='utf-8'><title>A</title><nav>x</nav><p>One<br>two.",
    "a.md": b"---\ntitle: A\n---\n# One\n\n> *Two* [three](x)",
    "a.epub": zipped(epub_files({"c": "<p>One.</p>"}, ["c"])),
    "a.docx": zipped(docx_files(f"<w:p>{run('One.')}</w:p>")),
    "a.zip": zipped({"1.txt": "One.", "2.md": "Two."}),
    "a.pdf": pdf([["One line of some length.", "1"]]),
    "a.pkl": pickle.dumps({"a": "One."}),
}
SPAN = {"span": "Zed", "questions": "Who?", "labels": ["salience"]}
REGION = {"id": "a", "type": "textarea", "value": {"start": 0, "end": 3, "text": ["Who?"]}}
IMPORTS = [
    ("a.csv", b'book,system,rater,start,end,quote,question,types\none,alpha-system,r,0,3,Ana,"Who?",salience'),
    (
        "a.jsonl",
        b'{"book": "one", "system": "alpha-system", "rater": "r", "failed_sentences": [1], "active_seconds": 3}',
    ),
    ("a.csv", b"book,rater,criterion,system_a,system_b,winner\none,r,logic,alpha-system,beta-system,tie"),
    *(
        ("a.json", json.dumps(content).encode())
        for content in (
            {"b": {"summary": "Zed came.", "singles": [SPAN], "relations": []}},
            {"b": {"summary": "Zed came.", "annotations": [{"source": "human", "anno": SPAN, "agreement": "Agree"}]}},
            {"b": {"summaries_dict": {"0": ["One."]}, "final_summary": "Two."}},
            {"one": {"Zed": {"questions": "Who?", "types": "salience"}}},
            [{"data": {"book": "b", "summary": "Zed came."}, "annotations": [{"completed_by": 1, "result": [REGION]}]}],
        )
    ),
]


def test_damaged_files_are_read_or_refused(db):
    study, dice, outcomes = make_study(), random.Random(0), set()
    for _ in range(40):
        for name, data in BOOKS.items():
            outcomes.add(
                bool(
                    add_books(
                        [(f"{dice.random()}{name}", lambda data=data: damaged(data, dice))], allow_pickle=True
                    ).problems
                )
            )
        for name, data in IMPORTS:
            with suppress(Refused):
                import_files(study, {name: damaged(data, dice)}, system="alpha-system", missing_books="unread")
    assert outcomes == {True, False}
    assert study.annotations.exists()
