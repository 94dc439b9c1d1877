from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from summarization.common.access import MANAGE, allow
from summarization.common.web import paginate, posted, query, render_form, search
from summarization.errors import Refused
from summarization.forms import ProviderForm
from summarization.models import Provider
from summarization.providers import try_connection


@allow(MANAGE)
def provider_list(request: HttpRequest) -> HttpResponse:
    page = paginate(request, search(request, Provider.objects.all(), "model", "base_url"))
    return render(request, "summarization/providers.html", {"page": page})


@allow(MANAGE)
def provider_edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk) if pk else None
    form = ProviderForm(posted(request), instance=provider)
    if form.is_valid():
        messages.success(request, _("Saved {name}.").format(name=form.save()))
        return redirect(_page_after_saving(request))
    title = _("Edit {model}").format(model=provider.model) if provider else _("Add a model")
    return render_form(request, form, title, _("Save"))


def _page_after_saving(request: HttpRequest) -> str:
    """A page that needs a model names itself, so that the user comes back to it."""
    address = query(request, "next")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    return address if is_ours else "providers"


@allow(MANAGE)
@require_POST
def provider_test(request: HttpRequest, pk: int) -> HttpResponse:
    endpoint = get_object_or_404(Provider, pk=pk).endpoint
    try:
        context = {"works": True, "text": try_connection(endpoint)}
    except Refused as refusal:
        context = {"works": False, "text": str(refusal)}
    return render(request, "summarization/_connection.html", context)


@allow(MANAGE)
@require_POST
def provider_remove(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Provider, pk=pk).delete()
    return redirect("providers")
