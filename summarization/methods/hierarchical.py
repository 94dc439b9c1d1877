"""Hierarchical merging: summarize each chunk, then merge neighbours, level after level, until one is left."""

import asyncio
import math
from collections.abc import AsyncIterator

from summarization.llm.endpoint import PAPER_WINDOW
from summarization.methods.recipe import Recipe, Workload
from summarization.methods.writer import Step, Writer
from summarization.text.translation import gettext_noop

LABEL = gettext_noop("Hierarchical merging")
ABBREVIATION = "HM"
NAME_SUFFIX = "hier"
STEPS_TITLE = gettext_noop("Merge tree")
SLOTS = {
    "chunk": {"text", "words"},
    "merge": {"summaries", "words"},
    "merge_with_context": {"context", "summaries", "words"},
}
LEVEL_RATIO = 0.65
SHORTEST_LIMIT = 60
_SEPARATOR = "\n\n---\n\n"
_SEPARATOR_TOKENS = 4


def shortfall(recipe: Recipe) -> int:
    """How many tokens the window lacks for these settings."""
    return recipe.chunk_size - recipe.room("chunk")


def merge_shortfall(recipe: Recipe) -> int:
    """How many tokens the merge size lacks. Merges must take two summaries, or they never end."""
    two_summaries = 2 * (_limit_below_top(recipe, 1) + _SEPARATOR_TOKENS)
    budget = _merge_room(recipe)
    return math.ceil((two_summaries - (budget - budget // 5)) * 1.25)


def estimate(recipe: Recipe, book_tokens: int, chunks: int) -> Workload:
    depth = _depth(recipe, chunks)
    limit = _limit_below_top(recipe, depth)
    total = Workload(chunks, book_tokens + chunks * recipe.overhead("chunk"), chunks * limit)
    count = chunks
    for level, merges in enumerate(_merges_per_level(recipe, chunks, depth), start=1):
        merged_limit = _limit_below_top(recipe, depth - level)
        read = count * limit + merges * recipe.overhead("merge_with_context") + (merges - 1) * merged_limit
        total = total.plus(Workload(merges, read, merges * merged_limit))
        count, limit = merges, merged_limit
    return total


def rounds(workload: Workload, chunks: int) -> int:
    """The chunks go together. Each merge reads the one before it."""
    return 1 + workload.calls - chunks


async def summarize(writer: Writer, chunks: list[str]) -> list[Step]:
    depth = _depth(writer.recipe, len(chunks))
    limit = _limit_below_top(writer.recipe, depth)
    calls = [
        asyncio.create_task(writer.write(Step(f"chunk {number}", ""), "chunk", limit, text=chunk))
        for number, chunk in enumerate(chunks, start=1)
    ]
    try:
        if len(calls) == 1:
            return [await calls[0]]
        # The first merges start as soon as their chunks are in, while later chunks are still out.
        below: AsyncIterator[Step] = (await call for call in calls)
        merges: list[Step] = []
        for level in range(1, len(chunks)):
            merged_limit = _limit_below_top(writer.recipe, max(1, depth - level))
            row = await _merge_level(writer, below, level, merged_limit)
            merges += [step for step in row if step.level == level]
            if len(row) == 1:
                break
            below = _each(row)
        return [call.result() for call in calls] + merges
    finally:
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)


async def _merge_level(writer: Writer, below: AsyncIterator[Step], level: int, limit: int) -> list[Step]:
    recipe = writer.recipe
    budget = _merge_budget(recipe)
    row: list[Step] = []
    group: list[tuple[Step, str]] = []
    used = 0

    async def merge(merged_limit: int) -> Step:
        step = Step(f"merge {level}.{len(row) + 1}", "", level, [source.name for source, _ in group])
        summaries = _SEPARATOR.join(text for _, text in group)
        if not row:
            return await writer.write(step, "merge", merged_limit, urgency=1, summaries=summaries)
        context = writer.within(row[-1], min(budget // 5, merged_limit))
        return await writer.write(
            step, "merge_with_context", merged_limit, urgency=1, summaries=summaries, context=context
        )

    async for step in below:
        # A summary somewhat over its level's limit still goes in whole.
        text = writer.within(step, _limit_below_top(recipe, 1))
        size = recipe.tokenizer.count(text) + _SEPARATOR_TOKENS
        if len(group) > 1 and used + size > budget:
            row.append(await merge(limit))
            group, used = [], min(budget // 5, recipe.tokenizer.count(row[-1].text))
        group.append((step, text))
        used += size
    if len(group) == 1:
        return [*row, group[0][0]]  # nothing to merge it with on this level
    return [*row, await merge(limit if row else recipe.summary_tokens)]


async def _each(steps: list[Step]) -> AsyncIterator[Step]:
    for step in steps:
        yield step


def _limit_below_top(recipe: Recipe, levels: int) -> int:
    return max(int(recipe.summary_tokens * LEVEL_RATIO**levels), min(SHORTEST_LIMIT, recipe.summary_tokens))


def _merge_size(recipe: Recipe) -> int:
    return recipe.merge_size or min(PAPER_WINDOW, recipe.window)


def _merge_room(recipe: Recipe) -> int:
    size = _merge_size(recipe)
    return min(recipe.room("merge", size), recipe.room("merge_with_context", size))


def _merge_budget(recipe: Recipe) -> int:
    """The input of one merge. Where its size allows, a sixteenth of that is left for the model to reason in."""
    room = _merge_room(recipe)
    return max(room - _merge_size(recipe) // 16, min(room, 3 * recipe.summary_tokens))


def _depth(recipe: Recipe, chunks: int) -> int:
    """The fewest levels of merging that are sure to be enough, which fixes each level's limit in advance."""
    depth = 0
    while [chunks, *_merges_per_level(recipe, chunks, depth)][-1] > 1:
        depth += 1
    return depth


def _merges_per_level(recipe: Recipe, count: int, depth: int) -> list[int]:
    budget = _merge_budget(recipe)
    counts = []
    for level in range(depth):
        size = _limit_below_top(recipe, depth - level) + _SEPARATOR_TOKENS
        context = min(budget // 5, _limit_below_top(recipe, depth - level - 1))
        count = 1 if count * size <= budget else math.ceil(count / max(2, (budget - context) // size))
        counts.append(count)
    return counts
