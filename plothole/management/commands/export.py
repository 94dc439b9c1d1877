import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.models import Study
from annotation.studies.finding import find_study, find_system
from plothole.exchange.exports import EXPORTS, REPORT, REPORT_KINDS, export_whole, extension_of
from plothole.exchange.exports.formats import WRITERS
from plothole.exchange.exports.selection import FILTERS, Selection
from plothole.exchange.exports.table import TABLES
from plothole.management import base
from scoring.judge.calibration import stale_judges
from summarization.errors import Refused
from summarization.methods.prompt_files import write_prompts
from summarization.systems import current_prompts, prompts_of
from summarization.text.cleaning import storable

PROMPTS = "prompts"


class Command(base.Command):
    help = "Export a table, the zip of everything (`all`), the report, the protocol, prompts or the authors' formats."

    def add_arguments(self, parser: ArgumentParser) -> None:
        choices = [*EXPORTS, PROMPTS]
        parser.add_argument("table", choices=choices, metavar="TABLE", help=", ".join(choices))
        base.add_study_argument(parser)
        parser.add_argument(
            "--format", choices=[*WRITERS, *REPORT_KINDS], help="(default: by the output's extension, else csv)"
        )
        parser.add_argument("--output", type=Path, metavar="FILE", help="a folder for prompts (default: stdout)")
        parser.add_argument("--names", action="store_true", help="real names in place of pseudonyms")
        for name in FILTERS:
            parser.add_argument(f"--{name}", help=f"only rows of this {name}")
        parser.add_argument(
            "--label", action="append", default=[], metavar="NAME=VALUE", help="only summaries that have it"
        )
        base.add_book_arguments(parser)

    def handle(self, *, table: str, study: str | None, output: Path | None, names: bool, **options: Any) -> None:
        if table == PROMPTS:
            self._export_prompts(options["system"], find_study(study) if study else None, output)
            return
        suffix = output.suffix.lower()[1:] if output else ""
        kind = options["format"] or (suffix if suffix in (REPORT_KINDS if table == REPORT else WRITERS) else "csv")
        if suffix in ("json", "tsv", "xls") and table in TABLES and not options["format"]:
            self.tell(f"Writing CSV, as “.{suffix}” is not among the formats: {', '.join(WRITERS)}.")
        if not output and extension_of(table, kind) in ("xlsx", "zip") and sys.stdout.isatty():
            raise Refused("That is not text. Give a file with --output.")
        books, labels = base.book_choice(options), list(map(storable, options["label"]))
        everything = not (study or books or labels) and table in TABLES and not TABLES[table].needs_study
        filters = {name: options[name] for name in FILTERS if options[name]}
        selection = Selection(
            None if everything else find_study(study), filters, names, book_text=True, books=books, labels=labels
        )
        if selection.study:
            for warning in stale_judges(selection.study).values():
                self.tell(warning)
        with export_whole(table, kind, selection, None) as whole:
            if output:
                with output.open("wb") as file:
                    shutil.copyfileobj(whole, file)
            else:
                shutil.copyfileobj(whole, sys.stdout.buffer)
                sys.stdout.buffer.flush()

    def _export_prompts(self, system: str | None, study: Study | None, folder: Path | None) -> None:
        """With no system, those that a new one would get."""
        if folder is None:
            raise Refused("Prompts go into a folder. Name it with --output.")
        prompts = prompts_of(find_system(system, study)) if system else current_prompts()
        for path in write_prompts(folder, prompts):
            self.stdout.write(str(path))
