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
        "One row per system, rater and scoring rule, with mean scores that are not adjusted for who read what. For "
        "coherence, a judge's score by `sentences` is BooookScore."
    ),
    SYSTEM
    | GROUP
    | {
        "rule": (
            "`sentences`: the share of sentences that overlap no annotation. `annotations`: 1 − annotations / "
            "sentences."
        ),
        "summaries": "The number of summaries that the score is averaged over.",
        "score": "The mean score, from 0 to 100. Higher is better.",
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
        "count": "The number of annotations of this type.",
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
    gettext_noop("One row per rater, with how often validators agreed with their annotations."),
    GROUP
    | {
        "verdicts": "Verdicts on this rater's annotations.",
        "precision": (
            "The percentage of verdicts that fully or partly agree, as in the BooookScore paper. Higher is better."
        ),
        "strict": "The percentage of verdicts that fully agree.",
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
    gettext_noop("One row per system and pair of raters who read the same summaries. Undefined values are empty."),
    SYSTEM
    | {
        "rater_a": "The reference: `humans` or one rater.",
        "rater_b": "The rater who is compared with the reference.",
        "summaries": "Summaries that both read.",
        "sentences": "The number of pairs of sentence verdicts that were compared.",
        "kappa": "Cohen's kappa: agreement on which sentences are marked, from −1 to 1. 0 is chance and 1 is perfect.",
        "precision": "Of the sentences that `rater_b` marked, the percentage that `rater_a` also marked.",
        "recall": "Of the sentences that `rater_a` marked, the percentage that `rater_b` also marked.",
        "spearman": "Spearman's rho: how similarly their scores order the summaries, from −1 to 1. Higher is better.",
    }
    | CREDIT
    | {
        "low": "The lower end of kappa's 95% confidence interval; empty if there is too little data.",
        "high": "The upper end of that interval.",
        "spearman_low": "The lower end of rho's interval.",
        "spearman_high": "The upper end of that interval.",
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
    gettext_noop(
        "Agreement between annotators: one row per system with summaries that several annotators read, and one row "
        "for all systems."
    ),
    {
        "system": "The system's name; empty for all together.",
        "summaries": "Summaries that several annotators read.",
        "sentences": "The number of sentences in those summaries.",
        "alpha": "Krippendorff's alpha: agreement on which sentences are marked. 0 is chance and 1 is perfect.",
    }
    | INTERVAL
    | {"span_f1": "The overlap (F1) of the characters that two annotators marked, in percent. Higher is better."},
    takes_analysis=True,
)
def between_people_table(analysis: Analysis) -> Iterator[Row]:
    for system, (summaries, sentences, alpha, span_f1) in between_people_by_system(analysis.readings).items():
        yield system, summaries, sentences, alpha.value, alpha.low, alpha.high, span_f1


@table(
    "judges",
    gettext_noop(
        "One row per judge and part, comparing the judge with the annotators on the summaries that both read. "
        "Undefined values are empty."
    ),
    {
        "rater": "The judge's name.",
        "part": (
            "`all` and, if the books are split, `dev` and `test`. `agreed` compares the judge with the adjudicated "
            "readings."
        ),
        "summaries": "Summaries that both the judge and the annotators read.",
        "sentences": "The number of pairs of sentence verdicts that were compared.",
        "flagged": "The percentage of those sentences that the judge marked.",
        "people_flagged": "The percentage that the annotators marked.",
        "kappa": "Cohen's kappa: agreement on which sentences are marked, from −1 to 1. 0 is chance and 1 is perfect.",
    }
    | INTERVAL
    | {
        "auc": (
            "The chance that the judge gives a higher probability to a sentence that annotators marked than to one "
            "that they did not. 0.5 is chance and 1 is perfect."
        ),
        "auc_low": "The lower end of its interval.",
        "auc_high": "The upper end of that interval.",
        "spearman": (
            "Spearman's rho: how similarly the judge and the annotators order the summaries, from −1 to 1. Higher is "
            "better."
        ),
        "spearman_low": "The lower end of its interval.",
        "spearman_high": "The upper end of that interval.",
        "books": "The number of books that the intervals are based on.",
        "gaps": (
            "The number of pairs of systems that differ clearly according to the annotators, or to the judge alone."
        ),
        "gaps_found": "The number of those pairs on which the judge agrees with the annotators.",
        "people_kappa": "Kappa between annotators, on the summaries that several of them and the judge read.",
        "kappa_less_people": "The judge's kappa on those summaries, minus `people_kappa`.",
        "kappa_less_people_low": "The lower end of its interval.",
        "kappa_less_people_high": "The upper end of that interval.",
        "grade": "`tracks_people`, `untested_on_systems`, `misleading`, `useless` or `too_little_data`.",
    }
    | CREDIT
    | {
        "share_found": (
            "The judge's differences between systems, as a percentage of the clear differences that annotators found. "
            "100 is a perfect match."
        ),
        "share_found_low": "The lower end of its interval.",
        "share_found_high": "The upper end of that interval.",
        "out_of_date": (
            "Whether the judge was calibrated on annotations that have since changed, or on books that are now in the "
            "test part."
        ),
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
