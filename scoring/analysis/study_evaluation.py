"""Evaluating a study: its readings, and what else the database knows about them."""

from collections.abc import Hashable
from typing import Any

from annotation.assignment.sample import random_books
from annotation.models import Rater, Study
from annotation.studies.labels import labels_in
from scoring.analysis.calibrations import out_of_date
from scoring.analysis.coverage import coverage_by_language
from scoring.analysis.evaluation import Background, Evaluation, by_language
from scoring.analysis.loading import load_checks, load_readings
from scoring.analysis.readings import Reading, group_by
from scoring.analysis.tuning import TUNED_LABEL, judges_in
from scoring.models import Grader, Revision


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


def _tuned(study: Study) -> set[tuple[str, str]]:
    """Each revised system, with every judge that is in effect the one that asked its questions."""
    labels = labels_in(study.summaries).filter(name=TUNED_LABEL).values_list("summary__system__name", "value")
    named = {(system, name) for system, label in labels for name in judges_in(label)}
    revisions = Revision.objects.filter(system__studies=study).exclude(judge=None)
    asked = set(revisions.values_list("system__name", "judge"))
    if not (named or asked):
        return set()
    judges = list(study.judges)
    askers = [(system, judge) for system, name in named for judge in judges if judge.name == name]
    askers += [(system, Rater.objects.get(pk=pk)) for system, pk in asked]  # renamed since, or of another study
    identities = {(system, _identity(judge)) for system, judge in askers}
    by_identity = group_by(judges, _identity)
    return {(system, judge.name) for system, identity in identities for judge in by_identity.get(identity, [])}


def _identity(judge: Rater) -> Hashable:
    """A new name, threshold or calibration makes no other judge of the same model and prompt."""
    while hasattr(judge, "grader") and judge.grader.source:
        judge = judge.grader.source
    return (judge.judge.model, judge.judge.template) if hasattr(judge, "judge") else judge.pk
