"""From what someone asks for, in the browser or on the command line, to runs that are ready."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.models import Study, Task
from annotation.models.events import log
from annotation.studies.contents import join_study
from annotation.studies.finding import find_or_draft_study, find_study
from annotation.studies.parts import DEFAULT_DEV_SHARE, BookChoice, split_books
from annotation.studies.setup import create_study
from scoring.judge.definition import Definition, define_judge
from scoring.judge.managing import runs_of
from scoring.judge.prompting import JudgeOptions
from scoring.judge.running import Books, describe_sources, forecast_judging, prepare_judging
from scoring.models import Judge
from summarization.common.access import Person
from summarization.common.database import exclusively
from summarization.library import get_tokenizer
from summarization.llm.endpoint import Endpoint
from summarization.methods.recipe import Forecast
from summarization.models import Book, Run, System
from summarization.providers import keep_prompt_window
from summarization.runs.control import check_budget
from summarization.runs.estimates import describe_each
from summarization.tasks import enqueue


@dataclass(frozen=True)
class Order:
    systems: Sequence[System]
    endpoint: Endpoint
    options: JudgeOptions
    books: BookChoice = field(default_factory=BookChoice)
    budget: float | None = None  # for each system
    batch_api: bool = False


@dataclass(frozen=True)
class JudgingPlan:
    order: Order
    definition: Definition
    books: Books
    forecasts: list[Forecast]
    notes: list[str]

    @property
    def estimates(self) -> list[tuple[str, str]]:
        pairs = zip(self.order.systems, self.forecasts, strict=True)
        parts = [(system.name, forecast, self.order.endpoint) for system, forecast in pairs]
        return describe_each(parts, batch_api=self.order.batch_api, effort=self.order.options.effort)

    def prepare(self, system: System) -> Run:
        order = self.order
        return prepare_judging(
            self.definition, system, order.endpoint, order.budget, self.books, batch_api=order.batch_api
        )


def study_to_judge_in(slug: str | None) -> Study:
    """It is unsaved if it is the first. A mistyped slug must not start a second study, and pay for it."""
    study = find_or_draft_study(slug)
    is_one_more = study.pk is None and Study.objects.filter(is_sample=False).exists()
    return find_study(slug) if is_one_more else study


def plan_judging(study: Study, order: Order, actor: Person | None, *, dry_run: bool) -> JudgingPlan:
    """The study is made, joined by the systems and split as need be, unless this is a dry run or is refused."""
    check_budget(order.endpoint, order.budget)
    is_ready = (
        study.pk is not None
        and set(order.systems) <= set(study.systems.all())
        and not (order.books.part and study.split is None)
    )
    if is_ready:
        return _plan(study, order, [])
    get_tokenizer()  # it may wait for a download, which must not happen inside a transaction
    with exclusively("library"):
        # A copy, which a dry run may change. Another command may have made the study meanwhile.
        study = Study.objects.filter(slug=study.slug).first() or create_study(study)
        systems, notes = join_study(study, order.systems, actor)
        plan = _plan(study, replace(order, systems=systems), notes + _split_if_needed(study, order, actor))
        transaction.set_rollback(dry_run)
    return plan


def queue_judging(study: Study, order: Order, actor: Person | None) -> JudgingPlan:
    plan = plan_judging(study, order, actor, dry_run=False)
    with transaction.atomic():
        for system in plan.order.systems:
            enqueue(plan.prepare(system))
        log(study, actor, gettext_noop("started judge"), str(plan.definition.judge))
    return plan


def _split_if_needed(study: Study, order: Order, actor: Person | None) -> list[str]:
    if not order.books.part or study.split is not None:
        return []
    split_books(study, study.seed, DEFAULT_DEV_SHARE, actor)
    return [
        _("The study’s books are split in half, into a dev part and a test part, at random (seed {seed}).").format(
            seed=study.seed
        )
    ]


def _plan(study: Study, order: Order, notes: list[str]) -> JudgingPlan:
    definition = define_judge(study, order.endpoint.model, order.options)
    order = replace(order, endpoint=keep_prompt_window(order.endpoint, _runs_to_match(definition.judge)))
    books = None
    if order.books:
        held = study.summaries.filter(system__in=order.systems).values_list("book__key", flat=True)
        left_out = Book.objects.filter(pk__in=definition.example_books).values_list("key", flat=True)
        books = order.books.among(study, held, without=set(left_out))
    forecasts = [forecast_judging(definition, system, order.endpoint, books) for system in order.systems]
    sources = describe_sources(definition, order.systems, order.endpoint, books)
    return JudgingPlan(order, definition, books, forecasts, notes + definition.warnings + sources)


def _runs_to_match(judge: Judge) -> QuerySet[Run]:
    """A judge that has searched some sources must not get others whole just because its window is now known."""
    runs = runs_of(judge.rater)
    has_searched = Task.objects.filter(rater=judge.rater.pk or 0, source_shown=Task.SourceShown.PASSAGES).exists()
    return runs if has_searched else runs.exclude(status=Run.Status.DONE)
