"""A book's key events, and which of them each summary tells."""

import hashlib
from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.models.studies import Study
from annotation.models.tasks import Task, task_counts
from summarization.models import NAME_LENGTH, Book, Summary

LONGEST_EVENT = 500  # characters
MOST_EVENTS = 50


class EventListQuerySet(models.QuerySet["EventList"]):
    def current(self) -> Self:
        return self.filter(is_current=True)


class EventList(models.Model):
    """It never changes. An edit makes a new one, and the answers to this one are then out of date."""

    class Origin(models.TextChoices):
        BOOK = "book", _("from the book")
        SUMMARIES = "summaries", _("pooled from summaries")

    study = models.ForeignKey(Study, models.CASCADE, related_name="event_lists")
    book = models.ForeignKey(Book, models.PROTECT, related_name="+")
    is_current = models.BooleanField(default=True)
    origin = models.CharField(max_length=10, choices=Origin)
    model = models.CharField(max_length=NAME_LENGTH, blank=True)  # that first made it
    is_edited = models.BooleanField(default=False)
    unquoted = models.PositiveIntegerField(default=0)  # events that the model gave without a quote from the book
    made_at = models.DateTimeField(default=timezone.now)

    objects = EventListQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "book"], condition=Q(is_current=True), name="one_list_per_book")
        ]

    def __str__(self) -> str:
        return f"Key events of {self.book}"


class KeyEvent(models.Model):
    event_list = models.ForeignKey(EventList, models.CASCADE, related_name="events", db_index=False)
    number = models.PositiveSmallIntegerField()  # from 1, in order of position
    text = models.TextField()
    quote = models.TextField(blank=True)  # from the book
    position = models.FloatField()  # from 0 to 1: that of its quote or, if pooled, of its place in the list

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["event_list", "number"], name="one_event_per_number")]

    def __str__(self) -> str:
        return self.text

    @property
    def percent(self) -> int:
        return round(100 * self.position)

    @property
    def key(self) -> str:
        """In a task's draft. It goes by the text, so that an answer outlasts edits to the other events."""
        return f"event:{hashlib.sha256(self.text.encode()).hexdigest()[:16]}"


class CoverageCheckQuerySet(models.QuerySet["CoverageCheck"]):
    def in_results(self) -> Self:
        return self.filter(Q(task=None) | task_counts("task__"), event_list__is_current=True)

    def waiting(self) -> Self:
        """Those that are out of date, where no check of the new list has taken their place."""
        newer = CoverageCheck.objects.in_results().filter(
            summary=OuterRef("summary"), event_list__study=OuterRef("event_list__study")
        )
        return self.filter(~Exists(newer), event_list__is_current=False)

    def of(self, study: Study) -> Self:
        return self.filter(event_list__study=study, summary__in=study.summaries)


class CoverageCheck(models.Model):
    """One pass over a summary with a list: a person's, in a task, or a model's."""

    event_list = models.ForeignKey(EventList, models.CASCADE, related_name="checks")
    summary = models.ForeignKey(Summary, models.PROTECT, related_name="coverage_checks")
    task = models.OneToOneField(Task, models.CASCADE, null=True, blank=True, related_name="coverage_check")
    model = models.CharField(max_length=NAME_LENGTH, blank=True)

    objects = CoverageCheckQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["event_list", "summary", "model"], condition=Q(task=None), name="one_check_per_model"
            )
        ]

    def __str__(self) -> str:
        return f"Coverage of {self.summary}"


class EventAnswer(models.Model):
    coverage_check = models.ForeignKey(CoverageCheck, models.CASCADE, related_name="answers", db_index=False)
    event = models.ForeignKey(KeyEvent, models.CASCADE, related_name="answers")
    sentence = models.PositiveIntegerField(null=True, blank=True)  # that tells it, from 0; none if it is not told
    quote = models.TextField(blank=True)  # a model's. With no sentence, it was not found in the summary

    class Meta:
        constraints = [models.UniqueConstraint(fields=["coverage_check", "event"], name="one_answer_per_event")]

    def __str__(self) -> str:
        return f"Answer to {self.event}"
