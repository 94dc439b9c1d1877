from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST
from django.views.i18n import JavaScriptCatalog

from annotation.desk.queue import next_task
from annotation.models.studies import studies_of
from plothole.sample import remove_sample
from summarization.common.access import ANNOTATE, MANAGE, RESEARCH, allow, may_use_library


def home(request: HttpRequest) -> HttpResponse:
    """Each role lands on its next step. The sample's tasks can wait."""
    user = request.user
    studies = studies_of(user, MANAGE, RESEARCH)
    runs_studies = studies.exists() or may_use_library(user)
    if user.has_perm(ANNOTATE):
        task = next_task(user)
        if not runs_studies or (task and not task.study.is_sample):
            return redirect("tasks")
    if not may_use_library(user) and studies.count() == 1:
        return redirect(studies.get())
    return redirect("studies")


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    return JsonResponse({"status": "ok"})


@login_not_required
@cache_control(private=True, max_age=3600)
def script_catalog(request: HttpRequest) -> HttpResponseBase:
    """Pages put their language into its address, so that a browser keeps one for each."""
    return JavaScriptCatalog.as_view(packages=["plothole"])(request)


@allow(MANAGE)
@require_POST
def sample_remove(request: HttpRequest) -> HttpResponse:
    remove_sample(request.user)
    messages.success(request, _("The sample study is gone, and will not come back."))
    return redirect("studies")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    is_signing_in = request.resolver_match and request.resolver_match.url_name in ("join", "sign-in", "crowd-entry")
    if is_signing_in and request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST:
        return redirect("home")  # the first click of two signed them in, which changed the token
    return render(request, "403.html", {"stale_form": True}, status=403)
