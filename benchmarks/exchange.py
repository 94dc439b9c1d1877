"""Exporting 10,000 and 100,000 annotations."""

import csv
import os
from functools import partial
from pathlib import Path

from django.db import connection

from annotation.models import Annotation, Rater, Task
from annotation.studies.annotations import store_annotations
from benchmarks.common import allocated_megabytes, real_summaries, report, seconds
from plothole.exchange.exports import export
from plothole.exchange.exports.selection import Selection
from tests.builders import import_files, make_study


def main() -> None:
    study = make_study(books=())
    import_files(study, {"system.json": real_summaries(2000)})
    types = list(study.error_types.values_list("pk", flat=True))

    def add_ten_thousand(name: str) -> None:
        rater = Rater.objects.create(study=study, name=name)
        tasks = Task.objects.bulk_create(
            Task(study=study, rater=rater, summary=s, status="submitted") for s in study.summaries
        )
        store_annotations(
            [
                (
                    Annotation(
                        study=study, task=t, start=n, end=60, quote=t.summary.text[n:60], question="Who is she?"
                    ),
                    types[n : n + 2],
                )
                for t in tasks
                for n in range(5)
            ]
        )

    def write(kind: str) -> None:
        with Path(os.devnull).open("wb") as out:
            export(out, "annotations", kind, Selection(study), None)

    add_ten_thousand("rater0")
    for kind in ("jsonl", "xlsx", "csv"):
        small = seconds(partial(write, kind), 3)
        report(f"10,000 annotations as {kind}", small, "s", "a bare dump of their table", seconds(_dump, 3))
    memory = allocated_megabytes(partial(write, "csv"))
    for number in range(1, 10):
        add_ten_thousand(f"rater{number}")
    report("100,000 as csv", seconds(partial(write, "csv"), 3), "s", "10,000", small)
    report("Its peak of Python allocations", allocated_megabytes(partial(write, "csv")), "MiB", "10,000", memory)


def _dump() -> None:
    with connection.cursor() as cursor, Path(os.devnull).open("w") as out:
        csv.writer(out).writerows(cursor.execute("SELECT * FROM annotation_annotation"))
