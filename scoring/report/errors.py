"""Why systems differ: the types and severities of their errors."""

from collections.abc import Container, Iterator
from dataclasses import replace

from scoring.analysis.error_types import ErrorCounts
from scoring.analysis.ranking import Ranking
from scoring.report.scope import Scope
from scoring.report.writing import AboutTable, Block
from scoring.results import error_types
from scoring.results.findings import comparisons_in
from scoring.results.scope import USED_ONLY
from scoring.results.wording import reword


def errors(scope: Scope) -> Iterator[Block]:
    """By those who rank the systems."""
    raters = {ranking.basis.name for ranking in scope.all_rankings}
    if not raters:
        return
    figures = error_types.figures(scope.study, scope.choices | {"raters": "\n".join(sorted(raters)), USED_ONLY: "yes"})
    by_slug = {figure.slug: figure for figure in figures}
    marks = [
        mark for one in scope.all_rankings for read in one.evaluation.readings_by(one.basis) for mark in read.marks
    ]
    pooled = " All languages are counted together." if len(scope.rankings) > 1 else ""
    if any(mark.types for mark in marks):
        caption = (
            "Annotations per 100 sentences, for each error type that was used; lower is better. An annotation with "
            "two types counts under both."
        )
        table = replace(by_slug["error-types-by-system"], reading=f"{caption}{pooled}")
        sentences = ["shows which types of error were marked."]
        if not pooled:
            sentences += [largest_gap(scope, ranking) for ranking in scope.all_rankings]
        yield AboutTable(table, " ".join(sentences).strip())
        yield table
    if any(mark.severity for mark in marks) and "errors-by-severity" in by_slug:
        yield replace(
            by_slug["errors-by-severity"],
            reading=(f"Annotations of each severity per 100 sentences; lower is better.{pooled}"),
        )


def largest_gap(scope: Scope, ranking: Ranking) -> str:
    """Between the two systems of the first clear finding, on the books that both have."""
    clear = [compared[0] for compared in comparisons_in(ranking) if compared[0].is_significant]
    if not clear:
        return ""
    better, worse = clear[0].systems
    scores = ranking.evaluation.scores[ranking.basis]
    books = scores.leads_by_book(better, worse).keys()
    fewer, more = (_rates(ranking, system, books) for system in (better, worse))
    if fewer is None or more is None:
        return ""
    name = max(sorted(more), key=lambda name: more[name] - fewer.get(name, 0), default="")
    if not name or more[name] <= fewer.get(name, 0):
        return ""
    rater = (
        f"the judge {ranking.basis.name}" if ranking.basis.is_judge else reword("the annotators", scope.protocol.words)
    )
    sentence = (
        f"According to {rater}, the advantage of {better} over {worse} is largest for the type “{name}”, with "
        f"{fewer.get(name, 0):.2f} against {more[name]:.2f} annotations per 100 sentences on the "
        f"{scope.count_sources(len(books))} that they share."
    )
    if scores.by_book[better].keys() != scores.by_book[worse].keys():
        unshared = f"the {scope.sources} that they do not share"
        sentence += f" The table of error types also counts {unshared}, so its rates can differ."
    return sentence


def _rates(ranking: Ranking, system: str, books: Container[str]) -> dict[str, float] | None:
    """None if there are marks, and none has a type."""
    readings = ranking.evaluation.groups[system, ranking.basis]
    counts = ErrorCounts([reading for reading in readings if reading.book in books])
    if counts.lacks_labels(counts.by_type):
        return None
    return {name: counts.per_100_sentences(count) for name, count in counts.by_type.items()}
