"""What the report says of a study's past that its labels do not show: costs, pay, workers and unfinished work.

The rows behind these facts are private, or belong to the installation, so they stay out of the zip. The zip holds the
facts instead, and a study that was imported from it has them as `ImportedFact`s.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from annotation.assignment.sample import DISCARDED
from annotation.models import Consent, CoverageCheck, Study, Task, TaskQuerySet, Worker
from scoring.models import ImportedFact, Revision
from scoring.report.entry_answers import group_answers
from scoring.runs import coverage_runs, judge_runs
from summarization.llm.messages import Outcome
from summarization.models import Call, Run, System


class Kind(StrEnum):
    """Zips and `ImportedFact`s store these names."""

    COST = "cost"  # in US dollars. The subject is a `Stage`, and the text a `Certainty`
    SHARED_SYSTEM = "shared system"  # so what it cost is not this study's alone
    ANSWERED_CALLS = "answered calls"  # of a judge
    CALLS_WITHOUT_TEMPERATURE = "calls without temperature"
    REVISION = "revision"  # the subject is the original system, and the text the judge
    UNFINISHED_TASKS = "unfinished tasks"
    TASKS_HANDED_BACK = "tasks handed back"
    OUTDATED_COVERAGE = "outdated coverage"  # a summary whose key events were changed after its check
    BOOK_LEFT_OUT = "book left out"
    DRAWN_AND_LEFT_OUT = "drawn and left out"  # the subject is the seed, and the text the draw's number
    DISCARDED_SAMPLES = "discarded samples"
    PRACTICE_TASKS = "practice tasks"
    PAY_RATE = "pay rate"
    WORKER = "worker"  # the subject is the version of their consent text, and the text their reward
    CONSENT = "consent"  # the subject is its version
    ENTRY_ANSWER = "entry answer"  # the subject is the question
    WORKERS_ASKED = "workers asked"


class Stage(StrEnum):
    WRITING = "writing"
    JUDGING = "judging"
    COVERAGE = "coverage"


class Certainty(StrEnum):
    EXACT = "exact"
    AT_MOST = "at most"  # a call with no answer is booked at the most that it can cost
    UNPRICED = "unpriced"


class Fact(NamedTuple):
    kind: str
    amount: float = 1
    book: str = ""
    system: str = ""
    rater: str = ""
    subject: str = ""
    text: str = ""


def facts_of(study: Study) -> list[Fact]:
    """Those of this installation, and those that came with a zip."""
    facts = [*_on_calls(study), *_on_systems(study), *_on_tasks(study), *_on_books(study), *_on_workers(study)]
    columns = ("kind", "amount", "book", "system", "rater__name", "subject", "text")
    for kind, amount, book, system, rater, subject, text in study.imported_facts.values_list(*columns):
        facts.append(Fact(kind, amount, book, system, rater or "", subject, text))
    return sorted(facts)


def store_facts(study: Study, facts: Iterable[Fact]) -> None:
    """The study has all the raters that they name."""
    raters = {rater.name: rater for rater in study.raters.all()}
    rows = []
    for fact in facts:
        details = fact._asdict() | {"rater": raters[fact.rater] if fact.rater else None}
        rows.append(ImportedFact(study=study, **details))
    ImportedFact.objects.bulk_create(rows, batch_size=500)


def _on_calls(study: Study) -> Iterator[Fact]:
    judges = {str(pk): name for pk, name in study.judges.values_list("pk", "name")}
    writing = Run.objects.filter(job__in=Run.WRITING_JOBS, system__in=study.systems.exclude(pk__in=_shared(study)))
    for run in writing.select_related("system"):
        yield from _costs(study, run, Stage.WRITING)
    for run in coverage_runs(study):
        yield from _costs(study, run, Stage.COVERAGE)
    for run in judge_runs(study).filter(system__in=study.systems.all()).select_related("system"):
        yield from _costs(study, run, Stage.JUDGING, judges[run.scope])
        yield from _temperatures(study, run, judges[run.scope])


def _calls_of(study: Study, run: Run) -> QuerySet[Call]:
    """A call with no book tested the connection."""
    is_of_the_study = Q(book=None) | Q(book__key__in=study.summaries.values("book__key"))
    return Call.objects.filter(is_of_the_study, run=run).order_by()


def _costs(study: Study, run: Run, stage: Stage, judge: str = "") -> Iterator[Fact]:
    system = run.system.name if run.system else ""
    by_book = _calls_of(study, run).values_list("book__key").annotate(Sum("cost"), Sum("booked_input"))
    for book, cost, booked in by_book:
        certainty = Certainty.AT_MOST if booked else Certainty.EXACT
        if run.endpoint["input_price"] is None:
            certainty = Certainty.UNPRICED
        yield Fact(Kind.COST, cost or 0, book or "", system, judge, stage, certainty)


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


def _on_systems(study: Study) -> Iterator[Fact]:
    for system in _shared(study):
        yield Fact(Kind.SHARED_SYSTEM, system=system.name)
    revisions = Revision.objects.filter(system__studies=study)
    for name, original, judge in set(revisions.values_list("system__name", "original__system__name", "judge_name")):
        yield Fact(Kind.REVISION, system=name, subject=original, text=judge)


def _on_tasks(study: Study) -> Iterator[Fact]:
    done_here = study.tasks.filter(rater__user__isnull=False)
    work = done_here.work()
    yield from _by_summary(Kind.UNFINISHED_TASKS, work.unfinished())
    yield from _by_summary(Kind.TASKS_HANDED_BACK, work.exclude(return_reason=""))
    practice = done_here.done().filter(purpose=Task.Purpose.PRACTICE)
    for rater, count in practice.values_list("rater__name").annotate(Count("pk")):
        yield Fact(Kind.PRACTICE_TASKS, count, rater=rater)

    columns = ("summary__book__key", "summary__system__name", "rater__name", "pay_rate", "pay_unit")
    for (book, system, rater, rate, unit), count in Counter(work.in_results().values_list(*columns)).items():
        if rate is None:
            rate, unit = study.pay_rate, study.pay_unit
        if rate is not None:
            yield Fact(Kind.PAY_RATE, count, book, system, rater, unit, f"{study.currency}{rate:.2f}")

    waiting = CoverageCheck.objects.of(study).waiting()
    for book, system in set(waiting.values_list("summary__book__key", "summary__system__name")):
        yield Fact(Kind.OUTDATED_COVERAGE, book=book, system=system)


def _by_summary(kind: Kind, tasks: TaskQuerySet) -> Iterator[Fact]:
    for book, system, count in tasks.values_list("summary__book__key", "summary__system__name").annotate(Count("pk")):
        yield Fact(kind, count, book, system)


def _on_books(study: Study) -> Iterator[Fact]:
    left_out = study.books_left_out.filter(pk__in=study.all_summaries.values("book"))
    for key in left_out.values_list("key", flat=True):
        yield Fact(Kind.BOOK_LEFT_OUT, book=key)
    for number, draw in enumerate(study.sample_draws.all(), start=1):
        if count := draw.books.exclude(pk__in=study.summaries.values("book")).count():
            yield Fact(Kind.DRAWN_AND_LEFT_OUT, count, subject=str(draw.seed), text=str(number))
    if count := study.events.filter(action=DISCARDED).count():
        yield Fact(Kind.DISCARDED_SAMPLES, count)


def _on_workers(study: Study) -> Iterator[Fact]:
    """Those whose work counts."""
    counted = Worker.objects.filter(crowd__study=study, rater__in=study.tasks.work().in_results().values("rater"))
    workers = list(counted.select_related("rater", "consent"))
    for worker in workers:
        reward = f"{study.currency}{worker.reward:.2f}" if worker.reward else ""
        yield Fact(Kind.WORKER, rater=worker.rater.name, subject=str(worker.consent.version), text=reward)
    for consent in Consent.objects.filter(pk__in=counted.values("consent")):
        yield Fact(Kind.CONSENT, subject=str(consent.version), text=consent.text)
    by_question = group_answers(worker.answers for worker in workers)
    if by_question:
        yield Fact(Kind.WORKERS_ASKED, sum(bool(worker.answers) for worker in workers))
    for question, groups in by_question.items():
        for answer, count in groups.items():
            yield Fact(Kind.ENTRY_ANSWER, count, subject=question, text=answer)
