"""Reading a zip's account of its study's past: the facts for the report, and the versions of the guidelines."""

from collections.abc import Container
from typing import Any

from django.utils.translation import gettext as _

from plothole.exchange.imports import batch as b
from plothole.exchange.imports import cells
from plothole.exchange.imports.bundle import fields
from plothole.exchange.imports.sheets import Record, Records
from scoring.report.facts import Certainty, Fact, Kind, Stage
from summarization.errors import Refused
from summarization.models import NAME_LENGTH

LONGEST_TEXT = 100_000
_LONGEST = {"book": NAME_LENGTH, "system": NAME_LENGTH, "subject": LONGEST_TEXT, "text": LONGEST_TEXT}


def read_facts(batch: b.Batch, file: str, records: Records, raters: Container[str]) -> list[Fact]:
    facts = []
    for place, row in records:
        with batch.at(f"{file}, {place}"):
            if isinstance(row, Refused):
                raise row
            facts.append(_fact(row, raters))
    return facts


def _fact(row: Record, raters: Container[str]) -> Fact:
    kind = cells.choice(row, "kind", set(Kind))
    amount = fields.number(row.get("amount"), "amount", least=0)
    rater = fields.text(row, "rater")
    if rater and rater not in raters:
        raise Refused(_("study.json has no rater “{name}”.").format(name=rater[:40]))
    texts = {}
    for name, longest in _LONGEST.items():
        texts[name] = fields.text(row, name)
        if len(texts[name]) > longest:
            problem = _("“{name}” has {count:,} characters; the limit is {most:,}.")
            raise Refused(problem.format(name=name, count=len(texts[name]), most=longest))
    if kind == Kind.COST and texts["subject"] not in set(Stage):
        raise fields.invalid("subject")
    if kind == Kind.COST and texts["text"] not in set(Certainty):
        raise fields.invalid("text")
    return Fact(kind, amount, rater=rater, **texts)


def read_versions(batch: b.Batch, file: str, records: Records) -> list[dict[str, Any]]:
    """Each has a row with its guidelines, and then one for each of its types."""
    versions: list[dict[str, Any]] = []
    for place, row in records:
        with batch.at(f"{file}, {place}"):
            if isinstance(row, Refused):
                raise row
            name, text = fields.text(row, "type"), fields.text(row, "text")
            if not name:
                made_at = fields.moment(row, "made_at")
                versions.append({"number": len(versions) + 1, "guidelines": text, "types": [], "made_at": made_at})
            if not versions or row.get("version") != len(versions):
                raise Refused(_("Versions are numbered from 1, and each begins with the row of its guidelines."))
            if name:
                versions[-1]["types"].append({"name": name, "definition": text, "example": fields.text(row, "example")})
    return versions
