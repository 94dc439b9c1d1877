"""The work that a study's designs need, and that nobody has done or holds."""

from collections import Counter
from functools import cached_property

from annotation.models import Study, Task
from annotation.models.tasks import task_counts
from annotation.planning.annotating import AnnotationDesign, annotators_wanted, lacking_of
from annotation.planning.checking import CoverageDesign, checkers_lacking, summaries_to_check
from annotation.planning.designs import (
    Design,
    annotation_design,
    comparison_designs,
    coverage_design,
    validation_designs,
)
from annotation.planning.loading import (
    assignable,
    checkable,
    load_annotations,
    load_rules,
    load_summaries,
    not_for_practice,
    tasks_in_sample,
)
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign, pairs_to_compare, sampled
from annotation.planning.rules import AssignmentRules, SummaryInfo

MOST_BOOKS_ALONE = 10  # beyond that, reading the whole study once is quicker


class Shortfall:
    """Where no design is on record, what was handed out needs doing once.

    A `proposed` design stands in for those of its kind.
    """

    def __init__(
        self, study: Study, proposed: Design | None = None, *, ignores_sample: bool = False, book: int | None = None
    ) -> None:
        self.study = study
        self.proposed = proposed
        self._ignores_sample = ignores_sample
        self._books = None if book is None else [book]
        self._in_reach = not_for_practice(study) if ignores_sample else assignable(study)
        if self._books:
            self._in_reach = self._in_reach.filter(book=book)
        self._by_book: dict[int, Shortfall] = {}

    def tasks(self, kind: str) -> int:
        if kind == Task.Kind.ANNOTATE:
            return self.readings.total()
        if kind == Task.Kind.COMPARE:
            return self.comparisons.total()
        if kind == Task.Kind.COVERAGE:
            return self.checks.total()
        validators: Counter[int] = Counter()  # by summary, as one task takes all of its annotations
        for (summary, _annotation), count in self.validations.items():
            validators[summary] = max(validators[summary], count)
        return validators.total()

    def has_room_for(self, task: Task) -> bool:
        """Work that was begun outside the random sample keeps its place, unless someone else has it."""
        if not self._ignores_sample and not tasks_in_sample(self.study).filter(pk=task.pk).exists():
            return self._beyond_sample.has_room_for(task)
        return self._narrowed_to(task)._lacks(task)

    def _narrowed_to(self, task: Task) -> "Shortfall":
        """To its book, where that gives the same answer, so that a task that comes back costs the same in any study."""
        if self.proposed or task.kind in self._kinds_by_share:
            return self
        book = task.summary.book_id
        if book not in self._by_book and len(self._by_book) < MOST_BOOKS_ALONE:
            self._by_book[book] = Shortfall(self.study, ignores_sample=self._ignores_sample, book=book)
        return self._by_book.get(book, self)

    def _lacks(self, task: Task) -> bool:
        if task.kind == Task.Kind.VALIDATE:
            items = task.validations.needed()
            return all(self.validations[task.summary_id, item.annotation_id] for item in items)
        if task.kind == Task.Kind.COMPARE:
            pair = frozenset((task.summary_id, task.other_summary_id or 0))
            return self.comparisons[pair] > 0
        if task.kind == Task.Kind.COVERAGE:
            return self.checks[task.summary_id] > 0
        return self.readings[task.summary_id] > 0

    @cached_property
    def readings(self) -> Counter[int]:
        """By summary."""
        design = self.proposed if isinstance(self.proposed, AnnotationDesign) else annotation_design(self.study)
        handed_out = self.study.tasks.work().filter(kind=Task.Kind.ANNOTATE, rater__user__isnull=False)
        lacking: Counter[int] = Counter()
        if design or handed_out.exists():
            for book in annotators_wanted(self._rules, self._summaries, design or AnnotationDesign()).values():
                lacking.update({summary.id: count for summary, count in lacking_of(self._rules, book).items()})
        return lacking

    @cached_property
    def validations(self) -> Counter[tuple[int, int]]:
        """By summary and annotation."""
        designs = [self.proposed] if isinstance(self.proposed, ValidationDesign) else validation_designs(self.study)
        if not designs:
            return self._abandoned_validations()
        lacking: Counter[tuple[int, int]] = Counter()
        for design in designs:
            annotations = load_annotations(self.study, design, self._in_reach)
            for summary, own in sampled(self._rules, annotations, design).items():
                for annotation in own:
                    lacking[summary.id, annotation.id] = design.validators - sum(annotation.validators.values())
        return +lacking

    @cached_property
    def comparisons(self) -> Counter[frozenset[int]]:
        """By pair of summaries."""
        designs = [self.proposed] if isinstance(self.proposed, ComparisonDesign) else comparison_designs(self.study)
        comparers = self._rules.comparers
        wanted = Counter() if designs else Counter(comparers.keys())
        for design in designs:
            for first, second in pairs_to_compare(self._rules, self._summaries, design):
                wanted[frozenset((first.id, second.id))] = design.raters
        held = Counter({pair: sum(raters.values()) for pair, raters in comparers.items()})
        return wanted - held

    @cached_property
    def checks(self) -> Counter[int]:
        """Of coverage, by summary."""
        design = self.proposed if isinstance(self.proposed, CoverageDesign) else coverage_design(self.study)
        if design is None:
            return Counter()
        summaries = summaries_to_check(self._rules, checkable(self.study, self._in_reach), design)
        return Counter({summary.id: checkers_lacking(self._rules, summary, design) for summary in summaries})

    def _abandoned_validations(self) -> Counter[tuple[int, int]]:
        lacking: Counter[tuple[int, int]] = Counter()
        if self.study.tasks.filter(kind=Task.Kind.VALIDATE).exclude(task_counts()).exists():
            everyone = ValidationDesign(judges=list(self.study.judges.values_list("pk", flat=True)))
            for annotation in load_annotations(self.study, everyone, self._in_reach):
                if annotation.validators and not any(annotation.validators.values()):
                    lacking[annotation.summary.id, annotation.id] = 1
        return lacking

    @cached_property
    def _kinds_by_share(self) -> set[str]:
        """Those whose designs pick a share of the books, so that what one book needs depends on the others."""
        by_share = self.study.designs.exclude(kind=Task.Kind.VALIDATE).exclude(share=1)
        return set(by_share.exclude(kind=Task.Kind.ANNOTATE, share=0).values_list("kind", flat=True))

    @cached_property
    def _beyond_sample(self) -> "Shortfall":
        return Shortfall(self.study, self.proposed, ignores_sample=True)

    @cached_property
    def _rules(self) -> AssignmentRules:
        return load_rules(self.study, self._books)

    @cached_property
    def _summaries(self) -> list[SummaryInfo]:
        return list(load_summaries(self._in_reach).values())
