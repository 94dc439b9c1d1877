"""Whether scored summaries pass. What cannot be told never does."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from statistics import median
from typing import NamedTuple

from plothole.api.comparing import Comparison
from plothole.api.tables import Row
from plothole.gate.files import Submission
from scoring.analysis.evaluation import SHORTEST
from scoring.analysis.tuning import has_model
from scoring.stats.cautions import Caution
from scoring.stats.estimate import ALPHA, DIGITS, FEWEST_BOOKS, Estimate
from summarization.text.cleaning import count_words
from summarization.text.plurals import quantity

MOST_SHORT = 0.05  # the share of a system's summaries that may be far shorter than the baseline's
MOST_NAMED = 5  # books


class Result(IntEnum):
    """The values are the command's exit codes."""

    PASS = 0
    FAIL = 1
    UNKNOWN = 2


class Finding(NamedTuple):
    result: Result
    reason: str


def overall(findings: list[Finding]) -> Result:
    results = {finding.result for finding in findings}
    return Result.FAIL if Result.FAIL in results else max(results, default=Result.PASS)


@dataclass(frozen=True)
class Gate:
    submission: Submission
    comparison: Comparison
    model: str  # the judge's
    fail_under: float | None

    def findings(self) -> list[Finding]:
        failures = list(self._on_failed_calls())
        found = list(failures)
        if self.fail_under is None and not self.submission.baseline:
            return found
        for system in self.submission.candidates:
            if reason := self._why_it_says_less(system):
                found.append(Finding(Result.FAIL, f"{system} says less: {reason}."))
            elif not failures:
                found += self._on_scores(system)
        return found

    def _on_failed_calls(self) -> Iterator[Finding]:
        for system, score in self.comparison.scores.items():
            if score.failed_sentences:
                sentences = quantity(score.failed_sentences, "sentence")
                reason = f"The judge gave no verdict on {sentences} of {system}. Run the command again."
                yield Finding(Result.UNKNOWN, reason)
            elif score.score is None:
                yield Finding(Result.UNKNOWN, f"No summary of {system} was judged.")

    def _why_it_says_less(self, system: str) -> str:
        """Book by book against a baseline, since a median hides a build that gives up on its hard books."""
        systems, baseline = self.submission.systems, self.submission.baseline
        if not baseline:
            cautions = {row["system"]: row["cautions"] for row in self.comparison.ranking}
            is_short = Caution.SAYS_LESS in cautions.get(system, ())
            return "its summaries are far shorter than those of the other systems" if is_short else ""
        short = _far_shorter(systems[system], systems[baseline])
        if len(short) <= MOST_SHORT * len(systems[system]):
            return ""
        books = f"{len(short):,} of {quantity(len(systems[system]), 'book')}"
        return f"its summaries are under a third of the baseline’s length on {books}, such as {_some_of(short)}"

    def _on_scores(self, system: str) -> Iterator[Finding]:
        if self._is_tuned(system):
            reason = f"{system} was revised from this model’s questions, so this model cannot judge it fairly."
            yield Finding(Result.UNKNOWN, f"{reason} Use another model as the judge.")
        if self.fail_under is not None:
            yield self._against_minimum(system, self.fail_under)
        if self.submission.baseline:
            yield self._against_baseline(system)
        if dropped := self.submission.dropped.get(system):  # or a build could pass by losing its hardest books
            lack = f"{system} is missing {len(dropped):,} of the baseline’s books, such as {_some_of(dropped)}."
            yield Finding(Result.UNKNOWN, f"{lack} Add them, or take them out of the baseline.")

    def _is_tuned(self, system: str) -> bool:
        """By the model alone, since a study's guidelines change its judge's prompt."""
        return has_model(self.submission.tuned_to.get(system, ()), self.model)

    def _against_minimum(self, system: str, minimum: float) -> Finding:
        score = round(self.comparison.scores[system].score or 0, DIGITS)
        if score < minimum:
            return Finding(Result.FAIL, f"{system} scores {score:.2f}, which is under {minimum:g}.")
        return Finding(Result.PASS, f"{system} scores {score:.2f}, which is not under {minimum:g}.")

    def _against_baseline(self, system: str) -> Finding:
        new, old = self.submission.systems[system], self.submission.systems[self.submission.baseline]
        if new == old:
            return Finding(Result.PASS, f"{system} has the same summaries as the baseline.")
        if len(_far_shorter(old, new)) > len(old) / 2:
            reason = f"Most of the baseline’s summaries are under a third as long as those of {system}."
            reason += " Very short summaries score too high, so the two scores cannot be compared."
            return Finding(Result.UNKNOWN, f"{reason} Use a baseline with longer summaries.")
        if self._is_tuned(self.submission.baseline):
            reason = "The baseline was revised from this model’s questions, so its score is too high."
            return Finding(Result.UNKNOWN, f"{reason} Use another model as the judge.")
        row = self._difference(system)
        if row is None or row["p"] is None:
            books = quantity(len(new.keys() & old.keys()), "book")
            return Finding(
                Result.UNKNOWN, f"{system} shares {books} with the baseline, and a test needs {FEWEST_BOOKS}."
            )

        lead = Estimate(row["difference"], row["low"], row["high"])
        if row["system_a"] != system:
            lead = lead.negated()
        points = round(lead.value or 0, DIGITS)
        figures = f"the difference in score is {lead.describe()} on {quantity(row['books'], 'book')}"
        # Not the adjusted p: whether a system passes must not depend on how many others are in its file.
        is_clear = row["p"] < ALPHA
        is_same_on_every_book = lead.low is None
        if points < 0 and (is_clear or is_same_on_every_book):
            return Finding(Result.FAIL, f"{system} is clearly worse than the baseline: {figures}.")
        if is_clear:
            return Finding(Result.PASS, f"{system} scores clearly higher than the baseline: {figures}.")
        if points < 0:
            reason = f"{system} scores lower than the baseline, but not clearly lower: {figures}."
            advice = "More books would show whether the loss is real. To fail on it anyway, use --fail-under."
            return Finding(Result.PASS, f"{reason} {advice}")
        reason = f"The judge finds no clear difference between {system} and the baseline: {figures}."
        return Finding(Result.PASS, reason)

    def _difference(self, system: str) -> Row | None:
        for row in self.comparison.differences:
            if {row["system_a"], row["system_b"]} == {system, self.submission.baseline}:
                return row
        return None


def _far_shorter(summaries: dict[str, str], others: dict[str, str]) -> list[str]:
    """The books. One that the others lack is held against their median."""
    lengths = {book: count_words(text) for book, text in others.items()}
    usual = median(lengths.values())
    return [book for book, text in summaries.items() if count_words(text) < SHORTEST * lengths.get(book, usual)]


def _some_of(books: list[str]) -> str:
    return ", ".join(sorted(books)[:MOST_NAMED])
