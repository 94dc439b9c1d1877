from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from summarization.common.access import RESEARCH, allow, readable
from summarization.common.web import paginate, posted, query, refusals_as_messages, refusals_on, search
from summarization.forms import ResumeForm, SummarizeForm, settings_like
from summarization.models import Book, Call, Provider, Run
from summarization.resuming import pending_change, resume
from summarization.runs.asked_books import earlier_books
from summarization.runs.control import cancel_run, let_batch_go
from summarization.runs.estimates import describe_each
from summarization.runs.jobs import job_class, study_links
from summarization.runs.leases import being_worked_on
from summarization.runs.notices import batch_notices, temperature_notice
from summarization.runs.prices import cost_at_new_prices, reprice
from summarization.summarizing import JOB as SUMMARIZE
from summarization.summarizing import forecast_summaries, on_earlier_spending, prepare_summaries
from summarization.tasks import enqueue

CALLS_A_PAGE = 20


@allow(RESEARCH, in_any_study=True)
def run_list(request: HttpRequest) -> HttpResponse:
    page = paginate(request, search(request, _runs(request).defer("arguments"), "title"))
    context = {"page": page, "is_live": any(run.is_active for run in page)}
    return render(request, "summarization/runs.html", context)


@allow(RESEARCH)
def summarize(request: HttpRequest) -> HttpResponse:
    books = Book.objects.filter(content__isnull=False)
    form = SummarizeForm(posted(request), initial=_initial_settings(request, books))
    estimates, notes = [], []
    if form.is_valid():
        with refusals_on(form):
            systems, picked = form.systems(), list(form.cleaned_data["books"])
            budget, batch_api = form.cleaned_data["budget"], form.cleaned_data["batch_api"]
            if "start" in request.POST:
                with transaction.atomic():
                    for system, endpoint in systems:
                        enqueue(prepare_summaries(system, picked, endpoint, budget, batch_api=batch_api))
                return redirect("runs")
            forecasts = forecast_summaries([system for system, _endpoint in systems], picked)
            pairs = zip(systems, forecasts, strict=True)
            parts = [(system.name, forecast, endpoint) for (system, endpoint), forecast in pairs]
            estimates = describe_each(parts, batch_api=batch_api, effort=form.cleaned_data["effort"])
            notes = [note for system, _endpoint in systems if (note := on_earlier_spending(system, budget))]
    context = {
        "form": form,
        "estimates": estimates,
        "notes": notes,
        "has_books": books.exists(),
        "has_models": Provider.objects.exists(),
    }
    return render(request, "summarization/summarize.html", context)


@allow(RESEARCH, in_any_study=True)
def run_detail(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(_runs(request).select_related("system"), pk=pk)
    is_held = being_worked_on().filter(pk=run.pk).exists()
    is_live = run.is_active or is_held
    status = {
        "run": run,
        "is_live": is_live,
        "waits_for_calls": is_held and run.status != Run.Status.RUNNING,
        "batch_notices": batch_notices(run),
        "batch": run.batches.first(),
    }
    if getattr(request, "htmx", False):
        return render(request, "summarization/_run.html", status) if is_live else HttpResponseClientRefresh()
    for name, action in (("reprice", reprice), ("let_go", let_batch_go)):
        if name in request.POST:
            with refusals_as_messages(request):
                action(run)
            return redirect(run)
    form = ResumeForm(run, posted(request))
    if form.is_valid():
        with refusals_on(form):
            budget, provider = form.cleaned_data["budget"], form.cleaned_data.get("provider")
            resume(run, budget, provider, with_earlier_books="with_earlier_books" in request.POST)
            return redirect(run)
        run.refresh_from_db()
    if not run.is_active:
        status |= _ways_on(run)
    context = status | {
        "form": form,
        "study_links": study_links(run),
        "failures": sorted(run.failures.items()),
        "totals": run.calls.aggregate(calls=Count("pk"), read=Sum("input_tokens"), written=Sum("output_tokens")),
        "errors": _unmended_errors(run).select_related("book").order_by("-pk")[:10],
    }
    return render(request, "summarization/run.html", context)


@allow(RESEARCH, in_any_study=True)
def call_list(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(_runs(request), pk=pk)
    calls = search(request, run.calls.select_related("book"), "book__key", "book__title", "step", "outcome", "reply")
    page = paginate(request, calls.order_by("pk"), CALLS_A_PAGE)
    return render(request, "summarization/calls.html", {"run": run, "page": page})


@allow(RESEARCH, in_any_study=True)
@require_POST
def run_cancel(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(_runs(request), pk=pk)
    cancel_run(run)
    how = _("Cancelled.") if run.batching is None else _("Cancelling. The provider may need ten minutes for this.")
    kept = _("Replies that were paid for are kept, and are used if you resume.")
    messages.success(request, f"{how} {kept}")
    return redirect(run)


def _runs(request: HttpRequest) -> QuerySet[Run]:
    return readable(request.user, Run.objects.all())


def _initial_settings(request: HttpRequest, books: QuerySet[Book]) -> dict[str, Any]:
    like = query(request, "like")
    if like.isdecimal() and (run := Run.objects.filter(job=SUMMARIZE, pk=like).first()):
        return settings_like(run)
    named = books.filter(key=query(request, "book"), study_slug=query(request, "of"))
    chosen = named or books.filter(is_sample=False, study_slug="")
    return {"books": chosen, "providers": Provider.objects.all()[:1]}


def _ways_on(run: Run) -> dict[str, Any]:
    """For a run that has ended or stopped."""
    job, earlier = job_class(run), earlier_books(run)
    has_work_left = run.status != Run.Status.DONE or earlier.exists()
    can_resume = has_work_left and "deleted_from" not in run.arguments
    return {
        "results": job.results(run),
        "temperature_notice": temperature_notice([run]),
        "new_cost": cost_at_new_prices(run),
        "earlier_books": earlier,
        "can_resume": can_resume,
        "change": pending_change(run) if can_resume else None,
        "form_url": job.form_url(run) if can_resume else "",
    }


def _unmended_errors(run: Run) -> QuerySet[Call]:
    if run.status == Run.Status.DONE:
        return run.calls.none()
    later = run.calls.filter(book=OuterRef("book"), step=OuterRef("step"), pk__gt=OuterRef("pk"))
    # A batch's errors have a notice of their own.
    errors = run.calls.filter(outcome="error", book__isnull=False, is_batched=False)
    return errors.exclude(Exists(later.exclude(outcome="error")))
