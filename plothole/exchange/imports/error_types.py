"""The error types that a batch names and its study lacks."""

from collections import Counter
from collections.abc import Collection, Container
from functools import lru_cache

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.models import Study
from annotation.studies.forms import MAX_ERROR_TYPES
from plothole.exchange.imports.batch import AnnotationRecord, Batch, folded
from summarization.errors import Refused
from summarization.text.controls import control

LONGEST_NAME = 60
_folded = lru_cache(maxsize=1024)(folded)


def type_names(record: AnnotationRecord, known: Container[str]) -> list[str]:
    names = filter(None, map(_folded, record.types))
    return [name if name in known else name.replace("_", " ") for name in names]


def add_or_refuse_types(batch: Batch, study: Study) -> None:
    known = {folded(name) for name in study.error_types.values_list("name", flat=True)}
    uses: Counter[str] = Counter()
    first_use: dict[str, str] = {}
    for record in batch.annotations:
        if batch.options.add_types or record.rater.source != "judge":
            for name in type_names(record, known):
                if name not in known:
                    uses[name] += 1
                    first_use.setdefault(name, record.where)
    if uses and batch.options.add_types and len(known) + len(uses) > MAX_ERROR_TYPES:
        problem = _("The study would then have {count:,} error types; the limit is {limit}.")
        batch.problems.append(problem.format(count=len(known) + len(uses), limit=MAX_ERROR_TYPES))
        return
    for name, count in uses.items():
        where, shown = first_use[name], name[:LONGEST_NAME]
        if not batch.options.add_types:
            problem = ngettext(
                "{where}: “{name}” is not one of the study's error types ({count:,} use). "
                "Correct it, or add the missing types with {control}.",
                "{where}: “{name}” is not one of the study's error types ({count:,} uses). "
                "Correct it, or add the missing types with {control}.",
                count,
            )
            adding = control(_("“Add missing error types to the study”"), "--add-types")
            batch.problems.append(problem.format(where=where, name=shown, count=count, control=adding))
        elif len(name) > LONGEST_NAME or set(name) & set(",;|"):
            problem = _("{where}: “{name}” cannot be a type: use up to {limit} characters, and none of , ; |")
            batch.problems.append(problem.format(where=where, name=shown, limit=LONGEST_NAME))
        else:
            study.error_types.create(name=name, definition="")
            note = _("The type “{name}” is added to the study. Define it under Set up → Settings.")
            batch.notes.append(note.format(name=name))


def known_severity(given: str, levels: Collection[str]) -> str:
    """Of a judge's mark. A protocol that has no severities takes none."""
    severity = _folded(given) if levels else ""
    if severity and severity not in levels:
        raise Refused(_("The severity must be one of {levels}.").format(levels=", ".join(levels)))
    return severity


def take_severities(batch: Batch, study: Study) -> None:
    """Other tools list a severity among the types."""
    levels = study.protocol.severities
    own_types = {folded(name) for name in study.error_types.values_list("name", flat=True)}
    severity_names = levels.keys() - own_types
    for place, record in enumerate(batch.annotations):
        among_types = [name for name in record.types if _folded(name) in severity_names]
        given = set(map(_folded, filter(None, [record.severity, *among_types])))
        if given and not levels:
            batch.notes.append(_("Severities are not imported, because the study’s protocol has none."))
            given = set()
        if len(given) > 1 or not given <= levels.keys():
            problem = _("{where}: The severity must be one of {levels}.")
            batch.problems.append(problem.format(where=record.where, levels=", ".join(levels)))
        elif given or record.severity:
            types = [name for name in record.types if name not in among_types]
            batch.annotations[place] = record._replace(types=types, severity=min(given, default=""))
