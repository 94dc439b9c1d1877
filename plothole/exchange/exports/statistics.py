"""Tables of results."""

from collections.abc import Iterator

from django.utils.translation import gettext_noop

from annotation.models import Rater
from annotation.studies.parts import books_by_part
from plothole.exchange.exports.table import CREDIT, GROUP, INTERVAL, SYSTEM, Row, table
from scoring.analysis.agreement import between_people_by_system, judges_against_people, rater_pairs
from scoring.analysis.error_types import ErrorCounts
from scoring.analysis.precision import load_validations, precision
from scoring.analysis.readings import PEOPLE, group, group_by, system_score
from scoring.analysis.report_cards import ReportCard, report_cards
from scoring.report.analysis import Analysis
from scoring.stats.estimate import Estimate
from scoring.stats.score import RULES


@table(
    "scores",
    gettext_noop(
        "One row per system, rater and rule: plain means, whoever read what. "
        "For coherence, a judge's score by `sentences` is BooookScore."
    ),
    SYSTEM
    | GROUP
    | {
        "rule": "`sentences`: the share that no span touches. `annotations`: 1 − annotations / sentences.",
        "summaries": "How many the score is the mean of.",
        "score": "From 0 to 100.",
    }
    | INTERVAL
    | {"failed_sentences": "Sentences with no verdict, which the score leaves out."}
    | CREDIT
    | {"out_of_date": "As in `judges`."},
    pools_people=True,
    takes_analysis=True,
)
def scores(analysis: Analysis) -> Iterator[Row]:
    readings = analysis.readings
    everything = group_by(readings, lambda reading: (reading.system, reading.rater))
    groups = group(readings, each_person=True)
    stale = analysis.out_of_date
    # A judge that failed on every sentence has a row too, with no score.
    for key in [*groups, *(key for key in everything if key not in groups)]:
        failed = sum(len(reading.failed) for reading in everything.get(key, ()))
        for rule in RULES:
            score = system_score(groups.get(key, []), rule)
            yield key[0], *key[1], rule, score.n, score.value, score.low, score.high, failed, key[1].name in stale


@table(
    "error_types",
    gettext_noop("One row per system, rater and type."),
    SYSTEM
    | GROUP
    | {
        "type": "The error type.",
        "count": "Annotations that have it.",
        "sentences": "Sentences that the rater read.",
        "per_100_sentences": "100 × count / sentences.",
    },
    pools_people=True,
    takes_analysis=True,
)
def error_types(analysis: Analysis) -> Iterator[Row]:
    names = list(analysis.study.error_types.values_list("name", flat=True))
    for (system, rater), readings in group(analysis.readings, each_person=True).items():
        counts = ErrorCounts(readings)
        for name in names:
            count = counts.by_type[name]
            yield system, *rater, name, count, counts.sentences, counts.per_100_sentences(count)


@table(
    "precision",
    gettext_noop("One row per source and rater."),
    GROUP
    | {
        "verdicts": "Verdicts on this rater's annotations.",
        "precision": "Percent that agree or partially agree, as in the paper.",
        "strict": "Percent that agree.",
    }
    | INTERVAL,
    pools_people=True,
    takes_analysis=True,
)
def precision_table(analysis: Analysis) -> Iterator[Row]:
    validations = load_validations(analysis.study, **analysis.chosen_through("task__summary__"))
    groups = group_by(validations, lambda one: one.rater) | group_by(validations, lambda one: one.group)
    for rater in sorted(groups, key=lambda rater: (rater != PEOPLE, rater)):
        upheld, strict = precision(groups[rater]), precision(groups[rater], strict=True)
        yield *rater, len(groups[rater]), upheld.value, strict.value, upheld.low, upheld.high


@table(
    "agreement",
    gettext_noop("One row per system and two raters who share a summary. What is undefined is empty."),
    SYSTEM
    | {
        "rater_a": "The reference: `humans` or one rater.",
        "rater_b": "The rater held against it.",
        "summaries": "Summaries that both read.",
        "sentences": "Pairs of verdicts compared.",
        "kappa": "Cohen's, per sentence, from −1 to 1.",
        "precision": "Percent of b's flagged sentences that a flagged.",
        "recall": "Percent of a's flagged sentences that b flagged.",
        "spearman": "Rho between their scores, per summary.",
    }
    | CREDIT
    | {
        "low": "Lower end of kappa's 95% interval; empty with too little data.",
        "high": "Its upper end.",
        "spearman_low": "Lower end of rho's interval.",
        "spearman_high": "Its upper end.",
    },
    pools_people=True,
    takes_analysis=True,
)
def agreement(analysis: Analysis) -> Iterator[Row]:
    readings = analysis.readings
    judges = judges_against_people(group(readings))
    pairs = {(system, (PEOPLE, rater)): found for (system, rater), found in judges.items()} | rater_pairs(readings)
    for (system, (first, second)), found in pairs.items():
        overlap = found.overlap()
        kappa, rho = found.kappa(), found.spearman()
        measures = kappa.value, overlap.precision, overlap.recall, rho.value
        intervals = kappa.low, kappa.high, rho.low, rho.high
        yield system, first.name, second.name, len(found.summary_scores()), overlap.total, *measures, *intervals


