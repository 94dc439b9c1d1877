"""The lists behind the figures."""

from typing import Any

from django.db.models import Q, TextField, Value
from django.db.models.functions import Replace
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, pgettext_lazy

from annotation.models import EVERYONE, Annotation, Rater, Study, Validation
from annotation.models.events import log
from annotation.models.labels import STATUS_LABELS
from annotation.protocols import in_readers_language
from annotation.protocols.base import Protocol
from annotation.studies.annotations import place
from annotation.studies.sources import opening_of
from annotation.views.access import study_page
from scoring.analysis.readings import Reading
from scoring.analysis.report_cards import duels
from scoring.models import FailedSentence
from scoring.results import cases, evidence
from scoring.results.preferences import TIE
from scoring.results.scope import chosen_books, chosen_raters, shown_readings
from scoring.views.labels import FILTER_LABELS, labelled
from scoring.views.scope import book_filters, results_page, scope_context
from summarization.common.access import RESEARCH
from summarization.common.web import chosen_ids, paginate, query, refusals_as_messages, search
from summarization.methods import all_methods
from summarization.models import Summary
from summarization.text.cleaning import storable

# Filters that a figure's link sets. Each shows as a ticked box, so that it is seen, kept and can be taken off.
NARROWINGS = {
    "among": pgettext_lazy("before a filter’s value", "system"),
    "also_by": pgettext_lazy("before a filter’s value", "also read by"),
    "also_in": pgettext_lazy("before a filter’s value", "also has one by"),
    "between": pgettext_lazy("before a filter’s value", "compares"),
    "scored_by": pgettext_lazy("before a filter’s value", "scored differently by"),
    "reason": pgettext_lazy("before a filter’s value", "reason"),
}


@results_page
def annotation_list(request: HttpRequest, study: Study) -> HttpResponse:
    filters = _filters(study, "system", "rater", "type") | {
        "status": list(STATUS_LABELS),
        "verdict": ["any", "doubted", *Validation.Verdict.values],
        "anchoring": Annotation.Anchoring.values,
        "method": list(all_methods()),
    }
    if severities := study.protocol.severities:
        filters["severity"] = list(severities)
    found = evidence.filter_annotations(study, _given(request, *filters, *NARROWINGS))
    found = found.alias(unstarred=_unstarred("quote"), unstarred_2=_unstarred("quote_2"))
    found = search(
        request, found, "quote", "quote_2", "unstarred", "unstarred_2", "question", "task__summary__book__key"
    )
    page = paginate(request, evidence.with_details(found).order_by("pk"))
    return _list(request, study, "annotations", page, filters)


@results_page
def summary_list(request: HttpRequest, study: Study) -> HttpResponse:
    filters = _filters(study, "system", "rater") | {"with": evidence.SUMMARIES_WITH}
    found = evidence.filter_summaries(study, _given(request, *filters, *NARROWINGS))
    found = search(request, found, "book__key", "book__title", "text")
    page = paginate(request, found.select_related("book", "system").defer("text").order_by("system", "book__key"))
    return _list(
        request,
        study,
        "summaries",
        page,
        filters,
        rows=evidence.with_readings(study, list(page), book_filters(request)),
    )


@results_page
def verdict_list(request: HttpRequest, study: Study) -> HttpResponse:
    filters = _filters(study, "system", "rater", "type")
    filters |= {"verdict": ["doubted", *Validation.Verdict.values], "reason": [*Validation.Reason.values, "none"]}
    found = evidence.filter_verdicts(study, _given(request, *filters))
    found = found.alias(unstarred=_unstarred("annotation__quote"))
    fields = ("comment", "annotation__quote", "unstarred", "annotation__question", "task__summary__book__key")
    found = search(request, found, *fields)
    found = found.select_related(
        "annotation__task__rater",
        "annotation__task__summary",
        "task__rater",
        "task__summary__book",
        "task__summary__system",
    )
    return _list(request, study, "verdicts", paginate(request, found.order_by("pk")), filters)


@results_page
def disagreement_list(request: HttpRequest, study: Study) -> HttpResponse:
    filters = _filters(study, "system", "rater", "judge", "type") | {"flagged_by": ["people", "judge"]}
    given = _given(request, *filters)
    found = cases.find_cases(study, given)
    page = paginate(request, cases.search_cases(study, found, query(request)))
    return _list(request, study, "disagreements", page, filters, rows=cases.in_context(study, list(page), given))


@results_page
def two_judges(request: HttpRequest, study: Study) -> HttpResponse:
    given = _given(request, "judge", "against", "marked")
    names = [given["judge"], given["against"]]
    wanted = study.raters.filter(Q(name__in=names) | Q(source=Rater.Source.HUMAN))
    both = shown_readings(study, given, with_types=False, rater__pk__in=wanted) if any(names) else []
    sides = []
    for parameter, (judge, other) in zip(("first", "second"), (names, names[::-1]), strict=True):
        page = paginate(request, cases.only_found_by(both, judge, other, marked=bool(given["marked"])), 20, parameter)
        shown = cases.in_context(study, list(page), given | {"rater": judge, "judge": other})
        sides.append((judge, other, page, shown))
    duel = next(iter(duels(both)), None)
    context = {
        "judges": study.judges.filter(is_hidden=False),
        "given": given,
        "is_chosen": all(names) and names[0] != names[1],
        "duel": duel,
        "difference": duel.difference.describe(2) if duel else "",
        "sides": sides,
    }
    return render(request, "scoring/two_judges.html", scope_context(request, study) | context)


