"""Which sentence a mark is about, when a reply gives both a number and a quote."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from scoring.judge.mending import Mend, Unreadable
from summarization.text.translation import gettext as _

_EMPHASIS = re.compile(r"[*_`]")


class Reference(NamedTuple):
    number: int  # from 1, if the model counted as it was asked to
    quote: str


def find_sentences(references: Sequence[Reference], sentences: Sequence[str], mends: Counter[str]) -> list[int]:
    """The index that each of one reply's references means.

    A quote that is in one sentence alone overrules its number. Once a number is wrong, the others may be wrong in the
    same way, so a quote that is in several sentences, or in none, must leave only one possibility.
    """
    words = [words_of(sentence) for sentence in sentences]
    holders = [_holders(reference.quote, words) for reference in references]
    errors = set()  # how far the numbers are seen to be off
    for reference, own in zip(references, holders, strict=True):
        if len(own) == 1:
            errors.add(own[0] - reference.number)
        elif reference.number == 0:
            errors.add(1)

    indexes = []
    for reference, own in zip(references, holders, strict=True):
        possible = own if len(own) == 1 else _possible(reference.number, own or range(1, len(sentences) + 1), errors)
        if len(possible) != 1:
            message = _("It is unclear which sentence is meant by number {number} with the quote “{quote}”.")
            raise Unreadable(message.format(number=reference.number, quote=reference.quote[:60]))
        if possible[0] != reference.number:
            mends[Mend.NUMBER] += 1
        if reference.quote and not own:
            mends[Mend.QUOTE] += 1
        indexes.append(possible[0] - 1)
    return indexes


def sentences_quoted(quote: str, sentences: Sequence[str]) -> list[int]:
    """The indexes of those that it quotes whole."""
    wanted = words_of(quote).casefold()
    return [index for index, sentence in enumerate(sentences) if wanted and words_of(sentence).casefold() == wanted]


def _possible(number: int, among: Sequence[int], errors: set[int]) -> list[int]:
    is_counted_from_zero = errors == {1}
    if number not in among and not is_counted_from_zero:
        return []
    return [number + error for error in errors | {0} if number + error in among]


def _holders(quote: str, sentences: Sequence[str]) -> list[int]:
    """The numbers of those that hold it as whole words or, since not all scripts use spaces, in its own case."""
    wanted = words_of(quote)
    if not wanted:
        return []
    whole_words = f" {wanted.casefold()} "
    numbers = []
    for number, sentence in enumerate(sentences, start=1):
        if wanted in sentence or whole_words in f" {sentence.casefold()} ":
            numbers.append(number)
    return numbers


def words_of(text: str) -> str:
    """Without the punctuation and Markdown that a model adds to a quote or leaves out of it."""
    return " ".join(re.findall(r"\w+", _EMPHASIS.sub("", text)))
