"""Writes that are taken back, for a preview."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.utils.translation import gettext as _

from summarization.common.copies import on_a_copy, room_for_a_copy
from summarization.common.disk import free_bytes, is_disk_full, roomier
from summarization.common.large_writes.leftovers import REHEARSAL_PREFIX, delete_ownerless_rows
from summarization.errors import Refused


@contextmanager
def rehearsal() -> Iterator[None]:
    """It holds up no other write. SQLite has one writer, so there it goes to a private copy."""
    needs_a_copy = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _on_a_temporary_copy() if needs_a_copy else nullcontext(), transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def _on_a_temporary_copy() -> Iterator[None]:
    """In the data folder or, if that lacks the room, among the temporary files."""
    needed = room_for_a_copy()
    problem = _("The disk is too full for a preview, which needs at least {size:,} MB for a copy of the database.")
    refusal = Refused(problem.format(size=math.ceil(needed / 1_000_000)))
    place = settings.HOME if free_bytes(settings.HOME) >= needed else roomier(settings.HOME)
    if free_bytes(place) < needed:
        raise refusal
    try:
        with TemporaryDirectory(dir=place, prefix=REHEARSAL_PREFIX) as folder, on_a_copy(Path(folder) / "copy.sqlite3"):
            delete_ownerless_rows()  # those of an import that is under way could have the same ids as ours
            yield
    except (OperationalError, OSError) as error:
        if not is_disk_full(error):
            raise
        raise refusal from None
