"""A study's statistics. Pages and exports both take them from here, so that they cannot differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from annotation.models import Label, Preference, Study, Validation
from annotation.models.labels import count_upheld
from scoring.readings import PEOPLE, Groups, Reading, Who, scores_by_book
from scoring.stats import resampling
from scoring.stats.agreement import Overlap, alpha, character_overlap, spearman
from scoring.stats.intervals import Estimate, mean_of, percent_of
from scoring.stats.resampling import over_books

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")


def split_by(items: Iterable[Item], keys: Callable[[Item], Iterable[Key]]) -> dict[Key, list[Item]]:
    """An item goes into the list of each of its keys."""
    found = defaultdict(list)
    for item in items:
        for key in keys(item):
            found[key].append(item)
    return dict(found)


def system_score(readings: list[Reading], rule: str = "sentences") -> Estimate:
    return mean_of(list(scores_by_book(readings, rule).values()))


def paired_difference(first: dict[str, float], second: dict[str, float]) -> Estimate:
    return mean_of([score - second[book] for book, score in first.items() if book in second])


def count_types(readings: list[Reading]) -> tuple[Counter[str], int]:
    """How often each type was given, and in how many sentences."""
    counts = Counter(name for reading in readings for mark in reading.marks for name in mark.types)
    return counts, sum(reading.judged for reading in readings)


@dataclass
class Comparison:
    """Two raters on the summaries that both read. Against people, each person's reading is one pair."""

    pairs: list[tuple[Reading, Reading]]

    @classmethod
    def of(cls, firsts: list[Reading], seconds: list[Reading]) -> "Comparison":
        by_summary = {reading.summary: reading for reading in seconds}
        return cls([(first, by_summary[first.summary]) for first in firsts if first.summary in by_summary])

    def overlap(self, error_type: str | None = None) -> Overlap:
        overlaps = []
        for pair in self.pairs:
            failed = pair[0].failed | pair[1].failed
            first, second = ((r.flagged_as(error_type) if error_type else r.flagged) - failed for r in pair)
            overlaps.append(Overlap.of(first, second, len(pair[0].sentences) - len(failed)))
        return Overlap.pooled(overlaps)

    def summary_scores(self) -> list[tuple[Reading, float, float]]:
        by_summary = split_by(self.pairs, lambda pair: [pair[0].summary]).values()
        return [(p[0][1], sum(first.score() for first, _ in p) / len(p), p[0][1].score()) for p in by_summary]

    def spearman(self) -> float | None:
        scores = self.summary_scores()
        return spearman([first for _, first, _ in scores], [second for _, _, second in scores])

    def kappa_estimate(self, error_type: str | None = None) -> Estimate:
        books = self._by_book()
        return over_books(len(books), resampling.kappa_of([book.overlap(error_type) for book in books]))

    def spearman_estimate(self) -> Estimate:
        books = self._by_book()
        rows = [(place, *scores) for place, book in enumerate(books) for _, *scores in book.summary_scores()]
        if len(rows) < 3:
            return Estimate(n=len(books))
        return over_books(len(books), resampling.spearman_of(*zip(*rows, strict=True)))

    def disagreements(self, error_type: str | None = None) -> dict[tuple[int, int], set[bool]]:
        """By summary and sentence, once however many read it: whether it is the second rater who flagged it."""
        found = defaultdict(set)
        for pair in self.pairs:
            first, second = (reading.flagged_as(error_type) if error_type else reading.flagged for reading in pair)
            for index in (first ^ second) - pair[0].failed - pair[1].failed:
                found[pair[0].summary, index].add(index in second)
        return found

    def _by_book(self) -> list["Comparison"]:
        books = split_by(self.pairs, lambda pair: [pair[0].book])
        return [Comparison(books[book]) for book in sorted(books)]


def judges_against_people(groups: Groups) -> dict[tuple[str, Who], Comparison]:
    return {
        (system, who): Comparison.of(groups[system, PEOPLE], readings)
        for (system, who), readings in groups.items()
        if who.is_judge and (system, PEOPLE) in groups
    }


def rater_pairs(readings: list[Reading]) -> dict[tuple[str, Who, Who], Comparison]:
    """Every two raters who have a summary in common."""
    pairs = defaultdict(list)
    for shared in split_by((r for r in readings if r.judged), lambda reading: [reading.summary]).values():
        for first, second in combinations(shared, 2):
            pairs[first.system, first.who, second.who].append((first, second))
    return {key: Comparison(pairs[key]) for key in sorted(pairs)}


