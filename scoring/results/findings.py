"""A ranking's findings, as sentences that can be quoted."""

from collections.abc import Iterator
from itertools import combinations, takewhile

from annotation.models import Study
from scoring.analysis.differences import Difference
from scoring.analysis.ranking import Ranking
from scoring.analysis.readings import PEOPLE
from scoring.results.figure import label_of
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext
from scoring.stats.cautions import Caution

ALL_PAIRS_UP_TO = 3  # systems


def findings_of(study: Study, ranking: Ranking) -> list[str]:
    wording = Wording(study, ranking)
    sentences = [wording.on_comparison(differences) for differences in comparisons_in(ranking)]
    return [sentence for sentence in sentences if sentence]


def comparisons_in(ranking: Ranking) -> Iterator[list[Difference]]:
    """What each finding is about: one pair, or one system with several that it does not clearly beat."""
    for systems in ranking.groups:
        if len(systems) <= ALL_PAIRS_UP_TO:
            pairs = [pair for pair in combinations(systems, 2) if pair in ranking.differences]
            yield from ([ranking.differences[pair]] for pair in pairs)
        else:
            yield from _step_by_step(ranking, systems)


def _step_by_step(ranking: Ranking, systems: list[str]) -> Iterator[list[Difference]]:
    """The leader against those below it, down to the first that it clearly beats. Then the same for the rest."""
    while systems:
        leader, *others = systems
        compared = [ranking.differences.get((leader, system)) for system in others]
        tested = [difference for difference in compared if difference and difference.p is not None]
        ties = list(takewhile(lambda difference: not difference.is_significant, tested))
        if ties:
            yield ties
        if first_win := next((difference for difference in tested if difference.is_significant), None):
            yield [first_win]
        tied = {difference.systems[1] for difference in ties}
        systems = [system for system in others if system not in tied]


class Wording:
    def __init__(self, study: Study, ranking: Ranking) -> None:
        self._protocol = study.protocol
        self._ranking = ranking
        self._scores = ranking.evaluation.scores[ranking.basis]
        self._digits = 2 if ranking.evaluation.is_weighted else 1
        self._imported = set(study.imported_people.values_list("name", flat=True))

    def basis(self) -> str:
        """Who read the ranked systems, and how much."""
        readers = self._readers(set(self._scores.readers))
        return _("Ranked by {readers} on {books}.").format(readers=readers, books=self._books(len(self._scores.books)))

    def on_pair(self, difference: Difference) -> str:
        """Empty where a caution takes the place of any finding."""
        if (difference.estimate.value or 0) < 0:
            difference = difference.starting_with(difference.systems[1])
        obstacles = set(difference.cautions) - {Caution.JUDGE_ONLY, Caution.NOT_RANDOM}
        has_a_lead = round(difference.estimate.value or 0, self._digits) != 0
        if difference.is_significant:
            text = self._claim()
        elif difference.p is not None:
            text = self._no_claim()
        elif obstacles == {Caution.FEW_BOOKS} and has_a_lead:
            text = _(
                "So far {first} leads {second} by {points}, according to {readers} on {books}. That may be chance."
            )
        else:
            return ""
        if difference.estimate.low is None and difference.p is not None:
            interval = _("the same on every book")
        else:
            low, high = (self._number(end) for end in difference.estimate[1:3])
            interval = _("{low} to {high}").format(low=low, high=high)
        first, second = difference.systems
        books = self._books_of(difference)
        points = self._number(difference.estimate.value)
        readers = self._readers(self._who_compared(first, second))
        return text.format(first=first, second=second, points=points, interval=interval, readers=readers, books=books)

    def on_comparison(self, differences: list[Difference]) -> str:
        if len(differences) == 1:
            return self.on_pair(differences[0])
        if self._ranking.basis.is_judge:
            text = _("The judge finds no clear difference between {first} and any of {others}.")
        else:
            text = _("No clear difference was found between {first} and any of {others}.")
        others = ", ".join(tie.systems[1] for tie in differences)
        return text.format(first=differences[0].systems[0], others=others)

    def _claim(self) -> str:
        if self._ranking.evaluation.is_weighted:
            return _(
                "{first} has {points} fewer weighted errors per text than {second} ({interval}), "
                "according to {readers} on {books}."
            )
        if self._protocol.is_coherence:
            return _(
                "{first} is {points} points more coherent than {second} ({interval}), "
                "according to {readers} on {books}."
            )
        return _("{first} scores {points} points higher than {second} ({interval}), according to {readers} on {books}.")

    def _no_claim(self) -> str:
        if self._ranking.basis.is_judge:
            return _(
                "The judge finds no clear difference between {first} and {second} on {books}: "
                "the gap is {points} ({interval})."
            )
        return _(
            "No clear difference was found between {first} and {second}, according to {readers} on {books}: "
            "the gap is {points} ({interval})."
        )

    def _who_compared(self, first: str, second: str) -> set[str]:
        """The raters who read either system on a book that both have."""
        shared = self._scores.leads_by_book(first, second)
        groups, basis = self._ranking.evaluation.groups, self._ranking.basis
        readings = groups[first, basis] + groups[second, basis]
        return {reading.rater.name for reading in readings if reading.book in shared}

    def _readers(self, names: set[str]) -> str:
        basis = self._ranking.basis
        if basis.is_judge:
            return _("the judge “{name}”").format(name=basis.name)
        if basis != PEOPLE:
            return _("the rater “{name}”").format(name=label_of(basis))
        if len(names) == 1 and names <= self._imported:  # one imported name can stand for a whole team
            return _("the rater “{name}”").format(name=min(names))
        return ngettext("{count:,} annotator", "{count:,} annotators", len(names)).format(count=len(names))

    def _books_of(self, difference: Difference) -> str:
        books = self._books(difference.books)
        if Caution.NOT_RANDOM in difference.cautions:
            return _("these {books} alone").format(books=books)
        if difference.books < len(self._scores.books):
            return _("the {books} read for both systems").format(books=books)
        return books

    def _books(self, count: int) -> str:
        return ngettext("{count:,} book", "{count:,} books", count).format(count=count)

    def _number(self, value: float | None) -> str:
        return f"{value or 0:z.{self._digits}f}"
