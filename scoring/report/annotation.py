"""What people did: how they annotated, who read what, and how their marks were checked."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from annotation.models import Rater, Task, Validation
from scoring.analysis.readings import group_by
from scoring.report.facts import Kind
from scoring.report.marks import describe_marks, on_share
from scoring.report.phrases import blank, listed, verb
from scoring.report.scope import Scope
from scoring.results.scope import shown_choices, validation_scope
from summarization.text.plurals import quantity

_ASSIGNED: dict[str, str] = {
    Task.AssignedBy.PLAN: "assigned in advance, in a seeded random order",
    Task.AssignedBy.POOL: "taken by the annotators from a shared pool, in a seeded random order",
    Task.AssignedBy.HAND: "assigned or reassigned manually",
    "": f"assigned {blank('how')}",
}


def annotation(scope: Scope) -> Iterator[str]:
    if scope.by_people:
        yield from _plan(scope)
        yield from _amount(scope)
        yield from describe_marks(scope, scope.by_people, "Annotators")
        yield from _questions(scope)
        yield from _assignment(scope)
        if not any(reading.rater.name in scope.imported_people for reading in scope.by_people):
            yield from _grouping(scope)
            yield f"The annotation screen did not show which system had written each {scope.text}."
    elif scope.readings:
        yield "This report includes no work by individual annotators."
    if scope.agreed:
        yield (
            f"For {scope.count_texts(len(scope.agreed))}, an adjudicator merged the annotators’ work into one "
            "adjudicated reading. Adjudicated readings were not changed if an annotator was excluded later."
        )


def checking(scope: Scope) -> Iterator[str]:
    verdicts = Validation.objects.in_results().filter(task__study=scope.study)
    verdicts = verdicts.filter(**validation_scope(scope.study, scope.choices))
    if count := verdicts.count():
        marks = quantity(verdicts.values("annotation").distinct().count(), "annotation")
        sources = set(verdicts.values_list("annotation__task__rater__source", flat=True))
        authors = sorted(
            {"a judge" if source == Rater.Source.JUDGE else "annotators" for source in sources}, reverse=True
        )
        yield (
            f"In a validation step, annotators gave {quantity(count, 'verdict')} on {marks} made by "
            f"{listed(authors, 'or')}. We define precision as the percentage of verdicts that fully or partly agree "
            "with the annotation."
        )
        if not verdicts.filter(task__rater__in=scope.study.imported_people).exists():
            yield "During validation, annotators were not told who had made an annotation, and never saw their own."
    if shown_choices(scope.study, scope.choices):
        count = scope.tasks.in_results().filter(preferences__isnull=False).distinct().count()
        yield f"Annotators made {quantity(count, 'side-by-side comparison')} of two {scope.texts}."
        if not scope.tasks.in_results().filter(kind=Task.Kind.COMPARE, rater__name__in=scope.imported_people).exists():
            yield "The comparison screen did not name the systems."


def _plan(scope: Scope) -> Iterator[str]:
    if readers := scope.total(Kind.PLANNED_READERS):
        plan = f"The study’s plan was for each {scope.text} to be read by {quantity(readers, 'annotator')}"
        for share in scope.facts(Kind.PLANNED_DOUBLE_SHARE):
            plan += f", and for about {share.amount:.0%} of the {scope.texts} to be read by a second annotator"
        yield f"{plan}."


def _amount(scope: Scope) -> Iterator[str]:
    names = {reading.rater.name for reading in scope.by_people}
    per_summary = Counter(reading.summary for reading in scope.by_people)
    marks = quantity(sum(len(reading.marks) for reading in scope.by_people), "annotation")
    texts = scope.count_texts(len(per_summary))
    if names & scope.imported_people:
        yield (
            f"Annotators read {texts} and made {marks}. Their work is recorded under {quantity(len(names), 'name')}. "
            "We treat each name as one annotator, although in imported data several annotators may share a name: "
            f"{blank('how many annotators took part')}."
        )
    else:
        yield f"In all, {quantity(len(names), 'annotator')} read {texts} and made {marks}."
    fewest, most = min(per_summary.values()), max(per_summary.values())
    readers = quantity(most, "annotator")
    if fewest < most:
        readers = f"{fewest} {'or' if most == fewest + 1 else 'to'} {readers}"
    yield f"Each annotated {scope.text} was read by {readers}."


def _questions(scope: Scope) -> Iterator[str]:
    marks = scope.study.annotations.in_results().filter(task__in=scope.tasks.readings())
    what = "a question that says what is confusing" if scope.protocol.is_coherence else "a written explanation"
    yield from on_share(marks.exclude(question="").count(), marks.count(), what)


def _assignment(scope: Scope) -> Iterator[str]:
    counts = Counter(scope.tasks.readings().values_list("assigned_by", flat=True))
    ways = [way for way in _ASSIGNED if counts[way]]
    if len(ways) == 1:
        yield f"The annotation tasks were {_ASSIGNED[ways[0]]}."
    else:
        shares = [f"{counts[way]:,} {verb(counts[way], 'was', 'were')} {_ASSIGNED[way]}" for way in ways]
        yield f"Of the {counts.total():,} annotation tasks, {'; '.join(shares)}."


def _grouping(scope: Scope) -> Iterator[str]:
    """As it came out, since the setting can change and exclusions leave gaps."""
    together, apart = [], []
    for readings in group_by(scope.by_people, lambda reading: reading.book).values():
        systems = {reading.system for reading in readings}
        by_reader = defaultdict(set)
        for reading in readings:
            by_reader[reading.rater].add(reading.system)
        if len(systems) > 1:
            together.append(all(own == systems for own in by_reader.values()))
            apart.append(all(len(own) == 1 for own in by_reader.values()))
    if together and all(together):
        yield f"All annotated {scope.texts} of one {scope.source} were read by the same annotators."
    elif apart and all(apart):
        yield f"No annotator read two of these {scope.texts} of the same {scope.source}."
    elif apart:
        yield (
            f"For {apart.count(False):,} of the {scope.count_sources(len(apart))} that had {scope.texts} by several "
            f"systems annotated, at least one annotator read more than one of these {scope.texts}."
        )
