"""An admin's say in who passes the practice."""

from collections.abc import Collection

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.lifecycle import changing
from annotation.models import Rater, Study
from annotation.models.events import log
from annotation.studies.gate import PracticeScore, apply_gate
from summarization.common.access import Person
from summarization.errors import Refused

MARKS_TO_TRY = (10, 20, 30, 40, 50, 60, 70)


def set_gate(study: Study, actor: Person | None) -> None:
    """As the study has it, unsaved."""
    with study.locked():
        study.save(update_fields=["require_practice", "gate", "pass_mark"])
        apply_gate(study)
        log(study, actor, gettext_noop("changed"), _("who passes the practice"))


def decide(rater: Rater, verdict: str, actor: Person | None) -> None:
    """An empty verdict leaves it to the study's gate again."""
    details: dict[str, str] = {
        "": _("{person}: decision undone"),
        Rater.Qualification.PASSED: _("{person}: passed"),
        Rater.Qualification.FAILED: _("{person}: failed"),
    }
    if verdict not in details:
        raise Refused(_("Pass them, fail them, or undo the decision."))
    with changing(rater.study, actor) as changes:
        Rater.objects.filter(pk=rater.pk).update(qualification=verdict, is_decided_by_hand=bool(verdict))
        apply_gate(rater.study, [rater.pk])
        changes.note_team_change()
        changes.log(gettext_noop("qualified"), details[verdict].format(person=rater.real_name))


def sorted_by_marks(study: Study, scores: Collection[PracticeScore]) -> list[tuple[int, int, int]]:
    """For each of some pass marks: the mark, and how many would have passed and failed."""
    rows = []
    for mark in sorted({*MARKS_TO_TRY, study.pass_mark}):
        passing = sum(score.value >= mark for score in scores)
        rows.append((mark, passing, len(scores) - passing))
    return rows
