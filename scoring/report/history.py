"""What the report says of a study's past that its labels do not show: costs, pay, workers and unfinished work.

The rows behind these facts are private, or belong to the installation, so they stay out of the zip. The zip holds the
facts instead, and a study that was imported from it has them as `ImportedFact`s.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal

from django.db.models import Count, Sum

from annotation.assignment.sample import DISCARDED
from annotation.crowd.pay import accounts_of
from annotation.models import CoverageCheck, Rater, Study, Task, TaskQuerySet, Worker
from annotation.planning.designs import annotation_design
from annotation.planning.shortfall import Shortfall
from annotation.studies.parts import SPLIT
from scoring.models import ImportedFact, Revision
from scoring.report.entry_answers import group_answers
from scoring.report.facts import Fact, Kind
from scoring.report.spending import on_calls
from summarization.library import digest_of_text

# What tells one task from another in every copy of a study. A person can validate one summary several times.
TASK_COLUMNS = ("summary__book__key", "summary__system__name", "rater__name", "submitted_at")
_PAY_UNITS: dict[str, str] = {Study.PayUnit.HOUR: "per hour of active work", Study.PayUnit.TASK: "per task"}
_OF_THE_PLAN = (Kind.PLANNED_READERS, Kind.PLANNED_DOUBLE_SHARE, Kind.UNTAKEN_TASKS)


def facts_of(study: Study) -> list[Fact]:
    """Those of this installation, and those that came with a zip."""
    facts = [*on_calls(study), *_on_revisions(study), *_on_tasks(study), *_on_books(study), *_on_workers(study)]
    imported = study.imported_facts.all()
    if own_plan := list(_on_the_plan(study)):
        facts += own_plan
        imported = imported.exclude(kind__in=_OF_THE_PLAN)  # a new plan replaces the zip's
    columns = ("kind", "amount", "book", "system", "rater__name", "subject", "text")
    for kind, amount, book, system, rater, subject, text in imported.values_list(*columns):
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


def _on_revisions(study: Study) -> Iterator[Fact]:
    revisions = Revision.objects.filter(system__studies=study)
    for name, original, judge in set(revisions.values_list("system__name", "original__system__name", "judge_name")):
        yield Fact(Kind.REVISION, system=name, subject=original, text=judge)


def _on_tasks(study: Study) -> Iterator[Fact]:
    done_here = study.tasks.filter(rater__user__isnull=False)
    work = done_here.work()
    yield from _by_summary(Kind.UNFINISHED_TASKS, work.unfinished().filter(submitted_at=None))
    yield from _by_summary(Kind.REOPENED_TASKS, work.reopened())
    yield from _by_summary(Kind.TASKS_HANDED_BACK, work.exclude(return_reason="").filter(submitted_at=None))
    practice = done_here.done().filter(purpose=Task.Purpose.PRACTICE)
    for rater, count in practice.values_list("rater__name").annotate(Count("pk")):
        yield Fact(Kind.PRACTICE_TASKS, count, rater=rater)

    paid = work.done().values_list(*TASK_COLUMNS, "pay_rate", "pay_unit")
    for book, system, rater, submitted_at, rate, unit in paid:
        if rate is None:
            rate, unit = study.pay_rate, study.pay_unit
        if rate is not None:
            terms = f"{_money(study, rate)} {_PAY_UNITS[unit]}"
            yield Fact(Kind.PAY_RATE, 1, book, system, rater, to_the_second(submitted_at), terms)

    waiting = CoverageCheck.objects.of(study).waiting()
    for book, system in set(waiting.values_list("summary__book__key", "summary__system__name")):
        yield Fact(Kind.OUTDATED_COVERAGE, book=book, system=system)


def _by_summary(kind: Kind, tasks: TaskQuerySet) -> Iterator[Fact]:
    for book, system, count in tasks.values_list("summary__book__key", "summary__system__name").annotate(Count("pk")):
        yield Fact(kind, count, book, system)


def _on_the_plan(study: Study) -> Iterator[Fact]:
    design = annotation_design(study)
    if design is None:
        return
    yield Fact(Kind.PLANNED_READERS, design.per_summary)
    if design.double_share and design.per_summary == 1:
        yield Fact(Kind.PLANNED_DOUBLE_SHARE, design.double_share)
    untaken = Shortfall(study).readings
    for pk, book, system in study.summaries.values_list("pk", "book__key", "system__name"):
        if untaken[pk]:
            yield Fact(Kind.UNTAKEN_TASKS, untaken[pk], book, system)


def _on_books(study: Study) -> Iterator[Fact]:
    left_out = study.books_left_out.filter(pk__in=study.all_summaries.values("book"))
    for key in left_out.values_list("key", flat=True):
        yield Fact(Kind.BOOK_LEFT_OUT, book=key)
    for number, draw in enumerate(study.sample_draws.all(), start=1):
        if count := draw.books.exclude(pk__in=study.summaries.values("book")).count():
            yield Fact(Kind.DRAWN_AND_LEFT_OUT, count, subject=str(draw.seed), text=str(number))
    if count := study.events.filter(action=DISCARDED).count():
        yield Fact(Kind.DISCARDED_SAMPLES, count)
    if count := study.events.filter(action=SPLIT).count():
        yield Fact(Kind.SPLITS, count)
    if study.is_sample:
        yield Fact(Kind.SAMPLE_STUDY)


def _on_workers(study: Study) -> Iterator[Fact]:
    """Also those whose work is excluded, since a copy of the study may restore it."""
    submitters = study.tasks.work().exclude(submitted_at=None).values("rater")
    workers = list(Worker.objects.filter(rater__in=submitters).select_related("rater", "consent"))
    if not workers:
        return
    for worker in workers:
        reward = _money(study, worker.reward) if worker.reward else ""
        yield Fact(Kind.WORKER, rater=worker.rater.name, subject=digest_of_text(worker.consent.text), text=reward)
        yield Fact(Kind.TASKS_ASKED, worker.tasks_wanted, rater=worker.rater.name)
        if worker.is_from_prolific:
            yield Fact(Kind.FROM_PROLIFIC, rater=worker.rater.name)
    without_work = Worker.objects.filter(rater__study=study).exclude(rater__in=submitters)
    if count := without_work.exclude(rater__qualification=Rater.Qualification.FAILED).count():
        yield Fact(Kind.WORKERS_WITHOUT_WORK, count)
    for consent in {worker.consent for worker in workers}:
        yield Fact(Kind.CONSENT, consent.version, subject=digest_of_text(consent.text), text=consent.text)

    # The rest could give away why someone was excluded, or what they answered.
    names = people_whose_work_counts(study)
    counted = [worker for worker in workers if worker.rater.name in names]
    for worker in counted:
        yield Fact(Kind.COUNTED_WORKER, rater=worker.rater.name)
    yield from _on_overstated_time(study, {worker.rater_id for worker in counted})
    yield from _on_entry_answers(counted)


def people_whose_work_counts(study: Study) -> set[str]:
    return set(study.tasks.work().by_people().in_results().values_list("rater__name", flat=True))


def _on_entry_answers(workers: list[Worker]) -> Iterator[Fact]:
    by_question = group_answers(worker.answers for worker in workers)
    if by_question:
        yield Fact(Kind.WORKERS_ASKED, sum(bool(worker.answers) for worker in workers))
    for question, groups in by_question.items():
        for answer, count in groups.items():
            yield Fact(Kind.ENTRY_ANSWER, count, subject=question, text=answer)


def _on_overstated_time(study: Study, raters: set[int]) -> Iterator[Fact]:
    reported = dict(study.tasks.values_list("rater").annotate(Sum("active_seconds")))
    for account in accounts_of(study):
        rater = account.rater
        if rater.pk in raters and account.seconds < reported[rater.pk]:
            yield Fact(Kind.TIME_BELIEVED, account.seconds / reported[rater.pk], rater=rater.name)


def to_the_second(moment: datetime | None) -> str:
    """A zip's times are no more exact than that."""
    return moment.astimezone(UTC).isoformat(timespec="seconds") if moment else ""


def _money(study: Study, amount: Decimal) -> str:
    gap = " " if study.currency[-1:].isalpha() else ""
    return f"{study.currency}{gap}{amount:,.2f}"
