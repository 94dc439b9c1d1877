from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from plothole.management.importing import ImportCommand
from summarization.errors import Refused


class Command(ImportCommand):
    help = "Import Label Studio's JSON export. Its relations become pairs of spans."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--system", default="", metavar="NAME", help="the system, for tasks that name none")
        self.add_types_argument(parser)
        super().add_arguments(parser)

    def handle(self, *, file: Path, **options: Any) -> None:
        batch = self.read([file], options)
        if not (batch.readings or batch.comparisons or batch.problems):
            raise Refused(
                f"{file.name} contains no Label Studio annotations. In Label Studio, export as JSON, not JSON-MIN."
            )
        self.load(batch, [file], options)
