"""Revising a summary from a judge's questions: look each up in the book, change sentences, and verify each change."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from typing import Any, NamedTuple, TypedDict

from summarization.llm import json_replies as replies
from summarization.llm.json_replies import JsonAsker, JsonPrompt, all_of
from summarization.llm.messages import Ask
from summarization.methods import edits
from summarization.methods.edits import Change, Sentences
from summarization.methods.lengths import length_for
from summarization.methods.recipe import Recipe, Workload
from summarization.methods.writer import OVER_LIMIT, Step
from summarization.text.passages import find_words, index_of
from summarization.text.sentences import Span, numbered
from summarization.text.translation import gettext_noop

LABEL = gettext_noop("Revised from a judge’s questions")
ABBREVIATION = gettext_noop("Revised")
STEPS_TITLE = gettext_noop("Steps")
SLOTS = {
    "look_up": {"summary", "question", "passages"},
    "revise": {"summary", "questions", "words"},
    "verify": {"summary", "passages", "change"},
}
PASSAGE_TOKENS = 3000  # for one question, at most
FEWEST_PASSAGE_TOKENS = 500
ANSWER_TOKENS = 250
EDIT_TOKENS = 120  # for each question
MOST_QUOTES = 3
LEAST_KEPT = 2 / 3  # of the original's length
AROUND_A_QUOTE = (500, 200, 0)  # characters: the most that fits
_GAP = "\n\n[…]\n\n"


class Question(TypedDict):
    sentences: list[int]  # from 0
    quote: str  # of the summary
    text: str


class Answer(TypedDict):
    text: str  # empty if the passages hold none
    evidence: list[dict[str, Any]]  # each with start, end and quote, in the book


class Revised(NamedTuple):
    steps: list[Step]  # the last holds the summary
    answers: list[Answer]
    changes: list[Change]


def shortfall(recipe: Recipe) -> int:
    """How many tokens the window lacks for these settings."""
    for_passages = recipe.summary_tokens + FEWEST_PASSAGE_TOKENS - recipe.room("look_up")
    return max(for_passages, 2 * recipe.summary_tokens - recipe.room("revise"))


def estimate(recipe: Recipe, summary_tokens: int, questions: int) -> Workload:
    """With a change for every question."""
    if not questions:
        return Workload()
    look_up = recipe.overhead("look_up") + summary_tokens + min(PASSAGE_TOKENS, recipe.room("look_up") - summary_tokens)
    revise = recipe.overhead("revise") + summary_tokens + questions * ANSWER_TOKENS
    verify = recipe.overhead("verify") + summary_tokens + 3 * ANSWER_TOKENS
    written = questions * (2 * ANSWER_TOKENS + EDIT_TOKENS)
    return Workload(2 * questions + 1, questions * (look_up + verify) + revise, written)


@dataclass(frozen=True)
class Reviser:
    recipe: Recipe
    asker: JsonAsker
    book: str
    summary: str
    sentences: Sentences

    async def revise(self, questions: Sequence[Question], ask: Ask) -> Revised:
        answers: list[Answer] = []
        changes: list[Change] = []
        if questions:
            passages = await asyncio.to_thread(lambda: [self._passages_for(question) for question in questions])
            answers = await all_of(self._look_up(n, question, passages[n], ask) for n, question in enumerate(questions))
            proposed = await self._propose(questions, answers, ask)
            verified = await all_of(self._verify(n, change, answers, ask) for n, change in enumerate(proposed))
            changes = self._choose(verified)
        return Revised(self._steps(answers, changes), answers, changes)

    async def _look_up(self, index: int, question: Question, passages: list[Span], ask: Ask) -> Answer:
        if not passages:
            return Answer(text="", evidence=[])
        slots = {"summary": self.summary, "question": _in_words(question), "passages": self._quoted(passages)}
        fields = {"quotes": replies.list_schema(replies.STRING), "answer": replies.STRING}
        text = self.recipe.prompts["look_up"].format(**slots)
        prompt = JsonPrompt(f"look-up {index + 1}", text, fields, ANSWER_TOKENS)
        return await self.asker.ask(ask, prompt, partial(self._read_answer, passages))

    def _passages_for(self, question: Question) -> list[Span]:
        """The whole book if it is short. Otherwise the best of three searches, as far as there is room."""
        count = self.recipe.tokenizer.count
        free = self.asker.room(self.recipe.prompts["look_up"], ANSWER_TOKENS)
        taken = count(self.summary + _in_words(question))
        room = min(PASSAGE_TOKENS, free - taken)
        if self.recipe.tokenizer.reach(self.book, 0, max(1, room)) == len(self.book):
            return [(0, len(self.book))]
        index = index_of(self.book)
        sentence = " ".join(self._sentence_texts[number] for number in question["sentences"])
        searches = [
            index.related(f"{question['text']} {sentence}", 8),
            index.introducing(question["text"], sentence, 2),
            index.related(question["text"], 4),
        ]
        chosen = []
        for start, end in dict.fromkeys(filter(None, chain(*zip_longest(*searches)))):
            room -= count(self.book[start:end] + _GAP)
            if room >= 0:
                chosen.append((start, end))
        return _merged(chosen)

    def _read_answer(self, passages: list[Span], reply: dict[str, Any]) -> Answer:
        """An answer with no quote from the passages is no answer."""
        text = replies.take_text(reply, "answer")
        evidence = []
        for quote in replies.take_list(reply, "quotes", str)[:MOST_QUOTES]:
            for offset, end in passages:
                if span := find_words(quote, self.book[offset:end]):
                    start, stop = offset + span[0], offset + span[1]
                    evidence.append({"start": start, "end": stop, "quote": self.book[start:stop]})
                    break
        return Answer(text=text, evidence=evidence) if text and evidence else Answer(text="", evidence=[])

    async def _propose(self, questions: Sequence[Question], answers: list[Answer], ask: Ask) -> list[Change]:
        """In one call, or in as many as the window needs."""
        groups: list[list[str]] = [[]]
        for number, (question, answer) in enumerate(zip(questions, answers, strict=True), start=1):
            found = answer["text"] or "None was found."
            entry = f"{number}. {_in_words(question)}\nAnswer: {found}"
            if groups[-1] and not self.asker.fits(self._revising([*groups[-1], entry])):
                groups.append([])
            groups[-1].append(entry)
        prompts = [self._revising(group, part) for part, group in enumerate(groups, start=1)]
        read = partial(edits.read_changes, self._sentence_texts, len(questions))
        proposals = await all_of(self.asker.ask(ask, prompt, read) for prompt in prompts)
        return list(chain(*proposals))

    def _revising(self, entries: list[str], part: int = 1) -> JsonPrompt:
        length = length_for(self.recipe, self.summary, "")
        spare = self._limit - self.recipe.tokenizer.count(self.summary)
        template, words = length.asking(self.recipe.prompts["revise"], int(spare * length.per_token))
        text = template.format(summary=numbered(self._sentence_texts), questions="\n\n".join(entries), words=words)
        reply_tokens = min(EDIT_TOKENS * (len(entries) + 2), 2 * self._limit + 2 * EDIT_TOKENS)
        return JsonPrompt("revise" if part == 1 else f"revise {part}", text, edits.REPLY_FIELDS, reply_tokens)

    async def _verify(self, index: int, change: Change, answers: list[Answer], ask: Ask) -> Change:
        """Against the book's own words, and not against the answers, which may say more than their quotes."""
        if not any(edit["text"] for edit in change["edits"]):
            return change
        evidence = [quote for number in change["questions"] for quote in answers[number]["evidence"]]
        pairs = [f"Old: {self._sentence_texts[edit['sentence']]}\nNew: {edit['text']}" for edit in change["edits"]]
        fields = {"unsupported": replies.list_schema(replies.STRING)}
        for around in AROUND_A_QUOTE:
            passages = _merged([(max(0, quote["start"] - around), quote["end"] + around) for quote in evidence])
            slots = {"summary": self.summary, "passages": self._quoted(passages), "change": "\n\n".join(pairs)}
            text = self.recipe.prompts["verify"].format(**slots)
            prompt = JsonPrompt(f"verify {index + 1}", text, fields, ANSWER_TOKENS)
            if self.asker.fits(prompt):
                break
        facts = await self.asker.ask(ask, prompt, lambda reply: replies.take_texts(reply, "unsupported"))
        return change | {"rejected": edits.UNSUPPORTED, "unsupported": facts} if facts else change

    def _choose(self, changes: list[Change]) -> list[Change]:
        """Each is made in its turn if it fits with those before. One that made room lets an earlier one try again."""
        supported = [change for change in changes if "rejected" not in change]
        made: list[Change] = []

        def can_be_made(change: Change) -> bool:
            return change not in made and not self._misfit([*made, change])

        while change := next(filter(can_be_made, supported), None):
            made.append(change)
        left = [change for change in supported if change not in made]
        return [
            change | {"rejected": self._misfit([*made, change])} if change in left else change for change in changes
        ]

    def _misfit(self, changes: list[Change]) -> str:
        """Cutting what confused is the easiest way to a better score, so there is a floor too."""
        count = self.recipe.tokenizer.count
        if edits.overlap(changes):
            return edits.OVERLAPS
        revised = edits.apply_changes(self.summary, self.sentences, changes)
        if edits.breaks_markup(self.summary, revised):
            return edits.BREAKS_MARKUP
        length = count(revised)
        if length > self._limit:
            return edits.TOO_LONG
        return edits.TOO_SHORT if length < LEAST_KEPT * count(self.summary) else ""

    def _steps(self, answers: list[Answer], changes: list[Change]) -> list[Step]:
        steps = [Step("original", self.summary)]
        steps += [Step(f"look-up {number}", answer["text"]) for number, answer in enumerate(answers, start=1)]
        sources = [step.name for step in steps]
        for number, change in enumerate(changes, start=1):
            steps.append(Step(f"verify {number}", " ".join(edit["text"] for edit in change["edits"]), level=1))
        made = [change for change in changes if "rejected" not in change]
        text = edits.apply_changes(self.summary, self.sentences, made)
        flaw = OVER_LIMIT if self.recipe.tokenizer.count(text) > self.recipe.summary_tokens else ""
        return [*steps, Step("revise", text, 2, sources, flaw)]

    def _quoted(self, passages: list[Span]) -> str:
        return _GAP.join(self.book[start:end].strip() for start, end in passages)

    @property
    def _limit(self) -> int:
        """A summary that was over its limit already may keep its length."""
        return max(self.recipe.summary_tokens, self.recipe.tokenizer.count(self.summary))

    @property
    def _sentence_texts(self) -> list[str]:
        return [self.summary[start:end] for start, end in self.sentences]


def _in_words(question: Question) -> str:
    places = ", ".join(str(index + 1) for index in question["sentences"])
    return f"At “{question['quote']}” (sentence {places}): {question['text']}"


def _merged(spans: list[Span]) -> list[Span]:
    """In the book's order, with those that touch made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
