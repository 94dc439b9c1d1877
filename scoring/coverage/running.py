"""The job that measures coverage. One run takes all chosen systems, so that a book's events are listed once."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.models import CoverageCheck, EventAnswer, EventList, KeyEvent, Study
from scoring.coverage.checking import Answer, check_prompt, check_summary
from scoring.coverage.listing import EVENT_TOKENS, EVENTS, Listed, Lister
from scoring.coverage.lists import current_list, events_in, made_elsewhere, store_list
from scoring.coverage.outcome import outcome_of
from scoring.runs import coverage_runs
from summarization.common.database import in_database
from summarization.errors import Refused
from summarization.library import get_tokenizer
from summarization.llm.endpoint import Endpoint, window_advice
from summarization.llm.json_replies import MAX_ATTEMPTS, JsonAsker, all_of
from summarization.llm.messages import Ask, CallFailed
from summarization.methods.recipe import Forecast, Workload
from summarization.models import NAME_LENGTH, Book, BookText, Run, Summary
from summarization.runs.jobs import Result, Save, Unit, failed
from summarization.runs.ledger import forget_dead_ends, paid_for
from summarization.summarizing import TOKENS_PER_WORD
from summarization.text.languages import english_name

SHARE_FOR_THE_BOOK = 0.6  # of the window, roughly: only for the progress bar


class Checked(NamedTuple):
    summary: Summary
    answers: list[Answer]
    problem: str = ""


@dataclass(frozen=True)
class CoverageWork:
    """What a run is to do. The run stores all but the endpoint as its arguments."""

    study: Study
    endpoint: Endpoint
    systems: Sequence[int]
    books: Sequence[str] | None = None  # keys, or None for all
    temperature: float | None = None
    effort: str = ""

    @property
    def rater(self) -> str:
        """The name that its answers go under. Other settings give other answers, so they are part of it."""
        settings = f"-{self.effort}" if self.effort else ""
        if self.temperature is not None:
            settings += f"-t{self.temperature:g}"
        return self.endpoint.model[: NAME_LENGTH - len(settings)] + settings

    @property
    def scope(self) -> str:
        return f"{self.study.pk} {hashlib.sha256(self.rater.encode()).hexdigest()[:16]}"

    @property
    def title(self) -> str:
        return _("Measure coverage with {model} in {study}").format(model=self.rater, study=self.study)

    @property
    def summaries(self) -> QuerySet[Summary]:
        summaries = self.study.summaries.filter(system__in=self.systems)
        return summaries if self.books is None else summaries.filter(book__key__in=self.books)

    def unchecked(self) -> QuerySet[Summary]:
        checks = CoverageCheck.objects.in_results().filter(event_list__study=self.study, task=None, model=self.rater)
        return self.summaries.exclude(pk__in=checks.values("summary")).order_by("pk")

    def new_lister(self) -> Lister:
        asker = JsonAsker(get_tokenizer(), self.endpoint.prompt_window, self.temperature, self.effort)
        return Lister(asker, english_name(self.study.language))

    def summaries_to_pool(self, book: Book) -> list[str]:
        """All of the study's, so that the list does not depend on which systems are checked first."""
        return list(self.study.summaries.filter(book=book).values_list("text", flat=True))


def forecast_coverage(work: CoverageWork) -> Forecast:
    """What is still to do. It refuses a window that some book or summary would not fit."""
    total = Forecast()
    paid = paid_for(coverage_runs(work.study).filter(scope=work.scope))
    listed_before = set(work.study.event_lists.values_list("book", flat=True))
    for book in Book.objects.filter(pk__in=work.unchecked().values("book")):
        try:
            listing, checking = _workloads(work, book)
        except CallFailed as failure:
            message = _("“{book}” cannot be checked. {failure} {advice}")
            advice = window_advice(work.endpoint.window)
            raise Refused(message.format(book=book, failure=failure, advice=advice)) from None
        if listing.calls and book.pk in paid and book.pk not in listed_before:
            listing = listing.less(paid[book.pk])
        likely = listing.plus(checking)
        rounds = 1 + min(2, listing.calls)
        total = total.plus(Forecast(likely, likely.at_worst(MAX_ATTEMPTS), rounds))
    return total


