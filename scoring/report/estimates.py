"""What the report says of the ranking: how the books were drawn, how systems were compared, and what was found."""

from collections.abc import Iterator
from dataclasses import replace

from annotation.assignment.sample import DISCARDED, books_passed_over, current_sample
from annotation.models import Study
from scoring.analysis.evaluation import Evaluation
from scoring.analysis.ranking import rank_systems
from scoring.analysis.readings import Reading
from scoring.report.writing import Block
from scoring.results.figure import Figure
from scoring.results.ranking import ranking_figure, ranking_figures
from summarization.text.plurals import in_a_sentence, plural, quantity


def methods(study: Study, evaluations: list[Evaluation]) -> Iterator[str]:
    source = in_a_sentence(study.protocol.words.source)
    all_scores = [scores for evaluation in evaluations for scores in evaluation.scores.values()]
    if study.protocol.weights:
        yield "Systems are ranked by the sum of their errors’ severity weights in a text, given as a negative score."
    else:
        yield "A score is the percentage of a text’s sentences that no mark touches."
    if len(evaluations) > 1:
        yield "Each language is ranked separately."
    if any(len(scores.readers) > 1 and not scores.has_no_fit for scores in all_scores):
        yield (
            "Annotators’ scores were analysed with a linear mixed model, fitted by REML. It has a fixed effect for "
            f"the system, and random intercepts for the {source}, the annotator and the text, as far as the design "
            "identifies them. Its 95% intervals and tests use Satterthwaite’s degrees of freedom. Where systems "
            "clearly differ in variance (Bartlett’s test), the noisier pairs’ standard errors are scaled up."
        )
    if any(len(scores.readers) == 1 for scores in all_scores):
        yield (
            f"A single rater’s scores are compared by paired t-tests over {plural(source)}, with 95% bootstrap "
            f"intervals. Where systems were read on different {plural(source)}, its ranking is adjusted for those."
        )
    if all_scores:
        yield "Holm’s correction is applied over each rater’s pairs of systems."


def sampling(study: Study, readings: list[Reading]) -> Iterator[str]:
    sample = current_sample(study)
    if sample is None:
        return
    source = in_a_sentence(study.protocol.words.source)
    for number, draw in enumerate(study.sample_draws.all()):
        size = f"{draw.books.count():,} of {quantity(draw.population, source)}"
        systems = ", ".join(system.name for system in draw.systems.all())
        if number:
            yield f"On {draw.drawn_at:%Y-%m-%d} it became {size}, drawn in the same order, for {systems}."
        else:
            yield f"We drew a random sample of {size} (seed {draw.seed}), for {systems}."
    if discarded := study.events.filter(action=DISCARDED).count():
        yield f"Before it, we had discarded {quantity(discarded, 'earlier sample')}."
    if books_passed_over(study):
        yield f"Other {plural(source)} joined the study later, and the sample does not represent them."
    read = {reading.book for reading in readings if reading.rater.is_person}
    inside, outside = read & sample.books.keys(), read - sample.books.keys()
    others = f", and of {len(outside):,} outside it" if outside else ""
    yield f"This report includes people’s readings of {quantity(len(inside), source)} of the sample{others}."


def results(study: Study, evaluations: list[Evaluation]) -> Iterator[Block]:
    if not evaluations:
        return
    rankings = [rank_systems(evaluation) for evaluation in evaluations]
    for ranking, figure in zip(rankings, ranking_figures(study, rankings), strict=True):
        yield from _with_findings(figure)
        if ranking.by_people:
            by_people = ranking_figure(study, ranking.by_people)
            by_people.title = f"{figure.title}, by people"
            yield from _with_findings(by_people)


def _with_findings(figure: Figure) -> Iterator[Block]:
    yield replace(figure, reading=f"{figure.reading} Systems that share a letter in their tier cannot be told apart.")
    findings = figure.findings[0]
    yield " ".join([*findings.claims, *findings.cautions])
