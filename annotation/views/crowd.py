"""An admin's page on the entry link, and a worker's own page."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.crowd import entry, return_codes, shares, workers
from annotation.crowd.forms import CrowdForm
from annotation.desk import queue
from annotation.models import Crowd, Study, Task, Worker
from annotation.models.tasks import task_is_done
from annotation.views.access import study_page
from summarization.common import repeats
from summarization.common.access import MANAGE
from summarization.common.web import paginate, posted, search, site_address

PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}"
_SWITCHES = {"on": entry.open_entry, "off": entry.close_entry, "replace": entry.replace_link}


@study_page(MANAGE)
def crowd_page(request: HttpRequest, study: Study) -> HttpResponse:
    if switch := _SWITCHES.get(request.POST.get("link", "")):
        switch(study, request.user)
        return redirect("study-crowd", study.slug)
    crowd = Crowd.objects.filter(study=study).first()
    if crowd is None:
        return render(request, "crowd/manage.html", {"study": study})
    form = CrowdForm(posted(request), instance=crowd, initial={"consent_text": crowd.consent.text})
    if form.is_valid():
        entry.save_crowd(crowd, form.cleaned_data["consent_text"], form.changed_data, request.user)
        messages.success(request, _("Saved."))
        return redirect("study-crowd", study.slug)
    is_done = Q(rater__tasks__purpose=Task.Purpose.WORK) & task_is_done("rater__tasks__")
    rows = crowd.workers.select_related("rater", "consent").annotate(done=Count("rater__tasks", filter=is_done))
    page = paginate(request, search(request, rows, "outside_id", "rater__name").order_by("-pk"))
    share = shares.share_of(crowd)
    context = {
        "study": study,
        "crowd": crowd,
        "form": form,
        "link": site_address(request) + crowd.get_absolute_url(),
        "prolific_query": PROLIFIC_QUERY,
        "places": shares.places_left(crowd),
        "share": share,
        "fair_reward": shares.pay_for(study, share),
        "missing": entry.what_is_missing(study),
        "short_shares": entry.on_short_shares(crowd),
        "refusal": entry.why_no_entry(crowd),
        "page": page,
        "has_answers": any(worker.answers for worker in page),
    }
    return render(request, "crowd/manage.html", context)


@study_page(MANAGE)
@never_cache
@require_POST
def worker_code(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    worker = get_object_or_404(Worker, crowd__study=study, pk=pk)
    if not repeats.is_repeat(request):
        return_codes.renew_return_code(worker, request.user)
    context = {"study": study, "worker": worker, "code": return_codes.return_code(worker)}
    context["link"] = site_address(request) + worker.crowd.get_absolute_url()
    return repeats.showing_a_secret(render(request, "crowd/code.html", context))


@never_cache
def worker_home(request: HttpRequest) -> HttpResponse:
    everyone = Worker.objects.select_related("crowd", "rater__study", "rater__user")
    worker = get_object_or_404(everyone, rater__user=request.user.pk)
    study = worker.rater.study
    if "give-up" in request.POST:
        workers.leave(worker)
        return redirect("worker")
    if request.method == "POST":
        if task := workers.next_task_for(worker):
            return redirect(task)
        return redirect("worker") if worker.outcome else redirect(f"{request.path}?waiting=1")
    workers.update_outcome(worker)
    tasks = queue.own_tasks(request.user).select_related("summary").defer("draft")
    done = workers.tasks_done(worker)
    is_cut_short = study.status != Study.Status.OPEN and done < worker.tasks_wanted
    context = {
        "worker": worker,
        "study": study,
        "done": done,
        "has_to_wait": is_cut_short or bool(request.GET.get("waiting")),
        "total": workers.tasks_in_all(worker),
        "has_worked": workers.has_done_real_work(worker),
        "may_go_on": workers.may_go_on(worker),
        "is_new": not worker.rater.tasks.exclude(status=Task.Status.ASSIGNED).exists(),
        "next": queue.next_task(request.user),
        "with_feedback": tasks.exclude(feedback=None),
        "news": queue.with_unread_feedback(tasks),
        "practice": tasks.done().filter(purpose=Task.Purpose.PRACTICE),
        "return_code": return_codes.return_code(worker),
        "types": study.error_types.all(),
        "protocol": study.protocol,
        "code": worker.code,
        "exit": workers.exit_link(worker.code, is_from_prolific=worker.is_from_prolific),
    }
    return render(request, "crowd/worker.html", context)
