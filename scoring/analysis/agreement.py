"""How far raters agree: a judge with people, any two raters, and people among themselves."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from scoring.analysis.readings import PEOPLE, Groups, Key, RaterKey, Reading, group_by
from scoring.stats import agreement
from scoring.stats.agreement import Overlap
from scoring.stats.estimate import Estimate

RaterPair = tuple[RaterKey, RaterKey]


class SummaryScores(NamedTuple):
    reading: Reading  # the second rater's
    first: float  # the mean, where the first side is several people
    second: float


@dataclass
class Comparison:
    """Two raters on the summaries that both read. Against people, each person's reading is one pair."""

    pairs: list[tuple[Reading, Reading]] = field(default_factory=list)

    @classmethod
    def of(cls, firsts: list[Reading], seconds: list[Reading]) -> "Comparison":
        by_summary = {reading.summary: reading for reading in seconds}
        return cls([(first, by_summary[first.summary]) for first in firsts if first.summary in by_summary])

    def by_book(self) -> list["Comparison"]:
        books = group_by(self.pairs, lambda pair: pair[0].book)
        return [Comparison(books[book]) for book in sorted(books)]

    def by_summary(self) -> list[list[tuple[Reading, Reading]]]:
        return list(group_by(self.pairs, lambda pair: pair[0].summary).values())

    def overlap(self, error_type: str | None = None) -> Overlap:
        both = by_first = by_second = sentences = 0
        for first, second in self.pairs:
            firsts, seconds = first.flagged_as(error_type), second.flagged_as(error_type)
            sentences += len(first.sentences)
            if first.failed or second.failed:
                failed = first.failed | second.failed
                firsts, seconds = firsts - failed, seconds - failed
                sentences -= len(failed)
            both += len(firsts & seconds)
            by_first += len(firsts)
            by_second += len(seconds)
        return Overlap.counted(both, by_first, by_second, sentences)

    def overlaps_by_book(self, error_type: str | None = None) -> list[Overlap]:
        return [book.overlap(error_type) for book in self.by_book()]

    def summary_scores(self) -> list[SummaryScores]:
        scores = []
        for pairs in self.by_summary():
            second = pairs[0][1]
            mean = sum(first.score() for first, _second in pairs) / len(pairs)
            scores.append(SummaryScores(second, mean, second.score()))
        return scores

    def kappa(self, error_type: str | None = None) -> Estimate:
        return agreement.kappa(self.overlaps_by_book(error_type))

    def spearman(self) -> Estimate:
        return agreement.spearman([(reading.book, first, second) for reading, first, second in self.summary_scores()])

    def disagreements(self, error_type: str | None = None) -> dict[tuple[int, int], set[bool]]:
        """By summary and sentence, once however many read it: whether it is the second rater who flagged it."""
        found = defaultdict(set)
        for first, second in self.pairs:
            by_second = second.flagged_as(error_type)
            by_one = first.flagged_as(error_type) ^ by_second
            for index in by_one - first.failed - second.failed:
                found[first.summary, index].add(index in by_second)
        return found


class BetweenPeople(NamedTuple):
    summaries: int
    sentences: int
    alpha: Estimate
    span_f1: float | None


def judges_against_people(groups: Groups) -> dict[tuple[str, RaterKey], Comparison]:
    return {
        (system, rater): Comparison.of(groups[system, PEOPLE], readings)
        for (system, rater), readings in groups.items()
        if rater.is_judge and (system, PEOPLE) in groups
    }


def pool_systems(comparisons: Mapping[tuple[str, Key], Comparison]) -> dict[Key, Comparison]:
    """From those of each system, one for all."""
    pooled: dict[Key, Comparison] = defaultdict(Comparison)
    for (_system, raters), comparison in comparisons.items():
        pooled[raters].pairs += comparison.pairs
    return dict(pooled)


def rater_pairs(readings: Iterable[Reading]) -> dict[tuple[str, RaterPair], Comparison]:
    """By system, every two raters who have a summary in common."""
    pairs: dict[tuple[str, RaterPair], Comparison] = defaultdict(Comparison)
    judged = [reading for reading in readings if reading.judged]
    for shared in group_by(judged, lambda reading: reading.summary).values():
        for first, second in combinations(shared, 2):
            pairs[first.system, (first.rater, second.rater)].pairs.append((first, second))
    return dict(sorted(pairs.items()))


def between_people(readings: list[Reading]) -> BetweenPeople:
    """On the summaries that several of them read."""
    by_people = [reading for reading in readings if reading.rater.is_person]
    shared = [people for people in group_by(by_people, lambda reading: reading.summary).values() if len(people) > 1]
    by_book: dict[str, list[tuple[int, int]]] = defaultdict(list)
    overlaps = []
    for people in shared:
        by_book[people[0].book] += votes(people)
        for first, second in combinations(people, 2):
            overlaps.append(agreement.character_overlap(first.spans, second.spans))
    alpha = agreement.alpha([agreement.coincidences(by_book[book]) for book in sorted(by_book)])
    sentences = sum(map(len, by_book.values()))
    return BetweenPeople(len(shared), sentences, alpha, Overlap.pooled(overlaps).f1)


def between_people_by_system(readings: list[Reading]) -> dict[str, BetweenPeople]:
    """All systems together come first, under the empty name."""
    groups = {"": readings} | group_by(readings, lambda reading: reading.system)
    found = {system: between_people(own) for system, own in groups.items()}
    return {system: figures for system, figures in found.items() if figures.summaries}


def votes(people: list[Reading], without: Container[int] = ()) -> list[tuple[int, int]]:
    """For each sentence of one summary, how many called it clean and how many flagged it."""
    flags = Counter(index for reading in people for index in reading.flagged)
    found = [(len(people), 0)] * len(people[0].sentences)
    for index, count in flags.items():
        found[index] = len(people) - count, count
    return [vote for index, vote in enumerate(found) if index not in without] if without else found
