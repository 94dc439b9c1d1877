"""Each reading is worked out once. It is kept under the very rows that it is made of, so it cannot go stale."""

import json
from functools import lru_cache
from typing import NamedTuple

from scoring.analysis.readings import Mark, RaterKey, Reading
from summarization.text.sentences import sentences_under

MOST_READINGS = 50_000  # in one process; each takes about 5 kB
MARK_FIELDS = ("pk", "start", "end", "start_2", "end_2", "severity")

TypeNames = tuple[tuple[int, str], ...]
Weights = tuple[tuple[str, float], ...]


class SummaryRow(NamedTuple):
    pk: int
    book: str
    system: str
    method: str
    words: int
    sentences: str  # JSON
    language: str


class TaskRows(NamedTuple):
    """All but the first are JSON."""

    source_shown: str
    marks: str  # rows of `MARK_FIELDS`. Where types are wanted, one for each type, with its id at the end
    failed: str
    probabilities: str


@lru_cache(MOST_READINGS)
def reading_of(rater: RaterKey, summary: SummaryRow, rows: TaskRows, types: TypeNames, weights: Weights) -> Reading:
    sentences = _sentences_in(summary.sentences)
    marks = _marks_in(rows.marks, sentences, dict(types))
    failed = {sentence for (sentence,) in json.loads(rows.failed)}
    touched = {index for mark in marks for index in mark.sentences}
    return Reading(
        rater=rater,
        summary=summary.pk,
        book=summary.book,
        system=summary.system,
        method=summary.method,
        sentences=sentences,
        source_shown=rows.source_shown,
        marks=marks,
        flagged=touched - failed,
        failed=failed,
        probabilities=json.loads(rows.probabilities),
        words=summary.words,
        language=summary.language,
        weights=dict(weights) or None,
    )


@lru_cache(MOST_READINGS // 2)
def _sentences_in(text: str) -> list[list[int]]:
    """So that a summary's readings share one list."""
    return json.loads(text)


def _marks_in(text: str, sentences: list[list[int]], type_names: dict[int, str]) -> list[Mark]:
    marks: dict[int, Mark] = {}
    for pk, start, end, start_2, end_2, severity, *type_ids in sorted(json.loads(text)):
        if pk not in marks:
            spans = [span for span in ((start, end), (start_2, end_2)) if None not in span]
            marks[pk] = Mark(spans, sentences_under(sentences, spans), [], severity)
        if any(type_ids):
            marks[pk].types.append(type_names[type_ids[0]])
    return list(marks.values())
