"""Starting annotation in one step, with the settings that suit most studies."""

from django.utils.translation import gettext as _

from annotation.assignment.languages import several_languages
from annotation.assignment.pace import usual_minutes
from annotation.assignment.pool import open_pool
from annotation.assignment.sample import Sample, SampleRequest, Unit, draw_sample
from annotation.models import Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.designs import annotation_design
from annotation.planning.loading import assignable, check_assignable
from annotation.planning.shortfall import Shortfall
from annotation.studies.setup import set_status
from summarization.common.access import Person
from summarization.errors import Refused

WITH_AGREEMENT = AnnotationDesign(double_share=0.2)  # agreement is measured on what two annotators read


def has_started(study: Study) -> bool:
    """Whether an admin has decided who reads what."""
    given = study.tasks.work().filter(kind=Task.Kind.ANNOTATE, rater__user__isnull=False)
    return annotation_design(study) is not None or given.exists()


def is_for_other_tasks(study: Study) -> bool:
    """An admin has planned validation, comparisons or coverage checks, and no annotation."""
    return study.designs.exists() and not has_started(study)


def takes_a_budget(study: Study) -> bool:
    return not (has_started(study) or is_for_other_tasks(study) or study.sample_draws.exists())


def needs_assigning_by_hand(study: Study) -> bool:
    """A pool would give a team's members texts in languages that they may not read."""
    return Task.Kind.ANNOTATE not in study.pooled_kinds and bool(several_languages(study))


def design_to_start(study: Study, *, is_alone: bool = False) -> AnnotationDesign:
    """The study's own, if it has one. A sample that was drawn before has no hours set aside for second readings."""
    if design := annotation_design(study):
        return design
    if is_alone or not takes_a_budget(study):
        return AnnotationDesign()
    return WITH_AGREEMENT


def hours_for_everything(study: Study, design: AnnotationDesign) -> float:
    """Readings that were imported take no time."""
    readings = Shortfall(study, design).tasks(design.kind)
    return readings * usual_minutes(assignable(study)) / 60


def start_annotation(
    study: Study, hours: int | None, actor: Person | None, *, is_alone: bool = False, by_hand: bool = False
) -> Sample | None:
    """Put the annotation that nobody has into the pool, and open the study. Returns the sample, if one is drawn."""
    with study.locked():
        study.refresh_from_db()
        check_assignable(study)
        if hours and not takes_a_budget(study):
            raise Refused(_("The study already has a plan or a sample. Remove the hours to continue with it."))
        design = design_to_start(study, is_alone=is_alone or by_hand)
        sample = None
        if hours and hours < hours_for_everything(study, design):
            readings = design.per_summary + design.double_share
            request = SampleRequest(list(study.systems.all()), study.seed, hours, Unit.HOURS, readings)
            sample = draw_sample(study, request, actor)
        if not (by_hand or is_for_other_tasks(study)):
            open_pool(study, design, study.pool_minutes, actor)
        set_status(study, Study.Status.OPEN, actor)
    return sample
