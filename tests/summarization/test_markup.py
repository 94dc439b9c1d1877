from html import unescape

import pytest
from django.utils.html import strip_tags
from hypothesis import given
from hypothesis import strategies as st

from annotation.templatetags.prose import prose
from summarization.text.markup import as_seen, runs_of, without_markup
from summarization.text.passages import find_in_markdown
from summarization.text.sentences import sentences_marked, split_sentences

MARKUP = st.sampled_from([*"*_`~#\\-+> a\n", "**", "``", "## ", "---", "\n\n", "word", "🦊", *"한('|", "|\n|-|\n|"])
SENTENCES = st.sampled_from(["Mara waits.", "Tom sails at dawn!", '"Where is he?" she asks.', "**It** is *late*."])
FURNITURE = st.sampled_from(
    [
        "",
        "# The Lamp",
        "## 2. Who lit it?",
        "---",
        "* * *",
        "**Part One**",
        "___\n### End.",
        "1. **발단**",
        "- **Cast:**",
    ]
)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("## Part *One* ##", "Part One"),
        ("**'붉은 등'**을 지키는 **마라(馬羅)**는", "'붉은 등'을 지키는 마라(馬羅)는"),
        ("**主角：**Tom", "主角：Tom"),
        ("彼は**「灯」**を守る", "彼は「灯」を守る"),
        ("| Who | What |\n|:--|--:|\n| **Mara** | a \\| b |", "Who | What\nMara | a | b"),
        ("- **Mara** keeps `the` lamp\\*", "Mara keeps the lamp*"),
        ("2 * 3 * 4, snake_case_name, #1 and <b>", "2 * 3 * 4, snake_case_name, #1 and <b>"),
    ],
)
def test_markup_is_hidden_and_prose_is_not(text, shown):
    assert without_markup(text) == shown


def test_html_stays_text():
    assert "<b>" not in prose("**<b>** <b>")


@given(st.lists(MARKUP).map("".join))
def test_the_runs_cover_the_text_and_hide_no_word(text):
    assert "".join(text[start:end] for start, end, _ in runs_of(text)) == text
    assert [c for c in without_markup(text) if c.isalpha()] == [c for c in text if c.isalpha()]
    assert unescape(strip_tags(prose(text))) == text


def test_a_quote_with_one_end_of_a_bold_phrase_reads_as_on_the_page():
    text = "**김철수**는 떠났다."
    assert (text[2:8], as_seen(text, 2, 8)) == ("김철수**는", "김철수는")
    assert find_in_markdown("김철수는", text) == (2, 8)


@given(st.lists(st.tuples(FURNITURE, SENTENCES, st.booleans()), min_size=1), st.sampled_from(["\n", "\n\n"]))
def test_adding_headings_and_rules_changes_no_score(parts, gap):
    def score(with_furniture):
        text, marks = "", []
        for above, sentence, is_marked in parts:
            if with_furniture and above:
                text += above + gap
            if is_marked:
                marks.append((len(text), len(text) + len(sentence)))
            text += f"{sentence}\n\n"
        sentences = split_sentences(text)
        return len(sentences), {index for mark in marks for index in sentences_marked(sentences, *mark)}

    assert score(with_furniture=True) == score(with_furniture=False)


def test_a_mark_on_a_heading_counts_against_the_next_sentence():
    text = "# One\n\nShe left.\n\n# Two\n\nHe came.\n\n# End"
    starts = [text.index(word) for word in ("One", "Two", "End")]
    assert [list(sentences_marked(split_sentences(text), start, start + 3)) for start in starts] == [[0], [1], [1]]
