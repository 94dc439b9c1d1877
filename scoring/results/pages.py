"""The results pages, each by the name in its address."""

from scoring.results import agreement, coverage, error_types, precision, preferences, systems, texts

PAGES = {
    "systems": systems.figures,
    "coverage": coverage.figures,
    "texts": texts.figures,
    "types": error_types.figures,
    "precision": precision.figures,
    "agreement": agreement.figures,
    "preferences": preferences.figures,
}
