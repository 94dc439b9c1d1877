"""Which summary people prefer, and whether that follows the scores."""

from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any, NamedTuple

from annotation.models import Preference, Study
from scoring.analysis.differences import Difference
from scoring.analysis.readings import group_by, percent_true
from scoring.stats.agreement import spearman
from scoring.stats.estimate import DIGITS, Estimate
from scoring.stats.intervals import mean_of
from scoring.stats.significance import holm, paired_p


class Choice(NamedTuple):
    """A preference, with the two systems in order of name, whichever side each was shown on."""

    systems: tuple[str, str]
    criterion: str
    book: str
    winner: str | None

    @property
    def lean(self) -> int:
        """1 for the first system, -1 for the second, and 0 for a tie."""
        return {self.systems[0]: 1, self.systems[1]: -1, None: 0}[self.winner]


class AgainstScores(NamedTuple):
    choices: int  # that are no tie, between summaries whose scores differ
    for_the_higher: Estimate
    spearman: Estimate


def load_choices(study: Study, **filters: Any) -> Iterator[Choice]:
    counted = Preference.objects.in_results().filter(task__study=study, **filters)
    sides = ("task__summary__system__name", "task__other_summary__system__name")
    rows = counted.values_list("task__summary__book__key", *sides, "criterion", "choice")
    for book, left, right, criterion, choice in sorted(rows, key=lambda row: row[0]):
        winner = {"a": left, "b": right}.get(choice)
        yield Choice((min(left, right), max(left, right)), criterion, book, winner)


def share_won(choices: list[Choice], winner: str | None) -> Estimate:
    return percent_true((choice.book, choice.winner == winner) for choice in choices)


def lead(first: float, second: float) -> float:
    """0 between equal means, however they were rounded."""
    return round(first - second, DIGITS)


def against_scores(choices: list[Choice], first: dict[str, float], second: dict[str, float]) -> AgainstScores:
    """`first` and `second` are the two systems' scores, by book."""
    scored = [choice for choice in choices if choice.book in first and choice.book in second]
    rows = [(choice.book, choice.lean, lead(first[choice.book], second[choice.book])) for choice in scored]
    decided = [(book, lean * gap > 0) for book, lean, gap in rows if lean and gap]
    return AgainstScores(len(decided), percent_true(decided), spearman(rows))


def preference_differences(choices: Iterable[Choice]) -> dict[str, list[Difference]]:
    """By criterion: the percent of choices for one system less that for the other."""
    found = {}
    for criterion, own in sorted(group_by(choices, lambda choice: choice.criterion).items()):
        leads = {}
        for systems, contest in sorted(group_by(own, lambda choice: choice.systems).items()):
            books = group_by(contest, lambda choice: choice.book).values()
            leads[systems] = [fmean(100 * choice.lean for choice in book) for book in books]
        p_values = list(map(paired_p, leads.values()))
        rows = zip(leads, map(mean_of, leads.values()), p_values, holm(p_values), strict=True)
        found[criterion] = [Difference(*row) for row in rows]
    return found
