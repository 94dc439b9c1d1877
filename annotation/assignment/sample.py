"""The random sample: the books and systems that people read, where the budget does not cover all.

The seed puts the books in an order, and a sample is the first so many. So an enlarged one is just as random.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from django.db import models
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext, pgettext_lazy

from annotation.assignment.pace import own_minutes, usual_minutes
from annotation.assignment.pool import refill_pool
from annotation.lifecycle import changing
from annotation.models import SampleDraw, Study, Task, TaskQuerySet
from annotation.planning.annotating import AnnotationDesign
from annotation.planning.designs import annotation_design
from annotation.planning.loading import not_for_practice, unopened_books
from annotation.studies.parts import place_in_draw
from summarization.common.access import Person
from summarization.common.database import in_batches
from summarization.errors import Refused
from summarization.models import Summary, System
from summarization.summarizing import books_of

DISCARDED = gettext_noop("discarded a sample")
Books = dict[str, set[str]]  # by key: the systems whose summaries of it are to be read


class Unit(models.TextChoices):
    HOURS = "hours", pgettext_lazy("budget", "hours")
    READINGS = "readings", pgettext_lazy("budget", "readings")
    BOOKS = "books", pgettext_lazy("budget", "books")


class Effort(NamedTuple):
    """What one summary takes."""

    readings: float
    minutes: float  # for each of them
    is_own_pace: bool

    def of(self, summaries: int, unit: str) -> float:
        readings = summaries * self.readings
        return readings * self.minutes / 60 if unit == Unit.HOURS else readings


class SampleRequest(NamedTuple):
    systems: list[System]
    seed: int
    budget: int  # for the whole sample, with what was drawn before
    unit: str
    readings: float | None = None  # of each summary, if not as the annotation plan says


@dataclass(frozen=True)
class Sample:
    books: Books
    population: int  # how many books there are to draw from
    effort: Effort

    @property
    def readings(self) -> int:
        return round(self.effort.of(self._summaries, Unit.READINGS))

    @property
    def hours(self) -> float:
        return self.effort.of(self._summaries, Unit.HOURS)

    @property
    def fingerprint(self) -> str:
        content = sorted((book, sorted(systems)) for book, systems in self.books.items())
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:16]

    @property
    def _summaries(self) -> int:
        return sum(map(len, self.books.values()))


def current_sample(study: Study) -> Sample | None:
    draw = study.sample_draws.last()
    if draw is None:
        return None
    systems = list(draw.systems.all())
    books = _by_book(not_for_practice(study) & draw.summaries)
    return Sample(books, len(_population(study, systems, draw.seed)), _effort(study, systems))


def propose_sample(study: Study, request: SampleRequest) -> Sample:
    """The books that were drawn before, and as many more as the budget covers. Nothing is stored."""
    draw = study.sample_draws.last()
    population = _population(study, request.systems, draw.seed if draw else request.seed)
    if not population:
        raise Refused(_("These systems have no book in common. Choose systems that can be compared."))
    effort = _effort(study, request.systems, request.readings)

    def cost_of(systems: set[str]) -> float:
        return 1 if request.unit == Unit.BOOKS else effort.of(len(systems), request.unit)

    drawn = _keys(draw) if draw else set()
    books = {book: systems for book, systems in population.items() if book in drawn}
    spent = sum(map(cost_of, books.values()))
    if round(spent, 6) > request.budget:
        problem = _("The sample already uses {amount:,.1f} {unit}, and cannot shrink. Enter your new total budget.")
        raise Refused(problem.format(amount=_rounded_up(spent), unit=Unit(request.unit).label))
    for book, systems in population.items():
        if book not in books:
            spent += cost_of(systems)
            if round(spent, 6) > request.budget:
                break
            books[book] = systems
    if not books:
        problem = _("This budget is too small for one book, which takes {amount:,.1f} {unit}.")
        raise Refused(problem.format(amount=_rounded_up(spent), unit=Unit(request.unit).label))
    return Sample(books, len(population), effort)


def _rounded_up(amount: float) -> float:
    """To the tenth that a refusal shows, so that entering that amount is enough."""
    return math.ceil(round(10 * amount, 5)) / 10


def draw_sample(
    study: Study, request: SampleRequest, actor: Person | None, *, fingerprint: str | None = None
) -> Sample:
    """Or enlarge it."""
    with changing(study, actor) as changes:
        sample = propose_sample(study, request)
        if fingerprint not in (None, sample.fingerprint):
            raise Refused(_("The study or the settings changed after the preview, so nothing was drawn. Check again."))
        before = current_sample(study)
        if before and before.books == sample.books:
            raise Refused(_("The sample has these books and systems already."))
        earlier = study.sample_draws.last()
        seed = earlier.seed if earlier else request.seed
        practice = set(study.tasks.references().values_list("summary__book__key", flat=True))
        draw = SampleDraw(study=study, seed=seed, population=sample.population)
        store_draw(draw, request.systems, sample.books, practice)
        changes.withdraw(left_outside(study, sample))
        refill_pool(study)
        changes.note_other_summaries()
        count = len(sample.books)
        detail = ngettext(
            "{count:,} book of {population:,}, by seed {seed}",
            "{count:,} books of {population:,}, by seed {seed}",
            count,
        )
        changes.log(gettext_noop("drew a sample"), detail.format(count=count, population=sample.population, seed=seed))
    return sample


def store_draw(draw: SampleDraw, systems: Collection[System], keys: Collection[str], practice: Collection[str]) -> None:
    draw.save()
    draw.systems.set(systems)
    books = books_of(draw.study.systems.all())
    draw.practice_books.set(books.filter(key__in=practice))
    for some in in_batches(keys):
        draw.books.add(*books.filter(key__in=some))


def discard_sample(study: Study, actor: Person | None) -> None:
    """Plans cover all books again. The log keeps the draws."""
    with changing(study, actor) as changes:
        if draw := study.sample_draws.last():
            changes.log(DISCARDED, _("by seed {seed}").format(seed=draw.seed))
            study.sample_draws.all().delete()
            refill_pool(study)
            changes.note_other_summaries()


def left_outside(study: Study, sample: Sample) -> TaskQuerySet:
    """The tasks that a draw takes back. Whoever has begun a book may finish it."""
    systems = set[str]().union(*sample.books.values())
    is_inside = Q(summary__book__key__in=list(sample.books), summary__system__name__in=systems)
    is_inside &= Q(other_summary=None) | Q(other_summary__system__name__in=systems)
    is_unopened_review = Q(status=Task.Status.ASSIGNED) & ~Q(kind=Task.Kind.ANNOTATE)
    is_unopened = Q(pk__in=unopened_books(study)) | is_unopened_review
    return study.tasks.work().filter(is_unopened).exclude(is_inside)


def books_passed_over(study: Study) -> int:
    """Those that joined after the draw, and would have been in it. With any, the sample is not one of today's books."""
    draw = study.sample_draws.last()
    if draw is None:
        return 0
    drawn = _keys(draw)
    practice = set(draw.practice_books.values_list("key", flat=True))
    order = [book for book in _population(study, list(draw.systems.all()), draw.seed) if book not in practice]
    places = [place for place, book in enumerate(order, start=1) if book in drawn]
    return max(places, default=0) - len(places)


