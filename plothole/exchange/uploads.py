"""Keeping files between an import's preview and its confirmation."""

import uuid
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.events import Person
from plothole.exchange.models import Upload
from summarization.errors import Refused

KEPT_FOR = timedelta(days=1)
Files = list[tuple[str, bytes]]


@transaction.atomic
def keep(files: Files, owner: Person) -> uuid.UUID:
    Upload.objects.filter(made_at__lt=timezone.now() - KEPT_FOR).delete()
    batch = uuid.uuid4()
    Upload.objects.bulk_create(Upload(batch=batch, owner=owner, name=name, content=data) for name, data in files)
    return batch


def fetch(batch: uuid.UUID | None, owner: Person) -> Files:
    rows = (
        Upload.objects.filter(batch=batch, owner=owner).order_by("pk").values_list("name", "content") if batch else []
    )
    if not rows:
        raise Refused("Choose the files to import.")
    return [(name, bytes(content)) for name, content in rows]


def discard(batch: uuid.UUID) -> None:
    Upload.objects.filter(batch=batch).delete()
