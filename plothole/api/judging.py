"""Having one judge read the summaries of one or more systems, within one budget."""

import asyncio
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from annotation.protocols.base import COHERENCE, Protocol
from annotation.protocols.files import find_protocol
from plothole.api.calling import CacheLedger, Folder, Session, default_tokenizer
from scoring.judge.asking import MAX_ATTEMPTS, Sentences, SummaryJudge
from scoring.judge.kinds import KINDS
from scoring.judge.marks import Judgement
from scoring.judge.prompting import JudgeOptions, JudgePrompt, build_prompt, choose_mode, in_earlier_wording
from scoring.judge.quoting import quoted_in
from scoring.judge.signature import signature_of
from summarization.errors import Refused
from summarization.llm.caller import Caller
from summarization.llm.endpoint import Endpoint, window_advice
from summarization.llm.messages import CallFailed, RunStopped
from summarization.text.cleaning import normalize
from summarization.text.controls import Interface, used_from
from summarization.text.languages import language_tag
from summarization.text.sentences import split_sentences
from summarization.text.summaries import clean_summary

BOOKS_PER_SLOT = 2  # so that a budget finishes some summaries, and does not begin them all
CALLERS_LEVEL = 4  # of the stack, so that a warning points at the user's line


class Unfinished(Refused):
    """The budget ran out, or no call can succeed. `result` covers the summaries that were finished."""

    def __init__(self, message: str, result: Any) -> None:
        super().__init__(message)
        self.result = result


class Text(NamedTuple):
    """If two systems wrote the same summary of a book, it is judged once, so chance cannot set them apart."""

    book: str
    summary: str


@dataclass(frozen=True)
class Judged:
    judge: SummaryJudge
    model: str
    protocol: Protocol
    language: str
    signature: str
    systems: dict[str, dict[Text, Judgement]]
    cost: float | None
    why_stopped: str  # empty if every summary was read


@dataclass(frozen=True)
class Scorer:
    """The arguments that `score` and `compare` share."""

    model: str
    provider: str = "openai"
    base_url: str | None = None
    mode: str | None = None
    cache: Folder | None = None
    protocol: str | os.PathLike[str] = COHERENCE
    sources: Mapping[str, str] | None = None
    threshold: float | None = None
    prompt: str = ""
    temperature: float | None = None
    effort: str = ""
    language: str = ""
    budget: float | None = None
    input_price: float | None = None
    cached_price: float | None = None
    output_price: float | None = None
    key_variable: str = ""
    context_window: int | None = None
    concurrency: int = Endpoint.concurrency
    timeout: float = 600
    progress: bool = True

    def judge(self, systems: Mapping[str, dict[str, str]]) -> Judged:
        """The summaries must be `cleaned`. Whatever cannot be judged is refused before any call."""
        session = Session(self._endpoint(), self.budget, self.cache, self.progress)
        protocol, language = find_protocol(self.protocol), language_tag(self.language)
        prompt = self._prompt(protocol, language)
        texts = {}
        for system, summaries in systems.items():
            kept = _without_quoted(summaries, prompt.written_by_people)
            texts[system] = [Text(book, summary) for book, summary in kept.items()]
        sentences = {text: split_sentences(text.summary, language) for own in texts.values() for text in own}

        judge = self._summary_judge(protocol, prompt, session.endpoint)
        if not self.prompt:
            judge = _in_cached_wording(judge, session, sentences)
        with used_from(Interface.PYTHON):
            judges = _judges_for(judge, sentences, self.sources)
        judgements, why_stopped = self._ask(session, judges, sentences)
        if not why_stopped:
            _warn_of_gaps(list(judgements.values()))

        by_system = {}
        for system, own in texts.items():
            by_system[system] = {text: judgements[text].at(prompt.threshold) for text in own if text in judgements}
        temperature = None if session.temperature_refused else self.temperature
        signature = signature_of(
            protocol=protocol.name,
            model=self.model,
            template=judge.template,
            threshold=prompt.threshold,
            temperature=temperature,
            effort=self.effort,
        )
        return Judged(judge, self.model, protocol, language, signature, by_system, session.cost, why_stopped)

    def _endpoint(self) -> Endpoint:
        address = (self.base_url or "").rstrip("/")
        limits = self.context_window, self.concurrency
        prices = self.input_price, self.cached_price, self.output_price
        return Endpoint(self.provider, self.model, address, self.key_variable, *limits, *prices)

    def _prompt(self, protocol: Protocol, language: str) -> JudgePrompt:
        if self.mode and self.mode not in KINDS:
            raise Refused(f"The mode must be one of {', '.join(KINDS)}, not “{self.mode}”.")
        options = JudgeOptions(self.mode or "", self.prompt, threshold=self.threshold)
        return build_prompt(protocol, language, choose_mode(protocol, options), options)

    def _summary_judge(self, protocol: Protocol, prompt: JudgePrompt, endpoint: Endpoint) -> SummaryJudge:
        return SummaryJudge(
            template=prompt.template,
            mode=prompt.mode,
            type_names=[error_type.name for error_type in protocol.types],
            tokenizer=default_tokenizer(),
            context_window=endpoint.prompt_window,
            knows_window=endpoint.window is not None,
            is_custom=prompt.is_custom,
            temperature=self.temperature,
            effort=self.effort,
            severities=list(protocol.severities),
        )

    def _ask(
        self, session: Session, judges: dict[Text, SummaryJudge], sentences: Mapping[Text, Sentences]
    ) -> tuple[dict[Text, Judgement], str]:
        """With why it stopped, if it did."""
        judgements: dict[Text, Judgement] = {}
        queue = iter(judges)

        async def work_through(caller: Caller, bar: Any) -> None:
            for text in queue:
                ledger = CacheLedger(session, text.book)
                judgements[text] = await _judge(judges[text], caller, ledger, text.summary, sentences[text])
                bar.update()

        async def work(caller: Caller) -> list[BaseException | None]:
            with session.progress_bar(len(judges), "summary") as bar:
                lanes = [work_through(caller, bar) for _ in range(self.concurrency * BOOKS_PER_SLOT)]
                return await asyncio.gather(*lanes, return_exceptions=True)

        errors = [error for error in session.run(work, self.timeout) if error]
        if not errors:
            return judgements, ""
        if isinstance(errors[0], RunStopped):
            return judgements, session.why_stopped(errors[0])
        raise errors[0]


