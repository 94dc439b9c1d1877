"""Scoring practice against its reference, and who may go on to real work."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import QuerySet

from annotation.lifecycle import changing
from annotation.models import Annotation, Rater, Study, Task, TaskQuerySet
from summarization.text.sentences import sentences_under


@dataclass
class PracticeScore:
    """In sentences, since two people who mean the same thing seldom mark the same words."""

    found: int = 0
    missed: int = 0
    others: int = 0  # marked, but not by the reference
    seconds: int = 0

    @property
    def wanted(self) -> int:
        return self.found + self.missed

    @property
    def value(self) -> int:
        """F1, from 0 to 100. Marking everything scores low, as does marking nothing."""
        marks = 2 * self.found + self.missed + self.others
        return round(200 * self.found / marks) if marks else 100


def marked_sentences(tasks: TaskQuerySet) -> dict[int, set[int]]:
    """By task."""
    sentences = dict(tasks.values_list("summary", "summary__sentences"))
    marks = Annotation.objects.filter(task__in=tasks, standing=Annotation.Standing.CURRENT).select_related("task")
    marked: dict[int, set[int]] = defaultdict(set)
    for mark in marks.defer("task__draft"):
        marked[mark.task_id] |= sentences_under(sentences[mark.task.summary_id], mark.spans)
    return marked


def score_practice(study: Study, practice: TaskQuerySet) -> dict[int, PracticeScore]:
    """By rater, over those of these tasks that are submitted."""
    references = study.tasks.references()
    by_reference = marked_sentences(references)
    answers = {summary: by_reference[pk] for pk, summary in references.values_list("pk", "summary")}
    submitted = practice.done().filter(purpose=Task.Purpose.PRACTICE, summary__in=answers)
    marked = marked_sentences(submitted)
    scores: dict[int, PracticeScore] = defaultdict(PracticeScore)
    for pk, rater, summary, seconds in submitted.values_list("pk", "rater", "summary", "active_seconds"):
        score = scores[rater]
        score.found += len(marked[pk] & answers[summary])
        score.missed += len(answers[summary] - marked[pk])
        score.others += len(marked[pk] - answers[summary])
        score.seconds += seconds
    return dict(scores)


def finished_practice(study: Study, raters: QuerySet[Rater] | None = None) -> dict[int, PracticeScore]:
    """The scores of those who have no practice left."""
    practice = study.tasks.filter(purpose=Task.Purpose.PRACTICE)
    if raters is not None:
        practice = practice.filter(rater__in=raters)
    practising = practice.unfinished().values("rater")
    return score_practice(study, practice.exclude(rater__in=practising))


def apply_gate(study: Study, raters: Collection[int] | None = None) -> None:
    """It never turns out someone who has begun real work, nor overrules an admin."""
    undecided = study.raters.filter(user__isnull=False, is_decided_by_hand=False)
    if raters is not None:
        undecided = undecided.filter(pk__in=raters)
    with changing(study) as changes:
        verdicts = _verdicts(study, undecided) if study.require_practice and study.gate else {}
        for pk, before in undecided.values_list("pk", "qualification"):
            after = verdicts.get(pk, "")
            if after != before:
                Rater.objects.filter(pk=pk).update(qualification=after)
                if Rater.Qualification.FAILED in (before, after):
                    changes.note_team_change()


def _verdicts(study: Study, raters: QuerySet[Rater]) -> dict[int, str]:
    verdicts = {pk: _verdict(study, score) for pk, score in finished_practice(study, raters).items()}
    begun = study.tasks.work().filter(rater__in=raters).exclude(status=Task.Status.ASSIGNED)
    return verdicts | dict.fromkeys(begun.values_list("rater", flat=True), Rater.Qualification.PASSED)


def _verdict(study: Study, score: PracticeScore) -> str:
    if study.gate == Study.Gate.HAND:
        return Rater.Qualification.PENDING
    return Rater.Qualification.PASSED if score.value >= study.pass_mark else Rater.Qualification.FAILED
