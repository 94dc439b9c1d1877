from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from plothole.management.importing import ImportCommand, add_column_arguments


class Command(ImportCommand):
    help = "Import Plothole's own tables or zip, WMT's MQM tables, or single files in BooookScore's formats."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--system", default="", metavar="NAME", help="the system, for files that name none")
        parser.add_argument("--rater", default="", metavar="NAME", help="the rater, for files that name none")
        parser.add_argument(
            "--missing-books",
            default="",
            choices=["clean", "unread"],
            help="whether the summaries that the annotations leave out were found clean, or not read",
        )
        self.add_types_argument(parser)
        add_column_arguments(parser)
        super().add_arguments(parser)

    def handle(self, *, files: list[Path], **options: Any) -> None:
        self.load(self.read(files, options), files, options)
