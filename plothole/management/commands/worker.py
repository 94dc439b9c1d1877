import os
import threading
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from plothole.management import base
from plothole.management.running import stop_on_signals
from summarization.runs.execution import shutting_down
from summarization.worker import work_until_told_to_stop


class Command(base.Command):
    help = "Work on runs in the background, without a web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--until-input-closes", action="store_true", help=SUPPRESS)  # how `serve` starts it

    def handle(self, *, until_input_closes: bool, **options: Any) -> None:
        stop_on_signals()
        if until_input_closes:
            threading.Thread(target=_stop_when_input_closes, daemon=True).start()
        else:
            self.tell("Waiting for runs. Ctrl-C stops it.")
        work_until_told_to_stop()


def _stop_when_input_closes() -> None:
    os.read(0, 1)  # not through sys.stdin, whose lock would be held when Python exits
    shutting_down.set()
