"""Giving, moving and taking back tasks by hand, under the same rules as a plan."""

from collections import defaultdict
from collections.abc import Collection

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.lifecycle import Changes, changing
from annotation.models import Annotation, Rater, Study, Task, TaskQuerySet, Validation
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.designs import annotation_design
from annotation.planning.loading import as_assignment, assignable, load_rules, load_summaries
from annotation.planning.rules import Assignment, AssignmentRules, Objection, SummaryInfo
from annotation.planning.shortfall import Shortfall
from summarization.common.access import Person
from summarization.errors import Refused

_REFUSALS: dict[str, str] = {
    Objection.ELSEWHERE: gettext_noop(
        "“{book}” cannot go to {person}, who has this book in another study, "
        "and must not see it before judging its coherence."
    ),
    Objection.SAW_MARKS: gettext_noop("“{book}” cannot go to {person}, who has seen this summary with others’ marks."),
    Objection.SAW_EVENTS: gettext_noop("“{book}” cannot go to {person}, who has been given its key events."),
    Objection.REVIEWS: gettext_noop("“{book}” cannot go to {person}, who validates or compares this book."),
    Objection.HAS_ANOTHER: gettext_noop("“{book}” cannot go to {person}, who has another summary of this book."),
    Objection.UNFINISHED: gettext_noop("“{book}” cannot go to {person}, who has not yet submitted this book."),
    Objection.ANNOTATES: gettext_noop("“{book}” cannot go to {person}, who annotates this book."),
}


def assign_books(study: Study, rater: Rater, book_ids: Collection[int], actor: Person | None) -> int:
    with changing(study, actor) as changes:
        return give_books(changes, rater, book_ids)


def give_books(changes: Changes, rater: Rater, book_ids: Collection[int]) -> int:
    """What each book lacks, else a further reading. Where the study keeps summaries apart, just one of them."""
    study = changes.study
    rules = load_rules(study, book_ids)
    design = annotation_design(study) or AnnotationDesign()
    by_book = defaultdict(list)
    for summary in load_summaries(assignable(study).filter(book__in=book_ids).order_by("system__name")).values():
        by_book[summary.book].append(summary)

    plan = []
    for summaries in by_book.values():
        missing = [summary for summary in summaries if rater.pk not in rules.annotators[summary.id]]
        if rules.apart:
            chosen = [_best_of_book(rules, rater, summaries)] if missing == summaries else []
        else:
            chosen = _needed_of(rules, summaries, missing, design)
        for summary in chosen:
            plan.append(_add_if_allowed(rules, rater, Assignment(Task.Kind.ANNOTATE, rater.pk, summary)))
    if plan:
        changes.give(rules, plan, Task.AssignedBy.HAND)
        books = ", ".join(sorted({assignment.summary.book for assignment in plan}))
        changes.log(gettext_noop("assigned"), _("{books} to {person}").format(books=books, person=rater.real_name))
    return len(plan)


def withdraw_tasks(study: Study, tasks: TaskQuerySet, actor: Person | None) -> int:
    with changing(study, actor) as changes:
        return changes.withdraw(tasks)


def move_tasks(study: Study, tasks: TaskQuerySet, rater: Rater, actor: Person | None) -> int:
    """The new holder starts afresh. Where a book's summaries go together, its other unfinished ones come along."""
    with changing(study, actor) as changes:
        found = _movable(tasks.exclude(rater=rater))
        if not found:
            return 0
        if study.grouping == Study.Grouping.TOGETHER:
            found += _on_the_same_books(study, found)
        check_not_replaced(study, found)
        rules = load_rules(study, {task.summary.book_id for task in found})
        for task in found:
            changes.move(task, rules, _add_if_allowed(rules, rater, as_assignment(task)._replace(rater=rater.pk)))
        detail = ngettext("{count:,} task to {person}: {books}", "{count:,} tasks to {person}: {books}", len(found))
        books = ", ".join(sorted({task.summary.book.key for task in found}))
        changes.log(gettext_noop("moved"), detail.format(count=len(found), person=rater.real_name, books=books))
    return len(found)


