from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.http import content_disposition_header

from annotation.models import Annotation, Study
from scoring.analysis.calibrations import out_of_date
from scoring.analysis.measures import measure
from scoring.judge.calibration import stale_judges
from scoring.results import across
from scoring.results.caching import count_old_splits, remembered
from scoring.results.figure import Figure
from scoring.results.footnotes import footnote_of
from scoring.results.pages import PAGES
from scoring.results.scope import chosen_books
from scoring.views.scope import book_filters, results_page, scope_context
from summarization.common.web import query

DOWNLOADS = {
    "csv": (Figure.as_csv, "text/csv"),
    "tex": (Figure.as_latex, "application/x-tex"),
    "svg": (Figure.as_svg, "image/svg+xml"),
}


@results_page
def results(request: HttpRequest, study: Study, page: str = "systems") -> HttpResponse:
    context = scope_context(request, study) | {"figures": _figures(request, study, page), "results_page": page}
    context["old_splits"] = count_old_splits(study)
    return render(request, "scoring/results.html", context)


@results_page
def headline(request: HttpRequest, study: Study) -> HttpResponse:
    """For the Overview."""
    cards = _figures(request, study, "agreement")[0].cards
    unplaced = study.annotations.in_results().filter(
        anchoring=Annotation.Anchoring.AMBIGUOUS, task__rater__is_hidden=False
    )
    context = {
        "study": study,
        "rankings": [figure for figure in _figures(request, study, "systems") if figure.basis],
        "poor_judges": [(card.title, finding) for card in cards for finding in card.findings if finding.is_bad],
        "stale_judges": stale_judges(study),
        "ambiguous": unplaced.count(),
        "old_splits": count_old_splits(study),
    }
    return render(request, "scoring/_headline.html", context)


@results_page
@translation.override("en")  # a file has the same columns in every language
def download(request: HttpRequest, study: Study, page: str, name: str, kind: str) -> HttpResponse:
    figure = next((figure for figure in _figures(request, study, page) if figure.slug == name and figure.rows), None)
    if figure is None or kind not in DOWNLOADS:
        raise Http404
    write, content_type = DOWNLOADS[kind]
    content = write(figure, footnote_of(figure, study, out_of_date(study)))
    disposition = content_disposition_header(True, f"{study.slug}-{name}.{kind}") or ""
    return HttpResponse(content, f"{content_type}; charset=utf-8", headers={"Content-Disposition": disposition})


def _figures(request: HttpRequest, study: Study, page: str) -> list[Figure]:
    if page not in PAGES:
        raise Http404
    choices = {"baseline": query(request, "baseline")} | book_filters(request)
    if page == "texts":
        measure(study.summaries.filter(**chosen_books(study, choices, "")))  # which writes, so it goes first
    figures = remembered(study, (page, choices), lambda: PAGES[page](study, choices))
    if page == "systems":  # it rests on other studies too, so it is remembered by study
        return [*figures, *across.figures(study, choices, request.user)]
    return figures
