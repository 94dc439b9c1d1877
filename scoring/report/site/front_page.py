"""Which system won, by how much, why, and how far that can be trusted."""

from dataclasses import replace
from typing import Any

from annotation.models import Study
from scoring.report.site.figures import SiteFigures
from scoring.results.figure import Figure


def front_page(study: Study, figures: SiteFigures, system_addresses: dict[str, str]) -> dict[str, Any]:
    order = figures.ranked_systems
    errors = figures.find("types", "error-types-by-system", "errors-by-severity")
    trust = figures.find("agreement", "agreement-between-people") + figures.find("precision", "precision-by-source")
    details = [figure for figure in figures.by_page["systems"] if not figure.basis and figure.slug != "differences"]
    return {
        "has_judges": study.judges.filter(is_hidden=False).exists(),
        "rankings": figures.rankings,
        "differences": [replace(figure, is_folded=False) for figure in figures.find("systems", "differences")],
        "errors": [_best_first(figure, order) for figure in errors],
        "systems": {name: system_addresses[name] for name in order},
        "cards": [card for figure in figures.by_page["agreement"] for card in figure.cards],
        "trust": trust,
        "details": details,
    }


def _best_first(figure: Figure, order: list[str]) -> Figure:
    """Only the table, whose rows are headed by systems. The chart is with the other error types."""
    rows = sorted(figure.rows, key=lambda row: order.index(str(row.values[0])))
    return replace(figure, rows=rows, chart=None)
