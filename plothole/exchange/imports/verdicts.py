"""Anyone's judge, from a table with a verdict or a probability for each sentence."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.large_changes import change_study
from annotation.models import EVERYONE, Rater, Study
from annotation.models.events import log
from annotation.studies.contents import add_systems, changing_contents
from plothole.exchange.exports.table import TABLES
from plothole.exchange.imports import cells
from plothole.exchange.imports.batch import Batch, ImportOptions, TableFile
from plothole.exchange.imports.edits import Edits
from plothole.exchange.imports.files import records_of
from plothole.exchange.imports.loading import Report, refuse_problems
from plothole.exchange.imports.verdict_rows import VerdictRow, read_rows
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import Reading
from scoring.judge.followers import at_threshold
from scoring.judge.marks import DEFAULT_THRESHOLD, JudgeMark, Judgement, check_threshold
from scoring.judge.verdicts import store_verdicts
from scoring.models import Grader
from summarization.common.access import Person
from summarization.common.rehearsal import rehearsal
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.models import Summary
from summarization.text.cleaning import storable
from summarization.text.controls import control
from summarization.text.sentences import sentences_touched

NO_VERDICT = gettext_noop("The imported file has no verdict on it.")
BYTES_PER_ROW = 30  # roughly


@dataclass(frozen=True)
class VerdictOptions:
    name: str
    threshold: float | None = None
    system: str = ""
    missing_are_clean: bool = False
    encoding: str = ""
    true_means: str = ""  # "confusing" or "clean"


class Imported(NamedTuple):
    judge: Rater
    report: Report


def import_verdicts(
    study: Study, name: str, data: bytes, options: VerdictOptions, actor: Person | None, *, preview: bool = False
) -> Imported:
    """All or nothing, and nothing twice. A later file may add summaries and fill in failed sentences."""
    work = partial(_import, study, name, data, options, actor, preview=preview)
    return work() if preview else change_study(study, work, new_rows=len(data) // BYTES_PER_ROW)


def _import(
    study: Study, name: str, data: bytes, options: VerdictOptions, actor: Person | None, *, preview: bool
) -> Imported:
    batch, name = Batch(options=ImportOptions(encoding=options.encoding)), storable(name)
    rows = read_rows(batch, study, name, data, options.system, options.true_means, actor)
    decided = [row for own in rows.values() for row in own if row.is_decided]
    has_probabilities = _has_probabilities(batch, decided)
    refuse_problems(batch)
    if has_probabilities and options.true_means:
        _check_direction(decided, options.true_means)
    threshold = _threshold(options.threshold, decided, has_probabilities)
    judgements = {summary: _judgement(summary, own, options.missing_are_clean) for summary, own in rows.items()}
    _note_missing(batch, rows, options.missing_are_clean)
    exports = _as_exported(batch, study, name, data, options)
    with rehearsal() if preview else nullcontext():
        edits = Edits(exports, study)
        with nullcontext() if preview else changing_contents(study):
            judge = _judge_named(study, clean_name(options.name, "judge"), threshold, has_probabilities)
            own_threshold = judge.grader.threshold if has_probabilities else None
            if own_threshold is None and not all(row.verdict for row in decided):
                problem = _("“{judge}” was imported with verdicts, and this file has none. Use another name.")
                raise Refused(problem.format(judge=judge))
            judgements = {summary: judgement.at(own_threshold) for summary, judgement in judgements.items()}
            added = _count_news(batch, judge, judgements)
            refuse_problems(batch)
            add_systems(study, {summary.system for summary in rows})
            store_verdicts(judge, judgements)
            if options.threshold is not None and options.threshold != own_threshold:
                judge = at_threshold(judge, options.threshold)
                note = _(
                    "“{name}” keeps its verdicts. The verdicts at this threshold are saved as the judge “{judge}”."
                )
                batch.notes.append(note.format(name=options.name, judge=judge))
            report = Report(+added, batch.notes)
            if report.added:
                detail = _("{counts} from {file}, as {judge}").format(counts=report, file=name[:300], judge=judge)
                log(study, actor, gettext_noop("imported"), detail)
        report.notes.extend(edits.notes())
    return Imported(judge, report)


def _as_exported(batch: Batch, study: Study, name: str, data: bytes, options: VerdictOptions) -> list[TableFile]:
    """The file's rows, if it is the sentences table and goes to a judge that the study has. Else none is an edit."""
    judge = clean_name(options.name, "judge")
    if not study.raters.filter(name=judge).exists():
        return []
    file = TableFile(name, "sentences", is_an_export=True, defaults={"system": options.system, "rater": judge})
    columns = TABLES["sentences"].columns.keys()
    for place, row in records_of(Batch(options=batch.options), name, data, lambda header: header >= columns) or ():
        if not isinstance(row, Refused) and row.keys() >= columns and cells.text(row, "rater").strip() in ("", judge):
            file.rows.append((place, row))
    return [file] if file.rows else []


def _has_probabilities(batch: Batch, decided: list[VerdictRow]) -> bool:
    has_any = any(row.probability is not None for row in decided)
    if has_any:
        for row in decided:
            if row.probability is None:
                problem = _("{where}: The probability is empty, although other rows have one.")
                batch.problems.append(problem.format(where=row.where))
    return has_any


