"""Tables that compare systems."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext_noop

from annotation.models import EVERYONE
from plothole.exchange.exports.table import CREDIT, INTERVAL, SYSTEM, TABLES, Row, table
from scoring.analysis.preferences import load_choices, preference_differences
from scoring.analysis.tables import difference_row, difference_rows, ranking_rows
from scoring.report.analysis import Analysis
from scoring.results.scope import chosen_raters
from scoring.stats.cautions import Caution

_CAUTIONS = {
    "cautions": (
        f"A list of reasons to treat the result with caution: {', '.join(f'`{caution}`' for caution in Caution)}."
    )
}
_LANGUAGE = {"language": "The summaries' language; empty if the study names none."}
_MEASURE = {
    "measure": (
        "What the score measures. `sentences`: the percentage of sentences with no annotation. `weighted_errors`: the "
        "negative of the weighted errors per text."
    )
}


@table(
    "ranking",
    gettext_noop(
        "The ranking, as on the Results page: one row per language and system, with the best system first. If you "
        "choose a rater, the ranking uses only that rater's scores."
    ),
    {
        "rank": (
            "The system's place, from 1, among the systems that it can be compared with. Empty if there are none, or "
            "if it has the caution `says_less`."
        )
    }
    | SYSTEM
    | {"score": "The score, adjusted for who read which book. Higher is better."}
    | INTERVAL
    | {
        "basis": "Whose scores these are: `humans`, a judge's name, or the rater that you chose.",
        "books": "How many of the system's summaries those raters read.",
        "readings": "The number of readings of those summaries.",
        "words": "The median number of words in the system's summaries that were read.",
        "coverage": "The percentage of key events that the system's summaries cover; empty if that was not measured.",
        "tier": (
            "One or more letters. Two systems differ clearly if they share no letter. Empty if a difference could not "
            "be tested."
        ),
    }
    | _CAUTIONS
    | {
        "group": (
            "The group's number, from 1. Systems in different groups cannot be compared, and ranks start again in each."
        )
    }
    | _LANGUAGE
    | _MEASURE
    | {
        "coverage_books": "How many books `coverage` is based on.",
        "coverage_basis": (
            "Who checked the coverage: `humans`, or the name of a model, in which case `coverage` is model-labelled."
        ),
        "coverage_origin": (
            "Where the key events come from: `book`, or `summaries` if any book's events were collected from its "
            "summaries."
        ),
    },
    takes_analysis=True,
    takes_rater=True,
)
def ranking(analysis: Analysis, rater: str = "") -> Iterator[Row]:
    raters = chosen_raters(analysis.study, {"raters": rater}) if rater in ("", EVERYONE) else {"rater__name": rater}
    for evaluation in analysis.by(raters).evaluations:
        for row in ranking_rows(evaluation):
            row["basis"] = rater or row["basis"]
            yield _cells("ranking", row)


@table(
    "differences",
    gettext_noop("One row per language, rater and pair of systems that have a book in common."),
    {
        "rater": "`humans`, a judge's name, or `preference:` and a criterion.",
        "system_a": "The first system, in order of name.",
        "system_b": "The second system.",
        "books": "The number of books on which both systems were rated.",
        "difference": (
            "`system_a` minus `system_b`, in score points or in percent of choices. For `humans`, it is adjusted for "
            "which annotators read each summary."
        ),
    }
    | INTERVAL
    | {
        "p": "The two-sided p-value. Smaller is stronger evidence of a difference. Empty if a caution prevents a test.",
        "p_adjusted": "The p-value after Holm's correction, over this rater's rows in this language.",
    }
    | CREDIT
    | {
        "raw_difference": (
            "The mean of the differences on each book, not adjusted for annotators. It never uses weighted errors."
        )
    }
    | _CAUTIONS
    | {"language": "As in `ranking`; empty for preferences.", "measure": "As in `ranking`, or `choices`."},
    pools_people=True,
    takes_analysis=True,
)
def differences(analysis: Analysis) -> Iterator[Row]:
    for evaluation in analysis.evaluations:
        for row in difference_rows(evaluation):
            yield _cells("differences", row)
    sides = analysis.chosen_through("task__summary__") | analysis.chosen_through("task__other_summary__")
    choices = load_choices(analysis.study, **sides)
    for criterion, tests in preference_differences(choices).items():
        for test in tests:
            row = difference_row(f"preference:{criterion}", test, test.estimate.value, "", "choices")
            yield _cells("differences", row)


def _cells(name: str, row: dict[str, Any]) -> Row:
    """The credit is put in later."""
    return tuple(row[column] for column in TABLES[name].columns if column not in CREDIT)
