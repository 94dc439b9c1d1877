from itertools import groupby

from django.contrib import messages
from django.db.models import Avg, Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from summarization.common.access import RESEARCH, allow, readable
from summarization.common.web import paginate, posted, query, refusals_on, render_form, search
from summarization.forms import PromptForm
from summarization.methods import SLOTS
from summarization.methods.prompts import braced, built_in_prompt
from summarization.models import Step, Summary, System
from summarization.provenance import calls_of, trace
from summarization.runs.notices import temperature_notice
from summarization.systems import current_prompts, edit_prompt, name_of_setting, settings_in_effect, writing_runs


@allow(RESEARCH)
def system_list(request: HttpRequest) -> HttpResponse:
    systems = System.objects.annotate(
        summary_count=Count("summaries"),
        flawed=Count("summaries", filter=Q(summaries__flaw__gt="")),
        mean_words=Avg("summaries__words"),
    )
    page = paginate(request, search(request, systems, "name", "model", "study_slug").order_by("name", "study_slug"))
    return render(request, "summarization/systems.html", {"page": page})


@allow(RESEARCH, in_any_study=True)
def system_detail(request: HttpRequest, pk: int) -> HttpResponse:
    system = get_object_or_404(readable(request.user, System.objects.all()), pk=pk)
    summaries = system.summaries.select_related("book").order_by("book__key")
    summaries = search(request, summaries, "book__key", "book__title")
    settings = {
        name_of_setting(name): value
        for name, value in settings_in_effect(system).items()
        if value not in (None, "") and value is not False and name != "measures_length"
    }
    context = {"system": system, "settings": settings, "page": paginate(request, summaries)}
    context["temperature_notice"] = temperature_notice(list(writing_runs(system)))
    return render(request, "summarization/system.html", context)


@allow(RESEARCH, in_any_study=True)
def summary_detail(request: HttpRequest, pk: int) -> HttpResponse:
    summary = get_object_or_404(readable(request.user, Summary.objects.select_related("book", "system")), pk=pk)
    steps = trace(summary, query(request))
    levels = [list(row) for _level, row in groupby(steps, key=lambda traced: traced.step.level)]
    context = {"summary": summary, "steps": steps, "levels": levels[::-1], "name": query(request)}
    context["has_name"] = any(traced.mentions or traced.lost for traced in steps)
    return render(request, "summarization/summary.html", context)


@allow(RESEARCH, in_any_study=True)
def step_detail(request: HttpRequest, pk: int) -> HttpResponse:
    steps = Step.objects.select_related("summary__book", "summary__system")
    step = get_object_or_404(readable(request.user, steps), pk=pk)
    context = {
        "step": step,
        "sources": step.summary.steps.filter(name__in=step.sources),
        "calls": calls_of(step.summary).filter(step=step.name).order_by("-pk"),
    }
    return render(request, "summarization/step.html", context)


@allow(RESEARCH)
def prompt_list(request: HttpRequest) -> HttpResponse:
    prompts = [(name, text, text != built_in_prompt(name)) for name, text in current_prompts().items()]
    return render(request, "summarization/prompts.html", {"prompts": prompts})


@allow(RESEARCH)
def prompt_edit(request: HttpRequest, name: str) -> HttpResponse:
    if name not in SLOTS:
        raise Http404
    form = PromptForm(posted(request), initial={"template": current_prompts()[name]})
    if form.is_valid():
        with refusals_on(form):
            edit_prompt(name, form.cleaned_data["template"])
            messages.success(request, _("Saved. New systems use this prompt; existing systems keep their own."))
            return redirect("prompts")
    title = _("The {name} prompt").format(name=name)
    intro = _("Keep these slots, which Plothole fills in for each call: {slots}.").format(slots=braced(SLOTS[name]))
    return render_form(request, form, title, _("Save"), intro=intro)
