"""A study stores its protocol's words. Those that a release stored are shown as they are worded today."""

TODAYS_WORDS = {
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
