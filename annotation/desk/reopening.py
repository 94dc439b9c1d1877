"""Taking submitted work out of the results, and putting it back."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.assignment.by_hand import check_not_replaced
from annotation.desk.rebuilding import rebuild_draft, write_entries
from annotation.lifecycle import Changes, changing
from annotation.models import Annotation, CoverageCheck, Preference, Study, Task, TaskQuerySet, Validation, Worker
from annotation.planning.loading import load_rules
from summarization.common.access import Person
from summarization.errors import Refused

TAKE_BACK_MINUTES = 10
_DRAFT_FIELDS = ["draft", "revision", "set_aside"]


def reopenable(tasks: TaskQuerySet) -> TaskQuerySet:
    ended = tasks.filter(status__in=[Task.Status.SUBMITTED, Task.Status.RETURNED])
    return ended.filter(rater__user__isnull=False, exclusion="").exclude(purpose=Task.Purpose.PRACTICE)


def describe_at_stake(tasks: TaskQuerySet) -> list[str]:
    """What stops counting if these are reopened."""
    readings = Task.objects.readings().filter(pk__in=tasks).count()
    annotations = Annotation.objects.in_results().filter(task__in=tasks).count()
    verdicts = Validation.objects.in_results().filter(Q(task__in=tasks) | Q(annotation__task__in=tasks)).count()
    preferences = Preference.objects.in_results().filter(task__in=tasks).count()
    checks = CoverageCheck.objects.in_results().filter(task__in=tasks).count()
    phrases = [
        (readings, ngettext("{count:,} summary reading", "{count:,} summary readings", readings)),
        (annotations, ngettext("{count:,} annotation", "{count:,} annotations", annotations)),
        (verdicts, ngettext("{count:,} verdict", "{count:,} verdicts", verdicts)),
        (preferences, ngettext("{count:,} preference", "{count:,} preferences", preferences)),
        (checks, ngettext("{count:,} coverage check", "{count:,} coverage checks", checks)),
    ]
    return [phrase.format(count=count) for count, phrase in phrases if count]


def reopen_tasks(study: Study, tasks: TaskQuerySet, actor: Person | None) -> int:
    with changing(study, actor) as changes:
        found = reopenable(tasks).lock()
        check_not_replaced(study, found)
        _reopen(changes, found, gettext_noop("reopened"))
    return len(found)


def put_back(study: Study, tasks: TaskQuerySet, actor: Person | None) -> int:
    """Make the submitted version count again. Edits since then are set aside, and return if it is reopened again."""
    with changing(study, actor) as changes:
        found = tasks.reopened().lock()
        for task in found:
            if task.rater.user_id is None:  # a zip does not hold all of such a submission
                problem = _("{summary} was reopened before the study was imported, so it cannot be put back here.")
                raise Refused(problem.format(summary=task.summary))
            changes.put_back(task)
            task.set_aside = rebuild_draft(task)
            task.save(update_fields=_DRAFT_FIELDS)
    return len(found)


def why_not_take_back(task: Task) -> str:
    if not task.is_done or task.purpose != Task.Purpose.WORK or task.submitted_at is None:
        return _("Only submitted work can be taken back. Practice cannot be taken back.")
    if task.study.status != Study.Status.OPEN:
        return _("The study is closed.")
    if timezone.now() - task.submitted_at > timedelta(minutes=TAKE_BACK_MINUTES):
        return _("It was submitted over {minutes} minutes ago. Ask an admin to reopen it.").format(
            minutes=TAKE_BACK_MINUTES
        )
    if task.exclusion or Worker.objects.filter(rater=task.rater_id).exclude(outcome="").exists():
        return _("It can no longer be changed. Ask an admin to reopen it.")
    given_out = Validation.objects.filter(task__kind=Task.Kind.VALIDATE)  # the join hides those written ahead
    if given_out.filter(annotation__task=task).exclude(task=task).exists():
        return _("It has gone to someone else to check. Ask an admin to reopen it.")
    return ""


def take_back(task: Task) -> None:
    """By its author, with the study and the task locked. Doing it again does nothing."""
    if task.is_unfinished:
        return
    if reason := why_not_take_back(task):
        raise Refused(reason)
    with changing(task.study, task.rater.user) as changes:
        _reopen(changes, [task], gettext_noop("took back"))


def check_stays_blind(study: Study, tasks: list[Task]) -> None:
    rules = load_rules(study, {task.summary.book_id for task in tasks})
    for task in tasks:
        if task.kind == Task.Kind.ANNOTATE and rules.has_seen_marks(task.rater_id, task.summary_id):
            problem = _("“{book}” cannot be reopened: {person} has seen this summary with other raters’ annotations.")
            raise Refused(problem.format(book=task.summary.book, person=task.rater.real_name))
        if task.kind == Task.Kind.ANNOTATE and rules.has_seen_events(task.rater_id, task.summary.book.key):
            problem = _("“{book}” cannot be reopened: {person} has been given its key events.")
            raise Refused(problem.format(book=task.summary.book, person=task.rater.real_name))


def _reopen(changes: Changes, tasks: list[Task], action: str) -> None:
    check_stays_blind(changes.study, tasks)
    for task in tasks:
        if task.is_done:
            rebuild_draft(task)
            write_entries(task, task.set_aside)
        task.set_aside = {}
        task.save(update_fields=_DRAFT_FIELDS)
        changes.reopen(task, action)
