"""Which system is more coherent, and whether the judge's answer is people's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from annotation.models import EVERYONE, Study, Task
from annotation.protocols import in_readers_language
from scoring.analysis.agreement import judges_against_people
from scoring.analysis.differences import judge_less_people
from scoring.analysis.precision import precision
from scoring.analysis.ranking import Ranking, extrapolate, rank_systems
from scoring.analysis.readings import PEOPLE, Groups, RaterKey, Reading, count_failed, group, group_by, system_score
from scoring.analysis.study_evaluation import evaluate
from scoring.results import columns
from scoring.results.charts import Dot, DotChart
from scoring.results.coverage_notes import on_out_of_date
from scoring.results.differences import differences, strictness
from scoring.results.figure import Column, Figure, Row, Value, label_of, link
from scoring.results.ranking import ranking_figures
from scoring.results.rushed import on_rushed, rushed_readings
from scoring.results.scope import chosen_books, chosen_systems, shown_readings, shown_validations
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext

WEAK_KAPPA = 0.4


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    readings = shown_readings(study, choices, with_types=False)
    groups = group(readings)
    rankings, first = rank(study, readings, choices)
    of_readers = strictness(study, [ranking.evaluation for ranking in rankings])
    in_percent = [_scores(study, groups, choices), _judge_against_people(study, groups), _estimated(study, groups)]
    if study.protocol.weights:
        scale = _("Here a score is the percentage of sentences with no annotation, not the ranking’s weighted errors.")
        for figure in in_percent:
            figure.reading += f" {scale}"
    details = [differences(study, rankings, choices), *([of_readers] if of_readers.rows else []), *in_percent]
    return [*first, *(replace(figure, is_folded=True) for figure in details)]


def rank(study: Study, readings: list[Reading], choices: Mapping[str, str]) -> tuple[list[Ranking], list[Figure]]:
    """For each language. The figures have all their warnings."""
    groups, chosen = group(readings), chosen_books(study, choices)
    rankings = [rank_systems(evaluation) for evaluation in evaluate(study, readings, **chosen)]
    ranked = ranking_figures(study, rankings)
    ranked[-1].warning = " ".join([*_on_unread(study, groups, choices), *_warnings(study, groups, readings)])
    stale_coverage = on_out_of_date(study, chosen)
    if stale_coverage and ranked[0].findings:
        ranked[0].findings[0].cautions.append(stale_coverage)
    _warn_of_rushing(study, rankings, ranked)
    return rankings, ranked


def _warn_of_rushing(study: Study, rankings: list[Ranking], ranked: list[Figure]) -> None:
    """The annotators' findings are a figure's last: its only ones, or those below a judge's."""
    rushed = rushed_readings(study)
    for ranking, figure in zip(rankings, ranked, strict=False):  # with no ranking, there is one empty figure
        if warning := on_rushed(ranking.by_people or ranking, rushed):
            figure.findings[-1].cautions.insert(0, warning)


def _on_unread(study: Study, groups: Groups, choices: Mapping[str, str]) -> list[str]:
    summaries = study.summaries.filter(**chosen_systems(study, choices, ""))
    unread = set(summaries.values_list("system__name", flat=True)) - {system for system, _rater in groups}
    if not (unread and groups):
        return []
    return [
        _("These systems are not shown, because none of their summaries here has been read: {systems}.").format(
            systems=", ".join(sorted(unread))
        )
    ]


def _scores(study: Study, groups: Groups, choices: Mapping[str, str]) -> Figure:
    protocol = study.protocol
    score_name = in_readers_language(protocol.words.score)
    axis = _("Score (higher is more coherent)") if protocol.is_coherence else score_name
    if protocol.weights:
        axis = _("Percent of sentences with no annotation")
    papers_rule = _(
        "The annotators’ score as Chang et al. (2024) calculate it: 100 minus the annotations per 100 sentences."
    )
    figure = Figure(
        _("Unadjusted means, by system and rater"),
        _what_scores_mean(study),
        [
            _("System"),
            _("Rater"),
            _("Summaries"),
            columns.percent_score(beside_weighted=bool(protocol.weights)),
            Column(_("Paper’s rule"), 1, papers_rule),
            columns.precision(),
            Column(_("Verdicts"), 0, _("How many times a validator checked one of these annotations.")),
        ],
        "",
        chart=DotChart(axis),
        slug="scores-by-system",
    )
    validations = group_by(shown_validations(study, choices), lambda validation: (validation.system, validation.group))
    for (system, rater), rows in groups.items():
        score, validated = system_score(rows), validations.get((system, rater), [])
        by_annotations = None if rater.is_judge else system_score(rows, "annotations")
        name = f"{score_name}, {rater.name}" if rater.is_judge else label_of(rater)
        values: list[Value] = [
            system,
            name,
            score.n,
            score,
            by_annotations or "",
            precision(validated) if validated else "",
            len(validated) or "",
        ]
        figure.rows.append(Row(values, link(study, "results-summaries", system=system, rater=rater.name), score.n))
        figure.plot(Dot(system, label_of(rater), score, rater == PEOPLE))
        if by_annotations:
            figure.plot(Dot(system, _("Annotators, paper’s rule"), by_annotations, by_people=True))
    return figure


def _what_scores_mean(study: Study) -> str:
    sentences = [
        _("Raters judged {judges}.").format(judges=in_readers_language(study.protocol.judges)),
        _(
            "These scores are simple averages over texts. Unlike the ranking, they are not adjusted for how strict "
            "each annotator is, for language or for severity."
        ),
    ]
    if study.protocol.is_coherence:
        sentences.append(_("A judge’s score is called BooookScore."))
    return " ".join(sentences)


