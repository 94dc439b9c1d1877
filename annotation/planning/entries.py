"""The entries of a pool that lack people, and the summaries that therefore wait before they are validated.

Both are worked out from flat queries. As subqueries for each row, they took PostgreSQL seconds in a large study.
"""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count, Q

from annotation.models import Study, Task


class OpenEntry(NamedTuple):
    position: int
    summary: int
    other: int | None
    wanted: int
    lacking: int


def open_entries(study: Study, kind: str, within: Q | None = None) -> list[OpenEntry]:
    """In the pool's order. `within` is a condition on `summary`, which must keep both of a pair or neither."""
    within = within or Q()
    entries = study.pool_entries.filter(within, kind=kind)
    rows = list(entries.values_list("position", "summary", "other_summary", "wanted"))
    if not rows:
        return []
    held = study.tasks.work().covered().filter(within, kind=kind).exclude(rater__in=study.judges)
    holders: Counter[tuple[int, int | None]] = Counter()
    if kind == Task.Kind.COMPARE:
        for left, right, count in held.values_list("summary", "other_summary").annotate(Count("pk")):
            holders.update({(left, right): count, (right, left): count})
    else:
        holders.update({(summary, None): count for summary, count in held.values_list("summary").annotate(Count("pk"))})
    found = []
    for position, summary, other, wanted in rows:
        if (lacking := wanted - holders[summary, other]) > 0:
            found.append(OpenEntry(position, summary, other, wanted, lacking))
    return sorted(found)


def being_read(study: Study, within: Q | None = None) -> set[int]:
    pending = study.tasks.work().unfinished().filter(within or Q(), kind=Task.Kind.ANNOTATE)
    return set(pending.values_list("summary", flat=True))


def awaiting_readers(study: Study, within: Q) -> set[int]:
    """Summaries that someone has yet to annotate. Validated in two batches, they would show whose marks are whose."""
    in_the_pool = {entry.summary for entry in open_entries(study, Task.Kind.ANNOTATE, within)}
    return in_the_pool | being_read(study, within)
