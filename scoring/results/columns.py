"""The statistics that several tables have, each with its one-line explanation."""

from scoring.results.figure import Column
from scoring.results.wording import gettext as _


def kappa() -> Column:
    return Column(_("Kappa"), 2, _("How well two raters agree on which sentences to mark. 0 is chance, 1 is perfect."))


def spearman() -> Column:
    meaning = _("Whether two raters’ scores put the summaries in the same order. 1 is the same order, 0 is unrelated.")
    return Column(_("Spearman"), 2, meaning)


def auc() -> Column:
    meaning = _("How well the judge’s probabilities separate marked from clean sentences. 0.5 is chance, 1 is perfect.")
    return Column("AUC", 2, meaning)


def percent_flagged() -> Column:
    return Column(_("Percent flagged"), 1, _("The percentage of sentences that the judge marked."))


def disagreements() -> Column:
    return Column(_("Disagreements"), 0, _("The number of sentences that one rater marked and the other did not."))


def precision() -> Column:
    meaning = _("The percentage of verdicts in which a validator agreed, fully or partly. Higher is better.")
    return Column(_("Precision"), 1, meaning)


def coverage() -> Column:
    meaning = _("The percentage of each book’s key events that the system tells, on average. Higher is better.")
    return Column(_("Coverage"), 1, meaning)


def readings() -> Column:
    return Column(_("Readings"), 0, _("One reading is one rater’s pass over one summary."))


def score(*, is_weighted: bool = False) -> Column:
    if is_weighted:
        meaning = _("The errors in each text, weighted by severity and counted down from 0. 0 is best.")
        return Column(_("Score (weighted errors)"), 2, meaning)
    return Column(_("Score"), 1, _("The percentage of sentences with no annotation. Higher is better."))


def percent_score(*, beside_weighted: bool) -> Column:
    """A study with weights has two scales, so each is named."""
    return score()._replace(label=_("Score (percent)")) if beside_weighted else score()


def p_values() -> list[Column]:
    plain = _("How likely a difference this large is if the systems are equally good. Lower is stronger evidence.")
    adjusted = _("The p-value, corrected for testing several pairs (Holm). Below 0.05, the difference is called clear.")
    return [Column("p", 3, plain), Column(_("Adjusted p"), 3, adjusted)]
