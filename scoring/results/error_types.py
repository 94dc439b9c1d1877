"""What kinds of error each method causes, as people and as judges see it."""

from collections import Counter
from collections.abc import Mapping

from django.utils.translation import pgettext

from annotation.models import Study
from annotation.protocols import in_readers_language
from scoring.analysis.error_types import ErrorCounts
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, Reading, group
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Column, Figure, Row, Value, label_of, link
from scoring.results.scope import shown_readings, shown_severities, shown_types
from scoring.results.wording import gettext as _
from scoring.stats.estimate import Estimate
from summarization.methods import all_methods


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    shown = shown_readings(study, choices)
    groups = group(shown)
    names = shown_types(study, choices, shown)
    levels = shown_severities(study, choices, shown)
    by_system = Figure(
        _("Error types by system"),
        _("The table gives each type per 100 sentences, and the chart all annotations together."),
        _columns(names, digits=2),
        _("No work has been submitted."),
        chart=DotChart(_("Annotations per 100 sentences"), shows=(0,)),
        slug="error-types-by-system",
    )
    by_severity = Figure(
        _("Errors by severity"),
        _("Annotations per 100 sentences at each level of severity."),
        _columns(levels, digits=1),
        _("No work has been submitted."),
        slug="errors-by-severity",
    )
    for (system, rater), readings in groups.items():
        counts, label = ErrorCounts(readings), label_of(rater)
        behind = link(study, "results-annotations", system=system, rater=rater.name, status="counted")
        for figure, keys, found in ((by_system, names, counts.by_type), (by_severity, levels, counts.by_severity)):
            values: list[Value] = [system, label, counts.sentences, *_rates(counts, found, keys), counts.annotations]
            figure.rows.append(Row(values, behind, counts.annotations))
        by_system.plot(Dot(system, label, Estimate(counts.per_100_sentences(counts.annotations)), rater == PEOPLE))
    of_types = [_by_method(study, groups, names), by_system]
    return [by_severity, *of_types] if levels else of_types


def _rates(counts: ErrorCounts, found: Counter[str], keys: list[str]) -> list[Value]:
    if counts.lacks_labels(found):
        return [""] * len(keys)
    return [counts.per_100_sentences(found[key]) for key in keys]


def _columns(keys: list[str], digits: int) -> list[Column | str]:
    rates = [Column(in_readers_language(key), digits) for key in keys]
    return [_("System"), _("Rater"), _("Sentences"), *rates, _("Annotations")]


def _by_method(study: Study, groups: Groups, names: list[str]) -> Figure:
    # Beside people, a judge is shown on the systems that they read, or the rates would not compare.
    annotated = {system for system, rater in groups if rater == PEOPLE}
    series: dict[tuple[RaterKey, str, str], list[Reading]] = {}
    for (system, rater), readings in groups.items():
        if system in annotated or not annotated:
            method = readings[0].method
            series.setdefault((rater, method, "" if method else system), []).extend(readings)
    by_series = {key: ErrorCounts(series[key]) for key in sorted(series)}
    figure = Figure(
        _("Error types by method"),
        _(
            "How often each type was given per 100 sentences, by method (HM is hierarchical merging, IU incremental "
            "updating), on the systems that people read, if any. An annotation with two types counts under both. A "
            "system whose method is unknown stands under its own name."
        ),
        [
            _("Type"),
            _("Method"),
            _("Rater"),
            pgettext("how many times", "Count"),
            _("Sentences"),
            Column(_("Per 100 sentences"), 2),
        ],
        _("No submitted annotation has a type. Types appear here once an annotator or a judge gives some."),
        chart=DotChart(_("Per 100 sentences"), shows=(0,), digits=2),
        slug="error-types-by-method",
    )
    for name in names:
        heading = in_readers_language(name)
        for (rater, method, system), counts in by_series.items():
            label = _(all_methods()[method].ABBREVIATION) if method in all_methods() else method or system
            if counts.lacks_labels(counts.by_type):
                continue
            count = counts.by_type[name]
            rate = counts.per_100_sentences(count)
            systems = sorted({reading.system for reading in series[rater, method, system]})
            behind = link(study, "results-annotations", type=name, rater=rater.name, among=systems, status="counted")
            figure.rows.append(Row([heading, label, label_of(rater), count, counts.sentences, rate], behind, count))
            figure.plot(Dot(heading, f"{label_of(rater)}, {label}", Estimate(rate), rater == PEOPLE))
    return figure
