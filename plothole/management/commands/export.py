import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.db import OperationalError

from annotation.models import Study
from annotation.studies.finding import find_study, find_system
from plothole.exchange.exports import (
    EXPORTS,
    REPORT,
    REPORT_KINDS,
    export_whole,
    extension_of,
    log_export,
    write_export,
)
from plothole.exchange.exports.formats import WRITERS
from plothole.exchange.exports.selection import FILTERS, Selection
from plothole.exchange.exports.table import TABLES
from plothole.management import base
from scoring.judge.calibration import stale_judges
from summarization.common.disk import is_disk_full, roomier
from summarization.errors import Refused
from summarization.methods.prompt_files import write_prompts
from summarization.systems import current_prompts, prompts_of
from summarization.text.cleaning import storable
from summarization.text.whole_files import writing_whole

PROMPTS = "prompts"


class Command(base.Command):
    help = "Export a table, the zip of everything (`all`), the report, the protocol, prompts or BooookScore's formats."
    only_reads = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        choices = [*EXPORTS, PROMPTS]
        parser.add_argument("table", choices=choices, metavar="TABLE", help=", ".join(choices))
        base.add_study_argument(parser)
        parser.add_argument(
            "--format",
            choices=[*WRITERS, *REPORT_KINDS],
            help="the file format (default: from the extension of --output, or else csv)",
        )
        parser.add_argument(
            "--output", type=Path, metavar="FILE", help="the file to write, or the folder for prompts (default: stdout)"
        )
        parser.add_argument("--names", action="store_true", help="real names in place of pseudonyms")
        for name in FILTERS:
            parser.add_argument(f"--{name}", help=f"only rows of this {name}")
        parser.add_argument(
            "--label", action="append", default=[], metavar="NAME=VALUE", help="only summaries that have this label"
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
            raise Refused("This export is not text, so it cannot be printed. Give a file with --output.")
        books, labels = base.book_choice(options), list(map(storable, options["label"]))
        everything = not (study or books or labels) and table in TABLES and not TABLES[table].needs_study
        filters = {name: options[name] for name in FILTERS if options[name]}
        selection = Selection(
            None if everything else find_study(study), filters, names, book_text=True, books=books, labels=labels
        )
        if selection.study:
            for warning in stale_judges(selection.study).values():
                self.tell(warning)
        if output:
            with writing_whole(output) as file, _with_room_beside(output):
                write_export(file, table, kind, selection)
        else:
            with export_whole(table, kind, selection) as whole:
                _print(whole)
        self._log(table, kind, selection)

    def _log(self, table: str, kind: str, selection: Selection) -> None:
        try:
            log_export(table, kind, selection, None)
        except OperationalError as error:
            if not is_disk_full(error):
                raise
            self.tell("The export is complete, but it is not in the study's log, because the database's disk is full.")

    def _export_prompts(self, system: str | None, study: Study | None, folder: Path | None) -> None:
        """With no system, those that a new one would get."""
        if folder is None:
            raise Refused("Prompts go into a folder. Name it with --output.")
        prompts = prompts_of(find_system(system, study)) if system else current_prompts()
        for path in write_prompts(folder, prompts):
            self.stdout.write(str(path))


@contextmanager
def _with_room_beside(output: Path) -> Iterator[None]:
    """Temporary files may go beside the output, whose disk can be the only one that is not full."""
    usual = tempfile.tempdir
    is_a_device = output.exists() and not output.is_file()
    if not is_a_device and os.access(output.parent, os.W_OK):
        tempfile.tempdir = str(roomier(output.parent))
    try:
        yield
    finally:
        tempfile.tempdir = usual


def _print(whole: IO[bytes]) -> None:
    try:
        shutil.copyfileobj(whole, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except OSError as error:
        error.filename = base.OUTPUT
        raise
