"""What the summaries are like as texts."""

from collections.abc import Mapping

from annotation.models import Study
from scoring.analysis.measures import means_by_system
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Figure, Row, link
from scoring.results.scope import chosen_books
from scoring.results.wording import gettext as _


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    summaries = study.summaries.filter(**chosen_books(study, choices, ""))
    empty = _("The study has no summaries yet, so ask an admin to add systems under Set up → Contents.")

    def figure(field: str, slug: str, title: str, unit: str, reading: str, why_fewer: str = "") -> Figure:
        chart = DotChart(unit, shows=(0,))
        made = Figure(title, reading, [_("System"), _("Summaries"), unit], empty, chart=chart, slug=slug)
        made.is_folded = slug != "length"
        means = means_by_system(summaries, field)
        if why_fewer and any(mean.n < total for mean, total in means.values()):
            made.reading += f" {why_fewer}"
        for system, (mean, total) in means.items():
            measured = slug.replace("-", " ") if mean.n < total else ""
            behind = link(study, "results-summaries", system=system, **{"with": measured})
            made.rows.append(Row([system, mean.n, mean], behind, mean.n))
            chart.dots.append(Dot("", system, mean))
        return made

    length = _("Shorter summaries have fewer chances to be marked, so keep length in mind when you compare scores.")
    if summaries.filter(measure__tokens__isnull=False).exists():
        field, unit, meaning = (
            "measure__tokens",
            _("Tokens"),
            _("Mean length in cl100k_base tokens, which are words or parts of words."),
        )
    else:
        field, unit, meaning = "words", _("Words"), _("Mean length in words.")
    too_short = _(
        "Summaries with fewer than three words are not counted. In a language without spaces, all the text between "
        "two punctuation marks counts as one word."
    )
    no_book = _("Summaries are also not counted if the text of their book is missing.")
    return [
        figure(field, "length", _("Length"), unit, f"{meaning} {length}"),
        figure(
            "measure__repeated_trigrams",
            "repeated-trigrams",
            _("Repeated trigrams"),
            _("Percent repeated"),
            _(
                "A trigram is three words in a row. This is the percentage of each summary’s trigrams that repeat an "
                "earlier one. A high value means that the summary repeats itself."
            ),
            too_short,
        ),
        figure(
            "measure__novel_trigrams",
            "novel-trigrams",
            _("Novel trigrams"),
            _("Percent novel"),
            _(
                "A trigram is three words in a row. This is the percentage of each summary’s trigrams that are not in "
                "its book. A low value means that the summary copies from the book."
            ),
            f"{too_short} {no_book}",
        ),
    ]
