from itertools import pairwise

from django.contrib import messages
from django.db.models import Count, Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.assignment import progress
from annotation.assignment.annotators import progress_of
from annotation.assignment.next_steps import next_steps
from annotation.assignment.pace import pace_of
from annotation.assignment.pool import release_idle
from annotation.desk.queue import next_task
from annotation.models import ErrorType, Event, Rater, Study, StudyRole, Task
from annotation.models.studies import studies_of
from annotation.models.tasks import task_counts
from annotation.studies import blinding, setup, sources
from annotation.studies.forms import (
    ErrorTypeForm,
    ProtocolForm,
    StudySettingsForm,
    WeightsForm,
)
from annotation.studies.versions import changes_between
from annotation.views.access import study_page
from summarization.common.access import MANAGE, RESEARCH, allow, may_use_library
from summarization.common.web import (
    paginate,
    posted,
    refusals_as_messages,
    refusals_on,
    render_form,
    search,
)
from summarization.errors import Refused


@allow(MANAGE, RESEARCH, in_any_study=True)
def study_list(request: HttpRequest) -> HttpResponse:
    studies = studies_of(request.user, MANAGE, RESEARCH)
    rows = studies.annotate(done=Count("tasks", filter=Q(tasks__rater__source="human") & task_counts("tasks__")))
    admins = StudyRole.objects.filter(role=StudyRole.Role.ADMIN).select_related("user")
    rows = rows.prefetch_related(Prefetch("roles", admins, to_attr="own_admins"))
    page = paginate(request, search(request, rows, "name", "slug").order_by("is_sample", "name"))
    context = {
        "page": page,
        "has_own": studies.filter(is_sample=False).exists() or not may_use_library(request.user),
        "sample": studies.filter(is_sample=True).first(),
    }
    return render(request, "annotation/studies.html", context)


@study_page(MANAGE, RESEARCH)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    if not request.user.has_perm(MANAGE, study):
        return redirect("results" if study.summaries.exists() else "study-import", study.slug)
    release_idle(study)
    people = progress_of(study, study.raters.filter(user__isnull=False).select_related("user"))
    voiced = study.tasks.filter(Q(status=Task.Status.RETURNED) | Q(comment__gt="", rater__user__isnull=False))
    totals = progress.totals_by_kind(study)
    context = {
        "study": study,
        "totals": totals,
        "has_annotators": bool(people) or study.designs.exists(),
        "stuck": [person for person in people if person.stuck],
        "suspects": [person for person in people if person.is_suspect],
        "pending": sum(person.rater.qualification == Rater.Qualification.PENDING for person in people),
        "extra": study.tasks.late_and_extra().count(),
        "sourceless": sources.count_missing_sources(study),
        "knowing": study.tasks.filter(sources.knew_the_book()).count() if study.protocol.is_coherence else 0,
        "pace": pace_of(study, totals) if study.due_date else None,
        "voiced": voiced.select_related("rater__user", "summary__book", "summary__system")
        .defer("draft")
        .order_by("-touched_at")[:8],
    }
    if getattr(request, "htmx", False):
        return render(request, "annotation/_progress.html", context)
    blinding.blind_study(study)
    steps = next_steps(study, totals, request.user)
    own_task = next_task(request.user, study.slug, Task.Kind.ANNOTATE)
    is_for_annotators = study.status != Study.Status.DRAFT or bool(people)
    context |= {
        "blinding": blinding.explain_blinding(study),
        "steps": steps,
        "own_task": own_task if own_task and own_task.study_id == study.pk else None,
        "offers_status": is_for_annotators and not any(step.status for step in steps),
    }
    return render(request, "annotation/overview.html", context)


