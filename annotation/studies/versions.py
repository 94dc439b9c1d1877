"""Versions of a study's guidelines and types, and what changed between two."""

from difflib import ndiff
from typing import NamedTuple

from django.db.models import Max
from django.utils import timezone

from annotation.models import Study, Task, Version
from annotation.protocols import in_readers_language


class Change(NamedTuple):
    is_added: bool
    line: str


def record_version(study: Study) -> None:
    """Call it after any change, with the study locked. A version that no task has shown is overwritten."""
    study.refresh_from_db(fields=["version", "guidelines"])
    types = list(study.error_types.values("name", "definition", "example"))
    latest = study.versions.last()
    if latest and (latest.guidelines, latest.types) == (study.guidelines, types):
        return
    if latest is None or study.tasks.filter(version=latest.number).exists():
        study.version += 1
        study.save(update_fields=["version"])
    content = {"guidelines": study.guidelines, "types": types, "made_at": timezone.now()}
    study.versions.update_or_create(number=study.version, defaults=content)


def changes_for(task: Task) -> list[Change]:
    """What is new to its holder since their last submission."""
    study = task.study
    if study.version < 2 or task.is_done or task.is_an_admins:
        return []
    submitted = Task.objects.done().filter(rater=task.rater_id)
    known = submitted.aggregate(latest=Max("version"))["latest"] or task.version
    if known in (None, study.version):
        return []
    before, after = study.versions.filter(number__in=[known, study.version])
    return changes_between(before, after)


def changes_between(before: Version, after: Version) -> list[Change]:
    differences = ndiff(_lines(before), _lines(after))
    return [Change(line[0] == "+", line[2:]) for line in differences if line[0] in "+-"]


def _lines(version: Version) -> list[str]:
    """As the reader sees them, or one edit to a translated text would show every line as changed."""
    lines = [line for line in in_readers_language(version.guidelines).splitlines() if line.strip()]
    for error_type in version.types:
        shown = {part: in_readers_language(text) for part, text in error_type.items()}
        lines.append("{name}: {definition} {example}".format(**shown))
    return lines
