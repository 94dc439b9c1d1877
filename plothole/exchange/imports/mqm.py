"""WMT's MQM tables: a row for each error that a rater marked in a translated segment, or one that says No-error."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.models import Study
from annotation.protocols import translation
from annotation.protocols.base import Protocol, usual_weights
from plothole.exchange.imports import batch as b
from plothole.exchange.imports import cells
from plothole.exchange.imports.mqm_tags import Tagged, read_tags
from plothole.exchange.imports.sheets import Record, Records
from plothole.exchange.imports.summary_cells import refuse_error_value
from scoring.analysis.readings import RaterKey
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.text.cleaning import storable
from summarization.text.decoding import parse_json

USUAL_HEADER = "system doc docSegId globalSegId rater source target category severity metadata".split()
_NEEDED = {"source", "target", "category", "severity"}
# In `doc_id`, WMT numbers the segments of a document. `globalSegId` may be 0 throughout.
_SEGMENT_COLUMNS = ("docsegid", "doc_seg_id", "seg_id", "doc_id", "globalsegid", "global_seg_id")
_TAKEN = {"", "system", "doc", "rater", "comment", *_NEEDED, *_SEGMENT_COLUMNS}
_NO_ERROR, _ATTENTION_TEST = "no error", "hotw test"
_LEVELS = {
    gettext_noop("neutral"): gettext_noop("A matter of taste, and no error."),
    **translation.PROTOCOL.severities,
    gettext_noop("critical"): gettext_noop("The translation cannot be used, or could do harm."),
}
_TYPES = {  # of the categories that have another name here
    "non translation": "accuracy",
    "mistranslation": "accuracy",
    "omission": "accuracy",
    "addition": "accuracy",
    "untranslated": "accuracy",
    "locale": "fluency",
    "locale convention": "fluency",
    "locale conventions": "fluency",
    "linguistic conventions": "fluency",
    "grammar": "fluency",
    "spelling": "fluency",
    "punctuation": "fluency",
    "other": "",
}
_SOURCE_FAULTS = ("source error", "source issue")
_ON_THE_WHOLE = gettext_noop("errors that mark no words are placed on the whole translation")
_TESTS = gettext_noop("tests of the rater’s attention (HOTW-test) are left out")
_OF_THE_SOURCE = gettext_noop("errors in the source are left out, because they are not errors of the translation")
_EMPTY = gettext_noop("empty translations are left out, with their errors")
_WEIGHED_APART = gettext_noop(
    "Non-translation and punctuation errors are weighted by their severity, although WMT gives them special weights"
)


def is_header(columns: Collection[str]) -> bool:
    return _NEEDED.issubset(columns) and any(column in columns for column in _SEGMENT_COLUMNS)


def lacks_its_header(text: str) -> bool:
    """Some of WMT's files begin with their first row."""
    first = text.partition("\n")[0].split("\t")
    if len(first) not in (9, 10) or not first[2].isdecimal():
        return False
    return _plain(first[8]) in (*_LEVELS, _NO_ERROR, _ATTENTION_TEST)


def read(batch: b.Batch, name: str, records: Records, options: b.ImportOptions) -> None:
    table = _Table(batch, options)
    columns: set[str] = set()
    for place, record in records:
        with batch.at(f"{name}, {place}") as where:
            if isinstance(record, Refused):
                raise record
            columns.update(record)
            table.add(where, place, record)
    batch.holds_mqm = True
    note = _("{file} is read as MQM: each segment is a translation, and an error’s category is kept as its comment.")
    batch.notes.append(note.format(file=name))
    for remark, places in table.remarks.items():
        note = ngettext(
            "{file}: {remark} ({count:,} row: {first}).",
            "{file}: {remark} ({count:,} rows, from {first}).",
            len(places),
        )
        batch.notes.append(note.format(file=name, remark=remark, count=len(places), first=places[0]))
    # One file's header ends in a link to its documentation.
    if unread := sorted(column for column in columns - _TAKEN if not column.startswith("#")):
        note = _("{file}: these columns are not imported: {columns}.")
        batch.notes.append(storable(note.format(file=name, columns=", ".join(unread)[:500])))


