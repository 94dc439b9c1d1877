import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotation.models import Study


class ExportToken(models.Model):
    """Reads one study's exports, for as long as its owner is an active researcher. Only its hash is kept."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="export_tokens")
    study = models.ForeignKey(Study, models.CASCADE, related_name="export_tokens")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=4)  # how it ends
    made_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"…{self.hint}"


class Upload(models.Model):
    """A file between its preview and its import. It waits in the database, as servers share nothing else."""

    batch = models.UUIDField(default=uuid.uuid4, db_index=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    made_at = models.DateTimeField(default=timezone.now)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.name
