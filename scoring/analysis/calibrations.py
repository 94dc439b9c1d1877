"""Whether a calibrated judge still rests on what it was fitted to."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any

from annotation.models import Rater, Study, Task
from annotation.studies.parts import part_of
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import Reading
from scoring.models import Grader

ALL_BOOKS = "all"  # as a part: the test books too, on purpose


class Staleness(Enum):
    LABELS_CHANGED = auto()
    MAY_HAVE_CHANGED = auto()
    SAW_TEST_BOOKS = auto()


def record_of(people: Iterable[Reading], part: str) -> dict[str, Any]:
    """What a fit rests on, for `Grader.fitted_to`."""
    return {"part": part, "labels": sorted(map(_fingerprint, people))}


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
    labels = f"{reading.summary} {sorted(reading.flagged)}"
    return hashlib.blake2b(labels.encode(), digest_size=6).hexdigest()
