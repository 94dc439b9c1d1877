"""How each judge does against people, and against another judge. Intervals are over books."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations
from typing import Any, NamedTuple

from annotation.models import Rater
from scoring.analysis.agreement import Comparison, votes
from scoring.analysis.gaps import Finding, Gap, gaps_in, share_found
from scoring.analysis.readings import RaterKey, Reading, group_by
from scoring.stats import agreement
from scoring.stats.agreement import Overlap
from scoring.stats.estimate import Estimate
from scoring.stats.intervals import percent_of

CHANCE_KAPPA = 0.05  # below this a judge is of no use, however narrow its interval
MOST_WRONG_GAPS = 0.25  # among many pairs of systems, a few come out wrong by chance
BIN_EDGES = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1)


class Grade(StrEnum):
    UNKNOWN = "too_little_data"
    USELESS = "useless"
    MISLEADING = "misleading"
    UNTESTED = "untested_on_systems"
    TRACKS = "tracks_people"


class AmongPeople(NamedTuple):
    """Kappas on the summaries that several people read."""

    summaries: int
    people: Estimate  # with each other
    judge: Estimate
    difference: Estimate


class Bin(NamedTuple):
    low: float
    high: float
    sentences: int
    mean_probability: float
    marked: Estimate  # by people, in percent


@dataclass(frozen=True)
class ReportCard:
    judge: RaterKey
    summaries: int
    overlap: Overlap  # people first
    kappa: Estimate
    excess: Estimate
    spearman: Estimate
    auc: Estimate | None
    reliability: list[Bin]
    gaps: list[Gap]
    share_found: Estimate  # of the differences that people clearly find, in percent
    among_people: AmongPeople | None

    @property
    def books(self) -> int:
        return self.kappa.n

    @property
    def flagged(self) -> float | None:
        return self._percent(self.overlap.both + self.overlap.only_second)

    @property
    def people_flagged(self) -> float | None:
        return self._percent(self.overlap.both + self.overlap.only_first)

    @property
    def tested_gaps(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.finding != Finding.UNCLEAR]

    @property
    def wrong_gaps(self) -> list[Gap]:
        return [gap for gap in self.tested_gaps if gap.finding != Finding.FOUND]

    @property
    def misses_gaps(self) -> bool:
        return len(self.wrong_gaps) > MOST_WRONG_GAPS * len(self.tested_gaps)

    @property
    def is_at_chance(self) -> bool:
        return self.kappa.low is not None and (self.kappa.low <= 0 or (self.kappa.value or 0) < CHANCE_KAPPA)

    @property
    def grade(self) -> Grade:
        """For the export alone. One word hides too much, so pages give the two findings."""
        if self.kappa.value is None or self.kappa.low is None:
            return Grade.UNKNOWN
        if self.is_at_chance:
            return Grade.USELESS
        if not self.tested_gaps:
            return Grade.UNTESTED
        return Grade.MISLEADING if self.misses_gaps else Grade.TRACKS

    def _percent(self, count: int) -> float | None:
        return 100 * count / self.overlap.total if self.overlap.total else None


class Duel(NamedTuple):
    """Two judges' kappas against people, on the sentences that all three read."""

    first: RaterKey
    second: RaterKey
    sentences: int
    first_kappa: float | None
    second_kappa: float | None
    difference: Estimate
    only_first_found: int  # of the sentences that a person marked
    only_second_found: int


class _Graded(NamedTuple):
    """Arrays, with an entry for each person and sentence."""

    books: Any  # numbered from 0
    probabilities: Any  # the judge's
    is_marked: Any  # by the person


def report_cards(readings: list[Reading], reference: str = Rater.Source.HUMAN) -> list[ReportCard]:
    """`reference` is the source of the readings that judges are held against."""
    people, judges = _sides(readings, reference)
    return [_card(rater, Comparison.of(people, judged)) for rater, judged in judges.items()]


def duels(readings: list[Reading]) -> list[Duel]:
    """Every two judges that have a summary in common with people, the better one first."""
    people, judges = _sides(readings)
    found = []
    for first, second in combinations(judges.values(), 2):
        sides = [Comparison.of(people, _shared(one, other)) for one, other in ((first, second), (second, first))]
        if sides[0].overlap().total:
            found.append(_duel(*sorted(sides, key=lambda side: -(side.overlap().kappa or 0))))
    return found


