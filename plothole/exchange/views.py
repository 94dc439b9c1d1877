import uuid
from functools import partial
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, HttpRequest, HttpResponse, QueryDict, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header, urlencode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotation.assignment.starting import has_started
from annotation.large_changes import is_large
from annotation.models import Study
from annotation.studies.labels import label_selects
from annotation.views.access import study_page
from plothole.exchange import tokens, uploads
from plothole.exchange.exports import BUNDLE, REPORT, export_whole, extension_of, is_for_admins, log_export
from plothole.exchange.exports.bundle import stream_bundle
from plothole.exchange.exports.table import TABLES
from plothole.exchange.forms import ExportForm, ImportForm, StudyImportForm, VerdictsForm
from plothole.exchange.imports.loading import Report
from plothole.exchange.imports.verdicts import import_verdicts
from scoring.judge.calibration import stale_judges
from scoring.results.languages import with_language_names
from summarization.common import repeats
from summarization.common.access import MANAGE, RESEARCH, Person, allow
from summarization.common.processes import run_apart
from summarization.common.web import posted, query, refusals_as_messages, refusals_on, site_address
from summarization.errors import Refused

_CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}


@study_page(RESEARCH, MANAGE)
@never_cache
def export_page(request: HttpRequest, study: Study) -> HttpResponseBase:
    is_admin = request.user.has_perm(MANAGE, study)
    form = ExportForm(study, request.GET if "table" in request.GET else None)
    if form.is_bound:
        with refusals_as_messages(request):
            return _download(form, request.user, is_admin=is_admin)
    context = {
        "study": study,
        "form": form,
        "label_selects": with_language_names(label_selects(study)),
        "stale_judges": stale_judges(study),
        "site": site_address(request),
        "tables": [table for table in TABLES.values() if table.is_used(study) and (is_admin or not table.admins_only)],
        "tokens": tokens.tokens_of(study, request.user).select_related("owner").order_by("pk"),
    }
    return render(request, "exchange/export.html", context, status=400 if form.is_bound else 200)


@login_not_required
@never_cache
@require_GET
def live_export(request: HttpRequest, slug: str, table: str, kind: str) -> HttpResponseBase:
    token = tokens.find_token(query(request, "token"), slug)
    if token is None:
        return HttpResponse(_("The token is wrong, or was revoked."), "text/plain; charset=utf-8", status=403)
    asked = request.GET.copy()
    asked["table"], asked["format"] = table, kind
    try:
        return _download(ExportForm(token.study, asked), token.owner)
    except Refused as refusal:
        return HttpResponse(str(refusal), "text/plain; charset=utf-8", status=400)


@study_page(RESEARCH)
@never_cache
@require_POST
def token_new(request: HttpRequest, study: Study) -> HttpResponse:
    secret = repeats.secret_of(request, "token")
    if not repeats.is_repeat(request):
        tokens.make_token(study, request.user, secret)
    elif not tokens.find_token(secret, study.slug):
        messages.warning(request, _("That token was revoked."))
        return redirect("export", study.slug)
    path = reverse("live-export", args=[study.slug, "annotations", "csv"], query={"token": secret})
    context = {"study": study, "address": site_address(request) + path}
    return repeats.showing_a_secret(render(request, "exchange/token.html", context))


