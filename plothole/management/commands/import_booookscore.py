from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from plothole.exchange.imports.batch import Batch, ImportOptions
from plothole.exchange.imports.release import read_release
from plothole.management.base import read_file
from plothole.management.importing import ImportCommand
from summarization.common.options import options_from


class Command(ImportCommand):
    help = "Import the BooookScore authors' data release, or a part of it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="DIR", help="the release's folder, or a zip of it")
        super().add_arguments(parser)

    def handle(self, *, folder: Path, **options: Any) -> None:
        if folder.is_dir():
            batch = Batch(options=options_from(ImportOptions, options))
            read_release(
                batch, {path.as_posix(): partial(read_file, path) for path in folder.resolve().rglob("*.json")}
            )
        else:
            batch = self.read([folder], options)
        self.load(batch, [folder], options)
