"""The differences between systems as a table, and the strictness of readers that they allow for."""

from collections.abc import Mapping
from itertools import combinations

from django.utils.translation import pgettext

from annotation.models import Study
from scoring.analysis.differences import Difference
from scoring.analysis.evaluation import Evaluation
from scoring.analysis.ranking import Ranking
from scoring.analysis.readings import PEOPLE, RaterKey
from scoring.results import columns
from scoring.results.cautions import cautions_column, names_of
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Column, Figure, PValue, Row, Value, label_of, link
from scoring.results.findings import ALL_PAIRS_UP_TO
from scoring.results.languages import in_language, language_label
from scoring.results.wording import gettext as _
from scoring.stats.cautions import Caution


def differences(study: Study, rankings: list[Ranking], choices: Mapping[str, str]) -> Figure:
    figure = Figure(
        _("Differences between systems"),
        _(
            "Each difference is one system’s score minus another’s, so above 0 the first system is better. The "
            "annotators’ differences are adjusted for who read what. The intervals are not corrected for testing "
            "several pairs."
        ),
        [_("System"), pgettext("the other system", "Minus"), _("Rater"), *difference_columns(), _("Cautions")],
        "",
        chart=difference_chart(study),
        slug="differences",
    )
    figure.reading += " " + _(
        "For a judge or a single annotator, the interval comes from resampling the books and p comes from a t-test. "
        "If they seem to disagree, rely on the adjusted p."
    )
    named: set[Caution] = set()
    for ranking in rankings:
        evaluation = ranking.evaluation
        language = evaluation.language_to_name
        tests: dict[tuple[RaterKey, frozenset[str]], Difference] = {}
        for rater in evaluation.scores:
            tests |= {(rater, frozenset(test.systems)): test for test in evaluation.differences(rater)}
        for first, second in _pairs_to_show(ranking, choices.get("baseline", "")):
            for rater in evaluation.scores:
                if test := tests.get((rater, frozenset((first, second)))):
                    test = test.starting_with(first)
                    label = in_language(label_of(rater), language)
                    cautions = names_of(test.cautions)
                    named.update(test.cautions)
                    behind = link(
                        study,
                        "results-summaries",
                        system=first,
                        rater=rater.name,
                        also_in=second,
                        labels=language_label(language),
                    )
                    figure.rows.append(
                        Row([first, second, label, *difference_values(test), cautions], behind, test.books)
                    )
                    heading = _("{first} minus {second}").format(first=first, second=second)
                    figure.plot(Dot(in_language(heading, language), label_of(rater), test.estimate, rater == PEOPLE))
    figure.columns[-1] = cautions_column(named)
    return figure


def strictness(study: Study, evaluations: list[Evaluation]) -> Figure:
    meaning = _("How many points below the average annotator this one scores the same texts. Higher is stricter.")
    figure = Figure(
        _("How strict each annotator is"),
        _("Some annotators mark more than others. The ranking is adjusted for this."),
        [_("Annotator"), columns.readings(), Column(_("Strictness"), 1, meaning)],
        "",
        slug="strictness",
    )
    for evaluation in evaluations:
        language = evaluation.language_to_name
        if people := evaluation.scores.get(PEOPLE):
            for name, points in sorted(people.strictness.items(), key=lambda item: -item[1]):
                count = sum(readers[name] for readers in people.readings.values())
                behind = link(study, "results-summaries", rater=name, labels=language_label(language))
                figure.rows.append(Row([in_language(name, language), count, points], behind, count))
    return figure


def difference_chart(study: Study) -> DotChart:
    if study.protocol.weights:
        return DotChart(_("Fewer weighted errors per text"), shows=(0,), digits=2)
    return DotChart(_("Difference in points"), shows=(0,))


def difference_columns() -> list[Column | str]:
    return [_("Books"), _("Difference"), *columns.p_values()]


def difference_values(test: Difference) -> list[Value]:
    p_values = [None if p is None else PValue(p) for p in (test.p, test.p_adjusted)]
    return [test.books, test.estimate, *p_values]


def _pairs_to_show(ranking: Ranking, baseline: str) -> list[tuple[str, str]]:
    """Without a baseline the better system comes first, as in the findings."""
    evaluation = ranking.evaluation
    if baseline in evaluation.systems:
        return [(system, baseline) for system in evaluation.systems if system != baseline]
    ranked = [standing.system for standing in ranking.standings]
    in_order = list(dict.fromkeys([*ranked, *evaluation.systems]))
    pairs = list(combinations(in_order, 2))
    if len(in_order) <= ALL_PAIRS_UP_TO:
        return pairs
    # One that people have read, so that their differences are among those shown.
    by_people = evaluation.scores.get(PEOPLE)
    best = next(system for system in in_order if by_people is None or system in by_people.systems)
    return [pair for pair in pairs if best in pair]
