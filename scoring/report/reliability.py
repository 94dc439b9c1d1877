"""How far the labels can be trusted: agreement between people, precision, and each judge against people."""

from collections.abc import Iterator
from dataclasses import replace

from scoring.analysis.agreement import between_people
from scoring.analysis.gaps import Finding, Gap, clear_gaps
from scoring.analysis.precision import precision
from scoring.analysis.readings import PEOPLE
from scoring.analysis.report_cards import ReportCard
from scoring.report.phrases import with_interval
from scoring.report.scope import Scope
from scoring.report.writing import Block
from scoring.results import judges
from scoring.results import precision as precision_page
from scoring.results.languages import in_language
from scoring.results.scope import shown_validations

_MISTAKES = {
    Finding.SHRUNK: " The judge thus shrinks this difference to under half.",
    Finding.REVERSED: " The judge thus reverses this difference.",
    Finding.EXAGGERATED: " The judge thus more than doubles this difference.",
    Finding.INVENTED: " The judge thus finds a difference that people do not.",
}


def reliability(scope: Scope) -> Iterator[Block]:
    yield " ".join([*_agreement(scope), *_precision(scope)])
    by_source = precision_page.figures(scope.study, scope.choices)[0]
    caption = "Precision counts a partial agreement as upheld, and strict precision does not. Both are percentages."
    yield replace(by_source, reading=caption)

    raters = {reading.rater for reading in scope.readings}
    cards = [card for card in scope.analysis.report_cards if card.judge in raters]
    for card in cards:
        yield " ".join(_against_people(scope, card))
    caption = f"Each judge on the {scope.texts} that people read too. Agreement is over sentences."
    if any(card.share_found.value is not None for card in cards):
        caption += " The last column is the judge’s differences between systems, in percent of people’s clear ones."
    yield replace(judges.cards_figure(scope.study, cards, []), title="Judges against people", reading=caption)


def _agreement(scope: Scope) -> Iterator[str]:
    if not scope.by_people:
        return
    shared, _sentences, alpha, _span_f1 = between_people(scope.by_people)
    if not shared:
        yield f"No {scope.text} has readings by two people, so we did not measure agreement between annotators."
        return
    value = "undefined" if alpha.value is None else with_interval(alpha, 2)
    yield (
        f"On the {scope.count_texts(shared)} that several people read, their agreement on which sentences to mark "
        f"(Krippendorff’s alpha) was {value}."
    )


def _precision(scope: Scope) -> Iterator[str]:
    verdicts = [verdict for verdict in shown_validations(scope.study, scope.choices) if verdict.group == PEOPLE]
    if verdicts:
        yield f"The precision of people’s marks was {with_interval(precision(verdicts), unit='%')}."


def _against_people(scope: Scope, card: ReportCard) -> Iterator[str]:
    if not card.summaries:
        yield f"The judge {card.judge.name} shares no {scope.text} with people here, so we could not compare them."
        return
    yield (
        f"On the {scope.count_texts(card.summaries)} that people read too, the judge {card.judge.name} flagged "
        f"{card.flagged:.1f}% of the sentences, and people flagged {card.people_flagged:.1f}%."
    )
    if card.kappa.value is not None:
        yield f"Their agreement on sentences (Cohen’s kappa) was {with_interval(card.kappa, 2)}."
    if card.spearman.value is not None:
        yield f"The rank correlation of their scores (Spearman’s rho) was {with_interval(card.spearman, 2)}."
    clear = clear_gaps(card.gaps)
    if len(clear) > 1:
        found = sum(gap.finding in (Finding.FOUND, Finding.EXAGGERATED) for gap in clear)
        yield (
            f"People’s confidence interval excluded zero for {len(clear):,} differences between systems. For {found:,} "
            "of these, the judge’s difference had the same sign and at least half the size."
        )
    for gap in (card.wrong_gaps or card.tested_gaps)[:1]:
        yield _on_gap(scope, gap)


def _on_gap(scope: Scope, gap: Gap) -> str:
    digits = 2 if scope.protocol.weights else 1
    pair = in_language(f"{gap.ahead} over {gap.behind}", gap.language)
    return (
        f"On the {scope.count_sources(gap.people.n)} that both read, the lead of {pair} was "
        f"{with_interval(gap.people, digits)} by people and {with_interval(gap.judge, digits)} by the judge."
        f"{_MISTAKES.get(gap.finding, '')}"
    )
