"""Which system won, by how much, why, and how far that can be trusted."""

from dataclasses import replace
from typing import Any

from annotation.models import Study
from scoring.report.site.figures import SiteFigures

# Here they are in the order of the ranking, and without a chart.
_ERROR_TABLES = {
    "error-types-by-system": "Marks of each type per 100 sentences. Compare rows that have the same rater. "
    "A system’s name leads to examples of its errors.",
    "errors-by-severity": "Marks per 100 sentences at each level of severity.",
}


def front_page(study: Study, figures: SiteFigures) -> dict[str, Any]:
    order = figures.ranked_systems
    errors = []
    for slug, reading in _ERROR_TABLES.items():
        for figure in figures.find("types", slug):
            rows = sorted(figure.rows, key=lambda row: order.index(str(row.values[0])))
            errors.append(replace(figure, rows=rows, reading=reading, chart=None))
    trust = figures.find("agreement", "agreement-between-people") + figures.find("precision", "precision-by-source")
    details = [figure for figure in figures.by_page["systems"] if not figure.basis and figure.slug != "differences"]
    return {
        "has_judges": study.judges.filter(is_hidden=False).exists(),
        "rankings": figures.rankings,
        "differences": [replace(figure, is_folded=False) for figure in figures.find("systems", "differences")],
        "errors": errors,
        "cards": [card for figure in figures.by_page["agreement"] for card in figure.cards],
        "trust": trust,
        "details": details,
    }
