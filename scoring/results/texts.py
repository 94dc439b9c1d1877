"""What the summaries are like as texts."""

from collections.abc import Mapping

from django.utils.translation import gettext, gettext_noop

from annotation.models import Study
from scoring.analysis.measures import means_by_system
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Figure, Row, link
from scoring.results.scope import chosen_books
from scoring.results.wording import gettext as _

_NO_SUMMARIES = gettext_noop("The study has no summaries. An admin chooses its systems under Contents.")


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    summaries = study.summaries.filter(**chosen_books(study, choices, ""))
    has_summaries = summaries.exists()

    def figure(field: str, slug: str, title: str, unit: str, reading: str, empty: str) -> Figure:
        chart = DotChart(unit, shows=(0,))
        empty = empty if has_summaries else _(_NO_SUMMARIES)
        made = Figure(title, reading, [_("System"), _("Summaries"), unit], empty, chart=chart, slug=slug)
        for system, (mean, total) in means_by_system(summaries, field).items():
            measured = slug.replace("-", " ") if mean.n < total else ""
            behind = link(study, "results-summaries", system=system, **{"with": measured})
            made.rows.append(Row([system, mean.n, mean], behind, mean.n))
            chart.dots.append(Dot("", system, mean))
        return made

    length = _("Shorter summaries have fewer chances to be marked, so read scores beside this.")
    if summaries.filter(measure__tokens__isnull=False).exists():
        field, unit, meaning = "measure__tokens", _("Tokens"), _("Mean length in cl100k_base tokens.")
    else:
        field, unit, meaning = "words", _("Words"), _("Mean length in words.")
    return [
        figure(field, "length", _("Length"), unit, f"{meaning} {length}", ""),
        figure(
            "measure__repeated_trigrams",
            "repeated-trigrams",
            _("Repeated trigrams"),
            _("Percent repeated"),
            _("The share of each summary’s three-word runs that repeat earlier ones. A high one means that it loops."),
            _("The summaries are too short."),
        ),
        figure(
            "measure__novel_trigrams",
            "novel-trigrams",
            _("Novel trigrams"),
            _("Percent novel"),
            _("The share of each summary’s three-word runs that are not in its book. A low one means that it copies."),
            _(
                "This needs the books themselves. Add them under {page}, with the keys that their summaries have."
            ).format(page=gettext("Books")),
        ),
    ]
