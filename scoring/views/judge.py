"""The workbench: starting and trying judges, and what can be done with each."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.large_changes import is_large
from annotation.models import Rater, Study
from annotation.models.tasks import task_counts
from annotation.studies import parts
from annotation.studies.contents import systems_on_offer
from annotation.studies.forms import SplitForm
from annotation.studies.setup import create_with_systems, draft_study, protocol_today
from annotation.views.access import study_page
from scoring.analysis.calibrations import ALL_BOOKS
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import group, system_score
from scoring.judge import managing, starting
from scoring.judge.calibration import calibrate, stale_judges
from scoring.judge.followers import at_threshold
from scoring.judge.forms import JudgeForm, StudyForJudgingForm, ThresholdForm, settings_of
from scoring.judge.kinds import KINDS
from scoring.judge.prompting import built_in_template
from scoring.judge.trial import try_judge
from scoring.models import Judge
from scoring.results.trial import judged_text
from summarization.common.access import RESEARCH, allow
from summarization.common.processes import run_apart
from summarization.common.web import posted, query, refusals_as_messages, refusals_on
from summarization.models import Provider, System


@allow(RESEARCH)
def choose_study(request: HttpRequest) -> HttpResponse:
    system = _chosen(request, System.objects.all())
    initial = {"systems": [system], "name": system.name} if system else {}
    form = StudyForJudgingForm(posted(request), initial=initial)
    if form.is_valid():
        with refusals_on(form):
            draft = draft_study(form.cleaned_data["name"])
            study = create_with_systems(draft, form.cleaned_data["systems"], request.user)
            return redirect("judge", study.slug)
    studies = Study.objects.all() if system and system.is_sample else Study.objects.filter(is_sample=False)
    return render(request, "scoring/choose_study.html", {"form": form, "system": system, "studies": studies})


@study_page(RESEARCH)
def judge(request: HttpRequest, study: Study) -> HttpResponse:
    form = JudgeForm(study, request.user, posted(request), initial=_initial(request, study))
    context: dict[str, Any] = {}
    if "edit" in request.POST and request.POST.get("mode") in KINDS:
        typed = {name: form[name].value() for name in form.fields}
        template = built_in_template(protocol_today(study), study.language, typed["mode"])
        form = JudgeForm(study, request.user, initial=typed | {"template": template})
    elif form.is_valid():
        with refusals_on(form):
            if "try" in request.POST:
                trial = try_judge(study, form.order())
                context = {"trial": trial, "stretches": judged_text(trial.summary, trial.judgement)}
            elif "start" in request.POST:
                return _start(request, study, form.order())
            else:
                plan = starting.plan_judging(study, form.order(), request.user, dry_run=True)
                context = {"estimates": plan.estimates, "notes": plan.notes}
    context |= {
        "study": study,
        "form": form,
        "has_models": Provider.objects.exists(),
        "has_annotators": _has_annotators(study),
        "runs": _with_counts(study.judges).order_by("is_hidden", "pk"),
        "stale_judges": stale_judges(study),
        "split_form": SplitForm(initial={"seed": study.seed}, prefix="split"),
        "parts": parts.books_by_part(study),
    }
    return render(request, "scoring/judge.html", context)


@study_page(RESEARCH)
@require_POST
def split(request: HttpRequest, study: Study) -> HttpResponse:
    form = SplitForm(request.POST, prefix="split")
    if form.is_valid():
        with refusals_as_messages(request):
            parts.split_books(study, form.cleaned_data["seed"], form.cleaned_data["dev_share"] / 100, request.user)
            messages.success(
                request,
                _("The books are split. Work on your prompt with the dev part, and report results on the test part."),
            )
    else:
        messages.error(request, _("Give a share from 1 to 99 percent, and a whole number as the seed."))
    return redirect("judge", study.slug)


@study_page(RESEARCH)
def detail(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    rater = get_object_or_404(_with_counts(study.judges), pk=pk)
    form = ThresholdForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            found = run_apart(partial(at_threshold, rater, form.cleaned_data["threshold"]), is_long=is_large(study))
            messages.success(request, _("The judge “{judge}” uses this threshold.").format(judge=found))
            return redirect("judge-detail", study.slug, found.pk)
    readings = load_readings(study, with_types=False, rater=rater)
    scores = [(system, system_score(own)) for (system, _who), own in group(readings).items()]
    origin = rater
    while hasattr(origin, "grader") and origin.grader.source:
        origin = origin.grader.source
    stale = stale_judges(study)
    context = {
        "study": study,
        "rater": rater,
        "form": form,
        "scores": sorted(scores, key=lambda row: row[1].value or 0, reverse=True),
        "origin": origin,
        "has_annotators": _has_annotators(study),
        "has_read_test": any(parts.part_of(study, reading.book) == "test" for reading in readings),
        "runs": managing.runs_of(rater),
        "followers": rater.followers.select_related("rater"),
        "why_kept": managing.why_kept(rater),
        "stale_judges": stale,
        "why_stale": stale.get(rater),
    }
    return render(request, "scoring/judge_detail.html", context)


@study_page(RESEARCH)
@require_POST
def calibrate_judge(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    rater = get_object_or_404(study.judges, pk=pk)
    with refusals_as_messages(request):
        part = ALL_BOOKS if "all" in request.POST else ""
        rater, message = run_apart(partial(calibrate, rater, request.user, part), is_long=is_large(study))
        messages.success(request, message)
    return redirect("judge-detail", study.slug, rater.pk)


@study_page(RESEARCH)
@require_POST
def hide(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    managing.hide_judge(get_object_or_404(study.judges, pk=pk), request.user, hidden="show" not in request.POST)
    return redirect("judge-detail", study.slug, pk)


@study_page(RESEARCH)
@require_POST
def delete(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    rater = get_object_or_404(study.judges, pk=pk)
    with refusals_as_messages(request):
        managing.delete_judge(rater, request.user)
        message = _("“{judge}” is deleted. Its runs and calls are kept as a record of the cost.")
        messages.success(request, message.format(judge=rater))
    return redirect("judge", study.slug)


def _start(request: HttpRequest, study: Study, order: starting.Order) -> HttpResponse:
    plan = starting.queue_judging(study, order, request.user)
    for note in plan.notes:
        messages.warning(request, note)
    return redirect("judge-detail", study.slug, plan.definition.judge.rater.pk)


def _initial(request: HttpRequest, study: Study) -> dict[str, Any]:
    if earlier := Judge.objects.filter(rater__study=study, rater__name=query(request, "from")).first():
        settings = settings_of(earlier)
        if settings["provider"] is None and request.method == "GET":
            warning = _("This judge’s model, {model}, is not on the Models page, so another model is selected below.")
            messages.warning(request, warning.format(model=earlier.model))
        return settings
    system = _chosen(request, systems_on_offer(study, request.user))
    return {"systems": [system] if system else study.systems.all()}


def _chosen(request: HttpRequest, systems: QuerySet[System]) -> System | None:
    pk = query(request, "system")
    return systems.filter(pk=pk).first() if pk.isdecimal() else None


def _has_annotators(study: Study) -> bool:
    """Without their readings, a judge has no report card and cannot be calibrated."""
    return study.tasks.readings().exclude(rater__source=Rater.Source.JUDGE).exists()


def _with_counts(judges: QuerySet[Rater]) -> QuerySet[Rater]:
    read = Count("tasks", distinct=True, filter=task_counts("tasks__"))
    return judges.select_related("judge", "grader__source").annotate(read=read, failed=Count("tasks__failed_sentences"))
