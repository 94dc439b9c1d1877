from argparse import ArgumentParser
from typing import Any

from plothole.management.running import ModelCommand
from summarization.common.options import options_from
from summarization.errors import Refused
from summarization.methods import METHODS
from summarization.methods.recipe import SystemOptions
from summarization.runs.control import check_nobody_is_running
from summarization.runs.estimates import describe
from summarization.summarizing import books_left, find_books, forecast_summaries, prepare_summaries
from summarization.systems import define_system
from summarization.text.languages import language_tag


class Command(ModelCommand):
    help = "Summarize books. The same command again resumes."
    system_help = "the name under which the summaries are kept"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("books", nargs="*", metavar="BOOK", help="keys (default: every book with a text)")
        parser.add_argument("--method", required=True, choices=METHODS)
        parser.add_argument(
            "--chunk-size", type=int, default=SystemOptions.chunk_size, metavar="N", help="(default: %(default)s)"
        )
        parser.add_argument(
            "--summary-tokens",
            type=int,
            default=SystemOptions.summary_tokens,
            metavar="N",
            help="(default: %(default)s)",
        )
        parser.add_argument("--clean-up", action="store_true", help="remove traces of the process in a last call")
        parser.add_argument("--language", default="", metavar="CODE", help="of the summaries (default: each book's)")
        super().add_arguments(parser)

    def handle(self, **options: Any) -> None:
        name, *others = self.system_names(options)
        if others:
            raise Refused("A system is one model with one set of settings, so give --system once.")
        endpoint, books = self.endpoint(options), find_books(options["books"])
        settings = options_from(SystemOptions, options, language=language_tag(options["language"]))
        system = define_system(name, options["method"], endpoint, settings)
        if options["dry_run"]:
            self.stdout.write(
                describe([(forecast_summaries([system], books)[0], endpoint)], batch_api=options["batch_api"])
            )
            return
        check_nobody_is_running("summarize", system)
        if earlier := [book.key for book in books_left(system, books) if book not in books]:
            self.tell(f"These are still to do from before, and go with it: {', '.join(earlier)}.")
        self.run_to_the_end(
            prepare_summaries(system, books, endpoint, options["budget"], batch_api=options["batch_api"])
        )
        for summary in system.summaries.exclude(flaw="").select_related("book"):
            self.tell(f"{summary.book.key} is marked: {summary.get_flaw_display().lower()}.")
