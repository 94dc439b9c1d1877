"""What the engine needs from a kind of work. `settings.RUN_JOBS` names the kinds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from django.conf import settings
from django.utils.module_loading import import_string

from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Ask
from summarization.models import Book, Run
from summarization.runs.ledger import forget_dead_ends

# Stores a book's result and returns what went wrong with part of it, if anything. It must be safe to repeat.
Save = Callable[[], str]


class Unit(NamedTuple):
    book: Book
    calls: int  # as expected, for the progress bar
    done: bool
    steps: int = 0  # of those calls, how many are sure, if not all


class Result(NamedTuple):
    text: str
    url: str
    link: str  # the words that lead there
    details: Sequence[str] = ()


class Link(NamedTuple):
    label: str
    url: str


class Job(Protocol):
    """One that works for a study may add `study_links(run)`, which lead back to that study."""

    def __init__(self, run: Run) -> None: ...

    def units(self) -> list[Unit]: ...

    async def perform(self, book: Book, ask: Ask) -> Save: ...

    @staticmethod
    def results(run: Run) -> list[Result]:
        """What has come of the run."""

    @staticmethod
    def can_move(run: Run, endpoint: Endpoint) -> bool:
        """Whether the work can go on with this model and window, or has replies that would not go with theirs."""

    @staticmethod
    def move(run: Run, endpoint: Endpoint) -> None:
        """Bring what the run works on into line with the endpoint, before the run itself takes it."""

    @staticmethod
    def form_url(run: Run) -> str:
        """Where the same work is started anew."""


def failed(run: Run, book: Book, steps: Sequence[str], problem: str) -> Save:
    """For a book on which several steps may have got no usable reply. Trying it again asks again for all of them."""

    def save() -> str:
        forget_dead_ends(run, book, *steps)
        return problem

    return save


def study_links(run: Run) -> list[Link]:
    links_of = getattr(job_class(run), "study_links", None)
    return links_of(run) if links_of else []


def job_class(run: Run) -> type[Job]:
    return import_string(settings.RUN_JOBS[run.job])
