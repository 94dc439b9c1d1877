"""Creating a study, and changing its settings, contents and types."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, count

from anyascii import anyascii
from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, pgettext_lazy

from annotation.models import ErrorType, Study, Task
from annotation.models.events import log
from annotation.models.tasks import task_is_done
from annotation.protocols import PROTOCOLS, in_readers_language, weights_in_words
from annotation.protocols.base import COHERENCE, Protocol, TypeText
from annotation.protocols.files import check_weights
from annotation.studies.contents import choose_systems, disown
from annotation.studies.gate import apply_gate
from annotation.studies.versions import record_version
from summarization.common.access import Person
from summarization.common.database import exclusively
from summarization.common.large_writes import one_at_a_time
from summarization.errors import Refused
from summarization.models import System

_SETTING_NAMES = {
    "name": pgettext_lazy("changed setting", "name"),
    "guidelines": pgettext_lazy("changed setting", "guidelines"),
    "grouping": pgettext_lazy("changed setting", "grouping"),
    "small_team": pgettext_lazy("changed setting", "small team"),
    "widen_spans": pgettext_lazy("changed setting", "widen spans"),
    "plain_summaries": pgettext_lazy("changed setting", "plain summaries"),
    "require_practice": pgettext_lazy("changed setting", "require practice"),
    "decoys": pgettext_lazy("changed setting", "decoys"),
    "shows_source": pgettext_lazy("changed setting", "shows source"),
    "language": pgettext_lazy("changed setting", "language"),
    "seed": pgettext_lazy("changed setting", "seed"),
    "credit": pgettext_lazy("changed setting", "credit"),
    "due_date": pgettext_lazy("changed setting", "due date"),
    "pay_rate": pgettext_lazy("changed setting", "pay rate"),
    "pay_unit": pgettext_lazy("changed setting", "pay unit"),
    "currency": pgettext_lazy("changed setting", "currency"),
}


def draft_study(name: str) -> Study:
    """An unsaved study, with a slug that is free. The slug is typed in commands, so it is in Latin letters."""
    base = slugify(anyascii(name))[:44].strip("-") or "study"
    taken = {"new", *Study.objects.values_list("slug", flat=True)}
    slugs = chain([base], (f"{base}-{number}" for number in count(2)))
    return Study(name=name, slug=next(slug for slug in slugs if slug not in taken))


@transaction.atomic
def create_study(study: Study, *, with_types: bool = True) -> Study:
    study.guidelines = study.guidelines or study.protocol.guidelines
    study.save()
    if with_types:
        ErrorType.objects.bulk_create(ErrorType(study=study, **one._asdict()) for one in study.protocol.types)
    record_version(study)
    return study


def create_with_systems(draft: Study, systems: Iterable[System], actor: Person | None) -> Study:
    with exclusively("library"):
        study = create_study(draft)
        choose_systems(study, systems)
        log(study, actor, gettext_noop("created"), study.name)
    return study


def give_protocol(study: Study, protocol: Protocol) -> Study:
    """To a study that is yet to be created."""
    study.own_protocol = {} if protocol == PROTOCOLS[COHERENCE] else protocol.stored()
    study.guidelines, study.shows_source = protocol.guidelines, protocol.shows_source
    return study


def change_protocol(study: Study, protocol: Protocol, actor: Person | None) -> None:
    with study.locked():
        if holds_work(study):
            problem = _("Work has begun, so the protocol cannot change. You can still edit the guidelines and types.")
            raise Refused(problem)
        study.error_types.all().delete()
        create_study(give_protocol(study, protocol))
        log(study, actor, gettext_noop("set protocol"), in_readers_language(protocol.name))


def change_weights(study: Study, weights: dict[str, float], actor: Person | None) -> None:
    """No reader sees them, so they may change after work has begun."""
    check_weights(weights.values())
    with study.locked():
        study.refresh_from_db(fields=["own_protocol"])
        if weights.keys() == study.protocol.severities.keys() and weights != study.protocol.weights:
            study.own_protocol = replace(study.protocol, weights=weights).stored()
            study.save(update_fields=["own_protocol"])
            log(study, actor, gettext_noop("set weights"), weights_in_words(study.protocol))


def protocol_today(study: Study) -> Protocol:
    types = tuple(TypeText(*row) for row in study.error_types.values_list("name", "definition", "example"))
    return replace(study.protocol, types=types, guidelines=study.guidelines)


def set_status(study: Study, status: str, actor: Person | None) -> None:
    if status not in Study.Status.values:
        raise Refused(_("A study is a draft, open or closed."))
    if status == study.status:
        return
    study.status = status
    if status == Study.Status.OPEN:
        study.opened_at = timezone.now()
    study.save(update_fields=["status", "opened_at"])
    log(study, actor, gettext_noop("set status"), study.get_status_display().lower())


def save_settings(study: Study, changed: list[str], actor: Person | None) -> None:
    """Only what changed, so that a plan applied meanwhile is not written over."""
    if not changed:
        return
    with study.locked():
        study.save(update_fields=changed)
        record_version(study)
        if "require_practice" in changed:
            apply_gate(study)
        log(study, actor, gettext_noop("changed"), ", ".join(str(_SETTING_NAMES[field]) for field in changed))


def holds_work(study: Study) -> bool:
    opened = study.tasks.exclude(status=Task.Status.ASSIGNED)
    has_model_work = study.judges.exists() or study.event_lists.exists()
    return opened.exists() or has_model_work or study.raters.filter(worker__isnull=False).exists()


def delete_study(study: Study, actor: Person | None) -> None:
    """For one that was made by mistake. Its books and summaries stay."""
    with one_at_a_time(), study.locked():  # an import that is under way may have written rows ahead
        if holds_work(study):
            raise Refused(
                _("Annotators or a judge have worked in this study, so it cannot be deleted. Close it instead.")
            )
        study.tasks.all().delete()
        study.raters.all().delete()
        disown(study)
        study.delete()
        log(None, actor, gettext_noop("deleted study"), study.name)


def save_error_type(error_type: ErrorType, actor: Person | None) -> None:
    study = error_type.study
    with study.locked():
        error_type.save()
        record_version(study)
        log(study, actor, gettext_noop("saved type"), str(error_type))


def delete_error_type(error_type: ErrorType, actor: Person | None) -> None:
    study = error_type.study
    with study.locked():
        if error_type.labels.exists() or _is_in_a_draft(error_type):
            raise Refused(_("“{name}” is in use, so it cannot be deleted.").format(name=error_type))
        if study.error_types.count() == 1:
            raise Refused(_("A study needs at least one error type. Add another first."))
        error_type.delete()
        record_version(study)
        log(study, actor, gettext_noop("deleted type"), str(error_type))


def _is_in_a_draft(error_type: ErrorType) -> bool:
    begun = error_type.study.tasks.filter(kind=Task.Kind.ANNOTATE, revision__gt=0).exclude(task_is_done())
    for draft in begun.values_list("draft", flat=True):
        notes = [entry["value"] for entry in draft.values() if isinstance(entry["value"], dict)]
        if any(error_type.pk in note["types"] for note in notes):
            return True
    return False
