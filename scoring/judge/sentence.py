"""The paper's judge: yes or no on one sentence a call."""

from collections.abc import Sequence
from typing import Any

from scoring.judge import templates, yes_or_no
from summarization.llm.json_replies import object_schema
from summarization.text.translation import gettext_noop

LABEL = gettext_noop("Sentence: one sentence in each call, as in the BooookScore paper")
HAS_PROBABILITIES = False
BATCH_SIZES = [1]
OWN_SLOTS = [["", ""], ["0", "1"], ["sentence", "summary"]]

show, fill, read, place = yes_or_no.show, yes_or_no.fill, yes_or_no.read, yes_or_no.place


def build_template(settings: templates.PromptSettings) -> str:
    instructions = yes_or_no.instructions(settings, templates.prompt_part("sentence"))
    return instructions + "\n\n<summary>\n{summary}\n</summary>\n\nThe sentence to judge:\n{sentence}"


def reply_schema(type_names: Sequence[str]) -> dict[str, Any]:
    return object_schema(yes_or_no.verdict_fields(type_names))
