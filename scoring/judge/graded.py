"""One call for a whole summary, which gives each place where a reader might stumble, with a probability."""

from collections import Counter
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

from scoring.judge import templates
from scoring.judge.graded_replies import Answer, read_marks
from scoring.judge.marks import JudgeMark
from scoring.judge.mending import ReadReply
from summarization.llm.json_replies import object_schema
from summarization.text.passages import find_in_markdown
from summarization.text.sentences import Span, numbered
from summarization.text.translation import gettext_noop

LABEL = gettext_noop("Graded: the whole summary in one call, with a probability for each annotation (recommended)")
HAS_PROBABILITIES = True
BATCH_SIZES = [100, 50, 25, 10]
OWN_SLOTS = [["numbered_summary"], ["numbered_summary", "source"]]


def build_template(settings: templates.PromptSettings) -> str:
    if not settings.protocol.is_coherence:
        return _for_protocol(settings)
    examples = settings.worked_examples()
    instructions = templates.prompt_part("graded").format(
        guidelines=settings.protocol.guidelines,
        conditions="\n".join(f"- {condition}" for condition in settings.protocol.conditions),
        types=settings.listed_types(),
        examples=f"\n{examples}\n" if examples else "",
        advice=templates.prompt_part("advice"),
    )
    return templates.literal(settings.with_language(instructions)) + "\n\n<summary>\n{numbered_summary}\n</summary>"


def _for_protocol(settings: templates.PromptSettings) -> str:
    protocol = settings.protocol
    levels = "".join(f"\n- {name}: {definition}" for name, definition in protocol.severities.items())
    more_fields = ""
    if protocol.shows_source:
        more_fields += (
            '- "evidence": a list of short quotes that show it, each copied exactly from the source; or none\n'
        )
    if levels:
        more_fields += '- "severity": one of the levels above\n'
    instructions = templates.prompt_part("graded_protocol").format(
        judges=protocol.judges,
        guidelines=protocol.guidelines,
        conditions_title=protocol.words.conditions,
        conditions="\n".join(f"- {condition}" for condition in protocol.conditions),
        types=settings.listed_types(),
        severities=f"\n\nThe levels of severity:{levels}" if levels else "",
        method=templates.prompt_part("with_source" if protocol.shows_source else "without_source"),
        more_fields=more_fields,
    )
    source = "\n\n<source>\n{source}\n</source>" if protocol.shows_source else ""
    return templates.literal(settings.with_language(instructions)) + source + "\n\n<text>\n{numbered_summary}\n</text>"


def reply_schema(
    type_names: Sequence[str], severities: Sequence[str] = (), *, evidence: bool = False
) -> dict[str, Any]:
    more: dict[str, Any] = {}
    if evidence:
        more["evidence"] = {"type": "array", "items": {"type": "string"}}
    if severities:
        more["severity"] = {"type": "string", "enum": list(severities)}
    # In this order, so that the question is written before its probability.
    fields = {
        "sentence_num": {"type": "integer"},
        "other_sentence_num": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "quote": {"type": "string"},
        "other_quote": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        **more,
        "question": {"type": "string"},
        "types": {"type": "array", "items": {"type": "string", "enum": list(type_names)}},
        "probability": {"type": "integer"},
    }
    return object_schema({"marks": {"type": "array", "items": object_schema(fields)}})


def show(text: str, sentences: Sequence[Sequence[int]]) -> str:
    return numbered([text[start:end] for start, end in sentences])


def fill(template: str, summary: str, asked: Mapping[int, str]) -> tuple[tuple[str, ...], str]:
    before, after = "", ""
    has_passed_slot = False
    for literal, slot, _, _ in Formatter().parse(template):
        if has_passed_slot:
            after += literal
        else:
            before += literal
        has_passed_slot = has_passed_slot or slot is not None
    shared = (before,) if before.strip() else ()
    if len(asked) == _count(summary):
        return shared, summary + after
    part = f"sentences {min(asked) + 1} to {max(asked) + 1}"
    return (*shared, summary + after), f"\n\nRead the whole summary, but list only the marks in {part}."


def read(reply: str, summary: str, asked: Mapping[int, str], type_names: Sequence[str]) -> ReadReply:
    sentences = [line.partition(" ")[2] for line in summary.split("\n")]
    mends: Counter[str] = Counter()
    found: dict[int, list[Answer]] = {index: [] for index in asked}
    for answer in read_marks(reply, sentences, asked, type_names, mends):
        # A mark that lies wholly in another part is that part's to give.
        if ends := [index for index in answer.quotes if index in asked]:
            found[ends[0]].append(answer)
    return ReadReply(found, mends)


def place(answers: Mapping[int, list[Answer]], text: str, sentences: Sequence[Sequence[int]]) -> list[JudgeMark]:
    """A mark that is given twice, or a pair that is given from both of its ends, becomes one."""
    merged: dict[object, Answer] = {}
    for answer in (answer for index in sorted(answers) for answer in answers[index]):
        is_pair = len(answer.quotes) == 2
        key = frozenset(answer.quotes) if is_pair else (*answer.quotes.items(), answer.question)
        weaker, stronger = sorted([answer, merged.get(key, answer)], key=lambda one: one.percent)
        quotes = {index: quote or weaker.quotes[index] for index, quote in stronger.quotes.items()}
        merged[key] = stronger._replace(quotes=quotes)
    marks = []
    for answer in merged.values():
        spans = sorted(_locate(quote, text, *sentences[index]) for index, quote in answer.quotes.items())
        mark = JudgeMark(spans, answer.question, answer.types, round(answer.percent / 100, 4))
        evidence = [{"start": None, "end": None, "quote": quote} for quote in answer.evidence]
        marks.append(mark._replace(severity=answer.severity, evidence=evidence or ()))
    return marks


def _count(summary: str) -> int:
    return summary.count("\n") + 1


def _locate(quote: str, text: str, start: int, end: int) -> Span:
    """Where the quote stands in its sentence. Else the sentence."""
    found = find_in_markdown(quote, text[start:end])
    return (start + found[0], start + found[1]) if found else (start, end)
