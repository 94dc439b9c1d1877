"""Which summary people prefer, and whether that follows the scores."""

from collections import Counter
from collections.abc import Mapping

from django.utils.translation import pgettext

from annotation.models import Study
from annotation.protocols import in_readers_language
from scoring.analysis.preferences import Choice, against_scores, preference_differences, share_won
from scoring.analysis.readings import PEOPLE, group, group_by, scores_by_book
from scoring.results.charts import Dot, DotChart
from scoring.results.differences import difference_columns, difference_values
from scoring.results.figure import Column, Figure, Row, Value, label_of, link
from scoring.results.scope import shown_choices, shown_readings
from scoring.results.wording import gettext as _

TIE = "(tie)"
Contests = dict[tuple[tuple[str, str], str], list[Choice]]


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    made = shown_choices(study, choices)
    found = group_by(made, lambda choice: (choice.systems, choice.criterion))
    order = list(study.protocol.criteria)
    contests = {key: found[key] for key in sorted(found, key=lambda key: (key[0], order.index(key[1])))}
    return [_shares(study, contests), _tests(study, made), _against_scores(study, contests, choices)]


def _label_of(study: Study, criterion: str) -> str:
    return in_readers_language(study.protocol.criteria[criterion])


def _shares(study: Study, contests: Contests) -> Figure:
    figure = Figure(
        _("Preferences by criterion"),
        _("How often each system was chosen when an annotator read two summaries side by side. Higher is better."),
        [
            _("Criterion"),
            pgettext("preferred system", "Chosen"),
            pgettext("how many times", "Count"),
            pgettext("total", "Out of"),
            _("Percent"),
        ],
        _("No comparison has been submitted yet, so ask an admin to plan some under Assign → Comparisons."),
        chart=DotChart(_("Percent of choices"), shows=(0,)),
        slug="preferences-by-criterion",
    )
    several = len({systems for systems, _criterion in contests}) > 1
    for (systems, criterion), rows in contests.items():
        heading = _label_of(study, criterion)
        if several:
            heading = _("{criterion}, {first} or {second}").format(
                criterion=heading, first=systems[0], second=systems[1]
            )
        for winner in (*systems, None):
            share, count = share_won(rows, winner), sum(choice.winner == winner for choice in rows)
            behind = link(study, "results-choices", criterion=criterion, between=list(systems), winner=winner or TIE)
            figure.rows.append(Row([heading, winner or _("Tie"), count, len(rows), share], behind, count))
            figure.plot(Dot(heading, winner or _("Tie"), share))
    return figure


def _tests(study: Study, made: list[Choice]) -> Figure:
    figure = Figure(
        _("Tests of preference"),
        _(
            "Each difference is the percentage of choices for the first system minus that for the second, averaged "
            "over books. Above 0, the first system is preferred. Each criterion is tested separately."
        ),
        [_("Criterion"), _("System"), pgettext("the other system", "Minus"), _("Choices"), *difference_columns()],
        "",
        slug="preference-tests",
        is_folded=True,
    )
    counts = Counter((choice.criterion, choice.systems) for choice in made)
    for criterion, tests in preference_differences(made).items():
        for test in tests:
            count, label = counts[criterion, test.systems], _label_of(study, criterion)
            values: list[Value] = [label, *test.systems, count, *difference_values(test)]
            behind = link(study, "results-choices", criterion=criterion, between=list(test.systems))
            figure.rows.append(Row(values, behind, count))
    return figure


def _against_scores(study: Study, contests: Contests, choices: Mapping[str, str]) -> Figure:
    higher = _("The percentage of choices for the summary with the higher score. 50 is chance, 100 is always.")
    rho = _("How closely the choice follows the difference in score. 0 is unrelated, 1 is perfect.")
    figure = Figure(
        _("Preference against score"),
        _(
            "Do annotators prefer the summary with the higher score? Ties, and pairs with equal scores, are not "
            "counted among the choices."
        ),
        [
            _("Criterion"),
            _("Systems"),
            _("Scores by"),
            _("Choices"),
            Column(_("For the higher score"), 1, higher),
            Column(_("Spearman"), 2, rho),
        ],
        "",
        chart=DotChart(_("Percent of choices for the higher score")),
        slug="preference-against-score",
        is_folded=True,
    )
    compared = {system for systems, _criterion in contests for system in systems}
    groups = group(shown_readings(study, choices, summary__system__name__in=compared))
    scores = {key: scores_by_book(readings) for key, readings in groups.items()}
    for ((first, second), criterion), rows in contests.items():
        for rater in [rater for system, rater in groups if system == first and (second, rater) in groups]:
            found = against_scores(rows, scores[first, rater], scores[second, rater])
            label = _label_of(study, criterion)
            behind = link(study, "results-choices", criterion=criterion, between=[first, second], scored_by=rater.name)
            figure.rows.append(Row([label, f"{first}, {second}", label_of(rater), *found], behind, found.choices))
            figure.plot(Dot(f"{label}: {first}, {second}", label_of(rater), found.for_the_higher, rater == PEOPLE))
    return figure
