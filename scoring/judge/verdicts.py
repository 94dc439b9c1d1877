"""Storing what a judge of any kind made of summaries, and reading it back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from annotation import lifecycle
from annotation.models import Annotation, ErrorType, Rater, Task
from annotation.planning.designs import ongoing_validation
from annotation.studies.annotations import Labelled, store_annotations
from scoring.judge.marks import JudgeMark, Judgement
from scoring.models import FailedSentence, Grader, Grading, MendCount
from scoring.stats.calibration import Calibration
from summarization.common.database import in_batches
from summarization.models import Summary
from summarization.text.sentences import span_fields

Judgements = Mapping[Summary, Judgement]


def store_verdicts(
    rater: Rater, judgements: Judgements, type_ids: Mapping[str, int] | None = None, attempts: int = 0
) -> list[FailedSentence]:
    """A sentence that has a verdict keeps it. Returns those that are left without one.

    `type_ids` are by the names that the marks use, if those are not the types' names today.
    """
    with lifecycle.changing(rater.study) as changes:
        return _store_all(changes, rater, judgements, type_ids, attempts)


def follow(grader: Grader, tasks: QuerySet[Task]) -> None:
    """Give a grader its own verdicts on these tasks of its source."""
    with lifecycle.changing(grader.rater.study) as changes:
        _follow(changes, grader, tasks)


def _store_all(
    changes: lifecycle.Changes, rater: Rater, judgements: Judgements, type_ids: Mapping[str, int] | None, attempts: int
) -> list[FailedSentence]:
    """An ongoing validation plan continues once, when all the `changes` are made."""
    existing = dict(changes.study.error_types.values_list("name", "pk"))
    known = {name: pk for name, pk in (type_ids or existing).items() if pk in existing.values()}
    failures = []
    for batch in in_batches(judgements.items(), 200):
        failures += _store(rater, dict(batch), known, attempts)
        for follower in rater.followers.select_related("rater"):
            _follow(changes, follower, rater.tasks.filter(summary__in=[summary for summary, _ in batch]))
    design = ongoing_validation(changes.study)
    if design and rater.pk in design.judges:
        changes.note_annotations(summary.book_id for summary in judgements)
    return failures


def _follow(changes: lifecycle.Changes, grader: Grader, tasks: QuerySet[Task]) -> None:
    calibration = Calibration.load(grader.calibration) if grader.calibration else None
    for batch in in_batches(load_judgements(tasks), 200):
        judgements = {}
        for summary, judgement in batch:
            if calibration:
                judgements[summary] = _calibrated(judgement, calibration, summary.book.key)
            else:
                judgements[summary] = judgement.at(grader.threshold)
        _store_all(changes, grader.rater, judgements, None, 0)


def load_judgements(tasks: QuerySet[Task]) -> Iterator[tuple[Summary, Judgement]]:
    """Of those that have probabilities. Every mark flags, until a threshold is put to them."""
    names = dict(ErrorType.objects.filter(study__in=tasks.values("study")).values_list("pk", "name"))
    for some in in_batches(list(tasks.order_by("summary").values_list("pk", flat=True)), 200):
        gradings = Grading.objects.filter(task__in=some).order_by("task__summary")
        gradings = gradings.select_related("task__summary__book", "task__summary__system")
        for grading in gradings.prefetch_related("task__failed_sentences"):
            summary = grading.task.summary
            marks = [_loaded(mark, names) for mark in grading.marks]
            failures = {failed.sentence: failed.reason for failed in grading.task.failed_sentences.all()}
            yield summary, Judgement(summary.sentences, marks, failures, grading.task.source_shown)


def build_grading(task: Task, judgement: Judgement, type_ids: Mapping[str, int]) -> Grading:
    marks = []
    for mark in judgement.marks:
        ids = _ids(mark.types, type_ids)
        stored = {"spans": mark.spans, "question": mark.question, "types": ids, "probability": mark.probability}
        extras = {"severity": mark.severity, "evidence": mark.evidence}
        marks.append(stored | {name: value for name, value in extras.items() if value})
    return Grading(task=task, probabilities=judgement.probabilities, marks=marks)


def _store(rater: Rater, judgements: Judgements, type_ids: dict[str, int], attempts: int) -> list[FailedSentence]:
    tasks, undecided = _open_tasks(rater, list(judgements))
    has_probabilities = Grader.objects.filter(rater=rater).exists()
    earlier = dict(Grading.objects.filter(task__in=tasks.values()).values_list("task", "marks"))
    names = {pk: name for name, pk in type_ids.items()}
    failures, annotations, gradings, mends = [], [], [], []
    for summary, judgement in judgements.items():
        task, left = tasks[summary.pk], undecided[summary.pk]
        if judgement.source_shown and left and task.source_shown != Task.SourceShown.PASSAGES:
            Task.objects.filter(pk=task.pk).update(source_shown=judgement.source_shown)
        kept = [_loaded(mark, names) for mark in earlier.get(task.pk, [])]
        seen = [(mark.spans, mark.question) for mark in kept]
        new = [m for m in judgement.marks if judgement.touched(m) & left and (m.spans, m.question) not in seen]
        failed = {index: reason for index, reason in sorted(judgement.failures.items()) if index in left}
        for index, reason in failed.items():
            failures.append(FailedSentence(task=task, sentence=index, reason=reason, attempts=attempts))
        for kind, count in judgement.mends.items():
            mends.append(MendCount(task=task, attempts=attempts, kind=kind, count=count))
        annotations += [_annotation(task, summary, mark, type_ids) for mark in new if mark.flags]
        if has_probabilities and left:
            gradings.append(build_grading(task, Judgement(summary.sentences, kept + new, failed), type_ids))
    FailedSentence.objects.filter(task__in=tasks.values()).delete()
    FailedSentence.objects.bulk_create(failures)
    MendCount.objects.bulk_create(mends, ignore_conflicts=True)
    store_annotations(annotations)
    Grading.objects.bulk_create(
        gradings, update_conflicts=True, unique_fields=["task"], update_fields=["probabilities", "marks"]
    )
    return failures


def _open_tasks(rater: Rater, summaries: list[Summary]) -> tuple[dict[int, Task], dict[int, set[int]]]:
    """By summary: the rater's task, made if need be, and the sentences on which it has no verdict yet."""
    tasks = {task.summary_id: task for task in rater.tasks.filter(summary__in=summaries)}
    undecided: dict[int, set[int]] = defaultdict(set)
    for pk, index in FailedSentence.objects.filter(task__in=tasks.values()).values_list("task__summary", "sentence"):
        undecided[pk].add(index)
    now = timezone.now()
    new = []
    for summary in summaries:
        if summary.pk not in tasks:
            new.append(lifecycle.take_in(Task(study_id=rater.study_id, rater=rater, summary=summary), now))
            undecided[summary.pk] = set(range(len(summary.sentences)))
    tasks |= {task.summary_id: task for task in Task.objects.bulk_create(new)}
    return tasks, undecided


