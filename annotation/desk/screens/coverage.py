"""The coverage screen's draft: one entry for each key event, with the sentence that tells it, or none."""

from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from annotation.desk.screens.base import Screen
from annotation.desk.values import expect, one_of
from annotation.models import CoverageCheck, EventAnswer, EventList, KeyEvent
from annotation.models.coverage import EventListQuerySet
from summarization.errors import Refused


class CoverageScreen(Screen):
    def page_data(self) -> dict[str, Any]:
        """Without their quotes, and without any model's answers."""
        events = self._shown.events.all() if self._shown else []
        asked = [{"key": event.key, "text": event.text} for event in events]
        return {"events": asked, "sentences": self.task.summary.sentences}

    def clean(self, key: str, value: Any) -> Any:
        # Events of earlier lists too: the list may be edited while the page is open.
        events = KeyEvent.objects.filter(event_list__in=self._lists)
        one_of(key, {event.key for event in events}, "key event")
        if value is None:  # taken back
            return None
        sentence = expect(value, dict).get("sentence")
        if sentence is not None:
            one_of(sentence, range(len(self.task.summary.sentences)), "sentence")
        return {"sentence": sentence}

    def commit(self, values: dict[str, Any]) -> None:
        event_list = self._lists.current().first()
        if event_list is None:
            raise Refused(_("This book’s key events were discarded. Hand the task back."))
        events = list(event_list.events.all())
        if any(event.key not in values for event in events):
            raise Refused(_("Not every event has an answer. The list may have been edited: reload the page."))
        CoverageCheck.objects.filter(task=self.task).delete()
        check = CoverageCheck.objects.create(event_list=event_list, summary=self.task.summary, task=self.task)
        EventAnswer.objects.bulk_create(
            EventAnswer(coverage_check=check, event=event, sentence=values[event.key]["sentence"]) for event in events
        )

    def stored_values(self) -> dict[str, Any]:
        answers = EventAnswer.objects.filter(coverage_check__task=self.task).select_related("event")
        return {answer.event.key: {"sentence": answer.sentence} for answer in answers}

    @cached_property
    def _lists(self) -> EventListQuerySet:
        return EventList.objects.filter(study=self.task.study_id, book=self.task.summary.book_id)

    @cached_property
    def _shown(self) -> EventList | None:
        """A submitted task shows the list that it answered."""
        if self.task.is_done:
            return self._lists.filter(checks__task=self.task).first()
        return self._lists.current().first()