def random_books(study: Study) -> set[str]:
    """The keys of the sample's books, if it has one that is random."""
    sample = current_sample(study)
    return set(sample.books) if sample and not books_passed_over(study) else set()


def readings_planned(study: Study) -> float:
    """Of each summary."""
    design = annotation_design(study) or AnnotationDesign()
    return max(design.per_summary, round(1 + design.double_share, 2))


def _population(study: Study, systems: list[System], seed: int) -> Books:
    """In the seed's order. A book with only one of several systems compares nothing."""
    books = _by_book(not_for_practice(study).filter(system__in=systems))
    usable = [book for book, own in books.items() if len(own) >= min(2, len(systems))]
    return {book: books[book] for book in sorted(usable, key=lambda book: place_in_draw(seed, "sample", book))}


def _by_book(summaries: QuerySet[Summary]) -> Books:
    books = defaultdict(set)
    for book, system in summaries.values_list("book__key", "system__name"):
        books[book].add(system)
    return dict(books)


def _keys(draw: SampleDraw) -> set[str]:
    return set(draw.books.values_list("key", flat=True))


def _effort(study: Study, systems: list[System], readings: float | None = None) -> Effort:
    readings = readings or readings_planned(study)
    own = own_minutes(study, Task.Kind.ANNOTATE)
    return Effort(readings, own or usual_minutes(study.summaries.filter(system__in=systems)), own is not None)
