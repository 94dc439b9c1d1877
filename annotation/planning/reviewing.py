"""Giving annotations to validators, and pairs of summaries to comparers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from annotation.planning.rules import Assignment, AssignmentRules, SummaryInfo
from summarization.errors import Refused
from summarization.text.translation import gettext as _
from summarization.text.translation import ngettext


class AnnotationInfo(NamedTuple):
    """An annotation that may be validated."""

    id: int
    summary: SummaryInfo
    author: int
    validators: dict[int, bool]  # everyone who has had it, and whether they still do


@dataclass(frozen=True)
class ValidationDesign:
    kind: ClassVar[str] = "validate"
    people: bool = True
    judges: Sequence[int] = ()
    share: float = 1.0
    validators: int = 1


@dataclass(frozen=True)
class ComparisonDesign:
    kind: ClassVar[str] = "compare"
    system_a: str
    system_b: str
    share: float = 1.0
    raters: int = 1


def sampled(
    rules: AssignmentRules, annotations: Sequence[AnnotationInfo], design: ValidationDesign
) -> dict[SummaryInfo, list[AnnotationInfo]]:
    """The share is of summaries: a validator has to read the whole of one for any annotation in it."""
    by_summary = defaultdict(list)
    for annotation in annotations:
        if is_sampled(rules, annotation.summary, design):
            by_summary[annotation.summary].append(annotation)
    return by_summary


def is_sampled(rules: AssignmentRules, summary: SummaryInfo, design: ValidationDesign) -> bool:
    return rules.random_for("validate", summary.book, summary.system) < design.share


def plan_validation(
    rules: AssignmentRules, annotations: Sequence[AnnotationInfo], design: ValidationDesign, *, partial: bool = False
) -> list[Assignment]:
    """With `partial`, annotations that nobody may validate yet are passed over rather than refused."""
    by_summary = sampled(rules, annotations, design)
    people, load = rules.shuffled_people(), rules.load["validate"]
    plan, short = [], []
    for summary in sorted(by_summary, key=lambda summary: (-summary.words, summary.book, summary.system)):
        theirs = by_summary[summary]
        lacking = {a.id: design.validators - sum(a.validators.values()) for a in theirs}
        authors = {a.author for a in theirs}
        # Someone who wrote none of the annotations can take them all in one reading.
        for rater in sorted(people, key=lambda rater: (rater in authors, load[rater])):
            if max(lacking.values()) <= 0:
                break
            takes = [a.id for a in theirs if lacking[a.id] > 0 and rater not in (a.author, *a.validators)]
            if takes and not rules.why_not_review(rater, summary.book):
                plan.append(rules.add(Assignment("validate", rater, summary, annotations=tuple(takes))))
                lacking |= {pk: lacking[pk] - 1 for pk in takes}
        if max(lacking.values()) > 0:
            short.append((summary.book, max(lacking.values())))
    if short and not partial:
        some = _("To assign the rest now, select “Keep planning as submissions arrive”.")
        raise Refused(f"{explain_shortage(rules, short, 'validator', design.validators)} {some}")
    return plan


def pairs_to_compare(
    rules: AssignmentRules, summaries: Sequence[SummaryInfo], design: ComparisonDesign
) -> list[tuple[SummaryInfo, SummaryInfo]]:
    first_system, second_system = sorted((design.system_a, design.system_b))
    firsts = {summary.book: summary for summary in summaries if summary.system == first_system}
    seconds = {summary.book: summary for summary in summaries if summary.system == second_system}
    books = sorted(firsts.keys() & seconds.keys(), key=lambda book: rules.random_for("compare", book))
    count = max(1, round(design.share * len(books)))
    return [(firsts[book], seconds[book]) for book in books[:count]]


def may_compare(rules: AssignmentRules, rater: int, first: SummaryInfo, second: SummaryInfo) -> bool:
    has_had_the_pair = rater in rules.comparers[frozenset((first.id, second.id))]
    return not has_had_the_pair and not rules.why_not_review(rater, first.book)


def plan_comparison(
    rules: AssignmentRules, summaries: Sequence[SummaryInfo], design: ComparisonDesign
) -> list[Assignment]:
    pairs = pairs_to_compare(rules, summaries, design)
    if not pairs:
        problem = _("No book that can be assigned has a summary by both {first} and {second}.")
        raise Refused(problem.format(first=design.system_a, second=design.system_b))
    people, load = rules.shuffled_people(), rules.load["compare"].copy()
    given, short = defaultdict(list), []
    for first, second in pairs:
        comparers = rules.comparers[frozenset((first.id, second.id))]
        lacking = max(0, design.raters - sum(comparers.values()))
        able = [rater for rater in people if may_compare(rules, rater, first, second)]
        for rater in sorted(able, key=load.__getitem__)[:lacking]:
            given[rater].append((first, second))
            load[rater] += first.words + second.words
        if len(able) < lacking:
            short.append((first.book, lacking - len(able)))
    if short:
        meanwhile = _("Until then, no book is assigned.")
        raise Refused(f"{explain_shortage(rules, short, 'rater', design.raters)} {meanwhile}")
    return with_sides(rules, given)


def with_sides(rules: AssignmentRules, given: dict[int, list[tuple[SummaryInfo, SummaryInfo]]]) -> list[Assignment]:
    """Readers favour a side, so each system is on the left equally often: over all, and then for each person."""
    overall: Counter[tuple[str, str]] = Counter()
    for (_rater, left_system, right_system), count in rules.sides.items():
        overall[left_system, right_system] += count

    def turn(rater: int, left: SummaryInfo, right: SummaryInfo) -> tuple[int, int, float]:
        luck = rules.random_for("side", left.book, left.system, rules.people[rater])
        return overall[left.system, right.system], rules.sides[rater, left.system, right.system], luck

    plan = []
    for rater, pairs in given.items():
        for left, right in pairs:
            if turn(rater, right, left) < turn(rater, left, right):
                left, right = right, left
            overall[left.system, right.system] += 1
            plan.append(rules.add(Assignment("compare", rater, left, right)))
    return plan


def explain_shortage(rules: AssignmentRules, short: list[tuple[str, int]], role: str, wanted: int) -> str:
    book, more = max(short, key=lambda shortage: shortage[1])
    if role == "validator":
        shortage = ngettext(
            "“{book}” needs {count:,} more validator.", "“{book}” needs {count:,} more validators.", more
        )
    else:
        shortage = ngettext(
            "“{book}” needs {count:,} more annotator.", "“{book}” needs {count:,} more annotators.", more
        )
    sentences = [shortage.format(book=book, count=more)]
    if len(short) > 1:
        in_all = ngettext(
            "In total, {count} task has too few people.", "In total, {count} tasks have too few people.", len(short)
        )
        sentences.append(in_all.format(count=len(short)))
    if rules.small_team:
        sentences.append(_("Nobody may be given their own work, or a book that they have not submitted yet."))
    else:
        sentences.append(_("Nobody may be given a book that they annotate, or have started to annotate."))
    sentences.append(_remedy(rules, role, could_be_fewer=wanted > more).format(count=more))
    return " ".join(sentences) + rules.note_on_readers_of(book)


def _remedy(rules: AssignmentRules, role: str, *, could_be_fewer: bool) -> str:
    if rules.small_team:
        if not could_be_fewer:
            return _("Add {count} more to the study, or wait for submissions.")
        if role == "validator":
            return _("Add {count} more to the study, ask for fewer validators, or wait for submissions.")
        return _("Add {count} more to the study, ask for fewer annotators, or wait for submissions.")
    if not could_be_fewer:
        return _("Add {count} more to the study, or turn on “Small team” in the study’s settings.")
    if role == "validator":
        return _(
            "Add {count} more to the study, ask for fewer validators, or turn on “Small team” in the study’s settings."
        )
    return _(
        "Add {count} more to the study, ask for fewer annotators, or turn on “Small team” in the study’s settings."
    )
