"""A summary with the marks of a judge that is being tried."""

from itertools import pairwise
from typing import NamedTuple

from scoring.judge.marks import Judgement
from summarization.models import Summary
from summarization.text.markup import HIDDEN, runs_of


class Stretch(NamedTuple):
    text: str
    by_judge: bool
    failed: bool
    looks: tuple[str, ...]


def judged_text(summary: Summary, judgement: Judgement) -> list[Stretch]:
    """The text cut wherever a mark starts or ends."""
    flagged = [span for mark in judgement.annotations for span in mark.spans]
    failed = [summary.sentences[index] for index in judgement.failures]
    edges = {offset for span in flagged + failed for offset in span}
    stretches = []
    for first, last, looks in runs_of(summary.text):
        inner = [] if HIDDEN in looks else sorted(edge for edge in edges if first < edge < last)
        for start, end in pairwise([first, *inner, last]):
            is_flagged = any(a <= start < b for a, b in flagged)
            is_failed = any(a <= start < b for a, b in failed)
            stretches.append(Stretch(summary.text[start:end], is_flagged, is_failed, looks))
    return stretches
