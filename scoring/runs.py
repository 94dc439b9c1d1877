"""Which runs belong to a study."""

from django.db.models import QuerySet

from annotation.models import Study
from summarization.models import Run

COVERAGE_JOB = "coverage"


def judge_runs(study: Study) -> QuerySet[Run]:
    scopes = [str(pk) for pk in study.judges.values_list("pk", flat=True)]
    return Run.objects.filter(job="judge", scope__in=scopes)


def coverage_runs(study: Study) -> QuerySet[Run]:
    return Run.objects.filter(job=COVERAGE_JOB, arguments__study=study.pk)


def scoring_runs(study: Study) -> QuerySet[Run]:
    """Judging and coverage, including the runs of judges that were deleted."""
    of_deleted_judges = Run.objects.filter(job="judge", arguments__deleted_from=study.pk)
    return judge_runs(study) | of_deleted_judges | coverage_runs(study)
