"""Summaries that a file of annotations leaves out. Only the user knows whether they were read and found clean."""

from collections import Counter, defaultdict

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Task
from plothole.exchange.imports.batch import AnnotationRecord, Batch, ReadingRecord, first_few
from plothole.exchange.imports.tasks import Tasks
from scoring.analysis.readings import RaterKey
from summarization.text.controls import control


def clean_readings(batch: Batch, tasks: Tasks) -> list[ReadingRecord]:
    """Those that the user's answer adds. Where there is none and it matters, that is a problem of the batch."""
    return [*_of_judges_files(batch, tasks), *_of_tables(batch, tasks)]


def _of_judges_files(batch: Batch, tasks: Tasks) -> list[ReadingRecord]:
    readings = []
    for rest in batch.clean_rests:
        known = rest.listed | rest.never_read
        others = [key for key in tasks.unread_by(rest.rater, {rest.system}) if key.book not in known]
        if others and not rest.answer:
            problem = ngettext(
                "{where}: {count} book of {system} is not in this file, which lists only flagged sentences. "
                "Say whether missing books were judged clean or are unread, with {control}.",
                "{where}: {count} books of {system} are not in this file, which lists only flagged sentences. "
                "Say whether missing books were judged clean or are unread, with {control}.",
                len(others),
            )
            details = {"where": rest.where, "system": rest.system, "count": len(others), "control": _control()}
            batch.problems.append(problem.format(**details))
            batch.questions.about_missing_readings = True
        elif rest.answer == "clean":
            readings += [ReadingRecord(rest.where, key, rest.rater) for key in others]
    return readings


def _of_tables(batch: Batch, tasks: Tasks) -> list[ReadingRecord]:
    """Every other format lists its readings, and so does a table of readings."""
    rows: dict[RaterKey, list[AnnotationRecord]] = defaultdict(list)
    for record in batch.annotations:
        rows[record.rater].append(record)
    with_readings: dict[RaterKey, set[str]] = defaultdict(set)
    for reading in batch.readings:
        with_readings[reading.rater].add(reading.summary.system)
    # A rater who has no row for a whole system may have found all of it clean.
    systems = {record.summary.system for record in batch.annotations}
    systems.update(record.summary.system for record in batch.summaries)
    answer = batch.options.missing_books

    missing = []
    is_news = needs_answer = False
    for rater, own in rows.items():
        unlisted = [row for row in own if row.status == "counted" and row.summary.system not in with_readings[rater]]
        if not unlisted:
            continue
        is_known = _are_read_already(unlisted, tasks)
        if is_known and tasks.works_here(rater):  # the study knows all that they read
            continue
        if is_known:
            with_readings[rater] |= _systems_with_a_clean_reading(rater, tasks)
            if all(row.summary.system in with_readings[rater] for row in unlisted):
                continue
        annotated = {row.summary for row in own}
        others = [key for key in tasks.unread_by(rater, systems - with_readings[rater]) if key not in annotated]
        missing += [ReadingRecord(unlisted[0].where, key, rater) for key in others]
        if not is_known:
            is_news = True
            needs_answer = needs_answer or bool(others)
    # "Clean" holds though nobody asked, as it is how an earlier import is completed.
    if needs_answer or (missing and answer == "clean"):
        _report(batch, missing, answer)
    if is_news and (unnamed := tasks.study.systems.exclude(name__in=systems)):
        note = _("The annotations have no row about {systems}, so none of those summaries counts as read.")
        batch.notes.append(note.format(systems=first_few(sorted(system.name for system in unnamed))))
    return missing if answer == "clean" else []


def _are_read_already(rows: list[AnnotationRecord], tasks: Tasks) -> bool:
    """Of one rater's rows: the readings were imported first, or the rows are an export of this study."""
    unread = set(tasks.unread_by(rows[0].rater, {row.summary.system for row in rows}))
    on_unread = [row for row in rows if row.summary in unread]
    if not on_unread:
        return True
    if any(row.id for row in on_unread):  # work that was done elsewhere, and no row that was typed in
        return False
    ids = [row.id for row in rows if row.id]
    return tasks.study.annotations.filter(public_id__in=ids[:500]).exists()


def _systems_with_a_clean_reading(rater: RaterKey, tasks: Tasks) -> set[str]:
    """Annotations alone never make one, so the rater's readings there were imported, or answered for."""
    readings = tasks.study.tasks.filter(kind=Task.Kind.ANNOTATE, rater__name=rater.name).in_results()
    return set(readings.filter(annotations=None).values_list("summary__system__name", flat=True))


def _report(batch: Batch, missing: list[ReadingRecord], answer: str) -> None:
    counts = Counter(reading.rater.name for reading in missing)
    raters = first_few([f"{name} ({count:,})" for name, count in counts.items()])
    systems = first_few(sorted({reading.summary.system for reading in missing}))
    gap = _("Some summaries of {systems} have no row by these raters: {raters}.").format(systems=systems, raters=raters)
    if answer == "clean":
        batch.notes.append(gap + " " + _("They count as read and found clean, as you said."))
    elif answer == "unread":
        batch.notes.append(gap + " " + _("They count as not read, as you said, and stay out of the scores."))
    else:
        question = _(
            "Use {control} to say whether they were read and found clean, or not read. "
            "If only some were read, import a table of readings together with this file."
        )
        batch.problems.append(gap + " " + question.format(control=_control()))
        batch.questions.about_missing_readings = True


def _control() -> str:
    return control(_("“Summaries that have no annotation in the file”"), "--missing-books")
