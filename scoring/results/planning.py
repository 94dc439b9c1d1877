"""Before a study: how many books and hours it takes to detect a difference."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from annotation.assignment.pace import own_minutes, usual_minutes
from annotation.models import Study, Task
from scoring.analysis.differences import books_to_detect, peoples_spread
from scoring.analysis.readings import PEOPLE, group
from scoring.results.figure import Column, Figure, Row
from scoring.results.scope import chosen_systems, shown_readings
from scoring.stats.estimate import ALPHA, POWER
from summarization.errors import Refused

RELEASE_SPREAD = 13.0  # of people's per-book differences between the release's two annotated systems, in points
USUAL_POINTS = (2.0, 3.0, 5.0, 7.0, 10.0, 15.0)


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    groups = group(shown_readings(study, choices, with_types=False, rater__source=PEOPLE.source))
    own_spread, own_pace = peoples_spread(groups), own_minutes(study, Task.Kind.ANNOTATE)
    spread, minutes = own_spread or RELEASE_SPREAD, own_pace or usual_minutes(study)
    systems = max(2, chosen_systems(study, choices, "").get("system__in", study.systems).count())
    columns: list[Column | str] = [_("Difference in points"), _("Books, for two systems"), _("Hours, for two")]
    if systems > 2:
        columns += [
            _("Books, for all {systems}").format(systems=systems),
            _("Hours, for all {systems}").format(systems=systems),
        ]
    aim = _(
        "To detect a true difference in people’s scores with {power:.0%} power at the {level:.0%} level, with one "
        "reading of each summary."
    )
    basis = _basis(is_own_spread=bool(own_spread), is_own_pace=bool(own_pace))
    notes = [
        aim.format(power=POWER, level=ALPHA),
        basis.format(spread=spread, minutes=minutes),
        _("With more systems, every pair is tested and corrected for. Validation comes on top."),
    ]
    figure = Figure(_("How many books it takes"), " ".join(notes), columns, "", slug="books-needed")
    for points in sorted({*USUAL_POINTS, *_asked(choices)}):
        row = Row([f"{points:g}"])
        for count in sorted({2, systems}):
            books = books_to_detect(points, spread, count)
            row.values.extend([books, books * count * minutes / 60])
        figure.rows.append(row)
    return [figure]


def _asked(choices: Mapping[str, str]) -> list[float]:
    if not choices.get("points"):
        return []
    try:
        points = float(choices["points"].replace(",", "."))
    except ValueError:
        points = 0
    if not 0.1 <= points <= 100:
        raise Refused(_("Give a difference from 0.1 to 100 points."))
    return [points]


def _basis(*, is_own_spread: bool, is_own_pace: bool) -> str:
    if is_own_spread and is_own_pace:
        return _(
            "It takes a spread of {spread:.1f} points between a book’s two scores, from this study, and {minutes:.1f} "
            "minutes a summary, from this study."
        )
    if is_own_spread:
        return _(
            "It takes a spread of {spread:.1f} points between a book’s two scores, from this study, and {minutes:.1f} "
            "minutes a summary, from the BooookScore paper’s pace for texts of this length."
        )
    if is_own_pace:
        return _(
            "It takes a spread of {spread:.1f} points between a book’s two scores, from the BooookScore release, and "
            "{minutes:.1f} minutes a summary, from this study."
        )
    return _(
        "It takes a spread of {spread:.1f} points between a book’s two scores, from the BooookScore release, and "
        "{minutes:.1f} minutes a summary, from the BooookScore paper’s pace for texts of this length."
    )
