"""What the views of every app share: forms, refusals, searching and paging."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy

from summarization.errors import Refused
from summarization.text.cleaning import normalize, storable
from summarization.text.languages import language_tag

PAGE_SIZE = 50
Rows = TypeVar("Rows", bound=QuerySet[Any])


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal on the form, which keeps what was typed."""
    try:
        yield
    except Refused as refusal:
        for problem in refusal.problems:
            form.add_error(None, problem)


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        for problem in refusal.problems:
            messages.error(request, problem)


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def render_form(request: HttpRequest, form: forms.BaseForm, title: str, button: str, **context: Any) -> HttpResponse:
    return render(request, "form.html", {"form": form, "title": title, "button": button, **context})


def query(request: HttpRequest, name: str = "q") -> str:
    return storable(request.GET.get(name, "")).strip()[:200]


def chosen_ids(request: HttpRequest, name: str) -> list[int]:
    """A field may hold several, with commas between them, as Django limits the number of fields."""
    values = ",".join(request.POST.getlist(name)).split(",")
    return [int(value) for value in values if value.isdecimal() and len(value) < 10]


def search(request: HttpRequest, rows: Rows, *fields: str) -> Rows:
    term = query(request)
    return rows.filter(Q.create([(f"{field}__icontains", term) for field in fields], Q.OR)) if term else rows


def paginate(
    request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], size: int = PAGE_SIZE, parameter: str = "page"
) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get(parameter))


class FilesField(forms.FileField):
    class Input(forms.FileInput):
        allow_multiple_selected = True

    widget = Input

    def __init__(self, **kwargs: Any) -> None:
        # The readers say what is wrong with an empty file, and the rest of the batch goes in.
        super().__init__(allow_empty_file=True, **kwargs)

    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile]:
        clean_one = super().clean
        return [file for one in data or [None] if (file := clean_one(one, initial))]


class LanguageField(forms.CharField):
    def to_python(self, value: Any) -> str:
        try:
            return language_tag(super().to_python(value) or "")
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None


class EncodingField(forms.CharField):
    def __init__(self) -> None:
        help_text = gettext_lazy("Fill this in only if letters look wrong. Examples are cp1250, cp1252 and cp949.")
        super().__init__(label=gettext_lazy("Encoding"), required=False, max_length=40, help_text=help_text)


class LinesField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return normalize(super().to_python(value) or "")  # browsers send CRLF, which is no change


def site_address(request: HttpRequest) -> str:
    public = settings.PUBLIC_URL
    return f"{public.scheme}://{public.netloc}" if public else request.build_absolute_uri("/").rstrip("/")
