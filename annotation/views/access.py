from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404

from annotation.models.studies import studies_of
from summarization.common.access import allow

View = Callable[..., HttpResponseBase]


def study_page(*permissions: str) -> Callable[[View], View]:
    """Check the role in the study that the address names, then hand the view that study."""

    def decorate(view: View) -> View:
        @allow(*permissions, in_any_study=True)
        @wraps(view)
        def with_study(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            return view(request, get_object_or_404(studies_of(request.user, *permissions), slug=slug), **kwargs)

        return with_study

    return decorate
