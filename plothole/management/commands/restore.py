from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from plothole.exchange.backups import restore_backup
from plothole.management import base


class Command(base.Command):
    help = "Load a backup into an empty installation, on SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> None:
        self.stdout.write(f"Restored {restore_backup(file):,} rows from {file}.")
