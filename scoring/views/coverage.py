"""Measuring coverage, and reading and editing a book's key events."""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from annotation.models import EventList, Study
from annotation.studies.books import books_in
from annotation.views.access import study_page
from scoring.coverage import lists, starting
from scoring.coverage.forms import CoverageForm, edited_rows, events_formset
from scoring.results.coverage_notes import on_out_of_date
from scoring.runs import coverage_runs
from summarization.common.access import RESEARCH
from summarization.common.web import chosen_ids, paginate, posted, refusals_as_messages, refusals_on
from summarization.models import Provider


@study_page(RESEARCH)
def coverage(request: HttpRequest, study: Study) -> HttpResponse:
    form = CoverageForm(study, posted(request))
    event_lists = EventList.objects.current().filter(study=study, book__in=study.summaries.values("book"))
    counted = event_lists.select_related("book").annotate(event_count=Count("events"))
    context = {
        "study": study,
        "form": form,
        "has_models": Provider.objects.exists(),
        "page": paginate(request, counted.order_by("book__key")),
        "runs": coverage_runs(study),
        "out_of_date": on_out_of_date(study, {}),
    }
    if form.is_valid():
        with refusals_on(form):
            if "start" in request.POST:
                return redirect(starting.queue_coverage(study, form.order(), request.user))
            plan = starting.plan_measuring(study, form.order(), request.user, dry_run=True)
            context |= {"estimates": [(plan.work.rater, plan.estimate)], "notes": plan.notes}
    return render(request, "scoring/coverage.html", context)


@study_page(RESEARCH)
def key_events(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    book = get_object_or_404(books_in(study), pk=pk)
    if request.method == "POST":  # the list that the page showed, which may not be current any more
        event_list = get_object_or_404(study.event_lists, book=book, pk__in=chosen_ids(request, "list")[:1])
    elif current := lists.current_list(study, book):
        event_list = current
    else:
        messages.info(request, _("“{book}” has no key events. The next coverage run will list them.").format(book=book))
        return redirect("coverage", study.slug)
    formset = events_formset(event_list, None if "discard" in request.POST else posted(request))
    with refusals_as_messages(request):
        if "discard" in request.POST:
            lists.discard_list(event_list, request.user)
            return redirect(request.path)
        if formset.is_valid():
            is_changed = lists.edit_list(event_list, edited_rows(formset), request.user)
            saved = _("Saved. Any earlier coverage checks of this book are out of date, so measure coverage again.")
            messages.success(request, saved if is_changed else _("Nothing changed."))
            return redirect(request.path)
    checks = event_list.checks.in_results()
    context = {
        "study": study,
        "book": book,
        "event_list": event_list,
        "formset": formset,
        "is_editing": request.method == "POST",
        "by_models": checks.filter(task=None).count(),
        "by_people": checks.exclude(task=None).count(),
    }
    return render(request, "scoring/key_events.html", context)
