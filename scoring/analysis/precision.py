"""How many annotations hold up when someone else checks them."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from annotation.models import Label, Study, Validation
from annotation.models.labels import count_upheld
from scoring.analysis.readings import PEOPLE, RaterKey, group_by
from scoring.stats.estimate import Estimate
from scoring.stats.intervals import percent_of


class CountedValidation(NamedTuple):
    """A validator's verdict on an annotation by `rater`."""

    rater: RaterKey
    book: str
    system: str
    verdict: str
    reasons: list[str]
    types: list[str]

    @property
    def group(self) -> RaterKey:
        return PEOPLE if self.rater.is_person else self.rater


class ReasonShare(NamedTuple):
    given: int
    doubts: int  # verdicts short of "agree"
    percent: float


def load_validations(study: Study, **filters: Any) -> list[CountedValidation]:
    counted = Validation.objects.in_results().filter(task__study=study, **filters)
    labels = Label.objects.filter(annotation__in=counted.values("annotation"))
    types = defaultdict(list)
    for annotation, name in labels.values_list("annotation", "error_type__name"):
        types[annotation].append(name)
    author = ("annotation__task__rater__source", "annotation__task__rater__name")
    summary = ("task__summary__book__key", "task__summary__system__name")
    rows = counted.values_list(*author, *summary, "verdict", "reasons", "annotation")
    return sorted(
        CountedValidation(RaterKey(source, name), book, system, verdict, reasons, types[annotation])
        for source, name, book, system, verdict, reasons, annotation in rows
    )


def precision(validations: list[CountedValidation], *, strict: bool = False) -> Estimate:
    by_book = group_by(validations, lambda validation: validation.book)
    verdicts = [Counter(validation.verdict for validation in by_book[book]) for book in sorted(by_book)]
    upheld = [count_upheld(counts, strict=strict) for counts in verdicts]
    return percent_of(upheld, [counts.total() for counts in verdicts])


def reason_share(validations: list[CountedValidation], reason: str) -> ReasonShare | None:
    """The empty reason stands for none. None if every verdict agrees."""
    doubts = [validation for validation in validations if validation.verdict != Validation.Verdict.AGREE]
    given = sum(reason in (validation.reasons or [""]) for validation in doubts)
    return ReasonShare(given, len(doubts), 100 * given / len(doubts)) if doubts else None
