"""What every reader makes of its files, and the one thing that the loader takes."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.protocols.base import Protocol
from plothole.exchange.imports.bundle_records import Bundle
from scoring.analysis.readings import RaterKey
from scoring.judge.marks import JudgeMark
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.text.cleaning import storable

GIVE_UP_AFTER = 5000
CHARACTERS_PER_RECORD = 10_000
SHOWN_ADDITIONS = 10
T = TypeVar("T")
_MUST_BE = {
    str: gettext_noop("{what} must be text."),
    list: gettext_noop("{what} must be a list."),
    dict: gettext_noop("{what} must be an object."),
    int: gettext_noop("{what} must be a whole number."),
}


class TooManyProblems(Refused):
    """The file is plainly of another shape, so reading on would only take time."""


@dataclass(frozen=True)
class ImportOptions:
    """What a file may not say itself."""

    system: str = ""
    rater: str = ""
    missing_books: str = ""  # what summaries are that the annotations leave out: "clean" or "unread"
    system_is_guessed: bool = False  # from the file's name
    encoding: str = ""
    language: str = ""  # of summaries
    add_types: bool = False
    system_columns: Sequence[str] = ()  # of a table with a column for each system
    source_column: str = ""  # what a column `source` holds: "text" or "label"


@dataclass
class Questions:
    """What only some files raise, so that the Import page asks it only then."""

    columns: list[str] = field(default_factory=list)  # that may be systems
    about_source: bool = False
    about_missing_readings: bool = False


class SummaryKey(NamedTuple):
    """Which summary something is about."""

    book: str
    system: str

    @classmethod
    def named(cls, book: str, system: str) -> "SummaryKey":
        return cls(clean_name(book, "book"), clean_name(system, "system"))


class Quote(NamedTuple):
    text: str
    start: int | None = None
    end: int | None = None


class SummaryRecord(NamedTuple):
    where: str
    summary: SummaryKey
    text: str
    flaw: str = ""
    language: str = ""


class ReadingRecord(NamedTuple):
    where: str
    summary: SummaryKey
    rater: RaterKey
    failed: tuple[int, ...] = ()
    active_seconds: int = 0
    submitted_at: datetime | None = None
    source_shown: str = ""


class AnnotationRecord(NamedTuple):
    where: str
    summary: SummaryKey
    rater: RaterKey
    quotes: list[Quote]
    question: str
    types: list[str]
    id: str = ""
    status: str = "counted"
    anchoring: str = ""
    repeat: int = 0  # how many occurrences of the quote come before the one that is meant
    submitted_at: datetime | None = None
    severity: str = ""


class EvidenceRecord(NamedTuple):
    where: str
    annotation: str  # its id
    passage: Quote


class MarkRecord(NamedTuple):
    where: str
    summary: SummaryKey
    rater: RaterKey
    mark: JudgeMark
    threshold: float | None


class ValidationRecord(NamedTuple):
    where: str
    annotation: str | AnnotationRecord  # its id, or a copy to find it by
    validator: str
    verdict: str
    reasons: list[str]
    comment: str
    status: str = "counted"
    submitted_at: datetime | None = None  # tells apart a person's tasks on one summary


class ComparisonRecord(NamedTuple):
    where: str
    book: str
    rater: str
    sides: tuple[str, str]  # system names or, if `by_text`, the summaries themselves
    choices: dict[str, tuple[str, str]]  # by criterion: the choice and its reason
    remarks: dict[str, str]
    by_text: bool = False
    status: str = "counted"


class TaskRecord(NamedTuple):
    where: str
    kind: str
    book: str
    systems: list[str]
    rater: str
    status: str
    reason: str
    active_seconds: int
    submitted_at: datetime | None
    exclusion: str
    version: int | None
    assigned_by: str


class KeyEventRecord(NamedTuple):
    where: str
    book: str
    number: int
    text: str
    position: float
    quote: str
    origin: str
    model: str
    is_edited: bool


class EventAnswerRecord(NamedTuple):
    where: str
    summary: SummaryKey
    rater: RaterKey
    event: int
    sentence: int | None  # from 0
    quote: str


class DrawRecord(NamedTuple):
    seed: int
    population: int
    drawn_at: datetime
    systems: list[str]
    books: list[str]
    practice_books: list[str]


class CleanRest(NamedTuple):
    """A judge's file lists flagged books only, and the system's others may have been read and found clean."""

    where: str
    system: str
    rater: RaterKey
    listed: set[str]
    answer: str  # "clean", "unread", or empty if nobody has said
    never_read: frozenset[str] = frozenset()


@dataclass
class TableFile:
    """A file's rows as they came, where they are rows of a table that we export."""

    name: str
    table: str
    is_an_export: bool  # if not, it may be anyone's, and only its rows that the study has already are compared
    defaults: dict[str, str]  # for empty cells
    rows: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # with where each is
    read: set[str] = field(default_factory=set)  # the columns that its reader asks for
    named_already: set[str] = field(default_factory=set)  # columns that need no comparing


