"""Storing a batch's readings, annotations, validations and comparisons."""

from collections import Counter, defaultdict

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Annotation, Preference, Task, Validation
from plothole.exchange.imports import batch as b
from plothole.exchange.imports.annotations import Annotations
from plothole.exchange.imports.coverage import store_coverage
from plothole.exchange.imports.marks import store_marks
from plothole.exchange.imports.missing_readings import clean_readings
from plothole.exchange.imports.sources import store_evidence
from plothole.exchange.imports.tasks import EXCLUSIONS, Tasks
from scoring.analysis.readings import RaterKey
from scoring.judge.resplitting import was_split_again
from scoring.models import FailedSentence
from summarization.errors import Refused
from summarization.text.cleaning import normalize


def store_labels(batch: b.Batch, tasks: Tasks, added: Counter[str]) -> None:
    _store_left_out(batch, tasks, added)
    _store_readings(batch, tasks, added)
    annotations = Annotations(tasks, added)
    for record in batch.annotations:
        with batch.at(record.where):
            annotations.add(record)
    annotations.flush()
    store_evidence(batch, annotations.by_id, added)
    _store_validations(batch, annotations)
    _store_comparisons(batch, tasks, added)
    store_marks(batch, tasks, added)
    store_coverage(batch, tasks, added)
    added["readings"] += sum(task.kind == Task.Kind.ANNOTATE for task in tasks.submitted)
    _note_verdicts(batch, annotations)
    _note_gaps(batch, annotations)
    _note_flaws(batch, annotations)


def _note_verdicts(batch: b.Batch, annotations: Annotations) -> None:
    if count := annotations.verdicts_lost:
        note = ngettext(
            "{count:,} verdict will stop counting in precision, because this import changes what was validated. "
            "To undo this, import the original rows.",
            "{count:,} verdicts will stop counting in precision, because this import changes what was validated. "
            "To undo this, import the original rows.",
            count,
        )
        batch.notes.append(note.format(count=count))
    if count := annotations.verdicts_back:
        note = ngettext(
            "{count:,} verdict will count in precision again.",
            "{count:,} verdicts will count in precision again.",
            count,
        )
        batch.notes.append(note.format(count=count))


def _note_gaps(batch: b.Batch, annotations: Annotations) -> None:
    if count := annotations.mended_quotes:
        note = ngettext(
            "A spreadsheet turned {count:,} quote into a number. It is restored from its start and end.",
            "A spreadsheet turned {count:,} quotes into numbers. They are restored from their start and end.",
            count,
        )
        batch.notes.append(note.format(count=count))
    for system, count in annotations.tasks.unplaced.items():
        note = ngettext(
            "{count:,} reading or annotation of {system} was left out, because its summary is not in the study.",
            "{count:,} readings and annotations of {system} were left out, because their summaries are not in the "
            "study.",
            count,
        )
        batch.notes.append(note.format(system=system, count=count))


def _note_flaws(batch: b.Batch, annotations: Annotations) -> None:
    if count := annotations.anchorings[Annotation.Anchoring.AMBIGUOUS]:
        note = ngettext(
            "{count:,} annotation quotes words that appear more than once in the summary. It is shown as ambiguous.",
            "{count:,} annotations quote words that appear more than once in the summary. They are shown as ambiguous.",
            count,
        )
        batch.notes.append(note.format(count=count))
    if count := annotations.anchorings[Annotation.Anchoring.UNLOCATED]:
        note = ngettext(
            "{count:,} annotation quotes words that are not in the summary. "
            "It still counts, and is shown as unlocated.",
            "{count:,} annotations quote words that are not in the summary. "
            "They still count, and are shown as unlocated.",
            count,
        )
        batch.notes.append(note.format(count=count))
    is_asked = annotations.added["annotations"] and annotations.tasks.study.protocol.needs_question
    if is_asked and (count := sum(not record.question.strip() for record in batch.annotations)):
        note = ngettext(
            "{count:,} annotation has no question. It still counts.",
            "{count:,} annotations have no question. They still count.",
            count,
        )
        batch.notes.append(note.format(count=count))
    if annotations.unknown_types:
        dropped = ", ".join(sorted(annotations.unknown_types))
        note = _("A judge used error types that the study does not have. These types were dropped: {types}.")
        batch.notes.append(note.format(types=dropped))


