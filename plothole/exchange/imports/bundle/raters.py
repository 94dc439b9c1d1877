"""Reading a zip's raters, and what defines those that are judges."""

from typing import Any

from django.utils.translation import gettext as _

from annotation.models import EVERYONE, Rater
from annotation.studies.parts import PARTS
from plothole.exchange.imports import batch as b
from plothole.exchange.imports.bundle import fields
from plothole.exchange.imports.bundle_records import GraderRecord, JudgeRecord, RaterRecord
from scoring.analysis.calibrations import ALL_BOOKS
from scoring.judge.kinds import KINDS, mode_of
from scoring.models import Judge
from scoring.stats.calibration import Fit
from summarization.errors import Refused
from summarization.library import clean_name
from summarization.text.cleaning import normalize, storable


def read_raters(settings: dict[str, Any]) -> dict[str, RaterRecord]:
    """By pseudonym. A judge comes after the one that it is made of."""
    raters: dict[str, RaterRecord] = {}
    for details in fields.objects(settings, "raters"):
        name_in_zip = clean_name(fields.text(details, "name"), "rater")
        with b.about(name_in_zip):
            name = clean_name(fields.text(details, "pseudonym"), "rater") if "pseudonym" in details else name_in_zip
            if name in raters or name == EVERYONE:
                raise Refused(_("Another rater has this name."))
            own = fields.model_fields(Rater, details, ["source", "had_account", "is_hidden", "qualification"])
            grader = None
            if own["source"] == Rater.Source.JUDGE and "grader" in details:
                grader = _grader(b.need(details["grader"], dict, "“grader”"), raters)
            raters[name] = RaterRecord(own | {"name": name}, name_in_zip, _exclusion_reason(details), grader)
    return raters


def read_judges(
    settings: dict[str, Any], templates: dict[str, Any], raters: dict[str, RaterRecord]
) -> dict[str, JudgeRecord]:
    judges = {}
    for details in fields.objects(settings, "judges"):
        name = clean_name(fields.text(details, "name"), "rater")
        with b.about(name):
            if name not in raters or raters[name].fields["source"] != Rater.Source.JUDGE:
                raise Refused(_("It is not among the judges under “raters”."))
            judges[name] = _judge(details, templates.get(name))
            _check_grader(judges[name], raters[name].grader)
    return judges


def _exclusion_reason(details: dict[str, Any]) -> str:
    if not details.get("is_excluded"):
        return ""
    given = normalize(fields.text(details, "reason")) if "reason" in details else ""
    return given or _("Excluded before the study was imported.")


def _judge(details: dict[str, Any], template: Any) -> JudgeRecord:
    own = fields.model_fields(Judge, details, ["model", "mode", "effort", "is_custom"])
    if own["mode"] not in KINDS:
        raise fields.invalid("mode")
    own["template"] = storable(b.need(template, str, "“prompts.json”"))
    mode_of(own["template"], own["mode"])
    if (temperature := details.get("temperature_asked")) is not None:
        own["temperature"] = fields.number(temperature, "temperature_asked", least=0)
    books = b.texts(details.get("example_books"), "“example_books”")
    return JudgeRecord(own, fields.texts_by_name(details.get("types"), "types"), list(map(storable, books)))


def _check_grader(judge: JudgeRecord, grader: GraderRecord | None) -> None:
    if KINDS[judge.fields["mode"]].HAS_PROBABILITIES:
        fits_its_mode = grader is not None and grader.threshold is not None and not grader.source
    else:
        fits_its_mode = grader is None
    if not fits_its_mode:
        raise fields.invalid("grader")


def _grader(details: dict[str, Any], earlier: dict[str, RaterRecord]) -> GraderRecord:
    threshold = calibration = fitted_to = None
    if details.get("threshold") is not None:
        threshold = fields.number(details["threshold"], "threshold", least=0, most=1)
    if details.get("calibration") is not None:
        calibration = _calibration(b.need(details["calibration"], dict, "“calibration”"))
    if details.get("fitted_to") is not None:
        fitted_to = _fitted_to(b.need(details["fitted_to"], dict, "“fitted_to”"))
    source = fields.text(details, "source")
    if (source or calibration) and not (source in earlier and earlier[source].grader):
        raise Refused(_("The source of this judge must be a judge that has probabilities and is listed earlier."))
    if source and calibration is None and threshold is None:
        raise fields.missing("threshold")
    return GraderRecord(threshold, source, calibration, fitted_to)


def _calibration(details: dict[str, Any]) -> dict[str, Any]:
    fits = b.need(details.get("fits"), list, "“fits”")
    if not fits:
        raise fields.missing("fits")
    for fit in fits:
        if len(b.need(fit, list, "“fits”")) != len(Fit._fields):
            raise fields.invalid("fits")
        for value in fit:
            fields.number(value, "fits")
    folds = {}
    for book, fold in b.need(details.get("folds"), dict, "“folds”").items():
        folds[storable(book)] = fields.whole_number(fold, "folds", most=len(fits) - 1)
    return {"folds": folds, "fits": fits}


def _fitted_to(details: dict[str, Any]) -> dict[str, Any]:
    if details.get("part") not in ("", *PARTS, ALL_BOOKS):
        raise fields.invalid("part")
    for reading in fields.objects(details, "readings"):
        fields.text(reading, "book")
        fields.text(reading, "system")
        for number in b.need(reading.get("marked"), list, "“marked”"):
            fields.whole_number(number, "marked", least=1)
    fields.whole_number(details.get("changed"), "changed", most=1_000_000)
    return details
