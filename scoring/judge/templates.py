"""The judge's prompt: ours, built from a study's types, or a user's. Both are Python format strings."""

from collections.abc import Sequence
from importlib.resources import files
from string import Formatter
from typing import Any, NamedTuple

from summarization.errors import Refused
from summarization.methods.prompts import slots_of

_SLOTS = {"sentence": (["", ""], ["0", "1"], ["sentence", "summary"]), "batched": (["sentences", "summary"],)}
_ENDINGS = {
    "sentence": "\n\n<summary>\n{summary}\n</summary>\n\nThe sentence to judge:\n{sentence}",
    "batched": "\n\n<summary>\n{summary}\n</summary>\n\nThe sentences to judge:\n{sentences}",
}


class TypeText(NamedTuple):
    name: str
    definition: str
    example: str


class Example(NamedTuple):
    """A summary that people annotated: each sentence with its questions and types, both empty if it is clean."""

    summary: str
    sentences: list[tuple[str, str, list[str]]]


def build_template(mode: str, conditions: Sequence[str], types: Sequence[TypeText], examples: Sequence[Example]) -> str:
    names = {error_type.name for error_type in types}

    def labelled(*wanted: str) -> str:
        return f" Types: {', '.join(wanted)}." if names.issuperset(wanted) else ""

    own = _part("examples").format(
        omissions=labelled("entity omission", "causal omission"), contradiction=labelled("inconsistency")
    )
    instructions = _part("judge").format(
        conditions="\n".join(f"{number}. {condition}" for number, condition in enumerate(conditions, start=1)),
        types="\n".join(f"- {t.name}: {t.definition}" + (f" Example: {t.example}" if t.example else "") for t in types),
        examples="\n\n".join(map(_worked, examples)) or own,
        reply_format=_part(mode),
    )
    return instructions.replace("{", "{{").replace("}", "}}") + _ENDINGS[mode]


def mode_of(template: str) -> str:
    slots = sorted(slots_of(template))
    for mode, shapes in _SLOTS.items():
        if slots in shapes:
            return mode
    raise Refused(
        "The prompt needs either two bare {} slots (summary, sentence), or {summary} and {sentences}, and no others. "
        "Write {{ and }} for literal braces."
    )


def fill(template: str, summary: str, sentences: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """The prompt as the parts that other calls share (all of the run's, then this summary's), and the rest."""
    flat = [" ".join(sentence.split()) for sentence in sentences]
    numbered = "\n".join(f"{number}. {sentence}" for number, sentence in enumerate(flat, start=1))
    bare = iter(("summary", "sentence"))
    parts, varies = [""], False
    for literal, field, _, _ in Formatter().parse(template):
        parts[-1] += literal
        if field is not None:
            name = {"0": "summary", "1": "sentence"}.get(field, field) or next(bare)
            if not varies and parts[-1].strip():
                parts.append("")
            varies = varies or name != "summary"
            parts[-1] += {"summary": summary, "sentence": sentences[0], "sentences": numbered}[name]
    return tuple(parts[:-1]), parts[-1]


def reply_schema(mode: str, type_names: Sequence[str]) -> dict[str, Any]:
    verdict = {
        "confusing": {"type": "boolean"},
        "questions": {"type": "string"},
        "types": {"type": "array", "items": {"type": "string", "enum": list(type_names)}},
    }
    if mode == "sentence":
        return _object(verdict)
    return _object({"verdicts": {"type": "array", "items": _object({"sentence_num": {"type": "integer"}, **verdict})}})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _worked(example: Example) -> str:
    verdicts = (
        f'- "{sentence}" ' + (f"Confusing. {questions} Types: {', '.join(types)}." if questions else "Not confusing.")
        for sentence, questions, types in example.sentences
    )
    return f"Here is a worked example.\n\n<example>\n{example.summary}\n</example>\n\n" + "\n".join(verdicts)


def _part(name: str) -> str:
    return (files("scoring") / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()
