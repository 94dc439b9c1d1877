"""The same systems in studies of other protocols: a coherent summary can be false."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef
from django.urls import reverse

from annotation.models import Study
from annotation.models.studies import studies_of
from annotation.protocols import in_readers_language
from scoring.analysis.readings import PEOPLE, RaterKey
from scoring.analysis.study_evaluation import evaluate
from scoring.results import columns
from scoring.results.caching import Request
from scoring.results.charts import Dot, DotChart
from scoring.results.figure import Figure, Row, label_of
from scoring.results.languages import in_language
from scoring.results.scope import chosen_systems, shown_readings
from scoring.results.wording import gettext as _
from scoring.results.wording import words_of
from scoring.stats.estimate import Estimate
from summarization.common.access import RESEARCH, Person

Scores = dict[str, dict[tuple[RaterKey, str], Estimate]]  # by system, and then by rater and language


@dataclass(frozen=True)
class ScoresRequest(Request[Scores]):
    def work_out(self, study: Study) -> Scores:
        """Severity is left aside, so that all studies share a scale."""
        readings = [replace(reading, weights=None) for reading in shown_readings(study, {}, with_types=False)]
        found: Scores = defaultdict(dict)
        for evaluation in evaluate(study, readings):
            language = evaluation.language_to_name
            for system, rater in evaluation.groups:
                found[system][rater, language] = evaluation.score(rater, system)
        return dict(found)


def figures(
    study: Study, choices: Mapping[str, str], reader: Person, get: Callable[[ScoresRequest], Scores | None]
) -> list[Figure]:
    """None, unless some system has a score here and under another protocol.

    Which studies the reader may see is asked anew each time, so only each study's own scores are kept.
    """
    systems = chosen_systems(study, choices, "").get("system__in", study.systems.all())
    namesakes = studies_of(reader, RESEARCH).filter(systems__name__in=systems.values("name")).distinct()
    of_other_protocols = [other for other in namesakes.order_by("pk") if other.protocol.name != study.protocol.name]
    shared = {other: _systems_in_common(study, other) for other in of_other_protocols}
    others = [other for other in shared if shared[other]]
    if not others:
        return []
    scores = {one: get(ScoresRequest(one.pk)) or {} for one in [study, *others]}
    labels = {one: _rater_labels(one, scores[one]) for one in scores}
    score_column = columns.percent_score(beside_weighted=bool(study.protocol.weights))
    figure = Figure(
        _("Across studies"),
        _(
            "These are the scores of the same systems in other studies, each over all of its own books. The studies "
            "measure different things, so compare systems only within one study."
        ),
        [_("System"), _("Study"), _("Protocol"), _("Rater"), _("Summaries"), score_column],
        "",
        chart=DotChart(_("Percent of sentences with no annotation")),
        slug="across-studies",
    )
    for system in systems.values_list("name", flat=True):
        scored_in = [other for other in others if system in shared[other] and system in scores[other]]
        if system not in scores[study] or not scored_in:
            continue
        for one in [study, *scored_in]:
            for (rater, language), score in scores[one][system].items():
                name = in_language(in_readers_language(one.protocol.name), language)
                page = reverse("results", args=[one.slug], query={"systems": system})
                label = labels[one][rater]
                figure.rows.append(Row([system, one.name, name, label, score.n, score], page))
                figure.plot(Dot(f"{system}: {name}", label, score, rater == PEOPLE))
    return [figure] if figure.rows else []


def _rater_labels(study: Study, scores: Scores) -> dict[RaterKey, str]:
    """In that study's own words, because the sample's raters are not annotators."""
    with words_of(study):
        return {rater: label_of(rater) for by_rater in scores.values() for rater, _language in by_rater}


def _systems_in_common(study: Study, other: Study) -> set[str]:
    """A name is not enough: they must have a summary in common."""
    same = other.summaries.filter(
        book__key=OuterRef("book__key"), system__name=OuterRef("system__name"), text=OuterRef("text")
    )
    shared = study.summaries.filter(Exists(same), system=OuterRef("pk"))
    return set(study.systems.filter(Exists(shared)).values_list("name", flat=True))
