"""What `plothole score` prints, for people or as JSON."""

import json
import re
from collections.abc import Iterator

from plothole.api.comparing import Comparison
from plothole.api.tables import Row, Score
from plothole.gate.checks import Finding, Result, overall
from plothole.templatetags.pages import dollars
from scoring.stats.cautions import Caution
from scoring.stats.estimate import CONFIDENCE, Estimate
from summarization.text.markup import without_markup
from summarization.text.plurals import quantity

MOST_SENTENCES = 5  # of each system
_LABELS = {Result.PASS: "Pass", Result.FAIL: "Fail", Result.UNKNOWN: "Cannot tell"}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def as_text(comparison: Comparison, candidates: list[str], findings: list[Finding]) -> str:
    """Each line is cleared of control characters, so that no summary can write to the terminal."""
    return "\n".join(_CONTROLS.sub(" ", line) for line in _lines(comparison, candidates, findings))


def as_json(comparison: Comparison, candidates: list[str], findings: list[Finding]) -> str:
    systems = {}
    for system, score in comparison.scores.items():
        systems[system] = {
            "score": score.score,
            "low": score.low,
            "high": score.high,
            "books": _count_books(score),
            "failed_sentences": score.failed_sentences,
            "worst": _worst_sentences(score) if system in candidates else [],
        }
    report = {
        "systems": systems,
        "ranking": comparison.ranking,
        "differences": comparison.differences,
        "cost": comparison.cost,
        "signature": comparison.signature,
    }
    return json.dumps(_outcome(findings) | report, indent=2)


def refusal_as_json(problems: tuple[str, ...]) -> str:
    findings = [Finding(Result.UNKNOWN, problem) for problem in problems]
    return json.dumps(_outcome(findings), indent=2)


def _outcome(findings: list[Finding]) -> Row:
    rows = [{"result": finding.result.name.lower(), "reason": finding.reason} for finding in findings]
    return {"result": overall(findings).name.lower(), "findings": rows}


def _lines(comparison: Comparison, candidates: list[str], findings: list[Finding]) -> Iterator[str]:
    for row in comparison.ranking:
        yield _standing(row, comparison.scores[row["system"]], is_alone=len(comparison.scores) == 1)
    yield from _explanations(comparison)
    for system in candidates:
        if worst := _worst_sentences(comparison.scores[system]):
            yield from ("", f"The worst sentences of {system}:")
        for sentence in worst:
            yield f"- {sentence['book']}, sentence {sentence['sentence']}: {without_markup(sentence['text'])}"
            yield from (f"    ? {question}" for question in sentence["questions"])
    yield ""
    yield "Cost: unknown, as no prices are set" if comparison.cost is None else f"Cost: {dollars(comparison.cost)}"
    yield f"Signature: {comparison.signature}"
    yield "The signature records the judge’s settings. Compare two scores only if their signatures are equal."
    if findings:
        yield ""
        yield from (f"- {finding.reason}" for finding in findings)
        yield f"Result: {_LABELS[overall(findings)]}"


def _standing(row: Row, score: Score, *, is_alone: bool) -> str:
    estimate = Estimate(score.score, score.low, score.high)
    line = f"{row['system']}: {estimate.describe()} on {quantity(_count_books(score), 'book')}"
    line += f", median length {quantity(round(row['words']), 'word')}"
    if row["measure"] == "weighted_errors":
        line += f", with {abs(row['score']):.2f} weighted errors per text"
    if Caution.SAYS_LESS in row["cautions"]:
        return f"{line} (not ranked: it says less than the others)"
    return line if is_alone or row["rank"] is None else f"{row['rank']}. {line}"


def _explanations(comparison: Comparison) -> Iterator[str]:
    """A line for each kind of figure that the standings show."""
    if not comparison.ranking:
        return
    yield ""
    yield "Score: the mean over books, from 0 to 100. Higher is better, and 100 means that the judge marked nothing."
    if any(score.low is not None for score in comparison.scores.values()):
        yield f"[low, high]: the {CONFIDENCE:.0%} confidence interval. The narrower it is, the more certain the figure."
    yield "Median length: half of the summaries are shorter. Very short ones score too high, as there is less to mark."
    if any(row["measure"] == "weighted_errors" for row in comparison.ranking):
        yield "Weighted errors: the errors in a text, each weighted by its severity. Lower is better."


def _count_books(score: Score) -> int:
    return sum(row["score"] is not None for row in score.summaries)


def _worst_sentences(score: Score) -> list[Row]:
    confusing = [row for row in score.sentences if row["verdict"] == "confusing"]
    confusing.sort(key=lambda row: -(row["probability"] or 0))
    worst = []
    for sentence in confusing[:MOST_SENTENCES]:
        marks = [mark for mark in score.annotations if _is_on(mark, sentence)]
        questions = [mark["question"] or ", ".join(mark["types"]) for mark in marks]
        fields = {name: sentence[name] for name in ("book", "sentence", "text", "probability")}
        worst.append(fields | {"questions": list(dict.fromkeys(questions))})
    return worst


def _is_on(mark: Row, sentence: Row) -> bool:
    starts = [start for start in (mark["start"], mark.get("start_2")) if start is not None]
    return mark["book"] == sentence["book"] and any(sentence["start"] <= start < sentence["end"] for start in starts)
