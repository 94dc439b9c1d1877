"""Studies and protocol files store a protocol's words. Those of a release are read as they are worded today."""

from collections.abc import Mapping

_TODAYS_WORDS = {
    "To make a note, select the words that are in error.": "To annotate, select the words that are in error.",
    "To make a note, select the words that confuse you.": "To annotate, select the words that confuse you.",
    "To make a note, select the words that are untrue to the book.": (
        "To annotate, select the words that are untrue to the book."
    ),
    "Is the span in error, as the note says?": "Is the span in error, as the annotation says?",
    "The note is not about the span": "The annotation is not about the span",
    (
        "**Agree** if the span is in error as the note says. **Partially agree** if that holds for part of the note. "
        "Otherwise **disagree**."
    ): (
        "**Agree** if the span is in error as the annotation says. "
        "**Partially agree** if only part of the annotation is right. Otherwise **disagree**."
    ),
    "Is the span confusing, and does the question hit the confusion?": (
        "Is the span confusing, and does the question say why?"
    ),
    (
        "**Agree** if the span is confusing and the question hits the confusion. "
        "**Partially agree** if that holds for part of the question. Otherwise **disagree**."
    ): (
        "**Agree** if the span is confusing and the question says why. "
        "**Partially agree** if only part of the question is right. Otherwise **disagree**."
    ),
}


def in_todays_words(words: Mapping[str, str]) -> dict[str, str]:
    return {name: _TODAYS_WORDS.get(text, text) for name, text in words.items()}
