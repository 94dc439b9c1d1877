"""Giving summaries to annotators."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from annotation.planning.rules import Assignment, AssignmentRules, SummaryInfo
from summarization.errors import Refused
from summarization.text.translation import gettext as _
from summarization.text.translation import ngettext


@dataclass(frozen=True)
class AnnotationDesign:
    kind: ClassVar[str] = "annotate"
    per_summary: int = 1
    double_share: float = 0.0
    rebalance: bool = False  # share out again the books that their holders have not opened


def annotators_wanted(
    rules: AssignmentRules, summaries: Sequence[SummaryInfo], design: AnnotationDesign
) -> dict[str, dict[SummaryInfo, int]]:
    """By book and summary."""
    books: dict[str, list[SummaryInfo]] = defaultdict(list)
    for summary in sorted(summaries, key=lambda summary: (summary.book, summary.system)):
        books[summary.book].append(summary)
    doubled = _choose_doubled(rules, books, design.double_share)
    return {
        book: {summary: max(design.per_summary, 2 if summary in doubled else 1) for summary in own}
        for book, own in books.items()
    }


def plan_annotation(
    rules: AssignmentRules, summaries: Sequence[SummaryInfo], design: AnnotationDesign
) -> list[Assignment]:
    """What is missing from the design. Tasks that exist are left as they are."""
    books = annotators_wanted(rules, summaries, design)
    people = rules.shuffled_people()
    fill = _fill_apart if rules.apart else fill_together
    plan: list[Assignment] = []
    short: list[str] = []
    # Longest first: the short ones then even the loads out.
    for book in sorted(
        books, key=lambda book: (-sum(summary.words for summary in books[book]), rules.random_for(book))
    ):
        wanted = books[book]
        plan += fill(rules, people, wanted)
        if lacking_of(rules, wanted):
            short.append(book)
            last_wanted = wanted
    if short:
        raise Refused(_explain(rules, short, last_wanted))
    return plan


def _choose_doubled(rules: AssignmentRules, books: dict[str, list[SummaryInfo]], share: float) -> set[SummaryInfo]:
    units = list(books.values())
    if rules.apart:
        units = [[summary] for summaries in units for summary in summaries]

    def order(unit: list[SummaryInfo]) -> tuple[bool, float]:
        already = any(len(rules.annotators[summary.id]) > 1 for summary in unit)
        return not already, rules.random_for("double", unit[0].book, unit[0].system if rules.apart else "")

    count = max(1, round(share * len(units))) if share else 0
    return {summary for unit in sorted(units, key=order)[:count] for summary in unit}


def lacking_of(rules: AssignmentRules, wanted: dict[SummaryInfo, int]) -> Counter[SummaryInfo]:
    return +Counter({summary: count - len(rules.annotators[summary.id]) for summary, count in wanted.items()})


def may_take(rules: AssignmentRules, rater: int, summary: SummaryInfo) -> bool:
    return not rules.has_had(rater, summary) and not rules.why_not_annotate(rater, summary)


def fill_together(rules: AssignmentRules, people: list[int], wanted: dict[SummaryInfo, int]) -> list[Assignment]:
    holders = {rater for summary in wanted for rater in rules.annotators[summary.id]}
    load = rules.load["annotate"]
    plan = []
    for rater in sorted(people, key=lambda rater: (rater not in holders, load[rater])):
        lacking = list(lacking_of(rules, wanted))
        if not lacking:
            break
        takes = [summary for summary in lacking if may_take(rules, rater, summary)]
        if rater in holders or takes == lacking:
            plan += [rules.add(Assignment("annotate", rater, summary)) for summary in takes]
    return plan


def _fill_apart(rules: AssignmentRules, people: list[int], wanted: dict[SummaryInfo, int]) -> list[Assignment]:
    """Match the book's open places to different people, at the least growth in unevenness of loads and systems."""
    from scipy.optimize import linear_sum_assignment

    places = list(lacking_of(rules, wanted).elements())
    if not places or len(places) > len(people):
        return []
    load = rules.load["annotate"]

    def cost(summary: SummaryInfo, rater: int) -> float:
        if not may_take(rules, rater, summary):
            return float("inf")
        return summary.words * (2 * load[rater] + rules.system_load[summary.system][rater])

    rows = {summary: [cost(summary, rater) for rater in people] for summary in set(places)}
    try:
        matches = zip(*linear_sum_assignment([rows[summary] for summary in places]), strict=True)
    except ValueError:  # there is no complete matching
        return []
    return [rules.add(Assignment("annotate", people[column], places[row])) for row, column in matches]


def _explain(rules: AssignmentRules, short: list[str], wanted: dict[SummaryInfo, int]) -> str:
    lacking = lacking_of(rules, wanted)
    needed = lacking.total() if rules.apart else max(lacking.values())
    able = sum(all(may_take(rules, rater, summary) for summary in lacking) for rater in rules.people)
    more = max(1, needed - able)
    shortage = _(
        "“{book}” has too few annotators. It needs {needed} more, but only {able} of the {people} in the "
        "study can take it. Nobody gets the same summary twice, or a book that they validate."
    )
    sentences = [shortage.format(book=short[-1], needed=needed, able=able, people=len(rules.people))]
    if others := len(short) - 1:
        same = ngettext(
            "{count:,} other book has the same problem.", "{count:,} other books have the same problem.", others
        )
        sentences.append(same.format(count=others))
    sentences.append(_remedy(rules, more))
    return " ".join(sentences) + rules.note_on_readers_of(short[-1])


def _remedy(rules: AssignmentRules, more: int) -> str:
    if rules.apart:
        remedy = ngettext(
            "Add {count:,} annotator, or ask for fewer per summary, "
            "or give all of a book’s summaries to the same person.",
            "Add {count:,} annotators, or ask for fewer per summary, "
            "or give all of a book’s summaries to the same person.",
            more,
        )
    else:
        remedy = ngettext(
            "Add {count:,} annotator, or ask for fewer per summary.",
            "Add {count:,} annotators, or ask for fewer per summary.",
            more,
        )
    return remedy.format(count=more)
