"""Each rater's submitted pass over each summary, reduced to what the statistics need."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from annotation.models import EVERYONE, Annotation, Label, Rater, Study
from annotation.studies.labels import languages_of
from scoring.models import FailedSentence, Grading
from scoring.stats.estimate import Estimate
from scoring.stats.intervals import mean_of, percent_of
from scoring.stats.score import summary_score, verdict_of, weighted_errors
from summarization.common.database import snapshot
from summarization.models import Summary
from summarization.text.sentences import Span, sentences_under


class RaterKey(NamedTuple):
    source: str
    name: str

    @property
    def is_judge(self) -> bool:
        return self.source == Rater.Source.JUDGE

    @property
    def is_person(self) -> bool:
        """An agreed reading is neither a person's nor a judge's."""
        return self.source == Rater.Source.HUMAN


PEOPLE = RaterKey(Rater.Source.HUMAN.value, EVERYONE)


class Mark(NamedTuple):
    spans: list[Span]
    sentences: set[int]
    types: list[str]
    severity: str = ""


@dataclass
class Reading:
    rater: RaterKey
    summary: int
    book: str
    system: str
    method: str
    sentences: list[list[int]]
    source_shown: str
    marks: list[Mark] = field(default_factory=list)
    flagged: set[int] = field(default_factory=set)
    failed: set[int] = field(default_factory=set)
    probabilities: list[float | None] | None = None  # for each sentence, of a judge that has them
    words: int = 0
    language: str = ""
    weights: Mapping[str, float] | None = None  # of the severities, where the study's protocol has them

    @property
    def judged(self) -> int:
        """Failed sentences are neither clean nor confusing, so they leave the count."""
        return len(self.sentences) - len(self.failed)

    @property
    def spans(self) -> list[Span]:
        return [span for mark in self.marks for span in mark.spans]

    def score(self, rule: str = "sentences") -> float:
        unplaced = sum(not mark.spans for mark in self.marks)
        return summary_score(
            rule, sentences=self.judged, flagged=len(self.flagged), annotations=len(self.marks), unplaced=unplaced
        )

    @property
    def weighted_errors(self) -> float | None:
        if self.weights is None:
            return None
        severities = [mark.severity for mark in self.marks]
        return weighted_errors(self.weights, severities, sentences=len(self.sentences), judged=self.judged)

    @property
    def ranking_score(self) -> float:
        """What systems are compared by. Weighted errors count down from 0, so that higher is always better."""
        errors = self.weighted_errors
        return self.score() if errors is None else 0.0 - errors

    def flagged_as(self, error_type: str | None) -> set[int]:
        """With no type, all that are flagged."""
        if not error_type:
            return self.flagged
        return {index for mark in self.marks if error_type in mark.types for index in mark.sentences}

    def verdict(self, index: int) -> str:
        return verdict_of(index, self.flagged, self.failed)

    def probability(self, index: int) -> float | None:
        return self.probabilities[index] if self.probabilities else None


Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Groups = dict[tuple[str, RaterKey], list[Reading]]


def group_by(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def percent_true(flags: Iterable[tuple[Hashable, bool]]) -> Estimate:
    """Each flag comes with its book."""
    books = group_by(flags, lambda flag: flag[0]).values()
    hits = [sum(is_true for _book, is_true in own) for own in books]
    return percent_of(hits, [len(own) for own in books])


def in_books(keys: Sequence[str] | None, path: str = "summary__") -> dict[str, Any]:
    """The filter for these books, or for all if `keys` is None. `path` leads to the summary."""
    return {} if keys is None else {f"{path}book__key__in": keys}


def among(summaries: QuerySet[Summary] | None, path: str = "summary__") -> dict[str, Any]:
    """The same, for any choice of summaries."""
    return {} if summaries is None else {f"{path}pk__in": summaries}


@snapshot()
def load_readings(study: Study, *, with_types: bool = True, **filters: object) -> list[Reading]:
    """In order of system, book and rater. `filters` narrow the tasks."""
    tasks = study.tasks.readings().filter(**filters)
    raters = {pk: RaterKey(source, name) for pk, source, name in study.raters.values_list("pk", "source", "name")}
    summaries = study.summaries.filter(pk__in=tasks.values("summary"))
    rows = summaries.values_list("pk", "book__key", "system__name", "system__method", "sentences", "words")
    about = {row[0]: row for row in rows}
    languages = languages_of(study, summaries)
    weights = study.protocol.weights or None
    readings = {}
    for pk, rater, summary, source_shown in tasks.values_list("pk", "rater", "summary", "source_shown"):
        _pk, book, system, method, sentences, words = about[summary]
        readings[pk] = Reading(
            raters[rater],
            summary,
            book,
            system,
            method,
            sentences,
            source_shown,
            words=words,
            language=languages[summary],
            weights=weights,
        )

    annotations = Annotation.objects.in_results().filter(task__in=tasks)
    names = dict(study.error_types.values_list("pk", "name"))
    types = defaultdict(list)
    labels = Label.objects.filter(annotation__task__in=tasks) if with_types else Label.objects.none()
    for annotation, error_type in labels.values_list("annotation", "error_type"):
        types[annotation].append(names[error_type])
    for pk, task, start, end, start_2, end_2, severity in annotations.values_list(
        "pk", "task", "start", "end", "start_2", "end_2", "severity"
    ):
        reading = readings[task]
        spans = [(a, b) for a, b in ((start, end), (start_2, end_2)) if a is not None and b is not None]
        touched = sentences_under(reading.sentences, spans)
        reading.marks.append(Mark(spans, touched, types[pk], severity))
        reading.flagged |= touched
    for task, sentence in FailedSentence.objects.filter(task__in=tasks).values_list("task", "sentence"):
        readings[task].failed.add(sentence)
        readings[task].flagged.discard(sentence)
    for task, probabilities in Grading.objects.filter(task__in=tasks).values_list("task", "probabilities"):
        readings[task].probabilities = probabilities
    return sorted(readings.values(), key=lambda reading: (reading.system, reading.book, reading.rater))


def group(readings: list[Reading], *, each_person: bool = False) -> Groups:
    """By system and rater, with all people together first. A reading with no verdict at all has no score."""
    groups: Groups = defaultdict(list)
    for reading in readings:
        if reading.judged:
            if reading.rater.is_person:
                groups[reading.system, PEOPLE].append(reading)
            if each_person or not reading.rater.is_person:
                groups[reading.system, reading.rater].append(reading)
    return {key: groups[key] for key in sorted(groups, key=lambda key: (key[0], key[1] != PEOPLE, key[1]))}


def count_failed(readings: Iterable[Reading]) -> int:
    """Each sentence once, since a judge shares its failures with those that are made of it."""
    return len({(reading.summary, index) for reading in readings for index in reading.failed})


def scores_by_book(readings: list[Reading], rule: str = "sentences") -> dict[str, float]:
    """Of one system. A summary that several people read gets their mean, and counts once."""
    scores = defaultdict(list)
    for reading in readings:
        scores[reading.book].append(reading.score(rule))
    return {book: sum(values) / len(values) for book, values in scores.items()}


def system_score(readings: list[Reading], rule: str = "sentences") -> Estimate:
    return mean_of(list(scores_by_book(readings, rule).values()))


def raters_in(groups: Groups) -> list[RaterKey]:
    """All people together come first."""
    return sorted({rater for _system, rater in groups}, key=lambda rater: (rater != PEOPLE, rater))
