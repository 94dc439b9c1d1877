"""How many annotations hold up when someone else checks them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from django.utils.translation import pgettext

from annotation.models import Study, Validation
from annotation.protocols import in_readers_language
from scoring.analysis.precision import CountedValidation, precision, reason_share
from scoring.analysis.readings import PEOPLE, RaterKey, group_by
from scoring.results import columns
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Column, Figure, Row, Value, label_of, link
from scoring.results.scope import shown_validations
from scoring.results.wording import gettext as _
from scoring.stats.estimate import Estimate


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    validations = shown_validations(study, choices)
    by_source = group_by(validations, lambda validation: validation.group)
    people = {
        ("", rater): own for rater, own in group_by(validations, lambda one: one.rater).items() if rater.is_person
    }
    by_type = {}
    for name in study.error_types.values_list("name", flat=True):
        for rater, own in by_source.items():
            if typed := [validation for validation in own if name in validation.types]:
                by_type[name, rater] = typed
    overall = _precision(
        study,
        "precision-by-source",
        _("Precision by source"),
        _(
            "A validator checks someone else’s annotation and gives a verdict: agree, partially agree or disagree. "
            "Precision shows how many annotations are right. It does not show what a rater missed."
        ),
        {("", rater): rows for rater, rows in by_source.items()},
    )
    overall.empty = _("No validation has been submitted yet, so ask an admin to plan some under Validation.")
    details = [
        _reasons(study, by_source),
        _precision(
            study,
            "precision-by-type",
            _("Precision by type"),
            _("An annotation with two types counts under both, and an annotation with no type is left out."),
            by_type,
        ),
        _precision(
            study,
            "precision-by-annotator",
            _("Precision by annotator"),
            _("The verdicts that others gave on each annotator’s annotations."),
            people,
        ),
    ]
    return [overall, *(replace(figure, is_folded=True) for figure in details)]


def _precision(
    study: Study, slug: str, title: str, reading: str, groups: dict[tuple[str, RaterKey], list[CountedValidation]]
) -> Figure:
    chart = DotChart(_("Precision, in percent"))
    typed = any(name for name, _rater in groups)
    strict = _("The same, but only “agree” counts. Higher is better.")
    heads: list[Column | str] = [
        *[_("Type")] * typed,
        _("Rater"),
        _("Verdicts"),
        _("Agree"),
        pgettext("verdict", "Partial"),
        _("Disagree"),
        columns.precision(),
        Column(pgettext("precision", "Strict"), 1, strict),
    ]
    figure = Figure(title, reading, heads, "", chart=chart, slug=slug)
    for (name, rater), rows in groups.items():
        verdicts, upheld = Counter(validation.verdict for validation in rows), precision(rows)
        counts = [verdicts[verdict] for verdict in Validation.Verdict.values]
        label = in_readers_language(name)
        values: list[Value] = [
            *[label] * typed,
            label_of(rater),
            len(rows),
            *counts,
            upheld,
            precision(rows, strict=True),
        ]
        figure.rows.append(Row(values, link(study, "results-verdicts", rater=rater.name, type=name), len(rows)))
        chart.dots.append(Dot(label, label_of(rater), upheld, rater == PEOPLE))
    return figure


def _reasons(study: Study, by_source: dict[RaterKey, list[CountedValidation]]) -> Figure:
    figure = Figure(
        _("Reasons for disagreement"),
        _(
            "How often each reason was given with “partially agree” or “disagree”. Reasons are optional, and a verdict "
            "can have several."
        ),
        [_("Reason"), _("Rater"), pgettext("how many times", "Given"), pgettext("total", "Out of"), _("Percent")],
        "",
        chart=DotChart(_("Percent of the verdicts other than “agree”"), shows=(0,)),
        slug="reasons-for-disagreement",
    )
    for reason, label in [*Validation.reasons_in(study).items(), ("", _("No reason given"))]:
        for rater, rows in by_source.items():
            if share := reason_share(rows, reason):
                behind = link(study, "results-verdicts", rater=rater.name, verdict="doubted", reason=reason or "none")
                figure.rows.append(Row([label, label_of(rater), *share], behind, share.given))
                figure.plot(Dot(label, label_of(rater), Estimate(share.percent), rater == PEOPLE))
    return figure
