"""The same systems in studies of other protocols: a coherent summary can be false."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from django.urls import reverse

from annotation.models import Study
from annotation.protocols import in_readers_language
from scoring.analysis.readings import PEOPLE, RaterKey
from scoring.analysis.study_evaluation import evaluate
from scoring.results.caching import remembered
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Figure, Row, label_of
from scoring.results.languages import in_language
from scoring.results.scope import chosen_systems, shown_readings
from scoring.results.wording import gettext as _
from scoring.stats.estimate import Estimate


def figures(study: Study, choices: Mapping[str, str]) -> list[Figure]:
    """None, unless some system has a score here and under another protocol."""
    systems = chosen_systems(study, choices, "").get("system__in", study.systems.all())
    sharing = Study.objects.filter(systems__in=systems).distinct().order_by("pk")
    others = [other for other in sharing if other.protocol.name != study.protocol.name]
    if not others:
        return []
    scores = {one: remembered(one, "scores", partial(_scores, one)) for one in [study, *others]}
    figure = Figure(
        _("Across studies"),
        _(
            "Each study’s score for the same systems, over all of its own books. They measure different things, so "
            "compare systems within a score, not one score with another."
        ),
        [_("System"), _("Study"), _("Protocol"), _("Rater"), _("Summaries"), _("Score")],
        "",
        chart=DotChart(_("Percent of sentences with no mark")),
        slug="across-studies",
    )
    for system in systems.values_list("name", flat=True):
        if system not in scores[study] or not any(system in scores[other] for other in others):
            continue
        for one, by_system in scores.items():
            for (rater, language), score in by_system.get(system, {}).items():
                name = in_language(in_readers_language(one.protocol.name), language)
                page = reverse("results", args=[one.slug], query={"systems": system})
                figure.rows.append(Row([system, one.name, name, label_of(rater), score.n, score], page))
                figure.plot(Dot(f"{system}: {name}", label_of(rater), score, rater == PEOPLE))
    return [figure] if figure.rows else []


def _scores(study: Study) -> dict[str, dict[tuple[RaterKey, str], Estimate]]:
    """By system, and then by rater and language. Severity is left aside, so that all studies share a scale."""
    readings = [replace(reading, weights=None) for reading in shown_readings(study, {}, with_types=False)]
    evaluations = evaluate(study, readings)
    found: dict[str, dict[tuple[RaterKey, str], Estimate]] = defaultdict(dict)
    for evaluation in evaluations:
        language = evaluation.language_to_name
        for system, rater in evaluation.groups:
            found[system][rater, language] = evaluation.score(rater, system)
    return dict(found)
