"""Reading a graded judge's reply: all of it or none, since leaving out a mark would call its sentence clean."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import islice
from typing import Any, NamedTuple

from scoring.judge.mending import Mend, Unreadable
from scoring.judge.numbering import Reference, find_sentences, unclear
from scoring.judge.replies import as_text, as_texts, json_values
from scoring.judge.spelling import read_types
from summarization.text.cleaning import normalize
from summarization.text.translation import gettext as _

MOST_EVIDENCE = 10
SEVERAL = 3  # marks
_KEY = re.compile(r'"marks"\s*:', re.IGNORECASE)
_BARE_LIST = re.compile(r"\s*(?:```\w*\s*)?(\[.*\])[\s`]*", re.DOTALL)
_NUMBER = re.compile(r"([0-9]{1,6})(?:\.0?)?")
_PROBABILITY = re.compile(r"(\d{1,3}(?:\.\d*)?|\.\d+) ?%?")


class Answer(NamedTuple):
    """A mark as the model meant it."""

    quotes: dict[int, str]  # by sentence
    question: str
    types: tuple[str, ...]
    percent: float
    severity: str = ""
    evidence: tuple[str, ...] = ()


def read_marks(
    reply: str, sentences: Sequence[str], asked: Container[int], type_names: Sequence[str], mends: Counter[str]
) -> list[Answer]:
    """Raises `Unreadable`."""
    entries = _entries(reply, mends)
    percents = _percents([str(entry.get("probability")).strip() for entry in entries], mends)
    references = [_references(entry) for entry in entries]
    indexes = iter(find_sentences([reference for own in references for reference in own], sentences, mends))
    answers = []
    for entry, own, percent in zip(entries, references, percents, strict=True):
        quotes = _quotes(own, list(islice(indexes, len(own))), asked)
        question = as_text(entry.get("question"), " ")
        types = as_texts(entry.get("types", entry.get("type")))
        if question is None or types is None:
            raise Unreadable
        known_types = read_types(types, type_names, mends)
        severity = str(entry.get("severity") or "").strip()
        answers.append(Answer(quotes, question, known_types, percent, severity, _evidence(entry.get("evidence"))))
    return answers


def _quotes(references: list[Reference], indexes: list[int], asked: Container[int]) -> dict[int, str]:
    """By sentence. A correction must neither join the two ends of a pair, nor lose a mark to another part."""
    numbered = {reference.number - 1 for reference in references}
    joins_a_pair = len(set(indexes)) < len(numbered)
    leaves_the_part = any(index in asked for index in numbered) and not any(index in asked for index in indexes)
    if joins_a_pair or leaves_the_part:
        raise unclear(references[0])
    quotes: dict[int, str] = {}
    for index, reference in zip(indexes, references, strict=True):
        quotes.setdefault(index, reference.quote)
    return quotes


def _entries(reply: str, mends: Counter[str]) -> list[dict[str, Any]]:
    """The reply must hold exactly one list of marks."""
    if bare := _BARE_LIST.fullmatch(reply):
        reply = f'{{"marks": {bare[1]}}}'
    lists = [value["marks"] for value in json_values(reply, mends) if isinstance(value, dict) and "marks" in value]
    has_a_broken_one = len(_KEY.findall(reply)) > len(lists)
    if not lists or has_a_broken_one or any(other != lists[0] for other in lists):
        raise Unreadable
    entries = lists[0]
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise Unreadable
    return entries


def _percents(given: list[str], mends: Counter[str]) -> list[float]:
    """One scale must fit them all. A bare 1 is certain on one scale and next to nothing on the other."""
    values = []
    has_percents = has_fractions = False
    for written in given:
        number = _PROBABILITY.fullmatch(written)
        if not number or float(number[1]) > 100:
            raise Unreadable(_("“{value}” is not a probability from 0 to 100.").format(value=written[:20]))
        value = float(number[1])
        values.append(value)
        if value > 1 or written.endswith("%"):
            has_percents = True
        elif value and "." in written:
            has_fractions = True
    if has_percents == has_fractions and any(values):
        raise Unreadable(_("It is unclear whether the probabilities are out of 1 or out of 100."))
    if has_percents and _could_be_out_of_ten(given, values):
        raise Unreadable(_("It is unclear whether the probabilities are out of 10 or out of 100."))
    if not has_fractions:
        return values
    mends[Mend.SCALE] += len(values)
    return [100 * value for value in values]


def _could_be_out_of_ten(given: list[str], values: list[float]) -> bool:
    """One or two very faint doubts are likelier than the wrong scale, and failing them would lower the score."""
    if max(values) > 10 or any(written.endswith("%") for written in given):
        return False
    has_decimals = any(value % 1 for value in values)
    has_several_odd_values = len(values) >= SEVERAL and any(value % 5 for value in values)
    return has_decimals or has_several_odd_values


def _references(entry: dict[str, Any]) -> list[Reference]:
    """One, or two for a pair."""
    first = Reference(_number(entry.get("sentence_num")), str(entry.get("quote") or ""))
    other_number = entry.get("other_sentence_num")
    other_quote = str(entry.get("other_quote") or "")
    has_quote = as_text(other_quote, "") != ""
    has_number = as_text(other_number, "") != "" and str(other_number) not in ("-1", "False")
    if not has_number:
        return [first, Reference(first.number, other_quote)] if has_quote else [first]
    second = Reference(_number(other_number), other_quote)
    return [first, second] if second.number or has_quote else [first]  # some models write 0 for "none"


def _number(given: Any) -> int:
    digits = _NUMBER.fullmatch(str(given).strip())
    if not digits:
        raise Unreadable(_("“{value}” is not a sentence’s number.").format(value=str(given)[:20]))
    return int(digits[1])


def _evidence(given: Any) -> tuple[str, ...]:
    listed = given if isinstance(given, list) else [given]
    quotes = [normalize(quote) for quote in listed if isinstance(quote, str)]
    return tuple(dict.fromkeys(filter(None, quotes)))[:MOST_EVIDENCE]
