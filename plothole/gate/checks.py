"""Whether scored summaries pass. What cannot be told never does."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from plothole.api.comparing import Comparison
from plothole.api.tables import Row
from plothole.gate.files import Submission
from scoring.judge.kinds import DEFAULT_MODE
from scoring.judge.names import usual_name
from scoring.stats.cautions import Caution
from scoring.stats.estimate import ALPHA, DIGITS, FEWEST_BOOKS, Estimate
from summarization.text.plurals import quantity

MOST_NAMED = 5  # books


class Result(IntEnum):
    """The values are the command's exit codes."""

    PASS = 0
    FAIL = 1
    UNKNOWN = 2


class Check(NamedTuple):
    result: Result
    reason: str


def overall(checks: list[Check]) -> Result:
    results = {check.result for check in checks}
    return Result.FAIL if Result.FAIL in results else max(results, default=Result.PASS)


def run_checks(submission: Submission, comparison: Comparison, model: str, fail_under: float | None) -> list[Check]:
    is_gated = fail_under is not None or bool(submission.baseline)
    checks = list(_on_failed_calls(comparison))
    has_all_verdicts = not checks
    for system in submission.candidates:
        if is_gated:
            checks += _on_length(comparison, system)
            checks += _on_tuning(submission, system, model)
        if not has_all_verdicts:
            continue
        if fail_under is not None:
            checks.append(_against_minimum(comparison, system, fail_under))
        if submission.baseline and not _says_less(comparison, system):
            checks.append(_against_baseline(submission, comparison, system))
            checks += _on_dropped_books(submission, system)
    return checks


def _on_failed_calls(comparison: Comparison) -> Iterator[Check]:
    for system, score in comparison.scores.items():
        if score.failed_sentences:
            sentences = quantity(score.failed_sentences, "sentence")
            yield Check(Result.UNKNOWN, f"The judge gave no verdict on {sentences} of {system}. Run it again.")
        elif score.score is None:
            yield Check(Result.UNKNOWN, f"No summary of {system} was judged.")


def _says_less(comparison: Comparison, system: str) -> bool:
    return any(row["system"] == system and Caution.SAYS_LESS in row["cautions"] for row in comparison.ranking)


def _on_length(comparison: Comparison, system: str) -> Iterator[Check]:
    if _says_less(comparison, system):
        yield Check(Result.FAIL, f"{system} says less: its median length is under a third of the others’.")


def _on_tuning(submission: Submission, system: str, model: str) -> Iterator[Check]:
    if submission.tuned_to.get(system, set()) & {model, usual_name(model, DEFAULT_MODE)}:
        reason = f"{system} was revised from this judge’s questions, so it cannot vouch for it. Use another model."
        yield Check(Result.UNKNOWN, reason)


def _against_minimum(comparison: Comparison, system: str, minimum: float) -> Check:
    score = round(comparison.scores[system].score or 0, DIGITS)
    if score < minimum:
        return Check(Result.FAIL, f"{system} scores {score:.2f}, which is under {minimum:g}.")
    return Check(Result.PASS, f"{system} scores {score:.2f}, which is not under {minimum:g}.")


def _against_baseline(submission: Submission, comparison: Comparison, system: str) -> Check:
    new, old = submission.systems[system], submission.systems[submission.baseline]
    if new == old:
        return Check(Result.PASS, f"{system} has the same summaries as the baseline.")
    if _says_less(comparison, submission.baseline):
        return Check(Result.UNKNOWN, f"The baseline says less than {system}, so its score is too high. Replace it.")
    row = _difference(comparison, system, submission.baseline)
    if row is None or row["p"] is None:
        books = quantity(len(new.keys() & old.keys()), "book")
        return Check(Result.UNKNOWN, f"{system} shares {books} with the baseline, and a test needs {FEWEST_BOOKS}.")
    lead = Estimate(row["difference"], row["low"], row["high"])
    if row["system_a"] != system:
        lead = lead.negated()
    figures = f"{lead.describe()} on {quantity(row['books'], 'book')}"
    # Not the adjusted p: whether a system passes must not depend on how many others are in its file.
    if row["p"] >= ALPHA:
        return Check(Result.PASS, f"The judge finds no clear difference between {system} and the baseline: {figures}.")
    if (lead.value or 0) < 0:
        return Check(Result.FAIL, f"{system} is clearly worse than the baseline: {figures}.")
    return Check(Result.PASS, f"{system} scores clearly higher than the baseline: {figures}.")


def _on_dropped_books(submission: Submission, system: str) -> Iterator[Check]:
    """Or a build could pass by losing its hardest books."""
    if books := submission.dropped[system]:
        named = ", ".join(books[:MOST_NAMED])
        lack = f"{system} lacks {len(books):,} of the baseline’s books, such as {named}."
        yield Check(Result.UNKNOWN, f"{lack} Add them, or take them out of the baseline.")


def _difference(comparison: Comparison, first: str, second: str) -> Row | None:
    for row in comparison.differences:
        if {row["system_a"], row["system_b"]} == {first, second}:
            return row
    return None
