"""What stands behind the figures: annotations, disagreements, and a summary with everyone's marks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models import Count, Prefetch, Q, QuerySet

from annotation.models import EVERYONE, Annotation, Preference, Rater, Study, Validation
from annotation.studies.annotations import occurrences
from scoring.analysis.preferences import lead
from scoring.analysis.readings import Reading, group, group_by, scores_by_book
from scoring.models import FailedSentence
from scoring.results.preferences import TIE
from scoring.results.scope import chosen_books, chosen_raters, preference_scope, shown_readings, validation_scope
from summarization.models import Summary
from summarization.text.markup import as_seen

CONTEXT = 80  # characters on each side of a quote
SUMMARIES_WITH = ("failed sentences", "several people", "length", "repeated trigrams", "novel trigrams")
_VERDICTS: dict[str, list[str]] = {
    "any": Validation.Verdict.values,
    "doubted": [Validation.Verdict.PARTIAL, Validation.Verdict.DISAGREE],
}


class Place(NamedTuple):
    """One occurrence of a quote."""

    start: int
    is_current: bool
    before: str
    quote: str
    after: str


def filter_annotations(study: Study, filters: Mapping[str, str]) -> QuerySet[Annotation]:
    lookups = {
        "system": "task__summary__system__name",
        "method": "task__summary__system__method",
        "type": "types__name",
        "status": "status",
        "anchoring": "anchoring",
        "severity": "severity",
    }
    # By way of their tasks, since the study's own index has them in random order.
    found = Annotation.objects.with_status().filter(task__study=study, **_chosen(filters, lookups))
    found = found.filter(**chosen_books(study, filters, "task__summary__"))
    if systems := filters.get("among"):
        found = found.filter(task__summary__system__name__in=systems.splitlines())
    if rater := filters.get("rater"):
        found = found.filter(_by_rater(rater, "task__"))
    if filters.get("raters") or not rater:  # a hidden judge's are there for whoever asks by name
        found = found.filter(**chosen_raters(study, filters, "task__"))
    if verdict := filters.get("verdict"):
        validations = Validation.objects.submitted().filter(task__study=study)
        validations = validations.filter(verdict__in=_VERDICTS.get(verdict, [verdict]))
        found = found.filter(pk__in=_for_reason(validations, filters.get("reason", "")).values("annotation"))
    return found


def filter_verdicts(study: Study, filters: Mapping[str, str]) -> QuerySet[Validation]:
    lookups = {"system": "task__summary__system__name", "type": "annotation__types__name"}
    found = Validation.objects.in_results().filter(task__study=study, **validation_scope(study, filters))
    found = found.filter(**_chosen(filters, lookups))
    if rater := filters.get("rater"):
        found = found.filter(_by_rater(rater, "annotation__task__"))
    if verdict := filters.get("verdict"):
        found = found.filter(verdict__in=_VERDICTS.get(verdict, [verdict]))
    return _for_reason(found, filters.get("reason", ""))


def _chosen(filters: Mapping[str, str], lookups: dict[str, str]) -> dict[str, str]:
    return {lookup: filters[name] for name, lookup in lookups.items() if filters.get(name)}


def _for_reason(validations: QuerySet[Validation], reason: str) -> QuerySet[Validation]:
    if reason == "none":
        return validations.filter(reasons=[])
    return validations.filter(reasons__icontains=f'"{reason}"') if reason else validations


def filter_choices(study: Study, filters: Mapping[str, str]) -> QuerySet[Preference]:
    left, right = "task__summary__system__name", "task__other_summary__system__name"
    found = Preference.objects.in_results().filter(task__study=study, **preference_scope(study, filters))
    if criterion := filters.get("criterion"):
        found = found.filter(criterion=criterion)
    for system in filters.get("between", "").splitlines():
        found = found.filter(Q(**{left: system}) | Q(**{right: system}))
    if (winner := filters.get("winner")) == TIE:
        found = found.filter(choice=Preference.Choice.TIE)
    elif winner:
        found = found.filter(Q(choice="a", **{left: winner}) | Q(choice="b", **{right: winner}))
    if scorer := filters.get("scored_by"):
        groups = group(shown_readings(study, filters, with_types=False))
        scores = {system: scores_by_book(own) for (system, rater), own in groups.items() if rater.name == scorer}
        decided = []
        rows = found.exclude(choice="tie").values_list("pk", "task__summary__book__key", left, right)
        for pk, book, *systems in rows:
            first, second = (scores.get(system, {}).get(book) for system in systems)
            if first is not None and second is not None and lead(first, second):
                decided.append(pk)
        found = found.filter(pk__in=decided)
    return found


def with_details(annotations: QuerySet[Annotation]) -> QuerySet[Annotation]:
    """All that a list shows of each, in a fixed number of queries."""
    return (
        annotations.select_related("task__rater", "task__summary__book", "task__summary__system")
        .defer("task__draft", "task__summary__sentences")
        .prefetch_related("types", Prefetch("validations", Validation.objects.submitted()))
    )


def filter_summaries(study: Study, filters: Mapping[str, str]) -> QuerySet[Summary]:
    summaries = study.summaries.filter(**chosen_books(study, filters, ""))
    readings = study.tasks.readings().filter(**chosen_raters(study, filters))
    for rater in filter(None, (filters.get("rater"), filters.get("also_by"))):
        own = readings if filters.get("raters") else study.tasks.readings()
        if filters.get("with") != "failed sentences":
            own = own.exclude(pk__in=_without_any_verdict(study))
        summaries = summaries.filter(pk__in=own.filter(_by_rater(rater)).values("summary"))
    if other := filters.get("also_in"):
        summaries = summaries.filter(book__in=summaries.filter(system__name=other).values("book"))
    if system := filters.get("system"):
        summaries = summaries.filter(system__name=system)
    readers = readings.filter(_by_rater(EVERYONE)).values("summary").annotate(people=Count("pk"))
    failed = FailedSentence.objects.filter(task__in=readings)
    if judge := filters.get("rater"):
        failed = FailedSentence.objects.filter(_by_rater(judge, "task__"), task__study=study)
    conditions = {
        "failed sentences": Q(pk__in=failed.values("task__summary")),
        "several people": Q(pk__in=readers.filter(people__gt=1).values("summary")),
        "length": Q(measure__tokens__isnull=False),
        "repeated trigrams": Q(measure__repeated_trigrams__isnull=False),
        "novel trigrams": Q(measure__novel_trigrams__isnull=False),
    }
    return summaries.filter(conditions.get(filters.get("with", ""), Q()))


def _without_any_verdict(study: Study) -> list[int]:
    failed = dict(FailedSentence.objects.filter(task__study=study).values_list("task").annotate(Count("pk")))
    tasks = study.tasks.filter(pk__in=FailedSentence.objects.values("task")).values_list("pk", "summary__sentences")
    return [pk for pk, sentences in tasks if failed[pk] == len(sentences)]


def with_readings(
    study: Study, summaries: Sequence[Summary], filters: Mapping[str, str]
) -> list[tuple[Summary, list[Reading]]]:
    raters = {"raters": filters.get("raters", "")}
    readings = group_by(shown_readings(study, raters, summary__in=summaries), lambda reading: reading.summary)
    return [(summary, readings.get(summary.pk, [])) for summary in summaries]


def places_of(annotation: Annotation) -> list[list[Place]]:
    """For each of its quotes, where it could stand."""
    text = annotation.task.summary.text
    quotes = [(annotation.quote, annotation.start)]
    if annotation.quote_2:
        quotes.append((annotation.quote_2, annotation.start_2))
    found = []
    for quote, current in quotes:
        places = []
        for start, end in occurrences(text, quote):
            before = as_seen(text, max(0, start - CONTEXT), start)
            after = as_seen(text, end, end + CONTEXT)
            places.append(Place(start, start == current, before, as_seen(text, start, end), after))
        found.append(places)
    return found


def _by_rater(name: str, path: str = "") -> Q:
    if name == EVERYONE:
        return Q(**{f"{path}rater__source": Rater.Source.HUMAN})
    return Q(**{f"{path}rater__name": name})
