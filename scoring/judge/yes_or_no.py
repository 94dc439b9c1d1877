"""What the kinds of judge that say yes or no to each sentence share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

from scoring.judge import templates
from scoring.judge.marks import JudgeMark
from scoring.judge.mending import ReadReply
from scoring.judge.replies import Verdict, read_verdicts
from summarization.text.sentences import numbered


def instructions(settings: templates.PromptSettings, reply_format: str) -> str:
    """A judge is recognized by its prompt's text, so a changed word here would have every run pay again."""
    names = {error_type.name for error_type in settings.protocol.types}

    def labelled(*wanted: str) -> str:
        return f" Types: {', '.join(wanted)}." if names.issuperset(wanted) else ""

    own = templates.prompt_part("examples").format(
        omissions=labelled("entity omission", "causal omission"), contradiction=labelled("inconsistency")
    )
    text = templates.prompt_part("judge").format(
        conditions="\n".join(
            f"{number}. {condition}" for number, condition in enumerate(settings.protocol.conditions, start=1)
        ),
        types=settings.listed_types(),
        examples=settings.worked_examples() or own,
        reply_format=reply_format,
    )
    return templates.literal(settings.with_language(text))


def verdict_fields(type_names: Sequence[str]) -> dict[str, Any]:
    return {
        "confusing": {"type": "boolean"},
        "questions": {"type": "string"},
        "types": {"type": "array", "items": {"type": "string", "enum": list(type_names)}},
    }


def show(text: str, sentences: Sequence[Sequence[int]]) -> str:
    return text


def fill(template: str, summary: str, asked: Mapping[int, str]) -> tuple[tuple[str, ...], str]:
    """The prompt as the parts that other calls share (all of the run's, then this summary's), and the rest."""
    sentences = list(asked.values())
    texts = {"summary": summary, "sentence": sentences[0], "sentences": numbered(sentences)}
    bare = iter(("summary", "sentence"))
    parts, varies = [""], False
    for literal, field, _, _ in Formatter().parse(template):
        parts[-1] += literal
        if field is not None:
            name = {"0": "summary", "1": "sentence"}.get(field, field) or next(bare)
            if not varies and parts[-1].strip():
                parts.append("")
            varies = varies or name != "summary"
            parts[-1] += texts[name]
    return tuple(parts[:-1]), parts[-1]


def read(reply: str, summary: str, asked: Mapping[int, str], type_names: Sequence[str]) -> ReadReply:
    indexes = list(asked)
    mends: Counter[str] = Counter()
    verdicts = read_verdicts(reply, list(asked.values()), type_names, mends)
    return ReadReply({indexes[place]: verdict for place, verdict in verdicts.items()}, mends)


def place(answers: Mapping[int, Verdict], text: str, sentences: Sequence[Sequence[int]]) -> list[JudgeMark]:
    marks = []
    for index, verdict in sorted(answers.items()):
        if verdict.confusing:
            start, end = sentences[index]
            marks.append(JudgeMark([(start, end)], verdict.questions, verdict.types))
    return marks
