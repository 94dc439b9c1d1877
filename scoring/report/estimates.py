"""What the report says of the ranking: how the books were drawn, how systems were compared, and what was found."""

from collections.abc import Iterator

from inflection import pluralize

from annotation.assignment.sample import books_passed_over
from annotation.models import Study
from scoring.analysis.evaluation import Evaluation
from scoring.report.writing import Block
from scoring.results.ranking import rankings
from summarization.text.plurals import quantity


def methods(study: Study, evaluations: list[Evaluation]) -> Iterator[str]:
    source = study.protocol.words.source.lower()
    all_scores = [scores for evaluation in evaluations for scores in evaluation.scores.values()]
    if study.protocol.weights:
        yield "Systems are ranked by the sum of their errors’ severity weights in a text, given as a negative score."
    else:
        yield "A score is the percentage of a text’s sentences that no mark touches."
    if len(evaluations) > 1:
        yield "Each language is analysed separately."
    if any(len(scores.readers) > 1 and not scores.has_no_fit for scores in all_scores):
        yield (
            "Annotators’ scores were analysed with a linear mixed model, fitted by REML. It has a fixed effect for "
            f"the system, and random intercepts for the {source}, the annotator and the text, as far as the design "
            "identifies them. Its 95% intervals and tests use Satterthwaite’s degrees of freedom. Where the "
            "difference between two systems varies clearly more than that of other pairs, its error is scaled up."
        )
    if any(len(scores.readers) == 1 for scores in all_scores):
        yield (
            f"A single rater’s scores are compared by paired t-tests over {pluralize(source)}, with 95% bootstrap "
            f"intervals. Where systems were read on different {pluralize(source)}, its ranking is adjusted for those."
        )
    if all_scores:
        yield "Holm’s correction is applied over each rater’s pairs of systems."


def sampling(study: Study) -> Iterator[str]:
    source = study.protocol.words.source.lower()
    for number, draw in enumerate(study.sample_draws.all()):
        size = f"{draw.books.count():,} of {quantity(draw.population, source)}"
        systems = ", ".join(system.name for system in draw.systems.all())
        if number:
            yield f"On {draw.drawn_at:%Y-%m-%d} it became {size}, drawn in the same order, for {systems}."
        else:
            yield f"For people to read, we drew a random sample of {size} (seed {draw.seed}), for {systems}."
    if books_passed_over(study):
        yield f"Other {pluralize(source)} joined the study later, and the sample does not represent them."


def results(study: Study, evaluations: list[Evaluation]) -> Iterator[Block]:
    for figure in rankings(study, evaluations):
        if figure.rows:
            figure.reading = f"{figure.reading} Systems that share a letter in their tier cannot be told apart."
            yield figure
        for heading, claims, cautions in figure.findings:
            text = " ".join([*claims, *cautions])
            yield f"{heading}: {text}" if heading else text
