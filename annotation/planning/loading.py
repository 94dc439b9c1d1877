"""Reading a study into the plain data that the planners take."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotation.models import Annotation, EventList, Rater, Study, Task, TaskQuerySet, Validation
from annotation.models.tasks import task_is_covered, task_is_done
from annotation.planning.entries import awaiting_readers
from annotation.planning.reviewing import AnnotationInfo, ValidationDesign, is_sampled
from annotation.planning.rules import Assignment, AssignmentRules, HeldTask, SummaryInfo
from annotation.protocols.base import COHERENCE
from summarization.errors import Refused
from summarization.models import Book, Summary

FEW_SUMMARIES = 900  # so few are quicker to name in each query than to find again
_IS_COHERENCE = Q(own_protocol={}) | Q(own_protocol__name=COHERENCE)


def load_summaries(summaries: QuerySet[Summary]) -> dict[int, SummaryInfo]:
    return {row[0]: SummaryInfo(*row) for row in summaries.values_list("pk", "book__key", "system__name", "words")}


def not_for_practice(study: Study) -> QuerySet[Summary]:
    """Everyone reads the practice books with the answers, so those are no one's real work."""
    return study.summaries.exclude(book__in=study.tasks.references().values("summary__book"))


def assignable(study: Study) -> QuerySet[Summary]:
    """What people may be given. Where the study has a random sample, that alone."""
    return not_for_practice(study).filter(in_sample(study, ""))


def checkable(study: Study, summaries: QuerySet[Summary]) -> list[SummaryInfo]:
    """Those whose books have key events."""
    listed = study.event_lists.current().values("book")
    return list(load_summaries(summaries.filter(book__in=listed)).values())


def in_sample(study: Study, path: str = "summary__") -> Q:
    """It keeps everything in a study that has no random sample. `path` leads to the summary."""
    sample = study.sample_draws.last()
    if sample is None:
        return Q()
    return Q(**{f"{path}book__in": sample.books.all(), f"{path}system__in": sample.systems.all()})


def tasks_in_sample(study: Study) -> TaskQuerySet:
    """All of them, in a study that has no random sample."""
    tasks = study.tasks.all()
    if is_inside := in_sample(study):
        return tasks.filter(is_inside, Q(other_summary=None) | in_sample(study, "other_summary__"))
    return tasks


def check_assignable(study: Study) -> None:
    if assignable(study).exists():
        return
    if study.sample_draws.exists():
        raise Refused(_("No book of the random sample is left in the study. Change the sample, or discard it."))
    raise Refused(_("The study has no summaries. Choose its systems on its Contents page."))


def check_has_events(study: Study) -> None:
    if not checkable(study, assignable(study)):
        raise Refused(
            _("No book that can be assigned has key events yet. A researcher lists them under Judge → Coverage.")
        )


def unopened_books(study: Study) -> TaskQuerySet:
    """Annotation tasks on books of which their holder has opened nothing."""
    work = study.tasks.work().filter(kind=Task.Kind.ANNOTATE)
    opened = work.exclude(status=Task.Status.ASSIGNED).filter(
        rater=OuterRef("rater"), summary__book=OuterRef("summary__book")
    )
    return work.filter(status=Task.Status.ASSIGNED).exclude(Exists(opened))


def load_rules(study: Study, books: Collection[int] | None = None, *, only_opened: bool = False) -> AssignmentRules:
    """With `books`, they know only of the tasks on those, which is all that a rule asks about."""
    summaries = study.summaries
    tasks = study.tasks.work().by_people()
    if books is not None:
        of_those_books = Summary.objects.filter(book__in=books)
        summaries = summaries.filter(book__in=books)
        tasks = tasks.filter(summary__in=of_those_books)
    if only_opened:
        tasks = tasks.exclude(pk__in=unopened_books(study))

    people = dict(study.team.values_list("pk", "name"))
    rules = _rules_of(study, people, _held(tasks, load_summaries(summaries)))
    _note_other_studies(rules, study, Q(rater__user__raters__study=study), books)
    return rules


def load_own_rules(rater: Rater, books: Collection[int]) -> AssignmentRules:
    """They know only of one person's tasks on those books. What someone may be given depends on no one else's."""
    study = rater.study
    summaries = Summary.objects.filter(book__in=books)
    tasks = Task.objects.work().filter(study=study, rater=rater.pk, summary__in=summaries)
    has_tasks = tasks.exists()
    held = _held(tasks, load_summaries(summaries)) if has_tasks else []
    rules = _rules_of(study, {rater.pk: rater.name}, held)
    if Rater.objects.filter(user=rater.user_id or 0).exclude(study=study).exists():
        _note_other_studies(rules, study, Q(rater__user__raters=rater.pk), books)
    return rules


def as_assignment(task: Task) -> Assignment:
    infos = load_summaries(Summary.objects.filter(pk__in=[task.summary_id, task.other_summary_id]))
    items = task.validations.needed()
    annotations = tuple(items.values_list("annotation", flat=True))
    other = infos.get(task.other_summary_id or 0)
    return Assignment(task.kind, task.rater_id, infos[task.summary_id], other, annotations)


def stays_blind(task: Task) -> bool:
    """Whether its holder could go on with it without having seen others' marks, or the book's key events."""
    if task.kind != Task.Kind.ANNOTATE:
        return True
    rules = load_rules(task.study, [task.summary.book_id])
    knows_the_story = rules.has_seen_events(task.rater_id, task.summary.book.key)
    return not (knows_the_story or rules.has_seen_marks(task.rater_id, task.summary_id))


