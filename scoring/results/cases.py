"""Sentences on which raters disagree: each once, in its context."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotation.models import EVERYONE, Annotation, Study
from scoring.analysis.agreement import Comparison
from scoring.analysis.readings import Reading, group_by
from scoring.results.scope import shown_readings
from summarization.models import Summary
from summarization.text.markup import as_seen
from summarization.text.sentences import sentences_under

Case = tuple[int, int]  # a summary and a sentence of it


class ShownCase(NamedTuple):
    summary: Summary
    number: int
    before: str
    sentence: str
    after: str
    questions: list[tuple[str, str]]  # with who asked each
    unmoved: list[str]  # who read it and marked nothing


def find_cases(study: Study, filters: Mapping[str, str]) -> list[Case]:
    """Between `rater` and `judge`, which may name anyone. Left open, they are people and all judges, or else people."""
    narrowed = {"summary__system__name": filters["system"]} if filters.get("system") else {}
    readings = shown_readings(study, filters, with_types=bool(filters.get("type")), **narrowed)
    firsts, seconds = _sides(study, readings, filters)
    others = group_by(seconds, lambda reading: reading.summary)
    pairs = [(first, second) for first in firsts for second in others.get(first.summary, [])]
    by_second = {"judge": True, "people": False}.get(filters.get("flagged_by", ""))
    found = Comparison(pairs).disagreements(filters.get("type"))
    return sorted(case for case, sides in found.items() if by_second is None or by_second in sides)


def only_found_by(readings: list[Reading], judge: str, other: str, *, marked: bool) -> list[Case]:
    """Sentences that both judges read and only the first flagged. With `marked`, those that a person marked too."""
    by_people = {(one.summary, index) for one in readings if one.rater.is_person for index in one.flagged}
    by_name = group_by(readings, lambda reading: reading.rater.name)
    found = []
    for first, second in Comparison.of(by_name.get(judge, []), by_name.get(other, [])).pairs:
        found += [(first.summary, index) for index in sorted(first.flagged - second.flagged - second.failed)]
    return [case for case in found if case in by_people or not marked]


def search_cases(study: Study, cases: list[Case], term: str) -> list[Case]:
    if not term:
        return cases
    found = []
    by_summary = group_by(cases, lambda case: case[0])
    for pk, book, text, sentences in study.summaries.order_by("pk").values_list("pk", "book__key", "text", "sentences"):
        own = by_summary.get(pk, [])
        found += [case for case in own if term.casefold() in f"{book} {text[slice(*sentences[case[1]])]}".casefold()]
    return found


def in_context(study: Study, cases: Sequence[Case], filters: Mapping[str, str]) -> list[ShownCase]:
    if not cases:
        return []
    summaries = study.summaries.select_related("book", "system").in_bulk({summary for summary, _ in cases})
    firsts, seconds = _sides(study, shown_readings(study, filters, summary__in=list(summaries)), filters)
    readers = {(reading.summary, reading.rater): reading for reading in firsts + seconds}
    tasks = study.tasks.filter(summary__in=list(summaries))
    annotations = Annotation.objects.in_results().filter(task__in=tasks).select_related("task__rater")
    marks = group_by(annotations.defer("task__draft"), lambda one: (one.task.summary_id, one.task.rater.name))
    shown = []
    for pk, index in cases:
        summary, questions, unmoved = summaries[pk], [], []
        for reading in (reading for (read, _), reading in readers.items() if read == pk):
            if index in reading.flagged_as(filters.get("type")):
                for mark in marks[pk, reading.rater.name]:
                    if index in sentences_under(summary.sentences, mark.spans):
                        questions.append((reading.rater.name, mark.question))
            elif index not in reading.failed:
                unmoved.append(reading.rater.name)
        texts = ["", *(as_seen(summary.text, start, end) for start, end in summary.sentences), ""]
        before, sentence, after = texts[index : index + 3]
        shown.append(ShownCase(summary, index + 1, before, sentence, after, questions, unmoved))
    return shown


def _sides(study: Study, readings: list[Reading], filters: Mapping[str, str]) -> tuple[list[Reading], list[Reading]]:
    def named(name: str) -> list[Reading]:
        return [r for r in readings if r.rater.name == name or (name == EVERYONE and r.rater.is_person)]

    firsts = named(filters.get("rater") or EVERYONE)
    if second := filters.get("judge"):
        return firsts, named(second)
    if study.judges.filter(is_hidden=False).exists():
        return firsts, [reading for reading in readings if reading.rater.is_judge]
    return firsts, named(EVERYONE)
