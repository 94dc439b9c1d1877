"""How much of the story each system tells, beside how clearly it tells it."""

from collections.abc import Mapping

from annotation.models import Study
from scoring.analysis.coverage import PARTS, Check, Coverage, agreement_with_people, coverage_by_language
from scoring.analysis.loading import load_checks
from scoring.analysis.ranking import Ranking, rank_systems
from scoring.analysis.study_evaluation import evaluate
from scoring.results import columns
from scoring.results.cautions import cautions_column, cautions_in_table, names_of
from scoring.results.charts import Dot, DotChart
from scoring.results.coverage_notes import caveat_of, on_out_of_date, on_pooled, on_unmeasured
from scoring.results.figure import Column, Figure, Row, Value, link
from scoring.results.findings import Wording
from scoring.results.languages import language_name
from scoring.results.ranking import score_axis
from scoring.results.scope import chosen_books, shown_readings
from scoring.results.series_charts import LineChart, SystemPoint, TradeoffChart
from scoring.results.wording import gettext as _
from scoring.results.wording import with_advice
from scoring.stats.estimate import Estimate


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    chosen = chosen_books(study, choices)
    checks = load_checks(study, **chosen)
    if not checks:
        empty = _("No summary has been checked against its book’s key events yet, so start under Judge → Coverage.")
        return [Figure(_("Coverage"), "", [], empty, slug="coverage", warning=on_out_of_date(study, chosen))]
    evaluations = evaluate(study, shown_readings(study, choices, with_types=False), **chosen)
    rankings = {evaluation.language: rank_systems(evaluation) for evaluation in evaluations}
    by_language = coverage_by_language(checks)
    found = []
    for place, (language, coverage) in enumerate(by_language.items()):
        own = [_against_score(study, coverage, rankings.get(language)), _along_the_book(coverage)]
        for figure in own:
            figure.caveat = caveat_of(coverage)
            figure.reading = f"{figure.caveat} {figure.reading}"
            if len(by_language) > 1:
                figure.title = f"{figure.title}: {language_name(language)}"
                figure.slug += f"-{language}" if place else ""
        own[0].warning = on_unmeasured(coverage, coverage.checked_by_others)
        found += own
    found[0].warning = f"{on_out_of_date(study, chosen)} {found[0].warning}".strip()
    return [*found, _agreement(checks)]


def _against_score(study: Study, coverage: Coverage, ranking: Ranking | None) -> Figure:
    is_weighted = bool(study.protocol.weights)
    standings = {standing.system: standing for standing in ranking.standings} if ranking else {}
    cautions = {system: cautions_in_table(standings[system]) for system in coverage.systems if system in standings}
    legend = cautions_column(caution for own in cautions.values() for caution in own)
    figure = Figure(
        _("Coherence against coverage") if study.protocol.is_coherence else _("Score against coverage"),
        _("Coverage shows how much of each book a system tells."),
        [_("System"), columns.coverage(), _("Books"), columns.score(is_weighted=is_weighted), legend],
        "",
        slug="coverage",
    )
    points = []
    for system in coverage.systems:
        told, standing = coverage.of(system), standings.get(system)
        score = standing.score if standing else Estimate()
        named = names_of(cautions.get(system, []))
        values: list[Value] = [system, told, told.n, score if standing else "", named]
        figure.rows.append(Row(values, link(study, "results-summaries", system=system)))
        points.append(SystemPoint(system, told, score))

    axis = _("Key events told, in percent")
    if ranking and any(point.y.value is not None for point in points):
        figure.chart = TradeoffChart(axis, score_axis(study), points, highest=0 if is_weighted else 100)
        best = _("The best systems are at the top right. A system at the top left scores well by saying little.")
        figure.reading += f" {best} {Wording(study, ranking).basis()}"
    else:
        figure.chart = DotChart(axis, shows=(0, 100), dots=[Dot("", point.system, point.x) for point in points])
        figure.reading = with_advice(
            figure.reading, _("Scores appear here once the summaries have been annotated or judged.")
        )
        figure.title = _("Coverage")
    return figure


def _along_the_book(coverage: Coverage) -> Figure:
    parts = [f"{100 * part // PARTS}–{100 * (part + 1) // PARTS}%" for part in range(PARTS)]
    chart = LineChart(_("Place in the book"), _("Key events told, in percent"), parts)
    reading = _(
        "The percentage of key events that are told, from the start of the book to its end. A line that falls at the "
        "end means that the system stops early. A dip means that it skips the middle."
    )
    if coverage.pooled_books:
        reading += " " + _(
            "For events that were collected from summaries, the place in the list is used as the place in the book."
        )
    figure = Figure(
        _("Coverage along the book"),
        reading,
        [_("System"), *parts],
        "",
        chart=chart,
        slug="coverage-along",
        is_folded=True,
    )
    for system in coverage.systems:
        shares = coverage.along_the_book(system)
        figure.rows.append(Row([system, *shares]))
        chart.lines[system] = [share.value for share in shares]
    return figure


def _agreement(checks: list[Check]) -> Figure:
    same = _("The percentage of key events on which the model and the annotators gave the same answer.")
    kappa = _("How well they agree on which key events are told. 0 is chance, 1 is perfect.")
    figure = Figure(
        _("The model’s coverage against the annotators’ coverage"),
        _("This compares their answers for each key event, on the summaries that both checked."),
        [
            _("Model"),
            _("Summaries"),
            Column(_("Same answer, %"), 1, same),
            Column(_("Kappa"), 2, kappa),
            _("Told by the model, %"),
            _("Told by annotators, %"),
        ],
        "",
        slug="coverage-agreement",
        is_folded=True,
    )
    if pooled := {check.book for check in checks if check.is_pooled}:
        figure.caveat = on_pooled(len(pooled))
        figure.reading += f" {figure.caveat}"
    for model, found in agreement_with_people(checks).items():
        shares = found.told_by_model, found.told_by_people
        figure.rows.append(Row([model.name, found.summaries, found.same_answer, found.kappa, *shares]))
    return figure