def _check_direction(decided: list[VerdictRow], true_means: str) -> None:
    """Where true means clean, the probabilities may be of that too."""
    confusing = [row.probability or 0 for row in decided if row.verdict == "confusing"]
    clean = [row.probability or 0 for row in decided if row.verdict == "clean"]
    if true_means == "clean" and not (confusing or clean):
        raise Refused(_("The file has only probabilities. Each is the chance of a problem, so 1 cannot mean fine."))
    if confusing and clean and fmean(clean) > fmean(confusing):
        raise Refused(
            _(
                "The probabilities are higher for clean sentences, but each must be the chance of a problem. "
                "Subtract them from 1, or remove their column."
            )
        )


def _threshold(given: float | None, decided: list[VerdictRow], has_probabilities: bool) -> float | None:
    """None where the file's own verdicts stand."""
    if given is not None and not has_probabilities:
        raise Refused(_("The file has no probabilities, so a threshold cannot be used."))
    if given is not None:
        return check_threshold(given)
    return None if all(row.verdict for row in decided) else DEFAULT_THRESHOLD


def _judgement(summary: Summary, rows: list[VerdictRow], missing_are_clean: bool) -> Judgement:
    marks, decided = [], set[int]()
    for row in rows:
        if row.is_decided:
            decided.update(sentences_touched(summary.sentences, *row.span))
            mark = JudgeMark(
                [row.span], row.question, row.types, row.probability, row.verdict == "confusing", row.severity
            )
            if (mark.flags or mark.probability) and mark not in marks:
                marks.append(mark)
    failed = set(range(len(summary.sentences))) - decided
    if missing_are_clean:
        failed -= _missing(summary, rows)
    return Judgement(summary.sentences, marks, dict.fromkeys(failed, NO_VERDICT))


def _missing(summary: Summary, rows: list[VerdictRow]) -> set[int]:
    listed = {index for row in rows for index in sentences_touched(summary.sentences, *row.span)}
    return set(range(len(summary.sentences))) - listed


def _note_missing(batch: Batch, rows: dict[Summary, list[VerdictRow]], are_clean: bool) -> None:
    missing = [len(found) for summary, own in rows.items() if (found := _missing(summary, own))]
    if missing:
        gap = _("The file leaves out {sentences:,} of the sentences, in {summaries:,} of its summaries.")
        counts = gap.format(sentences=sum(missing), summaries=len(missing))
        failed = _("They count as failed, not as clean. If they are clean, say so with {control}.")
        box = _("“Sentences that the file leaves out of a summary are clean”")
        failed = failed.format(control=control(box, "--missing-sentences clean"))
        outcome = _("They count as clean, as you said.") if are_clean else failed
        batch.notes.append(f"{counts} {outcome}")
    if empty := sum(not row.is_decided for own in rows.values() for row in own):
        note = ngettext(
            "{count:,} of the rows gives no verdict. Its sentence counts as failed.",
            "{count:,} of the rows give no verdict. Their sentences count as failed.",
            empty,
        )
        batch.notes.append(note.format(count=empty))


def _judge_named(study: Study, name: str, threshold: float | None, has_probabilities: bool) -> Rater:
    if name == EVERYONE:
        message = _("The name “{name}” is reserved for all annotators together. Give the judge another name.")
        raise Refused(message.format(name=EVERYONE))
    judge, is_new = Rater.objects.get_or_create(study=study, name=name, defaults={"source": Rater.Source.JUDGE})
    if is_new and has_probabilities:
        Grader.objects.create(rater=judge, threshold=threshold)
    grader = Grader.objects.filter(rater=judge).first()
    if judge.source != Rater.Source.JUDGE or hasattr(judge, "judge") or (grader and grader.source_id):
        problem = _("“{name}” is taken in this study by a rater that was not imported as a judge. Use another name.")
        raise Refused(problem.format(name=name))
    if bool(grader) != has_probabilities:
        message = _(
            "Either “{name}” or this file has probabilities, but not both, so they cannot be combined. "
            "Use another name."
        )
        raise Refused(message.format(name=name))
    return judge


def _count_news(batch: Batch, judge: Rater, judgements: dict[Summary, Judgement]) -> Counter[str]:
    earlier = {reading.summary: reading for reading in load_readings(judge.study, with_types=False, rater=judge)}
    added = Counter[str]()
    for summary, judgement in judgements.items():
        decided = set(range(len(summary.sentences))) - judgement.failures.keys()
        if reading := earlier.get(summary.pk):
            if _differs(reading, judgement, decided - reading.failed):
                problem = _(
                    "“{judge}” already has other verdicts on {summary}. Use another name, or delete that judge."
                )
                batch.problems.append(problem.format(judge=judge, summary=summary))
            decided &= reading.failed
        else:
            added["readings"] += 1
        added["verdicts"] += len(decided)
    return added


def _differs(reading: Reading, judgement: Judgement, sentences: set[int]) -> bool:
    if reading.flagged & sentences != judgement.flagged & sentences:
        return True
    probabilities = judgement.probabilities
    return any(reading.probability(index) not in (None, probabilities[index]) for index in sentences)
