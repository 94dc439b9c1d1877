"""Importing 10,000 summaries, beside the release and Label Studio. Each time is that of a new installation."""

import io
import json
import shutil
import statistics

from django.conf import settings
from django.core.management import call_command

from benchmarks.common import real_summaries, report, seconds
from benchmarks.release import RELEASE_COMMIT, Figures, figures_of
from benchmarks.servers import LabelStudio
from summarization.models import Summary
from tests.builders import make_study

COUNT = 10_000
ROUNDS = 7
IMPORT = f"Import {COUNT:,} summaries"


def main(peers: bool) -> None:
    ours, released, theirs = [], [], []
    for _ in range(ROUNDS):  # in turns, so that a busy moment does not fall on one side
        ours.append(figures_of(measure)[IMPORT])
        if peers:
            theirs.append(_in_label_studio())
        released.append(figures_of(measure, on_release=True)[IMPORT])
    name, median = f"{IMPORT}, median of {ROUNDS}", statistics.median(ours)
    report(name, median, "s", RELEASE_COMMIT, statistics.median(released))
    if peers:
        report(name, median, "s", LabelStudio.name, statistics.median(theirs))


def distinct_summaries(count: int) -> dict[str, str]:
    """No two are the same, so that nothing is gained by remembering a text."""
    return {book: f"This is {book}. {text}" for book, text in real_summaries(count).items()}


def measure() -> Figures:
    """In a running process, as the peer's is."""
    make_study(books=())
    path = settings.HOME / "system.json"
    path.write_text(json.dumps(distinct_summaries(COUNT)))
    taken = seconds(lambda: call_command("add_summaries", path, stdout=io.StringIO()))
    assert Summary.objects.count() == COUNT
    return {IMPORT: taken}


def _in_label_studio() -> float:
    server = LabelStudio()
    server.start()
    try:
        return server.load(distinct_summaries(COUNT))
    finally:
        server.stop()
        shutil.rmtree(server.folder)
