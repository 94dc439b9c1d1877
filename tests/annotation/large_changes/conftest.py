"""Here every plan, import and calibration counts as large."""

import pytest

from annotation import large_changes
from annotation.planning.meanwhile import Footprint
from tests.annotation.large_changes.helpers import as_someone_else


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(large_changes, "LARGE_ROWS", 0)


@pytest.fixture
def meanwhile(monkeypatch):
    """Do one of the actions after each attempt's work, before it is published. Returns a list of the attempts."""

    def arrange(*actions):
        attempts, waiting = [], list(actions)
        real = Footprint.of

        def interrupted(study, *arguments):
            attempts.append(study)
            if waiting:
                as_someone_else(waiting.pop(0))
            return real(study, *arguments)

        monkeypatch.setattr(Footprint, "of", interrupted)
        return attempts

    return arrange
