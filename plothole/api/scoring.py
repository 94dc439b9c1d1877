import asyncio
import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from annotation.protocols.base import COHERENCE
from annotation.protocols.files import find_protocol
from plothole.api.calling import CacheLedger, Folder, Session, default_tokenizer
from plothole.api.tables import Score, Tables
from scoring.judge.asking import MAX_ATTEMPTS, Sentences, SummaryJudge
from scoring.judge.kinds import KINDS
from scoring.judge.marks import Judgement
from scoring.judge.prompting import JudgeOptions, build_prompt, choose_mode, in_earlier_wording
from scoring.judge.quoting import quoted_in
from summarization.errors import Refused
from summarization.llm.caller import Caller
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import CallFailed, RunStopped
from summarization.text.cleaning import normalize
from summarization.text.languages import language_tag
from summarization.text.sentences import split_sentences
from summarization.text.summaries import clean_summary

BOOKS_PER_SLOT = 2  # so that a budget finishes some summaries, and does not begin them all


class Unfinished(Refused):
    """The budget ran out, or no call can succeed. `result` covers the summaries that were finished."""

    def __init__(self, message: str, result: Score) -> None:
        super().__init__(message)
        self.result = result


def score(
    summaries: Mapping[str, str],
    model: str,
    provider: str = "openai",
    base_url: str | None = None,
    mode: str | None = None,
    cache: Folder | None = None,
    *,
    protocol: str | os.PathLike[str] = COHERENCE,
    sources: Mapping[str, str] | None = None,
    threshold: float | None = None,
    prompt: str = "",
    temperature: float | None = None,
    effort: str = "",
    language: str = "",
    system: str = "system",
    budget: float | None = None,
    input_price: float | None = None,
    cached_price: float | None = None,
    output_price: float | None = None,
    key_variable: str = "",
    context_window: int = Endpoint.context_window,
    concurrency: int = Endpoint.concurrency,
    timeout: float = 600,
    progress: bool = True,
) -> Score:
    """Have a model judge `{book: summary}`. The mode is graded, unless you name another or give a `prompt`."""
    address = (base_url or "").rstrip("/")
    prices = input_price, cached_price, output_price
    endpoint = Endpoint(provider, model, address, key_variable, context_window, concurrency, *prices)
    session = Session(endpoint, budget, cache, progress)
    if mode and mode not in KINDS:
        raise Refused(f"The mode must be one of {', '.join(KINDS)}, not “{mode}”.")
    chosen, language = find_protocol(protocol), language_tag(language)
    options = JudgeOptions(mode or "", prompt, threshold=threshold)
    judge_prompt = build_prompt(chosen, language, choose_mode(chosen, options), options)
    judge = SummaryJudge(
        template=judge_prompt.template,
        mode=judge_prompt.mode,
        type_names=[error_type.name for error_type in chosen.types],
        tokenizer=default_tokenizer(),
        context_window=context_window,
        is_custom=judge_prompt.is_custom,
        temperature=temperature,
        effort=effort,
        severities=list(chosen.severities),
    )
    texts = _without_quoted(_cleaned(summaries), judge_prompt.written_by_people)
    sentences = {book: split_sentences(text, language) for book, text in texts.items()}
    if not prompt:
        judge = _in_cached_wording(judge, session, texts, sentences)
    judges = _judges_for(judge, texts, sentences, sources)

    judgements: dict[str, Judgement] = {}
    books = iter(texts)

    async def work_through(caller: Caller, bar: Any) -> None:
        for book in books:
            judgement = await _judge(judges[book], caller, CacheLedger(session, book), texts[book], sentences[book])
            judgements[book] = judgement.at(judge_prompt.threshold)
            bar.update()

    async def work(caller: Caller) -> list[BaseException | None]:
        with session.progress_bar(len(texts), "summary") as bar:
            lanes = [work_through(caller, bar) for _ in range(concurrency * BOOKS_PER_SLOT)]
            return await asyncio.gather(*lanes, return_exceptions=True)

    errors = [error for error in session.run(work, timeout) if error]
    result = Tables(judge, system, model, language).result(texts, judgements, session.cost)
    if errors and isinstance(errors[0], RunStopped):
        raise Unfinished(session.why_stopped(errors[0]), result)
    if errors:
        raise errors[0]
    _warn_of_gaps(list(judgements.values()))
    return result


