"""What scoring adds to the pages of a summary and of a system, and the tabs of the results."""

from typing import Any

from django import template

from annotation.models import CoverageCheck, Study
from annotation.models.studies import studies_of
from scoring.models import Revision
from scoring.results.left_out import answers_about
from scoring.results.tabs import tab_of
from scoring.revision.comparing import count_unchanged, is_being_compared
from scoring.revision.running import finished
from scoring.revision.showing import rows_of
from summarization.common.access import RESEARCH
from summarization.common.web import site_address
from summarization.models import Summary, System

register = template.Library()


@register.inclusion_tag("scoring/_revision.html", takes_context=True)
def revision_of(context: Any, summary: Summary) -> dict[str, Any]:
    revision = finished(summary.system).filter(original__book=summary.book_id).first()
    if revision is None or not context["user"].has_perm(RESEARCH, revision.study):
        return {}
    return _offer(context, revision) | {"summary": summary, "original": revision.original, "rows": rows_of(revision)}


@register.inclusion_tag("scoring/_revision_offer.html", takes_context=True)
def revision_offer(context: Any, system: System) -> dict[str, Any]:
    revision = finished(system).first()
    if revision is None or not context["user"].has_perm(RESEARCH, revision.study):
        return {}
    return _offer(context, revision) | {"original": revision.original.system}


@register.inclusion_tag("scoring/_left_out.html", takes_context=True)
def left_out_of(context: Any, summary: Summary, study: Study | None = None) -> dict[str, Any]:
    """With no study, in each of the reader's that has checked it."""
    studies = [study] if study else studies_of(context["user"], RESEARCH)
    checks = summary.coverage_checks.filter(event_list__study__in=studies)
    is_out_of_date = CoverageCheck.objects.waiting().filter(pk__in=checks).exists()
    return {"lists": answers_about(summary, studies), "names_study": study is None, "is_out_of_date": is_out_of_date}


@register.simple_tag(takes_context=True)
def current_results_tab(context: Any) -> str:
    route = context["request"].resolver_match
    return tab_of(route.url_name, route.kwargs.get("page", ""))


def _offer(context: Any, revision: Revision) -> dict[str, Any]:
    return {
        "revision": revision,
        "is_being_compared": is_being_compared(revision),
        "unchanged": count_unchanged(revision),
        "user": context["user"],
        "site": site_address(context["request"]),
    }
