"""What the zip holds of a study beside its tables: `study.json`, `prompts.json` and `history.jsonl`."""

import io
import json
from collections.abc import Mapping
from typing import Any

from annotation.models import Rater, SampleDraw, Study
from annotation.studies.blinding import BLINDING_SETTINGS
from plothole.exchange.exports.formats import write_jsonl
from plothole.exchange.exports.selection import real_names
from plothole.exchange.exports.table import iso
from scoring.analysis.calibrations import portable_record
from scoring.models import Grader, Judge
from scoring.report.analysis import Analysis
from scoring.report.facts import Fact
from scoring.report.spending import share_without_temperature
from summarization.models import System
from summarization.systems import settings_in_effect

FORMAT = 1
HISTORY = "history.jsonl"
STUDY_SETTINGS = ("name", "credit", "seed", "grouping", "small_team", "widen_spans", "require_practice", "decoys")
LATER_SETTINGS = ("plain_summaries", "language", "gate", "pass_mark")  # which an older zip lacks

Names = Mapping[str, str]  # real ones, by pseudonym


def settings_files(analysis: Analysis, with_names: bool) -> dict[str, bytes]:
    """By file name. With names, the zip is a private copy, and says why people were excluded."""
    study, facts = analysis.study, analysis.facts
    names = real_names(study) if with_names else {}
    raters = study.raters.select_related("grader")
    settings = _settings(study) | {
        "systems": [_system(system) for system in study.systems.all()],
        "judges": [_judge(judge, facts) for judge in Judge.objects.filter(rater__study=study).order_by("pk")],
        "raters": [_rater(rater, analysis, names, with_reason=with_names) for rater in raters],
        "practice": _practice(study, names),
    }
    return {"study.json": _json(settings), "prompts.json": _json(_prompts(study)), HISTORY: _history(facts, names)}


def _settings(study: Study) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "slug": study.slug,
        **{name: getattr(study, name) for name in (*STUDY_SETTINGS, *LATER_SETTINGS)},
        **{name: bool(getattr(study, name)) for name in BLINDING_SETTINGS},
        "split": study.split,
        "sample": [_draw(draw) for draw in study.sample_draws.all()],
        "error_types": list(study.error_types.values("name", "definition", "example")),
    }


def _draw(draw: SampleDraw) -> dict[str, Any]:
    return {
        "seed": draw.seed,
        "population": draw.population,
        "drawn_at": iso(draw.drawn_at),
        "systems": [system.name for system in draw.systems.all()],
        "books": sorted(draw.books.values_list("key", flat=True)),
        "practice_books": sorted(draw.practice_books.values_list("key", flat=True)),
    }


def _system(system: System) -> dict[str, Any]:
    return {"name": system.name, "method": system.method, "model": system.model, "settings": settings_in_effect(system)}


def _judge(judge: Judge, facts: list[Fact]) -> dict[str, Any]:
    names_today = dict(judge.rater.study.error_types.values_list("pk", "name"))
    in_prompt = sorted(judge.type_ids, key=judge.type_ids.__getitem__)
    return {
        "name": judge.rater.name,
        "model": judge.model,
        "mode": judge.mode,
        "temperature": None if share_without_temperature(facts, judge.rater.name) == 1 else judge.temperature,
        "temperature_asked": judge.temperature,
        "effort": judge.effort,
        "is_custom": judge.is_custom,
        "types": {name: names_today.get(judge.type_ids[name], "") for name in in_prompt},
        "example_books": sorted(book.key for book in judge.example_books.all()),
    }


def _rater(rater: Rater, analysis: Analysis, names: Names, *, with_reason: bool) -> dict[str, Any]:
    details = {
        "name": names.get(rater.name, rater.name),
        "source": rater.source,
        "had_account": rater.had_account or rater.user_id is not None,
        "qualification": rater.qualification,
        "is_excluded": bool(rater.exclusion_reason),
        "is_hidden": rater.is_hidden,
    }
    if rater.name in names:
        details["pseudonym"] = rater.name
    if with_reason and rater.exclusion_reason:
        details["reason"] = rater.exclusion_reason
    if hasattr(rater, "grader"):
        details["grader"] = _grader(rater.grader, analysis)
    return details


def _grader(grader: Grader, analysis: Analysis) -> dict[str, Any]:
    fitted_to = None
    if grader.fitted_to:
        people = [reading for reading in analysis.readings if reading.rater.is_person]
        fitted_to = portable_record(grader.fitted_to, people)
    return {
        "threshold": grader.threshold,
        "source": grader.source.name if grader.source else "",
        "calibration": grader.calibration,
        "fitted_to": fitted_to,
    }


def _practice(study: Study, names: Names) -> list[dict[str, str]]:
    """The summaries that are set for practice, each with the rater whose reading is the answer."""
    references = study.tasks.references().values_list("summary__book__key", "summary__system__name", "rater__name")
    practice = []
    for book, system, rater in sorted(references):
        practice.append({"book": book, "system": system, "rater": names.get(rater, rater)})
    return practice


def _prompts(study: Study) -> dict[str, Any]:
    judges = Judge.objects.filter(rater__study=study).order_by("pk")
    return {
        "systems": {system.name: system.prompts for system in study.systems.all() if system.prompts},
        "judges": dict(judges.values_list("rater__name", "template")),
    }


def _history(facts: list[Fact], names: Names) -> bytes:
    rows = [fact._replace(amount=float(fact.amount), rater=names.get(fact.rater, fact.rater)) for fact in facts]
    out = io.BytesIO()
    write_jsonl(out, Fact._fields, rows)
    return out.getvalue()


def _json(content: Any) -> bytes:
    return json.dumps(content, ensure_ascii=False, indent=2).encode()
