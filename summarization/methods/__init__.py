"""The ways to summarize a book."""

import asyncio
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Protocol

from summarization.errors import Refused
from summarization.llm.endpoint import PAPER_WINDOW, Endpoint, window_advice
from summarization.llm.messages import Ask, CallFailed
from summarization.methods import hierarchical, incremental, revise, single
from summarization.methods.lengths import length_for
from summarization.methods.prompts import built_in_prompt, check_slots, in_language
from summarization.methods.recipe import Forecast, Recipe, SystemOptions, Workload
from summarization.methods.writer import MAX_ATTEMPTS, Step, Writer
from summarization.text.chunks import split_chunks
from summarization.text.controls import control
from summarization.text.languages import known_tag
from summarization.text.tokens import Tokenizer
from summarization.text.translation import gettext as _


class BaseMethod(Protocol):
    """What every method's module holds."""

    LABEL: str
    ABBREVIATION: str  # in charts
    STEPS_TITLE: str
    SLOTS: dict[str, set[str]]  # for each of its prompts, which are files in `summarization/prompts`

    def shortfall(self, recipe: Recipe) -> int:
        """How many tokens the window lacks for these settings."""


class Method(BaseMethod, Protocol):
    """One that starts from the book.

    It may add `READS_WHOLE_BOOK`; `estimate_range`, the fewest and the most steps; and `rounds`, if calls go together.
    """

    NAME_SUFFIX: str  # of the systems that the browser names

    def estimate(self, recipe: Recipe, book_tokens: int, chunks: int) -> Workload: ...

    async def summarize(self, writer: Writer, chunks: list[str]) -> list[Step]:
        """Every step taken. The last one holds the summary."""


METHODS: dict[str, Method] = {
    "hierarchical": hierarchical,
    "incremental": incremental,
    "single": single,
}
REVISE = "revise"  # it starts from another system's summaries


def all_methods() -> dict[str, BaseMethod]:
    return {**METHODS, REVISE: revise}


SLOTS = {name: slots for method in all_methods().values() for name, slots in method.SLOTS.items()}
SLOTS["clean_up"] = {"summary", "words"}
SMALLEST_CHUNK = 32
SHORTEST_SUMMARY = 20


def new_recipe(
    method: str, options: SystemOptions, endpoint: Endpoint, tokenizer: Tokenizer, edited: Mapping[str, str] = {}
) -> Recipe:
    """For a new system, in the app or from Python. `edited` prompts take the place of the built-in ones."""
    options = options_for(method, options)
    if has_merges(method) and options.merge_size is None:
        options = replace(options, merge_size=usual_merge_size(endpoint))
    recipe = Recipe(
        prompts=prompts_for(method, options, edited),
        tokenizer=tokenizer,
        context_window=endpoint.prompt_window if method == REVISE else endpoint.window,
        measures_length=True,
        **asdict(options),
    )
    check_recipe(method, recipe)
    return recipe


def usual_merge_size(endpoint: Endpoint) -> int:
    return min(PAPER_WINDOW, endpoint.prompt_window)


def prompts_for(method: str, options: SystemOptions, edited: Mapping[str, str]) -> dict[str, str]:
    names = list(all_methods()[method].SLOTS)
    if options.clean_up:
        names.append("clean_up")
    return {name: in_language(edited.get(name) or built_in_prompt(name), options.language) for name in names}


def check_some_are_used(method: str, options: SystemOptions, given: Mapping[str, str]) -> None:
    """Prompts for another method would leave this one with the built-in ones, and nobody would notice."""
    names = prompts_for(method, options, {}).keys()
    if not names & given.keys():
        message = _("This method uses none of the given prompts. It uses: {names}.")
        raise Refused(message.format(names=", ".join(names)))


def options_for(method: str, options: SystemOptions) -> SystemOptions:
    """A method that has no chunks or no merges ignores their size."""
    if reads_whole_book(method):
        options = replace(options, chunk_size=SystemOptions.chunk_size)
    return options if has_merges(method) else replace(options, merge_size=None)


def has_merges(method: str) -> bool:
    return all_methods()[method] is hierarchical


def check_prompt(name: str, template: str) -> None:
    check_slots(name, template, SLOTS[name])


