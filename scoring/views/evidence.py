"""The lists behind the figures."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotation.anchoring import occurrences, place
from annotation.events import log
from annotation.models import EVERYONE, Annotation, Preference, Rater, Study, Task, Validation
from annotation.progress import submitted_validations
from annotation.views.access import study_page
from scoring import evidence
from scoring.analysis import split_by
from scoring.models import FailedSentence
from scoring.readings import counted_tasks, load_readings
from summarization.access import RESEARCH
from summarization.text.sentences import sentences_touched
from summarization.web import chosen_ids, paginate, query, refusals_as_messages, search

CONTEXT = 80


@study_page(RESEARCH)
def annotation_list(request: HttpRequest, study: Study) -> HttpResponse:
    filters = _filters(study, "system", "rater", "type") | {
        "status": evidence.STATUSES,
        "verdict": ["any", "doubted", *Validation.Verdict.values],
        "anchoring": Annotation.Anchoring.values,
    }
    found = evidence.filter_annotations(study, {name: query(request, name) for name in (*filters, "method", "reason")})
    found = search(request, found, "quote", "quote_2", "question", "task__summary__book__key")
    page = paginate(request, _with_details(study, found).order_by("pk"))
    return _list(request, study, "annotations", page, filters)


@study_page(RESEARCH)
def summary_list(request: HttpRequest, study: Study) -> HttpResponse:
    summaries = search(request, study.summaries, "book__key", "book__title", "text")
    if system := query(request, "system"):
        summaries = summaries.filter(system__name=system)
    if rater := query(request, "rater"):
        by = {"rater__source": Rater.Source.HUMAN} if rater == EVERYONE else {"rater__name": rater}
        summaries = summaries.filter(pk__in=counted_tasks(study).filter(**by).values("summary"))
    if query(request, "with"):
        summaries = summaries.filter(pk__in=FailedSentence.objects.filter(task__study=study).values("task__summary"))
    page = paginate(request, summaries.select_related("book", "system").defer("text").order_by("system", "book__key"))
    readings = split_by(load_readings(study, summary__in=[summary.pk for summary in page]), lambda r: [r.summary])
    rows = [(summary, readings.get(summary.pk, [])) for summary in page]
    return _list(
        request,
        study,
        "summaries",
        page,
        _filters(study, "system", "rater") | {"with": ["failed sentences"]},
        rows=rows,
    )


@study_page(RESEARCH)
def disagreement_list(request: HttpRequest, study: Study) -> HttpResponse:
    filters = _filters(study, "system", "judge", "type") | {"flagged_by": ["people", "judge"]}
    found = list(evidence.disagreements(study, {name: query(request, name) for name in filters}))
    texts = study.summaries.values_list("pk", "text")
    if term := query(request).casefold():
        every = dict(
            texts.filter(pk__in=counted_tasks(study).filter(rater__source=Rater.Source.HUMAN).values("summary"))
        )
        found = [d for d in found if term in f"{d.judge.book} {_sentence(d, every)}".casefold()]
    page = paginate(request, found)
    shown = {disagreement.judge.summary for disagreement in page}
    marks = evidence.filter_annotations(study, {"status": "counted"}).filter(task__summary__in=shown)
    by_reading = split_by(marks.select_related("task__rater"), lambda a: [(a.task.summary_id, a.task.rater.name)])
    shown_texts, rows = dict(texts.filter(pk__in=shown)), []
    for d in page:
        reading = d.judge if d.by_judge else d.person
        questions = [
            annotation.question
            for annotation in by_reading[reading.summary, reading.who.rater]
            if any(d.sentence in sentences_touched(reading.sentences, *span) for span in annotation.spans)
        ]
        rows.append((d, _sentence(d, shown_texts), questions))
    return _list(request, study, "disagreements", page, filters, rows=rows)


@study_page(RESEARCH)
def choice_list(request: HttpRequest, study: Study) -> HttpResponse:
    choices = Preference.objects.filter(task__study=study, task__status=Task.Status.SUBMITTED)
    if criterion := query(request, "criterion"):
        choices = choices.filter(criterion=criterion)
    choices = search(request, choices, "reason", "task__summary__book__key").select_related(
        "task__rater", "task__summary__book", "task__summary__system", "task__other_summary__system"
    )
    return _list(
        request, study, "choices", paginate(request, choices.order_by("pk")), {"criterion": Preference.Criterion.values}
    )


@study_page(RESEARCH)
def marked_summary(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    summary = get_object_or_404(study.summaries.select_related("book", "system"), pk=pk)
    readings = load_readings(study, summary=summary)
    marks = evidence.filter_annotations(study, {"status": "counted"}).filter(task__summary=summary)
    failed = FailedSentence.objects.filter(task__study=study, task__summary=summary).select_related("task__rater")
    context = {
        "study": study,
        "summary": summary,
        "readings": readings,
        "stretches": evidence.marked_text(summary, readings),
        "annotations": _with_details(study, marks).order_by("start", "pk"),
        "failed": failed.order_by("sentence"),
    }
    return render(request, "scoring/marked.html", context)


@study_page(RESEARCH)
def place_annotation(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    annotation = get_object_or_404(study.annotations, pk=pk, anchoring=Annotation.Anchoring.AMBIGUOUS)
    if request.method == "POST":
        with refusals_as_messages(request):
            place(annotation, chosen_ids(request, "start-1") + chosen_ids(request, "start-2"))
            log(study, request.user, "placed", f"annotation {annotation.public_id}")
            return redirect("results-summary", study.slug, annotation.task.summary_id)
    text = annotation.task.summary.text
    quotes = [
        [
            (a, a == now, text[max(0, a - CONTEXT) : a], quote, text[b : b + CONTEXT])
            for a, b in occurrences(text, quote)
        ]
        for quote, now in ((annotation.quote, annotation.start), (annotation.quote_2, annotation.start_2))
        if quote
    ]
    return render(request, "scoring/place.html", {"study": study, "annotation": annotation, "quotes": quotes})


def _filters(study: Study, *names: str) -> dict[str, Any]:
    raters = study.raters.values_list("name", flat=True)
    options = {
        "system": study.systems.values_list("name", flat=True),
        "rater": [EVERYONE, *raters],
        "judge": raters.filter(source=Rater.Source.JUDGE),
        "type": study.error_types.values_list("name", flat=True),
    }
    return {name: options[name] for name in names}


def _list(
    request: HttpRequest, study: Study, name: str, page: Any, filters: dict[str, Any], **more: Any
) -> HttpResponse:
    selects = [(key, key.replace("_", " "), options, query(request, key)) for key, options in filters.items()]
    return render(request, f"scoring/{name}.html", {"study": study, "page": page, "selects": selects, **more})


def _with_details(study: Study, annotations: QuerySet[Annotation]) -> QuerySet[Annotation]:
    return (
        annotations.select_related("task__rater", "task__summary__book", "task__summary__system")
        .defer("task__draft", "task__summary__text", "task__summary__sentences")
        .prefetch_related("types", Prefetch("validations", submitted_validations(study)))
    )


def _sentence(disagreement: evidence.Disagreement, texts: dict[int, str]) -> str:
    reading = disagreement.judge
    return texts[reading.summary][slice(*reading.sentences[disagreement.sentence])]
