"""What both functions share: the model, the tokenizer, the cache and the progress bar."""

import hashlib
import json
import os
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_data_path

from summarization.errors import Refused
from summarization.llm.client import CLIENTS, connect
from summarization.llm.direct import Work, call_directly, total_cost, with_stated_window
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Outcome, Reply, Request, is_replayed
from summarization.text.tokens import Tokenizer, load_tokenizer
from summarization.text.whole_files import writing_whole

T = TypeVar("T")
Folder = str | os.PathLike[str]


def default_tokenizer() -> Tokenizer:
    """From the same folders as the app."""
    home = os.environ.get("PLOTHOLE_HOME") or user_data_path("plothole", appauthor=False)
    own = os.environ.get("PLOTHOLE_TOKENIZER_DIR")
    return load_tokenizer(Path(home).expanduser(), Path(own).expanduser() if own else None)


class Session:
    """The calls that one use of a function makes."""

    def __init__(self, endpoint: Endpoint, budget: float | None, cache: Folder | None, progress: bool) -> None:
        if endpoint.kind not in CLIENTS:
            raise Refused(f"The provider must be {' or '.join(CLIENTS)}, not “{endpoint.kind}”.")
        if endpoint.base_url and not endpoint.base_url.startswith(("http://", "https://")):
            raise Refused("The base_url must begin with http:// or https://.")
        if endpoint.concurrency < 1:
            raise Refused("The concurrency must be at least 1.")
        if budget is not None and not endpoint.has_prices:
            raise Refused("A budget needs input_price and output_price, in US dollars per million tokens.")
        self.budget, self.shows_progress = budget, progress
        self.cache = Path(cache).expanduser() if cache is not None else None
        if self.cache:
            self.cache.mkdir(parents=True, exist_ok=True)
        self.endpoint = self._with_window(endpoint)
        self.costs: list[float | None] = []  # of each call that was made
        self.temperature_refused = False

    @property
    def cost(self) -> float | None:
        return total_cost(self.costs, self.endpoint)

    def _with_window(self, endpoint: Endpoint) -> Endpoint:
        """The cache keeps what the server stated, so that it still answers when the server is away."""
        endpoint = with_stated_window(endpoint)
        if self.cache is None or endpoint.context_window:
            return endpoint
        path = self.cache / f"{_digest([endpoint.kind, endpoint.model, endpoint.base_url])}.window"
        if endpoint.stated_window:
            with suppress(OSError):  # on a full disk, the replies that it has are still of use
                _store(path, endpoint.stated_window)
            return endpoint
        with suppress(FileNotFoundError, ValueError):
            return replace(endpoint, stated_window=int(path.read_text()))
        return endpoint

    def progress_bar(self, total: int, unit: str) -> Any:
        from tqdm.auto import tqdm

        return tqdm(total=total, unit=unit, disable=not self.shows_progress)

    def run(self, work: Work[T], timeout: float) -> T:
        result = call_directly(connect(self.endpoint, timeout), work, budget=self.budget)
        if self.temperature_refused:
            warnings.warn("The server refused the temperature, so calls went without it.", stacklevel=3)
        return result

    def why_stopped(self, reason: object) -> str:
        if self.cache:
            return f"Stopped. {reason} The replies that were paid for are in the cache, so run it again to resume."
        return f"Stopped. {reason} With a cache folder, a second try would not pay for these calls again."


class CacheLedger:
    """One book's calls. With a cache folder, each reply is a file there, and is replayed."""

    def __init__(self, session: Session, book: str) -> None:
        self.session, self.book = session, book
        self.has_paid = False
        self.replayed = 0
        self._dead_ends: list[Path] = []
        self._paths: dict[str, list[Path]] = defaultdict(list)  # by step

    def has_reply(self, request: Request) -> bool:
        path = self._path(request)
        return path is not None and path.exists()

    async def find(self, request: Request) -> Reply | None:
        path = self._path(request)
        if path is None:
            return None
        try:
            stored = json.loads(path.read_bytes())
            reply = Reply(stored["text"], Outcome(stored["outcome"]))
            self.session.temperature_refused |= bool(stored.get("temperature_refused"))
        except (FileNotFoundError, ValueError, LookupError, TypeError):  # a damaged file is asked for again
            return None
        self.replayed += 1
        self._note(request, path, reply)
        return reply

    async def record(self, request: Request, reply: Reply, cost: float | None, booked: Reply | None) -> None:
        self.has_paid = True
        self.session.temperature_refused |= reply.temperature_refused
        self.session.costs.append(cost)
        path = self._path(request)
        if path and is_replayed(request, reply):
            stored = {"text": reply.text, "outcome": reply.outcome, "temperature_refused": reply.temperature_refused}
            _store(path, stored)
            self._note(request, path, reply)

    def forget_dead_ends(self, step: str) -> None:
        """The book has failed. Trying it again must ask again for what was refused or came back empty."""
        for path in self._dead_ends + self._paths[step]:
            path.unlink(missing_ok=True)

    def _note(self, request: Request, path: Path, reply: Reply) -> None:
        self._paths[request.step].append(path)
        if reply.outcome == Outcome.REFUSED or not reply.text:
            self._dead_ends.append(path)

    def _path(self, request: Request) -> Path | None:
        if self.session.cache is None:
            return None
        endpoint = self.session.endpoint
        identity = [endpoint.kind, endpoint.model, self.book, request.step, request.attempt, request.temperature]
        digest = _digest([*identity, request.effort, request.schema, request.text])
        return self.session.cache / f"{digest}.json"


def _store(path: Path, content: object) -> None:
    with writing_whole(path, sync=False) as file:
        file.write(json.dumps(content).encode())


def _digest(identity: list[Any]) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()