def protocol_for(batch: b.Batch) -> Protocol:
    """For a new study: that of translation, with any other severities that the table has."""
    used = {record.severity for record in batch.annotations} | translation.PROTOCOL.severities.keys()
    levels = {name: meaning for name, meaning in _LEVELS.items() if name in used}
    return replace(translation.PROTOCOL, severities=levels, weights=usual_weights(levels))


def fit_severities(batch: b.Batch, study: Study) -> None:
    """A study that exists keeps its protocol, which may have fewer levels than MQM."""
    levels = study.protocol.severities
    if not {"minor", "major"} <= levels.keys():
        problem = _(
            "An MQM table needs the severities minor and major, which “{study}” does not have. "
            "Import it as a new study."
        )
        raise Refused(problem.format(study=study))
    lacking = Counter(record.severity for record in batch.annotations if record.severity not in levels)
    if count := lacking["neutral"]:
        left_out = {record.id for record in batch.annotations if record.severity == "neutral"}
        batch.annotations = [record for record in batch.annotations if record.severity != "neutral"]
        batch.evidence = [record for record in batch.evidence if record.annotation not in left_out]
        note = _(
            "Neutral annotations ({count:,}) are left out, as the study has no such severity. A new study keeps them."
        )
        batch.notes.append(note.format(count=count))
    if count := lacking["critical"]:
        for place, record in enumerate(batch.annotations):
            if record.severity == "critical":
                batch.annotations[place] = record._replace(severity="major")
        note = _("Critical errors ({count:,}) become major, as the study has no such severity. A new study keeps them.")
        batch.notes.append(note.format(count=count))


