"""What the site shows of an annotation. Comments are never loaded, so no template can show them."""

from collections import defaultdict
from typing import Any, NamedTuple

from annotation.models import Label, Study, Validation
from scoring.analysis.readings import RaterKey
from scoring.results.scope import chosen_raters
from summarization.models import Summary
from summarization.text.markup import quote_as_seen
from summarization.text.sentences import Span


class Note(NamedTuple):
    """Its fields are named as an `Annotation`'s, for the template that they share."""

    spans: list[Span]
    rater: RaterKey
    quote_as_seen: str
    quote_2_as_seen: str
    question: str
    severity: str
    types: list[str]
    verdicts: list[str]
    evidence: list[dict[str, Any]]

    @property
    def quote_2(self) -> str:
        return self.quote_2_as_seen


def load_notes(study: Study, summaries: dict[int, Summary]) -> dict[int, list[Note]]:
    """Those that count, by summary."""
    annotations = study.annotations.in_results().filter(
        task__summary__in=list(summaries), **chosen_raters(study, {}, "task__")
    )
    types = defaultdict(list)
    labels = Label.objects.filter(annotation__in=annotations).order_by("error_type")
    for pk, name in labels.values_list("annotation", "error_type__name"):
        types[pk].append(name)
    verdicts = defaultdict(list)
    validations = Validation.objects.in_results().filter(annotation__in=annotations).order_by("verdict")
    for pk, verdict in validations.values_list("annotation", "verdict"):
        verdicts[pk].append(str(Validation.Verdict(verdict).label).lower())

    notes = defaultdict(list)
    about = ("pk", "task__summary", "task__rater__source", "task__rater__name", "question", "severity", "evidence")
    for row in annotations.values_list(*about, "start", "end", "quote", "start_2", "end_2", "quote_2", named=True):
        text = summaries[row.task__summary].text
        places = [(row.start, row.end), (row.start_2, row.end_2)]
        note = Note(
            spans=[(start, end) for start, end in places if start is not None and end is not None],
            rater=RaterKey(row.task__rater__source, row.task__rater__name),
            quote_as_seen=quote_as_seen(text, row.start, row.end, row.quote),
            quote_2_as_seen=quote_as_seen(text, row.start_2, row.end_2, row.quote_2),
            question=row.question,
            severity=row.severity,
            types=types[row.pk],
            verdicts=verdicts[row.pk],
            evidence=row.evidence,
        )
        notes[row.task__summary].append(note)
    return {summary: sorted(own, key=_order) for summary, own in notes.items()}


def _order(note: Note) -> tuple[Note, list[str]]:
    """By place, and then by content, so that the order is the same in every copy of the study."""
    quotes = [passage["quote"] for passage in note.evidence]
    return note._replace(evidence=[]), quotes
