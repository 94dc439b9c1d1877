from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from plothole.api.calling import CacheLedger, Folder, Session, default_tokenizer
from summarization.errors import Refused
from summarization.llm.caller import Caller
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import CallFailed, Reply, Request, RunStopped
from summarization.methods import (
    METHODS,
    REVISE,
    check_fits,
    check_some_are_used,
    estimate_book,
    new_recipe,
    summarize_book,
)
from summarization.methods.prompt_files import checked_prompt, read_prompts
from summarization.methods.recipe import SystemOptions
from summarization.methods.writer import Step, flaw_of
from summarization.text.books.plain import from_plain_text
from summarization.text.controls import Interface, used_from
from summarization.text.languages import language_tag


@dataclass(frozen=True)
class Summarized:
    text: str
    flaw: str  # as in the summaries export
    cost: float | None  # of this use alone, in US dollars
    steps: list[dict[str, Any]] = field(repr=False)


def summarize(
    text: str,
    model: str,
    method: str = "hierarchical",
    provider: str = "openai",
    base_url: str | None = None,
    cache: Folder | None = None,
    *,
    chunk_size: int = SystemOptions.chunk_size,
    merge_size: int | None = None,
    summary_tokens: int = SystemOptions.summary_tokens,
    clean_up: bool = False,
    prompts: Folder | Mapping[str, str] | None = None,
    temperature: float | None = None,
    effort: str = "",
    language: str = "",
    budget: float | None = None,
    input_price: float | None = None,
    cached_price: float | None = None,
    output_price: float | None = None,
    key_variable: str = "",
    context_window: int | None = None,
    concurrency: int = Endpoint.concurrency,
    timeout: float = 600,
    progress: bool = True,
) -> Summarized:
    """Summarize a book. As with a text file in the app, hard wraps are mended and Gutenberg's wrapping left out."""
    address = (base_url or "").rstrip("/")
    prices = input_price, cached_price, output_price
    endpoint = Endpoint(provider, model, address, key_variable, context_window, concurrency, *prices)
    session = Session(endpoint, budget, cache, progress)
    if method == REVISE:
        raise Refused("Revising needs a study's judge. Use `plothole summarize --method revise`, or the judge's page.")
    if method not in METHODS:
        raise Refused(f"The method must be one of {', '.join(METHODS)}, not “{method}”.")
    if not isinstance(text, str):
        raise Refused(f"The book must be text, not {type(text).__name__}.")
    book = from_plain_text("book", text)
    if not book.text:
        raise Refused("The book is empty.")
    options = SystemOptions(
        chunk_size, summary_tokens, temperature, clean_up, effort, language_tag(language), merge_size
    )
    edited = {}
    if prompts is not None:
        edited = _read_prompts(prompts)
        check_some_are_used(method, options, edited)
    with used_from(Interface.PYTHON):
        recipe = new_recipe(method, options, session.endpoint, default_tokenizer(), edited)
        tokens = recipe.tokenizer.count(book.text)
        check_fits(method, recipe, "The book", tokens)
    calls = estimate_book(method, recipe, tokens).calls

    ledger = CacheLedger(session, book.key)

    async def work(caller: Caller) -> list[Step]:
        with session.progress_bar(calls, "call") as bar:

            async def ask(request: Request) -> Reply:
                reply = await caller.ask(ledger, request)
                bar.total = max(bar.total, bar.n + 1)
                bar.update()
                return reply

            steps = await summarize_book(method, recipe, book.text, book.language, ask)
            bar.total = bar.n
            return steps

    try:
        steps = session.run(work, timeout)
    except RunStopped as stop:
        raise Refused(session.why_stopped(stop)) from None
    except CallFailed as failure:
        ledger.forget_dead_ends(failure.step)
        raise Refused(str(failure)) from None
    return Summarized(steps[-1].text, flaw_of(steps), session.cost, [asdict(step) for step in steps])


def _read_prompts(prompts: Folder | Mapping[str, str]) -> dict[str, str]:
    if isinstance(prompts, Mapping):
        return {name: checked_prompt(name, template, name) for name, template in prompts.items()}
    return read_prompts(Path(prompts).expanduser())
