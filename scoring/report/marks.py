"""What some raters' marks are like, told from the marks themselves and not from the study's settings."""

from collections.abc import Iterator

from scoring.analysis.readings import Reading
from scoring.report.phrases import listed, verb
from scoring.report.scope import Scope
from summarization.text.plurals import quantity


def describe_marks(scope: Scope, readings: list[Reading], who: str) -> Iterator[str]:
    marks = [mark for reading in readings for mark in reading.marks]
    if unit := _unit(readings):
        yield f"{who} marked {unit}."
    yield from on_share(sum(bool(mark.types) for mark in marks), len(marks), "at least one error type")
    if severities := scope.protocol.severities:
        with_severity = sum(bool(mark.severity) for mark in marks)
        yield from on_share(with_severity, len(marks), f"a severity ({listed(severities, 'or')})")


def on_share(count: int, total: int, what: str) -> Iterator[str]:
    """Nothing if no mark has it."""
    if count == total > 0:
        yield f"Each annotation has {what}."
    elif count:
        yield f"Of the {total:,} annotations, {count:,} {verb(count, 'has', 'have')} {what}."


def _unit(readings: list[Reading]) -> str:
    is_whole = [is_whole for reading in readings for is_whole in _are_whole_sentences(reading)]
    whole = sum(is_whole)
    if not is_whole:
        return ""
    if whole == len(is_whole):
        return "whole sentences"
    if whole:
        return f"whole sentences ({quantity(whole, 'annotation')}) and other spans of text ({len(is_whole) - whole:,})"
    return "spans of text"


def _are_whole_sentences(reading: Reading) -> Iterator[bool]:
    """For each of its marks that has a place."""
    starts = {start for start, _end in reading.sentences}
    ends = {end for _start, end in reading.sentences}
    for mark in reading.marks:
        if mark.spans:
            yield all(start in starts and end in ends for start, end in mark.spans)
