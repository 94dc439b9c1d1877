"""What each judge is, back to the model that it is made of, even where that judge is hidden."""

from collections.abc import Iterator

from annotation.models import Rater, Task
from annotation.studies.parts import part_of
from scoring.analysis.readings import Reading
from scoring.judge.calibration import stale_judges
from scoring.judge.examples import keys_in_test
from scoring.judge.signature import signature_of
from scoring.models import Grader, Judge
from scoring.report.design import PART_NAMES
from scoring.report.facts import Kind
from scoring.report.marks import describe_marks
from scoring.report.phrases import blank, listed, verb
from scoring.report.scope import Scope
from scoring.report.spending import share_without_temperature
from scoring.report.writing import Block, Paragraph, Verbatim
from scoring.results.systems import on_retrieval
from summarization.text.plurals import quantity

_MODES = {
    "graded": " (it marks a whole text at once, and gives each annotation a probability)",
    "sentence": " (one call for each sentence)",
    "batched": " (several sentences in each call)",
}


def judges_in(scope: Scope) -> list[Rater]:
    """Those with results, each after the judges that it is made of."""
    names = {reading.rater.name for reading in scope.all_readings}
    found: list[Rater] = []
    for judge in sorted(scope.study.judges.filter(name__in=names), key=lambda judge: judge.name):
        found += [ancestor for ancestor in _lineage(judge) if ancestor not in found]
    return found


def source_of(judge: Rater) -> Rater | None:
    """The judge whose probabilities it takes."""
    return judge.grader.source if hasattr(judge, "grader") else None


def judges(scope: Scope) -> Iterator[Block]:
    described = judges_in(scope)
    stale = stale_judges(scope.study)
    for judge in described:
        sentences = [*_origin(scope, judge, stale.get(judge, "")), *_work(scope, judge)]
        signature = _signature(scope, judge)
        if signature:
            sentences.append(f"The signature of {judge} is:")
        yield Paragraph(f"The judge {judge}", " ".join(sentences))
        if signature:
            yield Verbatim(signature)
    with_readings = scope.study.tasks.readings().filter(**scope.chosen).values("rater")
    hidden = scope.study.judges.filter(is_hidden=True, pk__in=with_readings)
    if count := len(set(hidden) - set(described)):
        yield f"We do not report the results of {quantity(count, 'other judge')} on these {scope.texts}."


def _lineage(judge: Rater) -> list[Rater]:
    source = source_of(judge)
    return [*_lineage(source), judge] if source else [judge]


def _origin(scope: Scope, judge: Rater, why_stale: str) -> Iterator[str]:
    grader: Grader | None = getattr(judge, "grader", None)
    if hasattr(judge, "judge"):
        yield from _definition(scope, judge.judge)
    elif grader is None or grader.source is None:
        yield f"Its verdicts were imported, and come from {blank('its model and prompt')}."
    elif not grader.calibration:
        yield f"It uses the probabilities of {grader.source}."
    elif why_stale:
        yield f"It rescales the probabilities of {grader.source}."
    else:
        yield (
            f"This is the judge {grader.source}, calibrated to the annotators on {_books_fitted_to(scope, grader)}. "
            f"We used logistic regression with cross-fitting, so no {scope.source} was scored by a model fitted to "
            "its own annotations."
        )
    if why_stale:
        yield f"{why_stale} Its scores should not be relied on."
    if grader and grader.threshold and not judge.is_hidden:
        yield f"It marks a sentence if the probability of an error is {grader.threshold} or more."


def _definition(scope: Scope, judge: Judge) -> Iterator[str]:
    effort = f" and reasoning effort {judge.effort}" if judge.effort else ""
    yield (
        f"As an automatic judge, we used the model {judge.model} with {_temperature_in_words(scope, judge)}{effort}, "
        f"in {judge.mode} mode{_MODES.get(judge.mode, '')}. Its prompt is in the appendix."
    )
    if examples := list(judge.example_books.filter(pk__in=scope.study.summaries.values("book"))):
        sources = f"{scope.count_sources(len(examples))} of the study"
        if in_test := keys_in_test(scope.study, examples):
            sources += f", including {len(in_test):,} of the test part"
        yield f"The prompt has examples from {sources}, which it did not judge."


def _books_fitted_to(scope: Scope, grader: Grader) -> str:
    assert grader.calibration
    books = grader.calibration["folds"]
    count = scope.count_sources(len(books))
    parts = [PART_NAMES[part] for part in sorted({part_of(scope.study, book) for book in books} - {""})]
    return f"{count} of the {listed(parts)} {verb(len(parts), 'part', 'parts')}" if parts else count


def _calls_without_temperature(scope: Scope, judge: Judge) -> float:
    facts = [*scope.facts(Kind.ANSWERED_CALLS), *scope.facts(Kind.CALLS_WITHOUT_TEMPERATURE)]
    return share_without_temperature(facts, judge.rater.name)


def _temperature_in_words(scope: Scope, judge: Judge) -> str:
    without = _calls_without_temperature(scope, judge)
    if judge.temperature is None or without == 1:
        return "the provider’s default temperature"
    if without:
        return f"temperature {judge.temperature} (or the provider’s default, where the server refused that)"
    return f"temperature {judge.temperature}"


def _signature(scope: Scope, judge: Rater) -> str:
    """Of a judge that has results, and whose model is known."""
    lineage = _lineage(judge)
    definition: Judge | None = getattr(lineage[0], "judge", None)
    if definition is None or judge.is_hidden:
        return ""
    calibrations = [one.grader.calibration for one in lineage if source_of(one) and one.grader.calibration]
    numbers = [number for calibration in calibrations for fit in calibration["fits"] for number in fit]
    return signature_of(
        protocol=scope.protocol.name,
        model=definition.model,
        template=definition.template,
        threshold=judge.grader.threshold if hasattr(judge, "grader") else None,
        temperature=None if _calls_without_temperature(scope, definition) else definition.temperature,
        effort=definition.effort,
        calibration=" ".join(f"{number:z.6f}" for number in numbers),
    )


def _work(scope: Scope, judge: Rater) -> Iterator[str]:
    tried = [reading for reading in scope.all_readings if reading.rater.name == judge.name]
    readings = [reading for reading in tried if reading.judged]
    if not tried:
        yield "We report only the judges that are derived from it."
        return
    if not readings:
        yield f"It failed on all of the {scope.texts} that it was given here, so it has no results."
        return
    marks = quantity(sum(len(reading.marks) for reading in readings), "annotation")
    yield f"It read {scope.count_texts(len(readings))} and made {marks}."
    yield from describe_marks(scope, readings, "It")
    if failed := sum(len(reading.failed) for reading in tried):
        yield f"It gave no verdict on {quantity(failed, 'sentence')}, which we left out of its scores."
    yield from _on_sources(scope, judge, readings)


def _on_sources(scope: Scope, judge: Rater, readings: list[Reading]) -> Iterator[str]:
    if all(reading.source_shown == Task.SourceShown.WHOLE for reading in readings):
        yield f"It saw each {scope.source} in full."
    yield from on_retrieval(readings)
    marks = scope.study.annotations.in_results().filter(task__in=judge.tasks.filter(**scope.chosen))
    with_evidence = marks.exclude(evidence=[]).values_list("evidence", flat=True)
    passages = [passage for evidence in with_evidence for passage in evidence]
    if passages:
        found = sum(passage["start"] is not None for passage in passages)
        quotes = quantity(len(passages), "quote")
        yield f"It gave {quotes} as evidence, of which we found {found:,} in the {scope.source}."
