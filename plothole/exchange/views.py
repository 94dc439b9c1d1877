from tempfile import SpooledTemporaryFile
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotation.events import Person
from annotation.models import Study
from annotation.studies import draft_study
from annotation.views.access import study_page
from plothole.accounts.views import site_address
from plothole.exchange import tokens, uploads
from plothole.exchange.exports import export, extension_of
from plothole.exchange.exports.table import TABLES
from plothole.exchange.forms import ExportForm, ImportForm
from plothole.exchange.imports.files import read_files
from plothole.exchange.imports.loading import load
from summarization.access import MANAGE, RESEARCH, allow
from summarization.errors import Refused
from summarization.web import posted, query, refusals_as_messages, refusals_on

_CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}


@study_page(RESEARCH, MANAGE)
@never_cache
def export_page(request: HttpRequest, study: Study) -> HttpResponseBase:
    is_admin = request.user.has_perm(MANAGE)
    form = ExportForm(study, request.GET if "table" in request.GET else None)
    if form.is_bound:
        with refusals_as_messages(request):
            return _download(form, request.user, is_admin=is_admin)
    context = {
        "study": study,
        "form": form,
        "site": site_address(request),
        "tables": [table for table in TABLES.values() if is_admin or not table.admins_only],
        "tokens": _own_tokens(request, study).select_related("owner").order_by("pk"),
    }
    return render(request, "exchange/export.html", context, status=400 if form.is_bound else 200)


@login_not_required
@never_cache
@require_GET
def live_export(request: HttpRequest, slug: str, table: str, kind: str) -> HttpResponseBase:
    token = tokens.find_token(query(request, "token"), slug)
    if token is None:
        return HttpResponse("The token is wrong, or was revoked.", "text/plain", status=403)
    try:
        return _download(ExportForm(token.study, request.GET.dict() | {"table": table, "format": kind}), token.owner)
    except Refused as refusal:
        return HttpResponse(str(refusal), "text/plain; charset=utf-8", status=400)


@study_page(RESEARCH)
@never_cache
@require_POST
def token_new(request: HttpRequest, study: Study) -> HttpResponse:
    path = reverse(
        "live-export", args=[study.slug, "annotations", "csv"], query={"token": tokens.make_token(study, request.user)}
    )
    return render(request, "exchange/token.html", {"study": study, "address": site_address(request) + path})


@study_page(RESEARCH, MANAGE)
@require_POST
def token_revoke(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    tokens.revoke_token(get_object_or_404(_own_tokens(request, study), pk=pk), request.user)
    messages.success(request, "The token is revoked.")
    return redirect("export", study.slug)


@allow(RESEARCH)
def import_page(request: HttpRequest) -> HttpResponse:
    real = Study.objects.filter(is_sample=False)
    initial = {"study": query(request, "study") or (real[0].slug if real.count() == 1 else "")}
    form = ImportForm(posted(request), request.FILES or None, initial=initial)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        data = form.cleaned_data
        fresh = [(file.name, file.read()) for file in data["uploads"]]
        kept = uploads.keep(fresh, request.user) if fresh else data["kept"]
        form.data = request.POST.dict() | {"kept": kept}
        with refusals_on(form):
            files = fresh or uploads.fetch(kept, request.user)
            context["files"] = names = ", ".join(name for name, _ in files)
            study = data["study"] or draft_study(data["new_study"] or "Main study")
            batch, confirmed = read_files(files, form.options()), "confirm" in request.POST and not fresh
            if data["new_study"]:
                batch.study.pop("name", None)
            report = load(batch, study, names, request.user, preview=not confirmed)
            if confirmed:
                uploads.discard(kept)
                messages.success(request, " ".join([f"Imported {report}.", *report.notes]))
                return redirect(study)
            context |= {"report": report, "into": study.name, "is_new": not data["study"]}
            context |= {"summaries": batch.summaries[:5], "annotations": batch.annotations[:5]}
    return render(request, "exchange/import.html", context)


def _download(form: ExportForm, actor: Person, *, is_admin: bool = False) -> FileResponse:
    if not form.is_valid():
        raise Refused(*(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    name, kind = form.cleaned_data["table"], form.cleaned_data["format"] or "csv"
    if not is_admin and (form.cleaned_data["names"] or (name in TABLES and TABLES[name].admins_only)):
        raise PermissionDenied
    # Written whole first, so that a failure is an error and never a short file. The response closes it.
    file = SpooledTemporaryFile(max_size=1_000_000)  # noqa: SIM115
    export(file, name, kind, form.selection(), actor)
    file.seek(0)
    extension = extension_of(name, kind)
    filename = f"{form.study.slug}-{name}.{extension}"
    return FileResponse(file, as_attachment=True, filename=filename, content_type=_CONTENT_TYPES.get(extension))


def _own_tokens(request: HttpRequest, study: Study) -> Any:
    """An admin may revoke anyone's."""
    return (
        study.export_tokens.all()
        if request.user.has_perm(MANAGE)
        else study.export_tokens.filter(owner=request.user.pk)
    )
