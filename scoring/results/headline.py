"""The results on a study's Overview: the ranking, and what needs attention."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from annotation.models import Annotation, Rater, Study
from scoring.analysis.report_cards import report_cards
from scoring.judge.calibration import stale_judges
from scoring.results.caching import Request, count_old_splits
from scoring.results.cards import findings_of
from scoring.results.figure import Figure, JudgeFinding
from scoring.results.scope import shown_readings
from scoring.results.systems import rank


class Headline(NamedTuple):
    rankings: list[Figure]
    poor_judges: list[tuple[str, JudgeFinding]]
    ambiguous: int  # imported quotes that could stand in several places
    stale_judges: dict[Rater, str]
    old_splits: int


@dataclass(frozen=True)
class HeadlineRequest(Request[Headline]):
    choices: Mapping[str, str]

    def work_out(self, study: Study) -> Headline:
        readings = shown_readings(study, self.choices, with_types=False)
        _rankings, figures = rank(study, readings, self.choices)
        poor_judges = []
        for card in report_cards(readings):
            if card.summaries:
                poor_judges += [(card.judge.name, finding) for finding in findings_of(card) if finding.is_bad]
        shown = Annotation.objects.in_results().filter(task__study=study, task__rater__is_hidden=False)
        return Headline(
            rankings=[figure for figure in figures if figure.basis],
            poor_judges=poor_judges,
            ambiguous=shown.filter(anchoring=Annotation.Anchoring.AMBIGUOUS).count(),
            stale_judges=stale_judges(study),
            old_splits=count_old_splits(study),
        )
