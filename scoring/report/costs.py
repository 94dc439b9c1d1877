"""What the model calls behind the report's own summaries, judges and coverage cost."""

import math
from collections.abc import Iterator

from scoring.analysis.readings import group_by
from scoring.report.facts import Certainty, Fact, Kind, Stage
from scoring.report.judges import judges_in, source_of
from scoring.report.phrases import blank, listed
from scoring.report.scope import Scope


def costs(scope: Scope) -> Iterator[str]:
    yield from _writing(scope)
    yield from _judging(scope)
    checked = {(check.book, system) for check in scope.checks for system in (check.system, "")}
    if facts := [fact for fact in _spent_on(scope, Stage.COVERAGE) if (fact.book, fact.system) in checked]:
        yield f"The model calls for coverage cost {_amount(facts)}."


def _writing(scope: Scope) -> Iterator[str]:
    shared = sorted({fact.system for fact in scope.facts(Kind.SHARED_SYSTEM)} & set(scope.systems))
    facts = [fact for fact in _spent_on(scope, Stage.WRITING) if _is_about(fact, scope.evaluated)]
    known = sorted({fact.system for fact in facts if fact.book})
    unknown = [system for system in scope.systems if system not in (*known, *shared)]
    if known:
        yield f"Generating {scope.texts_of(known)} cost {_amount([fact for fact in facts if fact.system in known])}."
    if shared:
        yield (
            f"We do not count the cost of generating {scope.texts_of(shared)}, because they were not generated for "
            "this study alone."
        )
    if unknown:
        yield f"Generating {scope.texts_of(unknown)} cost {blank('amount')}."


def _judging(scope: Scope) -> Iterator[str]:
    """A judge that is made of another costs nothing."""
    judged = {(reading.book, reading.system) for reading in scope.all_readings if reading.rater.is_judge}
    facts = [fact for fact in _spent_on(scope, Stage.JUDGING) if _is_about(fact, judged)]
    originals = [judge.name for judge in judges_in(scope) if source_of(judge) is None]
    by_judge = group_by(facts, lambda fact: fact.rater)
    for name in originals:
        if name in by_judge:
            yield f"Judging with {name} cost {_amount(by_judge[name])}."
    if unknown := [name for name in originals if name not in by_judge]:
        yield f"Judging with {listed(unknown)} cost {blank('amount')}."


def _spent_on(scope: Scope, stage: Stage) -> list[Fact]:
    return [fact for fact in scope.facts(Kind.COST) if fact.subject == stage]


def _is_about(fact: Fact, summaries: set[tuple[str, str]]) -> bool:
    """A call with no book belongs to all of its system's summaries."""
    if fact.book:
        return (fact.book, fact.system) in summaries
    return any(system == fact.system for _book, system in summaries)


def _amount(facts: list[Fact]) -> str:
    certainties = {fact.text for fact in facts}
    if Certainty.UNPRICED in certainties:
        return blank("amount")
    total = math.fsum(fact.amount for fact in facts)
    if 0 < total < 0.005:
        return "less than US$0.01"
    bound = "at most " if Certainty.AT_MOST in certainties else ""
    return f"{bound}US${total:,.2f}"
