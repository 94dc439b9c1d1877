"""Storing a batch's summaries, and finding those that its labels are about."""

from collections import Counter
from itertools import islice

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Study
from annotation.studies.books import books_by_key, library_books
from plothole.exchange.imports.batch import SHOWN_ADDITIONS, Batch, SummaryKey, first_few
from plothole.exchange.imports.systems import note_if_shared, systems_named_in, take_systems, takes_imports
from summarization.common.access import Person, may_use_library
from summarization.common.database import in_batches
from summarization.errors import Refused
from summarization.library import WaitFor, unmeasured_summary
from summarization.models import Book, Step, Summary
from summarization.text.cleaning import normalize, storable

Built = dict[SummaryKey, tuple[str, Summary]]  # with where each was read


def build_summaries(batch: Batch, default_language: str) -> Built:
    """They are unsaved, and have yet to be measured."""
    built: Built = {}
    for record in batch.summaries:
        with batch.at(record.where):
            if record.summary not in built:
                language = record.language.strip() or batch.options.language or default_language
                summary = unmeasured_summary(record.text, language)
                summary.flaw = record.flaw
                if kept := batch.sentences.get(record.summary):
                    summary.sentences = _checked([kept[number] for number in sorted(kept)], summary.text)
                built[record.summary] = record.where, summary
            elif built[record.summary][1].text != normalize(record.text):
                book, system = record.summary
                problem = _(
                    "“{book}” by {system} also appears at {where}, with a different text. "
                    "Give the two summaries different system names, or keep only one of them."
                )
                raise Refused(problem.format(book=book, system=system, where=built[record.summary][0]))
    return built


def _checked(sentences: list[list[int]], text: str) -> list[list[int]]:
    edges = [0, *(edge for sentence in sentences for edge in sentence), len(text)]
    if edges != sorted(edges):
        raise Refused(_("The summary’s text does not match the sentences that the zip gives for it."))
    return sentences


def store_summaries(
    batch: Batch, built: Built, wait_for: WaitFor, study: Study, actor: Person | None, added: Counter[str]
) -> dict[SummaryKey, Summary]:
    """Every summary of the systems that the batch names, old and new."""
    texts = {key: summary.text for key, (_where, summary) in built.items()}
    systems = take_systems(batch, texts, study, actor, added)
    found = summaries_named_in(batch, study)

    new = {key: summary for key, (_where, summary) in built.items() if key not in found}
    for key, (where, summary) in built.items():
        if key in found and found[key].text != summary.text:
            problem = _(
                "{where}: “{book}” already has a different summary by {system}, and it is never overwritten. "
                "Use another system name."
            )
            batch.problems.append(problem.format(where=where, book=key.book, system=key.system))
    _check_sentence_numbers(batch, built, found)
    _take_languages(batch, built, study, actor, found, added)
    for key, summary in islice(new.items(), SHOWN_ADDITIONS):
        line = _("“{book}” by {system}: {text}")
        batch.show_addition(line.format(book=key.book, system=key.system, text=summary.text[:160]))

    books = _books_for(batch, [key.book for key in new], study, actor)
    for key, summary in new.items():
        summary.book_id, summary.system_id = books[key.book].pk, systems[key.system].pk
    for name in dict.fromkeys(key.system for key in new):
        if not takes_imports(systems[name], batch, study):
            problem = _(
                "“{system}” is a system that Plothole ran, so you cannot import summaries into it. Use another name."
            )
            batch.problems.append(problem.format(system=name))
    for some in in_batches(new.values(), 500):
        wait_for(some[-1])
        Summary.objects.bulk_create(some)
    added["summaries"] += len(new)

    found |= new
    _store_steps(batch, found, study, added)
    return found


def _check_sentence_numbers(batch: Batch, built: Built, found: dict[SummaryKey, Summary]) -> None:
    """Marks go by offset and fit any split. Failed sentences and coverage answers go by number."""
    numbered = {reading.summary for reading in batch.readings if reading.failed}
    numbered.update(answer.summary for answer in batch.event_answers)
    for key in sorted(numbered & batch.sentences.keys() & built.keys() & found.keys()):
        where, summary = built[key]
        if found[key].text == summary.text and found[key].sentences != summary.sentences:
            problem = _(
                "{where}: “{book}” by {system} is split into different sentences in this study, so the zip’s "
                "sentence numbers do not match. Import the zip as a new study."
            )
            batch.problems.append(problem.format(where=where, book=key.book, system=key.system))


