"""How scores were worked out and compared. Only the methods that this report's rankings used are named."""

from collections.abc import Iterator

from annotation.protocols import weights_in_words
from scoring.analysis.ranking import Ranking
from scoring.report.phrases import listed, verb
from scoring.report.scope import Scope
from scoring.results.languages import language_name
from scoring.stats.estimate import ALPHA, CONFIDENCE, FEWEST_BOOKS
from scoring.stats.reml import BOOK, READER, SUMMARY, Likelihood
from scoring.stats.systems import AdjustedScores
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
    if modelled := list(filter(uses_the_mixed_model, rankings)):
        yield "We analysed the annotators’ scores with a linear mixed model, fitted by REML."
        for ranking in modelled:
            yield from _on_the_model(scope, ranking)
        yield "The model’s 95% intervals and tests use Satterthwaite’s degrees of freedom."
    of_one_rater = [ranking for ranking in rankings if len(ranking.evaluation.scores[ranking.basis].readers) == 1]
    if any(map(count_tests, of_one_rater)):
        yield f"Where a ranking is based on a single rater, we compared systems by paired t-tests over {scope.sources}."
    if any(map(_has_a_sign_test, rankings)):
        yield f"Where a difference was the same on every {scope.source}, we used a sign test."
    most_tests = max(map(count_tests, rankings), default=0)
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


def _on_the_model(scope: Scope, ranking: Ranking) -> Iterator[str]:
    names = {BOOK: f"the {scope.source}", READER: "the annotator", SUMMARY: f"the {scope.text}"}
    effects = _random_effects(ranking)
    fitted = [name for effect, name in names.items() if effect in effects]
    left_out = [name for effect, name in names.items() if effect not in effects]
    language = ranking.evaluation.language_to_name
    subject = f"For {language_name(language)}, it" if language else "It"
    if fitted:
        intercepts = verb(len(fitted), "a random intercept", "random intercepts")
        yield f"{subject} has a fixed effect for the system, and {intercepts} for {listed(fitted)}."
    else:
        yield f"{subject} has a fixed effect for the system."
    if left_out:
        yield f"The design did not allow us to estimate a random intercept for {listed(left_out, 'or')}."
    scores = ranking.evaluation.scores[ranking.basis]
    if isinstance(scores, AdjustedScores) and scores.has_scaled_errors:
        yield (
            "The systems clearly differed in variance (Bartlett’s test), so we scaled up the standard errors of the "
            "pairs with higher variance."
        )


def _random_effects(ranking: Ranking) -> set[int]:
    """Those that the model has. They depend only on who read what, so the scores can be zeros."""
    import numpy as np

    readings = ranking.evaluation.readings_by(ranking.basis)
    rows = [(reading.system, reading.book, reading.rater.name) for reading in readings]
    systems, books, readers = (np.unique(column, return_inverse=True)[1] for column in zip(*rows, strict=True))
    return set(Likelihood(systems, books, readers, np.zeros(len(rows))).estimable_effects())


def count_tests(ranking: Ranking) -> int:
    return sum(difference.p is not None for difference in ranking.evaluation.differences(ranking.basis))


def _has_a_sign_test(ranking: Ranking) -> bool:
    differences = ranking.differences.values()
    return any(one.p is not None and one.estimate.low is None and one.estimate.value for one in differences)


def is_on_different_books(ranking: Ranking) -> bool:
    by_book = ranking.evaluation.scores[ranking.basis].by_book
    return any(len({frozenset(by_book[system]) for system in systems}) > 1 for systems in ranking.groups)
