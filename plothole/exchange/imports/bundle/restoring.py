"""Giving a new or empty study what its zip holds beside the summaries and labels."""

from collections import Counter
from collections.abc import Mapping

from django.utils.translation import gettext as _

from annotation import lifecycle
from annotation.models import Rater, Study, Task, Version
from annotation.studies.books import books_by_key
from annotation.studies.versions import record_version
from plothole.exchange.imports.batch import Batch, SummaryKey, TaskRecord
from plothole.exchange.imports.bundle_records import Bundle, GraderRecord, JudgeRecord
from plothole.exchange.imports.labels import store_labels
from plothole.exchange.imports.tasks import Tasks
from scoring.analysis.calibrations import record_from_portable
from scoring.analysis.readings import RaterKey
from scoring.models import Grader, Judge
from scoring.report.history import store_facts
from summarization.errors import Refused
from summarization.models import Summary
from summarization.text.cleaning import normalize

Summaries = dict[SummaryKey, Summary]


def restore(batch: Batch, bundle: Bundle, study: Study, summaries: Summaries, added: Counter[str]) -> None:
    """The study has the zip's summaries, and nothing else."""
    raters = _store_raters(bundle, study)
    _store_judges(bundle, study, raters, summaries)
    tasks = Tasks(batch, study, summaries)
    for record in batch.tasks:
        with batch.at(record.where):
            _restore_task(record, bundle, tasks, added)
    tasks.flush()
    store_labels(batch, tasks, added)
    with batch.at("study.json"):
        _restore_references(bundle, tasks)
    for name, rater in bundle.raters.items():  # only now, as each task has its own exclusion already
        if rater.exclusion_reason:
            study.raters.filter(name=name).update(exclusion_reason=rater.exclusion_reason)
    _restore_versions(bundle, study)
    if study.split is None and "split" in batch.study:
        study.split = batch.study["split"]
        study.save(update_fields=["split"])
    store_facts(study, bundle.facts)


def _store_raters(bundle: Bundle, study: Study) -> dict[str, Rater]:
    if namesake := study.raters.filter(name__in=bundle.raters).first():
        problem = _("The study and the zip each have a different rater called “{name}”. Import the zip as a new study.")
        raise Refused(problem.format(name=namesake.name))
    raters = Rater.objects.bulk_create(Rater(study=study, **record.fields) for record in bundle.raters.values())
    return {rater.name: rater for rater in raters}


def _store_judges(bundle: Bundle, study: Study, raters: Mapping[str, Rater], summaries: Summaries) -> None:
    for name, judge in bundle.judges.items():
        _store_judge(judge, raters[name], study)
    for name, record in bundle.raters.items():
        if record.grader:
            _store_grader(record.grader, raters[name], raters.get(record.grader.source), summaries)


def _store_judge(record: JudgeRecord, rater: Rater, study: Study) -> None:
    ids = dict(study.error_types.values_list("name", "pk"))
    type_ids = {in_prompt: ids.get(today, 0) for in_prompt, today in record.types.items()}
    judge = Judge.objects.create(rater=rater, type_ids=type_ids, **record.fields)
    books = books_by_key(study)
    judge.example_books.set([books[key] for key in record.example_books if key in books])


def _store_grader(record: GraderRecord, rater: Rater, source: Rater | None, summaries: Summaries) -> None:
    grader = Grader(rater=rater, source=source, threshold=record.threshold, calibration=record.calibration)
    if record.fitted_to:
        ids = {(key.book, key.system): summary.pk for key, summary in summaries.items()}
        grader.fitted_to = record_from_portable(record.fitted_to, ids)
    grader.save()


def _restore_task(record: TaskRecord, bundle: Bundle, tasks: Tasks, added: Counter[str]) -> None:
    if record.version is not None and not 1 <= record.version <= len(bundle.versions):
        raise Refused(_("The guidelines have no version {number}.").format(number=record.version))
    rater = tasks.rater(RaterKey(Rater.Source.HUMAN, record.rater))
    task = Task(study=tasks.study, kind=record.kind, rater=rater, version=record.version)
    for side, system in zip(("summary", "other_summary"), record.systems, strict=False):
        setattr(task, side, tasks.summary(SummaryKey(record.book, system)))
    if record.status == "practice":
        task.purpose = Task.Purpose.PRACTICE
    lifecycle.take_in(task, record.submitted_at, is_done=record.status != "reopened", exclusion=record.exclusion)
    task.exclusion_reason = normalize(record.reason)
    task.active_seconds, task.assigned_by = record.active_seconds, record.assigned_by
    tasks.add(task)
    if record.status == "counted":
        tasks.submitted.append(task)
    else:
        added["tasks"] += 1


def _restore_references(bundle: Bundle, tasks: Tasks) -> None:
    """Their books are set aside for practice, and so are no part of the sample."""
    for book, system, name in bundle.references:
        source = bundle.raters[name].fields["source"]
        if summary := tasks.summary(SummaryKey(book, system)):
            task, _is_news = tasks.get(Task.Kind.ANNOTATE, RaterKey(source, name), summary.pk, is_done=False)
            tasks.flush()
            if source == Rater.Source.AGREED:
                task.is_reference = True
            else:
                task.purpose = Task.Purpose.REFERENCE
            task.save(update_fields=["is_reference", "purpose"])


def _restore_versions(bundle: Bundle, study: Study) -> None:
    """A study that was there before keeps its own guidelines, as a further version."""
    study.versions.all().delete()
    Version.objects.bulk_create(Version(study=study, **details) for details in bundle.versions)
    study.version = len(bundle.versions)
    study.save(update_fields=["version"])
    record_version(study)


def note_what_is_left(batch: Batch, bundle: Bundle, study: Study, added: Counter[str]) -> None:
    """For a study that had summaries already."""
    if not bundle.is_of(study):
        change = _("The zip comes from another study, “{name}”. Its work is added to “{study}”.")
        batch.changes.append(change.format(name=bundle.name, study=study))
    if bundle.is_complete and (added.total() or not bundle.is_of(study)):
        note = _(
            "This study already has summaries, so only the zip’s summaries and the raters’ work on them are "
            "imported. "
            "The following are left out: the definitions and calibrations of judges, the details of raters and "
            "tasks, earlier guidelines, and the record of costs, pay and workers. "
            "To keep them, import the zip as a new study."
        )
        batch.notes.append(note)


def note_own_settings(batch: Batch) -> None:
    """For an empty study that was there before."""
    note = _(
        "This study keeps its own name, settings, guidelines and error types, so its report will differ from the "
        "zip’s. For the same report, import the zip as a new study."
    )
    batch.notes.append(note)
