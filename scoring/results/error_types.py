"""What kinds of error each method causes, as people and as judges see it."""

from collections import Counter
from collections.abc import Mapping

from django.utils.translation import gettext_noop, pgettext

from annotation.models import Study
from annotation.protocols import in_readers_language
from scoring.analysis.error_types import ErrorCounts
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, Reading, group
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Column, Figure, Row, Value, label_of, link
from scoring.results.languages import language_name
from scoring.results.scope import shown_readings, shown_severities, shown_types
from scoring.results.wording import gettext as _
from scoring.results.wording import with_advice
from scoring.stats.estimate import Estimate
from summarization.methods import all_methods

_EMPTY = gettext_noop("There are no annotations yet, so assign some summaries for annotation or run a judge.")


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    shown = shown_readings(study, choices)
    groups = group(shown)
    names = shown_types(study, choices, shown)
    levels = shown_severities(study, choices, shown)
    by_system = Figure(
        _("Error types by system"),
        with_advice(
            _(
                "The table shows the annotations of each type per 100 sentences. The chart shows all types together. "
                "Lower is better."
            ),
            _("Click a type or a system in the table to read its annotations."),
        ),
        _columns(study, "type", names, digits=2),
        _(_EMPTY),
        chart=DotChart(_("Annotations per 100 sentences"), shows=(0,)),
        slug="error-types-by-system",
    )
    by_severity = Figure(
        _("Errors by severity"),
        _("Annotations per 100 sentences at each level of severity. Lower is better."),
        _columns(study, "severity", levels, digits=1),
        _(_EMPTY),
        slug="errors-by-severity",
    )
    for (system, rater), readings in groups.items():
        counts, label = ErrorCounts(readings), label_of(rater)
        behind = link(study, "results-annotations", system=system, rater=rater.name, status="counted")
        for figure, keys, found in ((by_system, names, counts.by_type), (by_severity, levels, counts.by_severity)):
            values: list[Value] = [system, label, counts.sentences, *_rates(counts, found, keys), counts.annotations]
            figure.rows.append(Row(values, behind, counts.annotations))
        by_system.plot(Dot(system, label, Estimate(counts.per_100_sentences(counts.annotations)), rater == PEOPLE))
    of_types = [by_system, _by_method(study, groups, names)]
    found_figures = [by_severity, *of_types] if levels else of_types
    found_figures[0].warning = _on_languages(shown)
    return found_figures


def _on_languages(readings: list[Reading]) -> str:
    codes = {reading.language for reading in readings}
    if len(codes) < 2:
        return ""
    statement = _(
        "The tables of errors add up all languages ({languages}), while the ranking is separate for each. A system "
        "can be better in one language and worse in another."
    ).format(languages=", ".join(sorted(map(language_name, codes))))
    return with_advice(statement, _("To see one language, choose it in the filter above."))


def _rates(counts: ErrorCounts, found: Counter[str], keys: list[str]) -> list[Value]:
    if counts.lacks_labels(found):
        return [""] * len(keys)
    return [counts.per_100_sentences(found[key]) for key in keys]


def _columns(study: Study, field: str, keys: list[str], digits: int) -> list[Column | str]:
    """Each key is a value of the annotations' `field`."""
    rates = []
    for key in keys:
        behind = link(study, "results-annotations", status="counted", **{field: key})
        rates.append(Column(in_readers_language(key), digits, link=behind))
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
    has_methods = any(method for _rater, method, _system in series)
    sentences = [
        _("How often each type was marked per 100 sentences. Lower is better."),
        _("An annotation with two types counts under both."),
    ]
    if has_methods:
        sentences.append(
            _(
                "Systems are grouped by method: HM is hierarchical merging, and IU is incremental updating. A system "
                "with no known method is listed under its own name."
            )
        )
    if annotated and any(system not in annotated for system, _rater in groups):
        sentences.append(_("Only the systems that annotators read are included."))
    figure = Figure(
        _("Error types by method") if has_methods else _("A chart for each error type"),
        with_advice(" ".join(sentences), _("Click a type in the table to read its annotations.")),
        [
            _("Type"),
            _("Method") if has_methods else _("System"),
            _("Rater"),
            pgettext("how many times", "Count"),
            _("Sentences"),
            Column(_("Per 100 sentences"), 2),
        ],
        "",
        chart=DotChart(_("Per 100 sentences"), shows=(0,), digits=2),
        slug="error-types-by-method",
        is_folded=True,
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
