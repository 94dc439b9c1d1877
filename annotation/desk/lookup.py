"""Loading and storing a task for the desk, in plain SQL.

This runs several times a second for everyone who is typing, and building these queries through the ORM took three
times as long as all the rest of a save.
"""

import json
from uuid import UUID

from django.db import connection
from django.utils import timezone

from annotation.events import Person
from annotation.models import Study, Task
from summarization.access import ANNOTATE, MANAGE
from summarization.database import select
from summarization.models import Summary


def own_task(user: Person, key: UUID, *, lock: bool = False) -> Task | None:
    """The task, if it is among `queue.tasks_of(user)`."""
    locking = "FOR UPDATE OF annotation_task" if lock and connection.features.has_select_for_update else ""
    found = select(
        (Task, Study, Summary),
        f"""FROM annotation_task
        JOIN annotation_rater rater ON rater.id = rater_id
        JOIN annotation_study ON annotation_study.id = annotation_task.study_id
        JOIN summarization_summary ON summarization_summary.id = summary_id
        WHERE annotation_task.key = %s AND rater.user_id = %s AND (rater.is_member OR purpose = %s) {locking}""",
        key.hex,
        user.pk,
        Task.Purpose.REFERENCE.value,
    )
    if not found:
        return None
    task, study, summary = found
    task.study, task.summary = study, summary
    if task.purpose == Task.Purpose.REFERENCE:
        return task if user.has_perm(MANAGE) else None
    return task if user.has_perm(ANNOTATE) and study.status != Study.Status.DRAFT else None


def type_ids(study_id: int) -> set[int]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT id FROM annotation_errortype WHERE study_id = %s", [study_id])
        return {pk for (pk,) in cursor.fetchall()}


def store_draft(task: Task) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    draft, seconds = json.dumps(task.draft), json.dumps(task.seconds_by_tab)
    with connection.cursor() as cursor:
        cursor.execute(
            """UPDATE annotation_task SET draft = %s, seconds_by_tab = %s, revision = %s, comment = %s,
            active_seconds = %s, status = %s, touched_at = %s WHERE id = %s""",
            [draft, seconds, task.revision, task.comment, task.active_seconds, task.status, now, task.pk],
        )
