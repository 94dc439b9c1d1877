"""What the import commands share."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.studies.finding import find_or_draft_study
from plothole.exchange.imports.batch import Batch, ImportOptions
from plothole.exchange.imports.bundle.target import study_for
from plothole.exchange.imports.files import read_files
from plothole.exchange.imports.loading import load
from plothole.exchange.imports.source_column import LABEL, TEXT
from plothole.management.base import Command, add_encoding_argument, add_study_argument, read_named_file
from summarization.common.options import options_from


def files_at(path: Path) -> list[Path]:
    """A folder stands for the files in it."""
    return sorted(path.glob("[!.]*.*")) if path.is_dir() else [path]


def read_paths(paths: list[Path], options: ImportOptions) -> Batch:
    files = [(file.name, read_named_file(file)) for path in paths for file in files_at(path)]
    return read_files(files, options)


def add_column_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--system-columns",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="in a table with a column for each system, the names of those columns",
    )
    parser.add_argument(
        "--source-column",
        default="",
        choices=[TEXT, LABEL],
        help="whether the column “source” is the book's text or a label (default: decided from its values)",
    )


class ImportCommand(Command):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add_study_argument(parser)
        add_encoding_argument(parser)
        parser.add_argument(
            "--language", default="", metavar="CODE", help="the language of summaries that name none (default: en)"
        )
        parser.add_argument("--dry-run", action="store_true", help="check and report, but change nothing")

    def add_types_argument(self, parser: ArgumentParser) -> None:
        parser.add_argument("--add-types", action="store_true", help="add missing error types to the study")

    def read(self, paths: list[Path], options: dict[str, Any]) -> Batch:
        return read_paths(paths, options_from(ImportOptions, options))

    def load(self, batch: Batch, paths: list[Path], options: dict[str, Any]) -> None:
        if batch.bundle and not options["study"]:
            study = study_for(batch, batch.bundle)
        else:
            study = find_or_draft_study(options["study"])
        report = load(batch, study, ", ".join(path.name for path in paths), None, preview=options["dry_run"])
        for note in [*report.changes, *report.notes]:
            self.tell(note)
        verb = "Would import" if options["dry_run"] else "Imported"
        self.stdout.write(f"{verb} {report} into the study {study.slug}.")
