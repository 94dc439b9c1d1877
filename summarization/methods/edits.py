"""Changes to a summary's sentences: reading them from a reply, and making them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NotRequired, TypedDict

from summarization.llm import json_replies as replies
from summarization.llm.json_replies import Unusable
from summarization.text.markup import without_markup
from summarization.text.translation import gettext as _

UNSUPPORTED, TOO_LONG, TOO_SHORT = "unsupported", "too_long", "too_short"
OVERLAPS, BREAKS_MARKUP = "overlaps", "breaks_markup"
_MARKER = r"^[ \t]*(?:[-*+•>]|\d{1,3}[.)])[ \t]+"  # of a list item or a quotation
_EDIT = replies.object_schema({"sentence": replies.INTEGER, "text": replies.STRING})
_CHANGE = {"questions": replies.list_schema(replies.INTEGER), "edits": replies.list_schema(_EDIT)}
REPLY_FIELDS = {"changes": replies.list_schema(replies.object_schema(_CHANGE))}

Sentences = Sequence[Sequence[int]]


class Edit(TypedDict):
    sentence: int  # from 0
    text: str  # that takes its place; empty if it is deleted


class Change(TypedDict):
    """It is made whole or not at all, so that a sentence that moves is never just deleted."""

    questions: list[int]  # from 0
    edits: list[Edit]
    rejected: NotRequired[str]  # why it was not made
    unsupported: NotRequired[list[str]]


def read_changes(sentences: Sequence[str], question_count: int, reply: dict[str, Any]) -> list[Change]:
    changes = []
    for entry in replies.take_list(reply, "changes", dict):
        numbers = sorted(set(replies.take_list(entry, "questions", int)))
        if not numbers or numbers[0] < 1 or numbers[-1] > question_count:
            raise Unusable(_("A change names no question, or one that was not asked."))
        edits = [_edit(given, len(sentences)) for given in replies.take_list(entry, "edits", dict)]
        edits = [edit for edit in edits if edit["text"].split() != sentences[edit["sentence"]].split()]
        edits.sort(key=lambda edit: edit["sentence"])
        if edits:
            changes.append(Change(questions=[number - 1 for number in numbers], edits=edits))
    if overlap(changes):
        raise Unusable(_("Two edits are to the same sentence."))
    return changes


def editable(text: str, sentences: Sentences) -> Sentences:
    """Without a list item's marker, which belongs to the line."""
    markers = [marker.span() for marker in re.finditer(_MARKER, text, re.M)]
    spans = []
    for start, end in sentences:
        past_marker = (last for first, last in markers if first <= start < last < end)
        spans.append((next(past_marker, start), end))
    return spans


def overlap(changes: Iterable[Change]) -> bool:
    edited = [edit["sentence"] for change in changes for edit in change["edits"]]
    return len(set(edited)) < len(edited)


def breaks_markup(old: str, new: str) -> bool:
    """As when an edit takes away one end of a bold passage."""
    before, after = without_markup(old), without_markup(new)
    return any(after.count(mark) > before.count(mark) for mark in "*_`")


def apply_changes(text: str, sentences: Sentences, changes: Iterable[Change]) -> str:
    """From the end, so that the offsets of the rest hold."""
    edits = [edit for change in changes for edit in change["edits"]]
    for edit in sorted(edits, key=lambda edit: -edit["sentence"]):
        start, end = sentences[edit["sentence"]]
        before, after = text[:start], text[end:]
        text = before + edit["text"] + after if edit["text"] else _joined(before, after)
    return text.strip()


def _edit(entry: dict[str, Any], sentence_count: int) -> Edit:
    number = replies.take(entry, "sentence", int)
    if not 1 <= number <= sentence_count:
        raise Unusable(_("There is no sentence {number}.").format(number=number))
    return Edit(sentence=number - 1, text=replies.take_text(entry, "text"))


def _joined(before: str, after: str) -> str:
    """Around a deleted sentence. A paragraph break on either side of it stays."""
    right = after.removesuffix(after.lstrip())
    if marker := re.search(rf"{_MARKER}\Z", before, re.M):
        if after.strip() and "\n" not in right:
            return before + after.lstrip()
        before = before[: marker.start()]  # nothing is left of its item
    left = before.removeprefix(before.rstrip())
    gap = max(left, right, key=lambda space: space.count("\n"))
    return before.rstrip() + gap + after.lstrip()
