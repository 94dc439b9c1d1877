"""The answer first: the systems in order, and which of them cannot be told apart."""

from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.protocols import in_readers_language
from scoring.analysis.ranking import rank_systems
from scoring.analysis.readings import Groups, RaterKey
from scoring.results.figure import Column, Figure, Row, Value, label_of, link
from scoring.stats.estimate import CONFIDENCE


def ranking(study: Study, groups: Groups) -> Figure:
    systems, leader, scores, tiers = rank_systems(groups)
    columns: list[Column | str] = [_("System")]
    for rater in scores:
        columns.append(label_of(rater))
        if rater in tiers:
            columns.append(_("Tier, {rater}").format(rater=label_of(rater)))
    on_tiers = _(
        "Within a rater’s column, systems that share a letter cannot be told apart (paired tests over books, "
        "corrected for their number). Scores of different raters do not compare."
    )
    figure = Figure(
        _("Ranking"),
        f"{_what_is_ranked(study, leader)} {on_tiers}",
        columns,
        _("No work has been submitted. Scores appear when an annotator submits a summary or a judge has read one."),
        slug="ranking",
    )
    for system in systems:
        values: list[Value] = [system]
        for rater, own in scores.items():
            values.append(own.get(system, ""))
            if rater in tiers:
                values.append(tiers[rater].get(system, ""))
        figure.rows.append(Row(values, link(study, "results-summaries", system=system)))
    return figure


def _what_is_ranked(study: Study, leader: RaterKey) -> str:
    if study.protocol.is_coherence:
        text = _("Scores with {level:.0%} intervals, in the order that {rater} gave.")
    else:
        text = _(
            "{score}, as the percent of sentences with no mark, with {level:.0%} intervals, in the order that {rater} "
            "gave."
        )
    return text.format(score=in_readers_language(study.protocol.words.score), level=CONFIDENCE, rater=label_of(leader))
