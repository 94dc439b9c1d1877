"""What the zip holds of a study beside its tables: `study.json` and `prompts.json`."""

from typing import Any

from annotation.models import Study
from annotation.studies.blinding import BLINDING_SETTINGS
from plothole.exchange.exports.table import iso
from scoring.judge.managing import runs_of
from scoring.models import Judge
from summarization.runs.profiles import temperature_sent
from summarization.systems import settings_in_effect

FORMAT = 1
STUDY_SETTINGS = ("name", "credit", "seed", "grouping", "small_team", "widen_spans", "require_practice", "decoys")
LATER_SETTINGS = ("plain_summaries", "language")  # which an older zip lacks


def settings_of(study: Study) -> dict[str, Any]:
    judges = Judge.objects.filter(rater__study=study).select_related("rater").order_by("pk")
    return {
        "format": FORMAT,
        **{name: getattr(study, name) for name in (*STUDY_SETTINGS, *LATER_SETTINGS)},
        **{name: bool(getattr(study, name)) for name in BLINDING_SETTINGS},
        "split": study.split,
        "sample": [
            {"seed": draw.seed, "population": draw.population, "drawn_at": iso(draw.drawn_at)}
            | {"systems": [system.name for system in draw.systems.all()]}
            | {"books": sorted(draw.books.values_list("key", flat=True))}
            | {"practice_books": sorted(draw.practice_books.values_list("key", flat=True))}
            for draw in study.sample_draws.all()
        ],
        "error_types": list(study.error_types.values("name", "definition", "example")),
        "systems": [
            {
                "name": system.name,
                "method": system.method,
                "model": system.model,
                "settings": settings_in_effect(system),
            }
            for system in study.systems.all()
        ],
        "judges": [
            {"name": str(judge), "model": judge.model, "mode": judge.mode}
            | {"temperature": judge.temperature if temperature_sent(runs_of(judge.rater)) else None}
            | {"effort": judge.effort}
            | {"example_books": [book.key for book in judge.example_books.all()]}
            for judge in judges
        ],
    }


def prompts_of(study: Study) -> dict[str, Any]:
    return {
        "systems": {system.name: system.prompts for system in study.systems.all() if system.prompts},
        "judges": dict(Judge.objects.filter(rater__study=study).values_list("rater__name", "template")),
    }
