"""How far the labels can be trusted: agreement between people, precision, and each judge against people."""

from collections import Counter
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
from scoring.stats.estimate import FEWEST_BOOKS

_MISTAKES = {
    Finding.SHRUNK: " The judge therefore finds less than half of this difference.",
    Finding.REVERSED: " The judge therefore reverses this difference.",
    Finding.EXAGGERATED: " The judge therefore more than doubles this difference.",
    Finding.INVENTED: " The judge therefore finds a difference that the annotators do not.",
}


def reliability(scope: Scope) -> Iterator[Block]:
    yield " ".join([*_agreement(scope), *_precision(scope)])
    by_source = precision_page.figures(scope.study, scope.choices)[0]
    caption = (
        "Precision is the percentage of verdicts that fully or partly agree with the annotation. Strict precision "
        "counts only full agreement. Higher is better."
    )
    yield replace(by_source, reading=caption)

    raters = {reading.rater for reading in scope.readings}
    cards = [card for card in scope.analysis.report_cards if card.judge in raters]
    for card in cards:
        yield " ".join(_against_people(scope, card))
    table = judges.cards_figure(scope.study, cards, [])
    sentences = [f"Each judge is compared with the annotators on the {scope.texts} that both read."]
    sentences += [f"{term}: {meaning}" for term, meaning in table.meanings]
    yield replace(table, title="Judges compared with annotators", reading=" ".join(sentences))


def _agreement(scope: Scope) -> Iterator[str]:
    if not scope.by_people:
        return
    shared, _sentences, alpha, _span_f1 = between_people(scope.by_people)
    if not shared:
        yield f"No {scope.text} was read by two annotators, so we did not measure agreement between annotators."
        return
    value = "undefined" if alpha.value is None else with_interval(alpha, 2)
    yield (
        f"On the {scope.count_texts(shared)} that several annotators read, their agreement on which sentences to mark "
        f"(Krippendorff’s alpha) was {value}. On this scale, 0 is chance and 1 is perfect agreement."
    )
    readers = Counter((reading.book, reading.system) for reading in scope.by_people)
    books = {book for (book, _system), count in readers.items() if count > 1}
    if alpha.value is not None and len(books) < FEWEST_BOOKS:
        yield f"This value is based on only {scope.count_sources(len(books))}, which is too few to rely on."


def _precision(scope: Scope) -> Iterator[str]:
    verdicts = [verdict for verdict in shown_validations(scope.study, scope.choices) if verdict.group == PEOPLE]
    if verdicts:
        yield f"The annotators’ precision was {with_interval(precision(verdicts), unit='%')}."


def _against_people(scope: Scope, card: ReportCard) -> Iterator[str]:
    if not card.summaries:
        yield (
            f"No {scope.text} was read by both the judge {card.judge.name} and the annotators, so we could not "
            "compare them."
        )
        return
    yield (
        f"On the {scope.count_texts(card.summaries)} that the annotators also read, the judge {card.judge.name} "
        f"marked {card.flagged:.1f}% of the sentences, and the annotators marked {card.people_flagged:.1f}%."
    )
    if card.kappa.value is not None:
        yield f"Their agreement on sentences (Cohen’s kappa) was {with_interval(card.kappa, 2)}."
    if card.spearman.value is not None:
        yield f"The rank correlation of their scores (Spearman’s rho) was {with_interval(card.spearman, 2)}."
    clear = clear_gaps(card.gaps)
    if len(clear) > 1:
        found = sum(gap.finding in (Finding.FOUND, Finding.EXAGGERATED) for gap in clear)
        yield (
            f"The annotators’ confidence interval excluded zero for {len(clear):,} differences between systems. For "
            f"{found:,} of these, the judge’s difference had the same sign and at least half the size."
        )
    for gap in (card.wrong_gaps or card.tested_gaps)[:1]:
        yield _on_gap(scope, gap)


def _on_gap(scope: Scope, gap: Gap) -> str:
    digits = 2 if scope.protocol.weights else 1
    pair = in_language(f"{gap.ahead} over {gap.behind}", gap.language)
    return (
        f"On the {scope.count_sources(gap.people.n)} that both read, the lead of {pair} was "
        f"{with_interval(gap.people, digits)} according to the annotators and {with_interval(gap.judge, digits)} "
        f"according to the judge.{_MISTAKES.get(gap.finding, '')}"
    )
