"""Getting a verdict on each sentence of one summary."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from scoring.judge import graded
from scoring.judge.kinds import KINDS, Kind
from scoring.judge.marks import JudgeMark, Judgement
from scoring.judge.mending import Mend, ReadReply, Unreadable
from scoring.judge.sources import Source
from scoring.judge.spelling import read_severity
from summarization.errors import Refused
from summarization.llm.endpoint import usable_window, window_advice
from summarization.llm.messages import Ask, CallFailed, Outcome, Reply, Request
from summarization.methods.prompts import slots_of
from summarization.methods.recipe import Forecast, Workload
from summarization.text.tokens import Tokenizer
from summarization.text.translation import gettext as _
from summarization.text.translation import gettext_noop

MAX_ATTEMPTS = 3
MAX_REPLY = 100_000  # characters
REPLY_TOKENS = 60  # for each sentence
PASSAGE_BATCH_SIZES = [50, 25, 10, 5, 2, 1]
LONGEST_TOKEN = 8  # characters, on average over any real text
_FAULTS = {Outcome.CUT_OFF: gettext_noop("The reply was cut off."), Outcome.REFUSED: gettext_noop("The model refused.")}

Sentences = Sequence[Sequence[int]]


class Failure(NamedTuple):
    reason: str


@dataclass(frozen=True)
class SummaryJudge:
    template: str
    mode: str
    type_names: Sequence[str]
    tokenizer: Tokenizer
    context_window: int
    is_custom: bool = False  # a user's template
    temperature: float | None = None
    effort: str = ""
    severities: Sequence[str] = ()
    source: Source | None = None  # of the one summary that it is about to judge
    knows_window: bool = True  # or `context_window` is only the least that any model has
    has_one_call: bool = False  # for this summary

    @property
    def kind(self) -> Kind:
        return KINDS[self.mode]

    @property
    def needs_source(self) -> bool:
        return "source" in slots_of(self.template)

    def with_source(self, source: str, text: str, sentences: Sentences) -> "SummaryJudge":
        """Whole if that fits the window, and else by passages."""
        whole = replace(self, source=Source(source))
        could_fit = len(source) < LONGEST_TOKEN * self.context_window
        first = dict(list(_texts(text, sentences, None).items())[: self.kind.BATCH_SIZES[-1]])
        if could_fit and whole._fits(self.kind.show(text, sentences), first):
            return whole
        if not self.knows_window:
            problem = _(
                "The whole source is sent if it fits the model’s context window. Otherwise, passages found by a "
                "search are sent."
            )
            raise Refused(f"{problem} {window_advice(None)}")
        return replace(self, source=Source(source, is_whole=False))

    async def judge(
        self, text: str, sentences: Sentences, ask: Ask, only: Iterable[int] | None = None, attempts_made: int = 0
    ) -> Judgement:
        summary, asked = self.kind.show(text, sentences), _texts(text, sentences, only)
        mends: Counter[str] = Counter()
        results = await self._ask_about(summary, asked, attempts_made, ask, mends)
        failures = {index: result.reason for index, result in results.items() if isinstance(result, Failure)}
        answers = {index: result for index, result in results.items() if index not in failures}
        marks = [self._checked(mark, mends) for mark in self.kind.place(answers, text, sentences)]
        return Judgement(sentences, marks, failures, self.source.shown if self.source else "", +mends)

    def workload(self, text: str, sentences: Sentences, only: Iterable[int] | None = None) -> Workload:
        """Every batch is taken to be the size of the first. Raises `CallFailed` if that does not fit the window."""
        summary, asked = self.kind.show(text, sentences), _texts(text, sentences, only)
        parts = self._parts(summary, asked)
        first = replace(self, has_one_call=len(parts) == 1)._request(summary, parts[0])
        cached = self.tokenizer.count("".join(first.cached_text))
        return Workload(len(parts), first.input_tokens * len(parts), self._reply_tokens * len(asked), cached)

    def first_request(self, text: str, sentences: Sentences) -> Request:
        summary = self.kind.show(text, sentences)
        return self._request(summary, self._parts(summary, _texts(text, sentences, None))[0])

    def forecast(self, likely: Workload) -> Forecast:
        """A summary's first call goes alone, and its others in a second round."""
        worst = likely.at_worst(MAX_ATTEMPTS)
        return Forecast(likely, worst, min(2, likely.calls))

    def batches(self, indexes: Sequence[int], size: int | None = None) -> list[Sequence[int]]:
        size = size or self.kind.BATCH_SIZES[0]
        return [indexes[start : start + size] for start in range(0, len(indexes), size)]

    def _request(self, summary: str, sentences: dict[int, str], attempt: int = 1, boost: int = 1) -> Request:
        template = self.source.put_into(self.template, sentences.values()) if self.source else self.template
        shared, prompt = self.kind.fill(template, summary, sentences)
        tokens = self.tokenizer.count("".join(shared) + prompt)
        wanted = self._reply_tokens * len(sentences)
        if tokens + wanted > usable_window(self.context_window):
            message = _("The prompt takes {tokens} tokens, too many for a window of {window}.")
            raise CallFailed(message.format(tokens=tokens, window=self.context_window))
        first, last = min(sentences) + 1, max(sentences) + 1
        step = f"sentence {first}" if first == last else f"sentences {first}-{last}"
        return Request(
            step,
            prompt,
            tokens,
            wanted,
            shared,
            attempt,
            self.temperature,
            self._schema(),
            effort=self.effort,
            boost=boost,
            cached_parts=self._cached_parts,
        )

    @property
    def _cached_parts(self) -> int:
        """A write to the provider's cache costs extra, so it is only for what another call will read.

        The first shared part has the instructions and any source, and the second has the summary.
        """
        if self.source and (self.has_one_call or not self.source.is_whole):
            return 0
        return 1 if self.has_one_call else 2

    async def _ask_about(
        self, summary: str, sentences: dict[int, str], attempts_made: int, ask: Ask, mends: Counter[str]
    ) -> dict[int, Any]:
        """For each sentence, the kind's answer or a `Failure`."""
        first, *rest = self._parts(summary, sentences)
        # The first call goes alone, to fill the provider's cache for the others.
        judge = replace(self, has_one_call=not rest)
        results = await judge._ask_about_batch(summary, first, attempts_made, ask, mends)
        others = [self._ask_about_batch(summary, batch, attempts_made, ask, mends) for batch in rest]
        for outcome in await asyncio.gather(*others, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            results |= outcome
        return results

    def _parts(self, summary: str, sentences: dict[int, str]) -> list[dict[int, str]]:
        by_passages = self.source is not None and not self.source.is_whole
        sizes = PASSAGE_BATCH_SIZES if by_passages else self.kind.BATCH_SIZES
        for size in sizes:
            parts = [{index: sentences[index] for index in batch} for batch in self.batches(list(sentences), size)]
            # Each part has its own passages, so any may be the longest.
            if size == sizes[-1] or all(self._fits(summary, part) for part in (parts if by_passages else parts[:1])):
                break
        return parts

    @property
    def _reply_tokens(self) -> int:
        return 2 * REPLY_TOKENS if self.source else REPLY_TOKENS  # with room for evidence

    def _schema(self) -> dict[str, Any] | None:
        """A user's yes-or-no prompt may ask for the paper's two lines, which a schema would forbid."""
        if self.is_custom and not self.kind.HAS_PROBABILITIES:
            return None
        if self.kind is graded:
            return graded.reply_schema(self.type_names, self.severities, evidence=self.source is not None)
        return self.kind.reply_schema(self.type_names)

    def _checked(self, mark: JudgeMark, mends: Counter[str]) -> JudgeMark:
        severity = read_severity(mark.severity, self.severities, mends)
        evidence = [self.source.locate(passage["quote"]) for passage in mark.evidence] if self.source else []
        return mark._replace(severity=severity, evidence=evidence or ())

    def _fits(self, summary: str, sentences: dict[int, str]) -> bool:
        try:
            self._request(summary, sentences)
        except CallFailed:
            return False
        return True

    async def _ask_about_batch(
        self, summary: str, left: dict[int, str], attempts_made: int, ask: Ask, mends: Counter[str]
    ) -> dict[int, Any]:
        results: dict[int, Any] = {}
        for attempt in range(MAX_ATTEMPTS):
            try:
                reply = await ask(self._request(summary, left, attempts_made + attempt + 1, boost=4**attempt))
            except CallFailed as failure:
                return results | dict.fromkeys(left, Failure(str(failure)))
            try:
                read, reason = self._read(reply, summary, left), _why_unanswered(reply)
            except Unreadable as fault:
                read, reason = ReadReply({}, Counter()), _why_unanswered(reply, str(fault))
            results |= {index: read.answers.get(index, Failure(reason)) for index in left}
            left = {index: text for index, text in left.items() if index not in read.answers}
            if read.answers:
                mends.update(read.mends)
            if not left:
                break
            mends[Mend.UNUSABLE_REPLY] += 1
        return results

    def _read(self, reply: Reply, summary: str, asked: dict[int, str]) -> ReadReply:
        if reply.outcome != Outcome.OK or len(reply.text) > MAX_REPLY:
            raise Unreadable
        return self.kind.read(reply.text, summary, asked, self.type_names)


def _why_unanswered(reply: Reply, cause: str = "") -> str:
    if reply.outcome in _FAULTS:
        return _(_FAULTS[reply.outcome])
    unreadable = _("The reply could not be read: “{reply}”").format(reply=reply.text[:200])
    return f"{cause} {unreadable}".strip()


def _texts(text: str, sentences: Sentences, only: Iterable[int] | None) -> dict[int, str]:
    indexes = range(len(sentences)) if only is None else only
    return {index: text[slice(*sentences[index])] for index in indexes}
