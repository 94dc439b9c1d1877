"""Prompt templates: the built-in ones, and the check on edited ones."""

import re
from collections.abc import Iterable
from importlib.resources import files
from string import Formatter

from summarization.errors import Refused
from summarization.text.languages import english_name
from summarization.text.translation import gettext as _

_OPTIONAL_SLOTS = {"words", "fewest_words"}


def built_in_prompt(name: str) -> str:
    return (files("summarization") / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()


def slots_of(template: str) -> list[str]:
    """The names in a template's braces, in order; a bare `{}` has the empty name."""
    try:
        fields = [field for field in Formatter().parse(template) if field[1] is not None]
    except ValueError as error:
        message = _("The prompt has a stray brace ({error}). Write {opening} and {closing} for literal ones.")
        raise Refused(message.format(error=error, opening="{{", closing="}}")) from None
    # A format or a conversion stays in the name, so that it matches no known slot.
    return [f"{name}{'!' + kind if kind else ''}{':' + spec if spec else ''}" for _text, name, spec, kind in fields]


def check_slots(name: str, template: str, slots: set[str]) -> None:
    found = slots_of(template)
    if unknown := set(found) - slots:
        message = _("The {name} prompt has no slot {unknown}. Its slots are {slots}.")
        raise Refused(message.format(name=name, unknown=braced(unknown), slots=braced(slots)))
    if wrong := [slot for slot in slots - _OPTIONAL_SLOTS if found.count(slot) != 1]:
        raise Refused(_("The {name} prompt must contain {slots} exactly once.").format(name=name, slots=braced(wrong)))


def braced(slots: Iterable[str]) -> str:
    return ", ".join(f"{{{slot[:40]}}}" for slot in sorted(slots))


def in_language(template: str, language: str) -> str:
    """The built-in prompts ask for the book's language. Any other gets a last line."""
    if not language:
        return template
    name = english_name(language) or "English"
    changed, count = re.subn(r"in the (?:same language|language of the \w+)", f"in {name}", template)
    names_it = count or re.search(rf"\bin {re.escape(name)}\b", template)  # as an exported prompt may
    return changed if names_it else f"{template}\n\nWrite in {name}."
