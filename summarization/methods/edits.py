"""Changes to a summary's sentences: reading them from a reply, and making them."""

from collections.abc import Iterable, Sequence
from typing import Any, NotRequired, TypedDict

from summarization.llm import json_replies as replies
from summarization.llm.json_replies import Unusable
from summarization.text.translation import gettext as _

UNSUPPORTED, TOO_LONG, TOO_SHORT = "unsupported", "too_long", "too_short"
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
    edited: list[int] = []
    for entry in replies.take_list(reply, "changes", dict):
        numbers = sorted(set(replies.take_list(entry, "questions", int)))
        if not numbers or numbers[0] < 1 or numbers[-1] > question_count:
            raise Unusable(_("A change names no question, or one that was not asked."))
        edits = [_edit(given, len(sentences)) for given in replies.take_list(entry, "edits", dict)]
        edits = [edit for edit in edits if edit["text"].split() != sentences[edit["sentence"]].split()]
        edits.sort(key=lambda edit: edit["sentence"])
        edited += [edit["sentence"] for edit in edits]
        if edits:
            changes.append(Change(questions=[number - 1 for number in numbers], edits=edits))
    if len(set(edited)) < len(edited):
        raise Unusable(_("Two edits are to the same sentence."))
    return changes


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
    left = before.removeprefix(before.rstrip())
    right = after.removesuffix(after.lstrip())
    gap = max(left, right, key=lambda space: space.count("\n"))
    return before.rstrip() + gap + after.lstrip()