@dataclass
class Batch:
    summaries: list[SummaryRecord] = field(default_factory=list)
    steps: dict[SummaryKey, list[dict[str, Any]]] = field(default_factory=dict)
    readings: list[ReadingRecord] = field(default_factory=list)
    clean_rests: list[CleanRest] = field(default_factory=list)
    annotations: list[AnnotationRecord] = field(default_factory=list)
    validations: list[ValidationRecord] = field(default_factory=list)
    comparisons: list[ComparisonRecord] = field(default_factory=list)

    books: dict[str, dict[str, str]] = field(default_factory=dict)  # details for those that are new
    systems: dict[str, dict[str, str]] = field(default_factory=dict)
    study: dict[str, Any] = field(default_factory=dict)  # settings, if the study is new
    error_types: list[dict[str, str]] = field(default_factory=list)
    credit: str = ""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The release may be there in part. Labels on summaries that are missing are then reported, not refused.
    may_be_partial: bool = False
    marks: list[MarkRecord] = field(default_factory=list)
    options: ImportOptions = ImportOptions()
    sentences: dict[SummaryKey, dict[int, list[int]]] = field(default_factory=dict)  # as a zip's study had them
    changes: list[str] = field(default_factory=list)  # to what is stored already
    protocol: Protocol | None = None
    sources: dict[str, dict[str, str]] = field(default_factory=dict)  # by book and text: where that first stands
    evidence: list[EvidenceRecord] = field(default_factory=list)
    left_out: list[TaskRecord] = field(default_factory=list)
    tasks: list[TaskRecord] = field(default_factory=list)  # all of a zip's, whether or not they count
    summary_labels: dict[tuple[SummaryKey, str], str] = field(default_factory=dict)  # by summary and name
    sample_draws: list[DrawRecord] = field(default_factory=list)
    key_events: list[KeyEventRecord] = field(default_factory=list)
    event_answers: list[EventAnswerRecord] = field(default_factory=list)
    additions: list[str] = field(default_factory=list)  # the first few
    questions: Questions = field(default_factory=Questions)
    holds_mqm: bool = False
    table_files: list[TableFile] = field(default_factory=list)
    bundle: Bundle | None = None  # if a study's zip is among the files

    @property
    def holds_labels(self) -> bool:
        labels = (self.readings, self.annotations, self.validations, self.comparisons, self.marks, self.evidence)
        return any(labels) or any((self.left_out, self.key_events, self.event_answers))

    @property
    def size(self) -> int:
        """How many records it holds. A long text takes as long to store as several."""
        records = sum(map(len, self._collections().values()))
        characters = sum(len(record.text) for record in self.summaries)
        characters += sum(len(text) for texts in self.sources.values() for text in texts)
        return records + characters // CHARACTERS_PER_RECORD

    def copy(self) -> "Batch":
        """Storing a batch adds to its notes and replaces some of its records, so each attempt needs its own."""
        return replace(self, **{name: records.copy() for name, records in self._collections().items()})

    def _collections(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, list | dict)}

    @contextmanager
    def at(self, where: str) -> Iterator[str]:
        """Note a refusal with its place, and go on, so that one pass names every problem."""
        try:
            yield where
        except TooManyProblems:
            raise
        except Refused as refusal:
            self.problems += [f"{where}: {problem}" for problem in refusal.problems]
            if len(self.problems) > GIVE_UP_AFTER:
                first = map(storable, self.problems[:20])
                problem = _("Checking stopped after {count:,} problems.")
                raise TooManyProblems(*first, problem.format(count=GIVE_UP_AFTER)) from None

    def show_addition(self, line: str) -> None:
        if len(self.additions) < SHOWN_ADDITIONS:
            self.additions.append(line)


@contextmanager
def about(subject: str) -> Iterator[None]:
    """A refusal says what it is about."""
    try:
        yield
    except Refused as refusal:
        raise Refused(*(f"{subject}: {problem}" for problem in refusal.problems)) from None


def folded(name: str) -> str:
    """A name from a fixed list, however it was typed."""
    return " ".join(unicodedata.normalize("NFKC", storable(name)).split()).casefold().rstrip(".")


def need(value: Any, kind: type[T], what: str) -> T:
    if kind is int and re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value)):
        value = int(float(value))
    if type(value) is not kind:
        problem = _("{what} is missing.") if value is None else _(_MUST_BE[kind])
        raise Refused(problem.format(what=what))
    return value


def texts(value: Any, what: str) -> list[str]:
    """A list of strings from nothing, a string or a list."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    return [need(item, str, what) for item in items]


def first_few(names: list[str], limit: int = 10) -> str:
    """For a message, which should not list a whole table."""
    shown = ", ".join(names[:limit])
    return f"{shown}…" if len(names) > limit else shown
