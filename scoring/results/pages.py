"""The sections of the results, each by the name in its address. `tabs.py` arranges them on pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings

from annotation.models import Rater, Study
from scoring.analysis.measures import measure
from scoring.judge.calibration import stale_judges
from scoring.results import agreement, coverage, error_types, precision, preferences, systems, texts
from scoring.results.caching import Request, count_old_splits
from scoring.results.figure import Figure
from scoring.results.scope import chosen_books
from summarization.text.tokens import has_tokenizer_file

PAGES = {
    "systems": systems.figures,
    "coverage": coverage.figures,
    "texts": texts.figures,
    "types": error_types.figures,
    "precision": precision.figures,
    "agreement": agreement.figures,
    "preferences": preferences.figures,
}


class Page(NamedTuple):
    figures: list[Figure]
    stale_judges: dict[Rater, str]
    old_splits: int


@dataclass(frozen=True)
class PageRequest(Request[Page]):
    page: str
    choices: Mapping[str, str]

    @property
    def key(self) -> str:
        """Lengths are in words until the tokenizer's file arrives, which changes no row of the study."""
        if self.page == "texts" and not has_tokenizer_file(settings.HOME, settings.TOKENIZER_DIR):
            return f"{super().key}-in-words"
        return super().key

    def prepare(self) -> None:
        if self.page == "texts":
            study = Study.objects.get(pk=self.study_id)
            measure(study.summaries.filter(**chosen_books(study, self.choices, "")))

    def work_out(self, study: Study) -> Page:
        figures = PAGES[self.page](study, self.choices)
        for figure in figures:
            figure.drawn = figure.as_svg()
        return Page(figures, stale_judges(study), count_old_splits(study))
