"""How many annotations hold up when someone else checks them."""

from collections import Counter
from collections.abc import Mapping

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, pgettext

from annotation.models import Study, Validation
from annotation.protocols import in_readers_language
from scoring.analysis.precision import CountedValidation, precision, reason_share
from scoring.analysis.readings import PEOPLE, RaterKey, group_by
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Figure, Row, Value, label_of, link
from scoring.results.scope import shown_validations
from scoring.stats.estimate import Estimate

_EMPTY = gettext_noop("No validation has been submitted. An admin plans it under Assign.")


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
    return [
        _precision(
            study,
            "precision-by-source",
            _("Precision by source"),
            _(
                "The share of verdicts that uphold an annotation. The paper’s precision counts “partially agree” as "
                "upheld; strict precision does not. It says nothing of what a rater missed."
            ),
            {("", rater): rows for rater, rows in by_source.items()},
        ),
        _reasons(study, by_source),
        _precision(
            study,
            "precision-by-type",
            _("Precision by type"),
            _("An annotation with two types counts under both, and one with none under neither."),
            by_type,
        ),
        _precision(
            study,
            "precision-by-annotator",
            _("Precision by annotator"),
            _("Each person’s annotations, as others validated them."),
            people,
        ),
    ]


def _precision(
    study: Study, slug: str, title: str, reading: str, groups: dict[tuple[str, RaterKey], list[CountedValidation]]
) -> Figure:
    chart = DotChart(_("The paper’s precision"))
    typed = any(name for name, _rater in groups)
    columns = [_("Type")] * typed + [
        _("Rater"),
        _("Verdicts"),
        _("Agree"),
        pgettext("verdict", "Partial"),
        _("Disagree"),
        _("Precision"),
        pgettext("precision", "Strict"),
    ]
    figure = Figure(title, reading, [*columns], _(_EMPTY), chart=chart, slug=slug)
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
            "Among the verdicts of “partially agree” and “disagree”. Reasons are optional, and a verdict can have "
            "several."
        ),
        [_("Reason"), _("Rater"), pgettext("how many times", "Given"), pgettext("total", "Out of"), _("Percent")],
        _("No validator has disagreed.") if by_source else _(_EMPTY),
        chart=DotChart(_("Percent of the verdicts short of “agree”"), shows=(0,)),
        slug="reasons-for-disagreement",
    )
    for reason, label in [*Validation.reasons_in(study).items(), ("", _("No reason given"))]:
        for rater, rows in by_source.items():
            if share := reason_share(rows, reason):
                behind = link(study, "results-verdicts", rater=rater.name, verdict="doubted", reason=reason or "none")
                figure.rows.append(Row([label, label_of(rater), *share], behind, share.given))
                figure.plot(Dot(label, label_of(rater), Estimate(share.percent), rater == PEOPLE))
    return figure
