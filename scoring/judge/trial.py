"""Trying a judge on one summary. Only its calls are kept, in the ledger."""

from dataclasses import dataclass, replace
from functools import partial

from django.conf import settings
from django.utils.translation import gettext as _

from annotation.models import Study
from scoring.judge.definition import define_judge
from scoring.judge.marks import JudgeMark, Judgement
from scoring.judge.mending import describe_mends
from scoring.judge.running import for_summary, summary_judge_of
from scoring.judge.starting import Order
from summarization.errors import Refused
from summarization.llm.caller import Caller
from summarization.llm.client import connect
from summarization.llm.direct import Exchange, MemoryLedger, call_directly, total_cost
from summarization.llm.messages import CallFailed, RunStopped
from summarization.models import Book, Call, Summary
from summarization.runs.control import check_budget
from summarization.runs.ledger import build_call
from summarization.runs.profiles import profile_of
from summarization.text.markup import as_seen


@dataclass(frozen=True)
class Trial:
    summary: Summary
    judgement: Judgement
    exchanges: list[Exchange]
    cost: float | None
    is_quoted: bool
    warnings: list[str]

    @property
    def failure(self) -> str:
        return next(iter(self.judgement.failures.values()), "")

    @property
    def mends(self) -> list[str]:
        return describe_mends(self.judgement.mends)

    @property
    def marks(self) -> list[tuple[JudgeMark, list[str]]]:
        """In reading order, each with its quotes."""
        marks = sorted(self.judgement.marks, key=lambda mark: mark.spans)
        return [(mark, [as_seen(self.summary.text, *span) for span in mark.spans]) for mark in marks]


def try_judge(study: Study, order: Order) -> Trial:
    """On the first of the order's systems and books."""
    endpoint = order.endpoint
    check_budget(endpoint, order.budget)
    options = order.options
    if study.raters.filter(name=options.name).exists():  # a trial saves no judge, so a taken name is no obstacle
        options = replace(options, name="", continues=options.name)
    definition = define_judge(study, endpoint.model, options)
    summary = _first_summary(study, order, definition.example_books)
    summary_judge, ledger = for_summary(summary_judge_of(definition.judge, endpoint), summary), MemoryLedger()

    async def work(caller: Caller) -> Judgement:
        summary_judge.workload(summary.text, summary.sentences)
        return await summary_judge.judge(summary.text, summary.sentences, partial(caller.ask, ledger))

    try:
        client = connect(endpoint, settings.MODEL_TIMEOUT, profile_of(endpoint))
        judgement = call_directly(client, work, budget=order.budget)
    except (RunStopped, CallFailed) as failure:
        raise Refused(str(failure)) from None
    finally:
        calls = [build_call(endpoint, one.request, one.reply, one.booked) for one in ledger.exchanges]
        for call in calls:
            call.step = f"trial: {call.step}"
        Call.objects.bulk_create(calls)
    cost = total_cost((exchange.cost for exchange in ledger.exchanges), endpoint)
    is_quoted = summary.book_id in definition.example_books
    return Trial(summary, judgement.at(definition.threshold), ledger.exchanges, cost, is_quoted, definition.warnings)


def _first_summary(study: Study, order: Order, example_books: set[int]) -> Summary:
    summaries = Summary.objects.filter(system__in=order.systems).exclude(book__in=study.books_left_out.all())
    # A book that was named is tried even if the prompt quotes it. Otherwise a split study keeps its test books unseen.
    choice, without = order.books, set()
    if not choice.keys:
        without = set(Book.objects.filter(pk__in=example_books).values_list("key", flat=True))
        choice = replace(choice, part=(choice.part or "dev") if study.split else "")
    books = choice.among(study, summaries.values_list("book__key", flat=True), without)
    if not books:
        raise Refused(_("There is no summary to try it on. Choose other systems or books."))
    first = next((key for key in choice.keys if key in books), books[0])
    return summaries.filter(book__key=first).select_related("book", "system").order_by("system__name")[0]
