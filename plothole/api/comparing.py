"""`plothole.compare`: one judge's ranking of several systems, worked out as in the app."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.raters import JUDGE
from plothole.api.judging import Judged, Scorer, Unfinished, cleaned
from plothole.api.tables import Row, Score, score_of
from scoring.analysis.evaluation import Background, Evaluation
from scoring.analysis.readings import Mark, RaterKey, Reading
from scoring.analysis.tables import difference_rows, ranking_rows
from summarization.errors import Refused
from summarization.text.cleaning import count_words


@dataclass(frozen=True)
class Comparison:
    ranking: list[Row]
    differences: list[Row]
    cost: float | None  # of this use alone, in US dollars
    signature: str
    scores: dict[str, Score] = field(repr=False)  # by system


def compare(systems: Mapping[str, Mapping[str, str]], model: str, **options: Any) -> Comparison:
    """Have a model judge `{system: {book: summary}}`, and rank the systems. The options are those of `score`."""
    judged = Scorer(model, **options).judge(_cleaned_systems(systems))
    comparison = comparison_of(judged)
    if judged.why_stopped:
        raise Unfinished(judged.why_stopped, comparison)
    return comparison


def comparison_of(judged: Judged) -> Comparison:
    # The cost is the comparison's: systems can share a call.
    scores = {system: replace(score_of(judged, system), cost=None) for system in judged.systems}
    readings = [reading for reading in _readings(judged) if reading.judged]
    if not readings:
        return Comparison([], [], judged.cost, judged.signature, scores)
    language = judged.language.partition("-")[0]
    evaluation = Evaluation(language, readings, [], Background())
    ranking, differences = list(ranking_rows(evaluation)), list(difference_rows(evaluation))
    return Comparison(ranking, differences, judged.cost, judged.signature, scores)


def _cleaned_systems(systems: Mapping[str, Mapping[str, str]]) -> dict[str, dict[str, str]]:
    if not hasattr(systems, "items") or len(list(systems.items())) < 2:
        raise Refused('Give two or more systems, like {"old": {"book": "The summary..."}, "new": {...}}.')
    found = {}
    for system, summaries in systems.items():
        try:
            found[str(system)] = cleaned(summaries)
        except Refused as refusal:
            raise Refused(f"{system}: {refusal}") from None
    return found


def _readings(judged: Judged) -> Iterator[Reading]:
    """In order of system and book, as the app loads them."""
    rater = RaterKey(JUDGE, judged.model)
    texts = [(system, text) for system, own in judged.systems.items() for text in own]
    for number, (system, text) in enumerate(sorted(texts)):
        judgement = judged.systems[system][text]
        marks = []
        for mark in judgement.annotations:
            marks.append(Mark(mark.spans, judgement.touched(mark), list(mark.types), mark.severity))
        yield Reading(
            rater=rater,
            summary=number,
            book=text.book,
            system=system,
            method="",
            sentences=[list(span) for span in judgement.sentences],
            source_shown=judgement.source_shown,
            marks=marks,
            flagged=judgement.flagged,
            failed=set(judgement.failures),
            words=count_words(text.summary),
            weights=judged.protocol.weights or None,
        )
