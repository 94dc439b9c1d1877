"""Agreement between two people, and between two judges."""

from collections import Counter

from django.utils.translation import pgettext

from annotation.models import Study
from scoring.analysis.agreement import pool_systems, rater_pairs
from scoring.analysis.readings import Reading
from scoring.results import columns
from scoring.results.figure import Column, Figure, Row, Value, link
from scoring.results.wording import gettext as _

MOST_PEOPLE = 30


def of_people(study: Study, readings: list[Reading]) -> Figure:
    by_people = [reading for reading in readings if reading.rater.is_person]
    readers = Counter(reading.summary for reading in by_people)
    shared = Counter(reading.rater for reading in by_people if readers[reading.summary] > 1)
    people = sorted(rater for rater, _count in shared.most_common(MOST_PEOPLE))
    comparisons = pool_systems(rater_pairs(reading for reading in by_people if reading.rater in people))
    notes = [
        _(
            "Each number is the kappa of two annotators on the summaries that both read: 0 is chance, 1 is perfect "
            "agreement. A row of low numbers shows an annotator who marks differently from the others."
        )
    ]
    if len(shared) > MOST_PEOPLE:
        most = _("Only the {count} annotators with the most shared summaries are shown. The agreement export has all.")
        notes.append(most.format(count=MOST_PEOPLE))
    figure = Figure(
        _("Each pair of annotators"),
        " ".join(notes),
        [_("Annotator"), _("Shared summaries"), *(Column(rater.name, 2) for rater in people)],
        "",
        slug="pairs-of-people",
        is_folded=True,
    )
    for rater in people:
        found = (comparisons.get((min(rater, other), max(rater, other))) for other in people)
        kappas: list[Value] = [comparison.overlap().kappa if comparison else "" for comparison in found]
        behind = link(study, "results-summaries", rater=rater.name, **{"with": "several people"})
        figure.rows.append(Row([rater.name, shared[rater], *kappas], behind, shared[rater]))
    return figure


def of_judges(study: Study, readings: list[Reading]) -> Figure:
    figure = Figure(
        _("Agreement between judges"),
        _("This uses all summaries that both judges read. Two judges can agree and both be wrong."),
        [
            _("Judge"),
            pgettext("the other judge", "And"),
            _("Summaries"),
            columns.kappa(),
            columns.spearman(),
            columns.disagreements(),
        ],
        "",
        slug="agreement-between-judges",
        is_folded=True,
    )
    by_system = rater_pairs(reading for reading in readings if reading.rater.is_judge)
    for (first, second), comparison in sorted(pool_systems(by_system).items()):
        count = len(comparison.disagreements())
        values: list[Value] = [first.name, second.name, len(comparison.pairs)]
        values += [comparison.kappa(), comparison.spearman(), count]
        behind = link(study, "results-disagreements", rater=first.name, judge=second.name)
        figure.rows.append(Row(values, behind, count))
    return figure
