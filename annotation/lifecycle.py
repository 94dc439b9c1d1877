"""Every change of a task's state, and what follows from it.

| Change    | From                                 | To        |
|-----------|--------------------------------------|-----------|
| give      | new                                  | assigned  |
| give      | returned, withdrawn, lapsed          | started   |
| start     | assigned                             | started   |
| submit    | assigned, started, lapsed            | submitted |
| hand back | assigned, started                    | returned  |
| hand back | lapsed                               | withdrawn |
| withdraw  | assigned                             | deleted   |
| withdraw  | started, returned, lapsed            | withdrawn |
| lapse     | assigned                             | deleted   |
| lapse     | started                              | lapsed    |
| reclaim   | lapsed                               | started   |
| reopen    | submitted, returned                  | started   |
| put back  | started, returned, withdrawn, lapsed | submitted |
| take in   | new, withdrawn                       | submitted |
| take in   | new                                  | withdrawn |

Beside its status, a task can be left out: by an admin; as extra, if it lapsed and someone else took its place; or as
outdated, if it checked a list of key events that has been edited since, or was to validate marks that are now excluded.

Progress and the pool store no counts: both are read off the tasks, by `task_is_covered`. So keeping them in step means
keeping each piece of work covered just as often as its design asks. A task that takes a free place withdraws a vacant
one for the same work, and a place that is freed goes first to work that came in late.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.models import Annotation, CoverageCheck, Study, Task, TaskQuerySet, Validation
from annotation.models.events import log
from annotation.models.studies import is_barred
from annotation.planning.decoys import add_decoys
from annotation.planning.designs import ongoing_validation
from annotation.planning.loading import (
    as_assignment,
    assignable,
    books_to_validate,
    load_annotations,
    load_rules,
    stays_blind,
)
from annotation.planning.reviewing import ValidationDesign, plan_validation
from annotation.planning.rules import Assignment, AssignmentRules
from annotation.planning.shortfall import Shortfall
from annotation.protocols.base import MESSAGES
from summarization.common.access import Person
from summarization.common.database import in_batches
from summarization.errors import Refused

Status = Task.Status
OUT_OF_HAND = (Status.RETURNED, Status.WITHDRAWN, Status.LAPSED)
WITHDRAWABLE = (*Task.UNFINISHED, Status.RETURNED, Status.LAPSED)


def start(task: Task) -> None:
    """It changes no count, so it needs no lock on the study."""
    if task.status == Status.ASSIGNED:
        task.status = Status.STARTED
        Task.objects.filter(pk=task.pk, status=Status.ASSIGNED).update(status=task.status, touched_at=timezone.now())


def take_in(task: Task, submitted_at: datetime | None, *, is_done: bool = True, exclusion: str = "") -> Task:
    """Work from a judge or a file, for the caller to save. One that is not done only holds labels that do not count."""
    task.status = Status.SUBMITTED if is_done else Status.WITHDRAWN
    task.submitted_at = submitted_at
    _set_exclusion(task, exclusion)
    return task


@contextmanager
def changing(study: Study, actor: Person | None = None) -> Iterator["Changes"]:
    """Locks the study. What follows from the block's changes is done once, at its end."""
    with study.locked():
        changes = Changes(study, actor)
        yield changes
        changes.settle()