def summaries_named_in(batch: Batch, study: Study) -> dict[SummaryKey, Summary]:
    summaries = study.all_summaries.select_related("book", "system")
    if not any(comparison.by_text for comparison in batch.comparisons):  # which may be of any system
        summaries = summaries.filter(system__name__in=systems_named_in(batch))
    return {SummaryKey(summary.book.key, summary.system.name): summary for summary in summaries}


def _take_languages(
    batch: Batch,
    built: Built,
    study: Study,
    actor: Person | None,
    found: dict[SummaryKey, Summary],
    added: Counter[str],
) -> None:
    """A stored summary takes the language that the import names. Its sentences stay."""
    named = {record.summary for record in batch.summaries if record.language.strip() or batch.options.language}
    changed = []
    for key in named & built.keys() & found.keys():
        language = built[key][1].language
        if found[key].language != language:
            found[key].language = language
            changed.append(found[key])
    if changed:
        note_if_shared(batch, study, [summary.pk for summary in changed], actor)
        added["languages"] += Summary.objects.bulk_update(changed, ["language"], batch_size=500)
        change = ngettext(
            "The language of {count:,} stored summary changes. It is not split into sentences again.",
            "The language of {count:,} stored summaries changes. They are not split into sentences again.",
            len(changed),
        )
        batch.changes.append(change.format(count=len(changed)))


def _books_for(batch: Batch, keys: list[str], study: Study, actor: Person | None) -> dict[str, Book]:
    """By key: the study's own, else the library's, else a new one."""
    books = books_by_key(study)
    missing = [key for key in dict.fromkeys(keys) if key not in books]
    if may_use_library(actor) and (from_library := _from_library(batch, missing)):
        books |= from_library
        note = ngettext(
            "{count:,} book has the same key as a book in the library, so the study uses that book and its text.",
            "{count:,} books have the same keys as books in the library, so the study uses those books and their "
            "texts.",
            len(from_library),
        )
        batch.notes.append(note.format(count=len(from_library)))

    new = []
    for key in missing:
        if key not in books:
            details = {name: storable(value) for name, value in batch.books.get(key, {}).items()}
            new.append(Book(key=key, study_slug=study.slug, **details))
    return books | {book.key: book for book in Book.objects.bulk_create(new, batch_size=500)}


def _from_library(batch: Batch, keys: list[str]) -> dict[str, Book]:
    """A book for which the batch gives another text, or a zip another length, is not the library's."""
    sources = {key: normalize(next(iter(given))) for key, given in batch.sources.items()}
    words = batch.bundle.book_words if batch.bundle else {}
    found = library_books(keys, sources)
    others = sorted(key for key, book in found.items() if key in words and words[key] != book.words)
    if others:
        note = _(
            "These books have a different length in the library, so the study gets separate books with no text: {keys}"
        )
        batch.notes.append(note.format(keys=first_few(others)))
    return {key: book for key, book in found.items() if key not in others}


def _store_steps(batch: Batch, found: dict[SummaryKey, Summary], study: Study, added: Counter[str]) -> None:
    systems = study.systems.filter(name__in={key.system for key in batch.steps})
    traced = set(Step.objects.filter(summary__system__in=systems).values_list("summary", flat=True))
    rows = []
    for key, steps in batch.steps.items():
        summary = found.get(key)
        if summary is None:
            note = _("The steps of “{book}” by {system} were left out, because that summary is not in the study.")
            batch.notes.append(note.format(book=key.book, system=key.system))
        elif summary.pk not in traced:
            steps = [step | {"text": normalize(step["text"])} for step in steps]
            if (last := steps[-1])["text"] != summary.text:
                steps.append(
                    {"name": "clean-up", "level": last["level"] + 1, "sources": [last["name"]], "text": summary.text}
                )
            rows += [Step(summary=summary, position=position, **step) for position, step in enumerate(steps)]
    added["steps"] += len(Step.objects.bulk_create(rows, batch_size=500))
