"""The cells of a record, as people and their programs write them."""

import re
import unicodedata
from collections.abc import Container
from datetime import UTC, datetime
from typing import Any

from django.utils.translation import gettext as _

from plothole.exchange.imports.batch import SummaryKey, folded
from plothole.exchange.imports.sheets import Record
from summarization.errors import Refused

_MISSING = ("", "na", "n/a", "nan", "null", "none")


def text(row: Record, column: str) -> str:
    value = row.get(column)
    if isinstance(value, list | dict):
        raise Refused(_("“{column}” must be text.").format(column=column))
    # A spreadsheet turns the book 1984 into a number.
    return "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)


def summary_key(row: Record, default_system: str = "") -> SummaryKey:
    system = text(row, "system").strip() or default_system
    if not system:
        raise Refused(_("No system is named. Fill in a system column, or give the system's name."))
    return SummaryKey.named(text(row, "book"), system)


def number(row: Record, column: str) -> int | None:
    value = unicodedata.normalize("NFKC", text(row, column)).strip()
    if value.lower() in _MISSING:
        return None
    if re.fullmatch(r"\d\.\d{1,15}E\+0?\d", value, re.IGNORECASE) and float(value).is_integer():
        value = str(int(float(value)))
    # Offsets are whole, so three digits after a separator are thousands, and zeros after one are nothing.
    match = re.fullmatch(r"([0-9]{1,9}|[1-9][0-9]{0,2}(?:[,.' ][0-9]{3}){1,2})(?:[.,]00?)?", value)
    if not match:
        raise Refused(_("“{column}” must be a whole number, not “{value}”.").format(column=column, value=value[:40]))
    return int(re.sub(r"\D", "", match[1]))


def items(row: Record, column: str) -> list[str]:
    value: Any = row.get(column)
    parts = map(str, value) if isinstance(value, list) else re.split(r"[;,|\n]", text(row, column))
    return [item.strip() for item in parts if item.strip()]


def choice(row: Record, column: str, allowed: Container[str], default: str = "") -> str:
    value = folded(text(row, column)) or default
    if value not in allowed:
        raise Refused(_("“{value}” is not a known {column}.").format(value=value[:40], column=column))
    return value


def moment(row: Record, column: str) -> datetime | None:
    if (value := text(row, column).strip()).lower() in _MISSING:
        return None
    try:
        parsed = datetime.fromisoformat(value)
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        problem = _("“{column}” must be a time like 2024-05-07T14:30:00Z, or empty, not “{value}”.")
        raise Refused(problem.format(column=column, value=value[:40])) from None


def probability(row: Record, column: str) -> float | None:
    value = unicodedata.normalize("NFKC", text(row, column)).strip()
    if value.lower() in _MISSING:
        return None
    # Below 1 there are no thousands, so a comma is a decimal one.
    match = re.fullmatch(r"((?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]{1,3})?) ?(%?)", value, re.IGNORECASE)
    if match:
        found = float(match[1].replace(",", "."))
        found = found / 100 if match[2] else found
        if found <= 1:
            return found
    raise Refused(_("“{column}” must be a number from 0 to 1, not “{value}”.").format(column=column, value=value[:40]))
