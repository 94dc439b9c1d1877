"""How far a study is."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count

from annotation.assignment.pool import tasks_waiting
from annotation.models import Study, Task
from annotation.planning.loading import tasks_in_sample
from annotation.planning.shortfall import Shortfall


class KindTotal(NamedTuple):
    """The tasks of one kind, against what the designs need."""

    kind: str
    done: int  # and counting
    total: int  # with those that nobody holds, which are the next two
    unassigned: int
    pooled: int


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
