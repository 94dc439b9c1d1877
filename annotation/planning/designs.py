"""The designs that a study has in force, between their table and the planners."""

from django.db.models import QuerySet

from annotation.models import AppliedDesign, Study, Task
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.checking import CoverageDesign
from annotation.planning.reviewing import ComparisonDesign, ValidationDesign

Design = AnnotationDesign | ValidationDesign | ComparisonDesign | CoverageDesign


def annotation_design(study: Study) -> AnnotationDesign | None:
    row = study.designs.filter(kind=Task.Kind.ANNOTATE).first()
    return AnnotationDesign(row.people_each, row.share) if row else None


def validation_designs(study: Study) -> list[ValidationDesign]:
    """The latest comes last."""
    return _validation_designs(study.designs.filter(kind=Task.Kind.VALIDATE))


def ongoing_validation(study: Study) -> ValidationDesign | None:
    designs = _validation_designs(study.designs.filter(is_ongoing=True))
    return designs[0] if designs else None


def comparison_designs(study: Study) -> list[ComparisonDesign]:
    """The latest comes last."""
    rows = study.designs.filter(kind=Task.Kind.COMPARE)
    designs = []
    for system_a, system_b, share, raters in rows.values_list(
        "system_a__name", "system_b__name", "share", "people_each"
    ):
        designs.append(ComparisonDesign(system_a or "", system_b or "", share, raters))
    return designs


def coverage_design(study: Study) -> CoverageDesign | None:
    row = study.designs.filter(kind=Task.Kind.COVERAGE).first()
    return CoverageDesign(row.share, row.people_each) if row else None


def save_design(study: Study, design: Design, *, pooled: bool = False, ongoing: bool = False) -> None:
    """It takes the place of earlier ones for the same work, and leaves the others in force. Lock the study first."""
    earlier = study.designs.filter(kind=design.kind)
    earlier.update(is_pooled=pooled, is_ongoing=False)
    row = AppliedDesign(study=study, kind=design.kind, is_pooled=pooled, is_ongoing=ongoing)
    if isinstance(design, AnnotationDesign):
        earlier.delete()
        row.people_each, row.share = design.per_summary, design.double_share
        # It is chosen with the design. Writing it when it is the same would lock the row for nothing.
        Study.objects.filter(pk=study.pk).exclude(grouping=study.grouping).update(grouping=study.grouping)
    elif isinstance(design, ValidationDesign):
        _take_over_raters(earlier, design)
        row.people_each, row.share = design.validators, design.share
        row.validates_people = design.people
    elif isinstance(design, CoverageDesign):
        earlier.delete()
        row.people_each, row.share = design.raters, design.share
    else:
        pair = [design.system_a, design.system_b]
        earlier.filter(system_a__name__in=pair, system_b__name__in=pair).delete()
        row.people_each, row.share = design.raters, design.share
        row.system_a = study.systems.filter(name=design.system_a).first()
        row.system_b = study.systems.filter(name=design.system_b).first()
    row.save()
    if isinstance(design, ValidationDesign):
        row.judges.set(design.judges)


def _take_over_raters(earlier: QuerySet[AppliedDesign], design: ValidationDesign) -> None:
    if design.people:
        earlier.update(validates_people=False)
    for row in earlier:
        row.judges.remove(*design.judges)
    earlier.filter(validates_people=False, judges=None).delete()


def _validation_designs(rows: QuerySet[AppliedDesign]) -> list[ValidationDesign]:
    designs = []
    for row in rows.prefetch_related("judges"):
        judges = [judge.pk for judge in row.judges.all()]
        designs.append(ValidationDesign(row.validates_people, judges, row.share, row.people_each))
    return designs
