"""Which sentence a mark is about, when a reply gives both a number and a quote."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from scoring.judge.mending import Mend, Unreadable
from summarization.text.passages import find_in_markdown
from summarization.text.translation import gettext as _

LONG_WORD = 10  # characters; in a script without spaces, that is a phrase
_EMPHASIS = re.compile(r"[*_`]")
_ELLIPSIS = re.compile(r"\.{3}|…")


class Reference(NamedTuple):
    number: int  # from 1, if the model counted as it was asked to
    quote: str


def find_sentences(references: Sequence[Reference], sentences: Sequence[str], mends: Counter[str]) -> list[int]:
    """The index that each of one reply's references means. Raises `Unreadable`."""
    words = [words_of(sentence) for sentence in sentences]
    holders = [_holders(reference.quote, words) for reference in references]
    shifts: Counter[int] = Counter()  # how far numbers are seen to be off, and how often
    for reference, own in dict(zip(references, holders, strict=True)).items():  # a repeat confirms nothing
        if len(own) == 1:
            shifts[own[0] - reference.number] += 1
        elif reference.number == 0:
            shifts[1] += 1

    every_number = range(1, len(sentences) + 1)
    indexes = []
    for reference, own in zip(references, holders, strict=True):
        if len(own) == 1:
            number = own[0] if _quote_decides(reference, own[0], shifts, every_number) else None
        else:
            number = _only_possibility(reference.number, own or every_number, shifts)
        if number is None:
            raise unclear(reference)
        if number != reference.number:
            mends[Mend.NUMBER] += 1
        if reference.quote and not find_in_markdown(reference.quote, sentences[number - 1]):
            mends[Mend.QUOTE] += 1
        indexes.append(number - 1)
    return indexes


def unclear(reference: Reference) -> Unreadable:
    message = _("It is unclear which sentence is meant by number {number} with the quote “{quote}”.")
    return Unreadable(message.format(number=reference.number, quote=reference.quote[:60]))


def sentences_quoted(quote: str, sentences: Sequence[str]) -> list[int]:
    """The indexes of those that it quotes whole."""
    wanted = words_of(quote).casefold()
    return [index for index, sentence in enumerate(sentences) if wanted and words_of(sentence).casefold() == wanted]


def words_of(text: str) -> str:
    """Without the punctuation and Markdown that a model adds to a quote or leaves out of it."""
    return " ".join(re.findall(r"\w+", _EMPHASIS.sub("", text)))


def _quote_decides(reference: Reference, holder: int, shifts: Counter[int], every_number: range) -> bool:
    """One short word is too little to overrule a number: it may be the name for a "he" in the numbered sentence."""
    if reference.number == holder or reference.number not in every_number:
        return True
    quote = max(_pieces(reference.quote), key=len)
    is_confirmed_by_another = shifts[holder - reference.number] > 1
    return " " in quote or len(quote) >= LONG_WORD or is_confirmed_by_another


def _only_possibility(number: int, candidates: Sequence[int], shifts: Counter[int]) -> int | None:
    """For a quote that is in several sentences, or in none. Its number may be off as others in the reply are."""
    is_counted_from_zero = set(shifts) == {1}
    if number not in candidates and not is_counted_from_zero:
        return None
    possible = [number + shift for shift in {0, *shifts} if number + shift in candidates]
    return possible[0] if len(possible) == 1 else None


def _holders(quote: str, sentences: Sequence[str]) -> list[int]:
    """The numbers of the sentences that hold it or, failing that, of those that it runs across."""
    pieces = _pieces(quote)
    if not pieces:
        return []
    numbers = [number for number, sentence in enumerate(sentences, start=1) if _holds(sentence, pieces)]
    if not numbers:
        for number, neighbours in enumerate(pairwise(sentences), start=1):
            if _holds(" ".join(neighbours), pieces):
                numbers += [number, number + 1]
    return numbers


def _pieces(quote: str) -> list[str]:
    return list(filter(None, map(words_of, _ELLIPSIS.split(quote))))


def _holds(sentence: str, pieces: list[str]) -> bool:
    """As whole words or, since not all scripts use spaces, in their own case."""
    spaced = f" {sentence.casefold()} "
    return all(piece in sentence or f" {piece.casefold()} " in spaced for piece in pieces)
