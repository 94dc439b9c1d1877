"""Incremental updating: one running summary, updated with each chunk and compressed when it outgrows its limit."""

from summarization.methods.recipe import Recipe, Workload
from summarization.methods.writer import OVER_LIMIT, Step, Writer
from summarization.text.translation import gettext_noop

LABEL = gettext_noop("Incremental updating")
ABBREVIATION = "IU"
NAME_SUFFIX = "inc"
STEPS_TITLE = gettext_noop("Update timeline")
SLOTS = {
    "start": {"text", "words"},
    "update": {"summary", "text", "words"},
    "compress": {"summary", "fewest_words", "words"},
}
LIKELY_COMPRESSED = 0.4  # of the updates, as a model that fills its limit needs
SLACK = 1.2  # a compression may miss its target by a fifth
SHORTEST_LIMIT = 60


def shortfall(recipe: Recipe) -> int:
    """How many tokens the window lacks for these settings."""
    return max(
        recipe.chunk_size - recipe.room("start"),
        recipe.chunk_size + recipe.summary_tokens - recipe.room("update"),
        recipe.summary_tokens - recipe.room("compress"),
    )


def estimate(recipe: Recipe, book_tokens: int, chunks: int) -> Workload:
    return _with_compressions(recipe, book_tokens, chunks, round((chunks - 1) * LIKELY_COMPRESSED))


def estimate_range(recipe: Recipe, book_tokens: int, chunks: int) -> tuple[Workload, Workload]:
    return _with_compressions(recipe, book_tokens, chunks, 0), _with_compressions(
        recipe, book_tokens, chunks, chunks - 1
    )


def _with_compressions(recipe: Recipe, book_tokens: int, chunks: int, compressions: int) -> Workload:
    """Each is a call of its own, and its update is then made again."""
    updates, summary = chunks + compressions, recipe.summary_tokens
    read = book_tokens * updates // chunks + updates * recipe.overhead("update") + (updates - 1) * summary
    read += compressions * (recipe.overhead("compress") + summary)
    return Workload(updates + compressions, read, (updates + compressions) * summary)


async def summarize(writer: Writer, chunks: list[str]) -> list[Step]:
    limit = writer.recipe.summary_tokens
    steps = [await writer.write(Step("start", ""), "start", limit, urgency=len(chunks), text=chunks[0])]

    async def revise(
        name: str, prompt: str, tokens: int, left: int, *, first_try: bool = False, text: str = ""
    ) -> Step:
        step = Step(name, "", sources=[steps[-1].name])
        summary = writer.within(steps[-1], limit)
        return await writer.write(
            step,
            prompt,
            tokens,
            urgency=left,
            stop_if_long=first_try,
            is_extra=not first_try,
            summary=summary,
            text=text,
        )

    for number, chunk in enumerate(chunks[1:], start=2):
        left = len(chunks) - number
        updated = await revise(f"update {number}", "update", limit, left, first_try=True, text=chunk)
        if updated.flaw == OVER_LIMIT:
            share_read = (number - 1) / len(chunks)
            target = min(limit, max(SHORTEST_LIMIT, int(limit * share_read * SLACK)))
            steps.append(await revise(f"compress {number}", "compress", target, left))
            updated = await revise(f"update {number} again", "update", limit, left, text=chunk)
        steps.append(updated)
    return steps
