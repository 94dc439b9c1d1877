"""Evaluating a study: its readings, and what else the database knows about them."""

from typing import Any

from annotation.assignment.sample import random_books
from annotation.models import Rater, Study
from annotation.studies.labels import labels_in
from scoring.analysis.calibrations import out_of_date
from scoring.analysis.coverage import coverage_by_language
from scoring.analysis.evaluation import Background, Evaluation, by_language
from scoring.analysis.loading import load_checks, load_readings
from scoring.analysis.readings import Reading
from scoring.analysis.tuning import TUNED_LABEL, fingerprint_of, judges_in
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
    graders = Grader.objects.filter(rater__study=study)
    background = Background(
        calibrated={name for name, fit in graders.values_list("rater__name", "calibration") if fit},
        out_of_date=set(out_of_date(study)),
        tuned=_tuned(study),
        random_books=random_books(study),
        has_several_languages=len(languages) > 1,
        coverage=coverage_by_language(load_checks(study, **chosen)),
    )
    found = []
    for language, own in languages.items():
        found.append(Evaluation(language, own, unshown_by_language.get(language, []), background))
    return found


def identities_of(judge: Rater) -> list[str]:
    """What a label may call it. Another threshold or a calibration makes no other judge of it."""
    while hasattr(judge, "grader") and judge.grader.source:
        judge = judge.grader.source
    if not hasattr(judge, "judge"):
        return [judge.name]
    return [judge.name, fingerprint_of(judge.judge.model, judge.judge.template)]


def _tuned(study: Study) -> set[tuple[str, str]]:
    """Each revised system, with every judge that is in effect the one that asked its questions."""
    labels = set(labels_in(study.summaries).filter(name=TUNED_LABEL).values_list("summary__system__name", "value"))
    if not labels:
        return set()
    identities = {judge.name: {judge.name, *identities_of(judge)} for judge in study.judges}
    tuned = set()
    for system, label in labels:
        askers = judges_in(label)
        for name in askers & identities.keys():
            askers |= identities[name]
        tuned |= {(system, name) for name, own in identities.items() if own & askers}
    return tuned
