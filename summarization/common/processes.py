"""Seconds of Python in one of the server's threads hold up all its others, and so the annotators' saves."""

from collections.abc import Callable
from typing import TypeVar

import django
from django.db import connection
from django.utils import translation

from summarization.processes import process_pool

T = TypeVar("T")


def run_apart(work: Callable[[], T], *, is_long: bool) -> T:
    """Long work gets a process of its own, so it and its result must be fit to pickle."""
    if not is_long or connection.in_atomic_block:  # another process would not see the transaction
        return work()
    with process_pool(1, django.setup) as pool:
        return pool.submit(_in_language, work, translation.get_language()).result()


def _in_language(work: Callable[[], T], language: str | None) -> T:
    with translation.override(language):
        return work()