@study_page(MANAGE)
def study_settings(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "GET":
        blinding.blind_study(study)
    explanations = blinding.explain_blinding(study)
    form = StudySettingsForm(posted(request), instance=study)
    if not study.protocol.shows_source:
        del form.fields["shows_source"]
    if form.is_valid():
        setup.save_settings(study, form.changed_data, request.user)
        messages.success(request, _("Saved."))
        return redirect("study-settings", study.slug)
    uses = Count("labels__annotation__task__kind")  # the join hides the labels that an import has written ahead
    types = study.error_types.annotate(uses=uses).order_by("pk")
    context = {
        "study": study,
        "form": form,
        "types": types,
        "blinding": explanations,
        "can_delete": not setup.holds_work(study),
    }
    return render(request, "annotation/settings.html", context)


@study_page(MANAGE)
def study_protocol(request: HttpRequest, study: Study) -> HttpResponse:
    form = ProtocolForm(posted(request), request.FILES or None, initial={"protocol": study.protocol.name})
    if form.is_valid():
        with refusals_on(form):
            if not any(form.cleaned_data.values()):
                raise Refused(_("Choose a protocol, or a file."))
            setup.change_protocol(study, form.chosen_protocol(), request.user)
            return redirect("study-settings", study.slug)
    intro = _("This replaces the study’s guidelines and error types with those of the new protocol.")
    return render_form(request, form, _("Change the protocol"), _("Change the protocol"), intro=intro, study=study)


@study_page(MANAGE)
def study_weights(request: HttpRequest, study: Study) -> HttpResponse:
    if not study.protocol.severities:
        return redirect("study-settings", study.slug)
    form = WeightsForm(study, posted(request), prefix="weight")
    if form.is_valid():
        with refusals_on(form):
            setup.change_weights(study, form.cleaned_data, request.user)
            return redirect("study-settings", study.slug)
    intro = _("Systems are ranked by the sum of these weights in a text. The log records each change.")
    return render_form(request, form, _("Weights of the severities"), _("Save"), intro=intro, study=study)


@allow(MANAGE)  # as only they can make one
@study_page(MANAGE)
@require_POST
def study_delete(request: HttpRequest, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        setup.delete_study(study, request.user)
        messages.success(request, _("“{name}” is deleted.").format(name=study))
    return redirect("studies")


@study_page(MANAGE)
@require_POST
def study_status(request: HttpRequest, study: Study) -> HttpResponse:
    with refusals_as_messages(request):
        setup.set_status(study, request.POST.get("status", ""), request.user)
    return redirect(study)


@study_page(MANAGE)
def error_type_edit(request: HttpRequest, study: Study, pk: int | None = None) -> HttpResponse:
    error_type = get_object_or_404(study.error_types, pk=pk) if pk else ErrorType(study=study)
    form = ErrorTypeForm(posted(request), instance=error_type)
    if form.is_valid():
        setup.save_error_type(form.instance, request.user)
        return redirect("study-settings", study.slug)
    title = _("Edit an error type") if pk else _("Add an error type")
    return render_form(request, form, title, _("Save"), study=study)


@study_page(MANAGE)
@require_POST
def error_type_delete(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    error_type = get_object_or_404(study.error_types, pk=pk)
    with refusals_as_messages(request):
        setup.delete_error_type(error_type, request.user)
    return redirect("study-settings", study.slug)


@study_page(MANAGE)
def event_log(request: HttpRequest, study: Study) -> HttpResponse:
    events = study.events.select_related("actor")
    if request.user.has_perm(MANAGE):  # the installation's own events name the accounts of other studies
        events |= Event.objects.filter(study=None)
    page = paginate(request, search(request, events, "action", "detail", "actor__username"))
    return render(request, "annotation/log.html", {"study": study, "page": page})


@study_page(MANAGE)
def versions(request: HttpRequest, study: Study) -> HttpResponse:
    found = list(study.versions.all())
    submitted = dict(study.tasks.in_results().values_list("version").annotate(Count("pk")))
    changes = [[], *(changes_between(before, after) for before, after in pairwise(found))]
    rows = [
        (version, submitted.get(version.number, 0), changed) for version, changed in zip(found, changes, strict=False)
    ]
    return render(request, "annotation/versions.html", {"study": study, "rows": rows[::-1]})
