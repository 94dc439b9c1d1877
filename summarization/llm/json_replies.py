"""Asking for a list in JSON, until a reply can be used."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from summarization.llm.endpoint import usable_window
from summarization.llm.messages import Ask, CallFailed, Outcome, Reply, Request
from summarization.text.cleaning import storable
from summarization.text.tokens import Tokenizer
from summarization.text.translation import gettext as _

MAX_ATTEMPTS = 3
MAX_REPLY = 200_000  # characters
STRING = {"type": "string"}
INTEGER = {"type": "integer"}
BOOLEAN = {"type": "boolean"}
_OPENING = re.compile(r"[\[{]")

T = TypeVar("T")
Pairs = list[tuple[str, Any]]


class Unusable(Exception):
    """The reply's meaning is not plain. The message says why."""


class JsonPrompt(NamedTuple):
    step: str
    text: str
    fields: dict[str, Any]  # of the reply's object, each with its schema
    reply_tokens: int


@dataclass
class JsonAsker:
    tokenizer: Tokenizer
    context_window: int
    temperature: float | None = None
    effort: str = ""
    failed_steps: list[str] = field(default_factory=list)  # whose replies must not be replayed

    def overhead(self, template: str) -> int:
        return self.tokenizer.count(template.format_map(defaultdict(str))) + 12

    def room(self, template: str, reply_tokens: int) -> int:
        """The tokens left for a template's slots, with a sixteenth of the window kept for reasoning."""
        free = usable_window(self.context_window) - self.context_window // 16
        return free - self.overhead(template) - reply_tokens

    def fits(self, prompt: JsonPrompt) -> bool:
        return self.tokenizer.count(prompt.text) <= self.room("", prompt.reply_tokens)

    def request(self, prompt: JsonPrompt, attempt: int = 1) -> Request:
        tokens = self.tokenizer.count(prompt.text)
        if tokens + prompt.reply_tokens > usable_window(self.context_window):
            message = _("The prompt takes {tokens} tokens, too many for a window of {window}.")
            raise CallFailed(message.format(tokens=tokens, window=self.context_window))
        return Request(
            prompt.step,
            prompt.text,
            tokens,
            prompt.reply_tokens,
            attempt=attempt,
            temperature=self.temperature,
            schema=object_schema(prompt.fields),
            effort=self.effort,
            boost=4 ** (attempt - 1),
        )

    async def ask(self, ask: Ask, prompt: JsonPrompt, read: Callable[[dict[str, Any]], T]) -> T:
        """`read` takes the reply's object, and may raise `Unusable`."""
        reason = ""
        for attempt in range(1, MAX_ATTEMPTS + 1):
            reply = await ask(self.request(prompt, attempt))
            try:
                return read(_object_in(reply, prompt.fields))
            except Unusable as fault:
                reason = str(fault)
        self.failed_steps.append(prompt.step)
        message = _("No usable reply to “{step}” in {count} tries. {reason}")
        raise CallFailed(message.format(step=prompt.step, count=MAX_ATTEMPTS, reason=reason))


async def all_of(calls: Iterable[Awaitable[T]]) -> list[T]:
    """Every call ends before any failure is raised, and a stop of the run goes before a failure."""
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, CallFailed))
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def list_schema(items: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": items}


def json_values(reply: str, build_object: Callable[[Pairs], Any]) -> Iterator[Any]:
    """The objects and lists in a reply, in code fences or among prose."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=build_object)
    position = 0
    for _attempt in range(200):
        opening = _OPENING.search(reply, position)
        if not opening:
            return
        try:
            value, position = decoder.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
            continue
        yield value


def take(entry: Any, key: str, kind: type[T]) -> T:
    value = entry.get(key) if isinstance(entry, dict) else None
    if type(value) is not kind:
        raise Unusable(_("“{key}” is missing from the reply, or is of the wrong kind.").format(key=key))
    return value


def take_text(entry: Any, key: str) -> str:
    """On one line. Null stands for no text."""
    if isinstance(entry, dict) and entry.get(key, "") is None:
        return ""
    return " ".join(storable(take(entry, key, str)).split())


def take_list(entry: Any, key: str, kind: type[T]) -> list[T]:
    return [take({key: item}, key, kind) for item in take(entry, key, list)]


def take_texts(entry: Any, key: str) -> list[str]:
    """Without empty ones."""
    texts = [take_text({key: item}, key) for item in take(entry, key, list)]
    return list(filter(None, texts))


def _object_in(reply: Reply, fields: dict[str, Any]) -> dict[str, Any]:
    if reply.outcome == Outcome.REFUSED:
        raise Unusable(_("The model refused."))
    if reply.outcome != Outcome.OK or len(reply.text) > MAX_REPLY:
        raise Unusable(_("The reply was cut off."))
    values = json_values(reply.text, _without_clashes)
    found = [value for value in values if isinstance(value, dict) and value.keys() >= fields.keys()]
    if not found or any(value != found[0] for value in found):
        raise Unusable(_("The reply could not be read: “{reply}”").format(reply=reply.text[:200]))
    return found[0]


def _without_clashes(pairs: Pairs) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key.strip().lower(), value) != value:
            message = _("The key “{key}” is given twice, with different values.")
            raise Unusable(message.format(key=storable(key[:40])))
    return fields
