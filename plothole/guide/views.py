from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotation.assignment import starting
from annotation.crowd.starting import open_fitting_entry
from annotation.models import Study
from annotation.planning.loading import assignable
from annotation.studies import setup, sources
from annotation.studies.members import add_members
from annotation.views.access import study_page
from plothole.accounts.views import invite_listed
from plothole.exchange import uploads
from plothole.guide.forms import NewStudyForm, StartForm
from summarization.common import repeats
from summarization.common.access import ANNOTATE, MANAGE, allow
from summarization.common.web import posted, refusals_on
from summarization.errors import Refused

_ANNOTATOR = ["annotator"]


@allow(MANAGE)
def new_study(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request.user, posted(request), request.FILES or None)
    if form.is_valid():
        draft = setup.draft_study(form.cleaned_data["name"])
        draft.language = form.cleaned_data["language"]
        setup.give_protocol(draft, form.chosen_protocol())
        with refusals_on(form):
            study = setup.create_with_systems(draft, form.cleaned_data["systems"], request.user)
            if files := form.cleaned_data.get("uploads"):
                kept = uploads.keep([(file.name, file.read()) for file in files], request.user)
                return redirect(reverse("study-import", args=[study.slug], query={"kept": kept}))
            return redirect(study)
    return render(request, "guide/new_study.html", {"form": form})


@study_page(MANAGE)
@never_cache
def start(request: HttpRequest, study: Study) -> HttpResponse:
    form = StartForm(study, posted(request))
    if form.is_valid():
        with refusals_on(form):
            if form.is_for_a_crowd:
                return _start_with_a_crowd(request, study, form)
            if form.is_for_oneself:
                return _start_with_oneself(request, study, form)
            return _start_with_a_team(request, study, form)
    design = starting.design_to_start(study)
    context = {
        "study": study,
        "form": form,
        "summaries": assignable(study).count(),
        "hours": starting.hours_for_everything(study, design),
        "takes_a_budget": starting.takes_a_budget(study),
        "is_for_other_tasks": starting.is_for_other_tasks(study),
        "by_hand": starting.needs_assigning_by_hand(study),
        "sourceless": sources.count_missing_sources(study),
    }
    return render(request, "guide/start.html", context)


def _start_with_a_crowd(request: HttpRequest, study: Study, form: StartForm) -> HttpResponse:
    _start(request, study, form, is_alone=False)
    open_fitting_entry(study, request.user)
    return redirect("study-crowd", study.slug)


def _start_with_oneself(request: HttpRequest, study: Study, form: StartForm) -> HttpResponse:
    if not request.user.has_perm(ANNOTATE):
        raise Refused(_("Your account is not an annotator’s. Enter your own name in the list to get that role."))
    colleagues = study.members.exclude(user=request.user.pk)
    _start(request, study, form, is_alone=not colleagues.exists())
    add_members(study, [request.user], request.user)
    return redirect("tasks")


def _start_with_a_team(request: HttpRequest, study: Study, form: StartForm) -> HttpResponse:
    if not repeats.is_repeat(request):
        listed = form.checked_people(_ANNOTATOR, study, request.user)
        names = {person.username for person in listed}
        names.update(study.members.values_list("user__username", flat=True))
        by_hand = starting.needs_assigning_by_hand(study)
        _start(request, study, form, is_alone=len(names) < 2, by_hand=by_hand)
    return invite_listed(request, form, _ANNOTATOR, study)


def _start(request: HttpRequest, study: Study, form: StartForm, *, is_alone: bool, by_hand: bool = False) -> None:
    hours = form.cleaned_data.get("hours")
    sample = starting.start_annotation(study, hours, request.user, is_alone=is_alone, by_hand=by_hand)
    if by_hand:
        done = _("The study is open. Next, give each person the texts in their language: Assign → Assign by hand.")
    else:
        done = _("The study is open. Annotators take their tasks from the pool.")
    messages.success(request, done)
    if sample:
        drawn = _(
            "Your budget covers a random sample of {books:,} of the {total:,} books, which takes about {hours:,.1f} "
            "hours. The page Assign → Random sample shows how small a difference it can find."
        )
        messages.success(request, drawn.format(books=len(sample.books), total=sample.population, hours=sample.hours))
