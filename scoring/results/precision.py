"""How many annotations hold up when someone else checks them."""

from collections import Counter
from collections.abc import Mapping

from annotation.models import Study, Validation
from scoring.analysis import Ruling, load_rulings, precision, split_by
from scoring.charts import Dot, DotChart
from scoring.figures import Figure, Row, Value
from scoring.readings import Who
from scoring.results.links import link
from scoring.stats.intervals import Estimate

_EMPTY = "No validation has been submitted. An admin plans it under Assign."


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    rulings = load_rulings(study)
    by_source = split_by(rulings, lambda ruling: [ruling.group])
    by_type = split_by(rulings, lambda ruling: [(name, ruling.group) for name in ruling.types])
    names = study.error_types.values_list("name", flat=True)
    people = split_by(rulings, lambda ruling: [] if ruling.who.is_judge else [("", ruling.who)])
    return [
        _precision(
            study,
            "Precision by source",
            "The share of verdicts that uphold an annotation. The paper’s precision counts “partially agree” as "
            "upheld; strict precision does not. It says nothing of what a rater missed.",
            {("", who): rows for who, rows in by_source.items()},
        ),
        _reasons(study, by_source),
        _precision(
            study,
            "Precision by type",
            "An annotation with two types counts under both, and one with none under neither.",
            {(name, who): by_type[name, who] for name in names for who in by_source if (name, who) in by_type},
        ),
        _precision(study, "Precision by annotator", "Each person’s annotations, as others validated them.", people),
    ]


def _precision(study: Study, title: str, reading: str, groups: dict[tuple[str, Who], list[Ruling]]) -> Figure:
    chart = DotChart([], "The paper’s precision")
    typed = any(name for name, _ in groups)
    columns = ["Type"] * typed + ["Rater", "Verdicts", "Agree", "Partial", "Disagree", "Precision", "Strict"]
    figure = Figure(title, reading, [*columns], _EMPTY, chart=chart)
    for (name, who), rows in groups.items():
        verdicts, upheld = Counter(ruling.verdict for ruling in rows), precision(rows)
        counts = [verdicts[verdict] for verdict in Validation.Verdict.values]
        values: list[Value] = [*[name] * typed, who.label, len(rows), *counts, upheld, precision(rows, strict=True)]
        figure.rows.append(Row(values, link(study, "results-annotations", rater=who.rater, type=name, verdict="any")))
        chart.dots.append(Dot(name, who.label, upheld))
    return figure


def _reasons(study: Study, by_source: dict[Who, list[Ruling]]) -> Figure:
    chart = DotChart([], "Percent of the verdicts short of “agree”", shows=(0,))
    figure = Figure(
        "Reasons for disagreement",
        "Among the verdicts of “partially agree” and “disagree”. Reasons are optional, and a verdict can have several.",
        ["Reason", "Rater", "Given", "Out of", "Percent"],
        "No validator has disagreed." if by_source else _EMPTY,
        chart=chart,
    )
    for reason, label in [*Validation.Reason.choices, ("", "No reason given")]:
        for who, rows in by_source.items():
            if doubts := [ruling for ruling in rows if ruling.verdict != Validation.Verdict.AGREE]:
                given = sum(reason in (ruling.reasons or [""]) for ruling in doubts)
                behind = link(study, "results-annotations", rater=who.rater, verdict="doubted", reason=reason)
                figure.rows.append(Row([label, who.label, given, len(doubts), 100 * given / len(doubts)], behind))
                chart.dots.append(Dot(label, who.label, Estimate(100 * given / len(doubts))))
    return figure
