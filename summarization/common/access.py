"""The three roles as Django permissions, for this app and those above it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.module_loading import import_string

MANAGE = "accounts.manage"
RESEARCH = "accounts.research"
ANNOTATE = "accounts.annotate"

ANY_STUDY = object()  # in place of a study, for `has_perm`

View = TypeVar("View", bound=Callable[..., Any])
Rows = TypeVar("Rows", bound=QuerySet[Any])


class Person(Protocol):
    """A user, as the apps below `plothole.accounts` know one.

    Given a study, `has_perm` also counts their roles in that study. Without one, only installation-wide roles count.
    """

    @property
    def pk(self) -> Any: ...

    def has_perm(self, perm: str, obj: Any = None) -> bool: ...


def allow(*permissions: str, in_any_study: bool = False) -> Callable[[View], View]:
    """Let in whoever has one of the permissions. Middleware has already sent strangers to sign in."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            where: Any = ANY_STUDY if in_any_study else None
            if not any(request.user.has_perm(permission, where) for permission in permissions):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return cast(View, guarded)

    return decorate


def may_use_library(person: Person | None) -> bool:
    """The command line, which has no person, may."""
    return person is None or person.has_perm(MANAGE) or person.has_perm(RESEARCH)


def readable(person: Person, rows: Rows) -> Rows:
    """Systems, summaries, steps or runs. A researcher of some studies reads only what belongs to those."""
    if person.has_perm(RESEARCH):
        return rows
    return import_string(settings.ROWS_OF_OWN_STUDIES)(person, rows)
