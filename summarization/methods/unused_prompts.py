"""Which prompts made a system's summaries. A short book is never merged or updated, so some may have made none."""

import re
from collections.abc import Iterable, Mapping

from summarization.methods.prompts import built_in_prompt, in_language

# By the name of the step. The first merge of a level has no earlier one as its context.
_PROMPTS_OF_STEPS = {
    r"chunk \d+": "chunk",
    r"merge \d+\.1": "merge",
    r"merge \d+\.(?!1$)\d+": "merge_with_context",
    r"start": "start",
    r"update \d+( again)?": "update",
    r"compress \d+": "compress",
    r"whole book": "whole_book",
}


def edited_prompts(prompts: Mapping[str, str], language: str) -> list[str]:
    edited = []
    for name, template in prompts.items():
        if in_language(template, language) != in_language(built_in_prompt(name), language):
            edited.append(name)
    return edited


def prompts_of_steps(steps: Iterable[str]) -> set[str]:
    """The clean-up is left out, because its step is not always kept."""
    used: set[str] = set()
    for step in steps:
        used.update(prompt for pattern, prompt in _PROMPTS_OF_STEPS.items() if re.fullmatch(pattern, step))
    return used
