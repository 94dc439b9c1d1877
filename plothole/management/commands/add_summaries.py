from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from plothole.management.importing import ImportCommand, add_column_arguments
from summarization.errors import Refused


class Command(ImportCommand):
    help = "Add existing summaries from CSV, TSV, XLSX, JSON, JSON Lines or text files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files", nargs="+", type=Path, metavar="FILE", help="files of summaries, or a folder of them"
        )
        parser.add_argument(
            "--system", default="", metavar="NAME", help="the system of rows that name none (default: the file's name)"
        )
        add_column_arguments(parser)
        super().add_arguments(parser)

    def handle(self, *, files: list[Path], **options: Any) -> None:
        batch = self.read(files, options)
        if batch.holds_labels:
            raise Refused("This contains annotations, not just summaries. Use import_annotations.")
        self.load(batch, files, options)
