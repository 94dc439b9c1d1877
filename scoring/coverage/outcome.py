"""What has come of a coverage run, in words: for the run's page and the command."""

from django.db.models import QuerySet, Sum
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import CoverageCheck, EventAnswer, EventList, Study
from scoring.analysis.coverage import Coverage
from scoring.analysis.loading import load_checks
from summarization.models import Summary
from summarization.runs.jobs import Result


def outcome_of(study: Study, rater: str, summaries: QuerySet[Summary]) -> list[Result]:
    checks = load_checks(study, task=None, model=rater, summary__in=summaries)
    if not checks:
        return []
    coverage = Coverage(checks)
    details = []
    for system in coverage.systems:
        share = coverage.of(system)
        line = ngettext(
            "{system} tells {share} percent of the key events, on {count:,} book.",
            "{system} tells {share} percent of the key events, on {count:,} books.",
            share.n,
        )
        details.append(line.format(system=system, share=share.describe(), count=share.n))
    if coverage.pooled_books:
        details.append(
            _("Books whose key events were collected from the summaries: {count:,}").format(count=coverage.pooled_books)
        )
    details += _on_quotes(study, rater, summaries)
    text = _("Coverage, model-labelled by {model}:").format(model=rater)
    return [
        Result(text, reverse("results-page", args=[study.slug, "coverage"]), _("See the coverage results."), details)
    ]


def _on_quotes(study: Study, rater: str, summaries: QuerySet[Summary]) -> list[str]:
    lines = []
    lists = EventList.objects.current().filter(study=study, book__in=summaries.values("book"))
    if count := lists.aggregate(total=Sum("unquoted"))["total"]:
        lines.append(
            _("Events left out of the lists, because their quotes are not in the book: {count:,}").format(count=count)
        )
    checks = CoverageCheck.objects.in_results().filter(event_list__in=lists, model=rater, summary__in=summaries)
    if count := EventAnswer.objects.filter(coverage_check__in=checks, sentence=None).exclude(quote="").count():
        lines.append(
            _("Events counted as missing, because their quotes are not in the summary: {count:,}").format(count=count)
        )
    return lines
