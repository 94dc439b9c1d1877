"""Checks on the JSON that a browser sends."""

from collections.abc import Container
from typing import Any, TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from summarization.errors import Refused
from summarization.text.cleaning import storable

MAX_TEXT = 10_000
T = TypeVar("T")
_UNKNOWN = {
    "annotation of this task": gettext_noop("“{value}” is not a known annotation of this task."),
    "choice": gettext_noop("“{value}” is not a known choice."),
    "criterion": gettext_noop("“{value}” is not a known criterion."),
    "error type": gettext_noop("“{value}” is not a known error type."),
    "key event": gettext_noop("“{value}” is not a known key event."),
    "sentence": gettext_noop("“{value}” is not a known sentence."),
    "reason": gettext_noop("“{value}” is not a known reason."),
    "severity": gettext_noop("“{value}” is not a known severity."),
    "verdict": gettext_noop("“{value}” is not a known verdict."),
}


def expect(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise Refused(_("The page sent something that the server cannot read. Reload it; your text is kept."))
    return value


def text(value: Any) -> str:
    if len(expect(value, str)) > MAX_TEXT:
        problem = _("That text has {length:,} characters; the limit is {most:,}. Shorten it.")
        raise Refused(problem.format(length=len(value), most=MAX_TEXT))
    return storable(value)


def one_of(value: Any, allowed: Container[Any], what: str) -> Any:
    if type(value) not in (str, int) or value not in allowed:
        raise Refused(_(_UNKNOWN[what]).format(value=storable(str(value))[:40]))
    return value