class BetweenPeople(NamedTuple):
    summaries: int
    sentences: int
    alpha: float | None
    span_f1: float | None


def between_people(readings: list[Reading]) -> BetweenPeople:
    by_summary = split_by((r for r in readings if r.who.is_person), lambda reading: [reading.summary])
    shared = [people for people in by_summary.values() if len(people) > 1]
    counts = [
        (len(people) - (flags := sum(index in reading.flagged for reading in people)), flags)
        for people in shared
        for index in range(len(people[0].sentences))
    ]
    overlap = Overlap.pooled(
        character_overlap(*([span for mark in reading.marks for span in mark.spans] for reading in pair))
        for people in shared
        for pair in combinations(people, 2)
    )
    return BetweenPeople(len(shared), len(counts), alpha(counts), overlap.f1)


def alpha_between_people(readings: list[Reading]) -> Estimate:
    sums: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0])
    for people in split_by((r for r in readings if r.who.is_person), lambda reading: [reading.summary]).values():
        if len(people) > 1:
            flags = Counter(index for reading in people for index in reading.flagged)
            own = sums[people[0].book]
            own[0] += len(people) * len(people[0].sentences) - flags.total()
            own[1] += flags.total()
            own[2] += sum(count * (len(people) - count) for count in flags.values()) / (len(people) - 1)
    return over_books(len(sums), resampling.alpha_of([sums[book] for book in sorted(sums)]))


def pairs_of(readings: Iterable[Reading]) -> dict[tuple[Who, Who], Comparison]:
    """Every two of these raters who have a summary in common, over all systems."""
    pooled: dict[tuple[Who, Who], Comparison] = defaultdict(lambda: Comparison([]))
    for (_, first, second), comparison in rater_pairs(list(readings)).items():
        pooled[first, second].pairs += comparison.pairs
    return dict(sorted(pooled.items()))


class CountedValidation(NamedTuple):
    """A validator's verdict on an annotation by `who`."""

    who: Who
    book: str
    system: str
    verdict: str
    reasons: list[str]
    types: list[str]

    @property
    def group(self) -> Who:
        return PEOPLE if self.who.is_person else self.who


def load_validations(study: Study, **filters: Any) -> list[CountedValidation]:
    counted = Validation.objects.in_results().filter(task__study=study, **filters)
    labels = Label.objects.filter(annotation__in=counted.values("annotation")).values_list(
        "annotation", "error_type__name"
    )
    types = split_by(labels, lambda label: [label[0]])
    rows = counted.values_list(
        "annotation__task__rater__source",
        "annotation__task__rater__name",
        "task__summary__book__key",
        "task__summary__system__name",
        "verdict",
        "reasons",
        "annotation",
    )
    return sorted(
        CountedValidation(Who(source, rater), book, system, verdict, reasons, [name for _, name in types.get(pk, ())])
        for source, rater, book, system, verdict, reasons, pk in rows
    )


def precision(validations: list[CountedValidation], *, strict: bool = False) -> Estimate:
    by_book = split_by(validations, lambda validation: [validation.book])
    verdicts = [Counter(validation.verdict for validation in by_book[book]) for book in sorted(by_book)]
    upheld = [count_upheld(counts, strict=strict) for counts in verdicts]
    return percent_of(upheld, [counts.total() for counts in verdicts])


class Choice(NamedTuple):
    """A preference, with the two systems in order of name, whichever side each was shown on."""

    systems: tuple[str, str]
    criterion: str
    book: str
    winner: str | None


def load_choices(study: Study, **filters: Any) -> Iterator[Choice]:
    rows = (
        Preference.objects.in_results()
        .filter(task__study=study, **filters)
        .values_list(
            "task__summary__system__name",
            "task__other_summary__system__name",
            "criterion",
            "task__summary__book__key",
            "choice",
        )
    )
    for left, right, criterion, book, choice in sorted(rows, key=lambda row: row[3]):
        yield Choice((min(left, right), max(left, right)), criterion, book, {"a": left, "b": right}.get(choice))


def share_won(choices: list[Choice], winner: str | None) -> Estimate:
    books = split_by(choices, lambda choice: [choice.book]).values()
    return percent_of(
        [sum(choice.winner == winner for choice in rows) for rows in books], [len(rows) for rows in books]
    )
