"""What the results pages show: the chosen books, systems, labels and raters, and no hidden judge."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from annotation.models import EVERYONE, Rater, Study
from annotation.studies.labels import with_labels
from annotation.studies.parts import BookChoice
from scoring.analysis.loading import among, in_books, load_readings
from scoring.analysis.precision import CountedValidation, load_validations
from scoring.analysis.preferences import Choice, load_choices
from scoring.analysis.readings import Reading
from summarization.errors import Refused

LIST_FIELDS = ("systems", "raters", "labels")  # in `choices`, a name to a line
USED_ONLY = "used_only"  # in `choices`: no column or row for a type or severity that no mark has


def chosen_books(study: Study, choices: Mapping[str, str], path: str = "summary__") -> dict[str, Any]:
    """As a filter on the summaries, of the chosen systems and labels too. `path` leads to the summary."""
    books = in_books(BookChoice.parse(choices).of(study), path)
    return books | chosen_systems(study, choices, path) | _chosen_labels(study, choices, path)


def chosen_systems(study: Study, choices: Mapping[str, str], path: str) -> dict[str, Any]:
    names = _known(choices, "systems", study.systems.values_list("name", flat=True))
    return {f"{path}system__in": study.systems.filter(name__in=names)} if names else {}


def chosen_raters(study: Study, choices: Mapping[str, str], path: str = "") -> dict[str, Any]:
    """`path` leads to the task."""
    raters = study.raters.filter(is_hidden=False)
    names = _known(choices, "raters", study.raters.values_list("name", flat=True))
    if names:
        everyone = Q(source=Rater.Source.HUMAN) if EVERYONE in names else Q()
        raters = raters.filter(Q(name__in=names) | everyone)
    return {f"{path}rater__in": raters}


def shown_readings(study: Study, choices: Mapping[str, str], **filters: Any) -> list[Reading]:
    return load_readings(study, **chosen_raters(study, choices), **chosen_books(study, choices), **filters)


def shown_types(study: Study, choices: Mapping[str, str], readings: list[Reading]) -> list[str]:
    names = list(study.error_types.values_list("name", flat=True))
    if not choices.get(USED_ONLY):
        return names
    used = {name for reading in readings for mark in reading.marks for name in mark.types}
    return [name for name in names if name in used]


def shown_severities(study: Study, choices: Mapping[str, str], readings: list[Reading]) -> list[str]:
    levels = list(study.protocol.severities)
    if not choices.get(USED_ONLY):
        return levels
    used = {mark.severity for reading in readings for mark in reading.marks}
    return [level for level in levels if level in used]


def shown_validations(study: Study, choices: Mapping[str, str]) -> list[CountedValidation]:
    return load_validations(study, **validation_scope(study, choices))


def validation_scope(study: Study, choices: Mapping[str, str]) -> dict[str, Any]:
    return chosen_books(study, choices, "task__summary__") | chosen_raters(study, choices, "annotation__task__")


def shown_choices(study: Study, choices: Mapping[str, str]) -> list[Choice]:
    return list(load_choices(study, **preference_scope(study, choices)))


def preference_scope(study: Study, choices: Mapping[str, str]) -> dict[str, Any]:
    sides = chosen_books(study, choices, "task__summary__") | chosen_systems(study, choices, "task__other_summary__")
    sides |= _chosen_labels(study, choices, "task__other_summary__")
    return sides | chosen_raters(study, choices, "task__")


def _chosen_labels(study: Study, choices: Mapping[str, str], path: str) -> dict[str, Any]:
    labels = choices.get("labels", "").splitlines()
    return among(with_labels(study, labels) if labels else None, path)


def _known(choices: Mapping[str, str], field: str, known: Any) -> list[str]:
    names = choices.get(field, "").splitlines()
    for name in names:
        if name not in known and (field, name) != ("raters", EVERYONE):
            if field == "raters":
                raise Refused(_("“{name}” is not among the study’s raters.").format(name=name[:80]))
            raise Refused(_("“{name}” is not among the study’s systems.").format(name=name[:80]))
    return names
