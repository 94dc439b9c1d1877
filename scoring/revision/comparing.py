"""Having people compare a system's revisions with their originals, blind."""

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import open_pool
from annotation.models import Study, Task
from annotation.planning.loading import assignable
from annotation.planning.reviewing import ComparisonDesign
from annotation.studies.contents import changing_contents, join_study
from scoring.models import Revision
from summarization.common.access import Person
from summarization.errors import Refused


def is_being_compared(revision: Revision) -> bool:
    pair = [revision.system_id, revision.original.system_id]
    return revision.study is not None and revision.study.designs.filter(system_a__in=pair, system_b__in=pair).exists()


def count_unchanged(revision: Revision) -> int:
    """Of all its system's summaries."""
    same = revision.original.system.summaries.filter(book=OuterRef("book"), text=OuterRef("text"))
    return revision.system.summaries.filter(Exists(same)).count()


def start_comparison(revision: Revision, study: Study, actor: Person | None) -> list[str]:
    """One person for each pair, from the pool if the study uses one. Returns what to tell the admin."""
    original, revised = revision.original.system, revision.system
    design = ComparisonDesign(original.name, revised.name)
    with changing_contents(study):
        if is_being_compared(revision):
            return [
                _(
                    "These systems already have a comparison plan. To change it or add tasks, go to Assign, then "
                    "Comparisons."
                )
            ]
        if count_unchanged(revision) == revised.summaries.count():
            raise Refused(_("No summary was changed, so there is nothing to compare."))
        _systems, notes = join_study(study, [original, revised], actor)
        if not assignable(study).filter(system=revised).exists():
            raise Refused(
                _(
                    "Tasks are limited to a random sample that does not include the revised system. To add the "
                    "system, go to Assign, then Random sample."
                )
            )
        pooled = study.pooled_kinds
        has_a_fixed_plan = Task.Kind.COMPARE not in pooled and study.designs.filter(kind=Task.Kind.COMPARE).exists()
        if (pooled or not study.team.exists()) and not has_a_fixed_plan:
            open_pool(study, design, study.pool_minutes, actor)
            notes.append(_("The tasks are in the pool."))
        else:
            notes.append(_("Tasks assigned: {count}.").format(count=apply_plan(study, design, actor)))
    return notes