@table(
    "between_people",
    gettext_noop("One row per system with summaries that several people read, and one for all systems."),
    {
        "system": "The system's name; empty for all together.",
        "summaries": "Summaries that several people read.",
        "sentences": "Their sentences.",
        "alpha": "Krippendorff's, per sentence.",
    }
    | INTERVAL
    | {"span_f1": "F1 on the characters that two people marked, in percent."},
    takes_analysis=True,
)
def between_people_table(analysis: Analysis) -> Iterator[Row]:
    for system, (summaries, sentences, alpha, span_f1) in between_people_by_system(analysis.readings).items():
        yield system, summaries, sentences, alpha.value, alpha.low, alpha.high, span_f1


@table(
    "judges",
    gettext_noop(
        "One row per judge and part: its report card, on the summaries that people read too. "
        "What is undefined is empty."
    ),
    {
        "rater": "The judge's name.",
        "part": "`all` and, if the books are split, `dev` and `test`. `agreed` is against the agreed readings.",
        "summaries": "Summaries that both it and people read.",
        "sentences": "Pairs of verdicts compared.",
        "flagged": "Percent of those that it flagged.",
        "people_flagged": "Percent that people flagged.",
        "kappa": "Cohen's, per sentence, from −1 to 1.",
    }
    | INTERVAL
    | {
        "auc": "The chance that it gives a marked sentence a higher probability than a clean one.",
        "auc_low": "Lower end of its interval.",
        "auc_high": "Its upper end.",
        "spearman": "Rho between its scores and people's, per summary.",
        "spearman_low": "Lower end of its interval.",
        "spearman_high": "Its upper end.",
        "books": "The books that intervals are over.",
        "gaps": "Pairs of systems that people, or the judge alone, clearly tell apart.",
        "gaps_found": "Those on which it agrees with people.",
        "people_kappa": "Between people, on the summaries that several of them and the judge read.",
        "kappa_less_people": "The judge's kappa on those summaries, less `people_kappa`.",
        "kappa_less_people_low": "Lower end of its interval.",
        "kappa_less_people_high": "Its upper end.",
        "grade": "`tracks_people`, `untested_on_systems`, `misleading`, `useless` or `too_little_data`.",
    }
    | CREDIT
    | {
        "share_found": "Its differences between systems as a percentage of people's, where theirs are clear.",
        "share_found_low": "Lower end of its interval.",
        "share_found_high": "Its upper end.",
        "out_of_date": "Whether its calibration rests on labels that have changed, or on books that are now in test.",
    },
    takes_analysis=True,
)
def judges(analysis: Analysis) -> Iterator[Row]:
    readings = analysis.readings
    cards = [("all", card) for card in analysis.report_cards]
    for part, keys in books_by_part(analysis.study).items():
        in_part = set(keys)
        cards += [(part, card) for card in report_cards([r for r in readings if r.book in in_part])]
    cards += [("agreed", card) for card in report_cards(readings, Rater.Source.AGREED) if card.summaries]
    stale = analysis.out_of_date
    for part, card in sorted(cards, key=lambda row: row[1].judge):
        yield card.judge.name, part, *_card_cells(card), card.judge.name in stale


def _card_cells(card: ReportCard) -> Row:
    counts = card.summaries, card.overlap.total, card.flagged, card.people_flagged
    agreement = *card.kappa[:3], *(card.auc or Estimate())[:3], *card.spearman[:3]
    gaps = len(card.tested_gaps), len(card.tested_gaps) - len(card.wrong_gaps)
    people, difference = Estimate(), Estimate()
    if card.among_people:
        people, difference = card.among_people.people, card.among_people.difference
    return (
        *counts,
        *agreement,
        card.books,
        *gaps,
        people.value,
        *difference[:3],
        card.grade.value,
        *card.share_found[:3],
    )
