"""Drawing a task from a pool of 10,000 summaries: when it is full, and when it is all but empty."""

from django.db import transaction

from annotation.assignment.by_hand import withdraw_tasks
from annotation.assignment.drawing import draw
from annotation.assignment.plans import apply_plan
from annotation.assignment.pool import close_pool, open_pool
from annotation.models import Annotation, Rater, Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign
from annotation.studies.members import add_members
from benchmarks.common import real_summaries, report, seconds
from tests.builders import import_files, make_study, make_user

DESIGNS = {"annotate": AnnotationDesign(), "validate": ValidationDesign(), "compare": ComparisonDesign("hm", "iu")}


def main() -> None:
    study = make_study(books=(), people=[make_user(f"person{n}") for n in range(200)], grouping=Study.Grouping.APART)
    import_files(study, {"hm.json": real_summaries(5000), "iu.json": real_summaries(5000)})
    add_members(study, [make_user("newcomer")], None)
    newcomer = study.members.last()
    for kind, design in DESIGNS.items():
        open_pool(study, design, 60, None)
        full = _one_draw(newcomer)
        Rater.objects.filter(pk=newcomer.pk).update(is_member=False)
        planned = seconds(lambda design=design: apply_plan(study, design, None))
        Rater.objects.filter(pk=newcomer.pk).update(is_member=True)
        last = study.tasks.filter(kind=kind).latest("summary")
        withdraw_tasks(study, study.tasks.filter(pk=last.pk), None)
        study.tasks.filter(kind=kind).update(status=Task.Status.SUBMITTED)
        open_pool(study, design, 60, None)
        for state, taken in (("full", full), ("one task left", _one_draw(newcomer))):
            report(f"Drawing a task to {kind}, {state}", 1000 * taken, "ms", "planning them all", 1000 * planned)
        close_pool(study, kind, None)
        if kind == "annotate":
            marks = (Annotation(study=study, task=t, start=n, end=n + 1) for t in study.tasks.all() for n in range(5))
            Annotation.objects.bulk_create(marks)


def _one_draw(rater: Rater) -> float:
    def draw_and_undo() -> None:
        with transaction.atomic():
            assert draw(rater)
            transaction.set_rollback(True)

    return seconds(draw_and_undo, repeats=9)
