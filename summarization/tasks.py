from django.db import transaction
from django.db.models.functions import Now
from django.utils import translation
from django.utils.translation import gettext as _
from django_tasks import task

from summarization.errors import Refused
from summarization.models import Run
from summarization.runs.engine import execute
from summarization.runs.leases import being_worked_on, take_abandoned


@task()
def execute_run(run_id: int) -> None:
    language = Run.objects.filter(pk=run_id).values_list("language", flat=True).first()
    with translation.override(language or "en"):
        execute(run_id)


@transaction.atomic
def enqueue(run: Run) -> None:
    """Hand a run to the workers. Given an ended one, this resumes it and tries its failures again.

    One that still waits for its last calls is taken up when they are back.
    """
    idle = Run.objects.filter(pk=run.pk).exclude(status=Run.Status.RUNNING)
    idle.exclude(pk__in=being_worked_on()).update(lease="")  # or its dead process would seem to be back
    if not idle.update(status=Run.Status.QUEUED, message="", heartbeat=Now(), language=translation.get_language()):
        message = _("“{run}” is still running. Try again when it has ended.")
        raise Refused(message.format(run=run))
    execute_run.enqueue(run.pk)


@transaction.atomic
def enqueue_abandoned() -> None:
    """django-tasks leaves the task of a killed worker running for ever, so its run gets a new one."""
    for run_id in take_abandoned():
        execute_run.enqueue(run_id)
