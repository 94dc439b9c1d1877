"""Practice: a summary that an admin has annotated as the reference, and that everyone gets first."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Annotation, Rater, Study, Task, Worker
from annotation.models.events import log
from annotation.studies.gate import apply_gate
from summarization.common.access import Person
from summarization.errors import Refused
from summarization.models import Summary

PRACTICE_POSITION = -1  # ahead of all real work


def start_reference(study: Study, summary: Summary, author: Person) -> Task:
    """Set a book aside for practice. Its author marks the summary on the desk, like any annotator."""
    with study.locked():
        if study.tasks.filter(summary__book=summary.book, rater__user__isnull=False).exists():
            problem = _("Annotators already have tasks on “{book}”. Choose a book that is not assigned to anyone.")
            raise Refused(problem.format(book=summary.book))
        log(study, author, gettext_noop("set practice"), str(summary))
        rater = study.rater_for(author)
        return Task.objects.create(study=study, rater=rater, summary=summary, purpose=Task.Purpose.REFERENCE)


def remove_practice(reference: Task, actor: Person | None) -> None:
    study = reference.study
    with study.locked():
        tasks = study.tasks.filter(summary=reference.summary_id).exclude(purpose=Task.Purpose.WORK)
        if tasks.filter(purpose=Task.Purpose.PRACTICE).exclude(status=Task.Status.ASSIGNED).exists():
            raise Refused(
                _("Someone has opened this practice task, so it cannot be removed. You can make practice optional.")
            )
        if reference.purpose == Task.Purpose.REFERENCE:
            reference.annotations.all().delete()
        tasks.exclude(purpose=Task.Purpose.AGREED).delete()
        tasks.update(is_reference=False)
        apply_gate(study)
        log(study, actor, gettext_noop("removed practice"), str(reference.summary))


def hand_out_practice(study: Study, newcomer: Rater | None = None) -> None:
    """Workers who have finished are left in peace."""
    members = [newcomer] if newcomer else list(study.members.exclude(worker__outcome=Worker.Outcome.FINISHED))
    details = {"study": study, "purpose": Task.Purpose.PRACTICE, "position": PRACTICE_POSITION}
    tasks = []
    for summary in study.tasks.submitted_references().values_list("summary", flat=True):
        tasks += [Task(rater=rater, summary_id=summary, **details) for rater in members]
    Task.objects.bulk_create(tasks, ignore_conflicts=True)
    apply_gate(study, [newcomer.pk] if newcomer else None)


def reference_annotations(practice: Task) -> QuerySet[Annotation]:
    reference = practice.study.tasks.references().filter(summary=practice.summary_id)
    return Annotation.objects.filter(task__in=reference).prefetch_related("types").order_by("start")
