from datetime import datetime, timedelta
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone, translation
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header

from annotation.models import Study
from scoring.analysis.calibrations import out_of_date
from scoring.results import across
from scoring.results.caching import current
from scoring.results.figure import Figure
from scoring.results.footnotes import footnote_of
from scoring.results.headline import HeadlineRequest
from scoring.results.pages import PAGES, PageRequest
from scoring.results.scope import chosen_books, chosen_raters
from scoring.results.tabs import SECTIONS, later_sections
from scoring.results.visits import Visit
from scoring.views.scope import book_filters, choice_context, results_page
from summarization.common.web import query

DOWNLOADS = {
    "csv": (Figure.as_csv, "text/csv"),
    "tex": (Figure.as_latex, "application/x-tex"),
    "svg": (Figure.as_svg, "image/svg+xml"),
}


@results_page
def results(request: HttpRequest, study: Study, page: str = "ranking") -> HttpResponse:
    """`page` is a tab, or one section alone."""
    section = SECTIONS[page][0] if page in SECTIONS else page
    visit, wanted = _visit_of(request), _page_request(request, study, section)
    context: dict[str, Any] = {"visit": visit, "results_page": section}
    if shown := visit.get(wanted):
        others = across.figures(study, wanted.choices, request.user, visit.get) if section == "systems" else []
        figures = [*shown.figures, *others]
        context |= shown._asdict() | {"figures": figures, "is_empty": not any(figure.rows for figure in figures)}
    if visit.is_asking_again and visit.is_waiting:
        return _nothing_new()
    context |= choice_context(request, study)
    if request.headers.get("HX-Target") == f"figures-{section}":
        response = render(request, "scoring/_later_section.html", context)
        add_never_cache_headers(response)  # the browser must not keep it in the place of the section's own page
        return response
    later = later_sections(study, page) if page in SECTIONS else {}
    with_work = later.keys() - {"texts"}  # lengths are there before anyone has worked
    has_other_work = bool(with_work)
    if context.get("is_empty") and context["book_filters"]:
        has_other_work = any(_has_rows(request, study, other) for other in with_work)
    return render(request, "scoring/results.html", context | {"later": later, "has_other_work": has_other_work})


def _has_rows(request: HttpRequest, study: Study, section: str) -> bool:
    figures = current(_page_request(request, study, section)).figures
    return any(figure.rows for figure in figures)


@results_page
def headline(request: HttpRequest, study: Study) -> HttpResponse:
    """For the Overview."""
    visit = _visit_of(request)
    shown = visit.get(HeadlineRequest(study.pk, _choices(request, study)))
    if visit.is_asking_again and visit.is_waiting:
        return _nothing_new()
    context = {"study": study, "visit": visit}
    return render(request, "scoring/_headline.html", context | (shown._asdict() if shown else {}))


@results_page
@translation.override("en")  # a file has the same columns in every language
def download(request: HttpRequest, study: Study, page: str, name: str, kind: str) -> HttpResponse:
    wanted = _page_request(request, study, page)
    figures = current(wanted).figures
    if page == "systems":
        figures = [*figures, *across.figures(study, wanted.choices, request.user, current)]
    figure = next((figure for figure in figures if figure.slug == name and figure.rows), None)
    if figure is None or kind not in DOWNLOADS:
        raise Http404
    write, content_type = DOWNLOADS[kind]
    content = write(figure, footnote_of(figure, study, out_of_date(study)))
    disposition = content_disposition_header(True, f"{study.slug}-{name}.{kind}") or ""
    return HttpResponse(content, f"{content_type}; charset=utf-8", headers={"Content-Disposition": disposition})


def _page_request(request: HttpRequest, study: Study, page: str) -> PageRequest:
    if page not in PAGES:
        raise Http404
    return PageRequest(study.pk, page, {"baseline": query(request, "baseline")} | _choices(request, study))


def _choices(request: HttpRequest, study: Study) -> dict[str, str]:
    """One that cannot be met is refused now, and not in the background."""
    choices = book_filters(request)
    chosen_books(study, choices)
    chosen_raters(study, choices)
    return choices


def _visit_of(request: HttpRequest) -> Visit:
    try:
        opened_at = datetime.fromisoformat(request.headers.get("Opened-At", ""))
    except ValueError:
        return Visit()
    is_plausible = opened_at.tzinfo is not None and abs(timezone.now() - opened_at) < timedelta(days=365)
    return Visit(opened_at if is_plausible else None)


def _nothing_new() -> HttpResponse:
    """htmx leaves the page as it is. The browser must not keep this in the page's place."""
    response = HttpResponse(status=204)
    add_never_cache_headers(response)
    return response
