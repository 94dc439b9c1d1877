"""The judge's prompt: ours, built from a study's types, or a user's. Both are Python format strings."""

from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from annotation.protocols.base import Protocol


class Example(NamedTuple):
    """A summary that people annotated: each sentence with its questions and types, both empty if it is clean."""

    summary: str
    sentences: list[tuple[str, str, list[str]]]


class PromptSettings(NamedTuple):
    """What a study tells its readers, from which a prompt is made."""

    protocol: Protocol
    language: str = ""  # its English name, if it is not English
    examples: Sequence[Example] = ()

    def with_language(self, instructions: str) -> str:
        """A question in another language than people's would give the judge away in validation."""
        if not self.language:
            return instructions
        return f"{instructions}\n\nWrite every question in {self.language}. Keep quotes, keys and types as they are."

    def listed_types(self) -> str:
        lines = []
        for name, definition, example in self.protocol.types:
            lines.append(f"- {name}: {definition} Example: {example}" if example else f"- {name}: {definition}")
        return "\n".join(lines)

    def worked_examples(self) -> str:
        return "\n\n".join(map(_worked, self.examples))


def literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _worked(example: Example) -> str:
    verdicts = (
        f'- "{sentence}" ' + (f"Confusing. {questions} Types: {', '.join(types)}." if questions else "Not confusing.")
        for sentence, questions, types in example.sentences
    )
    return f"Here is a worked example.\n\n<example>\n{example.summary}\n</example>\n\n" + "\n".join(verdicts)


def prompt_part(name: str) -> str:
    return (files("scoring") / "prompts" / f"{name}.txt").read_text(encoding="utf-8").strip()