def _in_cached_wording(
    judge: SummaryJudge, session: Session, texts: dict[str, str], sentences: Mapping[str, Sentences]
) -> SummaryJudge:
    """A cache is a judge's run. One that was filled under the earlier built-in prompt goes on with that prompt."""
    earlier = replace(judge, template=in_earlier_wording(judge.template))
    if session.cache is None or earlier == judge:
        return judge

    def count_cached(candidate: SummaryJudge) -> int:
        count = 0
        for book, text in texts.items():
            with suppress(CallFailed):  # it does not fit the window, which is reported later
                count += CacheLedger(session, book).has_reply(candidate.first_request(text, sentences[book]))
        return count

    cached = count_cached(earlier)
    if not cached or cached <= count_cached(judge):
        return judge
    message = "The cache holds replies to the earlier graded prompt, so that prompt is used."
    warnings.warn(f"{message} For the current one, give a new cache folder.", stacklevel=3)
    return earlier


def _judges_for(
    judge: SummaryJudge, texts: dict[str, str], sentences: Mapping[str, Sentences], sources: Mapping[str, str] | None
) -> dict[str, SummaryJudge]:
    """By book, each with its source if it takes one. It refuses what could not be judged, before any call."""
    if sources is not None and not judge.needs_source:
        raise Refused('This protocol’s judge sees no source. Choose one that does, such as protocol="faithfulness".')
    if sources is not None and not hasattr(sources, "items"):
        raise Refused('Give the sources as a dictionary, like {"book": "Its text..."}.')
    by_book = {} if sources is None else {str(book): text for book, text in sources.items()}
    judges = dict.fromkeys(texts, judge)
    for book, text in texts.items():
        if judge.needs_source:
            source = by_book.get(book, "")
            if not isinstance(source, str):
                raise Refused(f"“{book}”: The source must be text, not {type(source).__name__}.")
            if not normalize(source):
                raise Refused(f"“{book}” has no text to check against. Give it in sources, under the same key.")
            judges[book] = judge.with_source(normalize(source), text, sentences[book])
        try:
            judges[book].workload(text, sentences[book])
        except CallFailed as failure:
            raise Refused(f"“{book}” cannot be judged. {failure} Raise context_window.") from None
    return judges


def _warn_of_gaps(judgements: list[Judgement]) -> None:
    if reasons := [reason for judgement in judgements for reason in judgement.failures.values()]:
        message = f"No verdict on {len(reasons):,} of the sentences, which are left out. {reasons[0]}"
        warnings.warn(message, stacklevel=3)
    if count := sum(judgement.source_shown == "passages" for judgement in judgements):
        message = f"For {count:,} of the texts the source does not fit context_window, so the judge saw only passages."
        warnings.warn(f"{message} One that retrieval missed is no proof of an error.", stacklevel=3)


def _cleaned(summaries: Mapping[str, str]) -> dict[str, str]:
    # A pandas Series is no Mapping, but has `items` and is as good.
    if not hasattr(summaries, "items") or not len(summaries):
        raise Refused('Give the summaries as a dictionary, like {"book": "The summary..."}.')
    texts = {}
    for book, raw in summaries.items():
        if str(book) in texts:
            raise Refused(f"The book “{book}” stands twice.")
        if not isinstance(raw, str):
            raise Refused(f"“{book}”: The summary must be text, not {type(raw).__name__}.")
        try:
            texts[str(book)] = clean_summary(raw)
        except Refused as refusal:
            raise Refused(f"“{book}”: {refusal}") from None
    return texts


def _without_quoted(texts: dict[str, str], prompt: str) -> dict[str, str]:
    quoted = quoted_in(prompt, texts.items())
    for book in sorted(quoted):
        warnings.warn(f"The prompt quotes the summary of “{book}”, so that book is left out.", stacklevel=3)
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
