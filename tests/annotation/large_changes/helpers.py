from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotation import large_changes
from annotation.models import Study
from annotation.studies.setup import save_settings

ROWS = [
    {
        "book": book,
        "system": "alpha-system",
        "rater": "outsider",
        "quote": "Zed",
        "question": "Who?",
        "types": "salience",
    }
    for book in ("one", "two")
]


def as_someone_else(action):
    """On another connection, and as a small change. It would time out if the large one held a lock."""

    def act():
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(large_changes, "LARGE_ROWS", 10_000)
                return action()
        finally:
            connection.close()

    pool = ThreadPoolExecutor(1)
    return pool.submit(act).result(30)


def change_settings(study, **values):
    fresh = Study.objects.get(pk=study.pk)
    vars(fresh).update(values)
    save_settings(fresh, list(values), None)


def assert_no_row_lacks_its_owner():
    connection.check_constraints()
