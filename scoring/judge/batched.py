"""Yes or no on ten sentences a call."""

from collections.abc import Sequence
from typing import Any

from scoring.judge import templates, yes_or_no
from summarization.llm.json_replies import object_schema
from summarization.text.translation import gettext_noop

LABEL = gettext_noop("Batched: ten sentences in each call, which costs much less than one at a time")
HAS_PROBABILITIES = False
BATCH_SIZES = [10]
OWN_SLOTS = [["sentences", "summary"]]

show, fill, read, place = yes_or_no.show, yes_or_no.fill, yes_or_no.read, yes_or_no.place


def build_template(settings: templates.PromptSettings) -> str:
    instructions = yes_or_no.instructions(settings, templates.prompt_part("batched"))
    return instructions + "\n\n<summary>\n{summary}\n</summary>\n\nThe sentences to judge:\n{sentences}"


def reply_schema(type_names: Sequence[str]) -> dict[str, Any]:
    verdict = object_schema({"sentence_num": {"type": "integer"}, **yes_or_no.verdict_fields(type_names)})
    return object_schema({"verdicts": {"type": "array", "items": verdict}})
