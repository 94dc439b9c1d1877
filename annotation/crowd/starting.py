"""An entry link whose limits suit the study."""

from annotation.crowd.entry import open_entry
from annotation.crowd.shares import places_left, summaries_in_a_book
from annotation.models import Crowd, Study, Task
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
    draws_whole_books = Task.Kind.ANNOTATE in study.pooled_kinds and study.grouping == Study.Grouping.TOGETHER
    if draws_whole_books:
        crowd.tasks_each = max(crowd.tasks_each, summaries_in_a_book(study))
    workers_needed = places_left(crowd).workers
    crowd.most_workers = max(crowd.most_workers, workers_needed * _PLACES_PER_WORKER_NEEDED)
    crowd.save(update_fields=["tasks_each", "most_workers"])
