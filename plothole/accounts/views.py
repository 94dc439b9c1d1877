from typing import cast

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.models import Study
from annotation.views.access import study_page
from plothole.accounts import links, people, throttle
from plothole.accounts.forms import InviteForm, JoinForm, PersonForm
from plothole.accounts.models import User
from plothole.accounts.name_lists import parse_people, repeated_addresses
from summarization.common import repeats
from summarization.common.access import MANAGE, allow
from summarization.common.web import paginate, posted, query, refusals_on, render_form, search, site_address


@login_not_required
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses the link up, because mail scanners open every link that they see."""
    submission = repeats.secret_of(request, "join")
    link = links.find_link(token, submission)
    if link is None:
        return render(request, "accounts/join.html", status=410)
    form = JoinForm(posted(request), needs_password=link.needs_password)
    if form.is_valid():
        with refusals_on(form):
            login(request, links.use_link(link, form.cleaned_data.get("password", ""), submission))
            throttle.forgive(link.user.username)
            return redirect("home")
    return render(request, "accounts/join.html", {"form": form, "person": link.user})


def password(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if user.is_worker:
        raise PermissionDenied
    form = (PasswordChangeForm if user.has_usable_password() else SetPasswordForm)(user, posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is set. Other browsers are signed out."))
        return redirect("home")
    intro = _("You sign in as {name}.").format(name=user.username)
    return render_form(request, form, _("Your password"), _("Set the password"), intro=intro)


@allow(MANAGE)
def person_list(request: HttpRequest) -> HttpResponse:
    accounts = User.objects.filter(is_worker=False).prefetch_related("study_roles__study")
    page = paginate(request, search(request, accounts, "username", "name", "email"))
    return render(request, "accounts/people.html", {"page": page})


@allow(MANAGE)
@never_cache
def invite(request: HttpRequest) -> HttpResponse:
    form = InviteForm(posted(request), initial={"study": query(request, "study")})
    if form.is_valid():
        with refusals_on(form):
            return invite_listed(request, form, form.cleaned_data["roles"], form.cleaned_data["study"])
    return render_form(request, form, _("Invite people"), _("Make the links"))


@study_page(MANAGE)
@never_cache
def study_invite(request: HttpRequest, study: Study) -> HttpResponse:
    initial = {"roles": ["admin", "researcher"]} if "to-run-it" in request.GET else {}
    form = InviteForm(posted(request), initial=initial)
    del form.fields["study"]
    if form.is_valid():
        with refusals_on(form):
            return invite_listed(request, form, form.cleaned_data["roles"], study)
    title = _("Invite people to {study}").format(study=study)
    intro = _("The roles apply in this study only. They open no other study.")
    return render_form(request, form, title, _("Make the links"), intro=intro, study=study)


def invite_listed(request: HttpRequest, form: InviteForm, roles: list[str], study: Study | None) -> HttpResponse:
    names = form.cleaned_data["people"]
    seed = repeats.secret_of(request, "links")
    if repeats.is_repeat(request):
        users = User.objects.filter(username__in=[person.username for person in parse_people(names)])
        invitations = people.recall(users, seed, site_address(request))
    else:
        listed = form.checked_people(roles, study, request.user)
        invitations = people.invite(listed, roles, study, request.user, seed=seed)
        people.deliver(invitations, site_address(request), study)
    for address in repeated_addresses(names):
        warning = _("{address} is in the list more than once, and has one account.")
        messages.warning(request, warning.format(address=address))
    return _show_links(request, invitations, study)


@allow(MANAGE)
def person_edit(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk, is_worker=False)
    form = PersonForm(posted(request), instance=person)
    if form.is_valid():
        with refusals_on(form):
            people.update_person(person, form.changed_data, request.user)
            messages.success(request, _("Saved {name}.").format(name=person))
            return redirect("people")
    return render_form(request, form, person.username, _("Save"))


@allow(MANAGE)
@never_cache
@require_POST
def person_link(request: HttpRequest, pk: int) -> HttpResponse:
    person = get_object_or_404(User, pk=pk, is_active=True, is_worker=False)
    seed = repeats.secret_of(request, "links")
    if repeats.is_repeat(request):
        return _show_links(request, people.recall([person], seed, site_address(request)))
    invitations = [people.reset_password(person, request.user, seed=seed)]
    if person == request.user:
        update_session_auth_hash(request, person)
    people.deliver(invitations, site_address(request))
    return _show_links(request, invitations)


def _show_links(request: HttpRequest, invitations: list[people.Invitation], study: Study | None = None) -> HttpResponse:
    has_links = any(invitation.link for invitation in invitations)
    context = {"invitations": invitations, "has_links": has_links, "study": study}
    return repeats.showing_a_secret(render(request, "accounts/links.html", context))