def _annotation(task: Task, summary: Summary, mark: JudgeMark, type_ids: Mapping[str, int]) -> Labelled:
    said = {"question": mark.question, "severity": mark.severity, "evidence": list(mark.evidence)}
    annotation = Annotation(study_id=task.study_id, task=task, **span_fields(summary.text, mark.spans), **said)
    return annotation, _ids(mark.types, type_ids)


def _calibrated(judgement: Judgement, calibration: Calibration, book: str) -> Judgement:
    """A sentence that the source passed over gets a probability too, and so a mark without a question."""
    known = [probability for probability in judgement.probabilities if probability is not None]
    if not known:
        return judgement
    fit, mean = calibration.fit_for(book), sum(known) / len(known)
    marked = {index for mark in judgement.marks for index in judgement.touched(mark)}
    marks = list(judgement.marks)
    for index, (start, end) in enumerate(judgement.sentences):
        if index not in marked and index not in judgement.failures:
            marks.append(JudgeMark([(start, end)]))
    marks = [mark._replace(probability=fit.predict(mark.probability or 0, mean)) for mark in marks]
    return replace(judgement, marks=marks).at(fit.threshold)


def _loaded(mark: dict[str, Any], names: Mapping[int, str]) -> JudgeMark:
    spans = [(start, end) for start, end in mark["spans"]]
    types = [names[pk] for pk in mark["types"] if pk in names]
    extras = {name: mark[name] for name in ("severity", "evidence") if name in mark}
    return JudgeMark(spans, mark["question"], types, mark["probability"], **extras)


def _ids(names: Iterable[str], type_ids: Mapping[str, int]) -> list[int]:
    return [type_ids[name] for name in names if name in type_ids]