@results_page
def choice_list(request: HttpRequest, study: Study) -> HttpResponse:
    filters = {
        "criterion": list(study.protocol.criteria),
        "winner": [*study.systems.values_list("name", flat=True), TIE],
    }
    choices = evidence.filter_choices(study, _given(request, *filters, *NARROWINGS))
    choices = search(request, choices, "reason", "task__summary__book__key").select_related(
        "task__study", "task__rater", "task__summary__book", "task__summary__system", "task__other_summary__system"
    )
    return _list(request, study, "choices", paginate(request, choices.order_by("pk")), filters)


@results_page
def marked_summary(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    summary = get_object_or_404(study.summaries.select_related("book", "system"), pk=pk)
    scope = book_filters(request)
    raters = {"raters": scope.get("raters", "")}
    readings = shown_readings(study, raters, summary=summary)
    marks = evidence.filter_annotations(study, raters | {"status": "counted"}).filter(task__summary=summary)
    annotations = list(evidence.with_details(marks).order_by("start", "pk"))
    failed = FailedSentence.objects.filter(task__summary=summary, **chosen_raters(study, raters, "task__"))
    read = study.tasks.readings().filter(**chosen_raters(study, scope)).values("summary")
    others = study.summaries.filter(**chosen_books(study, scope, "")).filter(pk__in=read).values_list("pk", flat=True)
    context = {
        "summary": summary,
        "readings": readings,
        "annotations": annotations,
        "failed": failed.select_related("task__rater").order_by("sentence"),
        "previous": others.filter(pk__lt=pk).order_by("pk").last(),
        "next": others.filter(pk__gt=pk).order_by("pk").first(),
        "data": _marks_for_script(study, summary, readings, annotations),
        "source": opening_of(summary.book) if study.protocol.shows_source else None,
    }
    return render(request, "scoring/marked.html", scope_context(request, study) | context)


def _marks_for_script(
    study: Study, summary: Summary, readings: list[Reading], annotations: list[Annotation]
) -> dict[str, Any]:
    notes = [
        {
            "key": str(annotation.pk),
            "rater": annotation.task.rater.name,
            "spans": [{"start": start, "end": end} for start, end in annotation.spans],
            "question": _note_of(annotation, study.protocol),
        }
        for annotation in annotations
        if annotation.spans
    ]
    raters = [{"name": r.rater.name, "flagged": sorted(r.flagged), "failed": sorted(r.failed)} for r in readings]
    return {"sentences": summary.sentences, "raters": raters, "notes": notes}


def _note_of(annotation: Annotation, protocol: Protocol) -> str:
    """Where a note needs no question, its types and severity are all that it claims."""
    types = "" if protocol.needs_question else ", ".join(map(str, annotation.types.all()))
    parts = [in_readers_language(annotation.severity), types, annotation.question]
    return " · ".join(filter(None, parts)) or _("(no question)")


@study_page(RESEARCH)
def place_annotation(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    annotation = get_object_or_404(study.annotations, pk=pk, anchoring=Annotation.Anchoring.AMBIGUOUS)
    if request.method == "POST":
        with refusals_as_messages(request):
            place(annotation, chosen_ids(request, "start-1") + chosen_ids(request, "start-2"))
            detail = _("annotation {id}").format(id=annotation.public_id)
            log(study, request.user, gettext_noop("placed"), detail)
            return redirect("results-summary", study.slug, annotation.task.summary_id)
    quotes = evidence.places_of(annotation)
    return render(request, "scoring/place.html", {"study": study, "annotation": annotation, "quotes": quotes})


def _unstarred(field: str) -> Replace:
    """So that a search finds a quote that runs over the edge of a bold phrase."""
    return Replace(field, Value("*"), output_field=TextField())


def _given(request: HttpRequest, *names: str) -> dict[str, str]:
    given = {name: query(request, name) for name in names}
    lists = {name: storable("\n".join(request.GET.getlist(name))) for name in names if name in ("among", "between")}
    return given | lists | book_filters(request)


def _filters(study: Study, *names: str) -> dict[str, Any]:
    raters = study.raters.filter(is_hidden=False).values_list("name", flat=True)
    options = {
        "system": study.systems.values_list("name", flat=True),
        "rater": [EVERYONE, *raters],
        "judge": [*raters.filter(source=Rater.Source.JUDGE), EVERYONE, *raters.exclude(source=Rater.Source.JUDGE)],
        "type": study.error_types.values_list("name", flat=True),
    }
    return {name: options[name] for name in names}


def _list(
    request: HttpRequest, study: Study, name: str, page: Any, filters: dict[str, Any], **more: Any
) -> HttpResponse:
    selects = []
    for key, options in filters.items():
        chosen = query(request, key)
        # A link can choose what the menu lacks, such as a hidden judge. The next search must not lose it.
        offered = [*options, chosen] if chosen and chosen not in options else options
        selects.append((key, FILTER_LABELS[key], labelled(study, key, offered), chosen))
    narrowings = [
        (key, label, labelled(study, key, request.GET.getlist(key)))
        for key, label in NARROWINGS.items()
        if key not in filters
    ]
    context = scope_context(request, study) | {"page": page, "selects": selects, "narrowings": narrowings, **more}
    return render(request, f"scoring/{name}.html", context)
