"""Evaluating a study: its readings, and what else the database knows about them."""

from typing import Any

from annotation.assignment.sample import random_books
from annotation.models import Study
from annotation.studies.labels import labels_in
from scoring.analysis.calibrations import out_of_date
from scoring.analysis.evaluation import Background, Evaluation, by_language
from scoring.analysis.loading import load_readings
from scoring.analysis.readings import Reading
from scoring.analysis.tuning import TUNED_LABEL
from scoring.models import Grader


def evaluate(study: Study, readings: list[Reading], **chosen: Any) -> list[Evaluation]:
    """One for each language. `chosen` is the filter on summaries under which the readings were loaded."""
    shown = {reading.rater.name for reading in readings if reading.rater.is_judge}
    others = study.judges.exclude(name__in=shown)
    unshown = []
    if readings and others.exists():
        unshown = load_readings(study, with_types=False, rater__in=others, **chosen)
    languages = by_language(reading for reading in readings if reading.judged)
    unshown_by_language = by_language(unshown)
    background = _background(study, has_several_languages=len(languages) > 1)
    found = []
    for language, own in languages.items():
        found.append(Evaluation(language, own, unshown_by_language.get(language, []), background))
    return found


def _background(study: Study, *, has_several_languages: bool) -> Background:
    graders = Grader.objects.filter(rater__study=study)
    sources = dict(graders.exclude(source=None).values_list("rater__name", "source__name"))

    def origin_of(judge: str) -> str:
        return origin_of(sources[judge]) if judge in sources else judge

    judges = list(study.judges.values_list("name", flat=True))
    named = labels_in(study.summaries).filter(name=TUNED_LABEL).values_list("summary__system__name", "value")
    tuned = set()
    for system, name in set(named):
        tuned |= {(system, judge) for judge in judges if origin_of(judge) == origin_of(name)}
    calibrated = {name for name, fit in graders.values_list("rater__name", "calibration") if fit}
    return Background(calibrated, set(out_of_date(study)), tuned, random_books(study), has_several_languages)