def _workloads(work: CoverageWork, book: Book) -> tuple[Workload, Workload]:
    """For listing its events, and for checking its summaries."""
    lister = work.new_lister()
    listing, checking = Workload(), Workload()
    events = ["event " * (EVENT_TOKENS // 2)] * EVENTS
    if known := current_list(work.study, book) or made_elsewhere(work.study, book, work.rater):
        events = [event.text for event in known.events.all()]
    elif text := BookText.text_of(book):
        listing = lister.workload_from_book(lister.asker.tokenizer.count(text))
    else:
        listing = lister.workload_from_summaries(work.summaries_to_pool(book))
    for summary in work.unchecked().filter(book=book):
        prompt = check_prompt(events, summary)
        checking = checking.plus(Workload(1, lister.asker.request(prompt).input_tokens, prompt.reply_tokens))
    return listing, checking


class CoverageJob:
    def __init__(self, run: Run) -> None:
        work = _work_of(run)
        if work is None:
            raise Refused(_("This run’s study was deleted."))
        self.run, self.work = run, work
        self.lister = work.new_lister()

    @staticmethod
    def results(run: Run) -> list[Result]:
        work = _work_of(run)
        return outcome_of(work.study, work.rater, work.summaries) if work else []

    @staticmethod
    def can_move(run: Run, endpoint: Endpoint) -> bool:
        work = _work_of(run)
        if work is None or work.endpoint.model == endpoint.model:
            return True
        has_a_run = coverage_runs(work.study).filter(scope=replace(work, endpoint=endpoint).scope).exists()
        return not has_a_run and not run.calls.usable().exists()

    @staticmethod
    def move(run: Run, endpoint: Endpoint) -> None:
        if work := _work_of(run):
            moved = replace(work, endpoint=endpoint)
            Run.objects.filter(pk=run.pk).update(scope=moved.scope, title=moved.title[:500])

    @staticmethod
    def form_url(run: Run) -> str:
        work = _work_of(run)
        return reverse("coverage", args=[work.study.slug]) if work else ""

    def units(self) -> list[Unit]:
        every = Counter(self.work.summaries.values_list("book", flat=True))
        left = Counter(self.work.unchecked().values_list("book", flat=True))
        listed = set(EventList.objects.current().filter(study=self.work.study).values_list("book", flat=True))
        part_tokens = self.work.endpoint.prompt_window * SHARE_FOR_THE_BOOK
        units = []
        for book in Book.objects.filter(pk__in=self.work.summaries.values("book")):
            calls = left[book.pk] or every[book.pk]
            if book.pk not in listed:
                calls += 1 + int(book.words * TOKENS_PER_WORD / part_tokens)
            units.append(Unit(book, calls, done=not left[book.pk]))
        return units

    async def perform(self, book: Book, ask: Ask) -> Save:
        lister = replace(self.lister, asker=replace(self.lister.asker, failed_steps=[]))
        try:
            event_list = await self._list_for(book, lister, ask)
        except CallFailed as failure:
            return failed(self.run, book, lister.asker.failed_steps, str(failure))
        events = await in_database(lambda: list(event_list.events.all()))
        summaries = await in_database(lambda: list(self.work.unchecked().filter(book=book).select_related("system")))
        checked = await all_of(_check(lister.asker, events, summary, ask) for summary in summaries)

        def save() -> str:
            for one in checked:
                if not one.problem:
                    self._store(event_list, events, one)
            problems = [f"{one.summary.system}: {one.problem}" for one in checked if one.problem]
            if problems:
                forget_dead_ends(self.run, book, *lister.asker.failed_steps)
                return " ".join(problems)
            is_current = EventList.objects.current().filter(pk=event_list.pk).exists()
            return "" if is_current else _("Its key events were edited while it was checked.")

        return save

    async def _list_for(self, book: Book, lister: Lister, ask: Ask) -> EventList:
        """A new list is stored at once, so that it is kept whatever becomes of the checks."""
        study, rater = self.work.study, self.work.rater
        if existing := await in_database(lambda: current_list(study, book)):
            return existing
        origin = EventList.Origin.BOOK
        if other := await in_database(lambda: made_elsewhere(study, book, rater)):
            listed = Listed(await in_database(lambda: events_in(other)), other.unquoted)
        elif text := await in_database(lambda: BookText.text_of(book)):
            listed = await lister.from_book(text, ask)
        else:
            origin = EventList.Origin.SUMMARIES
            listed = await lister.from_summaries(await in_database(lambda: self.work.summaries_to_pool(book)), ask)
        details = {"origin": origin, "model": rater, "unquoted": listed.unquoted}
        return await in_database(lambda: store_list(study, book, listed.events, **details))

    def _store(self, event_list: EventList, events: list[KeyEvent], checked: Checked) -> None:
        check, is_new = event_list.checks.get_or_create(summary=checked.summary, task=None, model=self.work.rater)
        if is_new:
            EventAnswer.objects.bulk_create(
                EventAnswer(coverage_check=check, event=event, **answer._asdict())
                for event, answer in zip(events, checked.answers, strict=True)
            )


async def _check(asker: JsonAsker, events: list[KeyEvent], summary: Summary, ask: Ask) -> Checked:
    """One that fails does not hold up the book's others."""
    try:
        return Checked(summary, await check_summary(asker, [event.text for event in events], summary, ask))
    except CallFailed as failure:
        return Checked(summary, [], str(failure))


def _work_of(run: Run) -> CoverageWork | None:
    arguments = dict(run.arguments)
    study = Study.objects.filter(pk=arguments.pop("study")).first()
    return CoverageWork(study, Endpoint(**run.endpoint), **arguments) if study else None
