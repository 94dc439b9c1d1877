from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from plothole.exchange.backups import write_backup
from plothole.management import base


class Command(base.Command):
    help = "Write everything to one archive. The server may keep running."
    only_reads = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        self.stdout.write(f"Wrote {write_backup(file):,} rows to {file}.")
