import json
import statistics
import time
import tracemalloc
from collections.abc import Callable
from importlib import import_module
from inspect import signature
from itertools import cycle, islice

import django

from tests.prepare import REAL_DATA

RELEASE = REAL_DATA / "booookscore"


def run(name: str, *, peers: bool) -> None:
    prepare_site()
    main = import_module(f"benchmarks.{name}").main
    main(peers) if "peers" in signature(main).parameters else main()


def prepare_site() -> None:
    django.setup()
    from django.conf import settings

    from plothole.installation import migrate_if_needed

    settings.ALLOWED_HOSTS.append("testserver")
    migrate_if_needed()


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def allocated_megabytes(action: Callable[[], object]) -> float:
    """The peak of Python's own allocations, which leaves out the interpreter and what C libraries hold."""
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report(measure: str, ours: float, unit: str, against: str, theirs: float) -> None:
    ratio = f"{ours / theirs:.2f}" if theirs else ""
    print(f"| {measure} | {rounded(ours)} {unit} | {against}: {rounded(theirs)} {unit} | {ratio} |", flush=True)


def real_summaries(count: int) -> dict[str, str]:
    """The release's longest system, over and over under new book keys."""
    texts = json.loads((RELEASE / "summaries" / "gpt4-4096-inc-cleaned.json").read_text()).values()
    return {f"book{number}": text for number, text in enumerate(islice(cycle(texts), count))}
