"""Telling that a disk is full, and finding one that is not."""

import shutil
import tempfile
from pathlib import Path

# SQLite reports an I/O error where it cannot grow the index of its log, and under a quota.
_SIGNS = ("disk is full", "no space left", "disk i/o error")


def is_disk_full(error: BaseException | str) -> bool:
    """Of an error from either database, or from the system."""
    return any(sign in str(error).lower() for sign in _SIGNS)


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def roomier(folder: Path) -> Path:
    """This folder or the one for temporary files, whichever has more free space."""
    try:
        temporary = Path(tempfile.gettempdir())
    except FileNotFoundError:  # none can be written to
        return folder
    return max(temporary, folder, key=free_bytes)
