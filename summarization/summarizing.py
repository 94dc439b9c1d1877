"""The job that summarizes books."""

from collections.abc import Sequence
from dataclasses import asdict

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from summarization.common.database import exclusively, in_database
from summarization.errors import Refused
from summarization.library import build_summary
from summarization.llm.endpoint import Endpoint
from summarization.llm.messages import Ask
from summarization.methods import (
    check_fits,
    estimate_book,
    estimate_range,
    forecast_book,
    reads_whole_book,
    summarize_book,
    writer,
)
from summarization.methods.recipe import Forecast, Workload
from summarization.models import Book, BookText, Run, Step, Summary, System
from summarization.runs.asked_books import ask_for
from summarization.runs.control import prepare_run
from summarization.runs.jobs import Result, Save, Unit
from summarization.runs.ledger import paid_for
from summarization.systems import can_move_to, move_to, recipe_for_run, recipe_of, writing_runs
from summarization.text.languages import known_tag

JOB = "summarize"
TOKENS_PER_WORD = 1.35  # only for the progress bar


def find_books(keys: Sequence[str], among: QuerySet[Book]) -> list[Book]:
    """The books with these keys, or with none given, all that have a text. The library's come before a study's."""
    books = {book.key: book for book in among.filter(content__isnull=False).order_by("key", "-study_slug")}
    if missing := [key for key in keys if key not in books]:
        elsewhere = Book.objects.filter(key=missing[0], content__isnull=False).order_by("study_slug").first()
        if elsewhere and elsewhere.study_slug:
            problem = _("“{key}” belongs to the study {study}. Name that study with --study.")
            raise Refused(problem.format(key=elsewhere.key, study=elsewhere.study_slug))
        if elsewhere:
            raise Refused(_("“{key}” is in the library, but not in this study.").format(key=elsewhere.key))
        raise Refused(_("No book called “{key}” has a text. Add it with add_books.").format(key=missing[0]))
    found = [books[key] for key in dict.fromkeys(keys)] or [book for book in books.values() if not book.is_sample]
    if not found:
        raise Refused(_("There are no books to summarize. Add some with add_books."))
    return found


def books_of(systems: QuerySet[System]) -> QuerySet[Book]:
    """Those that they have summarized, or were asked to."""
    asked = Run.objects.filter(job__in=Run.WRITING_JOBS, system__in=systems).values_list("arguments", flat=True)
    ids = {pk for arguments in asked for pk in [*arguments["books"], *arguments.get("earlier_books", [])]}
    summarized = Summary.objects.filter(system__in=systems).values("book")
    return Book.objects.filter(Q(pk__in=summarized) | Q(pk__in=ids))


def forecast_summaries(systems: Sequence[System], books: Sequence[Book]) -> list[Forecast]:
    """What each system still has to do. It refuses a book that does not fit."""
    counts: dict[tuple[str, int], int] = {}
    totals = []
    for system in systems:
        recipe, total = recipe_of(system), Forecast()
        paid = paid_for(writing_runs(system))
        for book in books_left(system, books):
            key = recipe.tokenizer.name, book.pk
            if key not in counts:
                counts[key] = recipe.tokenizer.count(BookText.objects.get(book=book).text)
            check_fits(system.method, recipe, book.key, counts[key])
            total = total.plus(forecast_book(system.method, recipe, counts[key], paid.get(book.pk, Workload())))
        totals.append(total)
    return totals


def books_left(system: System, books: Sequence[Book]) -> list[Book]:
    """Those without a summary, among these and among any that its run is about to do."""
    done = set(Summary.objects.filter(system=system.pk or 0).values_list("book", flat=True))
    wanted = set(ask_for(JOB, system, [book.pk for book in books])["books"]) - done
    return [book for book in Book.objects.filter(content__isnull=False) if book.pk in wanted]


def on_earlier_spending(system: System, budget: float | None) -> str:
    """Empty unless it counts against a budget."""
    run = writing_runs(system).first()
    if run is None:
        return ""
    budget = run.budget if budget is None else budget
    if budget is None:
        return ""
    note = _("“{system}” has already spent ${spent:,.2f} of a budget of ${budget:,.2f}.")
    return note.format(system=system, spent=run.spent, budget=budget)


