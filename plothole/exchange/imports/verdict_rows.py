"""Reading a table of verdicts on sentences."""

from collections import defaultdict
from typing import NamedTuple

from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.studies.annotations import check_span
from plothole.exchange.imports import cells
from plothole.exchange.imports.batch import Batch, SummaryKey, folded
from plothole.exchange.imports.error_types import known_severity
from plothole.exchange.imports.files import records_of
from plothole.exchange.imports.sheets import Record
from summarization.errors import Refused
from summarization.models import Summary
from summarization.text.cleaning import normalize, storable
from summarization.text.sentences import Span, sentences_touched

_VERDICTS = {
    **dict.fromkeys(["confusing", "yes", "true", "1"], "confusing"),
    **dict.fromkeys(["clean", "no", "false", "0"], "clean"),
    "failed": "failed",
    **dict.fromkeys(["", "na", "n/a", "nan", "null"], ""),
}


class VerdictRow(NamedTuple):
    where: str
    span: Span
    verdict: str
    probability: float | None
    question: str
    types: list[str]
    severity: str

    @property
    def is_decided(self) -> bool:
        return self.verdict != "failed" and (bool(self.verdict) or self.probability is not None)


def read_rows(batch: Batch, study: Study, name: str, data: bytes, system: str) -> dict[Summary, list[VerdictRow]]:
    reader = _RowReader(study, system)
    rows = defaultdict(list)
    with batch.at(name):
        for place, record in records_of(batch, name, data, _is_header) or ():
            with batch.at(f"{name}, {place}") as where:
                if isinstance(record, Refused):
                    raise record
                summary = reader.summary(record)
                rows[summary].append(reader.row(where, record, summary))
        if not rows and not batch.problems:
            raise Refused(
                _(
                    "No verdicts were found. The table needs a header with book, system, then sentence (from 1) or "
                    "start and end, then verdict or probability, and rows below it."
                )
            )
        if len(reader.raters) > 1:
            problem = _("It holds several raters: {raters}. Keep one judge’s rows.")
            raise Refused(problem.format(raters=", ".join(sorted(reader.raters)[:5])))
    if reader.unknown_types:
        dropped = ", ".join(sorted(reader.unknown_types))
        note = _("The judge gave types that the study lacks, which were dropped: {types}.")
        batch.notes.append(note.format(types=dropped))
    return rows


def _is_header(columns: set[str]) -> bool:
    has_place = "sentence" in columns or {"start", "end"} <= columns
    return "book" in columns and has_place and bool({"verdict", "probability"} & columns)


class _RowReader:
    def __init__(self, study: Study, system: str) -> None:
        self.system = system
        self.raters: set[str] = set()
        self.unknown_types: set[str] = set()
        self._types = {
            folded(name).replace("_", " "): name for name in study.error_types.values_list("name", flat=True)
        }
        self._severities = study.protocol.severities
        self._left_out = set(study.books_left_out.values_list("key", flat=True))
        self._summaries: dict[SummaryKey, Summary | None] = {}

    def summary(self, record: Record) -> Summary:
        key = cells.summary_key(record, self.system)
        if key.book in self._left_out:
            raise Refused(_("The study leaves “{book}” out. Include it under Contents first.").format(book=key.book))
        if key not in self._summaries:
            found = Summary.objects.filter(book__key=key.book, system__name=key.system)
            self._summaries[key] = found.select_related("book", "system").first()
        if summary := self._summaries[key]:
            return summary
        problem = _("There is no summary of “{book}” by {system}. Import the summaries first.")
        raise Refused(problem.format(book=key.book, system=key.system))

    def row(self, where: str, record: Record, summary: Summary) -> VerdictRow:
        verdict = _VERDICTS.get(folded(cells.text(record, "verdict")))
        if verdict is None:
            problem = _("The verdict must be confusing, clean or failed, not “{value}”.")
            raise Refused(problem.format(value=cells.text(record, "verdict")[:40]))
        if rater := cells.text(record, "rater").strip():
            self.raters.add(storable(rater))
        names = [folded(name).replace("_", " ") for name in cells.items(record, "types")]
        self.unknown_types.update(name[:60] for name in names if name not in self._types)
        types = [self._types[name] for name in names if name in self._types]
        question = normalize(cells.text(record, "question"))
        severity = known_severity(cells.text(record, "severity"), self._severities)
        probability = cells.probability(record, "probability")
        return VerdictRow(where, _span(record, summary), verdict, probability, question, types, severity)


def _span(record: Record, summary: Summary) -> Span:
    """Offsets come first, as another program may number its sentences differently."""
    start, end = cells.number(record, "start"), cells.number(record, "end")
    if start is not None and end is not None:
        check_span(summary.text, start, end, summary.text[start:end])
        if not sentences_touched(summary.sentences, start, end):
            raise Refused(_("The span {start} to {end} is in no sentence.").format(start=start, end=end))
        return start, end
    number = cells.number(record, "sentence")
    if number is None:
        raise Refused(_("Give the sentence’s number, or both start and end."))
    if not 1 <= number <= len(summary.sentences):
        problem = _(
            "The summary has sentences 1 to {last} here, not {number}. "
            "If yours are split or numbered in another way, give start and end."
        )
        raise Refused(problem.format(last=len(summary.sentences), number=number))
    start, end = summary.sentences[number - 1]
    return start, end
