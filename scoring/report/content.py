"""The report, in order. Each sentence is built from its `Scope`, and what the study does not know is a blank."""

from collections.abc import Iterable, Iterator

from scoring.report import annotation, appendix, coverage, design, estimates, results
from scoring.report.costs import costs
from scoring.report.errors import errors
from scoring.report.exclusions import exclusions
from scoring.report.judges import judges
from scoring.report.participants import participants
from scoring.report.reliability import reliability
from scoring.report.sample import called_model_labelled
from scoring.report.scope import Scope
from scoring.report.writing import Block, Heading, Paragraph, is_empty
from scoring.results.wording import published


def report_of(scope: Scope) -> list[Block]:
    return [*body_of(scope), *back_matter_of(scope)]


def body_of(scope: Scope) -> list[Block]:
    with scope.wording(), published():
        blocks = [
            Heading(scope.study.name),
            *_section("Methods", _methods(scope)),
            *_section("Results", _results(scope)),
            *_section("Reliability", reliability(scope)),
        ]
        return [called_model_labelled(scope, block) for block in blocks]


def back_matter_of(scope: Scope) -> list[Block]:
    with scope.wording(), published():
        blocks = [*appendix.checklist(scope), *appendix.references(), *_without_empty(appendix.appendix(scope))]
        return [called_model_labelled(scope, block) for block in blocks]


def _methods(scope: Scope) -> Iterator[Block]:
    yield _paragraph("Data", design.data(scope), design.systems(scope))
    yield design.systems_table(scope)
    yield _paragraph("Selection", design.selection(scope))
    yield _paragraph("Annotation", annotation.annotation(scope), annotation.checking(scope))
    yield _paragraph("Participants", participants(scope))
    yield _paragraph("Exclusions", exclusions(scope))
    yield from judges(scope)
    yield _paragraph("Coverage", coverage.methods(scope))
    yield _paragraph("Analysis", estimates.scoring(scope), estimates.statistics(scope))
    yield _paragraph("Cost", costs(scope))


def _results(scope: Scope) -> Iterator[Block]:
    yield from results.rankings(scope)
    yield from errors(scope)
    yield from coverage.tables(scope)
    yield from results.preference_tables(scope)
    yield from results.plain_means(scope)


def _paragraph(title: str, *parts: Iterable[str]) -> Paragraph:
    return Paragraph(title, " ".join(sentence for part in parts for sentence in part))


def _section(title: str, blocks: Iterable[Block]) -> list[Block]:
    content = _without_empty(blocks)
    return [Heading(title), *content] if content else []


def _without_empty(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not is_empty(block)]
