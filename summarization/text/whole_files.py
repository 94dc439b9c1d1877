"""Writing a file so that a failure leaves what was there."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

_PRIVATE, _USUAL = 0o600, 0o666  # less the umask


@contextmanager
def writing_whole(path: Path, *, private: bool = False, sync: bool = True) -> Iterator[IO[bytes]]:
    """The file appears only once it is whole, and an `OSError` names it. Without `sync`, a power cut may lose it."""
    target = Path(os.path.realpath(path))  # a link stays one
    draft = target.parent / f"{target.name[:40]}.{secrets.token_hex(4)}.partial"  # its own, if two write at once
    try:
        if path.exists() and not target.is_file():  # a pipe or a device
            with path.open("wb") as file:
                yield file
        elif target.exists() and not _can_be_replaced(target):
            with _writing_over(target, private=private) as file:
                yield file
        else:
            _create(draft, target, private=private)
            with draft.open("wb") as file:
                yield file
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _can_be_replaced(target: Path) -> bool:
    """Not in a folder that is read-only, nor if it is mounted by itself, as into a container."""
    is_mounted = target.stat().st_dev != target.parent.stat().st_dev
    return os.access(target.parent, os.W_OK) and not is_mounted


@contextmanager
def _writing_over(target: Path, *, private: bool) -> Iterator[IO[bytes]]:
    """What the target holds is touched only once the whole content is there, and has room."""
    with open(target, "wb", opener=_open_without_emptying) as file, TemporaryFile() as whole:
        is_open_to_others = target.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        if private and is_open_to_others:
            target.chmod(_PRIVATE)
        yield whole
        _make_room(target, whole)
        whole.seek(0)
        shutil.copyfileobj(whole, file)
        file.truncate()
        os.fsync(file.fileno())


def _open_without_emptying(path: str, flags: int) -> int:
    return os.open(path, flags & ~(os.O_TRUNC | os.O_CREAT))


def _make_room(target: Path, whole: IO[bytes]) -> None:
    """By adding the part of the new content that goes beyond the target's end."""
    earlier_size = target.stat().st_size
    whole.seek(earlier_size)
    try:
        with target.open("ab") as file:
            shutil.copyfileobj(whole, file)
    except BaseException:
        os.truncate(target, earlier_size)
        raise


def _create(draft: Path, target: Path, *, private: bool) -> None:
    """As writing to the target itself would, this heeds and keeps its permissions and its owner."""
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft.touch(mode=_PRIVATE if private else _USUAL, exist_ok=False)
    if target.exists() and not private:
        earlier = target.stat()
        with suppress(OSError):  # some disks have no permissions
            draft.chmod(stat.S_IMODE(earlier.st_mode))
            if hasattr(os, "chown"):
                os.chown(draft, -1, earlier.st_gid)
                os.chown(draft, earlier.st_uid, -1)  # last, as only root may do it
