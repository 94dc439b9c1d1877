"""Which key events one summary leaves out, for its page."""

from collections.abc import Iterable
from typing import NamedTuple

from annotation.models import CoverageCheck, EventAnswer, EventList, KeyEvent, Study
from scoring.analysis.readings import group_by
from summarization.models import Summary
from summarization.text.markup import as_seen


class Answered(NamedTuple):
    event: KeyEvent
    missed_by: list[str]  # the raters who found it in no sentence
    sentence: str  # that tells it, by the first who found one


class AnsweredList(NamedTuple):
    event_list: EventList
    models: list[str]
    people: list[str]
    left_out: list[Answered]  # by any of them
    told: list[Answered]

    @property
    def has_several_raters(self) -> bool:
        return len(self.models) + len(self.people) > 1


def answers_about(summary: Summary, studies: Iterable[Study]) -> list[AnsweredList]:
    checks = CoverageCheck.objects.in_results().filter(summary=summary, event_list__study__in=studies)
    by_list = group_by(
        checks.select_related("event_list__study", "task__rater").order_by("pk"), lambda check: check.event_list
    )
    return [_answered(event_list, own, summary) for event_list, own in by_list.items()]


def _answered(event_list: EventList, checks: list[CoverageCheck], summary: Summary) -> AnsweredList:
    names = {check.pk: check.task.rater.name if check.task else check.model for check in checks}
    answers = (
        EventAnswer.objects.filter(coverage_check__in=checks).select_related("event").order_by("event__number", "pk")
    )
    rows = []
    for event, own in group_by(answers, lambda answer: answer.event).items():
        missed_by = [names[answer.coverage_check_id] for answer in own if answer.sentence is None]
        spans = [summary.sentences[answer.sentence] for answer in own if answer.sentence is not None]
        rows.append(Answered(event, missed_by, as_seen(summary.text, *spans[0]) if spans else ""))
    return AnsweredList(
        event_list,
        models=[check.model for check in checks if check.task is None],
        people=[names[check.pk] for check in checks if check.task],
        left_out=[row for row in rows if row.missed_by],
        told=[row for row in rows if not row.missed_by],
    )
