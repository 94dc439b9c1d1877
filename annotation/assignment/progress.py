"""How far a study is."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count
from django.utils.translation import gettext as _

from annotation.assignment.pool import tasks_waiting
from annotation.models import Crowd, Study, Task
from annotation.planning.designs import ongoing_validation
from annotation.planning.loading import assignable, tasks_in_sample
from annotation.planning.shortfall import Shortfall


class KindTotal(NamedTuple):
    """The tasks of one kind, against what the designs need."""

    kind: str
    done: int  # and counting
    total: int  # with those that nobody holds, which are the next two
    unassigned: int
    pooled: int


class Stage(NamedTuple):
    label: str
    done: bool
    page: str


def totals_by_kind(study: Study) -> list[KindTotal]:
    work = tasks_in_sample(study).work().by_people()
    held = Counter(dict(work.covered().values_list("kind").annotate(Count("pk"))))
    done = Counter(dict(work.in_results().values_list("kind").annotate(Count("pk"))))
    shortfall = Shortfall(study)
    lacking = Counter({kind: shortfall.tasks(kind) for kind in Task.Kind.values})
    totals = []
    for kind, total in sorted((held + lacking).items()):
        pooled = tasks_waiting(study, kind, lacking[kind])
        totals.append(KindTotal(kind, done[kind], total, lacking[kind] - pooled, pooled))
    return totals


def checklist(study: Study, totals: list[KindTotal]) -> list[Stage]:
    kinds = {row.kind for row in totals}
    assigned = {row.kind for row in totals if not row.unassigned}
    pooled_kinds = study.pooled_kinds
    annotating = study.tasks.by_people().filter(kind=Task.Kind.ANNOTATE, status__in=Task.LIVE).values("summary")
    has_people = study.members.exists() or Crowd.objects.filter(study=study, is_on=True).exists()
    is_covered = "annotate" in pooled_kinds or not assignable(study).exclude(pk__in=annotating).exists()
    is_judged = study.judges.exists()
    is_validating = "validate" in kinds | pooled_kinds or ongoing_validation(study) is not None
    is_planned = "validate" in assigned if "validate" in kinds else is_validating
    is_finished = bool(totals) and all(row.done == row.total for row in totals)

    stages = [
        Stage(_("Choose the systems and books"), study.summaries.exists(), "study-contents"),
        Stage(_("Add annotators"), has_people, "study-people"),
        Stage(_("Assign the summaries"), "annotate" in assigned and is_covered, "study-assign"),
        Stage(_("Open the study"), study.status != Study.Status.DRAFT, ""),
    ]
    if is_judged or not is_validating:
        stages.append(Stage(_("Run a judge, if you want one"), is_judged, ""))
    stages.append(Stage(_("Plan cross-validation"), is_planned, "plan-validation"))
    if "compare" in kinds:
        stages.append(Stage(_("Assign the comparisons"), "compare" in assigned, "plan-comparison"))
    if "coverage" in kinds:
        stages.append(Stage(_("Assign the coverage checks"), "coverage" in assigned, "plan-coverage"))
    stages.append(Stage(_("Wait for the work to come in"), is_finished, "study-tasks"))
    stages.append(Stage(_("Close the study"), study.status == Study.Status.CLOSED, ""))
    return stages


def next_stage(stages: list[Stage]) -> Stage | None:
    """Nothing follows the last, even if earlier ones were skipped."""
    if stages[-1].done:
        return None
    return next(stage for stage in stages if not stage.done)
