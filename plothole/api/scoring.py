import asyncio
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from annotation.protocols import coherence
from plothole.api.calling import CacheLedger, Folder, Session, build_endpoint, default_tokenizer
from plothole.api.tables import Score, Tables
from scoring.judge.asking import MAX_ATTEMPTS, SummaryJudge
from scoring.judge.kinds import KINDS, RECOMMENDED_MODE, mode_of, threshold_for, wants_schema
from scoring.judge.marks import Judgement
from scoring.judge.quoting import quoted_in
from scoring.judge.templates import PromptSettings, TypeText
from summarization.errors import Refused
from summarization.llm.caller import Caller
from summarization.llm.messages import CallFailed, RunStopped
from summarization.methods.prompts import slots_of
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
    context_window: int = 8192,
    concurrency: int = 4,
    timeout: float = 600,
    progress: bool = True,
) -> Score:
    """Have a model judge `{book: summary}`. The mode is graded, unless you name another or give a `prompt`."""
    prices = {"input_price": input_price, "cached_price": cached_price, "output_price": output_price}
    limits = {"context_window": context_window, "concurrency": concurrency}
    endpoint = build_endpoint(provider, model, base_url, key_variable=key_variable, **limits, **prices)
    examiner = replace(_examiner(mode, prompt, context_window, temperature), effort=effort)
    threshold = threshold_for(examiner.mode, threshold)
    texts = _without_quoted(_cleaned(summaries), prompt)
    language = language_tag(language)
    sentences = {book: split_sentences(text, language) for book, text in texts.items()}
    for book, text in texts.items():
        try:
            examiner.workload(text, sentences[book])
        except CallFailed as failure:
            raise Refused(f"“{book}” cannot be judged. {failure} Raise context_window.") from None

    session = Session(endpoint, budget, cache, progress)
    judgements: dict[str, Judgement] = {}
    books = iter(texts)

    async def work_through(caller: Caller, bar: Any) -> None:
        for book in books:
            judgement = await _judge(examiner, caller, CacheLedger(session, book), texts[book], sentences[book])
            judgements[book] = judgement.at(threshold)
            bar.update()

    async def work(caller: Caller) -> list[BaseException | None]:
        with session.progress_bar(len(texts), "summary") as bar:
            lanes = [work_through(caller, bar) for _ in range(concurrency * BOOKS_PER_SLOT)]
            return await asyncio.gather(*lanes, return_exceptions=True)

    errors = [error for error in session.run(work, timeout) if error]
    result = Tables(examiner, system, model, language).result(texts, judgements, session.cost)
    if errors and isinstance(errors[0], RunStopped):
        raise Unfinished(session.why_stopped(errors[0]), result)
    if errors:
        raise errors[0]
    if reasons := [reason for judgement in judgements.values() for reason in judgement.failures.values()]:
        warnings.warn(
            f"No verdict on {len(reasons):,} of the sentences, which are left out. {reasons[0]}", stacklevel=2
        )
    return result


def _examiner(mode: str | None, prompt: str, context_window: int, temperature: float | None) -> SummaryJudge:
    if prompt:
        mode = mode_of(prompt, mode or "")
    if "source" in slots_of(prompt):
        raise Refused("A prompt with {source} needs a study whose protocol shows the source.")
    mode = mode or RECOMMENDED_MODE
    if mode not in KINDS:
        raise Refused(f"The mode must be one of {', '.join(KINDS)}, not “{mode}”.")
    types = [TypeText(*details) for details in coherence.ERROR_TYPES]
    template = prompt or KINDS[mode].build_template(
        PromptSettings(coherence.CONDITIONS, types, (), coherence.GUIDELINES)
    )
    names = [error_type.name for error_type in types]
    structured = wants_schema(mode, is_custom=bool(prompt))
    return SummaryJudge(template, mode, names, default_tokenizer(), context_window, structured, temperature)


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


async def _judge(examiner: SummaryJudge, caller: Caller, ledger: CacheLedger, text: str, sentences: Any) -> Judgement:
    """As in the app, running it again asks again about what failed, and about nothing else."""
    ask = partial(caller.ask, ledger)
    judgement = await examiner.judge(text, sentences, ask)
    attempts = replayed = 0
    while judgement.failures and not ledger.has_paid and ledger.replayed > replayed:
        attempts += MAX_ATTEMPTS
        replayed = ledger.replayed
        again = await examiner.judge(text, sentences, ask, sorted(judgement.failures), attempts)
        judgement = Judgement(sentences, judgement.marks + again.marks, again.failures)
    return judgement
