import pytest

from summarization.errors import Refused
from tests.summarization.book_files import docx_files, run, zipped
from tests.summarization.test_books import read

pytestmark = pytest.mark.once
OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)


def paragraph(*content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(content)}</w:p>"


def test_changes_are_accepted_and_all_beside_the_story_is_listed():
    body = paragraph(run("One 3"), properties='<w:pStyle w:val="TOC1"/>') + paragraph(
        run("Mara lit the "),
        "<w:del><w:r><w:delText>can</w:delText></w:r><w:r><w:delText>dle</w:delText></w:r></w:del>",
        f"<w:ins>{run('lamp')}</w:ins>",
        '<w:r><w:footnoteReference w:id="1"/><w:commentReference w:id="1"/></w:r>',
        run(" at ", '<w:vanish w:val="0"/>'),
        run("noon", "<w:dstrike/>"),
        run("check this", "<w:vanish/>"),
        run("dusk."),
    )
    files = docx_files(
        body,
        footnotes=f'<w:footnote w:id="1">{paragraph(run("Of brass."))}</w:footnote>',
        comments=f'<w:comment w:id="1">{paragraph(run("Why?"))}</w:comment>',
        hdr=paragraph(run("Draft")),
        styles='<w:style w:type="paragraph" w:styleId="TOC1"><w:name w:val="toc 1"/></w:style>',
    )
    files["docProps/core.xml"] = "<coreProperties><title>The Lamp</title><creator>Anon</creator></coreProperties>"
    book = read("a.docx", zipped(files))
    assert (book.title, book.author, book.text) == ("The Lamp", "Anon", "Mara lit the lamp at dusk.")
    assert {part["what"]: part["excerpt"] for part in book.left_out} == {
        "footnotes": "Of brass.",
        "comments": "Why?",
        "page numbers and running heads": "Draft",
        "deleted text": "candle",
        "hidden": "check this",
        "struck-out text": "noon",
        "navigation": "One 3",
    }


@pytest.mark.parametrize(
    "body",
    [
        paragraph(run("M"), properties='<w:framePr w:dropCap="drop"/>') + paragraph(run("ara left.")),
        paragraph(f"<w:fldSimple>{run('Mara')}</w:fldSimple>", run(" left.")),
        paragraph(f"<w:r><w:ruby><w:rt>{run('ma')}</w:rt><w:rubyBase>{run('Mara left.')}</w:rubyBase></w:ruby></w:r>"),
        paragraph(run("Mara"), '<w:r><w:br w:type="page"/></w:r>', run("left.")),
        paragraph(run("Mara"), "<w:r><w:cr/></w:r>", run("left.")),
        paragraph(f"<w:moveFrom>{run('left.')}</w:moveFrom>", run("Mara "), f"<w:moveTo>{run('left.')}</w:moveTo>"),
        paragraph(run("Mara "), properties="<w:rPr><w:del/></w:rPr>") + paragraph(run("left.")),
    ],
    ids=["drop cap", "field", "ruby", "page break", "return", "move", "joined paragraphs"],
)
def test_no_word_is_lost_or_cut(body):
    assert read("a.docx", zipped(docx_files(body))).text == "Mara left."


def test_no_other_file_is_read(tmp_path):
    (tmp_path / "other.txt").write_text("Elsewhere")
    files = docx_files(paragraph(run("Mara &other;")))
    entity = f'<!DOCTYPE d [<!ENTITY other SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    files["word/document.xml"] = entity + files["word/document.xml"]
    with pytest.raises(Refused, match="cannot be read as a DOCX"):
        read("a.docx", zipped(files))


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.doc", lambda: OLD_OFFICE_FILE, "save it as DOCX"),
        ("a.docx", lambda: OLD_OFFICE_FILE, "save it as DOCX"),
        ("a.docx", lambda: OLD_OFFICE_FILE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.docx", lambda: zipped({"a.txt": "One."}), "cannot be read as a DOCX"),
        ("a.docx", lambda: zipped(docx_files("<w:p>")), "not valid XML"),
        ("a.docx", lambda: zipped(docx_files("<w:altChunk/>")), "embedded file"),
        ("a.docx", lambda: zipped(docx_files(" " * 30_000_000)), "unpacks to"),
    ],
)
def test_names_why_a_document_is_refused(name, make, message):
    with pytest.raises(Refused, match=message):
        read(name, make())


def test_text_that_is_not_struck_out_stays_and_counts_as_plain(monkeypatch):
    monkeypatch.setattr("summarization.text.books.docx.MAX_PIECES", 20)
    off = '<w:b w:val="0"/><w:i w:val="0"/><w:strike w:val="0"/>'
    runs = [run("Mara ", off), run("lit ", off), run("it.", '<w:strike w:val="off"/>'), run("x", off + "<w:dstrike/>")]
    assert read("a.docx", zipped(docx_files(paragraph(*runs)))).text == "Mara lit it."


def test_the_last_paragraph_stays_though_its_end_was_deleted():
    body = paragraph(run("One.")) + paragraph(run("Two."), properties="<w:rPr><w:del/></w:rPr>")
    assert read("a.docx", zipped(docx_files(body))).text == "One.\n\nTwo."
