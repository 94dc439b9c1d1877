"""Processes that take work off this one."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor


def process_pool(size: int, setup: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Its processes end with this one, even if that is killed."""
    context = multiprocessing.get_context("spawn")  # a fork is unsafe in a server with threads
    return ProcessPoolExecutor(size, context, _start, (setup,))


def _start(setup: Callable[[], None] | None) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if setup:
        setup()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
