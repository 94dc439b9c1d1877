"""Splitting stored summaries into sentences again.

Marks are kept by offset, and stay as they are. What is kept by a sentence's number moves to the new sentences.
"""

from contextlib import ExitStack
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.desk.drafts import values_of
from annotation.desk.rebuilding import write_entries
from annotation.models import EventAnswer, Study, Task
from annotation.models.events import log
from annotation.studies.gate import apply_gate
from scoring.analysis.old_splits import summaries_that_count_labels
from scoring.judge.verdicts import load_judgements
from scoring.models import FailedSentence, Grading
from scoring.runs import scoring_runs
from summarization.common.access import Person, may_use_library
from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.models import Run, Summary
from summarization.text.markup import as_seen
from summarization.text.sentences import Span, sentences_marked, sentences_touched, split_sentences

_ACTION = gettext_noop("split again")


class NewSplit(NamedTuple):
    summary: Summary
    sentences: list[Span]

    @property
    def left_out(self) -> list[str]:
        """The stored sentences that will not be scored."""
        gone = [span for span in self.summary.sentences if not sentences_touched(self.sentences, *span)]
        return [as_seen(self.summary.text, *span) for span in gone]

    def new_index(self, old: int | None) -> int | None:
        if old is None:
            return None
        return min(sentences_marked(self.sentences, *self.summary.sentences[old]), default=0)


def new_splits(study: Study) -> list[NewSplit]:
    summaries = Summary.objects.filter(pk__in=summaries_that_count_labels(study)).select_related("book", "system")
    ordered = summaries.order_by("system__name", "book__key")
    return [NewSplit(summary, split_sentences(summary.text, summary.language)) for summary in ordered]


def studies_holding(splits: list[NewSplit]) -> QuerySet[Study]:
    systems = {split.summary.system_id for split in splits}
    return Study.objects.filter(systems__in=systems).distinct().order_by("pk")


def split_again(study: Study, actor: Person | None) -> int:
    """Returns how many summaries changed."""
    splits = new_splits(study)
    with exclusively("library"), ExitStack() as locks:
        studies = list(studies_holding(splits))
        for holder in studies:
            locks.enter_context(holder.locked())
        splits = [split for split in splits if _is_still_stored(split.summary)]
        if not splits:
            return 0
        _refuse_if_in_use(studies, splits, actor)
        for split in splits:
            _store(split)
        for holder in studies:
            systems = set(holder.systems.values_list("pk", flat=True))
            count = sum(split.summary.system_id in systems for split in splits)
            detail = ngettext("{count:,} summary", "{count:,} summaries", count).format(count=count)
            log(holder, actor, _ACTION, detail)
            apply_gate(holder)  # practice is scored by sentence
    return len(splits)


def was_split_again(study: Study) -> bool:
    return study.events.filter(action=_ACTION).exists()


def _is_still_stored(summary: Summary) -> bool:
    """Someone else may have split it while this waited for the lock."""
    return Summary.objects.filter(pk=summary.pk).values_list("sentences", flat=True).first() == summary.sentences


def _refuse_if_in_use(studies: list[Study], splits: list[NewSplit], actor: Person | None) -> None:
    if len(studies) > 1 and not may_use_library(actor):
        raise Refused(_("Another study has some of these summaries too. Ask a researcher of all studies to do this."))
    if any(scoring_runs(study).filter(status__in=Run.ACTIVE).exists() for study in studies):
        raise Refused(_("A judge or a coverage run is still working. Try again when it has ended."))
    # An open coverage screen answers with the numbers of the old sentences.
    summaries = [split.summary for split in splits]
    checking = Task.objects.filter(summary__in=summaries, kind=Task.Kind.COVERAGE, status=Task.Status.STARTED)
    if task := checking.first():
        problem = _(
            "Someone is checking the coverage of {summary}. Try again when that task is submitted or taken back."
        )
        raise Refused(problem.format(summary=task.summary))


def _store(split: NewSplit) -> None:
    summary = split.summary
    _move_failures(split)
    _move_coverage_answers(split)
    Summary.objects.filter(pk=summary.pk).update(sentences=split.sentences)
    for task in summary.tasks.filter(grading__isnull=False):
        for _summary, judgement in load_judgements(Task.objects.filter(pk=task.pk)):
            Grading.objects.filter(task=task).update(probabilities=judgement.probabilities)


def _move_failures(split: NewSplit) -> None:
    """A new sentence has no verdict if any part of it had none."""
    failures = FailedSentence.objects.filter(task__summary=split.summary)
    moved = {}
    for failure in failures:
        for index in sentences_touched(split.sentences, *split.summary.sentences[failure.sentence]):
            moved[failure.task_id, index] = FailedSentence(
                task_id=failure.task_id, sentence=index, reason=failure.reason, attempts=failure.attempts
            )
    failures.delete()
    FailedSentence.objects.bulk_create(moved.values())


def _move_coverage_answers(split: NewSplit) -> None:
    """In drafts too, as a task that was handed back or has lapsed can still be submitted."""
    for answer in EventAnswer.objects.filter(coverage_check__summary=split.summary):
        answer.sentence = split.new_index(answer.sentence)
        answer.save(update_fields=["sentence"])
    for task in split.summary.tasks.filter(kind=Task.Kind.COVERAGE).select_for_update():
        moved = {}
        for key, value in values_of(task.draft).items():
            if isinstance(value, dict) and "sentence" in value:
                moved[key] = {"sentence": split.new_index(value["sentence"])}
        write_entries(task, moved)
        task.save(update_fields=["draft", "revision"])
