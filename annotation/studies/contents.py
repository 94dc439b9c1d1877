"""Which systems and books a study holds.

A system that was run here is shared by the studies that hold it. An imported one belongs to one study, and any other
gets a copy, so that no later import changes both.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Study
from annotation.models.events import log
from annotation.studies.books import another_book, books_by_key, books_in, make_room_for
from summarization.common.access import Person, may_use_library
from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.library import clean_name, store_text
from summarization.models import Book, BookText, Step, Summary, SummaryLabel, System
from summarization.summarizing import books_of


@contextmanager
def changing_contents(study: Study) -> Iterator[None]:
    with exclusively("library"), study.locked():
        yield


def systems_on_offer(study: Study, person: Person | None) -> QuerySet[System]:
    """Its own and, for someone who may use the library, any that has none of their names."""
    own = study.own_systems
    if not may_use_library(person):
        return own
    return System.objects.filter(Q(pk__in=own) | ~Q(name__in=own.values("name")))


def own_system(study: Study, name: str) -> System:
    """The study's system of that name, or a new unsaved one."""
    name = clean_name(name, "system")
    return study.own_systems.filter(name=name).first() or System(name=name, study_slug=study.slug)


def add_systems(study: Study, systems: Iterable[System]) -> list[System]:
    """Returns them as the study holds them. Call it inside `changing_contents`."""
    held = set(study.systems.all())
    return [system if system in held else _add(study, system) for system in systems]


def join_study(study: Study, systems: Sequence[System], actor: Person | None) -> tuple[list[System], list[str]]:
    """For systems that are about to be judged. Returns them as the study holds them, and a note on each that is new."""
    notes = []
    with changing_contents(study):
        held = set(study.systems.all())
        joined = add_systems(study, systems)
        for system in systems:
            if system not in held:
                name = system.name_in(study.slug)
                log(study, actor, gettext_noop("added system"), _("{system}, to judge it").format(system=name))
                notes.append(_("{system} joins the study {study}.").format(system=name, study=study.slug))
    return joined, notes


def choose_systems(
    study: Study, added: Iterable[System], removed: Sequence[System] = (), actor: Person | None = None
) -> None:
    if not may_use_library(actor) and (lent := [system for system in removed if system.study_slug != study.slug]):
        problem = _(
            "“{system}” belongs to the library. If you removed it, you could not add it again. "
            "Ask an admin of the installation."
        )
        raise Refused(problem.format(system=lent[0]))
    with changing_contents(study):
        study.systems.remove(*removed)
        add_systems(study, added)
        _check_nothing_orphaned(study)


def choose_books(study: Study, book_ids: list[int], *, included: bool) -> None:
    with study.locked():
        books = books_in(study).filter(pk__in=book_ids)
        (study.books_left_out.remove if included else study.books_left_out.add)(*books)
        _check_nothing_orphaned(study)


def disown(study: Study) -> None:
    """Before it is deleted. What was imported into it stays, and must not fall to a later study with its slug."""
    former = f"{study.slug}, deleted {study.pk}"
    System.objects.filter(study_slug=study.slug).update(study_slug=former)
    Book.objects.filter(study_slug=study.slug).update(study_slug=former)


def _add(study: Study, system: System) -> System:
    if study.own_systems.filter(name=system.name).exclude(pk=system.pk).exists():
        problem = _("The study has another system called “{system}”, so it cannot have both.")
        raise Refused(problem.format(system=system))
    if system.is_imported and system.study_slug != study.slug:
        system = _copy_system(study, system)
    else:
        make_room_for(study, books_of(System.objects.filter(pk=system.pk)))
    study.systems.add(system)
    return system


def _copy_system(study: Study, original: System) -> System:
    details = {"method": original.method, "is_sample": original.is_sample}
    system = System.objects.create(name=original.name, study_slug=study.slug, **details)
    held = books_by_key(study)
    summaries = original.summaries.select_related("book").order_by("pk")
    copies = {summary.pk: summary for summary in summaries}
    for summary in copies.values():
        summary.book = _copy_book(study, summary.book, held.get(summary.book.key))
        summary.pk, summary.system = None, system
    Summary.objects.bulk_create(copies.values(), batch_size=500)
    for table in (SummaryLabel, Step):
        rows = list(table.objects.filter(summary__system=original).order_by("pk").values())
        parts = [table(**row | {"id": None, "summary_id": copies[row["summary_id"]].pk}) for row in rows]
        table.objects.bulk_create(parts, batch_size=500)  # type: ignore[arg-type]
    return system


def _copy_book(study: Study, original: Book, held: Book | None) -> Book:
    """The study's book for the summaries of `original`. `held` is the one that has its key."""
    if original == held or (held is None and not original.study_slug):
        return original
    text = BookText.text_of(original)
    if held:  # it takes no text, as a key alone does not show that they are one book
        if text and BookText.text_of(held) not in (None, text):
            raise Refused(another_book(original))
        return held
    details = {"title": original.title, "author": original.author, "language": original.language}
    book = Book.objects.create(key=original.key, study_slug=study.slug, **details)
    if text:
        store_text(book, text)
    return book


def _check_nothing_orphaned(study: Study) -> None:
    kept = study.summaries
    comparisons = study.tasks.filter(other_summary__isnull=False)
    if task := study.tasks.exclude(summary__in=kept).first() or comparisons.exclude(other_summary__in=kept).first():
        problem = _(
            "Nothing was changed, because a judge or an annotator has a task on “{book}” by {system}. "
            "To leave a book or a system out of the ranking, use the filter at the top of Results."
        )
        raise Refused(problem.format(book=task.summary.book, system=task.summary.system))