class Changes:
    def __init__(self, study: Study, actor: Person | None) -> None:
        self.study = study
        self.actor = actor
        self._frees_places = False
        self._books_to_validate: set[int] = set()
        self._may_validate_anywhere = False
        self._may_be_outdated = False

    def log(self, action: str, detail: str) -> None:
        log(self.study, self.actor, action, detail)

    def note_team_change(self) -> None:
        """Someone can work who could not, or the other way round."""
        self._frees_places = True
        self._may_validate_anywhere = True

    def note_other_summaries(self) -> None:
        """Summaries can be assigned that could not, or the other way round."""
        self._frees_places = True
        self._may_validate_anywhere = True

    def note_annotations(self, book_ids: Iterable[int]) -> None:
        """These books may have more to validate."""
        self._books_to_validate.update(book_ids)

    def note_other_events(self) -> None:
        """A book's key events have been edited or discarded."""
        self._may_be_outdated = True

    def give(self, rules: AssignmentRules, plan: Sequence[Assignment], by: Task.AssignedBy) -> list[Task]:
        tasks = self._create(rules, plan, by)
        self._withdraw_replaced(plan)
        return tasks

    def move(self, task: Task, rules: AssignmentRules, assignment: Assignment) -> None:
        self._create(rules, [assignment], Task.AssignedBy.HAND)
        _withdraw([task.pk])

    def withdraw(self, tasks: TaskQuerySet) -> int:
        found = tasks.work().filter(status__in=WITHDRAWABLE).lock()
        if not found:
            return 0
        _withdraw(task.pk for task in found)
        self._frees_places = True
        # Not the books of validations, which the ongoing plan could give straight back to the same person.
        self.note_annotations(task.summary.book_id for task in found if task.kind == Task.Kind.ANNOTATE)
        people = ", ".join(sorted({task.rater.real_name for task in found}))
        books = ", ".join(sorted({task.summary.book.key for task in found}))
        detail = ngettext("{count:,} task from {people}: {books}", "{count:,} tasks from {people}: {books}", len(found))
        self.log(gettext_noop("withdrew"), detail.format(count=len(found), people=people, books=books))
        return len(found)

    def withdraw_as_outdated(self, tasks: TaskQuerySet) -> None:
        """Their work is void through no fault of their holders, who may be given it again."""
        lapsed = tasks.filter(status=Status.LAPSED, exclusion__in=["", Task.Exclusion.EXTRA])
        lapsed.update(exclusion=Task.Exclusion.OUTDATED)
        self.withdraw(tasks)

    def clear_for_plan(self, stranded: TaskQuerySet, unopened: TaskQuerySet) -> None:
        """Withdraw the tasks whose work a plan is about to share out."""
        _withdraw(list(unopened.values_list("pk", flat=True)))
        ids = list(stranded.values_list("pk", flat=True))
        if ids:
            _withdraw(ids)
            detail = ngettext(
                "{count:,} task from people who have left, by plan",
                "{count:,} tasks from people who have left, by plan",
                len(ids),
            )
            self.log(gettext_noop("withdrew"), detail.format(count=len(ids)))

    def submit(self, task: Task) -> None:
        self.reclaim(task)
        task.status = Status.SUBMITTED
        task.submitted_at = task.touched_at = timezone.now()
        task.save(update_fields=["status", "submitted_at", "touched_at"])
        if task.kind == Task.Kind.ANNOTATE and task.purpose == Task.Purpose.WORK:
            self.note_annotations([task.summary.book_id])

    def hand_back(self, task: Task, reason: str) -> None:
        has_lost_its_place = task.status == Status.LAPSED
        task.status = Status.WITHDRAWN if has_lost_its_place else Status.RETURNED
        task.return_reason = reason
        task.touched_at = timezone.now()
        task.save(update_fields=["status", "return_reason", "touched_at"])
        if task.kind == Task.Kind.ANNOTATE and self.study.grouping == Study.Grouping.TOGETHER:
            # The book's other summaries go back with it, so that they can go to one person again.
            others = task.rater.tasks.work().unfinished().filter(kind=task.kind, summary__book=task.summary.book_id)
            others.update(status=Status.RETURNED, return_reason=reason, touched_at=task.touched_at)
        self._frees_places = True
        self.note_annotations([task.summary.book_id])
        self.log(gettext_noop("handed back"), f"{task.summary}: {reason}")

    def lapse(self, tasks: TaskQuerySet) -> None:
        found = tasks.unfinished().lock()
        _withdraw(task.pk for task in found if task.status == Status.ASSIGNED)
        Task.objects.filter(pk__in=[task.pk for task in found]).update(status=Status.LAPSED)
        self._frees_places = True

    def reclaim(self, task: Task) -> None:
        """A lapsed task is its holder's again if its place is still free. Otherwise it stays lapsed, and is extra."""
        if task.status != Status.LAPSED:
            return
        if stays_blind(task) and Shortfall(self.study).has_room_for(task):
            task.status = Status.STARTED
            task.exclusion = ""
            task.touched_at = timezone.now()
            self._withdraw_replaced([as_assignment(task)])
        else:
            task.exclusion = Task.Exclusion.EXTRA
        task.save(update_fields=["status", "exclusion", "touched_at"])

    def reopen(self, task: Task, action: str = "") -> None:
        """Its submitted rows stay until it is submitted again, so its status alone decides whether they count."""
        task.status = Status.STARTED
        task.return_reason = ""
        task.assigned_at = timezone.now()
        task.save(update_fields=["status", "return_reason", "assigned_at"])
        if action:
            self.log(action, _describe(task))

    def put_back(self, task: Task) -> None:
        needs_a_place = not CoverageCheck.objects.filter(task=task, event_list__is_current=False).exists()
        has_lost_its_place = needs_a_place and task.status in (Status.WITHDRAWN, Status.LAPSED)
        if has_lost_its_place and not Shortfall(self.study).has_room_for(task):
            problem = _("{summary} has gone to someone else. Take it back from them first.")
            raise Refused(problem.format(summary=task.summary))
        if task.exclusion == Task.Exclusion.EXTRA:
            _set_exclusion(task, "")
        task.status = Status.SUBMITTED
        task.return_reason = ""
        task.save(update_fields=["status", "return_reason", "exclusion", "exclusion_reason"])
        if has_lost_its_place and not Shortfall(self.study).has_room_for(task):
            self._withdraw_replaced([as_assignment(task)])
        self.note_annotations([task.summary.book_id])
        self._may_be_outdated = True
        self.log(gettext_noop("put back"), _describe(task))

    def exclude(self, tasks: TaskQuerySet, exclusion: str, reason: str) -> int:
        self._frees_places = True
        self.note_annotations(tasks.values_list("summary__book", flat=True))
        count = tasks.update(exclusion=exclusion, exclusion_reason=reason)
        self._withdraw_needless_items()
        return count

    def count_again(self, tasks: TaskQuerySet) -> None:
        self.note_annotations(tasks.values_list("summary__book", flat=True))
        tasks.update(exclusion="", exclusion_reason="")
        self._may_be_outdated = True

    def settle(self) -> None:
        if self._frees_places:
            self._count_late_work()
        if self._may_be_outdated:
            outdated = self.study.tasks.in_results().filter(coverage_check__event_list__is_current=False)
            outdated.update(exclusion=Task.Exclusion.OUTDATED)
        if not (self._may_validate_anywhere or self._books_to_validate):
            return
        design = ongoing_validation(self.study)
        if design is None:
            return
        books = books_to_validate(self.study, design) if self._may_validate_anywhere else self._books_to_validate
        for batch in in_batches(sorted(books)):
            self._continue_validation(design, batch)

    def _withdraw_needless_items(self) -> None:
        """Nobody is asked about an excluded mark, unless they have begun their answer."""
        unsubmitted = self.study.tasks.filter(kind=Task.Kind.VALIDATE, status__in=WITHDRAWABLE, submitted_at=None)
        items = Validation.objects.filter(task__in=unsubmitted, annotation__standing=Annotation.Standing.CURRENT)
        needless = items.exclude(annotation__task__exclusion="")
        affected = self.study.tasks.filter(pk__in=needless.values("task")).lock()
        still_needed = set(items.needed().values_list("task", flat=True))
        # An open tab may yet send an answer, so the items of an opened task stay, and the screen passes them over.
        needless.filter(task__status=Status.ASSIGNED).delete()
        for task in affected:
            has_answers = task.draft.keys() - set(MESSAGES)
            if task.pk not in still_needed and not has_answers:
                _withdraw([task.pk])
                if task.status != Status.RETURNED:  # so that they can be given it again
                    Task.objects.filter(pk=task.pk).update(exclusion=Task.Exclusion.OUTDATED)

    def _count_late_work(self) -> None:
        """Where whoever took its place has not done it after all."""
        shortfall = Shortfall(self.study)
        for task in self.study.tasks.late_and_extra().exclude(is_barred("rater__")).order_by("submitted_at"):
            if shortfall.has_room_for(task) and stays_blind(task):
                self.count_again(self.study.tasks.filter(pk=task.pk))
                self._withdraw_replaced([as_assignment(task)])
                shortfall = Shortfall(self.study)

    def _continue_validation(self, design: ValidationDesign, books: list[int]) -> None:
        summaries = assignable(self.study).filter(book__in=books)
        rules = load_rules(self.study, books)
        validating = self.study.tasks.filter(kind=Task.Kind.VALIDATE, status__in=Task.LIVE)
        rules.load["validate"] = Counter(dict(validating.values_list("rater").annotate(Sum("summary__words"))))
        plan = plan_validation(rules, load_annotations(self.study, design, summaries), design, partial=True)
        if plan:
            self.give(rules, plan, Task.AssignedBy.PLAN)
            detail = ngettext(
                "{count:,} task to validate, by the ongoing plan",
                "{count:,} tasks to validate, by the ongoing plan",
                len(plan),
            )
            log(self.study, None, gettext_noop("assigned"), detail.format(count=len(plan)))

    def _create(self, rules: AssignmentRules, plan: Sequence[Assignment], by: Task.AssignedBy) -> list[Task]:
        """Someone who had opened a summary before gets their old task back, with its draft."""
        raters = {assignment.rater for assignment in plan}
        earlier = self.study.tasks.work().filter(kind=Task.Kind.ANNOTATE, status__in=OUT_OF_HAND, rater__in=raters)
        had_before = set(earlier.values_list("kind", "rater", "summary"))
        created = []
        for assignment in plan:
            kind, rater, summary, other, _annotations = assignment
            if (kind, rater, summary.id) in had_before:
                own = earlier.filter(rater=rater, summary=summary.id)
                own.update(
                    status=Status.STARTED, return_reason="", exclusion="", assigned_by=by, assigned_at=timezone.now()
                )
                continue
            task = Task(study=self.study, kind=kind, rater_id=rater, summary_id=summary.id, assigned_by=by)
            task.other_summary_id = other.id if other else None
            task.position = rules.position_for("order", rules.people[rater], kind, summary.book, summary.system)
            created.append((task, assignment))
        tasks = Task.objects.bulk_create(task for task, _assignment in created)

        validating = [(task, assignment) for task, assignment in created if assignment.annotations]
        items = []
        for task, assignment in validating:
            items += [Validation(task=task, annotation_id=pk) for pk in assignment.annotations]
        Validation.objects.bulk_create(items)
        if validating and self.study.decoys:
            add_decoys(self.study, rules, validating)
        return tasks

    def _withdraw_replaced(self, covered: Sequence[Assignment]) -> None:
        """Moved or taken up again, a vacant task for this work would have it done once too often."""
        places = Counter((assignment.kind, assignment.summary_ids) for assignment in covered)
        annotations = {pk for assignment in covered for pk in assignment.annotations}
        vacant = self.study.tasks.vacant()
        items = Validation.objects.filter(task__in=vacant).values_list("task", "annotation")
        replaced = {task for task, annotation in items if annotation in annotations}
        others = vacant.exclude(kind=Task.Kind.VALIDATE).order_by("pk")
        for pk, kind, summary, other in others.values_list("pk", "kind", "summary", "other_summary"):
            place = kind, frozenset((summary, other))
            if places[place]:
                places[place] -= 1
                replaced.add(pk)
        _withdraw(replaced)


