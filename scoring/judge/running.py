"""The job that judges one system's summaries."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.models import Task
from scoring.judge.asking import MAX_ATTEMPTS, SummaryJudge
from scoring.judge.definition import Definition, correct_model, save_judge
from scoring.judge.managing import runs_of
from scoring.judge.marks import Judgement
from scoring.judge.outcome import outcome_of, sources_in_words
from scoring.judge.verdicts import store_verdicts
from scoring.models import FailedSentence, Judge
from summarization.common.database import in_database
from summarization.errors import Refused
from summarization.library import get_tokenizer
from summarization.llm.endpoint import Endpoint, window_advice
from summarization.llm.messages import Ask, CallFailed
from summarization.methods.recipe import Forecast, Workload
from summarization.models import Book, BookText, Call, Run, Summary, System
from summarization.runs.control import prepare_run
from summarization.runs.jobs import Link, Result, Save, Unit
from summarization.runs.ledger import paid_for

Books = Sequence[str] | None  # keys, or None for all


def forecast_judging(definition: Definition, system: System, endpoint: Endpoint, books: Books = None) -> Forecast:
    """What is still to do. It refuses a window that some summary would not fit."""
    judge = definition.judge
    summaries = _summaries(definition, system, books)
    if not summaries.exists():
        raise Refused(_("The study has no summaries by “{system}” for this judge to read.").format(system=system))
    summary_judge, left = summary_judge_of(judge, endpoint), _sentences_left(judge, system)
    total, paid = Forecast(), paid_for(runs_of(judge.rater).filter(system=system))
    for summary in summaries.select_related("book").iterator():
        if left.get(summary.pk) == {}:
            continue
        try:
            workload = for_summary(summary_judge, summary).workload(
                summary.text, summary.sentences, left.get(summary.pk)
            )
        except CallFailed as failure:
            message = _("“{book}” cannot be judged. {failure} {advice}")
            advice = window_advice(endpoint.window)
            raise Refused(message.format(book=summary.book, failure=failure, advice=advice)) from None
        if summary.pk not in left:
            workload = workload.less(paid.get(summary.book_id, Workload()))
        total = total.plus(summary_judge.forecast(workload))
    return total


@transaction.atomic
def prepare_judging(
    definition: Definition,
    system: System,
    endpoint: Endpoint,
    budget: float | None,
    books: Books = None,
    *,
    batch_api: bool = False,
) -> Run:
    save_judge(definition)
    title, scope = _title(definition, system, books), str(definition.judge.pk)
    return prepare_run("judge", system, title, endpoint, budget, scope, batch_api=batch_api, books=books)


def _title(definition: Definition, system: System, books: Books) -> str:
    judge = definition.judge
    names = {"system": system, "judge": judge, "study": judge.rater.study}
    if books is None:
        return _("Judge {system} with {judge} in {study}").format(**names)
    count = _summaries(definition, system, books).count()
    return _("Judge {system} with {judge} in {study}, on {count:,} of its books").format(count=count, **names)


def summary_judge_of(judge: Judge, endpoint: Endpoint) -> SummaryJudge:
    return SummaryJudge(
        template=judge.template,
        mode=judge.mode,
        type_names=sorted(judge.type_ids, key=judge.type_ids.__getitem__),
        tokenizer=get_tokenizer(),
        context_window=endpoint.prompt_window,
        knows_window=bool(endpoint.window or endpoint.sized_for),
        is_custom=judge.is_custom,
        temperature=judge.temperature,
        effort=judge.effort,
        severities=list(judge.rater.study.protocol.severities),
    )


def for_summary(summary_judge: SummaryJudge, summary: Summary) -> SummaryJudge:
    """With the summary's source, if the prompt takes one."""
    if not summary_judge.needs_source:
        return summary_judge
    source = BookText.text_of(summary.book_id)
    if source is None:
        message = _("“{book}” has no text to check against. Add its file, or leave it out of the study.")
        raise Refused(message.format(book=summary.book))
    return summary_judge.with_source(source, summary.text, summary.sentences)


def describe_sources(definition: Definition, systems: Sequence[System], endpoint: Endpoint, books: Books) -> list[str]:
    """How the judge will see them, if it does."""
    summary_judge = summary_judge_of(definition.judge, endpoint)
    if not summary_judge.needs_source:
        return []
    judged = Task.objects.filter(rater=definition.judge.rater.pk or 0, summary__system__in=systems)
    shown: Counter[str] = Counter()
    for system in systems:
        for summary in _summaries(definition, system, books).exclude(pk__in=judged.values("summary")).iterator():
            if source := for_summary(summary_judge, summary).source:
                shown[source.shown] += 1
    notes = [sources_in_words(shown)] if shown else []
    if judged.filter(source_shown=Task.SourceShown.PASSAGES).exists():
        notes.append(
            _(
                "Summaries that were already judged from passages keep their results. To judge them again, give the "
                "judge a new name."
            )
        )
    return notes


