"""What a save takes while 50 people type at once, alone and beside a results page and an export."""

import io
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.core.management import call_command

from annotation.assignment.plans import apply_plan
from annotation.models import Task
from annotation.planning.annotating import AnnotationDesign
from benchmarks.common import RELEASE, real_summaries, report, seconds
from benchmarks.servers import Browser, Plothole
from tests.builders import import_files, make_study, make_user, note, session_of

PEOPLE = 50
SAVE_INTERVAL = 1  # seconds, as in static/js/desk/draft.js
LOAD_SECONDS = 40
SLOW_PAGES = ("/studies/paper/results/agreement/", "/studies/paper/export/?table=all")


def main() -> None:
    call_command("import_booookscore", RELEASE, study="paper", stdout=io.StringIO(), stderr=io.StringIO())
    study = make_study(books=(), people=[make_user(f"person{n}") for n in range(PEOPLE)])
    import_files(study, {"system.json": real_summaries(2 * PEOPLE)})
    apply_plan(study, AnnotationDesign(), None)
    session = session_of(make_user("researcher", "researcher"))
    server = Plothole()
    server.start()
    try:
        readers = {path: Browser(server.port, plothole_session=session) for path in SLOW_PAGES}
        for path, browser in readers.items():
            browser.send(path)  # the first visit loads SciPy, and measures the texts
        tasks = [list(rater.tasks.select_related("summary", "rater__user")) for rater in study.members]
        alone = _type_at_once(server, [own[0] for own in tasks], {})
        beside = _type_at_once(server, [own[-1] for own in tasks], readers)
    finally:
        server.stop()
    for name, percentile in (("median", 50), ("99th percentile", 99)):
        busy, calm = (1000 * statistics.quantiles(times, n=100)[percentile - 1] for times in (beside, alone))
        report(f"A save beside a results page and an export, {name}", busy, "ms", "without them", calm)
    print(f"| Saves made in {LOAD_SECONDS} s | {len(beside):,} | without them: {len(alone):,} | |")


def _type_at_once(server: Plothole, tasks: list[Task], readers: dict[str, Browser]) -> list[float]:
    """The seconds that each save took. Nobody pauses, and each reader asks again as soon as it has its answer."""
    stop = threading.Event()
    typists = [
        (Browser(server.port, plothole_session=session_of(task.rater.user), plothole_csrf="t" * 32), task)
        for task in tasks
    ]
    notes = {task: note(task, task.summary.text[:20]) for task in tasks}
    times: list[float] = []

    def type_on(place: int, browser: Browser, task: Task) -> None:
        stop.wait(SAVE_INTERVAL * place / PEOPLE)
        count, taken = 0, 0.0
        while not stop.wait(SAVE_INTERVAL - taken):
            count += 1
            change = {"value": notes[task] | {"question": "?" * count}, "clock": {"tab": count}}
            save = partial(browser.send, f"{task.get_absolute_url()}save/", {"changes": {"note:1": change}})
            taken = seconds(save)
            times.append(taken)

    def read_on(path: str, browser: Browser) -> None:
        while not stop.is_set():
            browser.send(path)

    with ThreadPoolExecutor(len(typists) + len(readers)) as pool:
        work = [pool.submit(type_on, place, *typist) for place, typist in enumerate(typists)]
        work += [pool.submit(read_on, *reader) for reader in readers.items()]
        time.sleep(LOAD_SECONDS)
        stop.set()
    for future in work:
        future.result()
    return times