class _Table:
    def __init__(self, batch: b.Batch, options: b.ImportOptions) -> None:
        self.batch, self.options = batch, options
        self.remarks: dict[str, list[str]] = defaultdict(list)  # each with its rows
        self._targets: dict[b.SummaryKey, str] = {}
        self._sources: dict[str, str] = {}
        self._read: set[tuple[b.SummaryKey, RaterKey]] = set()
        self._twins: Counter[str] = Counter()

    def add(self, where: str, place: str, row: Record) -> None:
        for column in ("system", "doc", "rater", "source", "target"):
            refuse_error_value(row.get(column), column)
        severity = _severity(row)
        source, target = read_tags(cells.text(row, "source")), read_tags(cells.text(row, "target"))
        if severity == _ATTENTION_TEST or not target.text:
            self.remarks[_(_TESTS if severity == _ATTENTION_TEST else _EMPTY)].append(place)
            return
        key = cells.summary_key({"book": _book(row), "system": row.get("system")}, self.options.system)
        rater = RaterKey("human", clean_name(cells.text(row, "rater").strip() or self.options.rater, "rater"))
        self._add_texts(where, key, source.text, target, row)
        passages = self._passages(place, source, self._sources[key.book])
        if (key, rater) not in self._read:
            self._read.add((key, rater))
            self.batch.readings.append(b.ReadingRecord(where, key, rater))
        if severity == _NO_ERROR:
            if _comment(row):
                self.remarks[_("comments on segments with no error are left out")].append(place)
        elif _main_category(row) in _SOURCE_FAULTS:
            self.remarks[_(_OF_THE_SOURCE)].append(place)
        else:
            quotes = self._quotes(place, target, self._targets[key])
            comment = ": ".join(filter(None, [cells.text(row, "category").strip(), _comment(row)]))
            record = b.AnnotationRecord(where, key, rater, quotes, comment, self._types(place, row), severity=severity)
            self._add_error(record, passages)

    def _add_texts(self, where: str, key: b.SummaryKey, source: str, target: Tagged, row: Record) -> None:
        if key not in self._targets:
            self._targets[key] = target.text
            self.batch.summaries.append(b.SummaryRecord(where, key, target.text))
            if document := cells.text(row, "doc").strip():
                self.batch.summary_labels[key, "doc"] = clean_name(document, "book")
        if key.book not in self._sources:
            self._sources[key.book] = source
            if source:
                self.batch.sources.setdefault(key.book, {}).setdefault(source, where)
        if not target.is_like(self._targets[key]):
            problem = _("Its target differs from that of an earlier row of the segment “{segment}”.")
            raise Refused(problem.format(segment=key.book))

    def _passages(self, place: str, source: Tagged, text: str) -> list[b.Quote]:
        if source.is_like(text):
            return source.quotes_in(text)
        self.remarks[_("where a segment’s source differs between rows, the first is kept")].append(place)
        return [b.Quote(quote.text) for quote in source.quotes_in(source.text)]

    def _quotes(self, place: str, target: Tagged, text: str) -> list[b.Quote]:
        quotes = target.quotes_in(text)
        if not quotes:
            self.remarks[_(_ON_THE_WHOLE)].append(place)
            return [b.Quote(text, 0, len(text))]
        if len(quotes) > 2:
            self.remarks[
                _("where a row has more than two spans, they are joined into one, from the first to the last")
            ].append(place)
            start, end = quotes[0].start, quotes[-1].end
            return [b.Quote(text[start:end], start, end)]
        return quotes

    def _types(self, place: str, row: Record) -> list[str]:
        category = _main_category(row)
        name = _TYPES.get(category, category)
        if not name:
            self.remarks[_("errors with no category, or Other, get no type")].append(place)
            return []
        if name != category:
            remark = _("“{category}” gets the type {type}").format(category=category, type=name)
            self.remarks[remark].append(place)
        if category == "non translation" or _plain(cells.text(row, "category")).endswith("punctuation"):
            self.remarks[_(_WEIGHED_APART)].append(place)
        return [name]

    def _add_error(self, record: b.AnnotationRecord, passages: list[b.Quote]) -> None:
        """Words that are marked in the source become evidence, which needs an id to refer to."""
        if passages:
            spans = [(quote.start, quote.end) for quote in [*record.quotes, *passages]]
            content = ascii((*record.summary, record.rater.name, record.question, spans))
            self._twins[content] += 1
            digest = hashlib.sha256(f"{content}{self._twins[content]}".encode()).hexdigest()
            record = record._replace(id=f"m{digest[:16]}")
            self.batch.evidence += [b.EvidenceRecord(record.where, record.id, passage) for passage in passages]
        self.batch.annotations.append(record)


def _plain(name: str) -> str:
    return b.folded(name.replace("-", " ").replace("_", " ")).rstrip("!")


def _main_category(row: Record) -> str:
    return _plain(cells.text(row, "category").partition("/")[0])


def _severity(row: Record) -> str:
    given = cells.text(row, "severity")
    severity = _plain(given)
    if _NO_ERROR in (severity, _main_category(row)):
        return _NO_ERROR
    if severity == "non translation":  # which WMT weighs as a critical error
        return "critical"
    if severity not in (*_LEVELS, _ATTENTION_TEST):
        problem = _("The severity must be No-error, Neutral, Minor, Major or Critical, not “{value}”.")
        raise Refused(problem.format(value=given[:40]))
    return severity


def _book(row: Record) -> str:
    column = next((column for column in _SEGMENT_COLUMNS if column in row), "seg_id")
    segment = cells.text(row, column).strip().removesuffix(".0")
    if not segment:
        raise Refused(_("“{column}” is empty, so the row belongs to no segment.").format(column=column))
    document = cells.text(row, "doc").strip()
    if not document and column != "doc_id":
        document = cells.text(row, "doc_id").strip()
    return f"{document}:{segment}" if document else segment


def _comment(row: Record) -> str:
    """Newer tables have it in their metadata, and older ones with no header have it in that place."""
    metadata = row.get("metadata")
    if isinstance(metadata, str) and metadata.startswith("{"):
        text, metadata = metadata, None
        if '"note"' in text:
            with suppress(Refused):
                metadata = parse_json(text)
    note = metadata.get("note") if isinstance(metadata, dict) else metadata
    return cells.text(row, "comment").strip() or str(note or "").strip()
