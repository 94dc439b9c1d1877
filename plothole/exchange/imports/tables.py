"""Records of summaries, and of our own exported tables. A table is known by its columns."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from annotation.models import Annotation, Rater, Task, Validation
from annotation.models.labels import STATUS_LABELS
from annotation.protocols.base import REMARKS
from plothole.exchange.exports.selection import columns_of
from plothole.exchange.exports.table import TABLES
from plothole.exchange.imports import batch as b
from plothole.exchange.imports import cells, coverage
from plothole.exchange.imports.guards import is_our_export
from plothole.exchange.imports.sheets import Record, Records
from plothole.exchange.imports.source_column import LABEL, SourceColumn
from plothole.exchange.imports.summary_cells import refuse_error_value, summary_in
from plothole.exchange.imports.summary_labels import ExtraColumns
from plothole.exchange.imports.tasks import EXCLUSIONS
from scoring.analysis.readings import RaterKey
from scoring.judge.marks import JudgeMark
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.methods import all_methods
from summarization.models import Summary
from summarization.text.cleaning import normalize, storable

Reader = Callable[[b.Batch, str, Record, b.ImportOptions], None]
_TEXT_COLUMNS = ("book", "system", "rater", "summary", "text", "book_text", "source", "question")
# A zip withholds an admin's reasons and the books' texts, so these differ without an edit.
_NOT_COMPARED_IN_A_ZIP = {"tasks": {"reason"}, "summaries": {"novel_trigrams"}, "books": {"words"}}


def kind_of(columns: set[str]) -> Reader | None:
    return next((reader for needed, reader in _TABLES if needed <= columns), None)


def holds_summaries(columns: set[str]) -> bool:
    return kind_of(columns) is _summary


class _Watched(dict[str, Any]):
    """A record that notes which of its columns are asked for."""

    def __init__(self, record: Record, asked: set[str]) -> None:
        super().__init__(record)
        self.asked = asked

    def get(self, column: str, default: Any = None) -> Any:
        self.asked.add(column)
        return super().get(column, default)


def read_records(
    batch: b.Batch, name: str, records: Records, options: b.ImportOptions, *, is_our_own: bool = False
) -> None:
    names_systems = False
    columns: set[str] = set()
    asked = {""}
    extra = ExtraColumns()
    source = SourceColumn()
    files: dict[str, b.TableFile] = {}
    for place, record in records:
        with batch.at(f"{name}, {place}") as where:
            if isinstance(record, Refused):
                raise record
            reader = kind_of(set(record))
            if reader is None:
                raise Refused(_("A summary needs the keys book and summary (or text)."))
            if not is_our_own:
                for column in _TEXT_COLUMNS:
                    refuse_error_value(record.get(column), column)
            watched: Record = record
            if not record.keys() <= columns:
                columns.update(record)
                watched = _Watched(record, asked)
            if cells.text(watched, "system").strip():
                names_systems = True
            elif names_systems and options.system_is_guessed:
                raise Refused(_("The system is empty here, but not in a row above. Fill it in, and unmerge any cells."))
            reader(batch, where, watched, options)
            if reader is _summary:
                extra.add(batch.summaries[-1].summary, record)
                source.add(where, batch.summaries[-1].summary, watched)
                source.is_beside_translations = record.title_of("summary").lower() == "translation"
            if table := _exported_as(reader, record):
                if table not in files:
                    defaults = {"system": options.system, "rater": options.rater}
                    # A zip is known to leave some rows behind, such as practice.
                    files[table] = b.TableFile(name, table, is_our_export(record) and not is_our_own, defaults)
                files[table].rows.append((place, record))
    if source.hand_over(batch, name, options, extra) == LABEL:
        asked.discard("source")
    kept = extra.hand_over(batch, is_our_own=is_our_own)
    is_an_export = is_our_own or is_our_export(columns)
    if kept and not is_an_export:
        note = _("{file}: these columns are kept as labels: {columns}.")
        batch.notes.append(note.format(file=name, columns=", ".join(kept)[:500]))
    unread = columns - asked - set(kept)
    for file in files.values():
        if file.is_an_export:  # of these, only the cells that were edited are named
            unread -= columns_of(TABLES[file.table]).keys()
        file.read, file.named_already = asked, unread
        if is_our_own:
            file.named_already = unread | _NOT_COMPARED_IN_A_ZIP.get(file.table, set())
        batch.table_files.append(file)
    if unread and not is_our_own:
        note = _("{file}: these columns are not imported: {columns}.")
        batch.notes.append(storable(note.format(file=name, columns=", ".join(sorted(unread))[:500])))


def _exported_as(reader: Reader, row: Record) -> str:
    """The table that this may be an edited row of, if any."""
    if reader is _annotation:
        return "annotations" if cells.text(row, "annotation").strip() else ""
    if reader is _summary:
        # An edit of the text is refused, so it takes a further column.
        is_worth_comparing = "summary" not in row and row.keys() - {"book", "system", "text"}
        return "summaries" if is_worth_comparing else ""
    if reader is _comparison and "criterion" in row:
        return "preferences"
    return _EXPORTED_AS[reader]


def read_sentences(batch: b.Batch, file: str, records: Records) -> None:
    """A study that moves keeps its sentences, however they would be split today."""
    for place, row in records:
        with batch.at(f"{file}, {place}"):
            if isinstance(row, Refused):
                raise row
            number, start, end = (b.need(row.get(name), int, f"“{name}”") for name in ("sentence", "start", "end"))
            batch.sentences.setdefault(cells.summary_key(row), {})[number] = [start, end]


def _summary_text(batch: b.Batch, row: Record, column: str) -> str:
    value = row.get(column)
    if isinstance(value, list):
        return summary_in(value, batch.notes)
    text = cells.text(row, column)
    # What we exported is what a study holds, whatever it looks like.
    return text if "repeated_trigrams" in row else summary_in(text, batch.notes)


def _summary(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    summary, text = _summary_text(batch, row, "summary"), _summary_text(batch, row, "text")
    if summary.strip() and text.strip() and summary != text:
        raise Refused(_("Both “summary” and “text” are filled in, so it is unclear which is the summary. Remove one."))
    summary_key = cells.summary_key(row, options.system)
    flaw = cells.text(row, "flaw")
    flaw = flaw if flaw in Summary.Flaw.values else ""
    language = cells.text(row, "language")
    batch.summaries.append(b.SummaryRecord(where, summary_key, summary if summary.strip() else text, flaw, language))
    if (source := cells.text(row, "book_text")).strip():
        batch.sources.setdefault(summary_key.book, {}).setdefault(source, where)
    if (method := cells.text(row, "method")) in all_methods():
        batch.systems[summary_key.system] = {"method": method}


def _annotation(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    quotes = [
        b.Quote(
            cells.text(row, f"quote{n}").replace("\r\n", "\n"),
            cells.number(row, f"start{n}"),
            cells.number(row, f"end{n}"),
        )
        for n in ("", "_2")
    ]
    status = cells.choice(row, "status", STATUS_LABELS, "counted")
    if status == "counted" and cells.text(row, "counted").strip().lower() in ("false", "no", "0"):
        status = "replaced"
    record = b.AnnotationRecord(
        where,
        cells.summary_key(row, options.system),
        _rater_key(row, options),
        quotes if any(quotes[1]) else quotes[:1],
        cells.text(row, "question"),
        cells.items(row, "types"),
        id=cells.text(row, "annotation").strip(),
        status=status,
        anchoring=cells.choice(row, "anchoring", Annotation.Anchoring.values, "exact"),
        submitted_at=cells.moment(row, "submitted_at"),
        severity=cells.text(row, "severity").strip(),
    )
    batch.annotations.append(record)
    batch.credit = batch.credit or cells.text(row, "credit")


def _reading(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    failed = tuple(
        (cells.number({"failed_sentences": n}, "failed_sentences") or 0) - 1
        for n in cells.items(row, "failed_sentences")
    )
    seconds, submitted_at = cells.number(row, "active_seconds") or 0, cells.moment(row, "submitted_at")
    shown = cells.choice(row, "source_shown", ["", *Task.SourceShown.values])
    keys = cells.summary_key(row, options.system), _rater_key(row, options)
    batch.readings.append(b.ReadingRecord(where, *keys, failed, seconds, submitted_at, shown))


def _evidence(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    quote = storable(cells.text(row, "source_quote")).replace("\r\n", "\n")
    passage = b.Quote(quote, cells.number(row, "source_start"), cells.number(row, "source_end"))
    batch.evidence.append(b.EvidenceRecord(where, cells.text(row, "annotation").strip(), passage))


def _validation(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    reasons = [
        cells.choice({"reason": reason}, "reason", Validation.Reason.values) for reason in cells.items(row, "reasons")
    ]
    verdict = cells.choice(row, "verdict", Validation.Verdict.values)
    validator = clean_name(cells.text(row, "validator"), "validator")
    annotation, comment = cells.text(row, "annotation").strip(), cells.text(row, "comment")
    status = cells.choice(row, "status", STATUS_LABELS, "counted")
    submitted_at = cells.moment(row, "submitted_at")
    record = b.ValidationRecord(where, annotation, validator, verdict, reasons, comment, status, submitted_at)
    batch.validations.append(record)


def _task(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    """Those that count come with their own tables. A zip that makes a study gives it every one."""
    status = cells.choice(row, "status", [*STATUS_LABELS, Task.Exclusion.OUTDATED], "counted")
    is_coverage = cells.text(row, "kind") == Task.Kind.COVERAGE
    is_left_out = status in EXCLUSIONS and not is_coverage
    if batch.bundle and is_coverage and status != "counted":  # a table's rows that are not added are named one by one
        batch.notes.append(
            _("Coverage checks that do not count are not imported, because an export leaves out their answers.")
        )
    if is_left_out:
        batch.left_out.append(_task_record(where, row, status, options))
    if batch.bundle and batch.bundle.is_complete:
        batch.tasks.append(_task_record(where, row, status, options))


def _task_record(where: str, row: Record, status: str, options: b.ImportOptions) -> b.TaskRecord:
    systems = [clean_name(name, "system") for side in ("system_a", "system_b") if (name := cells.text(row, side))]
    kind = cells.choice(row, "kind", Task.Kind.values)
    if len(systems) != (2 if kind == Task.Kind.COMPARE else 1):
        raise Refused(_("A comparison has two systems, and any other task has one."))
    return b.TaskRecord(
        where,
        kind,
        clean_name(cells.text(row, "book"), "book"),
        systems,
        _rater_key(row, options).name,
        status,
        reason=cells.text(row, "reason"),
        active_seconds=cells.number(row, "active_seconds") or 0,
        submitted_at=cells.moment(row, "submitted_at"),
        exclusion=cells.choice(row, "exclusion", ["", *Task.Exclusion.values], EXCLUSIONS.get(status, "")),
        version=cells.number(row, "version"),
        assigned_by=cells.choice(row, "assigned_by", ["", *Task.AssignedBy.values]),
    )


def _comparison(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    left, right = (clean_name(cells.text(row, side), "system") for side in ("system_a", "system_b"))
    choices = {}
    remarks = {key: cells.text(row, key) for key in REMARKS if cells.text(row, key)}
    if cells.text(row, "criterion") in REMARKS:
        remarks[cells.text(row, "criterion")] = cells.text(row, "reason")
    elif "criterion" in row:
        choice = {"tie": "tie", left: "a", right: "b"}.get(cells.text(row, "winner").strip())
        if choice is None:
            raise Refused(_("The winner must be {left}, {right} or tie.").format(left=left, right=right))
        choices[b.folded(cells.text(row, "criterion"))] = (choice, cells.text(row, "reason"))
    status = cells.choice(row, "status", STATUS_LABELS, "counted")
    book = clean_name(cells.text(row, "book"), "book")
    batch.comparisons.append(
        b.ComparisonRecord(where, book, _rater_key(row, options).name, (left, right), choices, remarks, status=status)
    )


def _book(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    details = {
        name: cells.text(row, name)[:limit] for name, limit in (("title", 500), ("author", 500), ("language", 35))
    }
    batch.books[clean_name(cells.text(row, "book"), "book")] = details


def _derived(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    raise Refused(
        _(
            "This table has verdicts on sentences. "
            "Import a judge’s verdicts under Judge in the study, or with import_verdicts. "
            "For the work of annotators, import the annotations and readings tables."
        )
    )


def _mark(batch: b.Batch, where: str, row: Record, options: b.ImportOptions) -> None:
    spans = []
    for suffix in ("", "_2"):
        start, end = cells.number(row, f"start{suffix}"), cells.number(row, f"end{suffix}")
        if start is not None and end is not None:
            spans.append((start, end))
    probability = cells.probability(row, "probability")
    if not spans or probability is None:
        raise Refused(_("A row of the marks table needs its start, end and probability."))
    severity = b.folded(cells.text(row, "severity"))
    mark = JudgeMark(
        spans, normalize(cells.text(row, "question")), cells.items(row, "types"), probability, severity=severity
    )
    rater = RaterKey("judge", _rater_key(row, options).name)
    summary_key = cells.summary_key(row, options.system)
    batch.marks.append(b.MarkRecord(where, summary_key, rater, mark, cells.probability(row, "threshold")))


_TABLES: list[tuple[set[str], Reader]] = [
    ({"book", "event", "text", "position", "origin"}, coverage.read_key_event),
    ({"book", "rater", "event", "told"}, coverage.read_event_answer),
    ({"book", "rater", "probability", "threshold"}, _mark),
    ({"book", "quote", "question"}, _annotation),
    ({"annotation", "source_quote"}, _evidence),
    ({"annotation", "validator", "verdict"}, _validation),
    ({"book", "system_a", "kind", "status"}, _task),
    ({"book", "system_a", "system_b"}, _comparison),
    ({"book", "rater", "failed_sentences"}, _reading),
    ({"book", "sentence", "verdict"}, _derived),
    ({"book", "probability"}, _derived),
    ({"book", "summary"}, _summary),
    ({"book", "text"}, _summary),
    ({"book", "title", "words"}, _book),
]
_EXPORTED_AS: dict[Reader, str] = {
    coverage.read_key_event: "key_events",
    coverage.read_event_answer: "coverage",
    _mark: "marks",
    _evidence: "evidence",
    _validation: "validations",
    _task: "tasks",
    _comparison: "comparisons",
    _reading: "readings",
    _book: "books",
}


def _rater_key(row: Record, options: b.ImportOptions) -> RaterKey:
    name = cells.text(row, "rater").strip() or options.rater
    return RaterKey(cells.choice(row, "source", Rater.Source.values, "human"), clean_name(name, "rater"))
