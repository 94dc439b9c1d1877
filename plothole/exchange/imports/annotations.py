"""Storing a batch's annotations."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from typing import Any

from django.utils.translation import gettext as _

from annotation.models import Annotation, Label, Task
from annotation.studies.annotations import (
    Labelled,
    anchor,
    check_span,
    occurrences,
    retire,
    store_annotations,
    wording_of,
)
from plothole.exchange.imports.batch import AnnotationRecord, Quote, SummaryKey, folded
from plothole.exchange.imports.error_types import type_names
from plothole.exchange.imports.tasks import Tasks, place_of
from summarization.errors import Refused
from summarization.text.cleaning import normalize, storable
from summarization.text.markup import as_seen, span_with_markup, without_markup

# How each exported status is stored: the annotation's standing, and its task's.
_STORED_AS: dict[str, tuple[str, dict[str, Any]]] = {
    "counted": ("current", {}),
    "reopened": ("current", {"is_done": False}),
    "practice": ("current", {"is_done": False, "purpose": Task.Purpose.PRACTICE}),
    "replaced": ("replaced", {"is_done": False}),
    "unmatched": ("unmatched", {"is_done": False}),
    "excluded": ("current", {"exclusion": Task.Exclusion.TASK}),
    "extra": ("current", {"exclusion": Task.Exclusion.EXTRA}),
    "decoy": ("decoy", {"is_done": False}),
}
_NUMBER_OR_DATE = re.compile(r"[-+$€£]?\d[-\d.,:/%E+ ]*(?:[AP]M)?")


class Annotations:
    def __init__(self, tasks: Tasks, added: Counter[str]) -> None:
        self.tasks, self.added = tasks, added
        study = tasks.study
        self.by_id = {
            a.public_id: a for a in study.annotations.select_related("task__rater").defer("task__draft").order_by("pk")
        }
        self.anchorings: Counter[str] = Counter()
        self.unknown_types: set[str] = set()
        self._types = {folded(name): pk for pk, name in study.error_types.values_list("pk", "name")}
        self._labels = defaultdict(list)
        for annotation, error_type in Label.objects.filter(annotation__study=study).values_list(
            "annotation", "error_type"
        ):
            self._labels[annotation].append(error_type)
        self._annotated = {a.task_id for a in self.by_id.values() if a.standing == Annotation.Standing.CURRENT}
        self._whole_readings = {(reading.summary, reading.rater) for reading in tasks.batch.readings}
        self._keys = {summary.pk: summary_key for summary_key, summary in tasks.summaries.items()}
        self.verdicts_lost = self.verdicts_back = self.mended_quotes = 0
        self._named = {record.id for record in tasks.batch.annotations}
        self._twins: Counter[str] = Counter()
        self._seen: set[str] = set()
        self._unsaved: list[Labelled] = []

    def add(self, record: AnnotationRecord) -> Annotation | None:
        summary = self.tasks.summary(self._about(record))
        if summary is None:
            return None
        standing, task_state = _STORED_AS[record.status]
        kind = Task.Kind.VALIDATE if standing == Annotation.Standing.DECOY else Task.Kind.ANNOTATE
        quotes = [_as_before_a_spreadsheet(quote, summary.text) if record.id else quote for quote in record.quotes]
        self.mended_quotes += quotes != record.quotes
        new, types = _placed(record._replace(quotes=quotes), summary.text), self._type_ids(record)
        new.task, _is_news = self.tasks.get(
            kind, record.rater, summary.pk, submitted_at=record.submitted_at, **task_state
        )
        new.study, new.standing, new.public_id = self.tasks.study, standing, self._id_of(record)
        old = self.by_id.get(new.public_id)
        new.severity = record.severity or (old.severity if old else "")
        if old and place_of(old.task) == place_of(new.task):  # a decoy's validator may have several such tasks
            new.task = old.task
        if old and old.task_id != new.task.pk:
            problem = _("The id {id} belongs to another summary or rater. To add a new annotation, leave its id empty.")
            raise Refused(problem.format(id=new.public_id))
        is_addition = not (old or record.id) and record.status == "counted" and new.task.pk in self._annotated
        if is_addition and (record.summary, record.rater) in self._whole_readings:
            problem = _(
                "{rater} already has different annotations on this summary. Import these under another rater name."
            )
            raise Refused(problem.format(rater=record.rater.name))
        # Without an id of its own, a record is known by its words, and its place may have been settled by hand.
        if old and (not record.id or wording_of(old) == wording_of(new)):
            self._amend(old, types, standing if record.id else old.standing, new.severity)
            return old
        self.added["changed annotations" if old else "annotations"] += 1
        if old and (earlier := self._replace(old, new)):
            self._amend(earlier, types, standing, new.severity, is_counted=True)
            return earlier
        if not old:
            line = _("{rater} on “{quote}”: {question}")
            self.tasks.batch.show_addition(
                line.format(rater=record.rater.name, quote=new.quote[:80], question=new.question[:160])
            )
        self.anchorings[new.anchoring] += 1
        self.by_id[new.public_id] = new
        self._unsaved.append((new, types))
        return new

    def _amend(
        self, old: Annotation, types: list[int], standing: str, severity: str, *, is_counted: bool = False
    ) -> None:
        """Validators never saw the types, so their verdicts stay."""
        changes = []
        if set(types) != set(self._labels[old.pk]):
            old_names, new_names = self._names(self._labels[old.pk]), self._names(types)
            changes.append(_("its types change from {old} to {new}").format(old=old_names, new=new_names))
            old.types.set(types)
        if old.severity != severity:
            changes.append(_("its severity becomes {severity}").format(severity=severity))
            old.severity = severity
            old.save(update_fields=["severity"])
        if old.standing != standing:
            changes.append(_("it was {old}, and becomes {new}").format(old=old.standing, new=standing))
            before = old.validations.in_results().count()
            old.standing = standing
            old.save(update_fields=["standing"])
            self._count_verdicts(old.validations.in_results().count() - before)
        if changes and not is_counted:
            self.added["changed annotations"] += 1
            self.tasks.batch.changes.append(f"“{old.quote[:80]}” ({old.public_id}): {'; '.join(changes)}.")

    def _replace(self, old: Annotation, new: Annotation) -> Annotation | None:
        """Retire the old one. If the new wording is one that it had before, that comes back with its verdicts."""
        if old.question and not new.question:
            raise Refused(_("The question is empty. To leave the annotation out, set its status to “replaced”."))
        change = _("{old} ({id}) becomes {new}").format(old=_in_words(old), id=old.public_id, new=_in_words(new))
        self.tasks.batch.changes.append(change)
        self._count_verdicts(-old.validations.in_results().count())
        replaced = old.task.annotations.filter(standing=Annotation.Standing.REPLACED).exclude(validations=None)
        twins = (one for one in replaced if wording_of(one) == wording_of(new) and one.public_id not in self._named)
        earlier = next(twins, None)
        new.note, new.evidence = old.note, old.evidence
        retire(old, free_its_id=True)
        if earlier:
            earlier.public_id, earlier.note = new.public_id, new.note
            earlier.save(update_fields=["public_id", "note"])
            self.by_id[earlier.public_id] = earlier
        return earlier

    def _count_verdicts(self, change: int) -> None:
        self.verdicts_lost += max(0, -change)
        self.verdicts_back += max(0, change)

    def _names(self, types: list[int]) -> str:
        return ", ".join(name for name, pk in self._types.items() if pk in types) or _("none")

    def flush(self) -> None:
        self.tasks.flush()
        store_annotations(self._unsaved)
        self._unsaved = []

    def _about(self, record: AnnotationRecord) -> SummaryKey:
        """A spreadsheet turns the book 007 into 7, but a known id still tells the summary."""
        if record.summary in self.tasks.summaries or record.id not in self.by_id:
            return record.summary
        return self._keys.get(self.by_id[record.id].task.summary_id, record.summary)

    def _id_of(self, record: AnnotationRecord) -> str:
        if not record.id:
            content = _identity(record)
            self._twins[content] += 1
            return "a" + hashlib.sha256(f"{content}{self._twins[content]}".encode()).hexdigest()[:16]
        if not re.fullmatch(r"[\w.:-]{1,64}", record.id):
            raise Refused(_("An annotation's id is up to 64 letters, digits and hyphens."))
        if record.id in self._seen:
            message = _("The id {id} appears twice. If you copied a row, delete the id in the copy.")
            raise Refused(message.format(id=record.id))
        self._seen.add(record.id)
        return record.id

    def _type_ids(self, record: AnnotationRecord) -> list[int]:
        names = type_names(record, self._types)
        # A model makes types up, and its verdict stands all the same. People's unknown ones are refused earlier.
        self.unknown_types.update(name[:60] for name in names if name not in self._types)
        return [self._types[name] for name in names if name in self._types]


def _in_words(annotation: Annotation) -> str:
    return f"“{annotation.quote[:80]}”: {annotation.question[:160]}"


def _as_before_a_spreadsheet(quote: Quote, text: str) -> Quote:
    """Saved there, the quote "1." becomes 1 and "May 3" a date. Its offsets still tell what it was."""
    if quote.start is None or quote.end is None or quote.end > len(text):
        return quote
    original = text[quote.start : quote.end]
    became_a_number = _NUMBER_OR_DATE.fullmatch(quote.text) and len(original) < 30 and re.search(r"\d", original)
    became_a_truth = quote.text.upper() == original.strip().upper() in ("TRUE", "FALSE")
    return quote._replace(text=original) if became_a_number or became_a_truth else quote


def _identity(record: AnnotationRecord) -> str:
    """Stored ids are hashes of this text. Change a character of it, and the same file imports twice."""
    book, system = record.summary
    source, name = record.rater
    quotes = ", ".join(f"Quote(text={q.text!r}, start={q.start!r}, end={q.end!r})" for q in record.quotes)
    question = normalize(record.question)
    is_unmatched = record.status == "unmatched"
    return (
        f"(Of(book={book!r}, system={system!r}), By(source={source!r}, name={name!r}), "
        f"[{quotes}], {question!r}, {is_unmatched})"
    )


def _placed(record: AnnotationRecord, text: str) -> Annotation:
    quotes = [quote._replace(text=_as_in(text, storable(quote.text))) for quote in record.quotes]
    if not all(quote.text for quote in quotes):
        raise Refused(_("The quote is empty."))
    if record.anchoring != Annotation.Anchoring.UNLOCATED:
        quotes = [_with_markup(quote, text) for quote in quotes]
    given = [_given_span(quote, text) for quote in quotes]
    words = [
        quote.text if span or quote.text in text else normalize(quote.text)
        for quote, span in zip(quotes, given, strict=True)
    ]
    spans, anchoring = given, record.anchoring if record.anchoring == Annotation.Anchoring.AMBIGUOUS else "exact"
    if None in given:
        found, anchoring = anchor(text, words, record.repeat)
        spans = [span or place for span, place in zip(given, found, strict=True)]
    annotation = Annotation(question=normalize(record.question), anchoring=anchoring)
    for suffix, quote, span in zip(("", "_2"), words, spans, strict=False):
        for name, value in zip(("quote", "start", "end"), (quote, *(span or (None, None))), strict=True):
            setattr(annotation, name + suffix, value)
    return annotation


def _as_in(text: str, quote: str) -> str:
    """Some programs compose or decompose accents when they save."""
    forms = (quote, unicodedata.normalize("NFC", quote), unicodedata.normalize("NFD", quote))
    return next((form for form in forms if form in text), quote)


def _with_markup(quote: Quote, text: str) -> Quote:
    """A quote may be given as it read on the page. It is stored as it stands in the text."""
    if quote.start is not None and quote.end is not None:
        stored = text[quote.start : quote.end]
        is_as_seen = quote.text != stored and quote.text == as_seen(text, quote.start, quote.end)
        return quote._replace(text=stored) if is_as_seen else quote
    places = [] if quote.text in text else occurrences(without_markup(text), quote.text)
    if not places:
        return quote
    start, end = span_with_markup(text, *places[0])
    return quote._replace(text=text[start:end])


def _given_span(quote: Quote, text: str) -> tuple[int, int] | None:
    if quote.start is None and quote.end is None:
        return None
    if quote.start is None or quote.end is None:
        raise Refused(_("Give both start and end, or neither."))
    try:
        check_span(text, quote.start, quote.end, quote.text)
    except Refused as refusal:
        advice = _("If you leave start and end empty, Plothole searches the summary for the quote.")
        raise Refused(f"{refusal} {advice}") from None
    return quote.start, quote.end
