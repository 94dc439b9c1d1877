"""What every figure with coverage says of where it comes from."""

from scoring.analysis.coverage import Coverage
from scoring.results.figure import label_of
from scoring.results.wording import gettext as _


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
    text = _(
        "These systems have no coverage by {rater}, so they may say less unnoticed: {systems}. Measure theirs too."
    )
    return text.format(rater=label_of(coverage.basis), systems=", ".join(missing))
