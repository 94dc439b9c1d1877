"""A page for each system: examples of its errors, and its summaries with their scores."""

import hashlib
from bisect import insort
from collections import Counter, defaultdict
from statistics import fmean
from typing import Any, NamedTuple

from annotation.models import Study
from scoring.analysis.readings import PEOPLE, RaterKey, Reading, group, group_by, raters_in
from scoring.report.site.marked import MarkedSummary
from scoring.report.site.notes import Note
from scoring.report.site.paging import Entry
from scoring.results.figure import Column, Figure, Row, Value, label_of
from scoring.results.wording import reword

MOST_EXAMPLES = 3  # of one type, for each system and rater


class Example(NamedTuple):
    lot: bytes  # the lowest are shown
    address: str
    book: str
    note: Note


class TypeExamples(NamedTuple):
    name: str
    definition: str
    counts: dict[str, int]  # by the rater's label
    examples: list[Example]


def system_addresses(study: Study) -> dict[str, str]:
    names = sorted(set(study.summaries.values_list("system__name", flat=True)))
    return {name: f"systems/{number}.html" for number, name in enumerate(names, start=1)}


class SystemPages:
    """It keeps what they need of each page of summaries, so that no text is loaded twice."""

    def __init__(self, study: Study, readings: list[Reading]) -> None:
        self._protocol = study.protocol
        self._definitions = dict(study.error_types.values_list("name", "definition")) | {"": ""}
        self._groups = group(readings)
        self._raters = raters_in(self._groups)
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._examples: dict[tuple[str, str, RaterKey], list[Example]] = defaultdict(list)
        self._counts: Counter[tuple[str, str, RaterKey]] = Counter()

    def collect(self, summaries: list[MarkedSummary]) -> None:
        for summary in summaries:
            self._entries[summary.entry.system].append(summary.entry)
            for address, note in summary.addressed_notes():
                self._offer(summary.entry, address, note)

    def context_of(self, system: str) -> dict[str, Any]:
        types = [self._examples_of(system, name) for name in self._definitions]
        return {
            "system": system,
            "types": sorted((one for one in types if one.examples), key=lambda one: -sum(one.counts.values())),
            "most_examples": MOST_EXAMPLES,
            "figure": self._scores(system),
        }

    def _offer(self, entry: Entry, address: str, note: Note) -> None:
        rater = PEOPLE if note.rater.is_person else note.rater
        for name in note.types or [""]:
            key = entry.system, name, rater
            self._counts[key] += 1
            lot = hashlib.sha256(f"{name} {entry.book.key} {note.spans} {note.rater.name}".encode()).digest()
            insort(self._examples[key], Example(lot, address, str(entry.book), note))
            del self._examples[key][MOST_EXAMPLES:]

    def _examples_of(self, system: str, name: str) -> TypeExamples:
        found = TypeExamples(name, self._definitions[name], {}, [])
        for rater in self._raters:
            if count := self._counts[system, name, rater]:
                found.counts[label_of(rater)] = count
                found.examples.extend(self._examples[system, name, rater])
        return found

    def _scores(self, system: str) -> Figure:
        raters = [rater for rater in self._raters if (system, rater) in self._groups]
        readings = [group_by(self._groups[system, rater], lambda reading: reading.summary) for rater in raters]
        digits = 2 if self._protocol.weights else 1
        columns: list[Column | str] = [reword("Book", self._protocol.words)]
        columns += [Column(label_of(rater), digits) for rater in raters]
        figure = Figure(reword("Summaries and scores", self._protocol.words), "", columns, "", slug="scores")
        for entry in self._entries[system]:
            scores = [_mean_score(by_summary.get(entry.summary, [])) for by_summary in readings]
            figure.rows.append(Row([str(entry.book), *scores], f"../{entry.address}"))
        return figure


def _mean_score(readings: list[Reading]) -> Value:
    return fmean(reading.ranking_score for reading in readings) if readings else ""