def check_recipe(method: str, recipe: Recipe) -> None:
    if recipe.chunk_size < SMALLEST_CHUNK:
        message = _("The chunk size must be at least {least} tokens, not {chunk}.")
        raise Refused(message.format(least=SMALLEST_CHUNK, chunk=recipe.chunk_size))
    if recipe.merge_size is not None and recipe.merge_size < 1:
        raise Refused(_("The merge size must be a positive number of tokens."))
    if recipe.summary_tokens < SHORTEST_SUMMARY:
        raise Refused(_("The summary limit must be at least {least} tokens.").format(least=SHORTEST_SUMMARY))
    for name, template in recipe.prompts.items():
        check_prompt(name, template)
    lacking = all_methods()[method].shortfall(recipe)
    if recipe.clean_up:
        lacking = max(lacking, recipe.summary_tokens - recipe.room("clean_up"))
    if lacking > 0 and method == REVISE:
        message = _(
            "A context window of {window} tokens is about {lacking} tokens too small to revise these summaries."
        )
        problem = message.format(window=recipe.window, lacking=lacking)
        raise Refused(f"{problem} {window_advice(recipe.context_window)}")
    if has_merges(method) and (recipe.merge_size or 0) > recipe.window:
        message = _("Merges of {size:,} tokens do not fit a context window of {window:,}.")
        problem = message.format(size=recipe.merge_size, window=recipe.window)
        raise Refused(f"{problem} {window_advice(recipe.context_window)}")
    if lacking > 0:
        message = _(
            "A context window of {window} tokens is about {lacking} tokens too small for chunks of {chunk} and "
            "summaries of {summary}. Lower the chunk size or the summary limit."
        )
        sizes = {"window": recipe.window, "chunk": recipe.chunk_size, "summary": recipe.summary_tokens}
        raise Refused(f"{message.format(lacking=lacking, **sizes)} {window_advice(recipe.context_window)}")
    if has_merges(method) and (lacking := hierarchical.merge_shortfall(recipe)) > 0:
        message = _(
            "A merge size of {size} tokens is about {lacking} tokens too small for summaries of {summary}. "
            "Raise {control}, or lower the summary limit."
        )
        sizes = {"size": recipe.merge_size or recipe.window, "lacking": lacking, "summary": recipe.summary_tokens}
        raise Refused(message.format(control=control(_("“Merge size”"), "--merge-size"), **sizes))


def reads_whole_book(method: str) -> bool:
    return getattr(all_methods()[method], "READS_WHOLE_BOOK", False)


def check_fits(method: str, recipe: Recipe, name: str, book_tokens: int) -> None:
    room = min(map(recipe.room, METHODS[method].SLOTS))
    if not reads_whole_book(method) or book_tokens <= room:
        return
    if recipe.context_window is None:
        message = _("“{name}” has {tokens:,} tokens, and must fit in one call.")
    else:
        message = _(
            "“{name}” has {tokens:,} tokens, but a context window of {window:,} leaves room for only {room:,}. "
            "Plothole never shortens a book: leave this one out, or use another method."
        )
    problem = message.format(name=name, tokens=book_tokens, window=recipe.window, room=room)
    raise Refused(f"{problem} {window_advice(recipe.context_window)}")


def estimate_book(method: str, recipe: Recipe, book_tokens: int) -> Workload:
    return METHODS[method].estimate(recipe, book_tokens, _chunks(recipe, book_tokens)).plus(_clean_up(recipe))


def estimate_range(method: str, recipe: Recipe, book_tokens: int) -> tuple[Workload, Workload]:
    """With the fewest steps and with the most, none of them asked for again."""
    if own := getattr(METHODS[method], "estimate_range", None):
        fewest, most = own(recipe, book_tokens, _chunks(recipe, book_tokens))
        return fewest.plus(_clean_up(recipe)), most.plus(_clean_up(recipe))
    workload = estimate_book(method, recipe, book_tokens)
    return workload, workload


def forecast_book(method: str, recipe: Recipe, book_tokens: int, paid: Workload) -> Forecast:
    likely, (_fewest, most) = estimate_book(method, recipe, book_tokens), estimate_range(method, recipe, book_tokens)
    rounds = likely.calls
    if own := getattr(METHODS[method], "rounds", None):
        rounds = own(likely, _chunks(recipe, book_tokens))
    worst = most.less(paid).at_worst(MAX_ATTEMPTS)
    return Forecast(likely.less(paid), worst, min(rounds, likely.less(paid).calls))


def _chunks(recipe: Recipe, book_tokens: int) -> int:
    # Cutting at paragraphs leaves chunks about 95% full.
    return 1 if book_tokens <= recipe.chunk_size else math.ceil(book_tokens / (recipe.chunk_size * 0.95))


def _clean_up(recipe: Recipe) -> Workload:
    if not recipe.clean_up:
        return Workload()
    return Workload(1, recipe.overhead("clean_up") + recipe.summary_tokens, recipe.summary_tokens)


async def summarize_book(method: str, recipe: Recipe, text: str, language: str, ask: Ask) -> list[Step]:
    """Every step taken. The last one holds the summary."""
    if reads_whole_book(method):
        spans = [(0, len(text))]
    else:
        spans = await asyncio.to_thread(split_chunks, text, recipe.chunk_size, recipe.tokenizer, language)
    writer = Writer(recipe, ask, length_for(recipe, text, known_tag(language)))
    chunks = [chunk for start, end in spans if (chunk := text[start:end].strip())]
    steps = await METHODS[method].summarize(writer, chunks)
    if recipe.clean_up and not steps[-1].flaw:
        step = Step("clean-up", "", steps[-1].level + 1, [steps[-1].name])
        # A good summary is not given up for a clean-up that went wrong.
        with suppress(CallFailed):
            cleaned = await writer.write(step, "clean_up", recipe.summary_tokens, urgency=1, summary=steps[-1].text)
            steps += [] if cleaned.flaw else [cleaned]
    return steps
