import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from summarization.text.cleaning import count_words, normalize, normalized_offset
from summarization.text.markup import unscored_lines
from summarization.text.sentences import sentences_touched, split_sentences

PROSE = st.lists(
    st.sampled_from([*'ab Z.?!“”"\n#-*1)🦊한。「」|:\xa0\u3000', "|\n|-|\n|", " me. ", "\n\n"])
    | st.characters(codec="utf-8")
).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“It is late.” She left.", ["“It is late.”", "She left."]),
        ("D.C. Stephenson went to St. Paul.", ["D.C. Stephenson went to St. Paul."]),
        (
            "# Part one\nShe left.\n- a boat\n- a lamp\n1. First",
            ["She left.", "- a boat", "- a lamp", "1. First"],
        ),
        ("Part One\nShe left.", ["Part One", "She left."]),
        ("She left. She left.", ["She left.", "She left."]),
        ("He falls ill. She says no. It ends.", ["He falls ill.", "She says no.", "It ends."]),
        ("She walked all the way down to the harbour with\nTom and the dog.", None),
        ("It was plan Z\xa0. She left.", ["It was plan Z\xa0.", "She left."]),
        ('"Where is he?" she asks.', None),
        ('"Where is he?" Mr. Hale asked softly.', None),
        ('"Where is he?" Mara runs to the door.', ['"Where is he?"', "Mara runs to the door."]),
        ('"It is late." Mara says nothing.', ['"It is late."', "Mara says nothing."]),
        ("She left. 'Tis cold. The boys' dog ran.", ["She left.", "'Tis cold.", "The boys' dog ran."]),
        ('She left. "Why?" he asked.', ["She left.", '"Why?" he asked.']),
        ("**The storm.** Mara waits.", ["**The storm.**", "Mara waits."]),
        ("**Part One**\nShe left.\n---\nHe came.\n\nTwo\n===", ["She left.", "He came."]),
        ("# Nothing else", None),
        ('"Stop!" Ann hissed, turning away. Tom left.', ['"Stop!" Ann hissed, turning away.', "Tom left."]),
        ('She asks, "Why?" Tom stops.', ['She asks, "Why?"', "Tom stops."]),
        ('"멈춰!" 앤이 소리쳤다. 톰은 멈췄다.', ['"멈춰!" 앤이 소리쳤다.', "톰은 멈췄다."]),
        ("「行くな！」マラは叫んだ。トムは戻った。", ["「行くな！」マラは叫んだ。", "トムは戻った。"]),
        ("“别灭灯！”玛拉喊道。汤姆回来了。", ["“别灭灯！”玛拉喊道。", "汤姆回来了。"]),
        ("Characters:\n- Mara waits.", ["- Mara waits."]),
        ("1. 발단\n   - 마라는 지킨다.", ["- 마라는 지킨다."]),
        ("1. **Opening** (chapters 1 to 3):\nMara waits.", ["Mara waits."]),
        ("- Tom dies\n  - Mara weeps.", ["- Tom dies", "- Mara weeps."]),
        ("- **Who killed him?**\n  - Zed did.", ["- **Who killed him?**", "- Zed did."]),
        ("1. **Mara flees**\n2. **Zed follows**", ["1. **Mara flees**", "2. **Zed follows**"]),
        ("贾府被抄家后，宝玉做出了决定：\n- 他出家。", ["贾府被抄家后，宝玉做出了决定：", "- 他出家。"]),
        ("- **Personnages** :\n- Mara attend.", ["- Mara attend."]),
        ('- **Ann**: "Stop!" Mrs. Van Hopper told him.', None),
        ("“Did he say ‘go’ to you?” Ann asked.", None),
        ("Er sagte: »Geh!« Tom ging weg.", ["Er sagte: »Geh!«", "Tom ging weg."]),
        ("他走了。“等等！”她说。", ["他走了。", "“等等！”她说。"]),
        ("A|B\n-|-\nAnn flees. Zed comes.|Ann", ["Ann flees. Zed comes.|Ann"]),
        ("- Tom sails\n- Ann stays", ["- Tom sails", "- Ann stays"]),
        ("- **Mara dies.**\n- **Tom:** he sails", ["- **Mara dies.**", "- **Tom:** he sails"]),
        ("So:\nA|B\n-|-\nMara|waits\nTom sails.", ["So:", "Mara|waits", "Tom sails."]),
        ('그는 "어디 가니?" 하고 물었다.', None),
        ("그는 떠났다. 그녀는 남았다.", ["그는 떠났다.", "그녀는 남았다."]),
    ],
)
def test_splits(text, expected):
    assert [text[start:end] for start, end in split_sentences(text)] == (expected or [text])


def test_offsets_hold_in_a_very_long_paragraph():
    text = "It began.\r\n\r\n" + "She left the house. " * 900
    assert [text[start:end] for start, end in split_sentences(text)] == ["It began.", *["She left the house."] * 900]


@given(PROSE)
@example("a\n#\xa0")
def test_sentences_are_in_order_and_hold_all_but_white_space(text):
    spans = split_sentences(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(text[start:end] and text[start:end] == text[start:end].strip() for start, end in spans)
    left_out = [line for line in unscored_lines(text) if not sentences_touched(spans, *line)]
    kept = "".join(text[start:end] for start, end in sorted(spans + left_out))
    assert "".join(kept.split()) == "".join(text.split())


@pytest.mark.parametrize("language", ["de", "de_DE", "deu", "DE-at"])
def test_a_language_is_known_by_any_of_its_codes(language):
    text = "Sie kam am 3. Mai nach Hause. Er ging."
    assert (len(split_sentences(text, language)), len(split_sentences(text))) == (2, 3)


@pytest.mark.parametrize("space", [space for space in map(chr, range(0x80, 0x3001)) if space.isspace()], ids=ascii)
def test_a_wide_space_parts_words_and_sentences(space):
    text = f"She left.{space}He stays."
    assert (count_words(text), split_sentences(text)) == (4, [(0, 9), (10, 19)])


def test_a_no_break_space_parts_words():
    assert count_words("one\xa0two\u202fthree") == 3


def test_a_span_touches_only_sentences_that_share_a_character():
    sentences = [(0, 5), (6, 10), (11, 15)]
    assert [list(sentences_touched(sentences, *span)) for span in [(0, 6), (5, 6), (4, 12)]] == [[0], [], [0, 1, 2]]


@given(st.text(" \r\nab"), st.text(" \r\nab"))
def test_offsets_follow_the_text_when_it_is_normalized(before, after):
    raw = f"{before}WORD{after}"
    start, end = (normalized_offset(raw, len(before) + n) for n in (0, 4))
    assert normalize(raw)[start:end] == "WORD"


def test_words_are_counted_in_scripts_without_spaces():
    assert [count_words(text) for text in ("Zoë went home.", "그는 떠났다.", "他回家了" * 10)] == [3, 2, 21]
