"""The background worker: django-tasks' own, several runs at once, and proof against a dropped database."""

import logging
import secrets
import threading
import time
from datetime import timedelta

from django.db import Error, connection, transaction
from django.utils import timezone
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from summarization.common.large_writes.leftovers import clear_up_after_kill
from summarization.runs.execution import shutting_down
from summarization.runs.leases import abandoned, being_worked_on
from summarization.tasks import enqueue_abandoned

RUNS_AT_ONCE = 4
POLL_SECONDS = 0.5
PRUNE_EVERY_SECONDS = 3600
KEEP_TASKS_FOR = timedelta(days=1)

logger = logging.getLogger(__name__)


def work_until_told_to_stop() -> None:
    threads: list[threading.Thread] = []
    next_pruning = time.monotonic()
    while not shutting_down.wait(POLL_SECONDS):
        if time.monotonic() >= next_pruning:
            _prune_tasks()
            next_pruning = time.monotonic() + PRUNE_EVERY_SECONDS
        threads = [thread for thread in threads if thread.is_alive()]
        if len(threads) < RUNS_AT_ONCE and _there_is_work():
            threads.append(threading.Thread(target=_take_one_task))
            threads[-1].start()
    for thread in threads:
        thread.join()


def _prune_tasks() -> None:
    """A run keeps its own outcome, so its tasks are of no use once they have ended, or their worker was killed."""
    long_ago = timezone.now() - KEEP_TASKS_FOR
    try:
        old = DBTaskResult.objects.finished().filter(finished_at__lt=long_ago)
        if not being_worked_on().exists():
            old |= DBTaskResult.objects.running().filter(started_at__lt=long_ago)
        if old.exists():
            old.delete()
    except Error:  # the next look for work reports it
        connection.close()


def _there_is_work() -> bool:
    """Only reads while idle, so that it never holds SQLite's write lock against an annotator."""
    try:
        clear_up_after_kill()
        if DBTaskResult.objects.ready().exists():
            return True
        if abandoned().exists():
            # A long import on SQLite holds heartbeats up too. Wait for it to end, then give them a moment.
            with transaction.atomic():
                pass
            shutting_down.wait(1)
            enqueue_abandoned()
    except Error as error:
        logger.warning("Waiting for the database: %s", str(error).partition("\n")[0])
        connection.close()
    return False


def _take_one_task() -> None:
    worker = Worker(
        queue_names=["*"],
        excluded_queue_names=[],
        backend_name="default",
        worker_id=secrets.token_hex(8),
        interval=POLL_SECONDS,
        startup_delay=False,
        batch=True,
        max_tasks=1,
    )
    try:
        worker.run()
    except Error as error:
        logger.warning("A task lost the database, and its run will be taken up again: %s", error)
    finally:
        connection.close()