@study_page(RESEARCH, MANAGE)
@require_POST
def token_revoke(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    tokens.revoke_token(get_object_or_404(tokens.tokens_of(study, request.user), pk=pk), request.user)
    messages.success(request, _("The token is revoked."))
    return redirect("export", study.slug)


@allow(RESEARCH)
def import_page(request: HttpRequest) -> HttpResponse:
    initial = {"study": query(request, "study")}
    form = ImportForm(posted(request), request.FILES or None, initial=initial)
    return _import(request, form, layout="base.html")


@study_page(RESEARCH)
def study_import_page(request: HttpRequest, study: Study) -> HttpResponse:
    answers = posted(request)
    if answers is None and "kept" in request.GET:  # the files came with the form that made the study
        answers = QueryDict(urlencode({"kept": query(request, "kept")}))
    form = StudyImportForm(study, answers, request.FILES or None)
    return _import(request, form, layout="annotation/study.html", study=study)


def _import(request: HttpRequest, form: ImportForm, **context: Any) -> HttpResponse:
    context["form"] = form
    if form.is_valid():
        data = form.cleaned_data
        kept = data["kept"]
        if data["uploads"]:
            kept = uploads.keep([(file.name, file.read()) for file in data["uploads"]], request.user)
        answers = cast(QueryDict, form.data).copy()
        answers["kept"] = str(kept or "")
        form.data = answers
        is_confirmed = "confirm" in request.POST and not data["uploads"]  # new files are previewed first
        if is_confirmed and request.POST["confirm"] not in ("", form.fingerprint()):
            is_confirmed = False
            warning = _("The settings changed after the preview, so nothing was imported. Check the new preview.")
            messages.warning(request, warning)
        with refusals_on(form):
            context["files"] = uploads.names_of(kept, request.user)
            outcome = _import_kept(form, kept, request.user, preview=not is_confirmed)
            if is_confirmed:
                messages.success(request, " ".join([_imported(outcome.report), *outcome.report.notes]))
                return _after_import(outcome.study, request.user)
            context |= {"report": outcome.report, "into": outcome.study.name, "is_new": not form.chosen_study()}
    return render(request, "exchange/import.html", context)


def _after_import(study: Study, person: Person) -> HttpResponse:
    """Summaries that nobody has read need annotators next."""
    is_untouched = not study.tasks.exists() and not has_started(study)
    if is_untouched and person.has_perm(MANAGE, study):
        return redirect("study-start", study.slug)
    return redirect(study)


def _import_kept(form: ImportForm, kept: uuid.UUID, owner: Person, *, preview: bool) -> uploads.Outcome:
    new_name = form.cleaned_data.get("new_study", "")
    try:
        outcome = uploads.import_kept(kept, form.options(), form.chosen_study(), new_name, owner, preview=preview)
    except uploads.NotImported as refusal:
        form.ask(refusal.questions)
        raise
    form.ask(outcome.questions)
    return outcome


@study_page(RESEARCH)
def verdicts_page(request: HttpRequest, study: Study) -> HttpResponse:
    form = VerdictsForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            file = form.cleaned_data["file"]
            store = partial(import_verdicts, study, file.name, file.read(), form.options(), request.user)
            judge, report = run_apart(store, is_long=is_large(study))
            messages.success(request, _imported(report))
            for note in report.notes:
                messages.warning(request, note)
            return redirect("judge-detail", study.slug, judge.pk)
    return render(request, "exchange/verdicts.html", {"study": study, "form": form})


def _imported(report: Report) -> str:
    return _("Imported {counts}.").format(counts=report) if report.added else _("Imported nothing new.")


def _download(form: ExportForm, actor: Person | None, *, is_admin: bool = False) -> HttpResponseBase:
    if not form.is_valid():
        raise Refused(*(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    name, kind = form.cleaned_data["table"], form.cleaned_data["format"] or "csv"
    if name == REPORT:
        kind = form.cleaned_data["report_format"] or "md"
    selection = form.selection()
    if is_for_admins(name, selection) and not is_admin:
        raise PermissionDenied
    extension = extension_of(name, kind)
    stem = "-".join(filter(None, [form.study.slug, name, selection.books.part]))
    filename = f"{stem}.{extension}"
    if name == BUNDLE:
        pieces = stream_bundle(selection)
        log_export(name, kind, selection, actor)
        headers = {"Content-Disposition": content_disposition_header(True, filename) or "", "X-Accel-Buffering": "no"}
        return StreamingHttpResponse(pieces, content_type="application/zip", headers=headers)
    file = export_whole(name, kind, selection)  # the response closes it
    log_export(name, kind, selection, actor)
    return FileResponse(file, as_attachment=True, filename=filename, content_type=_CONTENT_TYPES.get(extension))
