"""Making one agreed reading of several people's.

It is a task of the rater `agreed`, which any admin can edit on the desk. Its `origins` hold the `readings` that were
reviewed, and for each of its `notes` the marks that it was made of.
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation import lifecycle
from annotation.desk import drafts
from annotation.desk.rebuilding import rebuild_draft, write_entries
from annotation.models import AGREED, Annotation, Rater, Study, Task, TaskQuerySet
from annotation.models.events import log
from annotation.studies.practice import hand_out_practice
from annotation.studies.sources import MOST_EVIDENCE
from summarization.common.access import Person
from summarization.errors import Refused
from summarization.models import Summary
from summarization.text.markup import as_seen
from summarization.text.sentences import sentences_marked


@dataclass
class Place:
    """The marks that start in one sentence."""

    number: int
    sentence: str
    marks: list[Annotation] = field(default_factory=list)

    @property
    def readers(self) -> int:
        return len({mark.task_id for mark in self.marks})


def peoples_readings(study: Study) -> TaskQuerySet:
    return study.tasks.readings().by_people()


def read_by_several(study: Study) -> QuerySet[Summary]:
    """And those that have an agreed reading, whatever has been excluded since."""
    shared = peoples_readings(study).values("summary").annotate(readers=Count("pk")).filter(readers__gt=1)
    several = study.summaries.filter(pk__in=shared.values("summary"))
    return several | study.summaries.filter(pk__in=agreed_tasks(study).values("summary"))


def agreed_tasks(study: Study) -> TaskQuerySet:
    return study.tasks.filter(purpose=Task.Purpose.AGREED)


def agreed_on(study: Study, tasks: TaskQuerySet) -> int:
    """How many agreed readings are of summaries that these tasks annotate."""
    summaries = peoples_readings(study).filter(pk__in=tasks).values("summary")
    return agreed_tasks(study).filter(summary__in=summaries).count()


def is_outdated(agreed: Task, readings: Collection[Task]) -> bool:
    """A reading has come, gone or changed since it was reviewed."""
    return agreed.origins.get("readings", _stamps(readings)) != _stamps(readings)


def places_in(study: Study, summary: Summary) -> list[Place]:
    readings = peoples_readings(study).filter(summary=summary)
    marks = Annotation.objects.in_results().filter(task__in=readings).exclude(start=None)
    places: dict[int, Place] = {}
    for mark in marks.select_related("task__rater", "task__summary").prefetch_related("types").order_by("start", "pk"):
        index = min(sentences_marked(summary.sentences, *mark.spans[0]), default=0)
        start, end = summary.sentences[index]
        places.setdefault(index, Place(index + 1, as_seen(summary.text, start, end))).marks.append(mark)
    return list(places.values())


def chosen_before(agreed: Task | None) -> tuple[set[int], set[int]]:
    """The marks that stand in the agreed reading, and those among them that were merged."""
    if agreed is None:
        return set(), set()
    kept = drafts.values_of(agreed.draft)
    groups = [marks for key, marks in agreed.origins.get("notes", {}).items() if key in kept]
    accepted = {pk for marks in groups for pk in marks}
    merged = {pk for marks in groups if len(marks) > 1 for pk in marks}
    return accepted, merged


def review(
    study: Study, summary: Summary, accepted: Collection[int], merged_places: Collection[int], actor: Person | None
) -> Task:
    """Bring the agreed reading's draft in line with these choices. Notes that stay keep their edits."""
    with lifecycle.changing(study, actor) as changes:
        task = _agreed_task(study, summary)
        lifecycle.start(task)
        if task.is_done:
            changes.reopen(task)
            rebuild_draft(task)
        groups = {}
        for place in places_in(study, summary):
            taken = [mark for mark in place.marks if mark.pk in accepted]
            if taken and place.number in merged_places:
                groups[_key_of(taken)] = taken
            else:
                groups |= {_key_of([mark]): [mark] for mark in taken}
        kept = drafts.values_of(task.draft)
        rejected = dict.fromkeys(task.origins.get("notes", {}).keys() - groups.keys())
        added = {key: _as_one_note(summary, marks) for key, marks in groups.items() if key not in kept}
        write_entries(task, rejected | added)
        task.origins = {
            "readings": _stamps(list(peoples_readings(study).filter(summary=summary))),
            "notes": {key: [mark.pk for mark in marks] for key, marks in groups.items()},
        }
        task.save(update_fields=["draft", "revision", "origins"])
        changes.log(gettext_noop("reviewed"), str(summary))
    return task


def use_for_practice(agreed: Task, actor: Person | None) -> None:
    """Its book leaves the plans, as any practice book does. The work on it still counts."""
    study = agreed.study
    with study.locked():
        on_the_book = study.tasks.filter(summary__book=agreed.summary.book_id)
        if not agreed.is_done:
            raise Refused(_("Submit the adjudicated reading first."))
        if on_the_book.work().filter(status__in=[*Task.UNFINISHED, Task.Status.LAPSED]).exists():
            raise Refused(
                _("Annotators still work on this book, and would see the answer. Wait, or take their tasks back.")
            )
        if on_the_book.filter(pk=agreed.pk, is_reference=False).update(is_reference=True):
            hand_out_practice(study)
            log(study, actor, gettext_noop("set practice"), str(agreed.summary))


def _agreed_task(study: Study, summary: Summary) -> Task:
    rater, _is_new = study.raters.get_or_create(name=AGREED, defaults={"source": Rater.Source.AGREED})
    if rater.source != Rater.Source.AGREED:
        problem = _("The study has another rater called “{name}”, and adjudication needs that name.")
        raise Refused(problem.format(name=AGREED))
    tasks = study.tasks.select_for_update()
    return tasks.get_or_create(study=study, rater=rater, summary=summary, purpose=Task.Purpose.AGREED)[0]


def _as_one_note(summary: Summary, marks: list[Annotation]) -> dict[str, Any]:
    """One span over all that they mark here, the first second span, the first severity, and all the rest."""
    spans = [(min(mark.spans[0][0] for mark in marks), max(mark.spans[0][1] for mark in marks))]
    seconds = [span for mark in marks for span in mark.spans[1:]]
    evidence = {(one["start"], one["end"]): one for mark in marks for one in mark.found_evidence}
    extras = {"severity": marks[0].severity, "evidence": list(evidence.values())[:MOST_EVIDENCE]}
    return {name: value for name, value in extras.items() if value} | {
        "spans": [{"start": start, "end": end, "quote": summary.text[start:end]} for start, end in spans + seconds[:1]],
        "question": "\n".join(dict.fromkeys(mark.question for mark in marks if mark.question)),
        "types": sorted({error_type.pk for mark in marks for error_type in mark.types.all()}),
    }


def _key_of(marks: list[Annotation]) -> str:
    return "note:" + hashlib.sha256(str([mark.pk for mark in marks]).encode()).hexdigest()[:16]


def _stamps(readings: Collection[Task]) -> list[str]:
    return sorted(f"{task.pk} {task.submitted_at}" for task in readings)
