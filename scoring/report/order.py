"""What can be said of the order of the systems: which one leads, and which judges put them in another order."""

from collections.abc import Iterator
from itertools import combinations

from scoring.analysis.ranking import Ranking
from scoring.analysis.readings import RaterKey
from scoring.report.phrases import listed
from scoring.report.scope import Scope


def digits_of(ranking: Ranking) -> int:
    return 2 if ranking.evaluation.is_weighted else 1


def leaders_of(ranking: Ranking) -> Iterator[str]:
    """A highest score reads as a win, so it never stands without a clear difference."""
    if not _has_one_order(ranking):
        return
    clear = {pair for pair, difference in ranking.differences.items() if difference.is_significant}
    if not clear:
        yield "These results do not show that any system is better than another."
        return
    [ranked] = ranking.groups
    leaders = [standing for standing in ranking.standings if standing.rank == 1]
    among = "" if len(ranked) == len(ranking.standings) else " among the ranked systems"
    names = listed(standing.system for standing in leaders)
    score = f"{leaders[0].score.value:z.{digits_of(ranking)}f}"
    if len(leaders) > 1:
        yield f"The systems {names} tie for the highest score{among}, {score}."
        return
    leader, *others = ranked
    rivals = [system for system in others if (leader, system) not in clear]
    doubt = f", but it is not clearly better than {listed(rivals, 'or')}" if rivals else ""
    yield f"The system {leader} has the highest score{among}, {score}{doubt}."


def other_orders(scope: Scope, ranking: Ranking) -> Iterator[str]:
    """Of the judges that read every book of a ranking by people."""
    if ranking.basis.is_judge or not _has_one_order(ranking):
        return
    evaluation = ranking.evaluation
    books = evaluation.scores[ranking.basis].books
    for rater, scores in evaluation.scores.items():
        if rater.is_judge and books <= scores.books and rater.name not in evaluation.background.out_of_date:
            yield from _other_order(scope, ranking, rater)


def _has_one_order(ranking: Ranking) -> bool:
    return len(ranking.groups) == 1 and len(ranking.groups[0]) > 1


def _other_order(scope: Scope, ranking: Ranking, judge: RaterKey) -> Iterator[str]:
    evaluation = ranking.evaluation
    scores = evaluation.scores[judge]
    digits = digits_of(ranking)
    ranks = {standing.system: standing.rank or 0 for standing in ranking.standings}
    values = {}
    for system in ranking.groups[0]:
        if system in scores.systems and (system, judge.name) not in evaluation.background.tuned:
            values[system] = round(evaluation.score(judge, system).value or 0, digits)
    reversed_pairs = []
    for higher, lower in combinations(values, 2):
        if ranks[higher] < ranks[lower] and values[higher] < values[lower]:
            reversed_pairs.append({higher, lower})
    if not reversed_pairs:
        return

    best_first = sorted(values, key=lambda system: -values[system])
    order = ", ".join(f"{system} ({values[system]:z.{digits}f})" for system in best_first)
    clear = [set(one.systems) for one in evaluation.differences(judge) if one.is_significant]
    how_many = "at least one" if any(pair in clear for pair in reversed_pairs) else "none"
    yield (
        f"The judge {judge.name} read {scope.count_sources(len(scores.books))}, and puts the systems in a different "
        f"order: {order}. In its scores, {how_many} of the reversed differences is clear."
    )
