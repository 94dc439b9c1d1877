"""Each caution as a plain sentence, with what to do about it."""

from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext_noop

from scoring.analysis.evaluation import Evaluation
from scoring.analysis.ranking import Ranking
from scoring.results.coverage_notes import caveat_of
from scoring.results.wording import gettext as _
from scoring.results.wording import with_advice
from scoring.stats.cautions import Caution
from scoring.stats.estimate import FEWEST_BOOKS

MOST_PAIRS = 3  # that a caution names
_NAMES = {
    Caution.JUDGE_ONLY: gettext_noop("judge only"),
    Caution.OTHER_BOOKS: gettext_noop("other books"),
    Caution.NOT_RANDOM: gettext_noop("books not random"),
    Caution.SAYS_LESS: gettext_noop("says less"),
    Caution.FEW_BOOKS: gettext_noop("few books"),
    Caution.READERS_CONFOUNDED: gettext_noop("other readers"),
    Caution.TUNED_TO_JUDGE: gettext_noop("tuned to the judge"),
    Caution.NO_FIT: gettext_noop("no fit"),
    Caution.OUT_OF_DATE: gettext_noop("out of date"),
}


class _Text(NamedTuple):
    statement: str
    advice: str = ""


_TEXTS = {
    Caution.JUDGE_ONLY: _Text(
        gettext_noop(
            "This ranking rests on a judge alone. A judge can shrink differences, so systems that it cannot tell "
            "apart may still differ."
        ),
        gettext_noop("To decide, draw a random sample under Assign and have people read it."),
    ),
    Caution.OTHER_BOOKS: _Text(
        gettext_noop("These systems have too few books in common to be compared: {pairs}."),
        gettext_noop("Compare them on the same books. A test needs at least {fewest}."),
    ),
    Caution.NOT_RANDOM: _Text(
        gettext_noop(
            "People did not read a complete random sample, and a judge scores their books clearly unlike the rest. "
            "Their findings hold for those books alone."
        ),
        gettext_noop(
            "Draw a random sample under Assign, and when it has been read, keep the results to it with the filter "
            "random_sample."
        ),
    ),
    Caution.SAYS_LESS: _Text(
        gettext_noop(
            "Not ranked, for being under a third of other systems’ length: {systems}. A text that says little has "
            "little to mark, so its score is too high."
        ),
        gettext_noop("Compare systems that write to a similar length."),
    ),
    Caution.FEW_BOOKS: _Text(
        gettext_noop(
            "Too few books were read to test a difference: {counts}. A test needs at least {fewest} books for each "
            "system, and finding a difference usually takes about 30."
        )
    ),
    Caution.READERS_CONFOUNDED: _Text(
        gettext_noop("These systems were read by different people, so a gap may only show who is stricter: {pairs}."),
        gettext_noop("Have the same people read some texts of each."),
    ),
    Caution.TUNED_TO_JUDGE: _Text(
        gettext_noop("This judge cannot vouch for what was revised from its own questions: {systems}."),
        gettext_noop("Have people or another judge read them."),
    ),
    Caution.NO_FIT: _Text(
        gettext_noop(
            "The model that allows for readers did not converge, so these are plain means, and no difference is tested."
        ),
        gettext_noop("More readings usually cure that, above all where the same people read every system."),
    ),
    Caution.OUT_OF_DATE: _Text(
        gettext_noop("This judge’s calibration is out of date."),
        gettext_noop("Calibrate it again before you use its scores."),
    ),
}
_JUDGE_READ_UNTYPICAL_BOOKS = _Text(
    gettext_noop(
        "The judge read only some of the books for these systems, and they are clearly not typical: {systems}. "
        "Findings about them hold for those books alone."
    ),
    gettext_noop("Have the judge read all books, or a random part."),
)
_PEOPLE_READ_SOME = _Text(
    gettext_noop(
        "People have not read every system on enough books, so a judge ranks them. A judge can shrink "
        "differences, so systems that it cannot tell apart may still differ. Where people compared two systems, "
        "their result takes precedence."
    ),
)


def names_of(cautions: Iterable[Caution]) -> str:
    """For a table's cell."""
    return ", ".join(_(_NAMES[caution]) for caution in cautions)


def cautions_of(ranking: Ranking) -> list[str]:
    sentences = []
    for caution, text in _texts_for(ranking).items():
        standings = [standing for standing in ranking.standings if caution in standing.cautions]
        if caution == Caution.SAYS_LESS:
            sentences += _on_coverage(ranking.evaluation, [standing.system for standing in standings])
            standings = [standing for standing in standings if standing.system in ranking.evaluation.too_short]
        if standings:
            systems = [standing.system for standing in standings]
            counts = ", ".join(f"{standing.system} ({standing.score.n})" for standing in standings)
            pairs = _pairs_with(ranking, caution)
            message = with_advice(_(text.statement), text.advice and _(text.advice))
            sentences.append(
                message.format(systems=", ".join(systems), counts=counts, pairs=pairs, fewest=FEWEST_BOOKS)
            )
    return sentences


def _on_coverage(evaluation: Evaluation, saying_less: list[str]) -> list[str]:
    systems = [system for system in saying_less if system in evaluation.telling_little]
    if not (systems and evaluation.coverage):
        return []
    text = _(
        "Not ranked, for telling under half as many key events as another system: {systems}. What is left out "
        "cannot be marked, so the score is too high."
    )
    text = with_advice(text, _("The Coverage tab shows what is missing."))
    return [f"{text.format(systems=', '.join(systems))} {caveat_of(evaluation.coverage)}"]


def _texts_for(ranking: Ranking) -> dict[Caution, _Text]:
    texts = dict(_TEXTS)
    if ranking.basis.is_judge:
        texts[Caution.NOT_RANDOM] = _JUDGE_READ_UNTYPICAL_BOOKS
    if ranking.by_people:
        texts[Caution.JUDGE_ONLY] = _PEOPLE_READ_SOME
    return texts


def _pairs_with(ranking: Ranking, caution: Caution) -> str:
    pairs = [pair for pair, cautions in ranking.pair_cautions.items() if caution in cautions]
    named = [_("{first} and {second}").format(first=first, second=second) for first, second in pairs[:MOST_PAIRS]]
    if len(pairs) > MOST_PAIRS:
        named.append(_("and {count:,} more").format(count=len(pairs) - MOST_PAIRS))
    return "; ".join(named)