def to_validate(study: Study, design: ValidationDesign) -> QuerySet[Annotation]:
    sources = Q(task__rater__in=design.judges) | (Q(task__rater__source=Rater.Source.HUMAN) if design.people else Q())
    located = Annotation.objects.in_results().exclude(anchoring=Annotation.Anchoring.UNLOCATED)
    return located.filter(sources, task__study=study)


def validations_given() -> QuerySet[Validation]:
    """Nobody is given an annotation twice, unless their task became void through no fault of theirs."""
    return Validation.objects.exclude(task__exclusion=Task.Exclusion.OUTDATED)


def load_annotations(study: Study, design: ValidationDesign, summaries: QuerySet[Summary]) -> list[AnnotationInfo]:
    """Those that are ready to be validated."""
    infos = load_summaries(summaries)
    among = list(infos) if len(infos) <= FEW_SUMMARIES else summaries
    ready = infos.keys() - awaiting_readers(study, Q(summary__in=among))
    if not ready:
        return []
    validators: dict[int, dict[int, bool]] = defaultdict(dict)
    given = validations_given().filter(task__study=study, task__summary__in=among)
    holders = given.annotate(live=task_is_covered("task__")).values_list("annotation", "task__rater", "live")
    for annotation, rater, live in holders:
        validators[annotation][rater] = bool(live)
    annotations = to_validate(study, design).filter(task__summary__in=among).order_by("pk")
    found = []
    for pk, summary, author in annotations.values_list("pk", "task__summary", "task__rater"):
        if summary in ready:
            found.append(AnnotationInfo(pk, infos[summary], author, validators.get(pk, {})))
    return found


def books_to_validate(study: Study, design: ValidationDesign) -> set[int]:
    """Those on which a plan could find work, so that it need not load the others."""
    validators = Count("validations", filter=task_is_covered("validations__task__"))
    short = to_validate(study, design).values("pk").alias(validators=validators)
    short = short.filter(validators__lt=design.validators)
    summaries = assignable(study).filter(pk__in=Annotation.objects.filter(pk__in=short).values("task__summary"))
    waiting = awaiting_readers(study, Q())
    dice = AssignmentRules(study.seed, {})
    books = set()
    for book, pk, key, system, words in summaries.values_list("book", "pk", "book__key", "system__name", "words"):
        if pk not in waiting and is_sampled(dice, SummaryInfo(pk, key, system, words), design):
            books.add(book)
    return books


def _held(tasks: TaskQuerySet, infos: dict[int, SummaryInfo]) -> list[HeldTask]:
    with_states = tasks.annotate(covered=task_is_covered(), done=task_is_done())
    rows = with_states.values_list("kind", "rater", "summary", "other_summary", "covered", "done", "exclusion")
    held = []
    for kind, rater, summary, other, is_covered, is_done, exclusion in rows:
        assignment = Assignment(kind, rater, infos[summary], infos.get(other or 0))
        held.append(HeldTask(assignment, bool(is_covered), bool(is_done), exclusion == Task.Exclusion.OUTDATED))
    return held


def _rules_of(study: Study, people: dict[int, str], held: list[HeldTask]) -> AssignmentRules:
    is_apart = study.grouping == Study.Grouping.APART
    return AssignmentRules(study.seed, people, held, apart=is_apart, small_team=study.small_team)


def _note_other_studies(rules: AssignmentRules, study: Study, whose: Q, books: Collection[int] | None) -> None:
    """`whose` keeps the tasks of the people in question, and leads to their raters in this study."""
    is_of_interest = whose if books is None else whose & Q(summary__book__key__in=_keys_of(books))
    rules.elsewhere = _people_and_books(study, _clashing_tasks(study).filter(is_of_interest))
    if EventList.objects.exists():
        _note_events_elsewhere(rules, study, Task.objects.work().exclude(study=study).filter(is_of_interest))


def _clashing_tasks(study: Study) -> TaskQuerySet:
    """In other studies. Their holders get no task here on the same book, as one reading would spoil the other."""
    elsewhere = Study.objects.exclude(pk=study.pk)
    if study.protocol.is_coherence:
        will_see = Q(status__in=Task.UNFINISHED, study__shows_source=True)
        with_sources = Task.objects.filter(study__in=elsewhere.exclude(own_protocol={}))
        return with_sources.filter(Q(source_seen_at__isnull=False) | will_see)
    if not study.shows_source:
        return Task.objects.none()
    coherence = elsewhere.filter(_IS_COHERENCE)
    return Task.objects.filter(study__in=coherence, status__in=Task.UNFINISHED, purpose=Task.Purpose.WORK)


def _note_events_elsewhere(rules: AssignmentRules, study: Study, tasks: TaskQuerySet) -> None:
    """Key events tell the story, so they spoil a reading for coherence in any study."""
    if study.protocol.is_coherence:
        rules.events_seen.update(_people_and_books(study, tasks.filter(kind=Task.Kind.COVERAGE)))
    annotating = tasks.unfinished().filter(kind=Task.Kind.ANNOTATE, study__in=Study.objects.filter(_IS_COHERENCE))
    rules.annotating_elsewhere = _people_and_books(study, annotating)


def _people_and_books(study: Study, tasks: TaskQuerySet) -> set[tuple[int, str]]:
    """`tasks` are from other studies. Returns a rater and a book key for each that is on one of this study's books."""
    if not tasks.exists():  # as is usual, and telling whether two books are one takes a slow query
        return set()
    return set(tasks.filter(study.has_the_book()).values_list("rater__user__raters", "summary__book__key"))


def _keys_of(books: Collection[int]) -> QuerySet[Book, tuple[str]]:
    return Book.objects.filter(pk__in=books).values_list("key")
