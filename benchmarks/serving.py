"""What an annotator waits for, beside Potato and Label Studio."""

import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.adding_summaries import distinct_summaries
from benchmarks.common import report, seconds
from benchmarks.servers import PEOPLE, Browser, LabelStudio, Plothole, Potato, Server

LOAD_SECONDS = 5
UNITS = {
    "Open a task, median": "ms",
    "Save an annotation, median": "ms",
    "Saves a second, 20 clients": "/s",
    "Page until text is selectable, cold": "ms",
    "Restart until the first page": "s",
    "Idle memory": "MiB",
}
OPEN, SAVE, THROUGHPUT, PAGE, RESTART, MEMORY = UNITS


def main(peers: bool) -> None:
    ours = Plothole()
    figures = _measure(ours)
    for peer in (Potato(), LabelStudio()) if peers else ():
        for measure, value in _measure(peer).items():
            report(measure, figures[measure], UNITS[measure], peer.name, value)
    if not peers:
        for measure, value in figures.items():
            print(f"| {measure} | {value:.3g} {UNITS[measure]} | add --peers | |")
    more = list(distinct_summaries(100_000).items())
    for start in range(10_000, 100_000, 30_000):  # in parts, as a file has a size limit
        ours.load(dict(more[start : start + 30_000]))
    ours.start()
    time.sleep(10)  # until the worker has started and the disk is quiet, as for the first measurement
    try:
        for measure, value in _latencies(ours, ours.sign_in(0)).items():
            report(f"{measure}, 100,000 summaries", value, "ms", "10,000", figures[measure])
    finally:
        ours.stop()


def _measure(server: Server) -> dict[str, float]:
    server.start()
    try:
        restarts = []
        for _ in range(3):
            server.stop()
            restarts.append(seconds(server.start))
        figures = {RESTART: statistics.median(restarts)}
        server.load(distinct_summaries(10_000))
        figures |= _latencies(server, server.sign_in(0))
        time.sleep(3)
        figures[MEMORY] = server.megabytes()
        browser = server.sign_in(1)
        page = [f"http://127.0.0.1:{server.port}", server.page(browser, 0), browser.cookies, server.selectable]
        command = [sys.executable, "-m", "benchmarks.browser"]
        figures[PAGE] = float(subprocess.check_output(command, input=json.dumps(page), text=True))
        browsers = [server.sign_in(person) for person in range(PEOPLE)]
        figures[THROUGHPUT], failed, tried = _throughput(server, browsers)
        print(f"| Failed saves of {server.name}, 20 clients | | {failed:,} of {tried:,} | |", flush=True)
    finally:
        server.stop()
    return figures


def _latencies(server: Server, browser: Browser) -> dict[str, float]:
    return {
        measure: 1000 * statistics.median(seconds(partial(action, browser, number)) for number in range(80))
        for measure, action in ((OPEN, server.open), (SAVE, server.save))
    }


def _throughput(server: Server, browsers: list[Browser]) -> tuple[float, int, int]:
    """Saves a second, counting those that worked, then how many failed of how many."""
    outcomes: list[bool] = []
    began = time.perf_counter()

    def keep_saving(browser: Browser) -> None:
        for number in range(800):
            if time.perf_counter() - began > LOAD_SECONDS:
                break
            try:
                server.save(browser, number)
                outcomes.append(True)
            except AssertionError:
                outcomes.append(False)

    with ThreadPoolExecutor(len(browsers)) as pool:
        list(pool.map(keep_saving, browsers))
    return outcomes.count(True) / (time.perf_counter() - began), outcomes.count(False), len(outcomes)
