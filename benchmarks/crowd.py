"""A crowd on PostgreSQL: workers on two servers, who draw, save and submit, to annotate and to validate."""

import http.client
import json
import random
import re
import statistics
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlencode

from annotation.assignment.pool import open_pool
from annotation.models import Study, Task
from benchmarks.common import rounded
from benchmarks.live_study import LARGE, analyze, make_live_study
from benchmarks.moved import AnnotationDesign, ValidationDesign
from benchmarks.release import POSTGRESQL, Figures, beside_release, figures_of
from benchmarks.servers import Plothole
from tests.builders import enter, open_crowd

WORKERS = 200
SERVERS = 2
SAVE_INTERVAL = 1  # seconds, as in static/js/desk/draft.js
SAVES_PER_TASK = (30, 90)  # the least and the most
ARRIVAL_SECONDS = 60
TYPING_SECONDS = 60
RUSH_SECONDS = 30
PATIENCE = 60  # seconds, after which a request has failed
TOKEN = "t" * 32


def main() -> None:
    beside_release(measure, [POSTGRESQL])
    for label, value in figures_of(with_half_the_workers, POSTGRESQL).items():
        print(f"| With {WORKERS // 2} workers: {label} | {rounded(value)} | | |", flush=True)


def measure() -> Figures:
    return _measure(WORKERS)


