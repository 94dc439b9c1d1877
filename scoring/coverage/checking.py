"""Having a model say which key events one summary tells."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from scoring.judge.templates import prompt_part
from summarization.llm import json_replies as replies
from summarization.llm.json_replies import JsonAsker, JsonPrompt, Unusable
from summarization.llm.messages import Ask
from summarization.models import Summary
from summarization.text.passages import find_words
from summarization.text.sentences import numbered, sentences_touched
from summarization.text.translation import gettext as _

ANSWER_TOKENS = 60
LONGEST_QUOTE = 2000  # characters
# The quote comes first, so that the model looks before it decides.
_ANSWER = {"event": replies.INTEGER, "quote": replies.STRING, "sentence": replies.INTEGER, "told": replies.BOOLEAN}


class Answer(NamedTuple):
    sentence: int | None = None  # from 0; none if the event is not told
    quote: str = ""


def checking_step(summary_id: int) -> str:
    """By which the ledger tells what one summary's check cost."""
    return f"summary {summary_id}"


def check_prompt(events: Sequence[str], summary: Summary) -> JsonPrompt:
    sentences = [summary.text[start:end] for start, end in summary.sentences]
    text = prompt_part("check_events").format(events=numbered(events), summary=numbered(sentences))
    fields = {"answers": replies.list_schema(replies.object_schema(_ANSWER))}
    return JsonPrompt(checking_step(summary.pk), text, fields, len(events) * ANSWER_TOKENS)


async def check_summary(asker: JsonAsker, events: Sequence[str], summary: Summary, ask: Ask) -> list[Answer]:
    """An answer for each event, in their order."""
    return await asker.ask(ask, check_prompt(events, summary), partial(_read, len(events), summary))


def _read(count: int, summary: Summary, reply: dict[str, Any]) -> list[Answer]:
    entries = replies.take_list(reply, "answers", dict)
    by_number = {replies.take(entry, "event", int): entry for entry in entries}
    numbers = range(1, count + 1)
    if len(entries) != count or by_number.keys() != set(numbers):
        raise Unusable(_("It does not answer once for each of the {count} events.").format(count=count))
    return [_answer(by_number[number], summary) for number in numbers]


def _answer(entry: dict[str, Any], summary: Summary) -> Answer:
    """The quote decides. Its number only chooses among the sentences that hold it."""
    if not replies.take(entry, "told", bool):
        return Answer()
    quote = replies.take_text(entry, "quote")[:LONGEST_QUOTE]
    if not quote:
        raise Unusable(_("It calls an event told, but gives no quote."))
    for index, (start, end) in enumerate(summary.sentences):
        if entry.get("sentence") == index + 1 and find_words(quote, summary.text[start:end]):
            return Answer(index, quote)
    span = find_words(quote, summary.text)
    touched = sentences_touched(summary.sentences, *span) if span else None
    return Answer(touched[0] if touched else None, quote)