class JudgeJob:
    def __init__(self, run: Run) -> None:
        judge = _judge_of(run)
        if judge is None:
            raise Refused(_("This run’s judge was deleted. Start a new one from the study’s Judge page."))
        assert run.system is not None
        if judge.model != run.endpoint["model"]:  # it was corrected in another of the judge's runs
            raise Refused(_("The judge’s model is now {model}. Resume with that one.").format(model=judge.model))
        self.judge = judge
        self.summary_judge = summary_judge_of(judge, Endpoint(**run.endpoint))
        self.threshold = judge.threshold
        self.summaries = _summaries(_definition_of(judge), run.system, run.arguments.get("books"))
        self.left = _sentences_left(judge, run.system)

    @staticmethod
    def results(run: Run) -> list[Result]:
        judge = _judge_of(run)
        return outcome_of(judge.rater, run.system) if judge and run.system else []

    @staticmethod
    def study_links(run: Run) -> list[Link]:
        judge = _judge_of(run)
        if judge is None:
            return []
        slug = judge.rater.study.slug
        return [
            Link(_("Back to the study’s Judge page"), reverse("judge", args=[slug])),
            Link(_("See the study’s results"), reverse("results", args=[slug])),
        ]

    @staticmethod
    def can_move(run: Run, endpoint: Endpoint) -> bool:
        judge = _judge_of(run)
        if judge is None or judge.model == endpoint.model:
            return True
        return not Call.objects.filter(run__in=runs_of(judge.rater)).usable().exists()

    @staticmethod
    def move(run: Run, endpoint: Endpoint) -> None:
        judge = _judge_of(run)
        if judge is None or judge.model == endpoint.model:
            return
        correct_model(judge, endpoint.model)
        for own in runs_of(judge.rater):
            assert own.system is not None
            own.title = _title(_definition_of(judge), own.system, own.arguments.get("books"))[:500]
            own.save(update_fields=["title"])

    @staticmethod
    def form_url(run: Run) -> str:
        judge = _judge_of(run)
        return reverse("judge", args=[judge.rater.study.slug], query={"from": judge.rater.name}) if judge else ""

    def units(self) -> list[Unit]:
        units = []
        for summary in self.summaries.select_related("book").defer("text"):
            left = self.left.get(summary.pk)
            calls = len(self.summary_judge.batches(list(left or range(len(summary.sentences)))))
            units.append(Unit(summary.book, calls, done=left == {}))
        return units

    async def perform(self, book: Book, ask: Ask) -> Save:
        summary = await in_database(lambda: self.summaries.get(book=book))
        left = self.left.get(summary.pk)
        attempts = max(left.values()) if left else 0
        summary_judge = await in_database(lambda: for_summary(self.summary_judge, summary))
        judgement = await summary_judge.judge(summary.text, summary.sentences, ask, left, attempts)
        return lambda: self._store(summary, judgement.at(self.threshold), attempts + MAX_ATTEMPTS)

    def _store(self, summary: Summary, judgement: Judgement, attempts: int) -> str:
        failures = store_verdicts(self.judge.rater, {summary: judgement}, self.judge.type_ids, attempts)
        if not failures:
            return ""
        message = _("No verdict on {count} of its sentences. {reason}")
        return message.format(count=len(failures), reason=failures[0].reason)


def _judge_of(run: Run) -> Judge | None:
    if "deleted_from" in run.arguments:
        return None
    return Judge.objects.select_related("rater__study").filter(pk=int(run.scope)).first()


def _definition_of(judge: Judge) -> Definition:
    return Definition(judge, set(judge.example_books.values_list("pk", flat=True)))


def _summaries(definition: Definition, system: System, books: Books) -> QuerySet[Summary]:
    summaries = definition.judge.rater.study.summaries.filter(system=system).exclude(book__in=definition.example_books)
    return summaries if books is None else summaries.filter(book__key__in=books)


def _sentences_left(judge: Judge, system: System) -> dict[int, dict[int, int]]:
    """For each summary that was judged before: its failed sentences, with the attempts made on each."""
    tasks = Task.objects.filter(rater=judge.rater.pk or 0, summary__system=system)
    left: dict[int, dict[int, int]] = {pk: {} for pk in tasks.values_list("summary", flat=True)}
    failed = FailedSentence.objects.filter(task__in=tasks).order_by("sentence")
    for summary, sentence, attempts in failed.values_list("task__summary", "sentence", "attempts"):
        left[summary][sentence] = attempts
    return left
