"""Giving summaries to people who check which key events they tell."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from annotation.planning.reviewing import explain_shortage
from annotation.planning.rules import Assignment, AssignmentRules, SummaryInfo
from summarization.errors import Refused
from summarization.text.translation import gettext as _


@dataclass(frozen=True)
class CoverageDesign:
    kind: ClassVar[str] = "coverage"
    share: float = 1.0
    raters: int = 1


def summaries_to_check(
    rules: AssignmentRules, summaries: Sequence[SummaryInfo], design: CoverageDesign
) -> list[SummaryInfo]:
    """The share is of books, so that systems are checked on the same ones."""
    by_book = defaultdict(list)
    for summary in sorted(summaries, key=lambda summary: summary.system):
        by_book[summary.book].append(summary)

    def order(book: str) -> tuple[bool, float]:
        """Those that are begun stay chosen while more books get their events."""
        is_begun = any(rules.checkers[summary.id] for summary in by_book[book])
        return not is_begun, rules.random_for("coverage", book)

    books = sorted(by_book, key=order)
    count = max(1, round(design.share * len(books)))
    return [summary for book in books[:count] for summary in by_book[book]]


def checkers_lacking(rules: AssignmentRules, summary: SummaryInfo, design: CoverageDesign) -> int:
    return max(0, design.raters - sum(rules.checkers[summary.id].values()))


def may_check(rules: AssignmentRules, rater: int, summary: SummaryInfo) -> bool:
    return rater not in rules.checkers[summary.id] and not rules.why_not_check(rater, summary.book)


def plan_coverage(rules: AssignmentRules, summaries: Sequence[SummaryInfo], design: CoverageDesign) -> list[Assignment]:
    """A book's summaries go to the same people where they can, so that no system meets stricter ones."""
    people, load = rules.shuffled_people(), rules.load[design.kind]
    plan, short = [], []
    for summary in summaries_to_check(rules, summaries, design):
        lacking = checkers_lacking(rules, summary, design)
        able = [rater for rater in people if may_check(rules, rater, summary)]
        able.sort(key=lambda rater: (not rules.has_seen_events(rater, summary.book), load[rater]))
        plan += [rules.add(Assignment(design.kind, rater, summary)) for rater in able[:lacking]]
        if len(able) < lacking:
            short.append((summary.book, lacking - len(able)))
    if short:
        meanwhile = _("Until then, no book is assigned.")
        raise Refused(f"{explain_shortage(rules, short, 'rater', design.raters)} {meanwhile}")
    return plan
