"""From what someone asks for, in the browser or on the command line, to a coverage run that is ready."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop, ngettext

from annotation.models import Study
from annotation.models.events import log
from annotation.studies.contents import join_study
from annotation.studies.parts import BookChoice
from annotation.studies.setup import create_study
from annotation.studies.sources import books_without_text
from scoring.coverage.running import CoverageWork, forecast_coverage
from scoring.runs import COVERAGE_JOB, coverage_runs
from summarization.common.access import Person
from summarization.common.database import exclusively
from summarization.errors import Refused
from summarization.library import get_tokenizer
from summarization.llm.endpoint import Endpoint
from summarization.models import Run, System
from summarization.providers import keep_prompt_window
from summarization.runs.control import check_budget, prepare_run
from summarization.runs.estimates import describe
from summarization.tasks import enqueue


@dataclass(frozen=True)
class CoverageOrder:
    systems: Sequence[System]
    endpoint: Endpoint
    books: BookChoice = field(default_factory=BookChoice)
    temperature: float | None = None
    effort: str = ""
    budget: float | None = None
    batch_api: bool = False


@dataclass(frozen=True)
class CoveragePlan:
    order: CoverageOrder
    work: CoverageWork
    estimate: str
    notes: list[str]

    def prepare(self) -> Run:
        work, order = self.work, self.order
        _check_no_work_is_dropped(work)
        return prepare_run(
            COVERAGE_JOB,
            None,
            work.title,
            work.endpoint,
            order.budget,
            work.scope,
            batch_api=order.batch_api,
            study=work.study.pk,
            systems=work.systems,
            books=work.books,
            temperature=work.temperature,
            effort=work.effort,
        )


def plan_measuring(study: Study, order: CoverageOrder, actor: Person | None, *, dry_run: bool) -> CoveragePlan:
    """The study is made and joined by the systems as need be, unless this is a dry run or is refused."""
    check_budget(order.endpoint, order.budget)
    if study.pk is not None and set(order.systems) <= set(study.systems.all()):
        return _plan(study, order, [])
    get_tokenizer()  # it may wait for a download, which must not happen inside a transaction
    with exclusively("library"):
        study = Study.objects.filter(slug=study.slug).first() or create_study(study)
        systems, notes = join_study(study, order.systems, actor)
        plan = _plan(study, replace(order, systems=systems), notes)
        transaction.set_rollback(dry_run)
    return plan


def queue_coverage(study: Study, order: CoverageOrder, actor: Person | None) -> Run:
    plan = plan_measuring(study, order, actor, dry_run=False)
    with study.locked():
        if run := coverage_runs(study).filter(scope=plan.work.scope, status__in=Run.ACTIVE).first():
            raise Refused(_("“{run}” is in progress. Start this run when that one has ended.").format(run=run))
        run = plan.prepare()
        enqueue(run)
        log(study, actor, gettext_noop("started coverage"), plan.work.rater)
    return run


def _check_no_work_is_dropped(work: CoverageWork) -> None:
    """All systems share one run, and what it is asked for now takes the place of what it was asked for before."""
    under_way = Q(status__in=Run.ACTIVE) | Q(batches__isnull=False)
    run = coverage_runs(work.study).filter(under_way, scope=work.scope).first()
    if run is None:
        return
    systems, books = run.arguments["systems"], run.arguments["books"]
    keeps_books = work.books is None or (books is not None and set(books) <= set(work.books))
    if not (keeps_books and set(systems) <= set(work.systems)):
        message = _("“{run}” is in progress for other systems or books. Finish it first, or cancel it under Runs.")
        raise Refused(message.format(run=run))


def _plan(study: Study, order: CoverageOrder, notes: list[str]) -> CoveragePlan:
    keys = None
    if order.books:
        held = study.summaries.filter(system__in=order.systems).values_list("book__key", flat=True)
        keys = order.books.among(study, held)
    systems = [system.pk for system in order.systems]
    work = CoverageWork(study, order.endpoint, systems, keys, order.temperature, order.effort)
    if not work.summaries.exists():
        raise Refused(_("The study has no summaries by these systems."))
    unfinished = coverage_runs(study).filter(scope=work.scope).exclude(status=Run.Status.DONE)
    work = replace(work, endpoint=keep_prompt_window(order.endpoint, unfinished))
    estimate = describe([(forecast_coverage(work), work.endpoint)], batch_api=order.batch_api, effort=order.effort)
    return CoveragePlan(order, work, estimate, notes + _on_pooling(work))


def _on_pooling(work: CoverageWork) -> list[str]:
    listed = work.study.event_lists.current().values("book")
    count = books_without_text(work.study).filter(pk__in=work.summaries.values("book")).exclude(pk__in=listed).count()
    if not count:
        return []
    note = ngettext(
        "{count:,} book has no text, so its key events will be collected from the study’s summaries.",
        "{count:,} books have no text, so their key events will be collected from the study’s summaries.",
        count,
    )
    return [note.format(count=count)]
