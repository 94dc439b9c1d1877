"""What a study's admin should do next."""

from collections.abc import Iterator
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.assignment.progress import KindTotal
from annotation.assignment.starting import has_started, needs_assigning_by_hand
from annotation.models import Crowd, Study, StudyRole, Task
from annotation.planning.designs import validation_designs
from annotation.studies.contents import systems_on_offer
from summarization.common.access import MANAGE, RESEARCH, Person

_PLAN_ROUTES = {
    "annotate": "study-assign",
    "validate": "plan-validation",
    "compare": "plan-comparison",
    "coverage": "plan-coverage",
}


class NextStep(NamedTuple):
    action: str
    reason: str
    route: str
    permission: str = MANAGE
    status: str = ""  # that the step sets, if it is done by a button
    query: str = ""


def next_steps(study: Study, totals: list[KindTotal], person: Person) -> list[NextStep]:
    """Those that the person may take. The most urgent comes first."""
    return [step for step in _steps(study, totals, person) if person.has_perm(step.permission, study)]


def _steps(study: Study, totals: list[KindTotal], person: Person) -> Iterator[NextStep]:
    if not study.summaries.exists():
        yield from _filling(study, person)
        return
    is_finished = all(row.done == row.total for row in totals)
    if study.is_sample or study.status == Study.Status.CLOSED:
        yield from _reporting(study)
    elif has_started(study) or study.pooled_kinds or _has_tasks_for_accounts(study):
        yield from _running(study, totals, is_finished=is_finished)
        yield from _reporting(study)
        yield from _validating(study, totals)
        yield from _judging(study)
        if is_finished and study.status == Study.Status.OPEN:
            yield NextStep(_("Close the study"), _("All tasks are done."), "study-status", status=Study.Status.CLOSED)
    elif study.team.exists():
        reason = _("The annotators have no tasks yet.")
        yield NextStep(_("Assign the texts"), reason, _route_to_assign(study, Task.Kind.ANNOTATE))
        yield from _reporting(study)
        yield from _judging(study)
    else:
        yield from _reporting(study)
        yield _get_a_link()
        yield from _judging(study)


def _filling(study: Study, person: Person) -> Iterator[NextStep]:
    yield NextStep(_("Import a spreadsheet"), _("The study has no summaries yet."), "study-import", RESEARCH)
    if systems_on_offer(study, person).filter(is_sample=False).exists():
        yield NextStep(_("Choose systems"), _("Use summaries that are already in Plothole."), "study-contents")
    if not study.roles.filter(role=StudyRole.Role.RESEARCHER).exists():
        reason = _("For example a student, who can then import, assign and judge here, and sees no other study.")
        yield NextStep(_("Invite someone to run this study"), reason, "study-invite", query="to-run-it")


def _has_tasks_for_accounts(study: Study) -> bool:
    return study.tasks.work().filter(rater__user__isnull=False).exists()


def _route_to_assign(study: Study, kind: str) -> str:
    if kind == Task.Kind.ANNOTATE and needs_assigning_by_hand(study):
        return "study-grid"
    return _PLAN_ROUTES[kind]


def _get_a_link() -> NextStep:
    return NextStep(_("Get a link for annotators"), _("Nobody is annotating these summaries yet."), "study-start")


def _running(study: Study, totals: list[KindTotal], *, is_finished: bool) -> Iterator[NextStep]:
    has_annotators = study.members.exists() or Crowd.objects.filter(study=study, is_on=True).exists()
    if not has_annotators and not is_finished:
        yield _get_a_link()
    if unassigned := next((row for row in totals if row.unassigned), None):
        reason = _("Some tasks are not assigned to anyone.")
        yield NextStep(_("Assign the remaining tasks"), reason, _route_to_assign(study, unassigned.kind))
    if study.status == Study.Status.DRAFT:
        reason = _("Annotators see their tasks once you open the study.")
        yield NextStep(_("Open the study"), reason, "study-status", status=Study.Status.OPEN)
    if not is_finished and Crowd.objects.filter(study=study, is_on=True, workers=None).exists():
        yield NextStep(_("Copy the entry link"), _("No worker has used the link yet."), "study-crowd")
    elif not is_finished:
        yield NextStep(_("Follow the tasks"), _("Annotators still have work to do."), "study-tasks")


def _validating(study: Study, totals: list[KindTotal]) -> Iterator[NextStep]:
    is_planned = bool(validation_designs(study)) or any(row.kind == Task.Kind.VALIDATE for row in totals)
    if not is_planned and study.members.count() > 1:
        reason = _("Optional: annotators check each other’s annotations, to see how many are right (precision).")
        yield NextStep(_("Plan validation"), reason, "plan-validation")


def _reporting(study: Study) -> Iterator[NextStep]:
    if study.tasks.in_results().exists():
        yield NextStep(_("Read the results"), _("See which system is better, and why."), "results", RESEARCH)
        yield NextStep(_("Get the report"), _("It has a methods section and tables for your paper."), "export")


def _judging(study: Study) -> Iterator[NextStep]:
    if not study.judges.exists():
        reason = _("A language model can score the summaries, with or without annotators.")
        yield NextStep(_("Run a judge"), reason, "judge", RESEARCH)
