"""The log of who did what."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models.studies import Study
from summarization.common.access import Person


class Event(models.Model):
    """The actor is empty for the command line and for ongoing plans."""

    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="events")
    actor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+")
    action = models.CharField(max_length=20)
    detail = models.TextField()
    happened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.action} {self.detail}"


def log(study: Study | None, actor: Person | None, action: str, detail: str) -> None:
    actor_id = actor.pk if actor else None
    Event.objects.create(study=study, actor_id=actor_id, action=action, detail=detail)
