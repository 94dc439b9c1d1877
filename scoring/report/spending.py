"""The facts that come from the ledger of calls."""

from collections.abc import Iterator

from django.db.models import Count, Q, QuerySet, Sum

from annotation.models import Study
from scoring.coverage.checking import checking_step
from scoring.coverage.ledger import IS_LISTING
from scoring.report.facts import Certainty, Fact, Kind, Stage
from scoring.runs import coverage_runs, judge_runs
from summarization.llm.messages import Outcome
from summarization.models import Call, Run, System


def on_calls(study: Study) -> Iterator[Fact]:
    judges = {str(pk): name for pk, name in study.judges.values_list("pk", "name")}
    writing = Run.objects.filter(job__in=Run.WRITING_JOBS, system__in=study.systems.exclude(pk__in=_shared(study)))
    for system in _shared(study):
        yield Fact(Kind.SHARED_SYSTEM, system=system.name)
    for run in writing.select_related("system"):
        yield from _costs(study, run, Stage.WRITING)
    for run in coverage_runs(study):
        yield from _coverage_costs(study, run)
    for run in judge_runs(study).filter(system__in=study.systems.all()).select_related("system"):
        yield from _costs(study, run, Stage.JUDGING, judges[run.scope])
        yield from _temperatures(study, run, judges[run.scope])


def share_without_temperature(facts: list[Fact], judge: str) -> float:
    """Of the judge's answered calls, those for which the server refused the temperature."""
    own = [fact for fact in facts if fact.rater == judge]
    answered = sum(fact.amount for fact in own if fact.kind == Kind.ANSWERED_CALLS)
    refused = sum(fact.amount for fact in own if fact.kind == Kind.CALLS_WITHOUT_TEMPERATURE)
    return refused / answered if answered else 0


def _calls_of(study: Study, run: Run) -> QuerySet[Call]:
    """A call with no book tested the connection."""
    is_of_the_study = Q(book=None) | Q(book__key__in=study.summaries.values("book__key"))
    return Call.objects.filter(is_of_the_study, run=run).order_by()


def _costs(study: Study, run: Run, stage: Stage, judge: str = "") -> Iterator[Fact]:
    assert run.system
    by_book = _calls_of(study, run).values_list("book__key").annotate(Sum("cost"), Sum("booked_input"))
    for book, cost, booked in by_book:
        yield Fact(Kind.COST, cost or 0, book or "", run.system.name, judge, stage, _certainty(run, booked))


def _coverage_costs(study: Study, run: Run) -> Iterator[Fact]:
    """Listing a book's events serves all of its summaries, so it has no system."""
    calls = _calls_of(study, run)
    listing = calls.filter(IS_LISTING).values_list("book__key").annotate(Sum("cost"), Sum("booked_input"))
    for book, cost, booked in listing:
        yield Fact(Kind.COST, cost or 0, book, subject=Stage.COVERAGE, text=_certainty(run, booked))
    rows = study.summaries.values_list("pk", "book__key", "system__name")
    summaries = {checking_step(pk): (book, system) for pk, book, system in rows}
    for step, cost, booked in calls.values_list("step").annotate(Sum("cost"), Sum("booked_input")):
        if step in summaries:
            book, system = summaries[step]
            yield Fact(Kind.COST, cost or 0, book, system, subject=Stage.COVERAGE, text=_certainty(run, booked))


def _certainty(run: Run, booked_tokens: int) -> Certainty:
    if run.endpoint["input_price"] is None:
        return Certainty.UNPRICED
    return Certainty.AT_MOST if booked_tokens else Certainty.EXACT


def _temperatures(study: Study, run: Run, judge: str) -> Iterator[Fact]:
    assert run.system
    answered = _calls_of(study, run).filter(book__isnull=False, outcome__in=[Outcome.OK, Outcome.CUT_OFF])
    counts = answered.values_list("book__key").annotate(
        answered=Count("pk"), refused=Count("pk", filter=Q(temperature_refused=True))
    )
    for book, count, refused in counts:
        yield Fact(Kind.ANSWERED_CALLS, count, book, run.system.name, judge)
        if refused:
            yield Fact(Kind.CALLS_WITHOUT_TEMPERATURE, refused, book, run.system.name, judge)


def _shared(study: Study) -> QuerySet[System]:
    """The systems that Plothole ran for another study, or for the library if another study has them too."""
    was_run = study.systems.filter(runs__job__in=Run.WRITING_JOBS).exclude(study_slug=study.slug)
    others = Study.objects.exclude(pk=study.pk)
    return was_run.filter(~Q(study_slug="") | Q(pk__in=others.values("systems"))).distinct()
