"""A write that takes seconds, made without a lock that others wait for. It appears all at once, or not at all.

The work is done out of sight: on SQLite in a copy of the database, and on PostgreSQL in an open transaction. The lock
is taken only at the end, to check that nobody has changed what the work rests on, and to publish it.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from django.db import IntegrityError, OperationalError, connection, transaction

from summarization.common.copies import on_a_copy, room_for_a_copy
from summarization.common.database import exclusively, using, without_lock
from summarization.common.disk import free_bytes
from summarization.common.large_writes.carrying import Changes, Conflict, record_changes
from summarization.common.large_writes.giving_way import giving_way
from summarization.common.large_writes.leftovers import take_turn, working_file

T = TypeVar("T")
_DEADLOCK = "40P01"

__all__ = ["Conflict", "has_room", "one_at_a_time", "write_optimistically"]


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Around any write that may be large. On SQLite, a second would clash with the rows that the first writes ahead."""
    if connection.vendor == "postgresql":
        yield
        return
    with take_turn():
        yield


def has_room() -> bool:
    """For `write_optimistically`, on the database's disk."""
    if connection.vendor == "postgresql":
        return True
    return free_bytes(Path(connection.settings_dict["NAME"])) >= room_for_a_copy()


def write_optimistically(lock: str, work: Callable[[], T], check: Callable[[], None], finish: Callable[[T], None]) -> T:
    """`work` may ask for the lock, and goes on without it. The other two run under it, so they must be brief.

    `check` sees the database as others have left it, and may raise `Conflict`. `finish` sees it with the work in it.
    After a `Conflict` nothing has changed, and the caller may try again.
    """
    write = _in_a_transaction if connection.vendor == "postgresql" else _by_way_of_a_copy
    try:
        return write(lock, work, check, finish)
    except IntegrityError as error:  # someone has added the same row, or deleted one that ours refer to
        raise Conflict("a row") from error
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) == _DEADLOCK:
            raise Conflict("a row") from error
        raise


def _in_a_transaction(lock: str, work: Callable[[], T], check: Callable[[], None], finish: Callable[[T], None]) -> T:
    with exclusively(f"large write under {lock}"):
        with without_lock(lock), giving_way():
            result = work()
            connection.check_constraints()  # or the commit would do it, under the lock
        with closing(connection.copy()) as onlooker:
            onlooker.connect()
            with exclusively(lock):
                with using(onlooker):
                    check()
                finish(result)
    return result


def _by_way_of_a_copy(lock: str, work: Callable[[], T], check: Callable[[], None], finish: Callable[[T], None]) -> T:
    with working_file() as path:
        with on_a_copy(path), transaction.atomic(), record_changes():
            result = work()
        with Changes.attached(path) as changes:
            changes.write_ahead()
            with exclusively(lock):
                check()
                changes.publish()
                finish(result)
    return result
