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
from plothole.exchange.imports.systems import systems_in_reach
from scoring.judge.numbering import words_of
from scoring.judge.spelling import name_spelled
from summarization.common.access import Person
from summarization.errors import Refused
from summarization.models import Summary
from summarization.text.cleaning import normalize, storable
from summarization.text.controls import control
from summarization.text.sentences import Span, sentences_touched

OPPOSITES = {"confusing": "clean", "clean": "confusing"}
_VERDICTS = ("confusing", "clean", "failed")
_NO_VERDICT = ("", "na", "n/a", "nan", "null")
_TEXT_COLUMNS = ("sentence_text", "text")
_TRUE = ("yes", "y", "true", "1", "1.0")
_FALSE = ("no", "n", "false", "0", "0.0")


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


def read_rows(
    batch: Batch, study: Study, name: str, data: bytes, system: str, true_means: str, actor: Person | None
) -> dict[Summary, list[VerdictRow]]:
    reader = _RowReader(study, system, true_means, actor)
    rows = defaultdict(list)
    with batch.at(name):
        for place, record in records_of(batch, name, data, _is_header) or ():
            with batch.at(f"{name}, {place}") as where:
                if isinstance(record, Refused):
                    raise record
                summary = reader.summary(record)
                rows[summary].append(reader.row(where, record, summary))
        if reader.unexplained:
            problem = _(
                "The verdicts include “{value}”. "
                "In some data sets this means that the sentence has a problem, and in others that it is fine. "
                "Use {control} to say which is meant."
            )
            choice = control(_("“A verdict of yes, true or 1 means”"), "--true-means")
            raise Refused(problem.format(value=reader.unexplained, control=choice))
        if not rows and not batch.problems:
            raise Refused(
                _(
                    "No verdicts were found. The table needs a header and rows below it. "
                    "Its columns are: book; system; either sentence (counted from 1) or start and end; and either "
                    "verdict or probability."
                )
            )
        if len(reader.raters) > 1:
            problem = _("The file has several raters: {raters}. Keep only the rows of one judge.")
            raise Refused(problem.format(raters=", ".join(sorted(reader.raters)[:5])))
    if reader.unknown_types:
        dropped = ", ".join(sorted(reader.unknown_types))
        note = _("The judge used error types that the study does not have. These types were dropped: {types}.")
        batch.notes.append(note.format(types=dropped))
    return rows


def _is_header(columns: set[str]) -> bool:
    has_place = "sentence" in columns or {"start", "end"} <= columns
    return "book" in columns and has_place and bool({"verdict", "probability"} & columns)


class _RowReader:
    def __init__(self, study: Study, system: str, true_means: str, actor: Person | None) -> None:
        self.system = system
        self.true_means = true_means
        self.unexplained = ""  # the first yes or no, while nobody has said what they mean
        self.raters: set[str] = set()
        self.unknown_types: set[str] = set()
        self._types = list(study.error_types.values_list("name", flat=True))
        self._severities = study.protocol.severities
        self._left_out = set(study.books_left_out.values_list("key", flat=True))
        self._in_reach = Summary.objects.filter(system__in=list(systems_in_reach(study, actor)))
        self._summaries: dict[SummaryKey, Summary | None] = {}

    def summary(self, record: Record) -> Summary:
        key = cells.summary_key(record, self.system)
        if key.book in self._left_out:
            message = _("“{book}” is left out of the study. First include it under Set up → Contents.")
            raise Refused(message.format(book=key.book))
        if key not in self._summaries:
            found = self._in_reach.filter(book__key=key.book, system__name=key.system)
            self._summaries[key] = found.select_related("book", "system").first()
        if summary := self._summaries[key]:
            return summary
        problem = _("The study has no summary of “{book}” by {system}. Import the summaries first.")
        raise Refused(problem.format(book=key.book, system=key.system))

    def row(self, where: str, record: Record, summary: Summary) -> VerdictRow:
        verdict = self._verdict(cells.text(record, "verdict"))
        if rater := cells.text(record, "rater").strip():
            self.raters.add(storable(rater))
        types = []
        for given in cells.items(record, "types"):
            if name := name_spelled(folded(given), self._types):
                types.append(name)
            else:
                self.unknown_types.add(folded(given)[:60])
        question = normalize(cells.text(record, "question"))
        severity = known_severity(cells.text(record, "severity"), self._severities)
        probability = cells.probability(record, "probability")
        span = _span(record, summary)
        _check_text(record, summary, span)
        return VerdictRow(where, span, verdict, probability, question, types, severity)

    def _verdict(self, given: str) -> str:
        word = folded(given)
        if word in _VERDICTS:
            return word
        if word in _NO_VERDICT:
            return ""
        if word not in _TRUE + _FALSE:
            raise Refused(_("The verdict must be confusing, clean or failed, not “{value}”.").format(value=given[:40]))
        if not self.true_means:
            self.unexplained = self.unexplained or given.strip()
            return ""
        return self.true_means if word in _TRUE else OPPOSITES[self.true_means]


def _span(record: Record, summary: Summary) -> Span:
    """Offsets come first, as another program may number its sentences differently."""
    start, end = cells.number(record, "start"), cells.number(record, "end")
    if start is not None and end is not None:
        check_span(summary.text, start, end, summary.text[start:end])
        if not sentences_touched(summary.sentences, start, end):
            raise Refused(_("The span {start} to {end} is not in any sentence.").format(start=start, end=end))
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


def _check_text(record: Record, summary: Summary, span: Span) -> None:
    """Another program may count or split sentences in its own way, which only their text can show."""
    text = next(filter(None, (cells.text(record, column).strip() for column in _TEXT_COLUMNS)), "")
    wanted = words_of(text).casefold()
    if not wanted or wanted == words_of(summary.text).casefold():  # some tables repeat the whole summary
        return
    touched = sentences_touched(summary.sentences, *span)
    sentences = [words_of(summary.text[start:end]).casefold() for start, end in summary.sentences]
    here = " ".join(sentences[index] for index in touched)
    elsewhere = [number for number, sentence in enumerate(sentences, start=1) if sentence == wanted]
    if wanted == here or (wanted in here and not elsewhere):  # a cell may hold only a part of its sentence
        return
    if elsewhere:
        problem = _(
            "This row has the text of sentence {found}, not {number}. Count sentences from 1, or correct the row."
        )
        raise Refused(problem.format(found=elsewhere[0], number=touched[0] + 1))
    problem = _(
        "This row’s text does not match sentence {number}, which reads “{sentence}” in this study. "
        "If your sentences are split in another way, give start and end."
    )
    sentence = summary.text[slice(*summary.sentences[touched[0]])]
    raise Refused(problem.format(number=touched[0] + 1, sentence=sentence[:80]))
