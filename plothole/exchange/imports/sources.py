"""The sources that come with a table of summaries, and the passages of them that annotations give as evidence."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotation.desk.rebuilding import repairing
from annotation.models import Annotation, Study
from annotation.studies.annotations import check_span
from annotation.studies.books import books_by_key, give_source
from plothole.exchange.imports.batch import Batch, Quote
from summarization.errors import Refused
from summarization.models import BookText
from summarization.text.cleaning import normalize


def store_sources(batch: Batch, study: Study, added: Counter[str]) -> None:
    """Where nothing is judged against them, a clash only costs the source, and not the summaries."""
    complaints = batch.problems if study.protocol.shows_source else batch.notes
    books = books_by_key(study) if batch.sources else {}
    for key, given in batch.sources.items():
        (text, where), *others = {normalize(text): where for text, where in given.items()}.items()
        book = books.get(key)
        if others:
            problem = _("{other}: “{book}” has a different source at {where}, so neither source is imported.")
            complaints.append(problem.format(other=others[0][1], book=key, where=where))
        elif book:
            try:
                added["sources"] += give_source(study, book, text)
            except Refused as refusal:
                complaints.append(f"{where}: {refusal}")


def store_evidence(batch: Batch, by_id: Mapping[str, Annotation], added: Counter[str]) -> None:
    """Offsets are checked wherever the book's text is here."""
    passages = defaultdict(list)
    texts: dict[int, str | None] = {}
    for record in batch.evidence:
        with batch.at(record.where):
            if record.annotation not in by_id:
                problem = _("There is no annotation “{id}”. Import it first, or together with this file.")
                raise Refused(problem.format(id=record.annotation[:64]))
            book = by_id[record.annotation].task.summary.book_id
            if book not in texts:
                texts[book] = BookText.text_of(book)
            passages[record.annotation].append(_checked(record.passage, texts[book]))
    for public_id, given in passages.items():
        annotation = by_id[public_id]
        if new := [passage for passage in given if passage not in annotation.evidence]:
            with repairing(annotation.task_id):
                annotation.evidence = [*annotation.evidence, *new]
                annotation.save(update_fields=["evidence"])
            added["passages"] += len(new)


def _checked(passage: Quote, text: str | None) -> dict[str, Any]:
    quote, start, end = passage
    if not quote or (start is None) != (end is None):
        raise Refused(_("A passage needs a quote. Give both its start and its end, or neither."))
    if text is not None and start is not None and end is not None:
        check_span(text, start, end, quote)
    return {"start": start, "end": end, "quote": quote}
