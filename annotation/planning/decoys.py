"""Decoys: real questions attached to a sentence that they are not about. Whoever agrees with one is not reading."""

from collections import defaultdict
from collections.abc import Sequence

from annotation.models import Annotation, Study, Task, Validation
from annotation.planning.rules import Assignment, AssignmentRules
from summarization.common.database import in_batches
from summarization.models import Summary
from summarization.text.sentences import sentences_marked, span_fields

DECOYS_PER_ITEM = 0.1
QUESTION_POOL = 500


def add_decoys(study: Study, rules: AssignmentRules, given: Sequence[tuple[Task, Assignment]]) -> None:
    """About one for every ten annotations, and one in each validator's first task."""
    tested = set(study.annotations.filter(standing=Annotation.Standing.DECOY).values_list("task__rater", flat=True))
    real = Annotation.objects.filter(standing=Annotation.Standing.CURRENT, task__purpose=Task.Purpose.WORK)
    latest = real.filter(study=study).exclude(question="").order_by("-pk")
    pool = list(latest.values_list("question", "task__summary__book__key")[:QUESTION_POOL])
    annotating = study.tasks.filter(kind=Task.Kind.ANNOTATE, summary__book__key__in={book for _, book in pool})
    theirs = set(annotating.values_list("rater", "summary__book__key"))
    chosen = []
    for task, (_, rater, summary, _, annotations) in given:
        luck = rules.random_for("decoy", rules.people[rater], summary.book, summary.system)
        if rater in tested and luck >= len(annotations) * DECOYS_PER_ITEM:
            continue
        # Never from a book that they annotate: it would show them a colleague's doubts.
        questions = [question for question, book in pool if book != summary.book and (rater, book) not in theirs]
        if questions:
            chosen.append((task, questions[int(luck * 1e9) % len(questions)], luck))
            tested.add(rater)
    for batch in in_batches(chosen):
        summaries = Summary.objects.in_bulk({task.summary_id for task, _, _ in batch})
        marked: dict[int, set[int]] = defaultdict(set)
        marks = real.filter(task__study=study, task__summary__in=summaries)
        for pk, start, end in marks.values_list("task__summary", "start", "end"):
            marked[pk].update(sentences_marked(summaries[pk].sentences, start or 0, end or 0))
        decoys = Annotation.objects.bulk_create(
            _build_decoy(task, summaries[task.summary_id], marked[task.summary_id], question, luck)
            for task, question, luck in batch
        )
        Validation.objects.bulk_create(Validation(task=decoy.task, annotation=decoy) for decoy in decoys)


def _build_decoy(task: Task, summary: Summary, marked: set[int], question: str, luck: float) -> Annotation:
    unmarked = [span for index, span in enumerate(summary.sentences) if index not in marked] or summary.sentences
    start, end = unmarked[int(luck * 1e6) % len(unmarked)]
    return Annotation(
        study_id=task.study_id,
        task=task,
        question=question,
        standing=Annotation.Standing.DECOY,
        **span_fields(summary.text, [(start, end)]),
    )