def _sides(
    readings: list[Reading], reference: str = Rater.Source.HUMAN
) -> tuple[list[Reading], dict[RaterKey, list[Reading]]]:
    people = [reading for reading in readings if reading.rater.source == reference]
    by_rater = group_by(readings, lambda reading: reading.rater)
    judges = sorted(rater for rater in by_rater if rater.is_judge)
    return people, {rater: [reading for reading in by_rater[rater] if reading.judged] for rater in judges}


def _shared(readings: list[Reading], others: list[Reading]) -> list[Reading]:
    """Cut down to the sentences on which the other judge has a verdict too."""
    pairs = Comparison.of(readings, others).pairs
    cut = [replace(reading, failed=reading.failed | other.failed) for reading, other in pairs]
    return [reading for reading in cut if reading.judged]


def _card(rater: RaterKey, comparison: Comparison) -> ReportCard:
    counts = comparison.overlaps_by_book()
    gaps = gaps_in(comparison)
    graded = _graded_sentences(comparison.by_book())
    return ReportCard(
        judge=rater,
        summaries=len(comparison.by_summary()),
        overlap=Overlap.pooled(counts),
        kappa=agreement.kappa(counts),
        excess=agreement.excess(counts),
        spearman=comparison.spearman(),
        auc=agreement.auc(*graded) if graded else None,
        reliability=_reliability(graded) if graded else [],
        gaps=gaps,
        share_found=share_found(gaps),
        among_people=_among_people(comparison),
    )


def _graded_sentences(books: list[Comparison]) -> _Graded | None:
    """None if the judge gave no probability."""
    import numpy as np

    numbers: list[int] = []
    probabilities: list[float | None] = []
    marked: list[int] = []
    for number, book in enumerate(books):
        for person, judge in book.pairs:
            own = judge.probabilities or []
            marked += [len(probabilities) + index for index in person.flagged if index < len(own)]
            numbers += [number] * len(own)
            probabilities += own
    values = np.array(probabilities, dtype=float)  # in which None is NaN
    is_marked = np.zeros(len(values), dtype=bool)
    is_marked[marked] = True
    is_known = ~np.isnan(values)
    return _Graded(np.array(numbers)[is_known], values[is_known], is_marked[is_known]) if is_known.any() else None


def _reliability(graded: _Graded) -> list[Bin]:
    import numpy as np

    places = np.searchsorted(BIN_EDGES[:-1], graded.probabilities, side="right")
    found = []
    for place in np.unique(places):
        books, probabilities, is_marked = (column[places == place] for column in graded)
        sentences = np.bincount(books)
        hits = np.bincount(books[is_marked], minlength=len(sentences))
        marked = percent_of(hits[sentences > 0].tolist(), sentences[sentences > 0].tolist())
        mean = sum(probabilities.tolist()) / len(probabilities)
        found.append(Bin(BIN_EDGES[place - 1], BIN_EDGES[place], len(probabilities), mean, marked))
    return found


def _among_people(comparison: Comparison) -> AmongPeople | None:
    shared = [pairs for pairs in comparison.by_summary() if len(pairs) > 1]
    if not shared:
        return None
    several = Comparison([pair for pairs in shared for pair in pairs])
    with_each_other = []
    for book in several.by_book():
        book_votes = []
        for pairs in book.by_summary():
            people, judge = [person for person, _judge in pairs], pairs[0][1]
            book_votes += votes(people, without=judge.failed)
        with_each_other.append(agreement.coincidences(book_votes))
    with_judge = several.overlaps_by_book()
    return AmongPeople(
        summaries=len(shared),
        people=agreement.kappa(with_each_other),
        judge=agreement.kappa(with_judge),
        difference=agreement.kappa_difference(with_judge, with_each_other),
    )


def _duel(first: Comparison, second: Comparison) -> Duel:
    only_first = only_second = 0
    for (person, one), (_, other) in zip(first.pairs, second.pairs, strict=True):
        marked = person.flagged - one.failed
        only_first += len((marked & one.flagged) - other.flagged)
        only_second += len((marked & other.flagged) - one.flagged)
    return Duel(
        first=first.pairs[0][1].rater,
        second=second.pairs[0][1].rater,
        sentences=first.overlap().total,
        first_kappa=first.overlap().kappa,
        second_kappa=second.overlap().kappa,
        difference=agreement.kappa_difference(first.overlaps_by_book(), second.overlaps_by_book()),
        only_first_found=only_first,
        only_second_found=only_second,
    )
