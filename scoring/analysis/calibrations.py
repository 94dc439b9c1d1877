"""Whether a calibrated judge still rests on what it was fitted to."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from enum import Enum, auto
from typing import Any

from annotation.models import Rater, Study, Task
from annotation.studies.parts import part_of
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import Reading
from scoring.models import Grader

ALL_BOOKS = "all"  # as a part: the test books too, on purpose
_CHANGED = "changed"  # the fingerprint of no reading


class Staleness(Enum):
    LABELS_CHANGED = auto()
    MAY_HAVE_CHANGED = auto()
    SAW_TEST_BOOKS = auto()


def record_of(people: Iterable[Reading], part: str) -> dict[str, Any]:
    """What a fit rests on, for `Grader.fitted_to`."""
    return {"part": part, "labels": sorted(map(_fingerprint, people))}


def portable_record(record: dict[str, Any], people: Iterable[Reading]) -> dict[str, Any]:
    """`Grader.fitted_to` without this installation's ids. Labels that no longer count are only counted."""
    by_fingerprint = {_fingerprint(reading): reading for reading in people}
    kept = [by_fingerprint[label] for label in record["labels"] if label in by_fingerprint]
    readings = []
    for reading in sorted(kept, key=lambda reading: (reading.book, reading.system, sorted(reading.flagged))):
        marked = [index + 1 for index in sorted(reading.flagged)]
        readings.append({"book": reading.book, "system": reading.system, "marked": marked})
    return {"part": record["part"], "readings": readings, "changed": len(record["labels"]) - len(kept)}


def record_from_portable(portable: dict[str, Any], summary_ids: Mapping[tuple[str, str], int]) -> dict[str, Any]:
    """`summary_ids` are by book and system."""
    labels = [_CHANGED] * portable["changed"]
    for reading in portable["readings"]:
        summary = summary_ids.get((reading["book"], reading["system"]), 0)
        labels.append(_digest(summary, [number - 1 for number in reading["marked"]]))
    return {"part": portable["part"], "labels": sorted(labels)}


def out_of_date(study: Study) -> dict[str, Staleness]:
    """By name, also of the judges that are another threshold of such a one. New labels alone outdate no fit."""
    graders = list(Grader.objects.filter(rater__study=study).select_related("rater").order_by("pk"))
    if not any(grader.calibration for grader in graders):
        return {}
    people = load_readings(study, with_types=False, rater__source=Rater.Source.HUMAN)
    labels = Counter(map(_fingerprint, people))
    found: dict[int | None, Staleness | None] = {}
    for grader in graders:  # a source comes before the judges that are made of it
        found[grader.pk] = _staleness(study, grader, labels) if grader.calibration else found.get(grader.source_id)
    return {grader.rater.name: staleness for grader in graders if (staleness := found[grader.pk])}


def _staleness(study: Study, grader: Grader, labels: Counter[str]) -> Staleness | None:
    assert grader.calibration
    books = list(grader.calibration["folds"])
    record = grader.fitted_to
    may_see_test_books = record and record["part"] in ("test", ALL_BOOKS)
    if not may_see_test_books and any(part_of(study, book) == "test" for book in books):
        return Staleness.SAW_TEST_BOOKS
    if record is None:
        return Staleness.MAY_HAVE_CHANGED if _has_uncounted_work(study, books) else None
    return None if Counter(record["labels"]) <= labels else Staleness.LABELS_CHANGED


def _has_uncounted_work(study: Study, books: list[str]) -> bool:
    """A fit from version 0.1 kept no record, so any submitted reading that does not count may have been in it."""
    tasks = study.tasks.filter(kind=Task.Kind.ANNOTATE, rater__source=Rater.Source.HUMAN, summary__book__key__in=books)
    return tasks.work().done().exclude(pk__in=study.tasks.readings()).exists()


def _fingerprint(reading: Reading) -> str:
    return _digest(reading.summary, reading.flagged)


def _digest(summary: int, flagged: Collection[int]) -> str:
    labels = f"{summary} {sorted(flagged)}"
    return hashlib.blake2b(labels.encode(), digest_size=6).hexdigest()
