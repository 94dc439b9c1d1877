"""Which systems an import's names mean. They never mean one that was imported into another study."""

from collections import Counter
from collections.abc import Iterable, Mapping

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.studies.contents import add_systems, systems_on_offer
from plothole.exchange.imports.batch import Batch, SummaryKey
from summarization.common.access import Person, may_use_library
from summarization.models import System
from summarization.text.cleaning import storable


def systems_in_reach(study: Study, actor: Person | None) -> QuerySet[System]:
    """The systems that the actor could add to the study, except those that belong to another study."""
    return systems_on_offer(study, actor).filter(Q(pk__in=study.own_systems) | Q(study_slug=""))


def take_systems(
    batch: Batch, texts: Mapping[SummaryKey, str], study: Study, actor: Person | None, added: Counter[str]
) -> dict[str, System]:
    """The study's systems by name, once those that the batch names have joined it or have been made."""
    defined = batch.bundle.systems if batch.bundle else {}
    wanted = dict.fromkeys([*(key.system for key in texts), *defined])
    systems = {system.name: system for system in study.systems.all()}
    named = systems_named_in(batch) - systems.keys()
    for system in systems_in_reach(study, actor).filter(name__in=named):
        # A zip's system is never the library's: to share that would change what its own study reports as its cost.
        if system.study_slug or (system.name not in defined and _has_all(system, texts)):
            add_systems(study, [system])
            systems[system.name] = system
            added["systems"] += 1
            batch.changes.append(
                _("The system {system} joins the study, with all of its summaries.").format(system=system)
            )

    new = []
    for name in wanted:
        if name not in systems:
            details = {key: storable(value) for key, value in batch.systems.get(name, {}).items()}
            new.append(System(name=name, study_slug=study.slug, **details | defined.get(name, {})))
    study.systems.add(*System.objects.bulk_create(new))
    return systems | {system.name: system for system in new}


def systems_named_in(batch: Batch) -> set[str]:
    named = {rest.system for rest in batch.clean_rests}
    for records in (batch.summaries, batch.readings, batch.annotations, batch.marks, batch.event_answers):
        named.update(record.summary.system for record in records)
    if batch.bundle:
        named.update(batch.bundle.systems)
    for task in batch.left_out:
        named.update(task.systems)
    for comparison in batch.comparisons:
        if not comparison.by_text:
            named.update(comparison.sides)
    return named


def takes_imports(system: System, batch: Batch, study: Study) -> bool:
    """One with known settings takes only the summaries of a zip in which it has the same, and only in its own study."""
    if not system.settings:
        return True
    defined = batch.bundle.systems.get(system.name, {}) if batch.bundle else {}
    is_the_same = all(getattr(system, name) == defined.get(name) for name in ("method", "model", "settings", "prompts"))
    return system.study_slug == study.slug and is_the_same


def _has_all(system: System, texts: Mapping[SummaryKey, str]) -> bool:
    """Otherwise the batch means another system of that name."""
    stored = dict(system.summaries.values_list("book__key", "text"))
    return all(stored.get(key.book) == text for key, text in texts.items() if key.system == system.name)


def note_if_shared(batch: Batch, study: Study, summaries: Iterable[int], actor: Person | None) -> None:
    """For summaries whose labels or language change. Another study has the very same ones if it shares their system."""
    ids = set(summaries)
    others = Study.objects.filter(systems__in=study.systems.all()).exclude(pk=study.pk).distinct()
    sharing = [other for other in others if ids.intersection(other.summaries.values_list("pk", flat=True))]
    if sharing and not may_use_library(actor):
        problem = _(
            "This would change the labels or the language of summaries that another study has too. "
            "Ask a researcher of all studies to import it."
        )
        batch.problems.append(problem)
    elif sharing:
        change = _("These studies have the same summaries, and get the same labels and languages: {studies}.")
        batch.changes.append(change.format(studies=", ".join(other.slug for other in sharing)))
