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

_CAUTIONS = {"cautions": f"A list of what weakens it: {', '.join(f'`{caution}`' for caution in Caution)}."}
_LANGUAGE = {"language": "The summaries' language; empty if the study names none."}
_MEASURE = {"measure": "`sentences`: from 0 to 100. `weighted_errors`: per text, counted down from 0."}


@table(
    "ranking",
    gettext_noop(
        "One row per language and system that has been read, the best first, as under Results. "
        "A rater, if you choose one, is its basis."
    ),
    {"rank": "From 1, among the systems that it can be compared with; empty if there are none, or if it says less."}
    | SYSTEM
    | {"score": "Allowing for who read which book. Higher is better."}
    | INTERVAL
    | {
        "basis": "Whose scores these are: `humans`, a judge's name, or the rater that you chose.",
        "books": "How many of its summaries the basis read.",
        "readings": "How many readings those had.",
        "words": "The median length of its summaries that anyone read.",
        "coverage": "The percentage of key events that it tells; empty if that was not measured.",
        "tier": "Letters: two systems that share none differ clearly. Empty where a test is lacking.",
    }
    | _CAUTIONS
    | {"group": "From 1. Systems in different groups cannot be compared, and ranks start again in each."}
    | _LANGUAGE
    | _MEASURE
    | {
        "coverage_books": "How many books `coverage` rests on.",
        "coverage_basis": "`humans`, or the name of a model, in which case `coverage` is model-labelled.",
        "coverage_origin": "`book`, or `summaries` if any book's key events were pooled from those.",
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
        "system_a": "The first system, by name.",
        "system_b": "The second.",
        "books": "Books with both.",
        "difference": "a less b: in points of score, or in percent of choices. People's is adjusted for readers.",
    }
    | INTERVAL
    | {
        "p": "Two-sided; empty where a caution rules a test out.",
        "p_adjusted": "By Holm's method, over this rater's rows in this language.",
    }
    | CREDIT
    | {"raw_difference": "The mean of per-book differences, whoever read them. Never in weighted errors."}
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
