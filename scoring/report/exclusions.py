"""What is left out of the report's results, in counts. An admin's reasons are private."""

from collections import Counter
from collections.abc import Iterator

from annotation.assignment.annotators import FASTEST_WORDS_PER_MINUTE, IS_FAST
from annotation.models import Annotation, Task, Validation
from annotation.studies.parts import part_of
from scoring.report.facts import Kind
from scoring.report.phrases import blank, listed, verb
from scoring.report.scope import Scope
from scoring.results.scope import validation_scope
from summarization.text.plurals import quantity


def exclusions(scope: Scope) -> Iterator[str]:
    if count := _books_left_out(scope):
        part = " from this part of" if scope.book_choice.part else " from"
        yield f"We removed {scope.count_sources(count)}{part} the study."
    yield from _excluded_work(scope)
    yield from fast_work(scope)
    if count := scope.tasks.late_and_extra().count():
        yield f"We left out {quantity(count, 'task')} submitted late, after reassignment to another annotator."
    yield from _unfinished_work(scope)
    yield from _verdicts(scope)


def fast_work(scope: Scope) -> Iterator[str]:
    """Readings, as beside the ranking. That goes by accounts, which a copy of the study does not have."""
    counted = scope.tasks.in_results().filter(kind=Task.Kind.ANNOTATE)
    timed = counted.exclude(rater__name__in=scope.imported_people)
    if count := timed.filter(IS_FAST).count():
        tasks = quantity(counted.count(), "annotation task")
        yield (
            f"Of the {tasks} in the results, {count:,} {verb(count, 'was', 'were')} done "
            f"implausibly fast, at more than {FASTEST_WORDS_PER_MINUTE:,} words per minute of active time. We "
            f"kept {verb(count, 'it', 'them')} in the analysis."
        )


def _books_left_out(scope: Scope) -> int:
    """Such a book cannot be named, drawn or labelled for a report, but it has a part."""
    choice = scope.book_choice
    if choice.keys or choice.limit or scope.labels:
        return 0
    books = [fact.book for fact in scope.facts(Kind.BOOK_LEFT_OUT)]
    return sum(choice.part in ("", part_of(scope.study, book)) for book in books)


def _excluded_work(scope: Scope) -> Iterator[str]:
    excluded = scope.tasks.excluded()
    with_their_person = excluded.exclude(rater__exclusion_reason="")
    single = excluded.filter(rater__exclusion_reason="").count()
    parts = []
    if count := with_their_person.count():
        people = quantity(with_their_person.values("rater").distinct().count(), "annotator")
        parts.append(f"all work by {people} ({quantity(count, 'task')})")
    if single:
        parts.append(quantity(single, "other task" if parts else "submitted task"))
    if parts:
        yield f"We excluded {listed(parts)}: {blank('the criteria for exclusion')}."
    elif scope.people - scope.imported_people:
        yield f"We did not exclude any annotator’s work on these {scope.texts}."


def _unfinished_work(scope: Scope) -> Iterator[str]:
    if count := scope.total(Kind.REOPENED_TASKS):
        was = verb(count, "was", "were")
        yield f"We left out {quantity(count, 'task')} that {was} reopened after submission and not submitted again."
    if count := scope.total(Kind.UNFINISHED_TASKS):
        yield f"Of the tasks that were assigned, {count:,} {verb(count, 'is', 'are')} not yet submitted."
    if count := scope.total(Kind.UNTAKEN_TASKS):
        yield f"The plan calls for {quantity(count, 'more annotation task')}, which nobody has taken."
    if count := scope.total(Kind.TASKS_HANDED_BACK):
        yield f"Annotators returned {quantity(count, 'task')} unfinished."


def _verdicts(scope: Scope) -> Iterator[str]:
    verdicts = Validation.objects.with_status().filter(task__study=scope.study)
    verdicts = verdicts.filter(**validation_scope(scope.study, scope.choices))
    statuses = Counter(verdicts.values_list("status", flat=True))  # type: ignore[misc]
    if count := statuses["replaced"]:
        yield (
            f"When computing precision, we left out {quantity(count, 'verdict')} on annotations that were later "
            "changed by their authors."
        )
    if count := statuses["excluded"] + statuses["extra"] + statuses["reopened"]:
        yield (
            f"When computing precision, we left out {quantity(count, 'verdict')} belonging to tasks that were left out."
        )
    if count := statuses["decoy"]:
        decoys = verdicts.filter(annotation__standing=Annotation.Standing.DECOY)
        rejected = decoys.filter(verdict=Validation.Verdict.DISAGREE).count()
        yield (
            "As an attention check, we mixed in decoys: real annotations attached to the wrong sentence. Annotators "
            f"rejected {rejected:,} of {count:,}. Decoys are not included in precision."
        )
