"""A large import shares its sentence splitting among processes, and gets what one process would."""

import pytest

from summarization.library import build_summary
from summarization.models import Summary
from summarization.text import measuring
from tests.builders import import_files, make_study

pytestmark = pytest.mark.once

TEXTS = {
    "en": "# Part one\n“It is late.” She left. Dr. Zed stays.",
    "de": "Am 3. Mai kam sie. Er ging.",
    "ko": "그는 떠났다. “가자.”라고 했다.",
    "ja": "彼は去った。彼女は残った。",
    "fr": "🦊 Elle part.",
}


@pytest.fixture
def measured_here(monkeypatch):
    """Three processes share any import. It gives the texts that the test's own has split."""
    monkeypatch.setattr(measuring, "CHARACTERS_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 3)
    texts, split = [], measuring.split_sentences
    monkeypatch.setattr(measuring, "split_sentences", lambda text, code: texts.append(text) or split(text, code))
    return texts


def import_texts(study, codes):
    rows = [{"book": code, "system": "s", "summary": TEXTS[code], "language": code} for code in codes]
    import_files(study, {"rows.json": rows})


def assert_stored_as_one_by_one():
    for code, text in TEXTS.items():
        stored, alone = Summary.objects.get(book__key=code), build_summary(text, code)
        assert list(map(tuple, stored.sentences)) == alone.sentences
        assert (stored.words, stored.reading_words) == (alone.words, alone.reading_words)


def test_other_processes_take_their_shares(db, measured_here):
    import_texts(make_study(books=()), TEXTS)
    assert measured_here == []
    assert_stored_as_one_by_one()


def test_new_summaries_get_their_own_measures_among_stored_ones(db, measured_here):
    study = make_study(books=())
    import_texts(study, ["en", "ko", "fr"])
    import_texts(study, TEXTS)
    assert_stored_as_one_by_one()