def _store_left_out(batch: b.Batch, tasks: Tasks, added: Counter[str]) -> None:
    for record in batch.left_out:
        with batch.at(record.where):
            summaries = [tasks.summary(b.SummaryKey(record.book, system)) for system in record.systems]
            task, is_news = tasks.get(
                record.kind,
                RaterKey("human", record.rater),
                *(summary.pk for summary in summaries if summary),
                submitted_at=record.submitted_at,
                exclusion=EXCLUSIONS[record.status],
            )
            if is_news:
                task.exclusion_reason, task.active_seconds = normalize(record.reason), record.active_seconds
                added["tasks"] += 1
    tasks.flush()


def _store_readings(batch: b.Batch, tasks: Tasks, added: Counter[str]) -> None:
    failed = []
    is_renumbered = was_split_again(tasks.study)
    for record in [*batch.readings, *clean_readings(batch, tasks)]:
        with batch.at(record.where):
            if summary := tasks.summary(record.summary):
                task, is_news = tasks.get(
                    Task.Kind.ANNOTATE, record.rater, summary.pk, submitted_at=record.submitted_at
                )
                if is_renumbered and not is_news:  # an earlier export numbers the sentences differently
                    continue
                if not all(0 <= index < len(summary.sentences) for index in record.failed):
                    problem = _(
                        "A failed sentence has a number that the summary does not have. Its sentences are 1 to {last}."
                    )
                    raise Refused(problem.format(last=len(summary.sentences)))
                if is_news:
                    task.active_seconds, task.source_shown = record.active_seconds, record.source_shown
                # Its annotations may have come first, in another import. A judge that ran here knows better.
                if is_news or (record.failed and not hasattr(tasks.rater(record.rater), "judge")):
                    sentences = set(record.failed)
                    if task.pk and not is_news:
                        sentences -= set(task.failed_sentences.values_list("sentence", flat=True))
                        added["failed sentences"] += len(sentences)
                    failed += [FailedSentence(task=task, sentence=index) for index in sentences]
    tasks.flush()
    FailedSentence.objects.bulk_create(failed, ignore_conflicts=True)


def _store_validations(batch: b.Batch, annotations: Annotations) -> None:
    tasks = annotations.tasks
    stored = Validation.objects.filter(task__study=tasks.study).select_related("task").defer("task__draft")
    given = {(v.task.rater_id, v.annotation_id): v for v in stored}
    new = []
    for record, annotation in _validated(batch, annotations):
        with batch.at(record.where):
            rater_key = RaterKey("human", record.validator)
            validator = tasks.rater(rater_key).pk
            if annotation.task.rater_id == validator and annotation.standing != Annotation.Standing.DECOY:
                problem = _("{validator} wrote this annotation, and nobody validates their own.")
                raise Refused(problem.format(validator=record.validator))
            if earlier := given.get((validator, annotation.pk)):
                if earlier.verdict != record.verdict:
                    problem = _(
                        "{validator} was already given this annotation to validate, and has a different verdict or "
                        "none yet."
                    )
                    raise Refused(problem.format(validator=record.validator))
                is_edited = (earlier.reasons, earlier.comment) != (record.reasons, normalize(record.comment))
                is_from_a_table = isinstance(record.annotation, str)  # whose edits are named by `edits.py`
                if is_edited and earlier.pk and not is_from_a_table:
                    batch.notes.append(_("Edits to the reasons and comments of stored verdicts are not imported."))
                continue
            # A verdict on an excluded annotation has that status too, though its own task may count.
            exclusion = "" if annotation.task.exclusion else EXCLUSIONS.get(record.status, "")
            task = annotation.task
            is_own_decoy = task.rater_id == validator and task.is_done
            if not is_own_decoy:
                task = tasks.for_verdict(rater_key, task.summary_id, record.submitted_at, exclusion)
            answer = {"verdict": record.verdict, "reasons": record.reasons, "comment": normalize(record.comment)}
            new.append(
                given.setdefault((validator, annotation.pk), Validation(task=task, annotation=annotation, **answer))
            )
    tasks.flush()
    annotations.added["validations"] += len(Validation.objects.bulk_create(new, batch_size=500))