def cleaned(summaries: Mapping[str, str]) -> dict[str, str]:
    # A pandas Series is no Mapping, but has `items` and is as good.
    if not hasattr(summaries, "items") or not len(summaries):
        raise Refused('Give the summaries as a dictionary, like {"book": "The summary..."}.')
    texts = {}
    for book, raw in summaries.items():
        if str(book) in texts:
            raise Refused(f"The book “{book}” appears twice.")
        if not isinstance(raw, str):
            raise Refused(f"“{book}”: The summary must be text, not {type(raw).__name__}.")
        try:
            texts[str(book)] = clean_summary(raw)
        except Refused as refusal:
            raise Refused(f"“{book}”: {refusal}") from None
    return texts


def _in_cached_wording(judge: SummaryJudge, session: Session, sentences: Mapping[Text, Sentences]) -> SummaryJudge:
    """A cache is a judge's run. One that was filled under the earlier built-in prompt goes on with that prompt."""
    earlier = replace(judge, template=in_earlier_wording(judge.template))
    if session.cache is None or earlier == judge:
        return judge

    def count_cached(candidate: SummaryJudge) -> int:
        count = 0
        for (book, summary), spans in sentences.items():
            with suppress(CallFailed):  # it does not fit the window, which is reported later
                count += CacheLedger(session, book).has_reply(candidate.first_request(summary, spans))
        return count

    cached = count_cached(earlier)
    if not cached or cached <= count_cached(judge):
        return judge
    message = "The cache holds replies to the earlier graded prompt, so that prompt is used."
    warnings.warn(f"{message} For the current one, give a new cache folder.", stacklevel=CALLERS_LEVEL)
    return earlier


def _judges_for(
    judge: SummaryJudge, sentences: Mapping[Text, Sentences], sources: Mapping[str, str] | None
) -> dict[Text, SummaryJudge]:
    """Each with its source, if it takes one."""
    if sources is not None and not judge.needs_source:
        raise Refused('This protocol’s judge sees no source. Choose one that does, such as protocol="faithfulness".')
    if sources is not None and not hasattr(sources, "items"):
        raise Refused('Give the sources as a dictionary, like {"book": "Its text..."}.')
    by_book = {} if sources is None else {str(book): text for book, text in sources.items()}
    judges = dict.fromkeys(sentences, judge)
    for text, spans in sentences.items():
        book, summary = text
        if judge.needs_source:
            source = by_book.get(book, "")
            if not isinstance(source, str):
                raise Refused(f"“{book}”: The source must be text, not {type(source).__name__}.")
            if not normalize(source):
                raise Refused(f"“{book}” has no text to check against. Give it in sources, under the same key.")
            judges[text] = judge.with_source(normalize(source), summary, spans)
        try:
            judges[text].workload(summary, spans)
        except CallFailed as failure:
            advice = window_advice(judge.context_window if judge.knows_window else None)
            raise Refused(f"“{book}” cannot be judged. {failure} {advice}") from None
    return judges


def _warn_of_gaps(judgements: list[Judgement]) -> None:
    if reasons := [reason for judgement in judgements for reason in judgement.failures.values()]:
        message = f"The judge gave no verdict on {len(reasons):,} of the sentences, so they are left out. {reasons[0]}"
        warnings.warn(message, stacklevel=CALLERS_LEVEL)
    if count := sum(judgement.source_shown == "passages" for judgement in judgements):
        message = f"For {count:,} of the texts the source does not fit context_window, so the judge saw only passages."
        caution = "It may have marked a correct sentence because the search missed the right passage."
        warnings.warn(f"{message} {caution}", stacklevel=CALLERS_LEVEL)


def _without_quoted(texts: dict[str, str], prompt: str) -> dict[str, str]:
    quoted = quoted_in(prompt, texts.items())
    for book in sorted(quoted):
        warnings.warn(f"The prompt quotes the summary of “{book}”, so that book is left out.", stacklevel=CALLERS_LEVEL)
    return {book: text for book, text in texts.items() if book not in quoted}


async def _judge(judge: SummaryJudge, caller: Caller, ledger: CacheLedger, text: str, sentences: Any) -> Judgement:
    """As in the app, running it again asks again about what failed, and about nothing else."""
    ask = partial(caller.ask, ledger)
    judgement = await judge.judge(text, sentences, ask)
    attempts = replayed = 0
    while judgement.failures and not ledger.has_paid and ledger.replayed > replayed:
        attempts += MAX_ATTEMPTS
        replayed = ledger.replayed
        again = await judge.judge(text, sentences, ask, sorted(judgement.failures), attempts)
        judgement = replace(again, marks=judgement.marks + again.marks, mends=judgement.mends + again.mends)
    return judgement
