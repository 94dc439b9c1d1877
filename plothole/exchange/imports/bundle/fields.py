"""Checks on the values in a zip's JSON, which someone may have edited."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from plothole.exchange.imports import cells
from plothole.exchange.imports.batch import need
from summarization.errors import Refused
from summarization.text.cleaning import storable

LARGEST = 10**12


def model_fields(model: Any, details: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Each as the model's own field takes it."""
    values = {}
    for name in names:
        if name not in details:
            raise missing(name)
        try:
            value = model._meta.get_field(name).clean(details[name], None)
        except (ValidationError, TypeError, OverflowError):
            raise invalid(name) from None
        values[name] = storable(value) if isinstance(value, str) else value
    return values


def missing(name: str) -> Refused:
    return Refused(_("{what} is missing.").format(what=f"“{name}”"))


def invalid(name: str) -> Refused:
    return Refused(_("“{name}” has a value that is not allowed.").format(name=name[:40]))


def objects(details: dict[str, Any], name: str) -> list[dict[str, Any]]:
    items = need(details.get(name), list, f"“{name}”")
    if not all(isinstance(item, dict) for item in items):
        raise invalid(name)
    return items


def text(details: dict[str, Any], name: str) -> str:
    return storable(need(details.get(name), str, f"“{name[:40]}”"))


def texts_by_name(value: Any, name: str) -> dict[str, str]:
    given = need(value, dict, f"“{name}”")
    return {storable(key): text(given, key) for key in given}


def number(value: Any, name: str, least: float = -LARGEST, most: float = LARGEST) -> float:
    """Python reads NaN and Infinity as JSON, and no range holds those."""
    if type(value) not in (int, float) or not least <= value <= most:
        raise invalid(name)
    return value


def whole_number(value: Any, name: str, least: int = 0, most: int = LARGEST) -> int:
    if type(value) is not int or not least <= value <= most:
        raise invalid(name)
    return value


def moment(details: dict[str, Any], name: str) -> datetime:
    found = cells.moment(details, name)
    if found is None:
        raise missing(name)
    if not 2000 <= found.year < 3000:
        raise invalid(name)
    return found