def _validated(batch: b.Batch, annotations: Annotations) -> list[tuple[b.ValidationRecord, Annotation]]:
    """Each validation with its annotation. A copy that matches none is stored, to count in precision alone."""
    by_content = defaultdict(list)
    for a in annotations.by_id.values():
        by_content[a.task.summary_id, a.task.rater.source, a.quote.strip(), a.quote_2.strip(), a.question].append(a)
    found, unmatched = [], 0
    for record in batch.validations:
        with batch.at(record.where):
            copy = record.annotation
            if isinstance(copy, str):
                if copy not in annotations.by_id:
                    problem = _(
                        "There is no annotation “{id}”. Import the annotations first, or together with this file."
                    )
                    raise Refused(problem.format(id=copy[:64]))
                found.append((record, annotations.by_id[copy]))
            elif summary := annotations.tasks.summary(copy.summary):
                first, second, *_rest = [*(normalize(quote.text) for quote in copy.quotes), ""]
                twins = by_content[summary.pk, copy.rater.source, first, second, normalize(copy.question)]
                unmatched += not twins
                if annotation := twins.pop(0) if twins else annotations.add(copy):
                    found.append((record, annotation))
    annotations.flush()
    if unmatched:
        note = ngettext(
            "{count:,} validated annotation matches no annotation in the study. "
            "It counts in precision, but not in scores.",
            "{count:,} validated annotations match no annotation in the study. "
            "They count in precision, but not in scores.",
            unmatched,
        )
        batch.notes.append(note.format(count=unmatched))
    return found


def _store_comparisons(batch: b.Batch, tasks: Tasks, added: Counter[str]) -> None:
    by_text = {(key.book, summary.text): key for key, summary in tasks.summaries.items()} if batch.comparisons else {}
    stored = Preference.objects.filter(task__study=tasks.study)
    chosen, reasons = {}, {}
    for key, criterion, choice, reason in stored.values_list("task__key", "criterion", "choice", "reason"):
        chosen[key, criterion] = choice
        reasons[key, criterion] = reason
    new = []
    for record in batch.comparisons:
        with batch.at(record.where):
            unknown = b.SummaryKey(record.book, _("the system that was compared"))
            sides = [
                by_text.get((record.book, normalize(s)), unknown) if record.by_text else b.SummaryKey(record.book, s)
                for s in record.sides
            ]
            left, right = map(tasks.summary, sides)
            if left is None or right is None:
                continue
            if unknown_criteria := record.choices.keys() - tasks.study.protocol.criteria.keys():
                raise Refused(_("“{value}” is not a known criterion.").format(value=min(unknown_criteria)[:40]))
            if left == right:
                raise Refused(_("Both sides are the same summary."))
            rater_key, exclusion = RaterKey("human", record.rater), EXCLUSIONS.get(record.status, "")
            task, is_news = tasks.get(Task.Kind.COMPARE, rater_key, left.pk, right.pk, exclusion=exclusion)
            added["comparisons"] += is_news and not record.choices
            if task.pk:
                added["remarks"] += len(record.remarks.keys() - task.remarks.keys())
            task.remarks = {key: normalize(text) for key, text in record.remarks.items()} | task.remarks
            if task.pk and record.remarks:
                task.save(update_fields=["remarks"])
            for criterion, (choice, reason) in record.choices.items():
                if (task.key, criterion) not in chosen:
                    new.append(Preference(task=task, criterion=criterion, choice=choice, reason=normalize(reason)))
                is_edited = reasons.get((task.key, criterion), normalize(reason)) != normalize(reason)
                if is_edited and record.by_text:  # a table's edits are named by `edits.py`
                    batch.notes.append(_("Edits to the reasons of stored preferences are not imported."))
                if chosen.setdefault((task.key, criterion), choice) != choice:
                    problem = _("{rater} already made another choice on {criterion} for this pair.")
                    raise Refused(problem.format(rater=record.rater, criterion=criterion))
    tasks.flush()
    added["preferences"] += len(Preference.objects.bulk_create(new, batch_size=500))