def _warnings(study: Study, groups: Groups, readings: list[Reading]) -> list[str]:
    warnings = []
    weak = {}
    comparisons = judges_against_people(groups)
    for system_and_judge, comparison in comparisons.items():
        kappa = comparison.overlap().kappa
        if kappa is not None and kappa < WEAK_KAPPA:
            weak[system_and_judge] = kappa
    if weak:
        warnings.append(_on_weak_agreement(f"{min(weak.values()):.2f}", f"{max(weak.values()):.2f}"))
        if len(weak) < len(comparisons):
            warnings.append(_on_where_it_is_weak(weak))
    if failed := count_failed(readings):
        text = ngettext(
            "A judge gave no verdict on {count:,} sentence. It is left out of the score, not counted as clean.",
            "A judge gave no verdict on {count:,} sentences. They are left out of the score, not counted as clean.",
            failed,
        )
        warnings.append(text.format(count=failed))
    warnings += on_retrieval(readings)
    return warnings


def _on_where_it_is_weak(weak: Iterable[tuple[str, RaterKey]]) -> str:
    systems_by_judge = defaultdict(list)
    for system, judge in sorted(weak):
        systems_by_judge[judge.name].append(system)
    cases = [f"{judge} ({', '.join(systems)})" for judge, systems in sorted(systems_by_judge.items())]
    return _("This applies only to these judges and systems: {cases}.").format(cases="; ".join(cases))


def _on_weak_agreement(lowest: str, highest: str) -> str:
    warning = _("The judge and the annotators can give similar average scores and still mark different sentences.")
    if lowest == highest:
        text = _("Here their agreement on sentences (kappa) is only {lowest}, where 0 is chance and 1 is perfect.")
    else:
        text = _(
            "Here their agreement on sentences (kappa) is low: from {lowest} to {highest}, depending on the system "
            "and the judge. 0 is chance and 1 is perfect."
        )
    return f"{warning} {text.format(lowest=lowest, highest=highest)}"


def on_retrieval(readings: list[Reading]) -> list[str]:
    retrieved = Counter(r.rater.name for r in readings if r.source_shown == Task.SourceShown.PASSAGES)
    return [
        ngettext(
            "For {count:,} text, {judge} saw only retrieved passages of the source. It may have marked a correct "
            "statement because retrieval missed the passage that supports it.",
            "For {count:,} texts, {judge} saw only retrieved passages of the source. It may have marked a correct "
            "statement because retrieval missed the passage that supports it.",
            count,
        ).format(count=count, judge=judge)
        for judge, count in retrieved.items()
    ]


def _judge_against_people(study: Study, groups: Groups) -> Figure:
    difference = _("The judge’s score minus the annotators’ score. Above 0, the judge is less strict.")
    by_annotations = _("The same difference, but the annotators’ score counts annotations instead of marked sentences.")
    figure = Figure(
        _("The judge’s scores against the annotators’ scores"),
        _(
            "This uses the books that both read. If an interval includes 0, the two averages may be the same. "
            "Only kappa shows whether they mark the same sentences."
        ),
        [
            _("System"),
            _("Judge"),
            _("Books"),
            Column(_("Difference"), 1, difference),
            Column(_("By the paper’s rule"), 1, by_annotations),
            columns.kappa(),
        ],
        "",
        chart=DotChart(_("Judge minus annotators, in points"), shows=(0,)),
        slug="judge-against-people",
    )
    for (system, rater), comparison in judges_against_people(groups).items():
        same_rule = judge_less_people(groups, system, rater, "sentences")
        papers_rule = judge_less_people(groups, system, rater, "annotations")
        values: list[Value] = [system, rater.name, same_rule.n, same_rule, papers_rule, comparison.kappa()]
        behind = link(study, "results-summaries", system=system, rater=rater.name, also_by=EVERYONE)
        figure.rows.append(Row(values, behind, same_rule.n))
        figure.plot(Dot(system, rater.name, same_rule))
    return figure


def _estimated(study: Study, groups: Groups) -> Figure:
    figure = Figure(
        _("The annotators’ score, estimated for all summaries"),
        _(
            "When annotators read some summaries and a judge read all of them, the judge’s scores can improve the "
            "estimate (prediction-powered inference). If the judge agrees little, the interval gets wider. "
            "This is valid only if the annotators’ summaries were "
            "chosen at random. It is not adjusted for strictness, language or severity, so use the ranking to compare "
            "systems."
        ),
        [
            _("System"),
            _("Judge"),
            _("Read by both"),
            _("Read only by the judge"),
            Column(
                _("Annotators’ part"), 1, _("The annotators’ score on the summaries that they read. Higher is better.")
            ),
            Column(_("Estimate for all"), 1, _("The score that the annotators would probably give if they read all.")),
        ],
        "",
        chart=DotChart(_("Annotators’ score")),
        slug="human-score-estimated-for-all-summaries",
    )
    for system, rater in judges_against_people(groups):
        if found := extrapolate(groups, system, rater):
            values: list[Value] = [system, rater.name, *found]
            behind = link(study, "results-summaries", system=system, rater=rater.name, also_by=EVERYONE)
            figure.rows.append(Row(values, behind, found.read_by_both))
            figure.plot(Dot(system, _("Annotators’ part"), found.peoples_part, by_people=True))
            figure.plot(Dot(system, _("With {judge}").format(judge=rater.name), found.whole))
    return figure
