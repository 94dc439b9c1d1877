"""Which system is better, and by how much: the ranking, its differences, preferences and plain means."""

from collections.abc import Iterator
from dataclasses import replace

from scoring.analysis.differences import Difference
from scoring.analysis.ranking import Ranking
from scoring.analysis.readings import Groups, RaterKey, group, raters_in, system_score
from scoring.report.phrases import listed
from scoring.report.scope import Scope
from scoring.report.writing import AboutTable, Block
from scoring.results import preferences
from scoring.results.cautions import names_of
from scoring.results.differences import difference_columns, difference_values
from scoring.results.figure import Column, Figure, Row, label_of
from scoring.results.findings import comparisons_in
from scoring.results.languages import in_language, language_name
from scoring.results.ranking import ranking_figure, ranking_figures
from scoring.stats.cautions import Caution
from summarization.common.database import in_batches

RATERS_A_TABLE = 3  # more do not fit a page
MOST_DIFFERENCES = 36  # all pairs of nine systems, which fill a page


def rankings(scope: Scope) -> Iterator[Block]:
    if not scope.rankings:
        return
    for ranking, figure in zip(scope.rankings, ranking_figures(scope.study, scope.rankings), strict=True):
        yield from _ranking(ranking, figure, "")
        if people := ranking.by_people:
            yield from _ranking(people, ranking_figure(scope.study, people), " by people")


def preference_tables(scope: Scope) -> list[Figure]:
    shares, tests, _against_scores = preferences.figures(scope.study, scope.choices)
    return [shares, tests]


def plain_means(scope: Scope) -> Iterator[Figure]:
    groups = group(scope.readings)
    for raters in in_batches(raters_in(groups), RATERS_A_TABLE):
        yield _plain_means(scope, {key: own for key, own in groups.items() if key[1] in raters}, raters)


def _ranking(ranking: Ranking, figure: Figure, by_whom: str) -> Iterator[Block]:
    language = ranking.evaluation.language_to_name
    caption = f"{figure.reading} Words is the median length."
    if sum(bool(standing.tier) for standing in ranking.standings) > 1:
        caption += " Systems that share a letter in their tier cannot be told apart."
    table = replace(figure, title=in_language(f"Ranking{by_whom}", language), reading=caption)
    findings = figure.findings[0]
    subject = f" for {language_name(language)}" if language else ""
    sentences = [f"shows the ranking{by_whom}{subject}.", *_leaders(ranking), *findings.claims, *findings.cautions]
    yield AboutTable(table, " ".join(sentences))
    yield table
    yield _differences(ranking, in_language(f"Differences between systems{by_whom}", language))


def _leaders(ranking: Ranking) -> Iterator[str]:
    """Only where the systems that have a rank are in one order."""
    if len(ranking.groups) != 1 or len(ranking.groups[0]) < 2:
        return
    leaders = [standing for standing in ranking.standings if standing.rank == 1]
    among = "" if len(ranking.groups[0]) == len(ranking.standings) else " among the ranked systems"
    names = listed(standing.system for standing in leaders)
    yield f"The highest score{among} is that of {names}, at {leaders[0].score.value:z.{_digits(ranking)}f}."


def _digits(ranking: Ranking) -> int:
    return 2 if ranking.evaluation.is_weighted else 1


def _differences(ranking: Ranking, title: str) -> Figure:
    caption = "The first system’s score minus the second’s, by the same raters as in the ranking."
    order = [standing.system for standing in ranking.standings]
    differences = list(ranking.differences.values())
    if len(differences) > MOST_DIFFERENCES:
        differences = [difference for compared in comparisons_in(ranking) for difference in compared]
        caption += " These are the pairs that the text names. The exported table “differences” has all."
    differences.sort(key=lambda difference: [order.index(system) for system in difference.systems])

    books, difference, *p_values = difference_columns()
    columns = ["System", "Minus", books, Column(str(difference), _digits(ranking)), *p_values, "Cautions"]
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
        f"The percentage of sentences with no mark, as the mean over n {scope.texts}. It is not adjusted for reader, "
        "language or severity."
    )
    figure = Figure("Plain means by rater", caption, columns, "", slug="plain-means")
    for system in dict.fromkeys(system for system, _rater in groups):
        row = Row([system])
        for rater in raters:
            score = system_score(groups.get((system, rater), []))
            row.values.extend([score, score.n or None])
        figure.rows.append(row)
    return figure
