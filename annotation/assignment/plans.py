"""Planning a study's tasks: a preview first, then the same plan for real."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.assignment.pool import close_pool
from annotation.large_changes import change_study
from annotation.lifecycle import changing
from annotation.models import Rater, Study, Task, TaskQuerySet
from annotation.planning.annotating import AnnotationDesign, plan_annotation
from annotation.planning.checking import CoverageDesign, plan_coverage
from annotation.planning.designs import Design, save_design
from annotation.planning.loading import (
    assignable,
    check_assignable,
    check_has_events,
    checkable,
    load_annotations,
    load_rules,
    load_summaries,
    unopened_books,
)
from annotation.planning.reviewing import ValidationDesign, plan_comparison, plan_validation
from annotation.planning.rules import Assignment, AssignmentRules
from summarization.common.access import Person
from summarization.errors import Refused


@dataclass
class Share:
    """What a plan adds to one person's work."""

    rater: Rater
    tasks: int = 0
    words: int = 0
    annotations: int = 0
    systems: Counter[str] = field(default_factory=Counter)

    @property
    def by_system(self) -> list[tuple[str, int]]:
        return sorted(self.systems.items())


@dataclass(frozen=True)
class Plan:
    rules: AssignmentRules
    assignments: list[Assignment]

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(repr(self.assignments).encode()).hexdigest()[:16]

    def shares(self, study: Study) -> list[Share]:
        shares = {rater.pk: Share(rater) for rater in study.team.select_related("user")}
        for _kind, rater, summary, other, annotations in self.assignments:
            share = shares[rater]
            share.tasks += 1
            share.annotations += len(annotations)
            for read in filter(None, (summary, other)):
                share.words += read.words
                share.systems[read.system] += 1
        return list(shares.values())


def draw_up(study: Study, design: Design, *, partial: bool = False) -> Plan:
    rules = load_rules(study, only_opened=_rebalances(design))
    summaries = assignable(study)
    if not rules.people:
        raise Refused(_("The study has no annotators. Add some on its Annotators page."))
    if isinstance(design, ValidationDesign):
        return Plan(rules, plan_validation(rules, load_annotations(study, design, summaries), design, partial=partial))
    check_assignable(study)
    if isinstance(design, CoverageDesign):
        check_has_events(study)
        return Plan(rules, plan_coverage(rules, checkable(study, summaries), design))
    infos = list(load_summaries(summaries).values())
    if isinstance(design, AnnotationDesign):
        return Plan(rules, plan_annotation(rules, infos, design))
    return Plan(rules, plan_comparison(rules, infos, design))


def stranded_by(study: Study, design: Design) -> TaskQuerySet:
    """What applying the design takes back from people who cannot do it."""
    return study.tasks.stranded().filter(kind=design.kind)


def apply_plan(
    study: Study, design: Design, actor: Person | None, *, fingerprint: str | None = None, ongoing: bool = False
) -> int:
    """Create the tasks and return their number. An `ongoing` validation design is applied to later submissions too."""
    grouping = study.grouping

    def work() -> int:
        if isinstance(design, AnnotationDesign):
            study.grouping = grouping  # which was chosen with it, and is saved with it
        return _apply(study, design, actor, fingerprint, ongoing=ongoing)

    return change_study(study, work)


def _apply(study: Study, design: Design, actor: Person | None, fingerprint: str | None, *, ongoing: bool) -> int:
    with changing(study, actor) as changes:
        unopened = unopened_books(study) if _rebalances(design) else Task.objects.none()
        shared_out = set(unopened.values_list("pk", flat=True))
        plan = draw_up(study, design, partial=ongoing)
        if shared_out != set(unopened.select_for_update(of=["self"]).values_list("pk", flat=True)):
            # Someone opened one of them meanwhile, which needs no lock on the study.
            plan = draw_up(study, design, partial=ongoing)
        if fingerprint not in (None, plan.fingerprint):
            raise Refused(
                _("The study or the settings changed after the preview, so nothing was assigned. Check again.")
            )
        close_pool(study, design.kind, actor)
        save_design(study, design, ongoing=ongoing)
        changes.clear_for_plan(stranded_by(study, design), unopened)
        changes.give(plan.rules, plan.assignments, Task.AssignedBy.PLAN)
        if plan.assignments:
            changes.log(gettext_noop("assigned"), _describe(design, len(plan.assignments)))
    return len(plan.assignments)


def _rebalances(design: Design) -> bool:
    return isinstance(design, AnnotationDesign) and design.rebalance


def _describe(design: Design, count: int) -> str:
    details = {
        "annotate": ngettext("{count:,} task to annotate, by plan", "{count:,} tasks to annotate, by plan", count),
        "validate": ngettext("{count:,} task to validate, by plan", "{count:,} tasks to validate, by plan", count),
        "compare": ngettext("{count:,} task to compare, by plan", "{count:,} tasks to compare, by plan", count),
        "coverage": ngettext("{count:,} coverage check, by plan", "{count:,} coverage checks, by plan", count),
    }
    return details[design.kind].format(count=count)
