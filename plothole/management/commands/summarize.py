from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.db.models import Q, QuerySet

from annotation.models import Study
from annotation.studies.contents import choose_systems, own_system
from annotation.studies.finding import find_study, find_system, only_study_slug
from plothole.management.running import ModelCommand
from scoring.revision.running import JOB as REVISE_JOB
from scoring.revision.starting import RevisionOrder, find_judge, plan_revision
from summarization.common.options import options_from
from summarization.errors import Refused
from summarization.llm.endpoint import PAPER_WINDOW
from summarization.methods import REVISE, all_methods, prompts_for
from summarization.methods.prompt_files import SUFFIX, read_prompts
from summarization.methods.recipe import SystemOptions
from summarization.methods.unused_prompts import edited_prompts, prompts_of_steps
from summarization.models import Book, Step, System
from summarization.runs.control import check_nobody_is_running
from summarization.runs.estimates import describe
from summarization.summarizing import (
    books_left,
    books_of,
    find_books,
    forecast_summaries,
    on_earlier_spending,
    prepare_summaries,
)
from summarization.systems import define_system, with_settings
from summarization.text.languages import language_tag


class Command(ModelCommand):
    help = "Summarize books. Run it again to resume."
    system_help = "the name under which the summaries are kept"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "books", nargs="*", metavar="BOOK", help="the keys of the books (default: every book with a text)"
        )
        parser.add_argument("--method", required=True, choices=all_methods(), help="how the summaries are made")
        parser.add_argument(
            "--chunk-size",
            type=int,
            default=SystemOptions.chunk_size,
            metavar="N",
            help="tokens in each chunk of a book (default: %(default)s)",
        )
        parser.add_argument(
            "--merge-size",
            type=int,
            metavar="N",
            help=f"for hierarchical: the most tokens in one merge call, including its reply (default: {PAPER_WINDOW})",
        )
        parser.add_argument(
            "--summary-tokens",
            type=int,
            metavar="N",
            help=(
                f"the summary limit in tokens (default: {SystemOptions.summary_tokens}, or the original's limit when "
                "revising)"
            ),
        )
        parser.add_argument(
            "--clean-up", action="store_true", help="add a last call that removes traces of the summarizing process"
        )
        parser.add_argument(
            "--language", default="", metavar="CODE", help="the language of the summaries (default: each book's own)"
        )
        parser.add_argument(
            "--prompts", type=Path, metavar="FOLDER", help="a folder of your own prompts, as `export prompts` writes it"
        )
        parser.add_argument(
            "--study",
            metavar="SLUG",
            help="summarize this study's books, as a system that belongs to it; when revising, the study of the judge",
        )
        revising = parser.add_argument_group("for --method revise")
        revising.add_argument("--from", metavar="SYSTEM", help="the system whose summaries to revise")
        revising.add_argument("--judge", metavar="NAME", help="the judge whose questions to answer")
        super().add_arguments(parser)

    def handle(self, **options: Any) -> None:
        name, *others = self.system_names(options)
        if others:
            raise Refused("A system is one model with one set of settings, so give --system once.")
        prompts = self._read_prompts(options)
        if options["method"] == REVISE:
            self._revise(name, prompts, options)
        elif options["from"] or options["judge"]:
            raise Refused("--from and --judge go with --method revise.")
        else:
            self._summarize(name, prompts, options)

    def _tell_of_other_books(self, books: list[Book]) -> None:
        with_text = Book.objects.filter(content__isnull=False, is_sample=False)
        if count := with_text.count() - len(books):
            self.tell(f"Books that belong to a study are left out ({count:,}). To summarize them, use --study.")

    def _read_prompts(self, options: dict[str, Any]) -> dict[str, str] | None:
        if options["prompts"] is None:
            return None
        prompts = read_prompts(Path(options["prompts"]))
        used = prompts_for(options["method"], SystemOptions(clean_up=options["clean_up"]), {})
        if lacking := [name for name in used if name not in prompts]:
            self.tell(
                f"These prompts are not in {options['prompts']}, so the built-in ones are used: {', '.join(lacking)}."
            )
        return prompts

    def _tell_of_unused_prompts(self, prompts: dict[str, str] | None, used: set[str], settings: SystemOptions) -> None:
        if settings.clean_up:
            used = used | {"clean_up"}
        unused = [name for name in edited_prompts(prompts or {}, settings.language) if name not in used]
        if unused:
            self.tell(
                f"Warning: no book uses {_files_of(unused)}, so your edits there have no effect. "
                f"With this method, these books use only {_files_of(used)}."
            )

    def _revise(self, name: str, prompts: dict[str, str] | None, options: dict[str, Any]) -> None:
        if not (options["from"] and options["judge"]):
            raise Refused("Say whose summaries to revise with --from, and whose questions to answer with --judge.")
        if options["clean_up"] or options["language"]:
            raise Refused("A revision keeps the original's language and has no clean-up. Leave those options out.")
        study = find_study(options["study"]) if options["study"] else None
        original = find_system(options["from"], study)
        judge = find_judge(options["judge"], original, study)
        given = {"name": name, "original": original, "judge": judge, "prompts": prompts}
        plan = plan_revision(options_from(RevisionOrder, options, endpoint=self.endpoint(options), **given))
        for note in plan.notes:
            self.tell(note)
        if options["dry_run"]:
            self.stdout.write(plan.estimate)
            return
        check_nobody_is_running(REVISE_JOB, plan.system)
        self.run_to_the_end(plan.prepare())

    def _summarize(self, name: str, prompts: dict[str, str] | None, options: dict[str, Any]) -> None:
        study = find_study(options["study"]) if options["study"] else None
        endpoint, books = self.endpoint(options), find_books(options["books"], _books_in_reach(study, name))
        if not (options["books"] or study):
            self._tell_of_other_books(books)
        if options["summary_tokens"] is None:
            options["summary_tokens"] = SystemOptions.summary_tokens
        settings = options_from(SystemOptions, options, language=language_tag(options["language"]))
        if study:
            system = with_settings(_system_of(study, name), options["method"], endpoint, settings, prompts)
        else:
            system = define_system(name, options["method"], endpoint, settings, prompts)
        if note := on_earlier_spending(system, options["budget"]):
            self.tell(note)
        if options["dry_run"]:
            (forecast,) = forecast_summaries([system], books)
            self.stdout.write(describe([(forecast, endpoint)], batch_api=options["batch_api"], effort=settings.effort))
            calls_for_short_books = len(books) * (2 if settings.clean_up else 1)
            if system.pk is None and forecast.likely.calls == calls_for_short_books:
                first_prompt = next(iter(all_methods()[system.method].SLOTS))
                self._tell_of_unused_prompts(prompts, {first_prompt}, settings)
            return
        check_nobody_is_running("summarize", system)
        if earlier := [book.key for book in books_left(system, books) if book not in books]:
            self.tell(f"These books are already waiting in the run, and are summarized too: {', '.join(earlier)}.")
        run = prepare_summaries(system, books, endpoint, options["budget"], batch_api=options["batch_api"])
        if study:
            choose_systems(study, [system])
        self.run_to_the_end(run)
        steps = Step.objects.filter(summary__system=system).values_list("name", flat=True)
        self._tell_of_unused_prompts(prompts, prompts_of_steps(set(steps)), settings)
        for summary in system.summaries.exclude(flaw="").select_related("book"):
            self.tell(f"{summary.book.key} has a flawed summary: {summary.get_flaw_display().lower()}.")


def _files_of(prompts: Iterable[str]) -> str:
    return ", ".join(f"{name}{SUFFIX}" for name in sorted(prompts))


def _books_in_reach(study: Study | None, name: str) -> QuerySet[Book]:
    """With several studies, the books that were imported into one are summarized only if it is named."""
    if study:
        return books_of(study.systems.all()).exclude(pk__in=study.books_left_out.all())
    begun = books_of(System.objects.filter(name=name, study_slug=""))
    return Book.objects.filter(Q(study_slug__in=["", only_study_slug()]) | Q(pk__in=begun))


def _system_of(study: Study, name: str) -> System:
    system = own_system(study, name)
    if system.study_slug != study.slug:
        raise Refused(
            f"The study includes “{system}” but does not own it, so other studies could change too. Use another name."
        )
    return system
