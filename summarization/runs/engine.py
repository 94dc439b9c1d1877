"""Taking a run up, working on it directly or in batches, and leaving it with its outcome."""

import logging
from contextlib import suppress

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from summarization.common.database import patiently
from summarization.errors import Refused
from summarization.models import Run
from summarization.runs import leases
from summarization.runs.batch_files import delete_batch_files
from summarization.runs.batching import BatchExecution
from summarization.runs.execution import Execution, Watcher

logger = logging.getLogger(__name__)


def execute(run_id: int, *, take_over: bool = False, watch: Watcher | None = None) -> None:
    run = leases.claim(run_id, take_over=take_over)
    if run is None:
        return
    logger.info("Run %s started: %s", run.pk, run)
    try:
        execution = Execution(run, watch) if run.batching is None else BatchExecution(run, watch)
        status = async_to_sync(execution.work)()
        outcome = {"message": execution.message, "failures": execution.failures, **execution.steps()}
    except leases.LeaseLost:
        logger.info("Run %s was taken over by another process.", run.pk)
        return
    except Refused as refusal:
        status, outcome = Run.Status.STOPPED, {"message": str(refusal)}
    except Exception as error:
        logger.exception("Run %s broke down.", run.pk)
        message = _("The run stopped with an unexpected error ({error}). See the server’s log.").format(
            error=type(error).__name__
        )
        status, outcome = Run.Status.STOPPED, {"message": message}
    with suppress(leases.LeaseLost):
        patiently(lambda: leases.release(run, status, **outcome))
    patiently(lambda: delete_batch_files(run))
    logger.info("Run %s left as %s.", run.pk, status)
