"""What a large preview does to someone who is typing, and how soon a wrong file is refused."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from django.conf import settings

from benchmarks.common import real_summaries, report, seconds
from benchmarks.servers import Browser, Plothole
from plothole.exchange.uploads import keep
from tests.builders import assign, import_files, make_study, make_user, session_of

ROWS = 72_000


def main() -> None:
    person = make_user("typist")
    study = make_study(people=[person])
    task = assign(study, person, "one")[0]
    texts = real_summaries(900)
    import_files(study, {"system.json": texts})
    rows = (
        f"{book},system,rater{n % 20},{text.split()[0].strip(',')},Why {n}?"
        for n in range(80)
        for book, text in texts.items()
    )
    table = "book,system,rater,quote,question\n" + "\n".join(row.replace('"', "") for row in rows)
    server = Plothole()
    server.start()
    try:
        browser = Browser(server.port, plothole_session=session_of(person), plothole_csrf="t" * 32)
        researcher = make_user("researcher", "researcher")
        other = Browser(server.port, plothole_session=session_of(researcher), plothole_csrf="t" * 32)
        fields = {"kept": keep([("large.csv", table.encode())], researcher), "study": study.slug}
        with ThreadPoolExecutor(1) as pool:
            work, times = pool.submit(other.send, "/import/", fields, form=True), []
            while not work.done():
                times.append(seconds(lambda: browser.send(f"{task.get_absolute_url()}save/", {"changes": {}})))
                time.sleep(0.1)
        work.result()
        report(f"The slowest save during a preview of {ROWS:,} rows", 1000 * max(times), "ms", "the aim", 250)
    finally:
        server.stop()
    too_long = "book,summary\n" + "".join(
        f"book{n},Zed comes at night and nobody knows why.\n" for n in range(1_000_100)
    )
    _refuse("1,000,100 rows", _write("long.csv", too_long))
    _refuse("9 MB of JSON numbers", _write("numbers.json", f"[{'1,' * 4_500_000}1]"))


def _write(name: str, text: str) -> Path:
    path = settings.HOME / name
    path.write_text(text, encoding="utf-8")
    return path


def _start(*arguments: str | os.PathLike[str]) -> psutil.Popen:
    return psutil.Popen(
        [sys.executable, "-m", "plothole", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def _refuse(name: str, path: Path) -> None:
    began, process, peak = time.perf_counter(), _start("add_summaries", path), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 1
    report(f"Refusing {name}", time.perf_counter() - began, "s", "the aim", 3)
    report("Its peak of memory", peak / 2**20, "MiB", "the aim", 300)
