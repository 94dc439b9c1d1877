"""Each rater's submitted pass over each summary, reduced to what the statistics need."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

from annotation.raters import EVERYONE, HUMAN, JUDGE
from scoring.stats.estimate import Estimate
from scoring.stats.intervals import mean_of, percent_of
from scoring.stats.score import RULES, summary_score, verdict_of, weighted_errors
from summarization.text.sentences import Span


class RaterKey(NamedTuple):
    source: str
    name: str

    @property
    def is_judge(self) -> bool:
        return self.source == JUDGE

    @property
    def is_person(self) -> bool:
        """An agreed reading is neither a person's nor a judge's."""
        return self.source == HUMAN


PEOPLE = RaterKey(HUMAN, EVERYONE)


class Mark(NamedTuple):
    spans: list[Span]
    sentences: set[int]
    types: list[str]
    severity: str = ""


@dataclass(frozen=True)
class Reading:
    """Callers share it, so none may change its lists and sets."""

    rater: RaterKey
    summary: int
    book: str
    system: str
    method: str
    sentences: list[list[int]]
    source_shown: str
    marks: list[Mark] = field(default_factory=list)
    flagged: set[int] = field(default_factory=set)
    failed: set[int] = field(default_factory=set)
    probabilities: list[float | None] | None = None  # for each sentence, of a judge that has them
    words: int = 0
    language: str = ""
    weights: Mapping[str, float] | None = None  # of the severities, where the study's protocol has them

    @property
    def judged(self) -> int:
        """Failed sentences are neither clean nor confusing, so they leave the count."""
        return len(self.sentences) - len(self.failed)

    @property
    def spans(self) -> list[Span]:
        return [span for mark in self.marks for span in mark.spans]

    def score(self, rule: str = "sentences") -> float:
        return self._scores[rule]

    @cached_property
    def _scores(self) -> dict[str, float]:
        unplaced = sum(not mark.spans for mark in self.marks)
        counts = {"sentences": self.judged, "flagged": len(self.flagged), "annotations": len(self.marks)}
        return {rule: summary_score(rule, **counts, unplaced=unplaced) for rule in RULES}

    @property
    def weighted_errors(self) -> float | None:
        if self.weights is None:
            return None
        severities = [mark.severity for mark in self.marks]
        return weighted_errors(self.weights, severities, sentences=len(self.sentences), judged=self.judged)

    @property
    def ranking_score(self) -> float:
        """What systems are compared by. Weighted errors count down from 0, so that higher is always better."""
        errors = self.weighted_errors
        return self.score() if errors is None else 0.0 - errors

    def flagged_as(self, error_type: str | None) -> set[int]:
        """With no type, all that are flagged."""
        if not error_type:
            return self.flagged
        return self._flagged_by_type.get(error_type) or set()

    @cached_property
    def _flagged_by_type(self) -> dict[str, set[int]]:
        found: dict[str, set[int]] = {}
        for mark in self.marks:
            for name in mark.types:
                found[name] = found[name] | mark.sentences if name in found else mark.sentences
        return found

    def verdict(self, index: int) -> str:
        return verdict_of(index, self.flagged, self.failed)

    def probability(self, index: int) -> float | None:
        return self.probabilities[index] if self.probabilities else None


Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Groups = dict[tuple[str, RaterKey], list[Reading]]


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def percent_true(flags: Iterable[tuple[Hashable, bool]]) -> Estimate:
    """Each flag comes with its book."""
    books = group_by(flags, lambda flag: flag[0]).values()
    hits = [sum(is_true for _book, is_true in own) for own in books]
    return percent_of(hits, [len(own) for own in books])


def group(readings: list[Reading], *, each_person: bool = False) -> Groups:
    """By system and rater, with all people together first. A reading with no verdict at all has no score."""
    groups: Groups = defaultdict(list)
    for reading in readings:
        if reading.judged:
            if reading.rater.is_person:
                groups[reading.system, PEOPLE].append(reading)
            if each_person or not reading.rater.is_person:
                groups[reading.system, reading.rater].append(reading)
    return {key: groups[key] for key in sorted(groups, key=lambda key: (key[0], key[1] != PEOPLE, key[1]))}


def count_failed(readings: Iterable[Reading]) -> int:
    """Each sentence once, since a judge shares its failures with those that are made of it."""
    return len({(reading.summary, index) for reading in readings for index in reading.failed})


def scores_by_book(readings: list[Reading], rule: str = "sentences") -> dict[str, float]:
    """Of one system. A summary that several people read gets their mean, and counts once."""
    scores = defaultdict(list)
    for reading in readings:
        scores[reading.book].append(reading.score(rule))
    return {book: sum(values) / len(values) for book, values in scores.items()}


def system_score(readings: list[Reading], rule: str = "sentences") -> Estimate:
    return mean_of(list(scores_by_book(readings, rule).values()))


def raters_in(groups: Groups) -> list[RaterKey]:
    """All people together come first."""
    return sorted({rater for _system, rater in groups}, key=lambda rater: (rater != PEOPLE, rater))
