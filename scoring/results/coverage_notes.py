"""What every figure with coverage says of where it comes from."""

from collections.abc import Mapping
from typing import Any

from annotation.models import CoverageCheck, Study
from scoring.analysis.coverage import Coverage
from scoring.results.figure import label_of
from scoring.results.wording import gettext as _
from scoring.results.wording import with_advice


def caveat_of(coverage: Coverage) -> str:
    if coverage.basis.is_judge:
        sentences = [_("Coverage is model-labelled, by {model}.").format(model=coverage.basis.name)]
    else:
        sentences = [_("Coverage is as people checked it.")]
    if coverage.pooled_books:
        pooled = _("Books with events pooled from summaries: {count:,}.")
        sentences.append(pooled.format(count=coverage.pooled_books))
    return " ".join(sentences)


def on_unmeasured(coverage: Coverage, systems: list[str]) -> str:
    """Empty if the basis has checked them all."""
    missing = [system for system in systems if system not in coverage.systems]
    if not missing:
        return ""
    text = with_advice(
        _("These systems have no coverage by {rater}, so they may say less unnoticed: {systems}."),
        _("Measure theirs too."),
    )
    return text.format(rater=label_of(coverage.basis), systems=", ".join(missing))


def on_out_of_date(study: Study, chosen: Mapping[str, Any]) -> str:
    """`chosen` is a filter on the summaries. Empty if none waits to be checked again."""
    count = CoverageCheck.objects.of(study).waiting().filter(**chosen).values("summary").distinct().count()
    if not count:
        return ""
    warning = with_advice(
        _("Summaries whose coverage is out of date and left out, as their key events were changed: {count:,}."),
        _("A system that says less may go unnoticed until you measure coverage again."),
    )
    return warning.format(count=count)
