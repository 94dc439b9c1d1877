"""Why systems differ: the types and severities of their errors."""

from collections.abc import Iterator
from dataclasses import replace

from scoring.analysis.error_types import ErrorCounts
from scoring.analysis.ranking import Ranking
from scoring.report.scope import Scope
from scoring.report.writing import AboutTable, Block
from scoring.results import error_types
from scoring.results.figure import Figure, Row
from scoring.results.findings import comparisons_in


def errors(scope: Scope) -> Iterator[Block]:
    """By those who rank the systems."""
    raters = {ranking.basis.name for ranking in scope.all_rankings}
    if not raters:
        return
    figures = error_types.figures(scope.study, scope.choices | {"raters": "\n".join(sorted(raters))})
    by_slug = {figure.slug: figure for figure in figures}
    marks = [
        mark for one in scope.all_rankings for read in one.evaluation.readings_by(one.basis) for mark in read.marks
    ]
    pooled = " The languages are pooled." if len(scope.rankings) > 1 else ""
    if any(mark.types for mark in marks):
        caption = "Marks of each type per 100 sentences. A mark with two types counts under both."
        table = _without_unused(replace(by_slug["error-types-by-system"], reading=f"{caption}{pooled}"))
        sentences = ["shows which types of error were marked."]
        if not pooled:
            sentences += filter(None, map(_largest_gap, scope.all_rankings))
        yield AboutTable(table, " ".join(sentences))
        yield table
    if any(mark.severity for mark in marks) and "errors-by-severity" in by_slug:
        yield replace(by_slug["errors-by-severity"], reading=f"Marks of each severity per 100 sentences.{pooled}")


def _without_unused(figure: Figure) -> Figure:
    """Imported labels may never have been offered those types, so a zero would mislead."""
    places = range(len(figure.columns))
    kept = [place for place in places if any(row.values[place] for row in figure.rows)]
    if len(kept) == len(places):
        return figure
    return replace(
        figure,
        reading=f"{figure.reading} Types that these raters never used are not shown.",
        columns=[figure.columns[place] for place in kept],
        rows=[Row([row.values[place] for place in kept]) for row in figure.rows],
    )


def _largest_gap(ranking: Ranking) -> str:
    """Between the two systems of the first clear finding."""
    clear = [compared[0] for compared in comparisons_in(ranking) if compared[0].is_significant]
    if not clear:
        return ""
    better, worse = clear[0].systems
    ours, theirs = (ErrorCounts(ranking.evaluation.groups[system, ranking.basis]) for system in (better, worse))
    rates = {
        name: (theirs.per_100_sentences(count), ours.per_100_sentences(ours.by_type[name]))
        for name, count in sorted(theirs.by_type.items())
    }
    name = max(rates, key=lambda name: rates[name][0] - rates[name][1], default="")
    if not name or rates[name][0] <= rates[name][1]:
        return ""
    rater = f"the judge {ranking.basis.name}" if ranking.basis.is_judge else "people"
    more, fewer = rates[name]
    return (
        f"According to {rater}, {worse} falls furthest behind {better} on “{name}”, with {more:.2f} against "
        f"{fewer:.2f} marks per 100 sentences."
    )
