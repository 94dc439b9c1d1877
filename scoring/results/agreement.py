"""Whether judges flag what people flag, and whether people do."""

import math
from collections.abc import Mapping

from annotation.models import EVERYONE, Study
from annotation.protocols import in_readers_language
from scoring.analysis.agreement import Comparison, between_people_by_system, judges_against_people, pool_systems
from scoring.analysis.readings import RaterKey, Reading, group
from scoring.results import columns, judges, pairs
from scoring.results.charts import Dot, DotChart, Point, Scatter
from scoring.results.figure import Column, Figure, Row, Value, link
from scoring.results.scope import shown_readings, shown_types
from scoring.results.systems import on_retrieval
from scoring.results.wording import gettext as _
from scoring.stats.estimate import Estimate


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    readings = shown_readings(study, choices)
    comparisons = judges_against_people(group(readings))
    pooled = pool_systems(comparisons)
    ranked = dict(sorted(pooled.items(), key=lambda item: _best_first(item[1])))
    cards, *details = judges.figures(study, readings)
    cards.warning = " ".join(on_retrieval(readings))
    return [
        cards,
        _between_people(study, readings),
        *details,
        *(figure for figure in (pairs.of_people(study, readings), pairs.of_judges(study, readings)) if figure.rows),
        _precision_and_recall(study, pooled),
        _by_system(study, comparisons),
        *(
            _scatter(study, rater, comparison, place)
            for place, (rater, comparison) in enumerate(ranked.items(), start=1)
        ),
        _by_type(study, dict(sorted(pooled.items())), shown_types(study, choices, readings)),
    ]


def _best_first(comparison: Comparison) -> float:
    kappa = comparison.overlap().kappa
    return math.inf if kappa is None else -kappa


def _kappa_figure(slug: str, title: str, reading: str, heads: list[Column | str]) -> Figure:
    chart = DotChart(_("Cohen’s kappa (0 is chance, 1 is perfect)"), shows=(0, 1), digits=2)
    return Figure(title, reading, heads, "", chart=chart, slug=slug, is_folded=True)


def _measure_columns() -> list[Column | str]:
    precision = _("Of the sentences that the judge marked, the percentage that an annotator marked. Higher is better.")
    recall = _("Of the sentences that an annotator marked, the percentage that the judge marked. Higher is better.")
    return [_("Sentences"), columns.kappa(), Column(_("Precision"), 1, precision), Column(_("Recall"), 1, recall)]


def _measures(comparison: Comparison, error_type: str | None = None) -> tuple[list[Value], Estimate]:
    overlap = comparison.overlap(error_type)
    kappa = comparison.kappa(error_type)
    return [overlap.total, kappa, overlap.precision, overlap.recall], kappa


def _leading_to_disagreements(study: Study, values: list[Value], comparison: Comparison, **filters: str) -> Row:
    count = len(comparison.disagreements(filters.get("type")))
    return Row([*values, count], link(study, "results-disagreements", **filters), count)


def _precision_and_recall(study: Study, pooled: dict[RaterKey, Comparison]) -> Figure:
    figure = _kappa_figure(
        "judges-ranked-by-agreement-with-people",
        _("Precision and recall of each judge"),
        _(
            "Each judge is compared with the annotators on all sentences that both read. Below a kappa of about 0.4, "
            "a judge cannot replace annotators on single sentences, even if their average scores are close."
        ),
        [_("Judge"), *_measure_columns(), columns.disagreements()],
    )
    for rater, comparison in sorted(pooled.items()):
        values, kappa = _measures(comparison)
        figure.rows.append(_leading_to_disagreements(study, [rater.name, *values], comparison, judge=rater.name))
        figure.plot(Dot("", rater.name, kappa))
    return figure


def _between_people(study: Study, readings: list[Reading]) -> Figure:
    alpha = _("How well the annotators agree on which sentences to mark. 0 is chance, 1 is perfect.")
    overlap = _("How much the annotators’ highlighted characters overlap. 0 is not at all, 100 is exactly.")
    figure = Figure(
        _("Agreement between annotators"),
        _(
            "This uses the summaries that were annotated more than once. A judge cannot be expected to agree with the "
            "annotators much more than they agree with each other."
        ),
        [
            _("System"),
            _("Summaries"),
            _("Sentences"),
            Column(_("Alpha"), 2, alpha),
            Column(_("Span overlap F1"), 1, overlap),
        ],
        "",
        chart=DotChart(_("Krippendorff’s alpha (0 is chance, 1 is perfect)"), shows=(0, 1), digits=2),
        slug="agreement-between-people",
    )
    for system, found in between_people_by_system(readings).items():
        name = system or _("All systems")
        behind = link(study, "results-summaries", system=system, **{"with": "several people"})
        figure.rows.append(Row([name, *found], behind, found.summaries))
        figure.plot(Dot("", name, found.alpha))
    return figure


def _by_system(study: Study, comparisons: dict[tuple[str, RaterKey], Comparison]) -> Figure:
    figure = _kappa_figure(
        "agreement-by-system",
        _("Agreement by system"),
        _("Each judge is compared with the annotators, separately for each system."),
        [_("System"), _("Judge"), *_measure_columns(), _("Summaries"), columns.spearman(), columns.disagreements()],
    )
    for (system, rater), comparison in comparisons.items():
        values, kappa = _measures(comparison)
        values += [len(comparison.summary_scores()), comparison.spearman()]
        figure.rows.append(
            _leading_to_disagreements(study, [system, rater.name, *values], comparison, system=system, judge=rater.name)
        )
        figure.plot(Dot(system, rater.name, kappa))
    return figure


def _scatter(study: Study, rater: RaterKey, comparison: Comparison, place: int) -> Figure:
    scores = comparison.summary_scores()
    points = [Point(f"{reading.book}, {reading.system}", people, judge) for reading, people, judge in scores]
    behind = link(study, "results-summaries", rater=rater.name, also_by=EVERYONE)
    return Figure(
        _("Each summary: {judge} against annotators").format(judge=rater.name),
        _(
            "Each dot is one summary. If the judge gave the same scores as the annotators, all dots would lie on the "
            "diagonal. With several systems, the differences between the systems also raise Spearman’s correlation."
        ),
        [_("Judge"), _("Summaries"), columns.spearman()],
        "",
        [Row([rater.name, len(scores), comparison.spearman()], behind, len(scores))],
        Scatter(points, _("Annotators’ score"), _("Score by {judge}").format(judge=rater.name)),
        slug=f"scatter-{place}",
        is_folded=True,
    )


def _by_type(study: Study, pooled: dict[RaterKey, Comparison], names: list[str]) -> Figure:
    figure = _kappa_figure(
        "agreement-by-type",
        _("Agreement by type"),
        _("Here a sentence counts as marked only if one of its annotations has that type."),
        [_("Type"), _("Judge"), *_measure_columns(), columns.disagreements()],
    )
    for name in names:
        label = in_readers_language(name)
        for rater, comparison in pooled.items():
            values, kappa = _measures(comparison, name)
            row = _leading_to_disagreements(
                study, [label, rater.name, *values], comparison, judge=rater.name, type=name
            )
            figure.rows.append(row)
            figure.plot(Dot(label, rater.name, kappa))
    return figure
