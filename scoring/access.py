"""Which of the library's rows belong to a researcher's own studies."""

from typing import Any

from django.db.models import Q, QuerySet

from annotation.models import Study
from annotation.models.studies import studies_of
from scoring.models import Revision
from scoring.runs import scoring_runs
from summarization.common.access import RESEARCH, Person
from summarization.models import Run, Step, Summary, System


def rows_of_own_studies(person: Person, rows: QuerySet[Any]) -> QuerySet[Any]:
    belongs_to = {System: _systems, Summary: _summaries, Step: _steps, Run: _runs}[rows.model]
    is_theirs = Q(pk__in=[])
    for study in studies_of(person, RESEARCH):
        is_theirs |= belongs_to(study)
    return rows.filter(is_theirs)


def _systems(study: Study) -> Q:
    return Q(pk__in=study.own_systems)


def _summaries(study: Study) -> Q:
    return Q(system__in=study.own_systems)


def _steps(study: Study) -> Q:
    return Q(summary__in=Summary.objects.filter(_summaries(study)))


def _runs(study: Study) -> Q:
    revising = Q(job="revise", system__in=Revision.objects.filter(study=study).values("system"))
    return Q(pk__in=scoring_runs(study)) | revising
