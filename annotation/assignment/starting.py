"""Starting annotation in one step, with the settings that suit most studies."""

from django.utils.translation import gettext as _

from annotation.assignment.pace import usual_minutes
from annotation.assignment.pool import open_pool
from annotation.assignment.sample import Sample, SampleRequest, Unit, draw_sample
from annotation.models import Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.designs import annotation_design
from annotation.planning.loading import assignable, check_assignable
from annotation.studies.setup import set_status
from summarization.common.access import Person
from summarization.errors import Refused

WITH_AGREEMENT = AnnotationDesign(double_share=0.2)  # agreement is measured on what two annotators read


def has_started(study: Study) -> bool:
    """Whether an admin has decided who reads what."""
    given = study.tasks.work().filter(kind=Task.Kind.ANNOTATE, rater__user__isnull=False)
    return annotation_design(study) is not None or given.exists()


def takes_a_budget(study: Study) -> bool:
    return not has_started(study) and not study.sample_draws.exists()


def design_to_start(study: Study, *, is_alone: bool = False) -> AnnotationDesign:
    """The study's own, if it has one. A sample that was drawn before has no hours set aside for second readings."""
    if design := annotation_design(study):
        return design
    if is_alone or not takes_a_budget(study):
        return AnnotationDesign()
    return WITH_AGREEMENT


def hours_for_everything(study: Study, design: AnnotationDesign) -> float:
    summaries = assignable(study)
    readings = summaries.count() * _readings_of_each(design)
    return readings * usual_minutes(summaries) / 60


def start_annotation(study: Study, hours: int | None, actor: Person | None, *, is_alone: bool = False) -> Sample | None:
    """Put the work that nobody has into the pool, and open the study. Returns the sample, if the hours call for one."""
    with study.locked():
        study.refresh_from_db()
        check_assignable(study)
        if hours and not takes_a_budget(study):
            raise Refused(_("The study already has a plan or a sample. Remove the hours to continue with it."))
        design = design_to_start(study, is_alone=is_alone)
        sample = None
        if hours and hours < hours_for_everything(study, design):
            request = SampleRequest(list(study.systems.all()), study.seed, hours, Unit.HOURS, _readings_of_each(design))
            sample = draw_sample(study, request, actor)
        open_pool(study, design, study.pool_minutes, actor)
        set_status(study, Study.Status.OPEN, actor)
    return sample


def _readings_of_each(design: AnnotationDesign) -> float:
    return max(design.per_summary, 1 + design.double_share)
