"""What the report says of coverage and of revised systems. A study that has neither gets nothing."""

from collections.abc import Iterator, Mapping

from annotation.models import CoverageCheck, EventList, Study
from scoring.models import Revision
from scoring.report.writing import Block
from scoring.results import coverage
from scoring.results.coverage_notes import on_out_of_date
from scoring.results.scope import chosen_books
from summarization.text.plurals import in_a_sentence, quantity


def methods(study: Study, scope: Mapping[str, str]) -> Iterator[str]:
    yield from _on_revisions(study)
    chosen = chosen_books(study, scope)
    if stale := on_out_of_date(study, chosen):
        yield stale
    checks = CoverageCheck.objects.in_results().of(study).filter(**chosen)
    lists = list(EventList.objects.filter(pk__in=checks.values("event_list")))
    if not lists:
        return
    source = in_a_sentence(study.protocol.words.source)
    models = ", ".join(sorted({one.model or "an unknown model" for one in lists}))
    yield f"For coverage, {models} listed the key events of {quantity(len(lists), source)}."
    if pooled := sum(one.origin == EventList.Origin.SUMMARIES for one in lists):
        yield f"For {pooled:,} of those, the events were pooled from the study’s own texts, which favours those texts."
    if edited := sum(one.is_edited for one in lists):
        yield f"We edited {quantity(edited, 'list')}."
    if checks.filter(task=None).exists():
        yield "A model’s answer counts an event as told only with a quote that is in the text."


def results(study: Study, scope: Mapping[str, str]) -> list[Block]:
    return [figure for figure in coverage.figures(study, scope) if figure.rows]


def _on_revisions(study: Study) -> Iterator[str]:
    revisions = Revision.objects.filter(system__studies=study)
    names = revisions.values_list("system__name", "original__system__name", "judge_name")
    for system, original, judge in sorted(set(names)):
        yield f"{system} was revised from {original}, by looking up the questions of the judge {judge} in the source."
