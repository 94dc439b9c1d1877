"""How much of the story each system tells, beside how clearly it tells it."""

from collections.abc import Mapping

from annotation.models import Study
from scoring.analysis.coverage import PARTS, Check, Coverage, agreement_with_people, coverage_by_language
from scoring.analysis.loading import load_checks
from scoring.analysis.ranking import Ranking, rank_systems
from scoring.analysis.study_evaluation import evaluate
from scoring.results.cautions import names_of
from scoring.results.charts import Dot, DotChart
from scoring.results.coverage_notes import caveat_of, on_out_of_date, on_unmeasured
from scoring.results.figure import Column, Figure, Row, Value, link
from scoring.results.findings import Wording
from scoring.results.languages import language_name
from scoring.results.ranking import score_axis
from scoring.results.scope import chosen_books, shown_readings
from scoring.results.series_charts import LineChart, SystemPoint, TradeoffChart
from scoring.results.wording import gettext as _
from scoring.results.wording import with_advice
from scoring.stats.cautions import Caution
from scoring.stats.estimate import Estimate


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    chosen = chosen_books(study, choices)
    checks = load_checks(study, **chosen)
    if not checks:
        empty = _("No summary has been checked against its book’s key events. Start that under Judge → Coverage.")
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
    figure = Figure(
        _("Coherence against coverage") if study.protocol.is_coherence else _("Score against coverage"),
        _("It is the percentage of each book’s key events that are told, averaged over books."),
        [_("System"), _("Coverage"), _("Books"), Column(_("Score"), 2 if is_weighted else 1), _("Cautions")],
        "",
        slug="coverage",
    )
    standings = {standing.system: standing for standing in ranking.standings} if ranking else {}
    points = []
    for system in coverage.systems:
        told, standing = coverage.of(system), standings.get(system)
        score = standing.score if standing else Estimate()
        cautions = standing.cautions if standing else []
        named = names_of(caution for caution in cautions if caution != Caution.JUDGE_ONLY)
        values: list[Value] = [system, told, told.n, score if standing else "", named]
        figure.rows.append(Row(values, link(study, "results-summaries", system=system)))
        points.append(SystemPoint(system, told, score))

    axis = _("Key events told, in percent")
    if ranking and any(point.y.value is not None for point in points):
        figure.chart = TradeoffChart(axis, score_axis(study), points, highest=0 if is_weighted else 100)
        best = _("The best systems are at the top right. One at the top left scores well by saying little.")
        figure.reading += f" {best} {Wording(study, ranking).basis()}"
    else:
        figure.chart = DotChart(axis, shows=(0, 100), dots=[Dot("", point.system, point.x) for point in points])
        figure.reading = with_advice(
            figure.reading, _("Scores appear here once people or a judge have read the summaries.")
        )
        figure.title = _("Coverage")
    return figure


def _along_the_book(coverage: Coverage) -> Figure:
    parts = [f"{100 * part // PARTS}–{100 * (part + 1) // PARTS}%" for part in range(PARTS)]
    chart = LineChart(_("Place in the book"), _("Key events told, in percent"), parts)
    reading = _("A system that stops early has a line that falls. One that forgets the middle has a line that sags.")
    if coverage.pooled_books:
        reading += " " + _("A pooled event’s place is its place in the list.")
    figure = Figure(
        _("Coverage along the book"), reading, [_("System"), *parts], "", chart=chart, slug="coverage-along"
    )
    for system in coverage.systems:
        shares = coverage.along_the_book(system)
        figure.rows.append(Row([system, *shares]))
        chart.lines[system] = [share.value for share in shares]
    return figure


def _agreement(checks: list[Check]) -> Figure:
    columns: list[Column | str] = [_("Model"), _("Summaries"), _("Same answer, %"), Column(_("Kappa"), 2)]
    figure = Figure(
        _("The model’s coverage against people’s"),
        _("Event by event, on the summaries that both checked. Kappa is 0 at chance, and 1 if they always agree."),
        [*columns, _("Told by the model, %"), _("Told by people, %")],
        _(
            "People and a model have not checked the same summaries against the current lists. "
            "An admin plans that under Assign."
        ),
        slug="coverage-agreement",
    )
    if pooled := {check.book for check in checks if check.is_pooled}:
        figure.caveat = _("Books with events pooled from summaries: {count:,}.").format(count=len(pooled))
        figure.reading += f" {figure.caveat}"
    for model, found in agreement_with_people(checks).items():
        shares = found.told_by_model, found.told_by_people
        figure.rows.append(Row([model.name, found.summaries, found.same_answer, found.kappa, *shares]))
    return figure
