"""Storing a batch's summaries, and finding those that its labels are about."""

from collections import Counter
from typing import Any

from annotation.models import Study
from plothole.exchange.imports.batch import Batch, Of
from summarization.database import in_batches, insert
from summarization.errors import Refused
from summarization.library import build_summary
from summarization.models import Book, Step, Summary, System
from summarization.text.cleaning import normalize, storable

Built = dict[Of, tuple[str, Summary]]  # with where each was read


def build_summaries(batch: Batch) -> Built:
    """Splitting sentences is the slow part, so it is done before the database is locked."""
    built: Built = {}
    languages = {key: details["language"] for key, details in batch.books.items()}
    languages |= Book.objects.exclude(language="").values_list("key", "language")
    for record in batch.summaries:
        with batch.at(record.where):
            if record.of not in built:
                built[record.of] = record.where, build_summary(record.text, languages.get(record.of.book, ""))
                built[record.of][1].flaw = record.flaw
            elif built[record.of][1].text != normalize(record.text):
                raise Refused(f"“{record.of.book}” by {record.of.system} has another text at {built[record.of][0]}.")
    return built


def store_summaries(batch: Batch, built: Built, study: Study, added: Counter[str]) -> dict[Of, Summary]:
    """Every summary of the systems that the batch names, old and new."""
    named = {of.system for of in built} | {rest.system for rest in batch.clean_rests}
    named |= {record.of.system for record in batch.readings} | {record.of.system for record in batch.annotations}
    named |= {system for record in batch.comparisons if not record.by_text for system in record.sides}
    existing = Summary.objects.filter(system__name__in=named)
    if any(record.by_text for record in batch.comparisons):
        existing |= Summary.objects.filter(book__key__in={record.book for record in batch.comparisons})
    found = {Of(s.book.key, s.system.name): s for s in existing.select_related("book", "system")}

    new = {of: summary for of, (_, summary) in built.items() if of not in found}
    for of, (where, summary) in built.items():
        if of in found and found[of].text != summary.text:
            batch.problems.append(
                f"{where}: “{of.book}” already has a different summary by {of.system}, and it is never overwritten. "
                "Use another system name."
            )
    books = _ids(Book, "key", [of.book for of in new], batch.books)
    systems = _ids(System, "name", [of.system for of in new], batch.systems)
    for of, summary in new.items():
        summary.book_id, summary.system_id = books[of.book], systems[of.system]
    if made_here := System.objects.filter(pk__in=systems.values()).exclude(settings={}).first():
        batch.problems.append(f"“{made_here}” is a system that was run here, so it takes no imports. Use another name.")
    insert(Summary, map(vars, new.values()))
    stored = Summary.objects.filter(system__in=systems.values()).values_list("book", "system", "pk")
    ids = {(book, system): pk for book, system, pk in stored}
    for summary in new.values():
        summary.pk = ids[summary.book_id, summary.system_id]
    added["summaries"] += len(new)
    found |= new
    study.systems.add(*{found[of].system_id for of in built})
    _store_steps(batch, found, added)
    return found


def _ids(model: Any, field: str, names: list[str], details: dict[str, dict[str, str]]) -> dict[str, int]:
    ids: dict[str, int] = {}
    for some in in_batches(dict.fromkeys(names)):
        rows = model.objects.filter(**{f"{field}__in": some}).values_list(field, "pk")
        known = dict(rows)
        new = ({field: name, **details.get(name, {})} for name in some if name not in known)
        insert(model, ({key: storable(value) for key, value in values.items()} for values in new))
        ids |= rows.all()
    return ids


def _store_steps(batch: Batch, found: dict[Of, Summary], added: Counter[str]) -> None:
    systems = {of.system for of in batch.steps}
    traced = set(Step.objects.filter(summary__system__name__in=systems).values_list("summary", flat=True))
    rows = []
    for of, steps in batch.steps.items():
        summary = found.get(of)
        if summary is None:
            batch.notes.append(f"The steps of “{of.book}” by {of.system} were left out: its summary is not here.")
        elif summary.pk not in traced:
            steps = [step | {"text": normalize(step["text"])} for step in steps]
            if (last := steps[-1])["text"] != summary.text:
                steps.append(
                    {"name": "clean-up", "level": last["level"] + 1, "sources": [last["name"]], "text": summary.text}
                )
            rows += [Step(summary=summary, position=position, **step) for position, step in enumerate(steps)]
    added["steps"] += len(Step.objects.bulk_create(rows, batch_size=500))
