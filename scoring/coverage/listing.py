"""Having a model list a book's key events: from its text or, without one, from its summaries."""

import asyncio
import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from annotation.models.coverage import LONGEST_EVENT, MOST_EVENTS
from scoring.judge.templates import prompt_part
from summarization.llm import json_replies as replies
from summarization.llm.json_replies import JsonAsker, JsonPrompt, Unusable, all_of
from summarization.llm.messages import Ask, CallFailed
from summarization.methods.recipe import Workload
from summarization.text.chunks import split_chunks
from summarization.text.cleaning import count_words
from summarization.text.passages import find_words
from summarization.text.sentences import Span, numbered
from summarization.text.translation import gettext as _

LISTING_STEP, CHOOSING_STEP = "events", "choice"
EVENTS = 16
FEWEST_IN_A_PART = 3  # to ask for
FEWEST_QUOTED = 2 / 3  # of a reply's events. With fewer, the list would have holes
BOOK_WORDS_PER_EVENT = 500  # at most, for this and the next
SUMMARY_WORDS_PER_EVENT = 80
EVENT_TOKENS = 30
QUOTED_EVENT_TOKENS = 90
SMALLEST_PART = 500  # tokens
_QUOTED_EVENTS = {
    "events": replies.list_schema(replies.object_schema({"quote": replies.STRING, "event": replies.STRING}))
}


class Event(NamedTuple):
    text: str
    position: float
    quote: str = ""


class Listed(NamedTuple):
    events: list[Event]
    unquoted: int = 0  # left out, as their quotes are not in the book


def evenly_spread(texts: Sequence[str]) -> list[Event]:
    """Pooled events have an order, but no place in the book."""
    return [Event(text, (index + 0.5) / len(texts)) for index, text in enumerate(texts)]