def check_not_replaced(study: Study, tasks: list[Task]) -> None:
    shortfall = Shortfall(study)
    for task in tasks:
        is_handed_back = task.status == Task.Status.RETURNED
        if is_handed_back and task.kind == Task.Kind.VALIDATE and not shortfall.has_room_for(task):
            problem = _("Someone else is now validating {summary}. Take this task back to clear it.")
            raise Refused(problem.format(summary=task.summary))


def _needed_of(
    rules: AssignmentRules, summaries: list[SummaryInfo], missing: list[SummaryInfo], design: AnnotationDesign
) -> list[SummaryInfo]:
    """Whoever takes over a half-done book gets the other half."""
    level = max(design.per_summary, *(len(rules.annotators[summary.id]) for summary in summaries))
    lacking = [summary for summary in missing if len(rules.annotators[summary.id]) < level]
    holds_none = missing == summaries
    return missing if holds_none and not lacking else lacking


def _best_of_book(rules: AssignmentRules, rater: Rater, summaries: list[SummaryInfo]) -> SummaryInfo:
    def rank(summary: SummaryInfo) -> tuple[bool, int, int]:
        barred = bool(rules.why_not_annotate(rater.pk, summary))
        return barred, len(rules.annotators[summary.id]), rules.system_load[summary.system][rater.pk]

    return min(summaries, key=rank)


def _add_if_allowed(rules: AssignmentRules, rater: Rater, assignment: Assignment) -> Assignment:
    if refusal := _refusal(rules, assignment):
        raise Refused(refusal.format(book=assignment.summary.book, person=rater.real_name))
    return rules.add(assignment)


def _refusal(rules: AssignmentRules, assignment: Assignment) -> str:
    """With `book` and `person` yet to be filled in. Empty if they may have it."""
    kind, rater, summary, other, annotations = assignment
    if rater not in rules.people:
        return _("“{book}” cannot go to {person}, who is not an active annotator of this study.")
    if kind == Task.Kind.ANNOTATE:
        earlier = Task.objects.filter(rater=rater, summary=summary.id, kind=kind)
        if earlier.done().exclude(exclusion="").exists():
            return _("“{book}” cannot go to {person}, who has already read it in work that does not count.")
        if rater in rules.annotators[summary.id] or earlier.exclude(purpose=Task.Purpose.WORK).exists():
            return _("“{book}” cannot go to {person}, who already has it.")
        return _refusal_for(rules.why_not_annotate(rater, summary))
    if kind == Task.Kind.COVERAGE:
        if rater in rules.checkers[summary.id]:
            return _("“{book}” cannot go to {person}, who has already had this check.")
        return _refusal_for(rules.why_not_check(rater, summary.book))
    if other and rater in rules.comparers[frozenset((summary.id, other.id))]:
        return _("“{book}” cannot go to {person}, who has already had this pair.")
    theirs = Annotation.objects.filter(pk__in=annotations)
    if theirs.filter(task__rater=rater).exists():
        return _("“{book}” cannot go to {person}, who wrote some of its annotations.")
    had = Validation.objects.filter(annotation__in=theirs, task__rater=rater)
    if had.exclude(task__exclusion=Task.Exclusion.OUTDATED).exists():
        return _("“{book}” cannot go to {person}, who has already had some of its annotations.")
    return _refusal_for(rules.why_not_review(rater, summary.book))


def _refusal_for(objection: str) -> str:
    return _(_REFUSALS[objection]) if objection else ""


def _movable(tasks: TaskQuerySet) -> list[Task]:
    return tasks.work().filter(status__in=[*Task.UNFINISHED, Task.Status.RETURNED]).lock()


def _on_the_same_books(study: Study, tasks: list[Task]) -> list[Task]:
    """The other summaries that these tasks' holders have yet to annotate."""
    held = {(task.rater_id, task.summary.book_id) for task in tasks if task.kind == Task.Kind.ANNOTATE}
    books = {book for _holder, book in held}
    others = _movable(study.tasks.filter(kind=Task.Kind.ANNOTATE, summary__book__in=books))
    return [task for task in others if (task.rater_id, task.summary.book_id) in held and task not in tasks]
