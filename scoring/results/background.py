"""Slow work, one job at a time, in a process of its own: a thread would take Python's lock from annotators' saves.

That process loads this module before Django is set up, so it imports no model.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import django
from django.db import close_old_connections

MOST_WAITING = 20
LONGEST_JOB_SECONDS = 600
IDLE_SECONDS = 15 * 60  # after which the process ends, and its memory is free again
NICENESS = 5

logger = logging.getLogger(__name__)


class Job(NamedTuple):
    work: Callable[[], Any]  # it goes to the other process, so it must pickle
    on_success: Callable[[Any], None]
    on_failure: Callable[[], None]


class Background:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}  # by key; the first is being worked on
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def has(self, key: str) -> bool:
        return key in self._jobs

    def add(self, key: str, job: Job) -> None:
        """Unless it is there already, or too many are. Whoever still wants it then asks again."""
        with self._changed:
            if len(self._jobs) < MOST_WAITING:
                self._jobs.setdefault(key, job)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work_until_idle, name="results", daemon=True)
                self._thread.start()
            self._changed.notify()

    def _work_until_idle(self) -> None:
        process = _Process()
        while key := self._next_key():
            job = self._jobs[key]
            try:
                job.on_success(process.call(job.work))
            except Exception as error:
                logger.warning("Results could not be worked out in the background: %r", error)
                process.end()
                job.on_failure()
            with self._changed:
                del self._jobs[key]
        process.end()

    def _next_key(self) -> str | None:
        with self._changed:
            if self._changed.wait_for(lambda: self._jobs, IDLE_SECONDS):
                return next(iter(self._jobs))
            self._thread = None
            return None


class _Process:
    """It starts when it is needed. It ends when its pipe closes, even if the server is killed."""

    def __init__(self) -> None:
        self._process: multiprocessing.process.BaseProcess | None = None

    def call(self, work: Callable[[], Any]) -> Any:
        if self._process is None or not self._process.is_alive():
            self._start()
        self._pipe.send(work)
        if not self._pipe.poll(LONGEST_JOB_SECONDS):
            raise TimeoutError
        value, problem = self._pipe.recv()
        if problem:
            raise RuntimeError(problem)
        return value

    def end(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process = None

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would share the server's connections and locks
        self._pipe, other_end = context.Pipe()
        with other_end:
            process = context.Process(target=_serve, args=[other_end], name="results", daemon=True)
            process.start()
        self._process = process


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, which then ends this
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    django.setup()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(pipe.recv()))


def _attempt(work: Callable[[], Any]) -> tuple[Any, str]:
    """Its value, or else what went wrong."""
    close_old_connections()
    try:
        return work(), ""
    except Exception as error:
        return None, repr(error)
