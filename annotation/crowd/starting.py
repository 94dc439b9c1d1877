"""An entry link whose limits suit the study."""

import math

from annotation.assignment.pool import tasks_needed
from annotation.assignment.starting import design_to_start
from annotation.crowd.entry import open_entry
from annotation.models import Crowd, Study
from annotation.planning.loading import assignable
from summarization.common.access import Person

_PLACES_PER_WORKER_NEEDED = 2  # the limit counts those who drop out too


def open_fitting_entry(study: Study, actor: Person | None) -> Crowd:
    """A link that the study already has keeps its settings."""
    with study.locked():
        is_new = not Crowd.objects.filter(study=study).exists()
        crowd = open_entry(study, actor)
        if is_new:
            _fit(crowd)
    return crowd


def _fit(crowd: Crowd) -> None:
    study = crowd.study
    systems = assignable(study).values("system").distinct().count()
    if study.grouping == Study.Grouping.TOGETHER:  # a worker draws all summaries of a book at once
        crowd.tasks_each = max(crowd.tasks_each, systems)
    workers_needed = math.ceil(tasks_needed(study, design_to_start(study)) / crowd.tasks_each)
    crowd.most_workers = max(crowd.most_workers, workers_needed * _PLACES_PER_WORKER_NEEDED)
    crowd.save(update_fields=["tasks_each", "most_workers"])
