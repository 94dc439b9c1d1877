"""A summary with the marks of a judge that is being tried."""

from scoring.judge.marks import Judgement
from scoring.results.stretches import BY_JUDGE, FAILED, Highlight, Stretch, stretches_of
from summarization.models import Summary


def judged_text(summary: Summary, judgement: Judgement) -> list[Stretch]:
    highlights = [Highlight(start, end, BY_JUDGE) for mark in judgement.annotations for start, end in mark.spans]
    for index in judgement.failures:
        start, end = summary.sentences[index]
        highlights.append(Highlight(start, end, FAILED))
    return stretches_of(summary.text, highlights)
