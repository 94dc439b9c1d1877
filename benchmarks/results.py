"""Every results page, on the release and on ten copies of it."""

from functools import partial

from django.db import connection

from annotation.studies.setup import create_study, draft_study
from benchmarks.common import RELEASE, report, seconds
from plothole.exchange.imports.batch import Batch
from plothole.exchange.imports.loading import load
from plothole.exchange.imports.release import read_release
from scoring.results.pages import PAGES
from tests.builders import make_user, signed_in
from tests.processes import wait_until

LISTS = ("annotations", "disagreements", "summaries", "choices")


def main() -> None:
    study, client = create_study(draft_study("Paper")), signed_in(make_user("researcher", "researcher"))

    def get(path: str) -> None:
        assert client.get(f"/studies/paper/{path}/").status_code == 200

    def is_current(path: str) -> bool:
        return "data-updates" not in client.get(f"/studies/paper/{path}/").text

    for copy in range(10):
        taken = seconds(lambda copy=copy: load(_release(f"-{copy}.epub"), study, "the release", None))
        if copy == 0:
            report("Importing the release", taken, "s", "reading its files", seconds(partial(_release, ".epub")))
        if copy in (0, 9):
            bare = seconds(_read_every_row, 3)
            for path in (*(f"results/{page}" for page in PAGES), *LISTS):
                wait_until(partial(is_current, path), 600)  # the first visit works the figures out
                report(
                    f"{path}, {copy + 1} × the release", seconds(partial(get, path), 3), "s", "reading its rows", bare
                )


def _release(ending: str) -> Batch:
    """Its books renamed, so that each copy adds new ones."""
    batch = Batch()
    files = {
        path.as_posix(): lambda path=path: path.read_bytes().replace(b".epub", ending.encode())
        for path in RELEASE.rglob("*.json")
    }
    read_release(batch, files)
    # A judge's file speaks for the books of its own copy alone.
    others = frozenset(
        f"{book.book.rpartition('-')[0]}-{n}.epub" for book in {r.summary for r in batch.summaries} for n in range(10)
    )
    own = {
        record.summary.book
        for record in batch.summaries
        if "ferryman" not in record.summary.book and "faraway-world" not in record.summary.book
    }
    batch.clean_rests = [rest._replace(never_read=others - own) for rest in batch.clean_rests]
    return batch


def _read_every_row() -> None:
    with connection.cursor() as cursor:
        for table in ("annotation_task", "annotation_annotation", "annotation_label", "summarization_summary"):
            cursor.execute(f"SELECT * FROM {table}").fetchall()
