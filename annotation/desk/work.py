"""What a person does with a task: open it, save it, submit it or hand it back. Call these with its row locked."""

from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from annotation import lifecycle
from annotation.desk import drafts
from annotation.desk.queue import waits_for_practice
from annotation.desk.screens import screen_for
from annotation.desk.values import expect, text
from annotation.models import Feedback, Study, Task, Worker
from annotation.protocols.base import MESSAGES
from annotation.studies.gate import apply_gate
from annotation.studies.practice import hand_out_practice
from summarization.errors import Refused


def why_read_only(task: Task) -> str:
    if task.is_done:
        return _("This task is submitted. An admin can reopen it.")
    if task.status == Task.Status.RETURNED:
        return _("You handed this task back.")
    if task.status == Task.Status.WITHDRAWN:
        return _("An admin has taken this task off your list. What you wrote is kept.")
    if _is_closed(task) and Worker.objects.filter(rater=task.rater_id).exists():
        return _("The study is closed. What you wrote is kept. Go back to My tasks to see what to do about your pay.")
    if _is_closed(task):
        return _("The study is closed. What you wrote is kept.")
    return ""


def _is_closed(task: Task) -> bool:
    return not task.is_an_admins and task.study.status != Study.Status.OPEN


def open_task(task: Task) -> None:
    """From here on the person counts as having seen it, and today's guidelines."""
    is_first_look = task.status == Task.Status.ASSIGNED
    lifecycle.start(task)
    if task.version != task.study.version and (is_first_look or not why_read_only(task)):
        Task.objects.filter(pk=task.pk, status=task.status).update(version=task.study.version)


def read_feedback(task: Task) -> list[Feedback]:
    feedback = list(task.feedback.all())
    if unread := [message.pk for message in feedback if not message.is_read]:
        Feedback.objects.filter(pk__in=unread).update(is_read=True)
    return feedback


def save_draft(task: Task, changes: Any, seconds: Any) -> dict[str, str]:
    """Take each change that is news, and return why any was refused.

    A repeat or an older change does nothing. Nor does one that clashes with another tab's: the browser sees that
    from the clocks in the reply, and asks its user.
    """
    screen, problems = screen_for(task), {}
    for key, change in expect(changes, dict).items():
        clock = drafts.clean_counts(expect(change, dict).get("clock"))
        stored = drafts.clock_of(task.draft, drafts.clean_name(key))
        if drafts.includes(stored, clock) or not drafts.includes(clock, stored):
            continue
        try:
            if task.is_done:
                raise Refused(_("The task was submitted before this change arrived."))
            if _is_closed(task):
                raise Refused(
                    _("The study is closed. This change stays in your browser, in case the study opens again.")
                )
            value = text(change.get("value")) if key in MESSAGES else screen.clean(key, change.get("value"))
            drafts.put(task.draft, key, value, clock)
            task.revision += 1
        except Refused as refusal:
            problems[key] = str(refusal)
    if not task.is_done and not _is_closed(task):
        lifecycle.start(task)
        _record_time(task, drafts.clean_counts(seconds))
        task.comment = drafts.values_of(task.draft).get("comment", "").strip()
        task.touched_at = timezone.now()
        task.save(update_fields=["draft", "revision", "comment", "seconds_by_tab", "active_seconds", "touched_at"])
    return problems


def submit_task(task: Task, revision: int, *, nothing_confusing: bool = False) -> None:
    """`revision` is that of the draft which the person is looking at. Submitting again does nothing."""
    if task.is_done:
        return
    _check_writable(task)
    if task.is_drawn and task.version is None:  # which opening it sets
        raise Refused(_("Open this task before you submit it. If it is open now, reload the page."))
    if revision != task.revision:
        raise Refused(_("This task was changed in another tab. The changes are here now: check them, then submit."))
    values = {key: value for key, value in drafts.values_of(task.draft).items() if key not in MESSAGES}
    if task.kind == Task.Kind.ANNOTATE and bool(values) == nothing_confusing:
        raise Refused(_("A task must have either annotations or the answer “nothing confusing”, but not both."))
    with lifecycle.changing(task.study) as changes:
        screen_for(task).commit(values)
        task.version = task.version or task.study.version
        task.save(update_fields=["remarks", "version"])
        changes.submit(task)
    if task.is_an_admins:
        hand_out_practice(task.study)
    elif task.purpose == Task.Purpose.PRACTICE:
        apply_gate(task.study, [task.rater_id])


def hand_back(task: Task, reason: Any) -> None:
    if task.status == Task.Status.RETURNED:
        return
    _check_writable(task)
    if task.purpose != Task.Purpose.WORK:
        raise Refused(_("Practice cannot be handed back. Leave the admin a comment instead."))
    reason = text(reason).strip()
    if not reason:
        raise Refused(_("Say why you are handing the task back."))
    with lifecycle.changing(task.study, task.rater.user) as changes:
        changes.hand_back(task, reason)


def _check_writable(task: Task) -> None:
    if reason := why_read_only(task):
        raise Refused(reason)
    if waits_for_practice(task):
        raise Refused(_("Finish the practice tasks first."))


def _record_time(task: Task, seconds: dict[str, int]) -> None:
    """Each tab reports its own running total, so that a repeated report adds nothing."""
    for tab, total in seconds.items():
        if total > task.seconds_by_tab.get(tab, 0) and len(task.seconds_by_tab) < drafts.MAX_TABS:
            task.active_seconds += total - task.seconds_by_tab.get(tab, 0)
            task.seconds_by_tab[tab] = total
