"""A judge's report card in words: two findings, and the details below them."""

from django.utils.translation import pgettext

from scoring.analysis.gaps import Gap, clear_gaps
from scoring.analysis.readings import RaterKey
from scoring.analysis.report_cards import AmongPeople, Duel, ReportCard
from scoring.results.figure import Answer, JudgeFinding, has_no_width
from scoring.results.languages import in_language
from scoring.results.wording import gettext as _
from scoring.results.wording import ngettext
from scoring.stats.estimate import FEWEST_BOOKS, Estimate

STRONG = 0.6
GAPS_IN_WORDS = 2


def findings_of(card: ReportCard) -> list[JudgeFinding]:
    """Neither alone is a test of a judge, so they are never joined into one grade."""
    return [_on_sentences(card), _on_differences(card)]


def details_of(card: ReportCard, pairs: list[Duel]) -> list[Answer]:
    answers = [_as_many(card), _same_order(card)]
    if against := [_duel_in_words(card.judge, duel) for duel in pairs if card.judge in (duel.first, duel.second)]:
        answers.append(Answer(_("Against other judges, on the sentences that both read"), " ".join(against)))
    return answers


def _on_sentences(card: ReportCard) -> JudgeFinding:
    kappa = _describe(card.kappa)
    if card.kappa.low is None:
        claim = _("It is too early to tell whether this judge marks the same sentences as annotators.")
        needed = _(
            "This needs {fewest} books and some annotations. So far its kappa is {kappa}, where 0 is chance and 1 is "
            "perfect agreement."
        )
        return JudgeFinding(claim, needed.format(fewest=FEWEST_BOOKS, kappa=kappa))
    if card.is_at_chance:
        claim = _("This judge agrees with annotators no better than chance on which sentences to mark: kappa {kappa}.")
    else:
        claim = _("This judge’s agreement with annotators on which sentences to mark is kappa {kappa}.")
    scale = _("This uses the {books:,} books that both read. Kappa is 0 at chance and 1 at full agreement.")
    scale = scale.format(books=card.books)
    return JudgeFinding(claim.format(kappa=kappa), f"{scale} {_beside_people(card.among_people)}", card.is_at_chance)


def _beside_people(among_people: AmongPeople | None) -> str:
    if among_people is None:
        return _(
            "How well annotators agree with each other is not known, as none of these summaries was annotated twice."
        )
    summaries, people, judge, difference = among_people
    figures = ngettext(
        "On the {count:,} summary that several annotators read, their kappa with each other is {people}, "
        "and their kappa with the judge is {judge}.",
        "On the {count:,} summaries that several annotators read, their kappa with each other is {people}, "
        "and their kappa with the judge is {judge}.",
        summaries,
    ).format(count=summaries, people=people.describe(2), judge=judge.describe(2))
    if difference.low is None:
        return figures
    if not difference.is_clear_of_zero:
        verdict = _("These two kappas are not clearly different.")
    elif (difference.value or 0) > 0:
        verdict = _("The judge’s agreement is clearly higher.")
    else:
        verdict = _("The judge’s agreement is clearly lower.")
    return f"{figures} {verdict}"


def _on_differences(card: ReportCard) -> JudgeFinding:
    untested = _("It is not known whether this judge finds the same differences between systems as annotators.")
    if not card.gaps:
        return JudgeFinding(untested, _("This needs two systems that annotators and the judge have both read."))
    examples = [_gap_in_words(gap) for gap in (card.wrong_gaps or card.tested_gaps)[:GAPS_IN_WORDS]]
    clear = len(clear_gaps(card.gaps))
    constant = [gap for gap in card.gaps if gap.is_constant]
    if constant and not clear:
        claim = _("This judge cannot be graded on the differences between systems.")
        reason = _("The annotators’ difference is the same on every book, so it has no interval to test the judge by.")
        examples = [_gap_in_words(gap) for gap in constant[:GAPS_IN_WORDS]]
        return JudgeFinding(claim, " ".join([*examples, reason]), card.misses_gaps)
    if not clear:
        reason = _("Annotators find no clear difference on the books that the judge read too.")
        return JudgeFinding(untested, " ".join([reason, *examples]), card.misses_gaps)
    claim = ngettext(
        "This judge finds {share} percent of the difference that annotators find between systems.",
        "This judge finds {share} percent of the differences that annotators find between systems.",
        clear,
    ).format(share=card.share_found.describe(0))
    if len(card.tested_gaps) > 1:
        right = len(card.tested_gaps) - len(card.wrong_gaps)
        tally = _("Of {total} pairs of systems, it gets {right} about right.")
        examples.insert(0, tally.format(right=right, total=len(card.tested_gaps)))
    if card.share_found.low is None:
        examples.append(_("The annotators’ difference is too uncertain to give this percentage an interval."))
    return JudgeFinding(claim, " ".join(examples), card.misses_gaps)


def _gap_in_words(gap: Gap) -> str:
    text = _("Annotators put {ahead} {people} points above {behind}. The judge’s difference is {judge}.")
    behind = in_language(gap.behind, gap.language)
    return text.format(ahead=gap.ahead, behind=behind, people=gap.people.describe(), judge=gap.judge.describe())


def _as_many(card: ReportCard) -> Answer:
    word = _("The numbers are not clearly different.")
    if card.excess.low is None:
        word = _("Too few books to tell.")
    elif card.excess.low > 0:
        word = pgettext("as many as people?", "More.")
    elif card.excess.is_clear_of_zero:
        word = pgettext("as many as people?", "Fewer.")
    text = _("The judge marks {flagged:.1f}% and annotators mark {by_people:.1f}%: a difference of {difference}.")
    shares = text.format(flagged=card.flagged, by_people=card.people_flagged, difference=card.excess.describe())
    return Answer(_("Does it mark as many sentences as annotators?"), f"{word} {shares}")


def _same_order(card: ReportCard) -> Answer:
    rho = card.spearman
    word = _("Not clearly.")
    if rho.value is None:
        word = _("This is not known: there are too few summaries, or their scores are all the same.")
    elif rho.is_clear_of_zero and rho.value > 0:
        word = _("Mostly.") if rho.value >= STRONG else _("In part.")
    elif rho.is_clear_of_zero:
        word = _("No, it reverses their order.") if rho.value <= -STRONG else _("No.")
    correlation = _("Spearman’s correlation is {rho}, where 1 is the same order and 0 is unrelated.")
    figures = [] if rho.value is None else [correlation.format(rho=_describe(rho))]
    if has_no_width(rho):
        figures.append(_("The scores vary too little between books to give it an interval."))
    return Answer(_("Does it put summaries in the same order as annotators?"), " ".join([word, *figures]))


def _describe(agreement: Estimate) -> str:
    shown = Estimate(agreement.value) if has_no_width(agreement) else agreement
    return shown.describe(2)


def _duel_in_words(judge: RaterKey, duel: Duel) -> str:
    is_first = judge == duel.first
    other = duel.second.name if is_first else duel.first.name
    if not duel.difference.is_clear_of_zero:
        return _("Not clearly different from {other}.").format(other=other)
    text = (
        _("Ahead of {other} by {difference} in kappa.") if is_first else _("Behind {other} by {difference} in kappa.")
    )
    return text.format(other=other, difference=duel.difference.describe(2))
