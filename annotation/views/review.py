"""Exclusion, qualification and agreed readings."""

from collections import defaultdict

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from annotation.desk import reopening
from annotation.models import Rater, Study
from annotation.review import adjudication, exclusion, qualification
from annotation.review.forms import GateForm, ReasonForm
from annotation.studies.gate import finished_practice
from annotation.views.access import study_page
from summarization.common.access import MANAGE
from summarization.common.web import chosen_ids, paginate, posted, refusals_as_messages, search


@study_page(MANAGE)
def member_exclude(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    rater = get_object_or_404(study.raters, pk=pk, source=Rater.Source.HUMAN)
    if "restore" in request.POST:
        report_restored(request, exclusion.restore_person(rater, request.user))
        return redirect("study-people", study.slug)
    form = ReasonForm(posted(request), initial={"reason": rater.exclusion_reason})
    if form.is_valid():
        exclusion.exclude_person(rater, form.cleaned_data["reason"], request.user)
        message = _("The work of {person} is excluded. The Overview shows what must be done again.")
        messages.success(request, message.format(person=rater.real_name))
        return redirect("study-people", study.slug)
    at_stake = reopening.describe_at_stake(rater.tasks.all())
    context = {"study": study, "rater": rater, "form": form, "at_stake": at_stake}
    context["agreed"] = adjudication.agreed_on(study, rater.tasks.all())
    return render(request, "annotation/exclude.html", context)


def report_restored(request: HttpRequest, restored: exclusion.Restored) -> None:
    messages.success(request, _("Tasks that count again: {count}.").format(count=restored.tasks))
    if restored.redone:
        message = ngettext(
            "{count} of these tasks was also given to someone else, so the study has more work than you planned.",
            "{count} of these tasks were also given to someone else, so the study has more work than you planned.",
            restored.redone,
        )
        messages.warning(request, message.format(count=restored.redone))


@study_page(MANAGE)
def qualification_page(request: HttpRequest, study: Study) -> HttpResponse:
    form = GateForm(posted(request), instance=Study.objects.get(pk=study.pk))
    if form.is_valid():
        qualification.set_gate(form.instance, request.user)
        messages.success(request, _("Saved."))
        return redirect("study-qualification", study.slug)
    scores = finished_practice(study)
    raters = study.raters.filter(user__isnull=False).select_related("user")
    rows = [(rater, scores[rater.pk]) for rater in raters if rater.pk in scores]
    rows.sort(key=lambda row: (row[0].qualification != Rater.Qualification.PENDING, -row[1].value))
    context = {
        "study": study,
        "form": form,
        "page": paginate(request, rows),
        "marks": qualification.sorted_by_marks(study, scores.values()),
        "has_practice": study.tasks.submitted_references().exists(),
    }
    return render(request, "annotation/qualification.html", context)


@study_page(MANAGE)
@require_POST
def member_qualify(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    rater = get_object_or_404(study.raters, pk=pk, user__isnull=False)
    with refusals_as_messages(request):
        qualification.decide(rater, request.POST.get("verdict", ""), request.user)
    return redirect("study-qualification", study.slug)


@study_page(MANAGE)
def agreed_list(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        agreed = get_object_or_404(adjudication.agreed_tasks(study), pk__in=chosen_ids(request, "practice")[:1])
        with refusals_as_messages(request):
            adjudication.use_for_practice(agreed, request.user)
            return redirect("study-practice", study.slug)
        return redirect("study-agreed", study.slug)
    summaries = search(request, adjudication.read_by_several(study), "book__key", "book__title", "system__name")
    page = paginate(request, summaries.select_related("book", "system").order_by("book__key", "system__name"))
    readings = defaultdict(list)
    for reading in adjudication.peoples_readings(study).filter(summary__in=list(page)).defer("draft"):
        readings[reading.summary_id].append(reading)
    tasks = {task.summary_id: task for task in adjudication.agreed_tasks(study).filter(summary__in=list(page))}
    rows = []
    for summary in page:
        task, own = tasks.get(summary.pk), readings[summary.pk]
        rows.append((summary, len(own), task, task and adjudication.is_outdated(task, own)))
    return render(request, "annotation/agreed.html", {"study": study, "page": page, "rows": rows})


@study_page(MANAGE)
def adjudicate(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    summary = get_object_or_404(study.summaries, pk=pk)
    if request.method == "POST":
        with refusals_as_messages(request):
            accepted, merged = chosen_ids(request, "accept"), chosen_ids(request, "merge")
            return redirect(adjudication.review(study, summary, accepted, merged, request.user))
    agreed = adjudication.agreed_tasks(study).filter(summary=summary).first()
    places = adjudication.places_in(study, summary)
    accepted_before, merged_before = adjudication.chosen_before(agreed)
    context = {
        "study": study,
        "summary": summary,
        "agreed": agreed,
        "readers": adjudication.peoples_readings(study).filter(summary=summary).count(),
        "places": places,
        "accepted": accepted_before,
        "merged": {place.number for place in places if any(mark.pk in merged_before for mark in place.marks)},
    }
    return render(request, "annotation/adjudicate.html", context)
