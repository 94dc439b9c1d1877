"""Which system is better, and by how much: the ranking, its differences, preferences and plain means."""

from collections.abc import Iterator
from dataclasses import replace

from scoring.analysis.differences import Difference
from scoring.analysis.preferences import preference_differences
from scoring.analysis.ranking import Ranking
from scoring.analysis.readings import Groups, RaterKey, group, raters_in, system_score
from scoring.report.estimates import count_tests, is_on_different_books, uses_the_mixed_model
from scoring.report.order import digits_of, leaders_of, other_orders
from scoring.report.scope import Scope
from scoring.report.writing import AboutTable, Block
from scoring.results import preferences
from scoring.results.cautions import names_of
from scoring.results.differences import difference_columns, difference_values
from scoring.results.figure import Column, Figure, Row, label_of, shows_interval
from scoring.results.findings import comparisons_in
from scoring.results.languages import in_language, language_name
from scoring.results.ranking import ranking_figure, ranking_figures
from scoring.results.scope import shown_choices
from scoring.stats.cautions import Caution
from scoring.stats.estimate import CONFIDENCE
from summarization.common.database import in_batches

RATERS_A_TABLE = 3  # more do not fit a page
MOST_DIFFERENCES = 36  # all pairs of nine systems, which fill a page


def rankings(scope: Scope) -> Iterator[Block]:
    if not scope.rankings:
        return
    for ranking, figure in zip(scope.rankings, ranking_figures(scope.study, scope.rankings), strict=True):
        yield from _ranking(scope, ranking, figure, "")
        if people := ranking.by_people:
            yield from _ranking(scope, people, ranking_figure(scope.study, people), " by annotators")


def preference_tables(scope: Scope) -> Iterator[Block]:
    shares, tests, _against_scores = preferences.figures(scope.study, scope.choices)
    if not shares.rows:
        return
    sentences = [f"shows which {scope.text} the annotators preferred when they read two side by side."]
    by_criterion = preference_differences(shown_choices(scope.study, scope.choices))
    for criterion, differences in by_criterion.items():
        for difference in filter(lambda one: one.is_significant, differences):
            first, second = difference.systems
            winner, loser = (first, second) if (difference.estimate.value or 0) > 0 else (second, first)
            sentences.append(f"On “{scope.protocol.criteria[criterion]}”, they clearly preferred {winner} to {loser}.")
    yield AboutTable(shares, " ".join(sentences))
    yield shares
    test = (
        f"Tests are paired t-tests over {scope.sources}, or sign tests where the difference is the same on all "
        f"{scope.sources}. “Adjusted p” is corrected by Holm’s method."
    )
    yield replace(tests, reading=f"{tests.reading} {test}")


def plain_means(scope: Scope) -> Iterator[Figure]:
    groups = group(scope.readings)
    for number, raters in enumerate(in_batches(raters_in(groups), RATERS_A_TABLE)):
        figure = _plain_means(scope, {key: own for key, own in groups.items() if key[1] in raters}, raters)
        yield replace(figure, title=f"{figure.title} (continued)") if number else figure


def _ranking(scope: Scope, ranking: Ranking, figure: Figure, by_whom: str) -> Iterator[Block]:
    language = ranking.evaluation.language_to_name
    caption = " ".join([*_how_to_read(scope, ranking), figure.caveat])
    table = replace(figure, title=in_language(f"Ranking{by_whom}", language), reading=caption)
    findings = figure.findings[0]
    subject = f" for {language_name(language)}" if language else ""
    sentences = [f"shows the ranking{by_whom}{subject}.", *leaders_of(ranking), *findings.claims, *findings.cautions]
    sentences += other_orders(scope, ranking)
    yield AboutTable(table, " ".join(sentences))
    yield table
    yield _differences(ranking, in_language(f"Differences between systems{by_whom}", language))


def _how_to_read(scope: Scope, ranking: Ranking) -> Iterator[str]:
    if ranking.evaluation.is_weighted:
        yield f"Scores are the negative of the weighted errors per {scope.text}, so 0 is best."
    else:
        yield "Scores are the percentage of sentences with no annotation, so 100 is best."
    if uses_the_mixed_model(ranking):
        yield (
            "They are estimates from the mixed model, adjusted for which annotators read each system and on which "
            f"{scope.sources}. Two systems can differ clearly even where their intervals overlap."
        )
    elif is_on_different_books(ranking) and not ranking.evaluation.scores[ranking.basis].has_no_fit:
        yield f"They are adjusted for the {scope.sources} on which each system was read."
    if any(shows_interval(standing.score) for standing in ranking.standings):
        yield f"Brackets show {CONFIDENCE:.0%} confidence intervals."
    yield "“Words” is the median length."
    if sum(bool(standing.tier) for standing in ranking.standings) > 1:
        yield "Systems that share a letter in their tier do not differ clearly."


def _differences(ranking: Ranking, title: str) -> Figure:
    caption = (
        "The difference is the score of system A minus the score of system B, from the same raters as the ranking. A "
        "smaller p is stronger evidence of a real difference."
    )
    if (tests := count_tests(ranking)) > 1:
        caption += f" “Adjusted p” is corrected for {tests:,} tests by Holm’s method."
    elif tests:
        caption += " There is only one test, so “Adjusted p” (Holm’s method) equals p."
    order = [standing.system for standing in ranking.standings]
    differences = list(ranking.differences.values())
    if len(differences) > MOST_DIFFERENCES:
        differences = [difference for compared in comparisons_in(ranking) for difference in compared]
        caption += " Only the pairs named in the text are shown. The exported table “differences” contains all pairs."
    differences.sort(key=lambda difference: [order.index(system) for system in difference.systems])

    books, difference, *p_values = difference_columns()
    columns = ["System A", "System B", books, Column(str(difference), digits_of(ranking)), *p_values, "Cautions"]
    figure = Figure(title, caption, columns, "", slug="differences")
    for one in differences:
        figure.rows.append(Row([*one.systems, *difference_values(one), _cautions_on(one)]))
    return figure


def _cautions_on(difference: Difference) -> str:
    return names_of(caution for caution in difference.cautions if caution != Caution.JUDGE_ONLY)


def _plain_means(scope: Scope, groups: Groups, raters: list[RaterKey]) -> Figure:
    columns: list[Column | str] = ["System"]
    for rater in raters:
        columns += [label_of(rater), "n"]
    caption = (
        f"The percentage of sentences with no annotation, averaged over n {scope.texts}; higher is better. These "
        "means are not adjusted for annotator, language or severity."
    )
    figure = Figure("Unadjusted means by rater", caption, columns, "", slug="plain-means")
    for system in dict.fromkeys(system for system, _rater in groups):
        row = Row([system])
        for rater in raters:
            score = system_score(groups.get((system, rater), []))
            row.values.extend([score, score.n or None])
        figure.rows.append(row)
    return figure
