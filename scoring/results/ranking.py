"""The answer first: the systems in order, the findings, and what weakens them."""

from annotation.models import EVERYONE, Study
from annotation.protocols import weights_in_words
from scoring.analysis.ranking import Ranking, Standing
from scoring.results import columns
from scoring.results.cautions import cautions_column, cautions_in_table, cautions_of, names_of
from scoring.results.charts import Dot, DotChart
from scoring.results.coverage_notes import caveat_of, on_unmeasured
from scoring.results.figure import Column, Figure, Findings, Row, Value, link
from scoring.results.findings import Wording, findings_of
from scoring.results.languages import language_label, language_name
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext, with_advice
from scoring.stats.estimate import CONFIDENCE


def ranking_figures(study: Study, rankings: list[Ranking]) -> list[Figure]:
    """One for each language. There is always a first."""
    if not rankings:
        empty = _("There are no scores yet, so assign some summaries for annotation or run a judge.")
        return [Figure(_("Ranking"), "", [], empty, slug="ranking")]
    figures = [ranking_figure(study, ranking) for ranking in rankings]
    if len(figures) > 1:
        for figure, ranking in zip(figures, rankings, strict=True):
            language = ranking.evaluation.language
            figure.title = _("Ranking: {language}").format(language=language_name(language))
            figure.slug = f"ranking-{language}"
        figures[0].slug = "ranking"
        if study.summaries.filter(language="").exists():
            note = with_advice(
                _("Some summaries were imported without a language, so their language is assumed."),
                _("If it is wrong, import them again with their language."),
            )
            figures[0].reading += f" {note}"
    return figures


def ranking_figure(study: Study, ranking: Ranking) -> Figure:
    is_weighted = ranking.evaluation.is_weighted
    digits = 2 if is_weighted else 1
    chart = DotChart(score_axis(study), digits=digits, is_one_series=True)
    key = " ".join(_key(study, ranking))
    figure = Figure(
        _("Ranking"),
        " ".join([key, *_method(study, ranking)]),
        [
            _("System"),
            _("Rank"),
            columns.score(is_weighted=is_weighted),
            _("Books"),
            columns.readings(),
            Column(_("Words"), 0, _("The median length of the system’s summaries.")),
            Column(_("Tier"), meaning=_("Systems that share a letter are not clearly different from each other.")),
            cautions_column(caution for standing in ranking.standings for caution in cautions_in_table(standing)),
        ],
        "",
        chart=chart,
        slug="ranking",
        basis=Wording(study, ranking).basis(),
        key=key,
        findings=[Findings("", findings_of(study, ranking), cautions_of(ranking))],
    )
    coverage = ranking.evaluation.coverage
    if coverage:
        figure.columns.append(columns.coverage())
        figure.caveat = caveat_of(coverage)
        figure.reading += f" {figure.caveat}"
        if unmeasured := on_unmeasured(coverage, [standing.system for standing in ranking.standings]):
            figure.findings[0].cautions.append(unmeasured)
    if people := ranking.by_people:
        figure.findings.append(
            Findings(_("What the annotators found"), findings_of(study, people), cautions_of(people), EVERYONE)
        )
    for standing in ranking.standings:
        system, _group, _place, score, readings, words, tier, _cautions = standing
        named = names_of(cautions_in_table(standing))
        values: list[Value] = [system, _rank(ranking, standing), score, score.n, readings, words, tier, named]
        if coverage:
            values.append(coverage.of(system))
        language = language_label(ranking.evaluation.language_to_name)
        figure.rows.append(Row(values, link(study, "results-summaries", system=system, labels=language)))
        chart.dots.append(Dot(_heading(ranking, standing), system, score))
    return figure


def _rank(ranking: Ranking, standing: Standing) -> Value:
    if standing.rank and len(ranking.groups) > 1:
        return _("{rank} in group {group}").format(rank=standing.rank, group=standing.group)
    return standing.rank or ""


def _heading(ranking: Ranking, standing: Standing) -> str:
    """In the chart. The usual single group has none."""
    if standing.group is None:
        return _("Not ranked")
    return _("Group {number}").format(number=standing.group) if len(ranking.groups) > 1 else ""


def score_axis(study: Study) -> str:
    if study.protocol.weights:
        return _("Error penalty per text (0 is best)")
    if study.protocol.is_coherence:
        return _("Score (higher is more coherent)")
    return _("Score (higher is better)")


def _key(study: Study, ranking: Ranking) -> list[str]:
    if study.protocol.weights:
        weights = weights_in_words(study.protocol)
        sentences = [_("Systems are ranked by their errors, weighted by severity: {weights}.").format(weights=weights)]
    else:
        sentences = [
            _("A score is the percentage of each summary’s sentences with no annotation, averaged over books.")
        ]
    if _has_intervals(ranking):
        intervals = _(
            "Lines and ranges in brackets are {level:.0%} confidence intervals: the true value probably lies in them."
        )
        sentences.append(intervals.format(level=CONFIDENCE))
    return sentences


def _has_intervals(ranking: Ranking) -> bool:
    return any(standing.score.low is not None for standing in ranking.standings)


def _method(study: Study, ranking: Ranking) -> list[str]:
    protocol = study.protocol
    sentences = []
    if protocol.weights:
        marks = [mark for reading in ranking.evaluation.readings_by(ranking.basis) for mark in reading.marks]
        if count := sum(not mark.severity for mark in marks):
            text = ngettext(
                "{count:,} annotation has no severity, and gets the lowest weight.",
                "{count:,} annotations have no severity, and get the lowest weight.",
                count,
            )
            sentences.append(text.format(count=count))
    elif protocol.severities:
        unweighted = _("Severity does not count, as the protocol has no weights.")
        sentences.append(with_advice(unweighted, _("You can add weights under Set up → Settings.")))
    scores = ranking.evaluation.scores[ranking.basis]
    is_adjusted = any(round(points, 2) for points in scores.strictness.values())
    if is_adjusted and _has_intervals(ranking):
        sentences.append(
            _(
                "Scores are adjusted for how strict each annotator is. This makes all intervals wider, "
                "so two systems can differ clearly even if their intervals overlap."
            )
        )
    elif is_adjusted:
        sentences.append(_("Scores are adjusted for how strict each annotator is."))
    unclear = [difference for difference in ranking.differences.values() if not difference.is_significant]
    if len(scores.readers) == 1 and any(difference.estimate.low is not None for difference in unclear):
        sentences.append(
            _(
                "Intervals come from resampling the books (bootstrap), but a t-test decides whether a difference is "
                "clear. The two can disagree when there are few books. Then trust the test."
            )
        )
    if len(ranking.pair_cautions) > 1:
        sentences.append(
            _("Tests are corrected for comparing several pairs, so a difference can look large and still be unclear.")
        )
    return sentences
