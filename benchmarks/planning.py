"""Planning 10,000 summaries for 200 people."""

from functools import partial

from django.db import transaction

from annotation.assignment.plans import apply_plan
from annotation.models import Annotation, Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.reviewing import ValidationDesign
from benchmarks.common import real_summaries, report, seconds
from tests.builders import import_files, make_study, make_user


def main() -> None:
    study = make_study(books=(), people=[make_user(f"person{n}") for n in range(200)])
    import_files(study, {"hm.json": real_summaries(5000), "iu.json": real_summaries(5000)})
    rater, ids = study.members.first(), list(study.summaries.values_list("pk", flat=True))
    with transaction.atomic():
        bare = seconds(lambda: Task.objects.bulk_create(Task(study=study, rater=rater, summary_id=pk) for pk in ids))
        transaction.set_rollback(True)
    against = "inserting 10,000 tasks"
    for grouping in Study.Grouping.values:
        study.tasks.all().delete()
        study.grouping = grouping
        taken = seconds(partial(apply_plan, study, AnnotationDesign(1, 0.1), None))
        report(f"Planning annotation, a book's summaries {grouping}", taken, "s", against, bare)
    study.tasks.update(status=Task.Status.SUBMITTED)
    marks = (Annotation(study=study, task=task, start=n, end=n + 1) for task in study.tasks.all() for n in range(5))
    Annotation.objects.bulk_create(marks)
    taken = seconds(partial(apply_plan, study, ValidationDesign(), None))
    report("Planning validation of 55,000 annotations", taken, "s", against, bare)