@dataclass(frozen=True)
class Lister:
    asker: JsonAsker
    language: str = ""  # of the events, by name. If empty, that of the text

    async def from_book(self, book: str, ask: Ask) -> Listed:
        parts = await asyncio.to_thread(split_chunks, book, self._part_size(), self.asker.tokenizer)
        prompts = [self._part_prompt(book, parts, index) for index in range(len(parts))]
        found = await all_of(
            self.asker.ask(ask, prompt, partial(_read_quoted, book, part))
            for prompt, part in zip(prompts, parts, strict=True)
        )
        events = _distinct(sorted((event for own in found for event in own.events), key=lambda event: event.position))
        if len(events) < _fewest_for(count_words(book) // BOOK_WORDS_PER_EVENT):
            self.asker.failed_steps += [prompt.step for prompt in prompts]
            problem = _(
                "The model found too few events in the book: {count}. If this happens again, try another model."
            )
            raise CallFailed(problem.format(count=len(events)))
        return Listed(await self._choose(events, ask), sum(own.unquoted for own in found))

    async def from_summaries(self, summaries: Sequence[str], ask: Ask) -> Listed:
        """Those that do not fit one call follow in the next, beside the list so far."""
        fewest = _fewest_for(max(map(count_words, summaries)) // SUMMARY_WORDS_PER_EVENT)
        events: list[str] = []
        groups = self._groups_of_summaries(summaries)
        for number, group in enumerate(groups, start=1):
            accounts = ["\n".join(events), *group] if events else group
            tagged = "\n\n".join(f"<account>\n{account}\n</account>" for account in accounts)
            language = self.language or "the language of the accounts"
            text = prompt_part("events_in_summaries").format(summaries=tagged, count=EVENTS, language=language)
            fields = {"events": replies.list_schema(replies.STRING)}
            prompt = JsonPrompt(f"{LISTING_STEP} {number}", text, fields, 2 * EVENTS * EVENT_TOKENS)
            events = await self.asker.ask(ask, prompt, partial(_read_pooled, fewest if number == len(groups) else 1))
        return Listed(evenly_spread(events))

    def workload_from_book(self, tokens: int) -> Workload:
        size = self._part_size()
        parts = 1 if tokens <= size else math.ceil(tokens / (size * 0.95))
        candidates = parts * _wanted_of_each(parts)
        read = tokens + parts * self.asker.overhead(prompt_part("events_in_book"))
        listing = Workload(parts, read, candidates * QUOTED_EVENT_TOKENS)
        if parts == 1:
            return listing
        choices = math.ceil(candidates * EVENT_TOKENS / self._room_to_choose())
        read = candidates * EVENT_TOKENS + choices * self.asker.overhead(prompt_part("choose_events"))
        return listing.plus(Workload(choices + (choices > 1), read, choices * 4 * EVENTS))

    def workload_from_summaries(self, summaries: Sequence[str]) -> Workload:
        calls = len(self._groups_of_summaries(summaries))
        read = sum(map(self.asker.tokenizer.count, summaries))
        read += calls * self.asker.overhead(prompt_part("events_in_summaries"))
        return Workload(calls, read, calls * EVENTS * EVENT_TOKENS)

    def _part_size(self) -> int:
        size = self.asker.room(prompt_part("events_in_book"), EVENTS * QUOTED_EVENT_TOKENS)
        if size < SMALLEST_PART:
            raise self._too_small()
        return size

    def _part_prompt(self, book: str, parts: list[Span], index: int) -> JsonPrompt:
        start, end = parts[index]
        count = _wanted_of_each(len(parts))
        what = "the whole book" if len(parts) == 1 else f"part {index + 1} of {len(parts)}"
        language = self.language or "the language of the text"
        text = prompt_part("events_in_book").format(
            what=what, text=book[start:end].strip(), count=count, language=language
        )
        return JsonPrompt(f"{LISTING_STEP} {index + 1}", text, _QUOTED_EVENTS, count * QUOTED_EVENT_TOKENS)

    async def _choose(self, events: list[Event], ask: Ask) -> list[Event]:
        """A very long book has more candidates than one call can take, so they are narrowed down in rounds."""
        level = 0
        while len(events) > EVENTS:
            level += 1
            sizes = [self.asker.tokenizer.count(event.text) + 4 for event in events]
            groups = [events[start:end] for start, end in _runs_within(sizes, self._room_to_choose())]
            if max(map(len, groups)) <= EVENTS:
                raise self._too_small()
            chosen = await all_of(
                self._choose_among(group, f"{CHOOSING_STEP} {level}.{number}", ask)
                for number, group in enumerate(groups, start=1)
            )
            events = [event for group in chosen for event in group]
        return events

    async def _choose_among(self, events: list[Event], step: str, ask: Ask) -> list[Event]:
        if len(events) <= EVENTS:
            return events
        text = prompt_part("choose_events").format(events=numbered([event.text for event in events]), count=EVENTS)
        prompt = JsonPrompt(step, text, {"numbers": replies.list_schema(replies.INTEGER)}, 8 * EVENTS)
        return await self.asker.ask(ask, prompt, partial(_read_choice, events))

    def _room_to_choose(self) -> int:
        return self.asker.room(prompt_part("choose_events"), 8 * EVENTS)

    def _groups_of_summaries(self, summaries: Sequence[str]) -> list[list[str]]:
        """In an order that owes nothing to their systems' names."""
        shuffled = sorted(set(summaries), key=lambda text: hashlib.sha256(text.encode()).digest())
        room = self.asker.room(prompt_part("events_in_summaries"), 3 * EVENTS * EVENT_TOKENS)
        sizes = [self.asker.tokenizer.count(text) + 8 for text in shuffled]
        if max(sizes) > room:
            raise self._too_small()
        return [shuffled[start:end] for start, end in _runs_within(sizes, room)]

    def _too_small(self) -> CallFailed:
        message = _("A window of {window:,} tokens is too small to list its key events.")
        return CallFailed(message.format(window=self.asker.context_window))


def _fewest_for(likely: int) -> int:
    """A short list makes coverage a matter of luck, but a short story has few events."""
    return max(1, min(EVENTS // 2, likely))


def _wanted_of_each(parts: int) -> int:
    """Twice as many as are needed in all, to choose from."""
    return min(EVENTS, max(FEWEST_IN_A_PART, math.ceil(2 * EVENTS / parts)))


def _runs_within(sizes: Sequence[int], room: int) -> list[Span]:
    """Consecutive items, as many at a time as fit."""
    runs = []
    start = used = 0
    for index, size in enumerate(sizes):
        if used and used + size > room:
            runs.append((start, index))
            start, used = index, 0
        used += size
    return [*runs, (start, len(sizes))]


def _distinct(events: Iterable[Event]) -> list[Event]:
    by_text: dict[str, Event] = {}
    for event in events:
        by_text.setdefault(event.text, event)
    return list(by_text.values())


def _checked(text: str) -> str:
    if not 0 < len(text) <= LONGEST_EVENT:
        raise Unusable(_("An event is empty, or longer than {limit} characters.").format(limit=LONGEST_EVENT))
    return text


def _read_quoted(book: str, part: Span, reply: dict[str, Any]) -> Listed:
    offset, end = part
    passage = book[offset:end]
    given = replies.take_list(reply, "events", dict)
    events = []
    for entry in given:
        text = _checked(replies.take_text(entry, "event"))
        if span := find_words(replies.take_text(entry, "quote"), passage):
            events.append(Event(text, (offset + span[0]) / len(book), passage[span[0] : span[1]]))
    if len(events) < FEWEST_QUOTED * len(given):
        message = _("Only {found} of its {count} quotes are in the book.")
        raise Unusable(message.format(found=len(events), count=len(given)))
    return Listed(events, len(given) - len(events))


def _read_choice(events: list[Event], reply: dict[str, Any]) -> list[Event]:
    """A few too many are taken too. The next round narrows them down."""
    numbers = sorted(set(replies.take_list(reply, "numbers", int)))
    is_about_right = EVENTS // 2 <= len(numbers) < min(len(events), 2 * EVENTS)
    if not is_about_right or numbers[0] < 1 or numbers[-1] > len(events):
        raise Unusable(_("It did not choose {count} of the numbers that it was given.").format(count=EVENTS))
    return [events[number - 1] for number in numbers]


def _read_pooled(fewest: int, reply: dict[str, Any]) -> list[str]:
    texts = list(dict.fromkeys(map(_checked, replies.take_texts(reply, "events"))))
    if not fewest <= len(texts) <= MOST_EVENTS:
        raise Unusable(_("It lists too few or too many events: {count}.").format(count=len(texts)))
    return texts
