"""How much of a study each worker does, and so how many workers it takes."""

import math
from decimal import Decimal
from typing import NamedTuple

from django.db.models import Count, Max

from annotation.assignment.pace import own_minutes, usual_minutes
from annotation.assignment.progress import totals_by_kind
from annotation.models import Crowd, Study, Task
from annotation.planning.loading import assignable


class Share(NamedTuple):
    """One worker's."""

    tasks: int
    practice_tasks: int
    minutes: int  # with the practice


class Places(NamedTuple):
    workers: int
    rewards: Decimal  # of them all


def tasks_per_worker(crowd: Crowd, kind: str) -> int:
    """Where a book's summaries go together, a worker does whole books, and at least one."""
    study = crowd.study
    if kind != Task.Kind.ANNOTATE or study.grouping != Study.Grouping.TOGETHER:
        return crowd.tasks_each
    in_a_book = summaries_in_a_book(study)
    return max(in_a_book, crowd.tasks_each - crowd.tasks_each % in_a_book)


def summaries_in_a_book(study: Study) -> int:
    """The most that any book has."""
    counts = assignable(study).values("book").annotate(summaries=Count("pk"))
    return counts.aggregate(most=Max("summaries"))["most"] or 1


def tasks_asked(crowd: Crowd) -> int:
    """Of a newcomer. With only annotation in the pool, what is left after their last whole book cannot be done."""
    if crowd.study.pooled_kinds == {Task.Kind.ANNOTATE}:
        return min(crowd.tasks_each, tasks_per_worker(crowd, Task.Kind.ANNOTATE))
    return crowd.tasks_each


def share_of(crowd: Crowd) -> Share:
    study = crowd.study
    kinds = study.pooled_kinds or {Task.Kind.ANNOTATE}
    kind = Task.Kind.ANNOTATE if Task.Kind.ANNOTATE in kinds else min(kinds)
    tasks = max(tasks_asked(crowd), tasks_per_worker(crowd, kind))
    practice_tasks = study.tasks.submitted_references().count()
    minutes_each = own_minutes(study, kind) or usual_minutes(assignable(study))
    minutes = round((tasks + practice_tasks) * minutes_each)
    return Share(tasks, practice_tasks, max(1, minutes))


def pay_for(study: Study, share: Share) -> Decimal | None:
    """At the study's rate, if it has one."""
    if study.pay_rate is None:
        return None
    if study.pay_unit == Study.PayUnit.TASK:
        return study.pay_rate * share.tasks
    return study.pay_rate * share.minutes / 60


def places_for(crowd: Crowd, kind: str, tasks: int) -> Places:
    workers = math.ceil(tasks / tasks_per_worker(crowd, kind))
    return Places(workers, workers * crowd.reward)


def places_left(crowd: Crowd) -> Places:
    """For the tasks that are in the pool now."""
    workers = 0
    for total in totals_by_kind(crowd.study):
        workers += places_for(crowd, total.kind, total.pooled).workers
    return Places(workers, workers * crowd.reward)
