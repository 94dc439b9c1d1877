"""Each caution as a plain sentence, with what to do about it."""

from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext_noop

from scoring.analysis.evaluation import Evaluation
from scoring.analysis.ranking import Ranking, Standing
from scoring.results.coverage_notes import caveat_of
from scoring.results.figure import Column
from scoring.results.wording import gettext as _
from scoring.results.wording import with_advice
from scoring.stats.cautions import Caution
from scoring.stats.estimate import FEWEST_BOOKS

MOST_PAIRS = 3  # that a caution names
_NAMES = {
    Caution.JUDGE_ONLY: gettext_noop("judge only"),
    Caution.OTHER_BOOKS: gettext_noop("different books"),
    Caution.NOT_RANDOM: gettext_noop("books not random"),
    Caution.SAYS_LESS: gettext_noop("says less"),
    Caution.FEW_BOOKS: gettext_noop("few books"),
    Caution.READERS_CONFOUNDED: gettext_noop("different annotators"),
    Caution.TUNED_TO_JUDGE: gettext_noop("tuned to the judge"),
    Caution.NO_FIT: gettext_noop("not adjusted"),
    Caution.OUT_OF_DATE: gettext_noop("out of date"),
}
_MEANINGS = {
    Caution.JUDGE_ONLY: gettext_noop("“{name}” means that the figure comes from a judge, not from annotators."),
    Caution.OTHER_BOOKS: gettext_noop("“{name}” means that the systems have too few books in common."),
    Caution.NOT_RANDOM: gettext_noop("“{name}” means that the books that were read are not typical of all books."),
    Caution.SAYS_LESS: gettext_noop("“{name}” means that a system writes or tells too little to be ranked."),
    Caution.FEW_BOOKS: gettext_noop("“{name}” means that too few books were read for a test."),
    Caution.READERS_CONFOUNDED: gettext_noop("“{name}” means that a difference may only show who is stricter."),
    Caution.TUNED_TO_JUDGE: gettext_noop("“{name}” means that a system was revised to answer this judge’s questions."),
    Caution.NO_FIT: gettext_noop("“{name}” means that scores could not be adjusted for each annotator’s strictness."),
    Caution.OUT_OF_DATE: gettext_noop("“{name}” means that the judge must be calibrated again."),
}


class _Text(NamedTuple):
    statement: str
    advice: str = ""


_TEXTS = {
    Caution.JUDGE_ONLY: _Text(
        gettext_noop(
            "This ranking comes from a judge alone. A judge can underestimate differences, so systems may differ "
            "even where it finds no clear difference."
        ),
        gettext_noop(
            "To be sure, have a random sample annotated, under Annotators and tasks → Assign → Random sample."
        ),
    ),
    Caution.OTHER_BOOKS: _Text(
        gettext_noop("These systems have too few books in common to be compared: {pairs}."),
        gettext_noop("Compare them on the same books. A test needs at least {fewest} books."),
    ),
    Caution.NOT_RANDOM: _Text(
        gettext_noop(
            "The annotators did not read a complete random sample, and a judge gives their books clearly different "
            "scores from the other books. The annotators’ findings apply only to the books that they read."
        ),
        gettext_noop(
            "Draw a sample under Annotators and tasks → Assign → Random sample. When it has been read, select it "
            "under random_sample in the filter of the results."
        ),
    ),
    Caution.SAYS_LESS: _Text(
        gettext_noop(
            "Not ranked: {systems}. A system is not ranked if its texts are less than a third as long as those of "
            "other systems. A very short text has little to mark, so its score is too high."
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
        gettext_noop(
            "These systems were read by different annotators, so a difference may only show who is stricter: {pairs}."
        ),
        gettext_noop("Have the same raters read some texts of each system."),
    ),
    Caution.TUNED_TO_JUDGE: _Text(
        gettext_noop(
            "These systems were revised to answer this judge’s own questions, so it may score them too high: {systems}."
        ),
        gettext_noop("Assign them for annotation, or run another judge on them."),
    ),
    Caution.NO_FIT: _Text(
        gettext_noop(
            "The statistical model that adjusts for each annotator’s strictness did not converge. These scores are "
            "simple averages, and no difference is tested."
        ),
        gettext_noop("More readings usually solve this, especially if the same raters read every system."),
    ),
    Caution.OUT_OF_DATE: _Text(
        gettext_noop("This judge’s calibration is out of date."),
        gettext_noop("Calibrate it again before you use its scores."),
    ),
}
_JUDGE_READ_UNTYPICAL_BOOKS = _Text(
    gettext_noop(
        "The judge read only some of the books for these systems, and they are clearly not typical: {systems}. "
        "Findings about them apply only to those books."
    ),
    gettext_noop("Have the judge read all books, or a random sample of them."),
)
_PEOPLE_READ_SOME = _Text(
    gettext_noop(
        "Annotators have not read enough books for every system, so a judge ranks the systems. A judge can "
        "underestimate differences, so systems may differ even where it finds no clear difference. Where annotators "
        "compared two systems, trust their result over the judge’s."
    ),
)


def names_of(cautions: Iterable[Caution]) -> str:
    """For a table's cell."""
    return ", ".join(_(_NAMES[caution]) for caution in cautions)


def cautions_column(cautions: Iterable[Caution]) -> Column:
    """It explains those that the table names."""
    named = set(cautions)
    meanings = [_(text).format(name=_(_NAMES[caution])) for caution, text in _MEANINGS.items() if caution in named]
    return Column(_("Cautions"), meaning=" ".join(meanings))


def cautions_in_table(standing: Standing) -> list[Caution]:
    """A table of standings has one rater, and says elsewhere whether it is a judge."""
    return [caution for caution in standing.cautions if caution != Caution.JUDGE_ONLY]


def cautions_of(ranking: Ranking) -> list[str]:
    sentences = []
    for caution, text in _texts_for(ranking).items():
        standings = [standing for standing in ranking.standings if caution in standing.cautions]
        if caution == Caution.SAYS_LESS:
            sentences += _on_coverage(ranking.evaluation, [standing.system for standing in standings])
            only_short = ranking.evaluation.too_short - ranking.evaluation.telling_little
            standings = [standing for standing in standings if standing.system in only_short]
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
        "Not ranked: {systems}. A system is not ranked if it tells less than half as many key events as another "
        "system. What is left out cannot be marked, so its score is too high."
    )
    text = text.format(systems=", ".join(systems))
    if short := [system for system in systems if system in evaluation.too_short]:
        also = _("The texts of {systems} are also less than a third as long as those of other systems.")
        text += f" {also.format(systems=', '.join(short))}"
    text = with_advice(text, _("The coverage charts under Errors show what is missing."))
    return [f"{text} {caveat_of(evaluation.coverage)}"]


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
