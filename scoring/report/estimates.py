"""How scores were worked out and compared. Only the methods that this report's rankings used are named."""

from collections.abc import Iterator

from annotation.protocols import weights_in_words
from scoring.analysis.ranking import Ranking
from scoring.report.phrases import verb
from scoring.report.scope import Scope
from scoring.stats.estimate import ALPHA, CONFIDENCE, FEWEST_BOOKS
from summarization.text.plurals import quantity


def scoring(scope: Scope) -> Iterator[str]:
    if not scope.readings:
        return
    marks = [mark for reading in scope.readings for mark in reading.marks]
    if scope.protocol.weights:
        yield (
            f"The score of each {scope.text} is the negative sum of its errors’ severity weights "
            f"({weights_in_words(scope.protocol)}), so 0 is best."
        )
        if count := sum(not mark.severity for mark in marks):
            yield f"We gave the lightest weight to {quantity(count, 'annotation')} with no severity."
    else:
        yield (
            f"The score of each {scope.text} is the percentage of its sentences that overlap no annotation, so 100 is "
            "best."
        )
        if any(mark.severity for mark in marks):
            yield "Severity does not affect the score."
        if count := sum(not mark.spans for mark in marks):
            quote = f"{quantity(count, 'annotation')} {verb(count, 'quotes', 'quote')}"
            yield f"In all, {quote} words that are not in the {scope.text}, and each counts as one marked sentence."
    read = {reading.summary for reading in scope.readings}
    if count := len(read.intersection(scope.old_splits)):
        yield (
            f"In {scope.count_texts(count)}, headings or section labels count as sentences, which can raise the score."
        )


def statistics(scope: Scope) -> Iterator[str]:
    rankings = scope.all_rankings
    if len(scope.rankings) > 1:
        yield "We rank the systems separately for each language."
        if count := scope.summaries.filter(language="").count():
            yield f"For {scope.count_texts(count)} with no stated language, we assumed one."
    if any(map(uses_the_mixed_model, rankings)):
        yield (
            "We analysed the annotators’ scores with a linear mixed model, fitted by REML. It has a fixed effect for "
            f"the system, and random intercepts for the {scope.source}, the annotator and the {scope.text}, where the "
            "design allows them to be estimated. Its 95% intervals and its tests use Satterthwaite’s degrees of "
            "freedom. Where systems clearly differ in variance (Bartlett’s test), we scaled up the standard errors "
            "of the pairs with higher variance."
        )
    of_one_rater = [ranking for ranking in rankings if len(ranking.evaluation.scores[ranking.basis].readers) == 1]
    if any(map(_count_tests, of_one_rater)):
        yield f"Where a ranking is based on a single rater, we compared systems by paired t-tests over {scope.sources}."
    if any(map(_has_a_sign_test, rankings)):
        yield f"Where a difference was the same on every {scope.source}, we used a sign test."
    most_tests = max(map(_count_tests, rankings), default=0)
    if most_tests > 1:
        yield (
            f"We call a difference clear if p is below {ALPHA} after Holm’s correction for all pairs of systems in "
            "the ranking."
        )
    elif most_tests:
        yield f"We call a difference clear if p is below {ALPHA}."
    if len(scope.books) >= FEWEST_BOOKS:
        which = "All other" if any(map(uses_the_mixed_model, rankings)) else "All"
        level = f"{CONFIDENCE:.0%} confidence intervals (CIs)"
        yield f"{which} {level} were computed by bootstrapping over {scope.sources}."


def uses_the_mixed_model(ranking: Ranking) -> bool:
    scores = ranking.evaluation.scores[ranking.basis]
    return len(scores.readers) > 1 and not scores.has_no_fit


def _count_tests(ranking: Ranking) -> int:
    return sum(difference.p is not None for difference in ranking.evaluation.differences(ranking.basis))


def _has_a_sign_test(ranking: Ranking) -> bool:
    differences = ranking.differences.values()
    return any(one.p is not None and one.estimate.low is None and one.estimate.value for one in differences)


def is_on_different_books(ranking: Ranking) -> bool:
    by_book = ranking.evaluation.scores[ranking.basis].by_book
    return any(len({frozenset(by_book[system]) for system in systems}) > 1 for systems in ranking.groups)