def prepare_summaries(
    system: System, books: Sequence[Book], endpoint: Endpoint, budget: float | None, *, batch_api: bool = False
) -> Run:
    if reads_whole_book(system.method):
        forecast_summaries([system], books)  # for its refusal
    with exclusively("library"):
        save_system(system)
        _check_keys_stay_unique(system, books)
        _check_stays_in_its_study(system, books)
        asked = ask_for(JOB, system, [book.pk for book in books])
        title = _("Summarize as {system}").format(system=system)
        return prepare_run(JOB, system, title, endpoint, budget, "", batch_api=batch_api, **asked)


def _check_keys_stay_unique(system: System, books: Sequence[Book]) -> None:
    """A key names one book in a system, and in each study that holds the system."""
    beside_it = System.objects.filter(Q(pk=system.pk) | Q(studies__systems=system))
    by_key = {book.key: book for book in books_of(beside_it)}
    for book in books:
        if by_key.setdefault(book.key, book) != book:
            problem = _(
                "Two different books have the key “{key}”, and “{system}” or a study that includes it would get "
                "both. Leave one out, or use another system name."
            )
            raise Refused(problem.format(key=book.key, system=system))


def _check_stays_in_its_study(system: System, books: Sequence[Book]) -> None:
    """A study that holds the system would get the book with its summary."""
    for slug in System.objects.filter(pk=system.pk, studies__isnull=False).values_list("studies__slug", flat=True):
        held = set(books_of(System.objects.filter(studies__slug=slug)))
        if foreign := [book for book in books if book.study_slug not in ("", slug) and book not in held]:
            problem = _(
                "“{key}” belongs to the study {owner}, and “{system}” would bring it into {study}. "
                "Use another system name."
            )
            raise Refused(problem.format(key=foreign[0].key, owner=foreign[0].study_slug, system=system, study=slug))


def store_summary(system: System, book: Book, steps: list[writer.Step], language: str) -> Summary:
    """Doing it again changes nothing."""
    if existing := system.summaries.filter(book=book).first():
        return existing
    summary = build_summary(steps[-1].text, language)
    summary.book, summary.system = book, system
    summary.flaw = writer.flaw_of(steps)
    summary.save()
    Step.objects.bulk_create(Step(summary=summary, position=n, **asdict(step)) for n, step in enumerate(steps))
    return summary


def save_system(system: System) -> None:
    """Hold the library's lock."""
    if system.pk is None and System.objects.filter(name=system.name, study_slug=system.study_slug).exists():
        message = _("Another process has just started “{system}”. Wait for it, or run this again.")
        raise Refused(message.format(system=system))
    system.save()


class WritingJob:
    """What the jobs that write a system's summaries share."""

    def __init__(self, run: Run) -> None:
        assert run.system is not None
        self.system = run.system
        self.recipe = recipe_for_run(run.system)
        self.book_ids = set(run.arguments["books"])

    @staticmethod
    def can_move(run: Run, endpoint: Endpoint) -> bool:
        assert run.system is not None
        return can_move_to(run.system, endpoint)

    @staticmethod
    def move(run: Run, endpoint: Endpoint) -> None:
        assert run.system is not None
        name = run.system.name
        move_to(run.system, Endpoint(**run.endpoint), endpoint)
        Run.objects.filter(pk=run.pk).update(title=run.title.replace(name, run.system.name)[:500])


class SummarizeJob(WritingJob):
    @staticmethod
    def results(run: Run) -> list[Result]:
        return []

    @staticmethod
    def form_url(run: Run) -> str:
        return reverse("summarize", query={"like": run.pk})

    def units(self) -> list[Unit]:
        done = set(self.system.summaries.values_list("book", flat=True))
        return [
            self._unit(book, done=book.pk in done)
            for book in Book.objects.filter(content__isnull=False)
            if book.pk in self.book_ids
        ]

    async def perform(self, book: Book, ask: Ask) -> Save:
        text = await in_database(lambda: BookText.objects.get(book=book).text)
        steps = await summarize_book(self.system.method, self.recipe, text, book.language, ask)

        def save() -> str:
            store_summary(self.system, book, steps, self.recipe.language or known_tag(book.language))
            return ""

        return save

    def _unit(self, book: Book, *, done: bool) -> Unit:
        about = self.system.method, self.recipe, int(book.words * TOKENS_PER_WORD)
        return Unit(book, estimate_book(*about).calls, done, estimate_range(*about)[0].calls)