def _set_exclusion(task: Task, exclusion: str) -> None:
    """Without one of its own, a task has its rater's."""
    task.exclusion_reason = task.rater.exclusion_reason
    task.exclusion = exclusion or (Task.Exclusion.PERSON if task.exclusion_reason else "")


def _withdraw(task_ids: Iterable[int]) -> None:
    """A task that was never opened leaves no trace. Any other keeps its draft and its hours."""
    for batch in in_batches(task_ids):
        tasks = Task.objects.filter(pk__in=batch)
        unopened = tasks.filter(status=Status.ASSIGNED)
        Validation.objects.filter(task__in=unopened).delete()
        Annotation.objects.filter(task__in=unopened, standing=Annotation.Standing.DECOY).delete()
        unopened.delete()
        tasks.update(status=Status.WITHDRAWN)


def _describe(task: Task) -> str:
    details = {
        "annotate": _("{person}’s task to annotate {summary}"),
        "validate": _("{person}’s task to validate {summary}"),
        "compare": _("{person}’s task to compare {summary}"),
        "coverage": _("{person}’s task to check the coverage of {summary}"),
    }
    detail = details.get(task.kind) or _("{person}’s task to {kind} {summary}")
    return detail.format(person=task.rater.real_name, kind=task.kind, summary=task.summary)
