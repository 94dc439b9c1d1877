"""What every figure with coverage says of where it comes from."""

from collections.abc import Mapping
from typing import Any

from annotation.models import CoverageCheck, Study
from scoring.analysis.coverage import Coverage
from scoring.results.figure import label_of
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext, with_advice


def caveat_of(coverage: Coverage) -> str:
    if coverage.basis.is_judge:
        sentences = [_("Coverage is model-labelled, by {model}.").format(model=coverage.basis.name)]
    else:
        sentences = [_("Coverage was checked by annotators.")]
    if coverage.pooled_books:
        sentences.append(on_pooled(coverage.pooled_books))
    return " ".join(sentences)


def on_pooled(books: int) -> str:
    return ngettext(
        "For {count:,} book, the key events were collected from summaries.",
        "For {count:,} books, the key events were collected from summaries.",
        books,
    ).format(count=books)


def on_unmeasured(coverage: Coverage, systems: list[str]) -> str:
    """Empty if the basis has checked them all."""
    missing = [system for system in systems if system not in coverage.systems]
    if not missing:
        return ""
    text = with_advice(
        _("These systems have no coverage by {rater}, so it is not known how much they leave out: {systems}."),
        _("Measure their coverage too."),
    )
    return text.format(rater=label_of(coverage.basis), systems=", ".join(missing))


def on_out_of_date(study: Study, chosen: Mapping[str, Any]) -> str:
    """`chosen` is a filter on the summaries. Empty if none waits to be checked again."""
    count = CoverageCheck.objects.of(study).waiting().filter(**chosen).values("summary").distinct().count()
    if not count:
        return ""
    warning = with_advice(
        ngettext(
            "The coverage of {count:,} summary is out of date and left out, because its key events were changed.",
            "The coverage of {count:,} summaries is out of date and left out, because their key events were changed.",
            count,
        ),
        _("A system that says less may go unnoticed until you measure coverage again."),
    )
    return warning.format(count=count)
