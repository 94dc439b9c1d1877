"""What the report says of coverage. A study that has none gets nothing."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import QuerySet

from annotation.models import CoverageCheck, EventAnswer, EventList
from scoring.analysis.coverage import coverage_by_language
from scoring.report.facts import Kind
from scoring.report.phrases import blank, listed
from scoring.report.scope import Scope
from scoring.report.writing import AboutTable, Block
from scoring.results import coverage
from summarization.text.plurals import quantity


def methods(scope: Scope) -> Iterator[str]:
    if scope.checks:
        yield from _on_lists(scope)
        yield from _on_checks(scope)
    if count := scope.total(Kind.OUTDATED_COVERAGE):
        yield f"We changed the key events after checking {scope.count_texts(count)}, and excluded those checks."


def tables(scope: Scope) -> Iterator[Block]:
    """The page's captions speak of its charts, which the report lacks."""
    captions = {
        "coverage-along": f"The percentage of key events that are covered, by their position in the {scope.source}.",
        "coverage-agreement": (
            f"Agreement on whether each key event is covered, on the {scope.texts} that both raters checked."
        ),
        "coverage": (
            "Coverage is the percentage of key events that are covered; higher is better. Any scores are those of the "
            "ranking."
        ),
    }
    if not scope.checks:
        return
    figures = []
    for figure in coverage.figures(scope.study, scope.choices):
        caption = next(text for slug, text in captions.items() if figure.slug.startswith(slug))
        figures.append(replace(figure, reading=f"{caption} {figure.caveat}"))
    yield AboutTable(figures[0], " ".join(["shows how many of the key events each system covers.", *_leader(scope)]))
    yield from figures


def _leader(scope: Scope) -> Iterator[str]:
    found, *other_languages = coverage_by_language(scope.checks).values()
    shares = sorted((found.of(system).value or 0, system) for system in found.systems)
    (least, last), (most, first) = shares[0], shares[-1]
    if round(least, 1) < round(most, 1) and not other_languages:
        yield f"Coverage ranges from {least:.1f}% for {last} to {most:.1f}% for {first}."


def _checks(scope: Scope) -> QuerySet[CoverageCheck]:
    return CoverageCheck.objects.in_results().of(scope.study).filter(**scope.chosen)


def _on_lists(scope: Scope) -> Iterator[str]:
    lists = list(EventList.objects.filter(pk__in=_checks(scope).values("event_list")))
    models = listed(sorted({one.model or blank("which model or person") for one in lists}))
    yield (
        f"Coverage is the percentage of key events that each {scope.text} covers, averaged over {scope.sources}. "
        f"The key events of {scope.count_sources(len(lists))} were listed by {models}."
    )
    if pooled := sum(one.origin == EventList.Origin.SUMMARIES for one in lists):
        yield (
            f"For {pooled:,} of them, the events were collected from the study’s own {scope.texts}, which may "
            "overstate their coverage."
        )
    if edited := sum(one.is_edited for one in lists):
        yield f"We edited {quantity(edited, 'list')}."


def _on_checks(scope: Scope) -> Iterator[str]:
    checked: dict[str, set[tuple[str, str]]] = {}
    for check in scope.checks:
        checker = f"the model {check.rater.name}" if check.rater.is_judge else "annotators"
        checked.setdefault(checker, set()).add((check.book, check.system))
    shares = [f"{checker} checked {scope.count_texts(len(own))}" for checker, own in sorted(checked.items())]
    yield f"Using these lists, {listed(shares)}."
    told = EventAnswer.objects.filter(coverage_check__in=_checks(scope).filter(task=None), sentence__isnull=False)
    if told.exists() and not told.filter(quote="").exists():
        yield f"A model had to support each event that it found with a quote from the {scope.text}."
