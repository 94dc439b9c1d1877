"""The numbers that several of an export's tables and its report need."""

from functools import cached_property
from typing import Any

from annotation.models import Study
from scoring.analysis.calibrations import Staleness, out_of_date
from scoring.analysis.evaluation import Evaluation
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import Reading
from scoring.analysis.report_cards import ReportCard, report_cards
from scoring.analysis.study_evaluation import evaluate
from scoring.report.facts import Fact
from scoring.report.history import facts_of


class Analysis:
    """Each is worked out once, when it is first asked for. So use one inside one `snapshot`, and no longer."""

    def __init__(self, study: Study, chosen: dict[str, Any]) -> None:
        """`chosen` is a filter on tasks, by their summaries."""
        self.study = study
        self.chosen = chosen
        self._narrower: dict[frozenset[str], Analysis] = {}  # by the raters who are left out

    def by(self, raters: dict[str, Any]) -> "Analysis":
        """Kept to some raters, by a filter on tasks. Where that leaves nobody out, it is this one."""
        tasks = self.study.tasks.readings().filter(**self.chosen)
        left_out = frozenset(tasks.exclude(**raters).values_list("rater__name", flat=True))
        if not left_out:
            return self
        if left_out not in self._narrower:
            narrower = self._narrower[left_out] = Analysis(self.study, self.chosen)
            narrower.readings = [reading for reading in self.readings if reading.rater.name not in left_out]
        return self._narrower[left_out]

    def chosen_through(self, path: str) -> dict[str, Any]:
        """The filter on summaries for other rows than tasks. `path` leads to the summary."""
        return {path + lookup.removeprefix("summary__"): value for lookup, value in self.chosen.items()}

    @cached_property
    def readings(self) -> list[Reading]:
        """Also those on which a judge failed throughout."""
        return load_readings(self.study, **self.chosen)

    @cached_property
    def evaluations(self) -> list[Evaluation]:
        return evaluate(self.study, self.readings, **self.chosen)

    @cached_property
    def report_cards(self) -> list[ReportCard]:
        return report_cards(self.readings)

    @cached_property
    def out_of_date(self) -> dict[str, Staleness]:
        return out_of_date(self.study)

    @cached_property
    def facts(self) -> list[Fact]:
        """Of the whole study."""
        return facts_of(self.study)
