"""Counting tokens, with `cl100k_base` where its file can be had and by a cautious estimate where not."""

import hashlib
import logging
import math
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from summarization.text.whole_files import writing_whole

if TYPE_CHECKING:
    from tiktoken import Encoding

ENCODING = "cl100k_base"
ADDRESS = f"https://openaipublic.blob.core.windows.net/encodings/{ENCODING}.tiktoken"
CACHE_FILE = hashlib.sha1(ADDRESS.encode()).hexdigest()  # as tiktoken names it
SHA256 = "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"
CACHE_VARIABLE = "TIKTOKEN_CACHE_DIR"
DOWNLOAD_SECONDS = 6

_failed: set[Path] = set()  # the data folders for which a download has failed
_environment_lock = threading.Lock()
logger = logging.getLogger(__name__)


class Tokenizer(Protocol):
    name: str

    def count(self, text: str) -> int: ...

    def reach(self, text: str, start: int, limit: int) -> int:
        """The offset that `limit` tokens reach from `start`. It may be a token off: count what you cut."""


class Tiktoken:
    name = ENCODING

    def __init__(self, encoding: "Encoding") -> None:
        self._encoding = encoding

    def count(self, text: str) -> int:
        return len(self._encoding.encode_ordinary(text))

    def reach(self, text: str, start: int, limit: int) -> int:
        width = limit * 5
        while True:
            tokens = self._encoding.encode_ordinary(text[start : start + width])
            if len(tokens) > limit:
                # The last token may hold half a character.
                return start + len(self._encoding.decode_bytes(tokens[:limit]).decode(errors="ignore"))
            if start + width >= len(text):
                return len(text)
            width *= 2


class CautiousTokenizer:
    """About a third more than the real count for English prose, and more than it for other scripts."""

    name = "estimate"

    def count(self, text: str) -> int:
        plain = len(text.encode("ascii", errors="ignore"))
        return math.ceil(plain / 3 + (len(text.encode()) - plain) * 0.7)

    def reach(self, text: str, start: int, limit: int) -> int:
        width = limit * 3
        while (count := self.count(text[start : start + width])) > limit:
            width = min(width, len(text) - start) * limit // count
        return min(start + width, len(text))


def load_tokenizer(home: Path, given_folder: Path | None = None, *, try_again: bool = False) -> Tokenizer:
    """Its file is downloaded to where the user's `TIKTOKEN_CACHE_DIR` says, and otherwise to the data folder.

    A download that has failed takes seconds, so it is repeated only with `try_again`.
    """
    has_failed = home in _failed
    try:
        return _load(home, given_folder, may_download=try_again or not has_failed)
    except (OSError, ValueError) as error:
        logger.debug("The tokenizer did not load: %s", error)
    _failed.add(home)
    if not has_failed:
        logger.warning(
            "The tokenizer file could not be loaded, so token counts are a cautious estimate. "
            "For exact counts, set PLOTHOLE_TOKENIZER_DIR to a folder that contains %s.tiktoken.",
            ENCODING,
        )
    return CautiousTokenizer()


def has_tokenizer_file(home: Path, given_folder: Path | None) -> bool:
    """It neither downloads nor loads the file."""
    try:
        _folder_with_the_file(home, given_folder, may_download=False)
    except (OSError, ValueError):
        return False
    return True


@cache
def _load(home: Path, given_folder: Path | None, *, may_download: bool) -> Tokenizer:
    import tiktoken

    with _environment_lock, _as_cache(_folder_with_the_file(home, given_folder, may_download)):
        return Tiktoken(tiktoken.get_encoding(ENCODING))


def _folder_with_the_file(home: Path, given_folder: Path | None, may_download: bool) -> Path:
    folders = [Path(folder) for folder in (os.environ.get(CACHE_VARIABLE), home / "tokenizer") if folder]
    for folder in folders:
        if (folder / CACHE_FILE).exists():
            return folder
    for name in (CACHE_FILE, f"{ENCODING}.tiktoken"):
        if given_folder and (given_folder / name).is_file():
            return _store((given_folder / name).read_bytes(), home / "tokenizer")
    if not may_download:
        raise FileNotFoundError(CACHE_FILE)
    return _store(_download(), folders[0])


def _store(content: bytes, folder: Path) -> Path:
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise ValueError("It is another file, such as a proxy's sign-in page.")
    folder.mkdir(parents=True, exist_ok=True)
    with writing_whole(folder / CACHE_FILE) as file:  # so that no other process reads half of it
        file.write(content)
    return folder


def _download() -> bytes:
    import requests

    # tiktoken would download it too, but with no timeout, and a closed network may never answer.
    response = requests.get(ADDRESS, timeout=DOWNLOAD_SECONDS)
    response.raise_for_status()
    return response.content


@contextmanager
def _as_cache(folder: Path) -> Iterator[None]:
    """tiktoken takes its folder from the environment alone, which is left as it was found."""
    before = os.environ.get(CACHE_VARIABLE)
    os.environ[CACHE_VARIABLE] = str(folder)
    try:
        yield
    finally:
        if before is None:
            del os.environ[CACHE_VARIABLE]
        else:
            os.environ[CACHE_VARIABLE] = before
