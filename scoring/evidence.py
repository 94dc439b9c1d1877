"""What stands behind the figures: annotations, disagreements, and a summary with everyone's marks."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Case, Q, QuerySet, Value, When

from annotation.models import EVERYONE, Annotation, Rater, Study, Task, Validation
from annotation.progress import submitted_validations
from scoring.analysis import judges_against_people
from scoring.readings import Reading, group, load_readings
from summarization.models import Summary

STATUSES = ("counted", "reopened", "replaced", "unmatched", "practice", "decoy")
_VERDICTS: dict[str, list[str]] = {
    "any": Validation.Verdict.values,
    "doubted": [Validation.Verdict.PARTIAL, Validation.Verdict.DISAGREE],
}


class Disagreement(NamedTuple):
    person: Reading
    judge: Reading
    sentence: int
    by_judge: bool


class Stretch(NamedTuple):
    text: str
    by_people: bool
    by_judge: bool
    failed: bool


def annotations_with_status(study: Study) -> QuerySet[Annotation]:
    """Only those with the status "counted" enter scores."""
    return study.annotations.annotate(
        status=Case(
            When(~Q(standing=Annotation.Standing.CURRENT), then="standing"),
            When(~Q(task__purpose=Task.Purpose.WORK), then=Value("practice")),
            When(task__status=Task.Status.SUBMITTED, then=Value("counted")),
            default=Value("reopened"),
        )
    )


def filter_annotations(study: Study, filters: Mapping[str, str]) -> QuerySet[Annotation]:
    lookups = {
        "system": "task__summary__system__name",
        "method": "task__summary__system__method",
        "source": "task__rater__source",
        "type": "types__name",
        "status": "status",
        "anchoring": "anchoring",
    }
    found = annotations_with_status(study).filter(**{lookups[k]: v for k, v in filters.items() if v and k in lookups})
    if rater := filters.get("rater"):
        found = found.filter(
            Q(task__rater__source=Rater.Source.HUMAN) if rater == EVERYONE else Q(task__rater__name=rater)
        )
    if verdict := filters.get("verdict"):
        rulings = submitted_validations(study).filter(verdict__in=_VERDICTS.get(verdict, [verdict]))
        if reason := filters.get("reason"):
            rulings = rulings.filter(reasons__icontains=f'"{reason}"')
        found = found.filter(pk__in=rulings.values("annotation"))
    return found


def disagreements(study: Study, filters: Mapping[str, str]) -> Iterator[Disagreement]:
    narrowed = {"summary__system__name": filters["system"]} if filters.get("system") else {}
    error_type, side = filters.get("type"), filters.get("flagged_by")
    for (_, who), comparison in judges_against_people(
        group(load_readings(study, with_types=bool(error_type), **narrowed))
    ).items():
        if filters.get("judge") in (None, "", who.rater):
            for person, judge in comparison.pairs:
                by_person, by_judge = (r.flagged_as(error_type) if error_type else r.flagged for r in (person, judge))
                for index in sorted((by_person ^ by_judge) - judge.failed):
                    if side != ("people" if index in by_judge else "judge"):
                        yield Disagreement(person, judge, index, index in by_judge)


def marked_text(summary: Summary, readings: list[Reading]) -> list[Stretch]:
    """The text cut wherever a mark starts or ends."""
    layers = [
        [span for r in readings if r.who.is_judge == judges for mark in r.marks for span in mark.spans]
        for judges in (False, True)
    ]
    layers.append([summary.sentences[index] for reading in readings for index in reading.failed])
    cuts = sorted({0, len(summary.text), *(offset for layer in layers for span in layer for offset in span)})
    return [
        Stretch(summary.text[start:end], *(any(a <= start < b for a, b in layer) for layer in layers))
        for start, end in pairwise(cuts)
    ]
