"""Which system won, by how much, why, and how far that can be trusted."""

from dataclasses import replace
from typing import Any

from scoring.analysis.ranking import Ranking
from scoring.analysis.readings import Reading
from scoring.report.errors import largest_gap
from scoring.report.exclusions import fast_work
from scoring.report.order import leaders_of, other_orders
from scoring.report.scope import Scope
from scoring.report.site.figures import SiteFigures
from scoring.results.figure import Figure
from summarization.text.plurals import quantity


def front_page(scope: Scope, figures: SiteFigures) -> dict[str, Any]:
    details = [figure for figure in figures.by_page["systems"] if not figure.basis and figure.slug != "differences"]
    return {
        "rankings": [_with_reasons(scope, *pair) for pair in zip(figures.rankings, scope.rankings, strict=True)],
        "differences": [replace(figure, is_folded=False) for figure in figures.find("systems", "differences")],
        "preferences": figures.by_page["preferences"],
        "errors": _error_tables(figures, scope.all_readings),
        "cards": [card for figure in figures.by_page["agreement"] for card in figure.cards],
        "has_reliability": bool(figures.on_tab("reliability")),
        "fast_work": " ".join(fast_work(scope)),
        "details": details,
    }


def _with_reasons(scope: Scope, figure: Figure, ranking: Ranking) -> Figure:
    """Each group of findings begins with its leader, and ends with the type of error behind its first clear gap."""
    rankings = [ranking, ranking.by_people] if ranking.by_people else [ranking]
    explained = []
    for findings, own in zip(figure.findings, rankings, strict=True):
        claims = [*leaders_of(own), *findings.claims, largest_gap(scope, own)]
        cautions = [*findings.cautions, *other_orders(scope, own)]
        explained.append(findings._replace(claims=[claim for claim in claims if claim], cautions=cautions))
    return replace(figure, findings=explained)


def _error_tables(figures: SiteFigures, readings: list[Reading]) -> list[Figure]:
    """In the order of the ranking, and without a chart."""
    marks = [mark for reading in readings for mark in reading.marks]
    untyped = sum(not mark.types for mark in marks)
    by_severity = figures.find("types", "errors-by-severity")
    tables = []
    if untyped < len(marks) or not by_severity:
        meaning = "Annotations of each type per 100 sentences. Lower is better."
        if untyped:
            meaning += f" Only the last column includes the {quantity(untyped, 'annotation')} with no type."
        tables += [(figure, meaning) for figure in figures.find("types", "error-types-by-system")]
    tables += [(figure, "Annotations of each severity per 100 sentences. Lower is better.") for figure in by_severity]

    hints = ["Click a system’s name to see examples of its errors."]
    if len(figures.rankings) > 1:
        hints.insert(0, "All languages are counted together.")
    order = figures.ranked_systems
    shown = []
    for figure, meaning in tables:
        rows = sorted(figure.rows, key=lambda row: order.index(str(row.values[0])))
        shown.append(replace(figure, rows=rows, reading=" ".join([meaning, *hints]), chart=None, is_folded=False))
    return shown
