"""A draw and the entry page in every state of the pool, and the slowest save by someone else meanwhile."""

import statistics
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count

from django.test import Client

from annotation.models import Annotation, Study, Task, Validation, Worker
from benchmarks.common import report, seconds
from benchmarks.live_study import LARGE, USUAL, analyze, make_live_study
from benchmarks.pool_states import State, states_of
from benchmarks.release import IS_RELEASE, POSTGRESQL, RELEASE_COMMIT, SQLITE, Figures, figures_of
from benchmarks.servers import Browser, Plothole
from tests.builders import assign, make_study, make_user, open_crowd, session_of

REPEATS = 1 if IS_RELEASE else 7
SAVE_INTERVAL = 0.1  # seconds
SLOWEST_SAVE = "The slowest save by someone else meanwhile"


def main() -> None:
    for database in (SQLITE, POSTGRESQL):
        today = figures_of(on_the_large_study, database)
        others = {
            "the usual study": figures_of(on_the_usual_study, database),
            RELEASE_COMMIT: figures_of(on_the_large_study, database, on_release=True),
        }
        for label, value in today.items():
            for against, figures in others.items():
                if label in figures:
                    report(f"{label}, {database}", 1000 * value, "ms", against, 1000 * figures[label])


def on_the_usual_study() -> Figures:
    return _measure(make_live_study(USUAL))


def on_the_large_study() -> Figures:
    return _measure(make_live_study(LARGE))


def _measure(study: Study) -> Figures:
    link = open_crowd(study).get_absolute_url()
    stranger, client = Client(), Client()
    for each in (stranger, client):
        each.get(link)  # a client's first request loads the middleware and the templates
    figures, saves = {}, []
    with _someone_to_save() as browser_and_task:
        for state in states_of(study):
            analyze()
            with _saving(*browser_and_task, saves):
                figures[f"Draw: {state.name}"] = statistics.median(_draw(client, state) for _ in range(REPEATS))
                if state.person.user.username == "newcomer":
                    figures[f"Entry page: {state.name}"] = seconds(
                        partial(_open_entry_page, stranger, link, state), REPEATS
                    )
    return figures | {SLOWEST_SAVE: max(saves)}


def _draw(client: Client, state: State) -> float:
    """By its button. What was drawn is deleted again."""
    person = state.person
    client.force_login(person.user)
    path = "/work/" if person.user.is_worker else "/tasks/draw/"
    taken = seconds(partial(client.post, path, {"study": person.study.slug}))
    drawn = person.tasks.filter(status=Task.Status.ASSIGNED)
    assert drawn.exists() == state.finds_work, state.name
    Validation.objects.filter(task__in=drawn).delete()
    Annotation.objects.filter(task__in=drawn).delete()
    drawn.delete()
    Worker.objects.filter(rater=person).update(outcome="")
    return taken


def _open_entry_page(client: Client, link: str, state: State) -> None:
    is_refused = "no task available" in client.get(link).text
    assert is_refused != state.finds_work, state.name


@contextmanager
def _someone_to_save() -> Iterator[tuple[Browser, Task]]:
    """On a server of their own, so that only the database can hold them up."""
    typist = make_user("typist")
    task = assign(make_study("other", people=[typist]), typist, "one")[0]
    server = Plothole()
    server.start()
    try:
        browser = Browser(server.port, plothole_session=session_of(typist), plothole_csrf="t" * 32)
        browser.send(task.get_absolute_url())
        yield browser, task
    finally:
        server.stop()


@contextmanager
def _saving(browser: Browser, task: Task, times: list[float]) -> Iterator[None]:
    stop = threading.Event()

    def type_on() -> None:
        for number in count(len(times) + 1):
            change = {"value": "?" * (number % 100), "clock": {"tab": number}}
            save = partial(browser.send, f"{task.get_absolute_url()}save/", {"changes": {"comment": change}})
            times.append(seconds(save))
            if stop.wait(SAVE_INTERVAL):
                return

    browser.connection.close()  # the server may have dropped it since
    with ThreadPoolExecutor(1) as pool:
        typing = pool.submit(type_on)
        try:
            yield
        finally:
            stop.set()
    typing.result()
