"""A revision as its page shows it: each change, word by word, beside the questions that caused it."""

import re
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from scoring.models import Revision
from summarization.methods.edits import Change, editable

# With the spaces before it: a word, a punctuation mark, or one character of a script that has no spaces.
_TOKEN = re.compile(r"\s*(?:[,.;:!?\u3001-\u30ff\u3400-\u9fff]|[^\s,.;:!?\u3001-\u30ff\u3400-\u9fff]+)")


class Piece(NamedTuple):
    kind: str  # "same", "removed" or "added"
    text: str


class Row(NamedTuple):
    questions: list[dict[str, Any]]  # each with its answer
    edits: list[list[Piece]]
    rejected: str = ""
    unsupported: tuple[str, ...] = ()


def rows_of(revision: Revision) -> list[Row]:
    """The changes that were made, those that were not, and then the questions that led to none."""
    asked = [
        question | {"answer": answer} for question, answer in zip(revision.questions, revision.answers, strict=True)
    ]
    changes: list[Change] = sorted(
        revision.changes, key=lambda change: ("rejected" in change, change["edits"][0]["sentence"])
    )
    original = revision.original
    sentences = editable(original.text, revision.sentences)
    rows = []
    for change in changes:
        edits = []
        for edit in change["edits"]:
            start, end = sentences[edit["sentence"]]
            edits.append(word_diff(original.text[start:end], edit["text"]))
        questions = [asked[index] for index in change["questions"]]
        rows.append(Row(questions, edits, change.get("rejected", ""), tuple(change.get("unsupported", ()))))
    dealt_with = {index for change in changes for index in change["questions"]}
    return rows + [Row([question], []) for index, question in enumerate(asked) if index not in dealt_with]


def word_diff(old: str, new: str) -> list[Piece]:
    before, after = _TOKEN.findall(f" {old}"), _TOKEN.findall(f" {new}")
    pieces = []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        removed, added = "".join(before[start:end]), "".join(after[new_start:new_end])
        if tag == "equal":
            pieces.append(Piece("same", added))
        else:
            pieces += [Piece("removed", removed), Piece("added", added)]
    return [piece for piece in pieces if piece.text]
