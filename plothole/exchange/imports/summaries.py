"""Storing a batch's summaries, and finding those that its labels are about."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Study
from plothole.exchange.imports.batch import Batch, SummaryKey
from summarization.common.database import in_batches
from summarization.errors import Refused
from summarization.library import build_summary
from summarization.models import Book, Step, Summary, System
from summarization.text.cleaning import normalize, storable

Built = dict[SummaryKey, tuple[str, Summary]]  # with where each was read


def build_summaries(batch: Batch, default_language: str) -> Built:
    """Splitting sentences is the slow part, so it is done before the database is locked."""
    built: Built = {}
    for record in batch.summaries:
        with batch.at(record.where):
            if record.summary not in built:
                summary = build_summary(
                    record.text, record.language.strip() or batch.options.language or default_language
                )
                summary.flaw = record.flaw
                if kept := batch.sentences.get(record.summary):
                    summary.sentences = _checked([kept[number] for number in sorted(kept)], summary.text)
                built[record.summary] = record.where, summary
            elif built[record.summary][1].text != normalize(record.text):
                book, system = record.summary
                problem = _("“{book}” by {system} has another text at {where}.")
                raise Refused(problem.format(book=book, system=system, where=built[record.summary][0]))
    return built


def _checked(sentences: list[list[int]], text: str) -> list[list[int]]:
    edges = [0, *(edge for sentence in sentences for edge in sentence), len(text)]
    if edges != sorted(edges):
        raise Refused(_("Its text does not fit its sentences in jsonl/sentences.jsonl."))
    return sentences


def store_summaries(batch: Batch, built: Built, study: Study, added: Counter[str]) -> dict[SummaryKey, Summary]:
    """Every summary of the systems that the batch names, old and new."""
    named = {key.system for key in built} | {rest.system for rest in batch.clean_rests}
    named |= {record.summary.system for record in batch.readings} | {
        record.summary.system for record in batch.annotations
    }
    named |= {record.summary.system for record in batch.marks}
    named |= {record.summary.system for record in batch.event_answers}
    named |= {system for record in batch.comparisons if not record.by_text for system in record.sides}
    existing = Summary.objects.filter(system__name__in=named)
    if any(record.by_text for record in batch.comparisons):
        existing |= Summary.objects.filter(book__key__in={record.book for record in batch.comparisons})
    found = {SummaryKey(s.book.key, s.system.name): s for s in existing.select_related("book", "system")}

    new = {key: summary for key, (_where, summary) in built.items() if key not in found}
    for key, (where, summary) in built.items():
        if key in found and found[key].text != summary.text:
            problem = _(
                "{where}: “{book}” already has a different summary by {system}, and it is never overwritten. "
                "Use another system name."
            )
            batch.problems.append(problem.format(where=where, book=key.book, system=key.system))
    _take_languages(batch, built, found, added)
    _note_book_edits(batch)
    for key, summary in new.items():
        line = _("“{book}” by {system}: {text}")
        batch.show_addition(line.format(book=key.book, system=key.system, text=summary.text[:160]))
    books = _ids(Book, "key", [key.book for key in new], batch.books)
    systems = _ids(System, "name", [key.system for key in new], batch.systems)
    for key, summary in new.items():
        summary.book_id, summary.system_id = books[key.book], systems[key.system]
    if made_here := System.objects.filter(pk__in=systems.values()).exclude(settings={}).first():
        problem = _("“{system}” is a system that was run here, so it takes no imports. Use another name.")
        batch.problems.append(problem.format(system=made_here))
    Summary.objects.bulk_create(new.values(), batch_size=500)
    added["summaries"] += len(new)
    found |= new
    study.systems.add(*{found[key].system_id for key in built})
    _store_steps(batch, found, added)
    return found


def _take_languages(batch: Batch, built: Built, found: dict[SummaryKey, Summary], added: Counter[str]) -> None:
    """A stored summary takes the language that the import names. Its sentences stay."""
    named = {record.summary for record in batch.summaries if record.language.strip() or batch.options.language}
    changed = []
    for key in named & built.keys() & found.keys():
        language = built[key][1].language
        if found[key].language != language:
            found[key].language = language
            changed.append(found[key])
    if changed:
        added["languages"] += Summary.objects.bulk_update(changed, ["language"], batch_size=500)
        change = ngettext(
            "{count:,} stored summary gets another language, in every study that has it. Its sentences stay.",
            "{count:,} stored summaries get another language, in every study that has them. Their sentences stay.",
            len(changed),
        )
        batch.changes.append(change.format(count=len(changed)))


def _note_book_edits(batch: Batch) -> None:
    edited = 0
    for keys in in_batches(batch.books):
        for book in Book.objects.filter(key__in=keys):
            edited += any(value and value != getattr(book, name) for name, value in batch.books[book.key].items())
    if edited:
        note = ngettext(
            "New details of {count:,} stored book are not taken. An admin can repair those.",
            "New details of {count:,} stored books are not taken. An admin can repair those.",
            edited,
        )
        batch.notes.append(note.format(count=edited))


def _ids(model: Any, field: str, names: list[str], details: dict[str, dict[str, str]]) -> dict[str, int]:
    ids: dict[str, int] = {}
    for some in in_batches(dict.fromkeys(names)):
        ids |= model.objects.filter(**{f"{field}__in": some}).values_list(field, "pk")
        new = []
        for name in some:
            if name not in ids:
                values = {key: storable(value) for key, value in details.get(name, {}).items()}
                new.append(model(**{field: name}, **values))
        ids |= {getattr(row, field): row.pk for row in model.objects.bulk_create(new)}
    return ids


def _store_steps(batch: Batch, found: dict[SummaryKey, Summary], added: Counter[str]) -> None:
    systems = {key.system for key in batch.steps}
    traced = set(Step.objects.filter(summary__system__name__in=systems).values_list("summary", flat=True))
    rows = []
    for key, steps in batch.steps.items():
        summary = found.get(key)
        if summary is None:
            note = _("The steps of “{book}” by {system} were left out: its summary is not here.")
            batch.notes.append(note.format(book=key.book, system=key.system))
        elif summary.pk not in traced:
            steps = [step | {"text": normalize(step["text"])} for step in steps]
            if (last := steps[-1])["text"] != summary.text:
                steps.append(
                    {"name": "clean-up", "level": last["level"] + 1, "sources": [last["name"]], "text": summary.text}
                )
            rows += [Step(summary=summary, position=position, **step) for position, step in enumerate(steps)]
    added["steps"] += len(Step.objects.bulk_create(rows, batch_size=500))
