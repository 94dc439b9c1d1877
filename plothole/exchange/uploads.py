"""Keeping files between an import's preview and its confirmation."""

import uuid
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.large_changes import is_large
from annotation.models import Study
from annotation.studies.setup import draft_study
from plothole.exchange.imports.batch import ImportOptions, Questions
from plothole.exchange.imports.bundle.target import new_study_for
from plothole.exchange.imports.files import read_files
from plothole.exchange.imports.loading import Report, load
from plothole.exchange.models import Upload
from summarization.common.access import Person
from summarization.common.processes import run_apart
from summarization.errors import Refused

KEPT_FOR = timedelta(days=1)
LARGE = 1_000_000  # bytes
Files = list[tuple[str, bytes]]


class Outcome(NamedTuple):
    study: Study
    report: Report
    questions: Questions


class NotImported(Refused):
    """With what the user can be asked about these files."""

    questions: Questions


@transaction.atomic
def keep(files: Files, owner: Person) -> uuid.UUID:
    Upload.objects.filter(made_at__lt=timezone.now() - KEPT_FOR).delete()
    batch = uuid.uuid4()
    Upload.objects.bulk_create(Upload(batch=batch, owner_id=owner.pk, name=name, content=data) for name, data in files)
    return batch


def fetch(batch: uuid.UUID | None, owner: Person) -> Files:
    rows = _kept(batch, owner).values_list("name", "content")
    if not rows:
        raise Refused(_("Choose the files to import."))
    return [(name, bytes(content)) for name, content in rows]


def names_of(batch: uuid.UUID | None, owner: Person) -> str:
    return ", ".join(_kept(batch, owner).values_list("name", flat=True))


def _kept(batch: uuid.UUID | None, owner: Person) -> QuerySet[Upload]:
    if batch is None:
        return Upload.objects.none()
    return Upload.objects.filter(batch=batch, owner=owner.pk).order_by("pk")


def import_kept(
    kept: uuid.UUID, options: ImportOptions, study: Study | None, new_name: str, owner: Person, *, preview: bool
) -> Outcome:
    """Into the study or, without one, into a new one. After a preview the files are still kept."""
    size = sum(_kept(kept, owner).values_list(Length("content"), flat=True))
    is_long = size > LARGE or (study is not None and is_large(study))
    return run_apart(partial(_import, kept, options, study, new_name, owner, preview), is_long=is_long)


def _import(
    kept: uuid.UUID, options: ImportOptions, study: Study | None, new_name: str, owner: Person, preview: bool
) -> Outcome:
    batch = read_files(fetch(kept, owner), options)
    if new_name:
        batch.study.pop("name", None)
    elif study is None and batch.bundle:
        study = new_study_for(batch, batch.bundle)
    study = study or draft_study(new_name or "Main study")
    try:
        report = load(batch, study, names_of(kept, owner), owner, preview=preview)
    except Refused as refusal:
        failure = NotImported(*refusal.problems)
        failure.questions = batch.questions
        raise failure from None
    if not preview:
        _kept(kept, owner).delete()
    return Outcome(study, report, batch.questions)
