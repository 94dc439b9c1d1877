"""Prompt templates: the built-in ones, and the check on edited ones."""

from collections.abc import Iterable
from importlib.resources import files
from string import Formatter

from summarization.errors import Refused

SLOTS = {
    "chunk": {"text", "words"},
    "merge": {"summaries", "words"},
    "merge_with_context": {"context", "summaries", "words"},
    "start": {"text", "words"},
    "update": {"summary", "text", "words"},
    "compress": {"summary", "fewest_words", "words"},
    "clean_up": {"summary", "words"},
}
_OPTIONAL_SLOTS = {"words", "fewest_words"}


def built_in_prompt(name: str) -> str:
    return (files("summarization") / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()


def slots_of(template: str) -> list[str]:
    """The names in a template's braces, in order; a bare `{}` has the empty name."""
    try:
        fields = [field for field in Formatter().parse(template) if field[1] is not None]
    except ValueError as error:
        raise Refused(f"The prompt has a stray brace ({error}). Write {{{{ and }}}} for literal ones.") from None
    # A format or a conversion stays in the name, so that it matches no known slot.
    return [f"{name}{'!' + kind if kind else ''}{':' + spec if spec else ''}" for _, name, spec, kind in fields]


def check_prompt(name: str, template: str) -> None:
    found = slots_of(template)
    if unknown := set(found) - SLOTS[name]:
        raise Refused(f"The {name} prompt cannot fill {_braced(unknown)}. Its slots are {_braced(SLOTS[name])}.")
    if wrong := [slot for slot in SLOTS[name] - _OPTIONAL_SLOTS if found.count(slot) != 1]:
        raise Refused(f"The {name} prompt must hold {_braced(wrong)} exactly once.")


def _braced(slots: Iterable[str]) -> str:
    return ", ".join(f"{{{slot[:40]}}}" for slot in sorted(slots))
