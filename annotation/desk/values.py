"""Checks on the JSON that a browser sends."""

from collections.abc import Container
from typing import Any, TypeVar

from summarization.errors import Refused
from summarization.text.cleaning import storable

MAX_TEXT = 10_000
T = TypeVar("T")


def expect(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise Refused("The page sent something that the server cannot read. Reload it; your text is kept.")
    return value


def text(value: Any) -> str:
    if len(expect(value, str)) > MAX_TEXT:
        raise Refused(f"That text has {len(value):,} characters; the limit is {MAX_TEXT:,}. Shorten it.")
    return storable(value)


def one_of(value: Any, allowed: Container[Any], what: str) -> Any:
    if type(value) not in (str, int) or value not in allowed:
        raise Refused(f"“{storable(str(value))[:40]}” is not a known {what}.")
    return value
