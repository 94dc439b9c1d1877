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
from scoring.results.charts import Dot, DotChart
from scoring.results.coverage_notes import on_out_of_date
from scoring.results.differences import differences, strictness
from scoring.results.figure import Column, Figure, Row, Value, label_of, link
from scoring.results.ranking import ranking_figures
from scoring.results.scope import chosen_books, chosen_systems, shown_readings, shown_validations
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext
from scoring.stats.estimate import CONFIDENCE, FEWEST_BOOKS

WEAK_KAPPA = 0.4


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    readings = shown_readings(study, choices, with_types=False)
    groups = group(readings)
    rankings, first = rank(study, readings, choices)
    of_readers = strictness(study, [ranking.evaluation for ranking in rankings])
    details = [
        differences(study, rankings, choices),
        *([of_readers] if of_readers.rows else []),
        _scores(study, groups, choices),
        _judge_against_people(study, groups),
        _estimated(study, groups),
    ]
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
    return rankings, ranked


def _on_unread(study: Study, groups: Groups, choices: Mapping[str, str]) -> list[str]:
    summaries = study.summaries.filter(**chosen_systems(study, choices, ""))
    unread = set(summaries.values_list("system__name", flat=True)) - {system for system, _rater in groups}
    if not (unread and groups):
        return []
    return [
        _("Not shown, as nothing of theirs has been read among these summaries: {systems}.").format(
            systems=", ".join(sorted(unread))
        )
    ]


def _scores(study: Study, groups: Groups, choices: Mapping[str, str]) -> Figure:
    protocol = study.protocol
    score_name = in_readers_language(protocol.words.score)
    figure = Figure(
        _("Plain means, by system and rater"),
        _what_scores_mean(study),
        [_("System"), _("Rater"), _("Summaries"), _("Score"), _("Paper’s rule"), _("Precision"), _("Verdicts")],
        _("No work has been submitted. Scores appear once an annotator or a judge has read some summaries."),
        chart=DotChart(_("Score (higher is more coherent)") if protocol.is_coherence else score_name),
        slug="scores-by-system",
    )
    validations = group_by(shown_validations(study, choices), lambda validation: (validation.system, validation.group))
    for (system, rater), rows in groups.items():
        score, validated = system_score(rows), validations.get((system, rater), [])
        by_annotations = None if rater.is_judge else system_score(rows, "annotations")
        name = _("Human score") if rater.is_person else _("Agreed reading")
        if rater.is_judge:
            name = f"{score_name}, {rater.name}"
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
            figure.plot(Dot(system, _("People, paper’s rule"), by_annotations, by_people=True))
    return figure


def _what_scores_mean(study: Study) -> str:
    judged = _("Readers judged {judges}.").format(judges=in_readers_language(study.protocol.judges))
    if study.protocol.is_coherence:
        score = _(
            "A score is the share of a text’s sentences that its reader did not mark, averaged over texts; a judge’s "
            "is BooookScore."
        )
    else:
        score = _("A score is the share of a text’s sentences that its reader did not mark, averaged over texts.")
    others = _(
        "Unlike the ranking, it takes no account of readers’ strictness, languages or severity. "
        "The paper’s rule for people counts annotations instead. Precision is the share of the annotations that "
        "validators upheld. Intervals are {level:.0%}. With fewer than {books} books, or none that differ, there is "
        "too little data for one."
    ).format(level=CONFIDENCE, books=FEWEST_BOOKS)
    return f"{judged} {score} {others}"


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
            "A judge gave no verdict on {count:,} sentence: left out, not counted as clean.",
            "A judge gave no verdict on {count:,} sentences: left out, not counted as clean.",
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
    return _("This holds only for these judges and systems: {cases}.").format(cases="; ".join(cases))


def _on_weak_agreement(lowest: str, highest: str) -> str:
    if lowest == highest:
        text = _(
            "Close means can hide weak agreement. Sentence by sentence, kappa between judge and people is only "
            "{kappa} (0 is chance, 1 is perfect): they mostly flag different sentences."
        )
        return text.format(kappa=lowest)
    text = _(
        "Close means can hide weak agreement. Sentence by sentence, kappa between judge and people is only {lowest} "
        "to {highest} (0 is chance, 1 is perfect): they mostly flag different sentences."
    )
    return text.format(lowest=lowest, highest=highest)


def on_retrieval(readings: list[Reading]) -> list[str]:
    retrieved = Counter(r.rater.name for r in readings if r.source_shown == Task.SourceShown.PASSAGES)
    return [
        ngettext(
            "For {count:,} text, {judge} saw only retrieved passages of the source. A passage that retrieval missed "
            "is no proof of an error.",
            "For {count:,} texts, {judge} saw only retrieved passages of the source. A passage that retrieval missed "
            "is no proof of an error.",
            count,
        ).format(count=count, judge=judge)
        for judge, count in retrieved.items()
    ]


def _judge_against_people(study: Study, groups: Groups) -> Figure:
    figure = Figure(
        _("Judge against people"),
        _(
            "The judge’s score minus people’s, on the books that both read. An interval across 0 means that the "
            "averages may be the same. Only kappa tells whether they flag the same sentences."
        ),
        [_("System"), _("Judge"), _("Books"), _("Difference"), _("By the paper’s rule"), Column(_("Kappa"), 2)],
        _("This needs summaries that both people and a judge have read."),
        chart=DotChart(_("Judge minus people, in points"), shows=(0,)),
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
        _("Human score estimated for all summaries"),
        _(
            "Where people read a part and the judge read all, the judge’s scores on the rest sharpen the human score "
            "(prediction-powered inference). It holds only if people’s part was drawn at random. It takes no account "
            "of readers’ strictness, languages or severity, so compare systems by the ranking."
        ),
        [_("System"), _("Judge"), _("Read by both"), _("Judge alone"), _("People’s part"), _("Estimate for all")],
        _("This appears when a judge has read summaries that people have not, beside some that both have."),
        chart=DotChart(_("Human score")),
        slug="human-score-estimated-for-all-summaries",
    )
    for system, rater in judges_against_people(groups):
        if found := extrapolate(groups, system, rater):
            values: list[Value] = [system, rater.name, *found]
            behind = link(study, "results-summaries", system=system, rater=rater.name, also_by=EVERYONE)
            figure.rows.append(Row(values, behind, found.read_by_both))
            figure.plot(Dot(system, _("People’s part"), found.peoples_part, by_people=True))
            figure.plot(Dot(system, _("With {judge}").format(judge=rater.name), found.whole))
    return figure
