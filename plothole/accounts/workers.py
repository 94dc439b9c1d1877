"""The page behind a study's entry link, which signs a crowd worker in without a password."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotation.crowd.entry import Arrival, enter, why_no_entry
from annotation.crowd.forms import EntryForm, ReturnForm
from annotation.crowd.ids import bare_id, id_in_link
from annotation.crowd.return_codes import find_returning
from annotation.crowd.workers import exit_link
from annotation.models import Crowd, Worker
from plothole.accounts import throttle
from summarization.common.repeats import secret_of
from summarization.common.web import query, refusals_on
from summarization.errors import Refused


@login_not_required
@never_cache
def entry(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST makes a worker, because mail scanners open every link that they see."""
    crowd = Crowd.objects.select_related("study").filter(token=token).first()
    if crowd is None:
        return render(request, "crowd/entry.html", status=410)
    is_from_prolific = "PROLIFIC_PID" in request.GET
    given_id = id_in_link(query(request, "PROLIFIC_PID") or query(request, "id"))
    # On a shared computer the session may be the previous worker's, so it takes their id too.
    own = crowd.workers.filter(rater__user=request.user.pk or 0).first()
    typed_id = bare_id(request.POST.get("outside_id") or request.POST.get("back-outside_id", ""))
    if own and (given_id or typed_id) == bare_id(own.outside_id):
        return redirect("worker")
    if "decline" in request.POST:
        link = exit_link(crowd.no_consent_code, is_from_prolific=is_from_prolific)
        return render(request, "crowd/declined.html", {"code": crowd.no_consent_code, "exit": link})

    consent = crowd.consent
    initial = {"outside_id": given_id, "consent_version": consent.version}
    agreed = request.POST.copy() if "agree" in request.POST else None
    form = EntryForm(crowd, agreed, initial=initial, is_from_prolific=is_from_prolific)
    back = ReturnForm(request.POST if "return" in request.POST else None, initial=initial, prefix="back")
    back.fields["code"].required = own is None
    has_account = request.user.is_authenticated and not request.user.is_worker
    address = request.META.get("REMOTE_ADDR", "")[:64]
    if form.is_valid() and not has_account:
        with refusals_on(form):
            submission = secret_of(request, "entry")
            outside_id, version = form.cleaned_data["outside_id"], form.cleaned_data["consent_version"]
            prolific_study = id_in_link(query(request, "STUDY_ID"))
            arrival = Arrival(outside_id, is_from_prolific, version, form.answers, address, submission, prolific_study)
            return _sign_in(request, enter(crowd, arrival))
        # A refused form is shown with today's text, so it must carry today's version.
        form.data["consent_version"] = consent.version
    if back.is_valid() and not has_account:
        with refusals_on(back):
            return _sign_in(request, _come_back(crowd, address, **back.cleaned_data))
    context = {"crowd": crowd, "consent": consent, "form": form, "back": back, "has_account": has_account}
    return render(request, "crowd/entry.html", context | {"refusal": why_no_entry(crowd), "is_in_use": bool(own)})


def _come_back(crowd: Crowd, address: str, outside_id: str, code: str) -> Worker:
    name = salted_hmac("plothole.attempt", f"{crowd.pk} {outside_id}", algorithm="sha256").hexdigest()
    if not throttle.admit_attempt(name, address):
        raise Refused(_("Too many attempts. Wait 15 minutes."))
    worker = find_returning(crowd, outside_id, code)
    throttle.forgive(name)
    return worker


def _sign_in(request: HttpRequest, worker: Worker) -> HttpResponse:
    login(request, worker.rater.user)
    return redirect("worker")
