"""The state of a study as planners see it, and the rules that every assignment keeps, by plan or by hand."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from summarization.text.translation import ngettext


class Objection(StrEnum):
    """Why a person may not have a task. Whoever refuses it says so in a sentence of their own."""

    ELSEWHERE = auto()  # they have the book in another study, and one reading would spoil the other
    SAW_MARKS = auto()
    SAW_EVENTS = auto()  # so they know the story, and would miss what confuses a new reader
    REVIEWS = auto()
    HAS_ANOTHER = auto()  # summary of the book
    UNFINISHED = auto()
    ANNOTATES = auto()


class SummaryInfo(NamedTuple):
    """As much of a summary as planning needs."""

    id: int
    book: str
    system: str
    words: int


class Assignment(NamedTuple):
    kind: str
    rater: int
    summary: SummaryInfo
    other: SummaryInfo | None = None
    annotations: tuple[int, ...] = ()

    @property
    def summary_ids(self) -> frozenset[int | None]:
        """The same whichever side each is on."""
        return frozenset((self.summary.id, self.other.id if self.other else None))


class HeldTask(NamedTuple):
    """A task that exists. One that is not live was handed back or withdrawn, or its holder has left."""

    assignment: Assignment
    live: bool = True
    finished: bool = False
    outdated: bool = False  # a check against key events that were edited since, which its holder may do again


class AssignmentRules:
    """Who holds what, and so who may be given what."""

    def __init__(
        self,
        seed: int,
        people: dict[int, str],
        held: Iterable[HeldTask] = (),
        *,
        apart: bool = False,
        small_team: bool = False,
    ) -> None:
        self.seed = seed
        self.apart = apart  # a person gets at most one summary of a book
        self.small_team = small_team
        self.people = people  # rater id to pseudonym, for those who can be given work
        self.annotators: dict[int, set[int]] = defaultdict(set)  # of a summary, now
        self.comparers: dict[frozenset[int], dict[int, bool]] = defaultdict(dict)  # of a pair, and whether still
        self.checkers: dict[int, dict[int, bool]] = defaultdict(dict)  # of a summary's coverage, the same
        self.load: dict[str, Counter[int]] = defaultdict(Counter)  # words, by kind of task and person
        self.system_load: dict[str, Counter[int]] = defaultdict(Counter)
        self.sides: Counter[tuple[int, str, str]] = Counter()  # comparisons, by person, left system and right system
        self.elsewhere: set[tuple[int, str]] = set()  # people and the books that other studies bar them from
        self.events_seen: set[tuple[int, str]] = set()  # people and books, in this study or any other
        self.annotating_elsewhere: set[tuple[int, str]] = set()
        self._read: dict[tuple[int, str], set[int]] = defaultdict(set)
        self._unfinished: set[tuple[int, str]] = set()
        self._reviews: set[tuple[int, str]] = set()
        self._reviewing: set[tuple[int, str]] = set()
        self._marks_seen: set[tuple[int, int]] = set()
        for task in held:
            self.add(*task)

    def add(
        self, assignment: Assignment, live: bool = True, finished: bool = False, outdated: bool = False
    ) -> Assignment:
        kind, rater, summary, other, _ = assignment
        if live:
            self.load[kind][rater] += summary.words + (other.words if other else 0)
        if kind != "annotate":
            self._reviews.add((rater, summary.book))
            if live and not finished:
                self._reviewing.add((rater, summary.book))
            if kind == "coverage":
                self.events_seen.add((rater, summary.book))
                if not outdated:
                    self.checkers[summary.id][rater] = live
            elif other:
                self.comparers[frozenset((summary.id, other.id))][rater] = live
                if live:
                    self.sides[rater, summary.system, other.system] += 1
            else:
                self._marks_seen.add((rater, summary.id))
            return assignment
        self._read[rater, summary.book].add(summary.id)
        if live:
            self.annotators[summary.id].add(rater)
            self.system_load[summary.system][rater] += summary.words
            if not finished:
                self._unfinished.add((rater, summary.book))
        return assignment

    def has_had(self, rater: int, summary: SummaryInfo) -> bool:
        return summary.id in self._read.get((rater, summary.book), ())

    def has_seen_marks(self, rater: int, summary_id: int) -> bool:
        return (rater, summary_id) in self._marks_seen

    def has_seen_events(self, rater: int, book: str) -> bool:
        return (rater, book) in self.events_seen

    def why_not_annotate(self, rater: int, summary: SummaryInfo) -> str:
        if (rater, summary.book) in self.elsewhere:
            return Objection.ELSEWHERE
        if self.has_seen_events(rater, summary.book):
            return Objection.SAW_EVENTS
        lenient = self.small_team and not self.apart
        if (rater, summary.book) in (self._reviewing if lenient else self._reviews):
            return Objection.REVIEWS
        if self.apart and self._read.get((rater, summary.book), set()) - {summary.id}:
            return Objection.HAS_ANOTHER
        return Objection.SAW_MARKS if self.has_seen_marks(rater, summary.id) else ""

    def why_not_review(self, rater: int, book: str) -> str:
        if (rater, book) in self.elsewhere:
            return Objection.ELSEWHERE
        if self.small_team:
            return Objection.UNFINISHED if (rater, book) in self._unfinished else ""
        return Objection.ANNOTATES if self._read.get((rater, book)) else ""

    def why_not_check(self, rater: int, book: str) -> str:
        if (rater, book) in self.annotating_elsewhere:
            return Objection.ELSEWHERE
        return self.why_not_review(rater, book)

    def note_on_readers_of(self, book: str) -> str:
        """For a refusal, if that is part of why people are lacking."""
        count = sum(book == seen and rater in self.people for rater, seen in self.elsewhere)
        note = ngettext(
            "{count} annotator cannot take this book, because they have it in another study.",
            "{count} annotators cannot take this book, because they have it in another study.",
            count,
        )
        return f" {note.format(count=count)}" if count else ""

    def random_for(self, *about: object) -> float:
        """A random number in [0, 1) that depends only on the seed and on what it is about, so top-ups agree."""
        digest = hashlib.blake2b(repr((self.seed, *about)).encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 2**48

    def position_for(self, *about: object) -> int:
        """The same, as a place in a shuffled order."""
        return int(self.random_for(*about) * 2**30)

    def shuffled_people(self) -> list[int]:
        return sorted(self.people, key=lambda rater: self.random_for("person", self.people[rater]))