def with_half_the_workers() -> Figures:
    return _measure(WORKERS // 2)


def _measure(count: int) -> Figures:
    study = make_live_study(LARGE)
    sessions = _recruit(study, count)
    with _servers() as ports:
        crowd = Crowd(study.error_types.first().pk)
        workers = [Worker(crowd, number, ports[number % SERVERS], session) for number, session in enumerate(sessions)]
        with ThreadPoolExecutor(count) as pool:
            working = [pool.submit(worker.work) for worker in workers]
            time.sleep(ARRIVAL_SECONDS)
            typing = crowd.watch(TYPING_SECONDS)
            crowd.is_in_a_rush = True
            rush = crowd.watch(RUSH_SECONDS)
            crowd.stop.set()
        for future in working:
            future.result()
    _check_counts(study)
    saves = typing["save"]
    waits = saves if len(saves) > 1 else [PATIENCE, PATIENCE]  # the servers were stuck
    return {
        "A save, median [ms]": 1000 * statistics.median(waits),
        "A save, 99th percentile [ms]": 1000 * statistics.quantiles(waits, n=100)[98],
        "Saves a second [/s]": len(saves) / TYPING_SECONDS,
        "Tasks a second meanwhile [/s]": len(typing["submit"]) / TYPING_SECONDS,
        "A draw meanwhile, median [ms]": 1000 * statistics.median(typing["draw"] or [PATIENCE]),
        "Tasks a second when nobody pauses [/s]": len(rush["submit"]) / RUSH_SECONDS,
        "Failed requests [in all]": len(crowd.failures),
    }


class Crowd:
    """What the workers share."""

    def __init__(self, error_type: int) -> None:
        self.error_type = error_type
        self.stop = threading.Event()
        self.is_in_a_rush = False
        self.answers: list[tuple[str, float]] = []  # what was asked, and the seconds that it took
        self.failures: list[str] = []
        self._reader = ThreadPoolExecutor(1)

    def text_of(self, task_key: str) -> str:
        """By one thread, as PostgreSQL has no connection for each worker."""
        texts = Task.objects.values_list("summary__text", flat=True)
        return self._reader.submit(texts.get, key=task_key).result()

    def watch(self, seconds: float) -> dict[str, list[float]]:
        start = len(self.answers)
        time.sleep(seconds)
        answers = self.answers[start:]
        return {kind: [taken for asked, taken in answers if asked == kind] for kind in ("save", "submit", "draw")}


class Worker:
    """It sends what a browser would, but for scripts and styles."""

    def __init__(self, crowd: Crowd, number: int, port: int, session: str) -> None:
        self.crowd = crowd
        self.dice = random.Random(number)
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        self.headers = {"Cookie": f"plothole_session={session}; plothole_csrf={TOKEN}", "X-CSRFToken": TOKEN}
        self.edits = 0

    def work(self) -> None:
        self.crowd.stop.wait(self.dice.uniform(0, ARRIVAL_SECONDS))
        address = "/tasks/"
        while not self.crowd.stop.is_set():
            try:
                address = self._draw() if address == "/tasks/" else self._do_task(address)
            except (OSError, http.client.HTTPException) as error:
                self.crowd.failures.append(repr(error))
                self.connection.close()
                address = "/tasks/"

    def _draw(self) -> str:
        self._send("page", "/tasks/")
        page = self._send("page", "/work/")
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', page)[1]
        address = self._send("draw", "/work/", urlencode({"csrfmiddlewaretoken": token}))
        assert address.startswith("/tasks/"), "The pool has run out."
        return address

    def _do_task(self, address: str) -> str:
        """Returns where the desk goes next."""
        page = self._send("page", address)
        data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
        revision = data["revision"]
        answers = self._answers(data)
        for number in range(self.dice.randint(*SAVES_PER_TASK)):
            if self.crowd.is_in_a_rush:
                break
            began = time.perf_counter()
            key = list(answers)[number % len(answers)]
            revision = self._save(address, {key: answers[key]}, revision)
            time.sleep(max(0, began + SAVE_INTERVAL - time.perf_counter()))
        revision = self._save(address, answers, revision)
        return json.loads(self._send("submit", f"{address}submit/", {"revision": revision}))["next"]

    def _answers(self, data: dict[str, Any]) -> dict[str, Any]:
        if "asked" in data:
            return {item["key"]: {"verdict": "agree", "reasons": [], "comment": "Yes."} for item in data["asked"]}
        text = self.crowd.text_of(data["key"])
        spans = [{"start": start, "end": end, "quote": text[start:end]} for start, end in data["sentences"][:5]]
        note = {"question": "Who is she?", "types": [self.crowd.error_type]}
        return {f"note:{number}": note | {"spans": [span]} for number, span in enumerate(spans)}

    def _save(self, address: str, values: dict[str, Any], revision: int) -> int:
        self.edits += 1
        changes = {key: {"value": value, "clock": {"tab": self.edits}} for key, value in values.items()}
        body = {"changes": changes, "seconds": {"tab": self.edits}, "known": revision}
        reply = json.loads(self._send("save", f"{address}save/", body))
        assert not reply["problems"], reply["problems"]
        return reply["revision"]

    def _send(self, kind: str, path: str, body: str | dict[str, Any] | None = None) -> str:
        """Returns the content, or where a redirect leads."""
        is_form = isinstance(body, str)
        content_type = "application/x-www-form-urlencoded" if is_form else "application/json"
        data = json.dumps(body) if isinstance(body, dict) else body
        headers = self.headers | {"Content-Type": content_type}
        began = time.perf_counter()
        self.connection.request("GET" if body is None else "POST", path, data and data.encode(), headers)
        response = self.connection.getresponse()
        content = response.read()
        if response.status >= 400:
            raise http.client.HTTPException(f"{response.status} from {path}")
        self.crowd.answers.append((kind, time.perf_counter() - began))
        return response.headers.get("Location") or content.decode()


def _recruit(study: Study, count: int) -> list[str]:
    """Opens both pools, and returns each worker's session. A quarter begin with a book, and the rest validate."""
    limits = {"tasks_each": 1000, "most_workers": WORKERS, "most_per_address": WORKERS}
    crowd = open_crowd(study, AnnotationDesign(3), **limits)
    sessions = [enter(crowd, f"id{number}").client.session.session_key for number in range(count)]
    books = sorted(set(study.summaries.values_list("book", flat=True)))[: count // 4]
    readings = study.tasks.filter(kind=Task.Kind.ANNOTATE, rater__source="human", summary__book__in=books)
    one_of_each = dict(readings.order_by("pk").values_list("summary", "pk"))
    study.tasks.filter(pk__in=one_of_each.values()).update(exclusion=Task.Exclusion.TASK)
    open_pool(study, AnnotationDesign(2), 60, None)
    open_pool(study, ValidationDesign(), 60, None)
    analyze()
    return sessions


@contextmanager
def _servers() -> Iterator[list[int]]:
    servers = [WebServer() for _ in range(SERVERS)]
    with ExitStack() as running:
        for server in servers:
            server.start()
            running.callback(server.stop)
        yield [server.port for server in servers]


class WebServer(Plothole):
    def command(self) -> list[object]:
        return [*super().command(), "--no-worker"]


def _check_counts(study: Study) -> None:
    """No work went out more often than its design asks."""
    live = study.tasks.filter(rater__source="human", exclusion="", status__in=Task.LIVE)
    readers = Counter(live.filter(kind=Task.Kind.ANNOTATE).values_list("summary", flat=True))
    validators = Counter(live.filter(kind=Task.Kind.VALIDATE).values_list("validations__annotation", flat=True))
    assert max(readers.values()) == 2 and max(validators.values()) == 1
