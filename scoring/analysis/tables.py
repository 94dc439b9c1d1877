"""The rows of the tables `ranking` and `differences`, for the exports and for `plothole.compare`."""

from collections.abc import Iterator
from typing import Any

from scoring.analysis.coverage import Coverage
from scoring.analysis.differences import Difference, raw_difference
from scoring.analysis.evaluation import Evaluation
from scoring.analysis.ranking import rank_systems
from scoring.stats.estimate import Estimate

Row = dict[str, Any]


def ranking_rows(evaluation: Evaluation) -> Iterator[Row]:
    ranking = rank_systems(evaluation)
    coverage = evaluation.coverage
    for standing in ranking.standings:
        told = coverage.of(standing.system) if coverage else Estimate()
        yield {
            "rank": standing.rank,
            "system": standing.system,
            "score": standing.score.value,
            "low": standing.score.low,
            "high": standing.score.high,
            "basis": ranking.basis.name,
            "books": standing.score.n,
            "readings": standing.readings,
            "words": standing.words,
            "coverage": told.value,
            "tier": standing.tier,
            "cautions": list(map(str, standing.cautions)),
            "group": standing.group,
            "language": evaluation.language,
            "measure": _measure_of(evaluation),
            "coverage_books": told.n,
            "coverage_basis": coverage.basis.name if coverage else "",
            "coverage_origin": _origin_of(coverage) if coverage else "",
        }


def difference_rows(evaluation: Evaluation) -> Iterator[Row]:
    for rater in evaluation.scores:
        for test in evaluation.differences(rater):
            raw = raw_difference(evaluation.groups, rater, *test.systems)
            yield difference_row(rater.name, test, raw, evaluation.language, _measure_of(evaluation))


def difference_row(rater: str, test: Difference, raw: float | None, language: str, measure: str) -> Row:
    return {
        "rater": rater,
        "system_a": test.systems[0],
        "system_b": test.systems[1],
        "books": test.books,
        "difference": test.estimate.value,
        "low": test.estimate.low,
        "high": test.estimate.high,
        "p": test.p,
        "p_adjusted": test.p_adjusted,
        "raw_difference": raw,
        "cautions": list(map(str, test.cautions)),
        "language": language,
        "measure": measure,
    }


def _measure_of(evaluation: Evaluation) -> str:
    return "weighted_errors" if evaluation.is_weighted else "sentences"


def _origin_of(coverage: Coverage) -> str:
    return "summaries" if coverage.pooled_books else "book"
