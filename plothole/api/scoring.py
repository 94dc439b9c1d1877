import os
from collections.abc import Mapping

from annotation.protocols.base import COHERENCE
from plothole.api.calling import Folder
from plothole.api.judging import Scorer, Unfinished, cleaned
from plothole.api.tables import Score, score_of
from summarization.llm.endpoint import Endpoint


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
    context_window: int | None = None,
    concurrency: int = Endpoint.concurrency,
    timeout: float = 600,
    progress: bool = True,
) -> Score:
    """Have a model judge `{book: summary}`. The mode is graded, unless you name another or give a `prompt`."""
    scorer = Scorer(
        model=model,
        provider=provider,
        base_url=base_url,
        mode=mode,
        cache=cache,
        protocol=protocol,
        sources=sources,
        threshold=threshold,
        prompt=prompt,
        temperature=temperature,
        effort=effort,
        language=language,
        budget=budget,
        input_price=input_price,
        cached_price=cached_price,
        output_price=output_price,
        key_variable=key_variable,
        context_window=context_window,
        concurrency=concurrency,
        timeout=timeout,
        progress=progress,
    )
    judged = scorer.judge({system: cleaned(summaries)})
    result = score_of(judged, system)
    if judged.why_stopped:
        raise Unfinished(judged.why_stopped, result)
    return result
